//! Hypothesis rules that are loaded from a separate file, to be tested on a task.

use std::sync::Arc;

use las_syntax::{Rule, Span, StatementError};

use crate::lower::{LoweredStatement, lower_statement};
use crate::{LoadedTask, Origin, SourceFile, TaskError, codes};

#[derive(Clone, Debug)]
pub struct HypothesisRule {
    pub rule: Arc<Rule>,
    /// The cost before a `~`.
    pub cost: Option<u32>,
    pub origin: Origin,
}

impl LoadedTask {
    /// Lowers the rules of `file` with the task's constants. `file` is appended to the task's
    /// files, and the returned origins refer to it.
    pub fn load_hypothesis(
        &mut self,
        file: SourceFile,
    ) -> Result<Vec<HypothesisRule>, Vec<TaskError>> {
        let (mut rules, mut errors) = (Vec::new(), Vec::new());
        for (origin, (_, statement)) in
            file.compute_origins(self.files.len() as u32).zip(&file.statements)
        {
            let (lowered, mut statement_errors) =
                lower_statement(statement, Some(&self.scope), origin);
            let statement_span = Span::new(0..origin.span.range().len());
            let mut add_rule =
                |rule: Arc<Rule>, cost| rules.push(HypothesisRule { rule, cost, origin });
            match lowered {
                LoweredStatement::Rule(rule) if crate::metarules::is_first_order(&rule) => {
                    add_rule(rule.into(), None)
                }
                LoweredStatement::Rules(weak) => {
                    weak.into_iter().for_each(|rule| add_rule(rule.into(), None))
                }
                LoweredStatement::Listed(listed) => add_rule(listed.rule, Some(listed.cost)),
                LoweredStatement::Show(_) => {}
                _ if !statement_errors.is_empty()
                    || las_syntax::starts_with_comment(&file.text[origin.span.range()]) => {}
                _ => statement_errors.push(StatementError::new(
                    codes::UNSUPPORTED,
                    statement_span,
                    "a hypothesis holds only rules",
                )),
            }
            errors.extend(statement_errors.into_iter().map(|error| TaskError { origin, error }));
        }
        self.task.files.push(file.path.clone());
        self.files.push(file);
        if errors.is_empty() {
            errors = self.translate_decimals(&mut rules);
        }
        if errors.is_empty() { Ok(rules) } else { Err(errors) }
    }
}

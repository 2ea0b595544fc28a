//! Analyzes which examples require each rule of a hypothesis, and whether the hypothesis is
//! vacuous.

use itertools::Itertools;
use las_ground::for_each_predicate;
use las_learn::{ExampleIndex, Hypothesis, collect_varying_predicates};
use las_syntax::TermRole;

use crate::mus::collect_context_rules;
use crate::variant::iter_example_indices;
use crate::{ExplainedProgram, ExplanationNote, Result, TimeBudget};

impl ExplainedProgram {
    /// Returns the examples that `hypothesis` covers only with its rule at `index`. `hypothesis`
    /// must be this program's.
    pub fn list_dependent_examples(
        &self,
        hypothesis: &Hypothesis,
        index: usize,
        budget: &TimeBudget,
    ) -> Result<Vec<ExampleIndex>> {
        let mut others = self.rules.clone();
        others.remove(index);
        let is_covered = |example_index: &ExampleIndex| {
            hypothesis.uncovered.binary_search(example_index).is_err()
        };
        self.list_uncovered_examples(
            &others,
            &iter_example_indices(&self.task).filter(is_covered).collect_vec(),
            budget,
        )
    }

    /// Returns a warning if `optimum` is empty, or independent of every context.
    pub fn check_vacuity(&self, optimum: &Hypothesis) -> Option<ExplanationNote> {
        let task = &self.task;
        let Some(first) = self.rules.first() else {
            let cause = match optimum.uncovered.len() {
                0 => "the background alone covers the examples",
                _ => "no rule saves as much penalty as it costs",
            };
            let declaration = task.bias.modes.first().map(|mode| mode.origin);
            let origin = declaration.or(task.bias.listed.first().map(|rule| rule.origin));
            return Some(ExplanationNote::new(format!("the optimum is empty: {cause}"), origin));
        };
        let varying = collect_varying_predicates(task, self.rules.iter().map(|it| &*it.rule));
        let mut reads_context = false;
        for candidate in &self.rules {
            for_each_predicate(&candidate.rule, |predicate, role| {
                reads_context |= role != TermRole::Head && varying.contains(&predicate);
            });
        }
        let is_vacuous =
            !reads_context && !task.examples.iter().map(collect_context_rules).all_equal();
        let message = "the optimum ignores every context: no rule reads what a context can change";
        is_vacuous.then(|| ExplanationNote::new(message, Some(first.origin)))
    }
}

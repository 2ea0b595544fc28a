//! Formats an explanation as lines of plain text, for both the terminal and the editor.

use las_syntax::{format_count, format_thousands};
use las_task::Dialect;

use super::append_location;
use crate::protocol::*;

const MAX_LISTED_EXAMPLES: usize = 10;

impl Explanation {
    pub fn format_lines(&self) -> Vec<String> {
        let mut sections = match self.status {
            Status::Unsatisfiable => vec![self.format_conflict(), self.format_relaxations()],
            Status::Stopped if self.score.is_none() => {
                vec![vec!["Learning did not end, so there is nothing to explain.".into()]]
            }
            _ => vec![self.format_rules()],
        };
        sections.push(
            self.warnings
                .iter()
                .map(|it| format!("Warning: {}", it.format_with_location()))
                .collect(),
        );
        sections.extend(
            self.covered
                .iter()
                .map(|it| vec![format!("{} is covered.", it.format_with_location())]),
        );
        sections.extend(self.uncovered.iter().map(|it| it.format_lines(self.score)));
        sections.extend(self.alternatives.as_deref().map(|it| self.format_alternatives(it)));
        if !self.complete {
            sections.push(vec!["Incomplete: a limit interrupted the analysis.".into()]);
        }
        sections.retain(|section| !section.is_empty());
        sections.join(&String::new())
    }

    /// Returns a clause such as "no hypothesis covers both `a` and `b`".
    pub fn format_conflict_summary(&self) -> String {
        match &self.conflict[..] {
            [] if self.minimal => "there is no hypothesis at all".into(),
            [] => "no hypothesis covers all the examples that have no penalty".into(),
            [only] => format!("no hypothesis covers {}", only.format_name()),
            [a, b] => {
                format!("no hypothesis covers both {} and {}", a.format_name(), b.format_name())
            }
            all => format!("no hypothesis covers all of {}", format_names(all)),
        }
    }

    fn format_conflict(&self) -> Vec<String> {
        let minimality_note =
            if self.minimal || self.conflict.is_empty() { "" } else { " Fewer may conflict." };
        let mut lines =
            vec![format!("No solution: {}.{minimality_note}", self.format_conflict_summary())];
        lines.extend(
            self.conflict.iter().map(|example| format!("  {}", example.format_with_location())),
        );
        if !self.reasons.is_empty() {
            lines.extend([String::new(), "Why:".into()]);
            lines.extend(self.reasons.iter().map(LocatedNote::format_bullet));
        }
        lines
    }

    fn format_relaxations(&self) -> Vec<String> {
        let mut lines = match (self.relaxations.len(), self.complete) {
            (0, true) => vec!["No change that was tried gives a solution.".into()],
            (0, false) => Vec::new(),
            _ => vec!["Each of these changes was tried, and gives a solution:".into()],
        };
        for relaxation in &self.relaxations {
            lines.push(format!("  - {}", relaxation.format_label()));
            lines.extend(indent_rules(&relaxation.rules, 6));
        }
        lines
    }

    fn format_rules(&self) -> Vec<String> {
        let rules = format_count(self.rules.len(), "rule");
        let mut lines = vec![match (self.status, self.score.map(format_thousands)) {
            (_, None) => format!("Not a solution: {rules}"),
            (Status::Optimal, Some(score)) => format!("Optimal: score {score}, {rules}"),
            (Status::Tested, Some(score)) => format!("Tested: score {score}, {rules}"),
            (_, Some(score)) => format!("The best so far: score {score}, {rules}"),
        }];
        for rule in &self.rules {
            lines.extend([
                format!("  {}", rule.rule.text),
                format!("      {}", rule.format_summary()),
            ]);
            lines
                .extend(rule.violations.iter().map(|note| format!("    {}", note.format_bullet())));
        }
        lines
    }

    fn format_alternatives(&self, alternatives: &[Alternative]) -> Vec<String> {
        let mut lines = vec![
            match (alternatives.len(), self.dialect) {
                (0, Dialect::Ilasp) => "The optimum is unique.",
                (0, Dialect::FastLas) => "All optima agree on each context of the task.",
                _ => "The optimum is not unique: these score the same.",
            }
            .to_owned(),
        ];
        for (index, alternative) in alternatives.iter().enumerate() {
            lines.push(format!("  Hypothesis {}:", index + 2));
            lines.extend(indent_rules(&alternative.rules, 6));
            let Some(distinguishing) = &alternative.distinguishing_example else {
                lines.push("    No context of the task was seen to change its answer sets.".into());
                continue;
            };
            let [first, other] = distinguishing.order_by_optimum();
            lines.extend([
                format!("    To rule it out, add {first}"),
                format!("    To prefer it, add   {other}"),
            ]);
        }
        lines
    }
}

impl DistinguishingExample {
    /// Returns the example that the first optimum covers, then the one that the alternative covers.
    pub fn order_by_optimum(&self) -> [&str; 2] {
        let (positive, negative) = (&*self.positive, &*self.negative);
        if self.positive_keeps_optimum { [positive, negative] } else { [negative, positive] }
    }
}

impl Relaxation {
    pub fn format_label(&self) -> String {
        let bound = if self.optimal { "" } else { "at most " };
        format!("{} (score {bound}{})", self.title, format_thousands(self.score))
    }
}

impl ExplainedRule {
    pub fn format_summary(&self) -> String {
        let membership =
            if self.violations.is_empty() { "in the space" } else { "not in the space" };
        let cost = match self.source_location {
            Some(_) => format!("{membership}, cost {}", self.rule.cost),
            None => format!("cost {}", self.rule.cost),
        };
        match self.needed_for.as_deref() {
            None => cost,
            Some([]) => format!("{cost}; no example needs it"),
            Some(dependent_examples) => {
                format!(
                    "{cost}; needed for {}: {}",
                    format_count(dependent_examples.len(), "example"),
                    format_names(dependent_examples)
                )
            }
        }
    }
}

impl ExplainedExample {
    /// Formats the score of the best hypothesis that covers this example, and its difference from
    /// `score`.
    pub fn format_covering_score(&self, score: Option<u64>) -> Option<String> {
        let CoveringHypothesis { status, solution } = self.covering_hypothesis.as_ref()?;
        let Some(covering) = solution.score else { return Some("no solution covers it".into()) };
        let bound = if *status == Status::Optimal { "" } else { "at most " };
        let difference = score.filter(|score| *score <= covering);
        let difference =
            difference.map(|score| format!(" ({} more)", covering - score)).unwrap_or_default();
        Some(format!("the best hypothesis that covers it scores {bound}{covering}{difference}"))
    }

    fn format_lines(&self, score: Option<u64>) -> Vec<String> {
        let penalty = self.example.penalty.map(|it| format!(", at a penalty of {it}"));
        let heading = format!(
            "{} is uncovered{}:",
            self.example.format_with_location(),
            penalty.unwrap_or_default()
        );
        let mut lines = vec![heading];
        lines.extend(self.reasons.iter().map(LocatedNote::format_bullet));
        lines.extend(self.format_covering_score(score).map(|text| format!("  - {text}")));
        for CoveringHypothesis { solution, .. } in
            self.covering_hypothesis.iter().filter(|it| it.solution.score.is_some())
        {
            let rules: Vec<String> = solution.rules.iter().map(|it| it.text.clone()).collect();
            lines.extend(indent_rules(&rules, 6));
            if !solution.uncovered.is_empty() {
                lines.push(format!("      % uncovered: {}", format_names(&solution.uncovered)));
            }
        }
        lines
    }
}

impl LocatedNote {
    fn format_with_location(&self) -> String {
        append_location(&self.message, &self.location)
    }

    fn format_bullet(&self) -> String {
        format!("  - {}", self.format_with_location())
    }
}

impl ExampleInfo {
    fn format_name(&self) -> String {
        let format_unnamed = || format!("the example on line {}", self.location.line);
        self.id.as_ref().map_or_else(format_unnamed, |id| format!("`{id}`"))
    }

    fn format_with_location(&self) -> String {
        format!("{} ({})", self.format_name(), self.location)
    }
}

fn format_names(examples: &[ExampleInfo]) -> String {
    let shown: Vec<String> =
        examples.iter().take(MAX_LISTED_EXAMPLES).map(ExampleInfo::format_name).collect();
    match examples.len() - shown.len() {
        0 => shown.join(", "),
        remaining_count => {
            format!("{} and {} more", shown.join(", "), format_thousands(remaining_count))
        }
    }
}

fn indent_rules(rules: &[String], width: usize) -> Vec<String> {
    let placeholder = rules.is_empty().then_some("% no rules");
    let lines = rules.iter().map(String::as_str).chain(placeholder);
    lines.map(|line| format!("{:width$}{line}", "")).collect()
}

use itertools::Itertools;
use las_syntax::{BodyElement, Name, Rule, Sign, TermKind};

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "singleton-variable",
    severity: Severity::Hint,
    summary: "A variable occurs only once in its rule.",
    explanation: "It joins nothing, which is right for \"any value\" and wrong for a misspelling. \
        Write `_` to show that it is meant. Listed rules and `#bias` programs are not checked.",
    example: "parent(X) :- child(X, «Child»).",
    check: LintCheck::Statement(None, check_singleton_variables),
};

fn check_singleton_variables(_: &str, statement: &StatementKind, findings: &mut Findings) {
    if matches!(statement, StatementKind::Listed(_)) {
        return;
    }
    for rule in get_task_rules(statement).iter().filter(|rule| !rule.body.is_empty()) {
        let mut variables: Vec<(&Name, Span)> = Vec::new();
        rule.for_each_variable(&mut |name, span| variables.push((name, span)));
        // The alternatives of a pool can share a span.
        let variables = variables.into_iter().unique().collect_vec();
        let counts = variables.iter().counts_by(|(name, _)| *name);
        for &(name, span) in &variables {
            if counts[name] > 1 || name.starts_with('_') {
                continue;
            }
            let finding = findings
                .add_finding(span, format!("`{name}` occurs only once in this rule"))
                .set_rule(rule);
            if can_be_anonymous(rule, span) {
                finding.set_fix("Replace with `_`", span, "_");
            }
        }
    }
}

fn can_be_anonymous(rule: &Rule, variable: Span) -> bool {
    rule.body.iter().any(|element| match element {
        BodyElement::Literal(literal) if literal.sign == Sign::Positive => {
            literal.as_symbolic().is_some_and(|atom| {
                atom.has_subterm(&mut |term| {
                    term.span == variable && matches!(term.kind, TermKind::Variable(_))
                })
            })
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn contexts_are_checked_and_bias_is_not() {
        check_lint(
            &LINT,
            "#pos({}, {}, { p :- q(«X»), r(Y, Y, _). }). #bias(\":- body(X).\"). 2 ~ p :- q(X).",
        );
    }

    #[test]
    fn the_fix_makes_the_variable_anonymous() {
        check_fix(&LINT, "p :- q(X).", "p :- q(_).");
    }
}

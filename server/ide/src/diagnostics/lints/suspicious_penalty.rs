use las_syntax::{BodyElement, Head, Rule, Sign, TermKind};

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "suspicious-penalty",
    severity: Severity::Warning,
    summary: "A `penalty` in `#bias` does not count as it seems to.",
    explanation: "A FastLAS rule costs the sum of `W` over the distinct atoms `penalty(W, Id)`, \
        and never less than 0. So another arity is not read, one id for all literals is counted once, \
        and a negative weight can only offset others.",
    example: "#bias(\"penalty(1, «literal») :- in_body(L).\").",
    check: LintCheck::Statement(Some(Dialect::FastLas), check_penalties),
};

fn check_penalties(text: &str, statement: &StatementKind, findings: &mut Findings) {
    let StatementKind::Embedded(embedded) = statement else { return };
    for rule in embedded.program.rules.iter() {
        let Head::Atom(atom) = &rule.head else { continue };
        let TermKind::Function(name, arguments) = &atom.kind else { continue };
        match (name.as_str(), &arguments[..]) {
            ("penalty", [weight, _])
                if weight.as_integer().is_some_and(i32::is_negative)
                    && embedded.kind == EmbeddedKind::Bias =>
            {
                findings.add_finding(
                    weight.span,
                    "a rule never costs less than 0, so this only offsets other penalties",
                );
            }
            ("penalty", [weight, id]) if weight.is_ground() && id.is_ground() => {
                let Some(literal) = get_literal_variable(rule) else { continue };
                let message =
                    "all literals share this id, so the penalty is counted once and not for each";
                let unique_id = format!("({}, {literal})", &text[id.span.range()]);
                findings.add_finding(id.span, message).set_rule(rule).set_fix(
                    "Give each literal its own id",
                    id.span,
                    &unique_id,
                );
            }
            ("penalty", [] | [_] | [_, _, _, ..]) => {
                findings.add_finding(
                    atom.span,
                    "only `penalty(Weight, Id)` is read, so this costs nothing",
                );
            }
            _ => {}
        }
    }
}

/// Returns the variable `L` if the body of `rule` is exactly `in_body(L)`.
fn get_literal_variable(rule: &Rule) -> Option<&str> {
    let [BodyElement::Literal(literal)] = &rule.body[..] else { return None };
    let TermKind::Function(name, arguments) = &literal.as_symbolic()?.kind else { return None };
    match (name.as_str(), literal.sign, &arguments[..]) {
        ("in_body", Sign::Positive, [argument]) => match &argument.kind {
            TermKind::Variable(name) => Some(name),
            _ => None,
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn wrong_arity_and_negative_weight_are_reported() {
        check_lint(
            &LINT,
            r#"#bias("«penalty(1)» :- in_body(X). penalty(«-3», X) :- in_body(X). penalty(1, h) :- in_head(X).")."#,
        );
    }

    #[test]
    fn the_fix_makes_the_ids_distinct() {
        check_fix(
            &LINT,
            r#"#bias("penalty(1, x) :- in_body(L).")."#,
            r#"#bias("penalty(1, (x, L)) :- in_body(L).")."#,
        );
    }
}

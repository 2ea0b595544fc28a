//! The programs in the strings of `#bias`, `#final_bias` and `#inject`.

use las_syntax::{Directive, Embedded, Head, Joined, WeakTuple};

use super::*;
use crate::saturation::saturate_embedded_costs;

impl StatementLowerer<'_> {
    /// Prints the program from its AST, so that clingo reads exactly what the editor has checked.
    pub(super) fn lower_embedded(&mut self, embedded: &Embedded) -> LoweredStatement {
        let mut program = embedded.program.clone();
        // Only the FastLAS dialect's scoring can carry a large integer through a whole program.
        match self.is_dialect(Dialect::Ilasp) {
            true => saturate_embedded_costs(&mut program),
            false => self.allows_large_integers = true,
        }
        let mut text = String::new();
        let is_kept = |directive: &mut syntax::Node<Directive>| match directive.kind {
            Directive::Const { .. } => true,
            // `--output-solve-program` prints them.
            Directive::ShowSignature(_) | Directive::ShowTerm { .. } => {
                embedded.kind == EmbeddedKind::FinalBias
            }
            _ => false,
        };
        for directive in program.directives.extract_if(.., is_kept) {
            if let Directive::Const { value, .. } = &directive.kind {
                self.check_term(value);
                if value.has_subterm(&mut |term| matches!(term.kind, TermKind::Decimal(_))) {
                    let message = "a `#const` with a decimal must stand outside the string";
                    self.report_error(codes::UNSUPPORTED, value.span, message);
                }
                text += &format!("{directive}\n");
            } else if let Some(LoweredStatement::Show(show)) = self.lower_directive(&directive) {
                text += &format!("{show}\n");
            }
        }
        let rules = self.lower_program(&program);
        for rule in rules.iter() {
            if let Head::Weak(tuple) = &rule.head {
                self.check_embedded_weak_constraint(embedded.kind, tuple);
            }
            rule.for_each_atom(&mut |atom, role| {
                atom.for_each_predicate(&mut |signature, span| {
                    let message = self.find_unsupported_use(embedded.kind, rule, &signature, role);
                    if let Some(message) = message {
                        self.report_error(
                            codes::UNSUPPORTED,
                            span,
                            format!("`{signature}` {message}"),
                        );
                    }
                });
            });
        }
        text += &format!("{}\n", Joined(&rules, "\n"));
        LoweredStatement::Program(embedded.kind, text)
    }

    fn check_embedded_weak_constraint(&mut self, kind: EmbeddedKind, tuple: &WeakTuple) {
        // The weight of `#maximize` is negated, and that sign is not in the text.
        let mut span = tuple.weight.span;
        tuple.weight.for_each_child(&mut |child| {
            span = if span.range().is_empty() { child.span } else { span };
        });
        let level = tuple.level.as_ref().and_then(|level| self.evaluate_term(level));
        let message = match kind {
            EmbeddedKind::Inject => return,
            EmbeddedKind::Bias if self.request_scope().is_none() => return,
            EmbeddedKind::Bias if self.is_dialect(Dialect::Ilasp) => {
                "a weak constraint in `#bias` is not supported; derive `cost(Cost, Key)` instead"
            }
            EmbeddedKind::Bias => {
                "a weak constraint in `#bias` is not supported; derive `penalty(Weight, Id)` instead"
            }
            EmbeddedKind::FinalBias if level.is_some_and(|level| level != 0) => {
                "the score is one sum on level 0, so `#final_bias` can have no other level; scale \
                 the weight instead"
            }
            EmbeddedKind::FinalBias
                if self.evaluate_term(&tuple.weight).is_some_and(i32::is_negative) =>
            {
                "a cost in `#final_bias` cannot be negative; charge for the opposite condition"
            }
            EmbeddedKind::FinalBias => return,
        };
        self.report_error(codes::UNSUPPORTED, span, message);
    }

    /// Why a predicate cannot have here the meaning that ILASP or FastLAS gives it.
    fn find_unsupported_use(
        &self,
        kind: EmbeddedKind,
        rule: &Rule,
        signature: &Signature,
        role: TermRole,
    ) -> Option<&'static str> {
        use EmbeddedKind::{Bias, FinalBias};
        let is_derived = role == TermRole::Head;
        Some(match (kind, signature.name.as_str(), signature.arity) {
            _ if signature.negated => return None,
            (FinalBias, "in_h" | "disj", 1) | (FinalBias, "rule_score", 2) => {
                "depends on FastLAS's own candidate rules and is not supported; describe rules by \
                 `intermediate/1`, or limit their total cost by `max_penalty/1`"
            }
            (FinalBias, "n_cov", 1) | (FinalBias, "prediction_false", 0) if is_derived => {
                "is an input of `#final_bias`, so no rule can derive it"
            }
            (Bias, "n_cov", 1) if self.is_dialect(Dialect::FastLas) => {
                "is an input of `#final_bias`; `#bias` sees only one rule"
            }
            (Bias, "lb" | "ub", 2) if is_derived && self.is_dialect(Dialect::FastLas) => {
                "is an input of `#bias`, so no rule can derive it"
            }
            (Bias, "fidelity", 1 | 2) if is_derived && self.is_dialect(Dialect::FastLas) => {
                "makes FastLAS round numeric bounds and is not supported; round the values in the \
                 background"
            }
            (Bias, "allow_disjunction", 0)
                if is_derived && rule.as_fact().is_none() && self.is_dialect(Dialect::Ilasp) =>
            {
                "applies to the whole space, so it must be a fact"
            }
            _ => return None,
        })
    }
}

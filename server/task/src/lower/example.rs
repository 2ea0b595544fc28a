//! Examples and orderings.

use las_syntax::{ExampleKind, Label, OrderingKind, Relation};

use super::*;
use crate::saturation::is_large;

/// The maximum number of atoms that the intervals and pools of one set may expand to.
const MAX_EXPANSION: usize = 10_000;

impl StatementLowerer<'_> {
    pub(super) fn lower_example(&mut self, example: &syntax::Example) -> Option<LoweredStatement> {
        let polarity = match example.kind {
            ExampleKind::Positive | ExampleKind::Predict => Polarity::Positive,
            ExampleKind::Negative => Polarity::Negative,
            ExampleKind::Best => Polarity::Best,
            ExampleKind::Opt => {
                let message =
                    "`#opt` has no documented meaning; `#best` asks for an optimal answer set";
                return self.fail_with(codes::UNSUPPORTED, get_keyword_span("#opt"), message);
            }
        };
        let (id, penalty) = self.lower_label(&example.label);
        let lowered = Example {
            id,
            polarity,
            penalty,
            inclusions: self.lower_atoms(&example.inclusions, false),
            exclusions: self.lower_atoms(&example.exclusions, true),
            context: example.context.as_ref().map(|it| self.lower_program(it)).unwrap_or_default(),
            origin: self.origin,
        };
        match (example.kind, &example.label.penalty) {
            (ExampleKind::Predict, Some(penalty)) => {
                self.fail_with(codes::BAD_PENALTY, penalty.span, "`#predict` takes no penalty")
            }
            (ExampleKind::Predict, None) => Some(LoweredStatement::Prediction(lowered)),
            _ => Some(LoweredStatement::Example(lowered)),
        }
    }

    pub(super) fn lower_ordering(
        &mut self,
        ordering: &syntax::Ordering,
    ) -> Option<LoweredStatement> {
        let quantifier = match ordering.kind {
            OrderingKind::Brave => Quantifier::Brave,
            OrderingKind::Cautious => Quantifier::Cautious,
            OrderingKind::Optimal => {
                let message = "`#optimal_ordering` has no documented meaning";
                return self.fail_with(
                    codes::UNSUPPORTED,
                    get_keyword_span(ordering.kind.keyword()),
                    message,
                );
            }
        };
        let (id, penalty) = self.lower_label(&ordering.label);
        let right = match &ordering.right {
            syntax::Comparand::Example(_) => Comparand::Example(0),
            syntax::Comparand::Costs(costs) => Comparand::Costs(self.lower_costs(costs)?),
        };
        let relation = ordering.relation.unwrap_or(Relation::Less);
        let origin = self.origin;
        Some(LoweredStatement::Ordering(Ordering {
            id,
            quantifier,
            penalty,
            left: 0,
            relation,
            right,
            origin,
        }))
    }

    fn lower_costs(&mut self, costs: &[syntax::WeakTuple]) -> Option<Vec<(i32, i64)>> {
        let mut levels: Vec<(i32, i64)> = Vec::new();
        for cost in costs {
            let level = cost.level.as_ref().map_or(Some(0), |level| self.lower_integer(level))?;
            if levels.iter().any(|(other, _)| *other == level) {
                let message = format!("level {level} already has a cost");
                return self.fail_with(codes::BAD_ARGUMENT, cost.weight.span, message);
            }
            levels.push((level, self.lower_integer(&cost.weight)?.into()));
        }
        Some(levels)
    }

    fn lower_label(&mut self, label: &Label) -> (Option<Name>, Option<u32>) {
        if let Some(id) = label.id.as_ref().filter(|id| !id.is_ground()) {
            let message = "an id holds no variables, so it starts with a lower-case letter";
            self.report_error(codes::EXAMPLE_VARIABLE, id.span, message);
        }
        label
            .id
            .iter()
            .filter(|id| id.has_subterm(&mut is_large))
            .for_each(|id| self.check_term(id));
        let penalty = label.penalty.as_ref().and_then(|penalty| {
            if is_large(penalty) {
                return Some(SATURATED_COST.cast_unsigned());
            }
            // FastLAS reads `@0` as no penalty.
            if penalty.as_integer() == Some(0) && !self.is_dialect(Dialect::Ilasp) {
                return None;
            }
            let message =
                "a penalty is a positive integer; without one, the example must be covered";
            self.lower_integer_at_least(penalty, 1, codes::BAD_PENALTY, message)
                .map(i32::cast_unsigned)
        });
        (label.id.as_ref().map(build::format_id), penalty)
    }

    fn lower_atoms(&mut self, atoms: &Arc<[Term]>, allows_anonymous: bool) -> Arc<[Term]> {
        for atom in atoms.iter() {
            self.check_term(atom);
            self.forbid_predicate_variable(atom);
            atom.for_each_term(&mut |term| match &term.kind {
                TermKind::Variable(name) => {
                    let message =
                        format!("an example's atoms hold no variables, but `{name}` is one");
                    self.report_error(codes::EXAMPLE_VARIABLE, term.span, message);
                }
                TermKind::Anonymous if !allows_anonymous => {
                    self.report_error(
                        codes::EXAMPLE_VARIABLE,
                        term.span,
                        "only an exclusion may hold `_`",
                    );
                }
                TermKind::Binary(..)
                | TermKind::Unary(
                    syntax::UnaryOperator::Complement | syntax::UnaryOperator::Absolute,
                    _,
                ) if term.has_subterm(&mut |it| it.kind == TermKind::Anonymous) => {
                    self.report_error(
                        codes::EXAMPLE_VARIABLE,
                        term.span,
                        "arithmetic cannot hold `_`",
                    );
                }
                _ => {}
            });
        }
        if !atoms.iter().any(|atom| has_alternatives(atom) || self.has_constants(atom)) {
            return Arc::clone(atoms);
        }
        let (mut expanded, mut total_count) = (Vec::new(), 0);
        for (index, atom) in atoms.iter().enumerate() {
            let atom = self.substitute_constants(atom, TermRole::Head);
            let Some(atom_count) = self.count_expansions(&atom) else { break };
            total_count += atom_count;
            if self.check_expansion(total_count.saturating_sub(index), &atom).is_none() {
                break;
            }
            if !self.is_check_only {
                expanded.extend(expand_term(&atom));
            }
        }
        expanded.into()
    }

    /// Returns the number of terms that the intervals and pools of `term` expand to.
    fn count_expansions(&mut self, term: &Term) -> Option<usize> {
        let mut count = 1;
        if let TermKind::Interval(low, high) = &term.kind {
            let values = self.lower_integer(low)?..=self.lower_integer(high)?;
            count = values.size_hint().0;
        } else if let TermKind::Pool(alternatives) = &term.kind {
            count =
                alternatives.iter().map(|it| self.count_expansions(it)).sum::<Option<usize>>()?;
        } else {
            for child in collect_children(term) {
                count *= self.count_expansions(child)?;
                self.check_expansion(count, term)?;
            }
        }
        self.check_expansion(count, term).map(|()| count)
    }

    fn check_expansion(&mut self, count: usize, term: &Term) -> Option<()> {
        if count <= MAX_EXPANSION {
            return Some(());
        }
        self.fail_with(
            codes::TOO_LARGE,
            term.span,
            format!("this set expands to more than {MAX_EXPANSION} atoms"),
        )
    }
}

/// Returns the terms that [`StatementLowerer::count_expansions`] counts.
fn expand_term(term: &Term) -> Vec<Term> {
    match &term.kind {
        TermKind::Interval(low, high) => {
            let bounds = low.evaluate_checked().zip(high.evaluate_checked());
            let values = bounds.into_iter().flat_map(|(low, high)| low..=high);
            values.map(|value| Term::new(TermKind::Integer(value), term.span)).collect()
        }
        TermKind::Pool(alternatives) => alternatives.iter().flat_map(expand_term).collect(),
        _ => {
            let mut terms = vec![term.clone()];
            for (index, child) in collect_children(term).into_iter().enumerate() {
                if has_alternatives(child) {
                    let values = expand_term(child);
                    let substitute_values =
                        |term| values.iter().map(move |it| with_child(term, index, it));
                    terms = terms.iter().flat_map(substitute_values).collect();
                }
            }
            terms
        }
    }
}

fn collect_children(term: &Term) -> Vec<&Term> {
    let mut children = Vec::new();
    term.for_each_child(&mut |child| children.push(child));
    children
}

fn has_alternatives(term: &Term) -> bool {
    term.has_subterm(&mut |term| matches!(term.kind, TermKind::Interval(..) | TermKind::Pool(_)))
}

fn with_child(term: &Term, index: usize, value: &Term) -> Term {
    let (mut term, mut indices) = (term.clone(), 0..);
    term.for_each_child_mut(&mut |child| {
        if indices.next() == Some(index) {
            *child = value.clone();
        }
    });
    term
}

//! An over-approximation of the predicates and rule kinds of a space, computed without enumerating
//! it.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use las_syntax::{Atom, BodyElement, Head, Rule, Sign, Signature, TermRole};

use crate::Space;
use crate::bias::BiasEvaluator;
use crate::generate::mode_literals::LiteralRole;
use crate::generate::{RuleForm, RuleKind};

/// A superset of the predicates and rule kinds that occur in the space.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpaceSummary {
    pub heads: BTreeSet<Signature>,
    /// In the bodies of rules other than weak constraints. A condition or an atom in an aggregate
    /// counts as both positive and negative.
    pub positive: BTreeSet<Signature>,
    pub negative: BTreeSet<Signature>,
    pub weak_bodies: BTreeSet<Signature>,
    pub has_normal_rules: bool,
    pub has_constraints: bool,
    pub has_choice_rules: bool,
    pub has_disjunctive_rules: bool,
    pub has_weak_constraints: bool,
    /// Conditions, or aggregates in a body.
    pub has_conditions: bool,
}

impl Space {
    pub fn compute_summary(&self) -> SpaceSummary {
        let mut summary = SpaceSummary::default();
        self.stored_rules().iter().for_each(|candidate| summary.add_rule(&candidate.rule));
        let mut roles = BTreeSet::new();
        for form in self.forms().iter().filter(|form| self.has_root(form)) {
            *match form.kind {
                RuleKind::Normal => &mut summary.has_normal_rules,
                RuleKind::Constraint => &mut summary.has_constraints,
                RuleKind::Choice { .. } => &mut summary.has_choice_rules,
                RuleKind::Disjunctive => &mut summary.has_disjunctive_rules,
                RuleKind::Weak { .. } => &mut summary.has_weak_constraints,
            } = true;
            roles.extend((form.head_item_count > 0).then(|| form.head_roles()));
            roles.extend((form.max_tail_length > 0).then(|| form.tail_roles()));
        }
        let mode_literals = &self.generator.mode_literals;
        for schema in
            roles.into_iter().flat_map(|(first, last)| mode_literals.get_schemas(first, last))
        {
            let is_weak = schema.role >= LiteralRole::Weight;
            let term_role = match schema.role {
                LiteralRole::Head | LiteralRole::Choice | LiteralRole::ConditionalChoice => {
                    TermRole::Head
                }
                LiteralRole::Condition => TermRole::Condition(schema.sign),
                _ => TermRole::Body(schema.sign),
            };
            summary.has_conditions |= schema.role == LiteralRole::Condition;
            if let Atom::Symbolic(atom) = mode_literals.get_template(schema) {
                atom.for_each_predicate(&mut |found, _| {
                    summary.add_predicate(found, term_role, is_weak)
                });
            }
            for type_id in
                schema.sources[0].types.iter().filter(|_| self.generator.options.strict_types)
            {
                let name = mode_literals.types[*type_id as usize].clone();
                let type_atom = Signature { name, arity: 1, negated: false };
                summary.add_predicate(type_atom, TermRole::Body(Sign::Positive), is_weak);
            }
        }
        summary
    }

    /// Returns whether `#bias` allows some head of `form`.
    fn has_root(&self, form: &RuleForm) -> bool {
        let mut evaluator = BiasEvaluator::new(&self.bias);
        let search = self.generator.create_partial_rule(form).visit_subtree(
            form.max_size(),
            &mut |partial_rule| {
                if partial_rule.has_head() && evaluator.may_extend(partial_rule) {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(!partial_rule.has_head())
            },
        );
        search.is_break()
    }
}

impl SpaceSummary {
    fn add_rule(&mut self, rule: &Rule) {
        *match rule.head {
            Head::Atom(_) => &mut self.has_normal_rules,
            Head::None => &mut self.has_constraints,
            Head::Aggregate(_) => &mut self.has_choice_rules,
            Head::Disjunction(_) => &mut self.has_disjunctive_rules,
            Head::Weak(_) => &mut self.has_weak_constraints,
        } = true;
        self.has_conditions |= rule.body.iter().any(|it| !matches!(it, BodyElement::Literal(_)));
        let is_weak = matches!(rule.head, Head::Weak(_));
        rule.for_each_atom(&mut |atom, role| {
            self.has_conditions |= matches!(role, TermRole::Condition(_));
            atom.for_each_predicate(&mut |found, _| self.add_predicate(found, role, is_weak));
        });
    }

    fn add_predicate(&mut self, signature: Signature, role: TermRole, is_weak: bool) {
        match role {
            _ if is_weak => self.weak_bodies.insert(signature),
            TermRole::Head => self.heads.insert(signature),
            TermRole::Body(Sign::Positive) => self.positive.insert(signature),
            TermRole::Body(_) => self.negative.insert(signature),
            TermRole::Condition(_) | TermRole::Term => {
                self.positive.insert(signature.clone());
                self.negative.insert(signature)
            }
        };
    }
}

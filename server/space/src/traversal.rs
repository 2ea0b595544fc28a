//! A depth-first traversal of the generated rules, in which the caller can prune subtrees.

use std::ops::{ControlFlow, RangeInclusive};

use las_syntax::{Head, Literal, Name};
use rustc_hash::FxHashMap;

use crate::bias::BiasEvaluator;
use crate::generate::{self, PartialRule, RuleItem};
use crate::{Candidate, Space};

/// A head, as the root of the tree of its possible bodies.
#[derive(Clone)]
pub struct RuleRoot<'a> {
    partial_rule: PartialRule<'a>,
    head: Head,
}

/// The per-thread state that is reused between traversals.
pub struct SpaceWalker<'a> {
    evaluator: BiasEvaluator<'a>,
    literal_ids: FxHashMap<RuleItem, usize>,
    type_atom_ids: FxHashMap<(Name, usize), usize>,
    literals: Vec<Literal>,
}

/// Receives the body literals that have no conditions. Positive atoms come first, and new variables
/// are numbered in order of occurrence.
pub trait RuleVisitor {
    fn push_literal(&mut self, step: &LiteralStep<'_>) -> VisitAction;
    /// Undoes the last `push_literal` that returned [`VisitAction::Enter`].
    fn pop_literal(&mut self);
    /// Called when the pushed body is safe and its cost is in the requested range.
    fn visit_rule(&mut self, found: FoundRule<'_>) -> ControlFlow<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VisitAction {
    Enter,
    /// Skips this body and all its extensions.
    Skip,
    Stop,
}

pub struct LiteralStep<'a> {
    /// Each walker numbers its distinct literals from 0, in order of first visit.
    pub id: usize,
    pub literal: &'a Literal,
    /// Each occurrence of a variable, where 0 is `V1`.
    pub variables: &'a [u8],
    /// The cost of the rule with this literal.
    pub cost: u32,
    /// Whether the limits and the cost range allow no further literal.
    pub is_last: bool,
}

/// A rule of the space, unless a filter that has not yet run rejects it.
pub struct FoundRule<'a> {
    partial_rule: &'a PartialRule<'a>,
    build_candidate: &'a mut dyn FnMut() -> Option<Candidate>,
}

impl Space {
    /// The roots of the generated rules that cost at most `max_cost`, in a fixed order.
    pub fn list_roots(&self, max_cost: u32) -> Vec<RuleRoot<'_>> {
        let mut evaluator = BiasEvaluator::new(&self.bias);
        let mut roots = Vec::new();
        for form in self.forms().iter().filter(|form| *form.cost_range().start() <= max_cost) {
            let _ = self.generator.create_partial_rule(form).visit_subtree(
                form.compute_max_size(max_cost),
                &mut |partial_rule| {
                    if partial_rule.has_head() && evaluator.may_extend(partial_rule) {
                        roots.push(RuleRoot {
                            partial_rule: partial_rule.clone(),
                            head: partial_rule.as_view().build_head(),
                        });
                    }
                    ControlFlow::Continue(!partial_rule.has_head())
                },
            );
        }
        roots
    }

    pub fn create_walker(&self) -> SpaceWalker<'_> {
        SpaceWalker {
            evaluator: BiasEvaluator::new(&self.bias),
            literal_ids: FxHashMap::default(),
            type_atom_ids: FxHashMap::default(),
            literals: Vec::new(),
        }
    }
}

impl RuleRoot<'_> {
    /// The head without its conditions. For a weak constraint, only the weight and level are final.
    pub fn head(&self) -> &Head {
        &self.head
    }

    pub fn cost(&self) -> u32 {
        self.partial_rule.cost()
    }

    /// The number of variables in the head. They have the lowest indices.
    pub fn variable_count(&self) -> usize {
        self.partial_rule.variable_count()
    }

    pub fn has_conditions(&self) -> bool {
        let generator = self.partial_rule.generator;
        self.partial_rule
            .items()
            .iter()
            .any(|item| generator.get_schema(item).role.is_conditional())
    }
}

impl FoundRule<'_> {
    pub fn cost(&self) -> u32 {
        self.partial_rule.cost()
    }

    /// Whether the root's head and the pushed literals are the whole rule.
    pub fn is_plain(&self) -> bool {
        self.partial_rule.items().last().is_none_or(|last| last.parent_index.is_none())
    }

    /// Returns the rule, unless it has a redundant literal or `#bias` rejects it.
    pub fn into_candidate(self) -> Option<Candidate> {
        (self.build_candidate)()
    }
}

impl<'a> SpaceWalker<'a> {
    /// Passes to `visitor` the rules under `root` whose cost is in `costs`.
    pub fn walk_root(
        &mut self,
        root: &RuleRoot<'a>,
        costs: RangeInclusive<u32>,
        visitor: &mut impl RuleVisitor,
    ) -> ControlFlow<()> {
        if root.cost() > *costs.end() {
            return ControlFlow::Continue(());
        }
        self.enter_node(&mut root.partial_rule.clone(), 0, &costs, visitor)
    }

    /// Pushes the type atoms of the variables from `first_variable` on, then the last item.
    fn enter_node<V: RuleVisitor>(
        &mut self,
        partial_rule: &mut PartialRule<'a>,
        first_variable: usize,
        costs: &RangeInclusive<u32>,
        visitor: &mut V,
    ) -> ControlFlow<()> {
        let (generator, cost) = (partial_rule.generator, partial_rule.cost());
        if let Some(type_name) = partial_rule.as_view().find_strict_type(first_variable) {
            let id = *self.type_atom_ids.entry((type_name.clone(), first_variable)).or_insert_with(
                || {
                    self.literals.push(generate::build_type_atom(type_name, first_variable));
                    self.literals.len() - 1
                },
            );
            let (literal, variables) = (&self.literals[id], &[first_variable as u8]);
            let flow =
                visitor.push_literal(&LiteralStep { id, literal, variables, cost, is_last: false });
            return flow.apply_action(visitor, |visitor| {
                self.enter_node(partial_rule, first_variable + 1, costs, visitor)
            });
        }
        let is_plain = |item: &&RuleItem| {
            let role = generator.get_schema(item).role;
            role.is_match() || role.is_test()
        };
        let Some(item) = partial_rule.items().last().filter(is_plain) else {
            return self.expand_node(partial_rule, costs, visitor);
        };
        let id = self.literal_ids.get(item).copied().unwrap_or_else(|| {
            self.literal_ids.insert(item.clone(), self.literals.len());
            self.literals.push(generator.build_literal(item));
            self.literals.len() - 1
        });
        let is_last =
            partial_rule.items().len() == partial_rule.form.compute_max_size(*costs.end());
        let step = LiteralStep {
            id,
            literal: &self.literals[id],
            variables: &item.variables,
            cost,
            is_last,
        };
        visitor
            .push_literal(&step)
            .apply_action(visitor, |visitor| self.expand_node(partial_rule, costs, visitor))
    }

    fn expand_node<V: RuleVisitor>(
        &mut self,
        partial_rule: &mut PartialRule<'a>,
        costs: &RangeInclusive<u32>,
        visitor: &mut V,
    ) -> ControlFlow<()> {
        if costs.contains(&partial_rule.cost()) && partial_rule.is_complete() {
            let build_candidate = &mut || {
                Some(
                    self.evaluator
                        .accept_rule(partial_rule)?
                        .to_candidate(partial_rule.find_origin()),
                )
            };
            visitor.visit_rule(FoundRule { partial_rule, build_candidate })?;
        }
        let (size, variable_count) =
            (partial_rule.form.compute_max_size(*costs.end()), partial_rule.variable_count());
        if partial_rule.items().len() == size || !self.evaluator.may_extend(partial_rule) {
            return ControlFlow::Continue(());
        }
        partial_rule.for_each_extension(size, &mut |partial_rule| {
            if partial_rule.items().len() == size && !partial_rule.is_complete() {
                return ControlFlow::Continue(());
            }
            self.enter_node(partial_rule, variable_count, costs, visitor)
        })
    }
}

impl VisitAction {
    fn apply_action<V: RuleVisitor>(
        self,
        visitor: &mut V,
        inner: impl FnOnce(&mut V) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        match self {
            VisitAction::Enter => {
                let flow = inner(visitor);
                visitor.pop_literal();
                flow
            }
            VisitAction::Skip => ControlFlow::Continue(()),
            VisitAction::Stop => ControlFlow::Break(()),
        }
    }
}

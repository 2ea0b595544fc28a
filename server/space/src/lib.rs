//! The hypothesis space of a task: enumeration, counting, traversal and membership tests.
//!
//! A space consists of a few stored rules, such as the listed ones, and the rules that its mode
//! declarations generate. Generated rules are never stored in memory.

mod bias;
mod candidate;
mod canonical;
mod count;
mod generate;
mod length;
mod membership;
mod stored;
mod summary;
mod tags;
mod traversal;
mod value;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{ControlFlow, RangeInclusive};

use las_task::{Dialect, Origin, Task};

pub use candidate::Candidate;
pub use canonical::canonicalize_rule;
pub use count::{CountEffort, ModeCount, SpaceCount};
pub use length::compute_rule_length;
pub use membership::{BiasViolation, Membership, ViolationKind};
pub use summary::SpaceSummary;
pub use tags::remove_redundant_tags;
pub use traversal::{FoundRule, LiteralStep, RuleRoot, RuleVisitor, SpaceWalker, VisitAction};

use bias::{Bias, BiasEvaluator};
use generate::{RuleForm, SpaceGenerator};
use stored::StoredRules;

pub struct Space {
    generator: SpaceGenerator,
    bias: Bias,
    stored: StoredRules,
}

/// An invalid bias, such as a `#bias` program that clingo rejects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub origin: Option<Origin>,
}

impl Space {
    pub fn new(task: &Task) -> Result<Space, Error> {
        if task.dialect == Dialect::FastLas {
            let message = "the space of a task in the FastLAS dialect cannot be built".into();
            return Err(Error { message, origin: None });
        }
        let bias = Bias::new(task)?;
        let generator = SpaceGenerator::new(task, bias.allows_disjunction())?;
        let stored = StoredRules::new(task, &generator, bias.build_rules(&generator)?)?;
        Ok(Space { generator, bias, stored })
    }

    /// Visits each rule whose cost is in `costs`, in a deterministic order of ascending cost.
    pub fn for_each_rule(
        &self,
        costs: RangeInclusive<u32>,
        mut visit: impl FnMut(Candidate) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        for cost in self.list_costs().into_iter().filter(|cost| costs.contains(cost)) {
            self.stored.iter_by_cost(cost).try_for_each(|(_, rule)| visit(rule.clone()))?;
            self.generate_rules(cost, &mut visit)?;
        }
        ControlFlow::Continue(())
    }

    /// Visits every rule in index order: the listed rules in source order, then the others by
    /// ascending cost.
    pub fn enumerate_rules(
        &self,
        mut visit: impl FnMut(Candidate) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let listed = self.stored.listed_rules();
        listed.iter().cloned().try_for_each(&mut visit)?;
        for cost in self.list_costs() {
            let mut others =
                self.stored.iter_by_cost(cost).filter(|(index, _)| *index >= listed.len());
            others.try_for_each(|(_, rule)| visit(rule.clone()))?;
            self.generate_rules(cost, &mut visit)?;
        }
        ControlFlow::Continue(())
    }

    /// Returns the index by which `#inject` refers to `candidate`.
    pub fn find_rule_index(&self, candidate: &Candidate) -> Option<usize> {
        let mut index = 0;
        let search = self.enumerate_rules(|other| {
            if other.origin == candidate.origin && other.rule == candidate.rule {
                return ControlFlow::Break(());
            }
            index += 1;
            ControlFlow::Continue(())
        });
        search.is_break().then_some(index)
    }

    /// The costs that rules may have, in ascending order.
    pub fn list_costs(&self) -> Vec<u32> {
        let generated = self.forms().iter().flat_map(RuleForm::cost_range);
        generated.chain(self.stored.iter_costs()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Returns an upper bound on the cost of every rule.
    pub fn compute_max_cost(&self) -> u32 {
        self.list_costs().last().copied().unwrap_or(0)
    }

    /// The rules that a traversal does not visit: listed rules, metarules, and those that `#bias`
    /// builds.
    pub fn stored_rules(&self) -> &[Candidate] {
        self.stored.as_slice()
    }

    /// The forms of the rules that are generated on demand.
    fn forms(&self) -> &[RuleForm] {
        if self.bias.is_rule_builder() { &[] } else { &self.generator.forms }
    }

    fn generate_rules(
        &self,
        cost: u32,
        visit: &mut impl FnMut(Candidate) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut evaluator = BiasEvaluator::new(&self.bias);
        for form in self.forms().iter().filter(|form| form.cost_range().contains(&cost)) {
            let size = form.compute_max_size(cost);
            self.generator.create_partial_rule(form).visit_subtree(size, &mut |partial_rule| {
                if partial_rule.items().len() < size {
                    return ControlFlow::Continue(evaluator.may_extend(partial_rule));
                }
                if let Some(view) = evaluator.accept_rule(partial_rule) {
                    visit(view.to_candidate(partial_rule.find_origin()))?;
                }
                ControlFlow::Continue(false)
            })?;
        }
        ControlFlow::Continue(())
    }
}

impl Error {
    fn with_origin(origin: Origin, message: impl Into<String>) -> Error {
        Error { message: message.into(), origin: Some(origin) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

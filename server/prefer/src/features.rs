//! The weak constraints of a space, without their levels and constant weights.

use std::ops::ControlFlow;
use std::sync::Arc;

use indexmap::IndexMap;
use las_space::{Candidate, Space};
use las_syntax::{Body, BodyElement, Head, Rule, Term, TermKind, UnaryOperator, WeakTuple};
use las_task::{Origin, Task};
use rustc_hash::FxBuildHasher;

use crate::{Error, Result};

const MAX_FEATURES: usize = 100_000;

/// A feature's value in an answer set is the sum of `amount` over the distinct `terms` that satisfy
/// `body`.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    pub body: Vec<BodyElement>,
    /// `None` means 1, so that the feature is a count.
    amount: Option<Term>,
    terms: Vec<Term>,
    origin: Origin,
    /// The number of the answer whose critique introduced this feature.
    pub(crate) critique_of: Option<i32>,
}

/// The distinct features of a task. There is at least one.
pub fn list_features(task: &Task) -> Result<Vec<Feature>> {
    let space =
        Space::new(task).map_err(|error| Error::from_task_error(error.message, error.origin))?;
    let mut features: IndexMap<Rule, Feature, FxBuildHasher> = IndexMap::default();
    let mut first_error = None;
    let _ = space.enumerate_rules(|candidate| {
        let message = match Feature::new(&candidate.rule, candidate.origin) {
            Some(_) if features.len() > MAX_FEATURES => format!(
                "the task has more than {MAX_FEATURES} features; lower --max-wc-length, #maxv or the recalls"
            ),
            Some(feature) => {
                features.entry(feature.to_key()).or_insert(feature);
                return ControlFlow::Continue(());
            }
            None => format!(
                "weights are only for weak constraints, and the space also contains `{}`",
                candidate.rule
            ),
        };
        first_error = Some(Error::from_task_error(message, Some(candidate.origin)));
        ControlFlow::Break(())
    });
    if features.is_empty()
        && (first_error.is_none() || !space.compute_summary().has_weak_constraints)
    {
        let message = "the task has no features: declare some with `#modeo` and `#weight`, or list \
                       weak constraints as in `1 ~ :~ garden. [1@1]`";
        return Err(Error::from_task_error(message, None));
    }
    first_error.map_or_else(|| Ok(features.into_values().collect()), Err)
}

impl Feature {
    /// `None` unless the rule is a weak constraint.
    pub(crate) fn new(rule: &Rule, origin: Origin) -> Option<Feature> {
        let Head::Weak(tuple) = &rule.head else { return None };
        let mut amount = &tuple.weight;
        while let TermKind::Unary(UnaryOperator::Minus, inner) = &amount.kind {
            amount = inner;
        }
        let varies = |term: &&Term| {
            let is_multivalued =
                &mut |it: &Term| matches!(it.kind, TermKind::Interval(..) | TermKind::Pool(_));
            !term.is_ground() || term.has_subterm(is_multivalued)
        };
        let level = tuple.level.iter().filter(varies);
        Some(Feature {
            body: rule.body.clone(),
            amount: amount.as_integer().is_none().then(|| amount.clone()),
            terms: level.chain(tuple.terms.iter().filter(varies)).cloned().collect(),
            origin,
            critique_of: tuple.terms.iter().find_map(|term| match &term.kind {
                TermKind::Function(name, arguments) if name == "critique" => {
                    arguments.first()?.as_integer()
                }
                _ => None,
            }),
        })
    }

    /// Returns the feature as a weak constraint. Features with different values of `id` never share
    /// a tuple.
    pub fn to_rule(&self, weight: i32, level: i32, id: usize) -> Rule {
        let weight = match (self.amount.clone(), weight) {
            (None, _) => Term::integer(weight),
            (Some(amount), 1) => amount,
            (Some(amount), -1) => amount.into_negated(),
            (Some(amount), _) => {
                let (factor, amount) = (Term::integer(weight).into(), amount.into());
                TermKind::Binary(las_syntax::BinaryOperator::Multiply, factor, amount).into()
            }
        };
        let terms = self.terms.iter().cloned().chain([Term::constant(format!("f{id}"))]);
        let tuple = WeakTuple { weight, level: Some(Term::integer(level)), terms: terms.collect() };
        Rule { head: Head::Weak(tuple.into()), body: self.body.clone() }
    }

    pub(crate) fn to_candidate(&self, weight: i32, level: i32, id: usize) -> Candidate {
        let rule = Arc::new(self.to_rule(weight, level, id));
        let cost = las_space::compute_rule_length(&rule);
        Candidate { rule, cost, origin: self.origin, exclusive_level: None }
    }

    /// Equal for features that differ only in the names of variables and the order of literals.
    pub(crate) fn to_key(&self) -> Rule {
        las_space::canonicalize_rule(&self.to_rule(1, 1, 0))
    }
}

impl std::fmt::Display for Feature {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.amount.iter().try_for_each(|amount| write!(formatter, "{amount} : "))?;
        Body(&self.body).fmt(formatter)
    }
}

/// Returns each feature as a weak constraint with weight 1.
pub(crate) fn build_unit_rules(features: &[Feature]) -> Vec<Rule> {
    features.iter().enumerate().map(|(index, feature)| feature.to_rule(1, 1, index)).collect()
}

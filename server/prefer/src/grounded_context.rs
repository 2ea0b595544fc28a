//! The background and one context, grounded together with the features.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use las_clingo::CancellationToken;
use las_ground::{
    GroundContext, GroundLiteral, Grounder, RuleCompiler, RuleInstances, SpaceSignature,
    WeakInstance,
};
use las_syntax::Rule;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::{Error, Result};

/// The truth of each open atom.
pub(crate) type AnswerSet = Vec<bool>;

/// A sparse vector: feature indices in ascending order, each with a nonzero value.
pub(crate) type SparseVector = Vec<(usize, i64)>;

pub(crate) struct GroundedContext {
    pub context: GroundContext,
    /// The tuples of the weak constraints of the background and the context.
    pub fixed_tuples: Vec<WeakTupleInstance>,
    /// The tuples of the features, each with its feature index, sorted by that index.
    pub feature_tuples: Vec<(usize, WeakTupleInstance)>,
}

/// One ground tuple of a weak constraint, whose weight counts when any of `bodies` holds.
pub(crate) struct WeakTupleInstance {
    pub weight: i32,
    pub level: i32,
    pub bodies: Vec<Vec<GroundLiteral>>,
}

/// The feature values and fixed costs of an answer set, which determine its utility.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FeatureVector {
    /// The cost of the task's own weak constraints at each level.
    pub fixed_costs: BTreeMap<i32, i64>,
    pub values: SparseVector,
}

impl GroundedContext {
    /// Grounds each of `contexts`. `features` are weak constraints.
    pub fn ground_contexts<'a>(
        background: impl IntoIterator<Item = &'a Rule>,
        features: &[Rule],
        contexts: &[&'a [Rule]],
        cancel: &CancellationToken,
    ) -> Result<Vec<GroundedContext>> {
        let (mut compiler, mut learnable) = (RuleCompiler::default(), SpaceSignature::default());
        let instances = features.iter().map(|rule| match compiler.compile_rule(rule) {
            Some(clause) => RuleInstances::new(clause),
            None => {
                learnable.guarded.push(Arc::new(rule.clone()));
                RuleInstances::Guarded(learnable.guarded.len() - 1)
            }
        });
        let instances = instances.collect_vec();
        let background = background.into_iter().collect_vec();
        let context_rules = contexts.iter().copied().flatten().collect_vec();
        let grounder = Grounder::new(background, context_rules, &learnable)?;
        let check_cancelled = || if cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) };
        let grounded = contexts.par_iter().map(|rules| {
            check_cancelled()?;
            Ok(grounder.ground_with_learnable(rules, &[])?)
        });
        let grounded: Vec<GroundContext> = grounded.collect::<Result<_>>()?;
        let all_tuples = grounded.par_iter().map(|context| {
            check_cancelled()?;
            let feature_tuples = instances.iter().enumerate().flat_map(|(feature, instances)| {
                group_tuples(instances.ground_weak_instances(&grounded[0], context))
                    .map(move |it| (feature, it))
            });
            Ok(feature_tuples.collect())
        });
        let all_tuples: Vec<_> = all_tuples.collect::<Result<_>>()?;
        let build_context = |(context, feature_tuples): (GroundContext, _)| GroundedContext {
            fixed_tuples: group_tuples(context.weak_instances.clone()).collect(),
            feature_tuples,
            context,
        };
        Ok(grounded.into_iter().zip(all_tuples).map(build_context).collect())
    }

    pub fn compute_features(&self, answer_set: &AnswerSet) -> FeatureVector {
        let mut fixed_costs = BTreeMap::new();
        for tuple in &self.fixed_tuples {
            *fixed_costs.entry(tuple.level).or_default() += tuple.compute_cost(answer_set);
        }
        let amounts =
            self.feature_tuples.iter().map(|(feature, it)| (*feature, it.compute_cost(answer_set)));
        FeatureVector { fixed_costs, values: sum_by_feature(amounts) }
    }
}

fn group_tuples(costs: Vec<WeakInstance>) -> impl Iterator<Item = WeakTupleInstance> {
    let mut tuples: IndexMap<_, Vec<_>, FxBuildHasher> = IndexMap::default();
    for WeakInstance { weight, level, terms, body } in costs {
        tuples.entry((weight, level, terms)).or_default().push(body);
    }
    tuples.into_iter().map(|((weight, level, _), bodies)| WeakTupleInstance {
        weight,
        level,
        bodies,
    })
}

impl WeakTupleInstance {
    pub fn compute_cost(&self, answer_set: &AnswerSet) -> i64 {
        let is_active =
            self.bodies.iter().any(|body| body.iter().all(|it| is_satisfied(*it, answer_set)));
        i64::from(is_active) * i64::from(self.weight)
    }
}

pub(crate) fn is_satisfied(lit: GroundLiteral, answer_set: &AnswerSet) -> bool {
    answer_set[lit.atom() as usize] == lit.is_positive()
}

impl FeatureVector {
    /// Compares the fixed costs, which have higher priority than the learned ones.
    pub fn compare_fixed_costs(&self, other: &FeatureVector) -> Ordering {
        let levels = self.fixed_costs.keys().merge(other.fixed_costs.keys()).collect_vec();
        let list_costs = |vector: &FeatureVector| {
            levels
                .iter()
                .rev()
                .map(|level| vector.fixed_costs.get(level).map_or(0, |it| *it))
                .collect_vec()
        };
        list_costs(self).cmp(&list_costs(other))
    }

    /// Returns the feature values of `self` minus those of `other`.
    pub fn compute_difference(&self, other: &FeatureVector) -> SparseVector {
        let negated = other.values.iter().map(|(feature, value)| (*feature, -value));
        sum_by_feature(self.values.iter().copied().merge(negated))
    }
}

pub(crate) fn compute_dot_product(values: &SparseVector, weights: &[f64]) -> f64 {
    values.iter().map(|(feature, value)| weights[*feature] * *value as f64).sum()
}

fn sum_by_feature(sorted: impl Iterator<Item = (usize, i64)>) -> SparseVector {
    let sums = sorted.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) });
    sums.filter(|(_, value)| *value != 0).collect()
}

//! A task's examples, grounded and converted to feature vectors.

use indexmap::IndexSet;
use itertools::Itertools;
use las_clingo::CancellationToken;
use las_ground::GroundLiteral;
use las_syntax::Rule;
use las_task::Task;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::Result;
use crate::features::{Feature, build_unit_rules};
use crate::grounded_context::{FeatureVector, GroundedContext, is_satisfied};
use crate::solver::{ContextSolver, FEATURE_LEVEL, SolverEffort};

/// Margins are about 1, so scaling by this gives the solver a precision of a hundredth of a margin.
const RESOLUTION: f64 = 100.0;
const SOLVER_EFFORT: SolverEffort = SolverEffort::Quick { seed: 0 };

pub(crate) struct Feedback<'a> {
    pub task: &'a Task,
    pub features: &'a [Feature],
    pub cancel: &'a CancellationToken,
    pub grounded_contexts: Vec<GroundedContext>,
    /// Indexed by example.
    pub extensions: Vec<ExampleExtension>,
}

/// The answer sets that extend an example.
pub(crate) struct ExampleExtension {
    context_index: usize,
    literals: Vec<GroundLiteral>,
    /// The feature vector of one such answer set, if there is any.
    pub sample: Option<FeatureVector>,
    /// Whether these answer sets may differ in cost.
    pub is_ambiguous: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Minimize,
    Maximize,
}

impl<'a> Feedback<'a> {
    pub fn new(
        task: &'a Task,
        features: &'a [Feature],
        cancel: &'a CancellationToken,
    ) -> Result<Feedback<'a>> {
        let mut contexts: IndexSet<&[Rule], FxBuildHasher> = IndexSet::default();
        let context_indices = task.examples.iter().map(|it| contexts.insert_full(&it.context).0);
        let context_indices = context_indices.collect_vec();
        let background = task.background.iter().map(|rule| &rule.value);
        let contexts = contexts.into_iter().collect_vec();
        let grounded_contexts = GroundedContext::ground_contexts(
            background,
            &build_unit_rules(features),
            &contexts,
            cancel,
        )?;
        let mut groups = vec![Vec::new(); grounded_contexts.len()];
        context_indices
            .iter()
            .enumerate()
            .for_each(|(example, context_index)| groups[*context_index].push(example));
        let extensions = groups.par_iter().enumerate().map(|(context_index, examples)| {
            let grounded = &grounded_contexts[context_index];
            let mut solver = (!grounded.context.is_determined())
                .then(|| {
                    let arguments = ["--models=0", "--project=project"];
                    ContextSolver::new(grounded, &arguments, cancel, |builder| {
                        builder.project_on_tuples()
                    })
                })
                .transpose()?;
            let compute_extension = |index: &usize| {
                let example = &task.examples[*index];
                let literals = grounded
                    .context
                    .encode_interpretation(&example.inclusions, &example.exclusions);
                let found = match (&literals, &mut solver) {
                    (None, _) => Vec::new(),
                    (Some(_), None) => vec![Vec::new()],
                    (Some(literals), Some(solver)) => solver.enumerate_answer_sets(literals, 2)?,
                };
                let (sample, is_ambiguous) =
                    (found.first().map(|it| grounded.compute_features(it)), found.len() > 1);
                let literals = literals.unwrap_or_default();
                Ok((*index, ExampleExtension { context_index, literals, sample, is_ambiguous }))
            };
            examples.iter().map(compute_extension).collect::<Result<Vec<_>>>()
        });
        let extensions = extensions.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let extensions =
            extensions.sorted_by_key(|(index, _)| *index).map(|(_, extension)| extension).collect();
        Ok(Feedback { task, features, cancel, grounded_contexts, extensions })
    }

    /// Returns the level of the learned weights: 1, or else one below the task's own weak
    /// constraints.
    pub fn compute_level(&self) -> i32 {
        let levels = self
            .grounded_contexts
            .iter()
            .flat_map(|grounded| &grounded.fixed_tuples)
            .map(|tuple| tuple.level);
        levels.min().map_or(1, |lowest| lowest.saturating_sub(1))
    }

    /// Returns the feature vector of the answer set that extends `example` with minimum or maximum
    /// cost, according to `direction`.
    pub fn find_extreme_vector(
        &self,
        example: usize,
        direction: Direction,
        weights: &[f64],
    ) -> Result<Option<FeatureVector>> {
        let ExampleExtension { context_index, literals, sample, is_ambiguous } =
            &self.extensions[example];
        if !is_ambiguous {
            return Ok(sample.clone());
        }
        let grounded = &self.grounded_contexts[*context_index];
        let found = grounded.find_optimum(SOLVER_EFFORT, self.cancel, |builder| {
            builder.require_all(literals);
            builder.minimize_cost(
                weights,
                if direction == Direction::Minimize { RESOLUTION } else { -RESOLUTION },
            );
        })?;
        Ok(found.map(|answer_set| grounded.compute_features(&answer_set)))
    }

    /// Loss-augmented inference: returns the answer set that most violates the margin of a `#best`
    /// example, and its loss, the number of the example's literals that it falsifies.
    pub fn find_most_violating(
        &self,
        example: usize,
        weights: &[f64],
    ) -> Result<Option<(FeatureVector, f64)>> {
        let ExampleExtension { context_index, literals, .. } = &self.extensions[example];
        let grounded = &self.grounded_contexts[*context_index];
        let found = grounded.find_optimum(SOLVER_EFFORT, self.cancel, |builder| {
            builder.minimize_cost(weights, RESOLUTION);
            builder.add_costs(FEATURE_LEVEL, RESOLUTION as i32, literals.iter().copied());
        })?;
        Ok(found.map(|answer_set| {
            let loss = literals.iter().filter(|lit| !is_satisfied(**lit, &answer_set)).count();
            (grounded.compute_features(&answer_set), loss as f64)
        }))
    }
}

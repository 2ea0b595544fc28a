//! The rule generator for the covering problem of the FastLAS dialect, which yields rules in order
//! of body length.

use std::sync::Arc;

use itertools::Itertools;
use las_cover::{Circuit, Gate, Polarity};
use las_space::Candidate;
use las_syntax::{Rule, TermKind};
use las_task::Task;
use rayon::prelude::*;

use super::bias_encoding::BiasEncoding;
use super::body_search::{BodySearchParams, IndexedRule};
use super::bottom_clauses::{BottomClause, BottomClauses};
use super::matrix::{ClauseMatrix, LiteralId, MatrixInputs, NumericBound};
use crate::covering;
use crate::covering::master::{RuleGenerator, RuleLayer};
use crate::covering::objective::CoverObjective;
use crate::covering::rule_pool::{PoolEntry, RuleCost, RulePool};
use crate::covering::splitting::CoverageCircuit;
use crate::fastlas::final_bias::{FinalBias, FinalCosts, find_prediction};
use crate::fastlas::language::{ModeLanguage, Variable};
use crate::fastlas::magnitude::Magnitude;
use crate::framework::context::{SearchContext, SearchResult};
use crate::{ExampleIndex, Hypothesis};

/// Each layer revisits all shorter bodies. Once the search tree is large and grows by less than
/// this factor per layer, the maximum length doubles instead of increasing by 1.
const MIN_GROWTH: u64 = 3;

pub struct BottomUpGenerator<'a> {
    task: &'a Task,
    search: &'a SearchContext<'a>,
    pub language: &'a ModeLanguage,
    pub bounds: Vec<NumericBound>,
    matrices: Vec<ClauseMatrix>,
    /// The coverage gate of each example.
    pub covered: Vec<Gate>,
    pub final_costs: FinalCosts,
    pub scoring: BiasEncoding,
    /// The body lengths of the next layer. `body_count` is the number of bodies in the previous
    /// one.
    min_length: usize,
    max_length: usize,
    body_count: u64,
}

impl<'a> BottomUpGenerator<'a> {
    /// The targets of the returned objective are the equivalence classes of the examples' targets,
    /// followed by the `intermediate` atoms.
    pub fn new(
        task: &'a Task,
        language: &'a ModeLanguage,
        coverage_circuit: &CoverageCircuit,
        search: &'a SearchContext<'a>,
    ) -> SearchResult<(BottomUpGenerator<'a>, CoverObjective)> {
        let bottom_clauses = BottomClauses::new(language, coverage_circuit, search)?;
        let mut circuit = Circuit::default();
        let covered = circuit.import_gates(
            &coverage_circuit.circuit,
            &coverage_circuit.covered,
            |circuit, target| {
                bottom_clauses.target_classes[target as usize]
                    .map_or(Gate::FALSE, |class| circuit.add_atom(class))
            },
        );
        let mut clause_classes = vec![Vec::new(); bottom_clauses.clauses.len()];
        for (class, members) in bottom_clauses.classes.iter().enumerate() {
            members.iter().for_each(|&clause| clause_classes[clause as usize].push(class as u32));
        }
        let (final_bias, first_intermediate) =
            (FinalBias::new(task)?, bottom_clauses.classes.len());
        // `#final_bias` can lower the cost of an uncovered example, which makes more rows relevant.
        // This is known only after grounding it, which needs the bounds.
        let mut bounds = list_bounds(&bottom_clauses, &circuit, covered.iter().copied());
        let (encoding, intermediates, final_costs) = loop {
            let scoring = BiasEncoding::new(task, language, &bounds)?;
            let tags = scoring
                .scoring_circuit
                .intermediates
                .iter()
                .map(|(_, intermediate)| *intermediate)
                .collect_vec();
            let costs =
                final_bias.compile_costs(&mut circuit, &covered, &tags, first_intermediate)?;
            if final_bias.coverage_atoms.is_empty() {
                break (scoring, tags, costs);
            }
            let goals = covered.iter().copied().chain(costs.constraints.iter().map(|it| it.gate));
            let helpful_bounds = list_bounds(&bottom_clauses, &circuit, goals);
            if helpful_bounds.len() <= bounds.len() {
                break (scoring, tags, costs);
            }
            bounds = helpful_bounds;
        };
        let constraints = covering::build_constraints(&task.examples, &covered)
            .chain(final_costs.constraints.iter().copied());
        let objective =
            CoverObjective::new(circuit, constraints, first_intermediate + intermediates.len());

        let mut clauses_by_head: Vec<Vec<(&BottomClause, &[u32])>> =
            vec![Vec::new(); language.heads.len()];
        bottom_clauses.clauses.iter().zip(&clause_classes).for_each(|(clause, classes)| {
            clauses_by_head[clause.head_index as usize].push((clause, classes))
        });
        let inputs = MatrixInputs {
            language,
            options: &task.options,
            objective: &objective,
            bounds: &bounds,
            literal_inputs: &encoding.literal_inputs,
            bound_inputs: &encoding.bound_inputs,
        };
        let intermediate = |map_intermediate: usize| {
            let target = first_intermediate + map_intermediate;
            (
                target,
                Polarity {
                    is_positive: objective.positive.contains(target),
                    is_negative: objective.negative.contains(target),
                },
            )
        };
        let has_positive_intermediates =
            objective.positive.contains_any_in_range(first_intermediate..);
        let heads = clauses_by_head
            .par_iter()
            .enumerate()
            .filter(|(_, bottom_clauses)| has_positive_intermediates || !bottom_clauses.is_empty());
        let matrices = heads.map(|(head_index, bottom_clauses)| {
            search.check_cancelled()?;
            Ok(ClauseMatrix::new(
                &inputs,
                head_index,
                bottom_clauses,
                encoding.build_scorer(language, head_index, intermediate)?,
            ))
        });
        let matrices = matrices.collect::<SearchResult<Vec<_>>>()?.into_iter().flatten().collect();
        let generator = BottomUpGenerator {
            task,
            search,
            language,
            bounds,
            matrices,
            covered,
            final_costs,
            scoring: encoding,
            min_length: 0,
            max_length: 1,
            body_count: 0,
        };
        Ok((generator, objective))
    }

    pub fn build_candidate(&self, entry: &PoolEntry<IndexedRule>) -> Candidate {
        let head = &self.language.heads[entry.rule.head_index];
        let layout = &self.language.layouts[head.layout_index];
        let body = entry.rule.body.iter().map(|literal_id| match *literal_id {
            LiteralId::Mode(literal_index) => {
                layout.literals[literal_index as usize].literal.clone()
            }
            LiteralId::Bound(bound) => self.bounds[bound as usize].to_literal(layout),
        });
        let mut rule = self.language.build_rule(head, body.collect());
        if !self.task.bias.programs.iter().any(|program| program.value.contains("v_a_r")) {
            renumber_variables(&mut rule, layout.first_numeric);
        }
        let origin = self.language.modes.heads[head.template_index].origin;
        Candidate {
            rule: Arc::new(rule),
            cost: entry.rule_cost.cost.try_into().unwrap_or(u32::MAX),
            origin,
            exclusive_level: None,
        }
    }

    /// Returns each maximal set of numeric variables that one rule may bound.
    fn list_bounded_variable_sets(&self) -> Vec<Vec<usize>> {
        let variables = self.bounds.iter().map(|bound| bound.variable).dedup().collect_vec();
        let size = variables.len().min(self.task.options.max_bounded_variables as usize);
        variables.into_iter().combinations(size).collect()
    }
}

impl RuleGenerator for BottomUpGenerator<'_> {
    type Rule = IndexedRule;

    fn max_score(&self) -> Option<u64> {
        self.task.bias.max_cost.as_ref().map(|limit| limit.value.into())
    }

    fn generate_next_layer(
        &mut self,
        pool: &RulePool<IndexedRule>,
        cost_cutoff: RuleCost,
    ) -> SearchResult<RuleLayer<IndexedRule>> {
        let sets = self.list_bounded_variable_sets();
        let (bounds, cancel, BottomUpGenerator { min_length, max_length, .. }) =
            (&self.bounds[..], &self.search.cancel, &*self);
        let (min_length, max_length) = (*min_length, *max_length);
        let layers = self.matrices.par_iter().flat_map(|matrix| {
            let build_params = move |bounded_variables| BodySearchParams {
                matrix,
                bounds,
                bounded_variables,
                pool,
                min_length,
                max_length,
                cost_cutoff,
                cancel,
            };
            sets.par_iter()
                .filter(|_| !cancel.is_cancelled())
                .map(move |bounded_variables| build_params(bounded_variables).generate_layer())
        });
        let layer = layers
            .collect::<Vec<_>>()
            .into_iter()
            .fold(RuleLayer::default(), RuleLayer::merge_with);
        self.search.check_cancelled()?;
        let is_growth_slow =
            layer.body_count > 2000 && layer.body_count < self.body_count * MIN_GROWTH;
        (self.min_length, self.max_length) =
            (max_length + 1, if is_growth_slow { 2 * max_length } else { max_length + 1 });
        self.body_count = layer.body_count;
        Ok(layer)
    }

    fn build_hypothesis(&self, chosen: &[&PoolEntry<IndexedRule>], values: &[bool]) -> Hypothesis {
        let rule_costs: u64 = chosen.iter().map(|entry| entry.rule_cost.cost).sum();
        let chosen = chosen.iter().sorted_by_key(|entry| {
            (entry.rule.head_index, entry.rule_cost.length, &entry.rule.body)
        });
        let rules = chosen.map(|entry| self.build_candidate(entry)).collect();
        let mut uncovered = covering::list_uncovered_examples(&self.covered, values);
        let prediction = find_prediction(self.task).map(ExampleIndex::Example);
        uncovered.retain(|example| Some(*example) != prediction);
        let mut hypothesis = Hypothesis::new(self.task, rules, uncovered);
        let violated = self
            .final_costs
            .constraints
            .iter()
            .filter(|constraint| !constraint.gate.is_true(values));
        hypothesis.cost =
            rule_costs + violated.filter_map(|constraint| constraint.penalty).sum::<u64>();
        hypothesis
    }
}

/// Lists, by chain, a bound for each number in the rows that occur positively in `goals`.
fn list_bounds(
    rows: &BottomClauses,
    circuit: &Circuit,
    goals: impl Iterator<Item = Gate>,
) -> Vec<NumericBound> {
    let polarities = circuit.iter_nodes().zip(circuit.compute_polarities(goals));
    let positive_classes = polarities.filter_map(|(node, polarity)| match node {
        las_cover::Node::Atom(class) if polarity.is_positive => {
            rows.classes.get_index(*class as usize)
        }
        _ => None,
    });
    let numbers = positive_classes
        .flatten()
        .flat_map(|&row| rows.clauses[row as usize].numbers.iter().enumerate());
    let numbers = numbers.filter_map(|(variable, value)| {
        Some((variable, value.filter(|it| Magnitude::from_number(*it).is_some())?))
    });
    let both = |(variable, value)| {
        [false, true].map(|is_upper| NumericBound { variable, is_upper, value })
    };
    let key = |bound: &NumericBound| (bound.variable, bound.measure_tightness(bound.value));
    numbers.unique().flat_map(both).sorted_by_cached_key(key).collect()
}

/// Renumbers the ordinary variables of `rule` consecutively from 0, keeping their order.
fn renumber_variables(rule: &mut Rule, variable_count: usize) {
    let mut used = Vec::new();
    rule.for_each_variable(&mut |name, _| used.push(name.clone()));
    let names = (0..variable_count)
        .map(Variable::format_ordinary_name)
        .filter(|name| used.contains(name))
        .collect_vec();
    rule.for_each_term_mut(&mut |term| {
        if let TermKind::Variable(name) = &mut term.kind
            && let Some(index) = names.iter().position(|it| it == name)
        {
            *name = Variable::format_ordinary_name(index);
        }
    });
}

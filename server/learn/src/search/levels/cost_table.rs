//! The cost of each weak constraint in each answer set.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use las_clingo::{Control, SolveResult, Symbol};
use las_ground::{Atom, GroundContext, GroundLiteral, WeakInstance};
use las_task::{Comparand, Polarity};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::framework::context::{SearchContext, SearchError, SearchResult};
use crate::framework::cost_encoding::{GroundedHypothesis, to_optional_model, to_solver_literals};
use crate::framework::problem::LearningProblem;

/// The maximum number of answer sets per context, counting as one those that no weak constraint
/// distinguishes.
const MAX_ANSWER_SETS: usize = 1 << 16;
/// The maximum number of table entries.
const MAX_ENTRIES: usize = 1 << 26;

/// A column of the table: answer sets that cost the same under every hypothesis, or a fixed cost.
pub(super) type ColumnIndex = u32;

pub(super) struct CostTable {
    columns: IndexSet<CostColumn, FxBuildHasher>,
    /// For each candidate, its level, or `None` if its cost is always 0.
    pub levels: Vec<Option<i32>>,
    pub has_extension: Vec<bool>,
    /// For each query whose costs are compared, the answer sets that extend it.
    pub query_columns: Vec<Vec<ColumnIndex>>,
    /// For each context of a `#best` example, all its answer sets.
    pub context_columns: Vec<Vec<ColumnIndex>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct CostColumn {
    by_candidate: Vec<i32>,
    /// The nonzero cost of the background's weak constraints on each level.
    background: BTreeMap<i32, i64>,
}

/// A request for the answer sets of a context that contain `literals`.
struct AnswerSetRequest<'a> {
    /// `None` requests all answer sets.
    query_index: Option<usize>,
    literals: &'a [GroundLiteral],
    needs_costs: bool,
}

/// The columns of one context.
struct ContextColumns {
    columns: Vec<CostColumn>,
    /// For each request, indices into `columns`. There is at most one unless the request needs
    /// costs.
    results: Vec<Vec<usize>>,
    levels: Vec<Option<i32>>,
}

impl CostTable {
    pub fn new(
        problem: &LearningProblem,
        search: &SearchContext,
    ) -> SearchResult<Option<CostTable>> {
        let requests = build_requests(problem);
        let entry_count = AtomicUsize::new(0);
        let context_tables = problem.contexts.par_iter().zip(&requests);
        let context_tables = context_tables.map(|(context, context_requests)| {
            ContextColumns::new(problem, context, context_requests, &entry_count, search)
        });
        let Some(context_tables) = context_tables.collect::<SearchResult<Option<Vec<_>>>>()? else {
            return Ok(None);
        };
        let mut table = CostTable {
            columns: IndexSet::default(),
            levels: vec![None; problem.candidates.len()],
            has_extension: vec![false; problem.queries.len()],
            query_columns: vec![Vec::new(); problem.queries.len()],
            context_columns: vec![Vec::new(); problem.contexts.len()],
        };
        for (context, (context_table, context_requests)) in
            context_tables.into_iter().zip(&requests).enumerate()
        {
            for (existing, level) in table.levels.iter_mut().zip(context_table.levels) {
                if level.is_some_and(|level| *existing.get_or_insert(level) != level) {
                    return Ok(None);
                }
            }
            let columns =
                context_table.columns.into_iter().map(|it| table.columns.insert_full(it).0);
            let columns: Vec<_> = columns.collect();
            for (request, result) in context_requests.iter().zip(context_table.results) {
                let column_indices =
                    result.iter().map(|index| columns[*index] as ColumnIndex).sorted().dedup();
                match request.query_index {
                    None => table.context_columns[context] = column_indices.collect(),
                    Some(query_index) => {
                        table.has_extension[query_index] = !result.is_empty();
                        table.query_columns[query_index] = column_indices.collect();
                    }
                }
            }
        }
        for ordering in &problem.task.orderings {
            if let Comparand::Costs(costs) = &ordering.right {
                table.columns.insert(table.build_fixed_column(costs));
            }
        }
        Ok(Some(table))
    }

    /// Returns the column of an ordering's fixed `costs`.
    pub fn find_fixed_column(&self, costs: &[(i32, i64)]) -> ColumnIndex {
        self.columns
            .get_index_of(&self.build_fixed_column(costs))
            .expect("each ordering's costs are a column") as ColumnIndex
    }

    /// Returns the cost of `candidate` in each column.
    pub fn build_row(&self, candidate: usize) -> Vec<i32> {
        self.columns.iter().map(|column| column.by_candidate[candidate]).collect()
    }

    /// Returns the background's cost on `level` in each column.
    pub fn build_background_row(&self, level: i32) -> Vec<i64> {
        self.columns
            .iter()
            .map(|column| column.background.get(&level).copied().unwrap_or(0))
            .collect()
    }

    /// Yields the levels that have a nonzero cost, lowest first.
    pub fn list_used_levels(&self) -> impl Iterator<Item = i32> {
        let background = self.columns.iter().flat_map(|column| column.background.keys());
        background.chain(self.levels.iter().flatten()).copied().sorted().dedup()
    }

    fn build_fixed_column(&self, costs: &[(i32, i64)]) -> CostColumn {
        CostColumn {
            by_candidate: vec![0; self.levels.len()],
            background: sum_by_level(costs.iter().copied()),
        }
    }
}

fn sum_by_level(costs: impl Iterator<Item = (i32, i64)>) -> BTreeMap<i32, i64> {
    let mut sums = BTreeMap::new();
    costs.for_each(|(level, cost)| *sums.entry(level).or_default() += cost);
    sums.retain(|_, sum| *sum != 0);
    sums
}

/// Returns the requests for each context.
fn build_requests<'a>(problem: &'a LearningProblem) -> Vec<Vec<AnswerSetRequest<'a>>> {
    let mut is_compared = vec![false; problem.queries.len()];
    for ordering in &problem.task.orderings {
        is_compared[problem.query_indices[ordering.left]] = true;
        if let Comparand::Example(right) = ordering.right {
            is_compared[problem.query_indices[right]] = true;
        }
    }
    let mut requests: Vec<Vec<_>> = problem.contexts.iter().map(|_| Vec::new()).collect();
    for (example, query_index) in problem.task.examples.iter().zip(&problem.query_indices) {
        let context_requests = &mut requests[problem.queries[*query_index].context];
        if example.polarity == Polarity::Best {
            is_compared[*query_index] = true;
            context_requests.resize_with(1, || AnswerSetRequest {
                query_index: None,
                literals: &[],
                needs_costs: true,
            });
        }
    }
    for (index, query) in problem.queries.iter().enumerate() {
        requests[query.context].extend(query.extension.as_ref().map(|literals| AnswerSetRequest {
            query_index: Some(index),
            literals,
            needs_costs: is_compared[index],
        }));
    }
    requests
}

impl ContextColumns {
    fn new(
        problem: &LearningProblem,
        context: &GroundContext,
        requests: &[AnswerSetRequest],
        entry_count: &AtomicUsize,
        search: &SearchContext,
    ) -> SearchResult<Option<ContextColumns>> {
        let needs_costs = requests.iter().any(|request| request.needs_costs);
        let instances = problem.instances.iter().map(|instances| {
            search.check_cancelled()?;
            Ok(if needs_costs {
                instances.ground_weak_instances(problem.planning_context(), context)
            } else {
                Vec::new()
            })
        });
        let instances: Vec<Vec<WeakInstance>> = instances.collect::<SearchResult<_>>()?;
        let costs = instances.iter().flatten().chain(&context.weak_instances);
        let atoms =
            costs.flat_map(|cost| &cost.body).map(|literal| literal.atom()).sorted().dedup();
        let Some((sets, results)) =
            AnswerSets::enumerate_projected(context, atoms.collect(), requests, search)?
        else {
            return Ok(None);
        };
        let size = sets.count * instances.len();
        if entry_count.fetch_add(size, Ordering::Relaxed) + size > MAX_ENTRIES {
            return Ok(None);
        }
        Ok(sets.compute_costs(context, &instances).map(|(columns, levels)| ContextColumns {
            columns,
            results,
            levels,
        }))
    }
}

/// A weak constraint's level, weight and terms. Each tuple counts once per answer set.
type WeakTuple = (i32, i32, Symbol);

struct AnswerSets {
    count: usize,
    /// For each atom of a weak constraint, the answer sets that contain it.
    containing: FxHashMap<Atom, FixedBitSet>,
}

impl AnswerSets {
    /// Enumerates the answer sets projected onto `atoms`, and returns them with the indices of
    /// those that match each request.
    fn enumerate_projected(
        context: &GroundContext,
        atoms: Vec<Atom>,
        requests: &[AnswerSetRequest],
        search: &SearchContext,
    ) -> SearchResult<Option<(AnswerSets, Vec<Vec<usize>>)>> {
        if context.is_determined() {
            let single = AnswerSets { count: 1, containing: FxHashMap::default() };
            return Ok(Some((single, vec![vec![0]; requests.len()])));
        }
        let mut control = Control::new(&["--models=0", "--project=project"])?;
        let (solver_atoms, projected) = control.with_backend(|backend| {
            let solver_atoms = GroundedHypothesis::from_context(context).add_to_backend(backend);
            let projected: Vec<_> = atoms.iter().map(|atom| solver_atoms[*atom as usize]).collect();
            backend.add_projection(&projected);
            (solver_atoms, projected)
        })?;
        let mut sets: IndexSet<FixedBitSet, FxBuildHasher> = IndexSet::default();
        let mut results = Vec::new();
        for request in requests {
            let mut result = Vec::new();
            let solve_result = control.for_each_model(
                &search.cancel,
                &to_solver_literals(request.literals, &solver_atoms),
                |model| {
                    let mut set = FixedBitSet::with_capacity(projected.len());
                    set.extend(projected.iter().positions(|atom| model.is_true(*atom)));
                    result.push(sets.insert_full(set).0);
                    match request.needs_costs && sets.len() <= MAX_ANSWER_SETS {
                        true => ControlFlow::Continue(()),
                        false => ControlFlow::Break(()),
                    }
                },
            )?;
            match solve_result {
                _ if sets.len() > MAX_ANSWER_SETS => return Ok(None),
                SolveResult::Satisfiable { is_exhausted: false } if request.needs_costs => {
                    return Err(SearchError::Cancelled);
                }
                SolveResult::Satisfiable { .. } => {}
                other => _ = to_optional_model::<()>(Err(other))?,
            }
            results.push(result);
        }
        let mut containing = vec![FixedBitSet::with_capacity(sets.len()); atoms.len()];
        for (index, set) in sets.iter().enumerate() {
            set.ones().for_each(|atom| containing[atom].insert(index));
        }
        let containing = atoms.into_iter().zip(containing).collect();
        Ok(Some((AnswerSets { count: sets.len(), containing }, results)))
    }

    /// Returns the costs of each answer set, and each candidate's level. Returns `None` if a
    /// candidate has several levels or its cost overflows, or if two candidates yield the same
    /// tuple in one answer set.
    fn compute_costs(
        &self,
        context: &GroundContext,
        instances: &[Vec<WeakInstance>],
    ) -> Option<(Vec<CostColumn>, Vec<Option<i32>>)> {
        let background = self.group_by_tuple(&context.weak_instances);
        let build_column = |set| {
            let incurred = background.iter().filter(|(_, incurring)| incurring.contains(set));
            let incurred = incurred.map(|((level, weight, _), _)| (*level, i64::from(*weight)));
            CostColumn {
                by_candidate: vec![0; instances.len()],
                background: sum_by_level(incurred),
            }
        };
        let mut columns: Vec<_> = (0..self.count).map(build_column).collect();
        let mut levels = vec![None; instances.len()];
        let mut used_tuples: FxHashMap<WeakTuple, FixedBitSet> = FxHashMap::default();
        for (candidate, costs) in instances.iter().enumerate() {
            for (tuple @ (level, weight, _), mut incurring) in self.group_by_tuple(costs) {
                background
                    .get(&tuple)
                    .inspect(|background_sets| incurring.difference_with(background_sets));
                if weight == 0 || incurring.is_clear() {
                    continue;
                }
                let used_tuples = used_tuples.entry(tuple).or_default();
                if *levels[candidate].get_or_insert(level) != level
                    || !used_tuples.is_disjoint(&incurring)
                {
                    return None;
                }
                used_tuples.union_with(&incurring);
                for set in incurring.ones() {
                    let cost = &mut columns[set].by_candidate[candidate];
                    *cost = cost.checked_add(weight)?;
                }
            }
        }
        Some((columns, levels))
    }

    /// Returns, for each tuple, the answer sets in which it counts.
    fn group_by_tuple(
        &self,
        costs: &[WeakInstance],
    ) -> IndexMap<WeakTuple, FixedBitSet, FxBuildHasher> {
        let mut tuples: IndexMap<WeakTuple, FixedBitSet, _> = IndexMap::default();
        for cost in costs {
            let mut incurring = FixedBitSet::with_capacity(self.count);
            incurring.insert_range(..);
            for literal in &cost.body {
                match literal.is_positive() {
                    true => incurring.intersect_with(&self.containing[&literal.atom()]),
                    false => incurring.difference_with(&self.containing[&literal.atom()]),
                }
            }
            let entry = tuples.entry((cost.level, cost.weight, cost.terms));
            entry.and_modify(|existing| existing.union_with(&incurring)).or_insert(incurring);
        }
        tuples
    }
}

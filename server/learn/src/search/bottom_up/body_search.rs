//! Top-down branch and bound over the subsets of one typed head's bottom clauses, to find the
//! bodies that an optimal hypothesis may need.
//!
//! It adds one literal at a time, and prunes a body with all its extensions in three cases: the
//! body derives no positive target atom, or the pool derives its positive targets at no greater
//! cost; the penalty of the negative targets that only one literal excludes is at most that
//! literal's cost; or an adjacent numeric bound dominates one of its bounds. Each case only removes
//! a rule that can be replaced without increasing the score, so the search is exact.

use fixedbitset::FixedBitSet;
use las_clingo::CancellationToken;
use rayon::prelude::*;

use super::matrix::{ClauseMatrix, DominantBound, LiteralColumn, LiteralId, NumericBound};
use crate::covering::master::RuleLayer;
use crate::covering::objective::PenaltyAccumulator;
use crate::covering::rule_pool::{PoolEntry, RuleCost, RulePool};
use crate::fastlas::incremental_scorer::ScorerState;
use crate::framework::bitset::{Word, iter_set_bits};

/// A rule of the space, as indices of its head and body literals.
#[derive(Clone, Debug)]
pub struct IndexedRule {
    pub head_index: usize,
    pub body: Vec<LiteralId>,
}

/// The read-only parameters that all threads share while generating one layer.
#[derive(Clone, Copy)]
pub struct BodySearchParams<'a> {
    pub matrix: &'a ClauseMatrix,
    pub bounds: &'a [NumericBound],
    /// The numeric variables that may have bounds.
    pub bounded_variables: &'a [usize],
    pub pool: &'a RulePool<'a, IndexedRule>,
    /// The layer's bodies have from `min_length` to `max_length` literals.
    pub min_length: usize,
    pub max_length: usize,
    pub cost_cutoff: RuleCost,
    pub cancel: &'a CancellationToken,
}

impl BodySearchParams<'_> {
    pub fn generate_layer(self) -> RuleLayer<IndexedRule> {
        let is_allowed = |column: &LiteralColumn| match column.literal {
            LiteralId::Bound(id) => {
                self.bounded_variables.contains(&self.bounds[id as usize].variable)
            }
            LiteralId::Mode(_) => true,
        };
        let columns = &self.matrix.columns;
        let candidates: Vec<u32> =
            (0..columns.len() as u32).filter(|&it| is_allowed(&columns[it as usize])).collect();
        let mut root = BodySearch::new(self);
        let Some((candidates, branches)) = root.visit_body(&candidates) else { return root.layer };
        let layers = (0..branches.len()).into_par_iter().with_max_len(8).map_init(
            || BodySearch::new(self),
            |searcher, branch| {
                let remaining = candidates
                    .iter()
                    .copied()
                    .filter(|it| branches[..=branch].binary_search(it).is_err());
                searcher.search_extensions(branches[branch], &remaining.collect::<Vec<_>>());
                std::mem::take(&mut searcher.layer)
            },
        );
        layers.collect::<Vec<_>>().into_iter().fold(root.layer, RuleLayer::merge_with)
    }
}

struct BodySearch<'a> {
    params: BodySearchParams<'a>,
    /// Indices into the matrix's columns.
    body: Vec<u32>,
    /// For each prefix of the body: the rows that it matches, then for each literal the negative
    /// rows that only this literal excludes.
    row_sets: Vec<Vec<Word>>,
    scorer_state: ScorerState,
    /// For each variable, the number of literals that bind it. `user_counts` has the number that
    /// require it to be bound.
    binder_counts: Vec<u32>,
    user_counts: Vec<u32>,
    coverage: FixedBitSet,
    penalties: PenaltyAccumulator<'a>,
    layer: RuleLayer<IndexedRule>,
}

impl<'a> BodySearch<'a> {
    fn new(params: BodySearchParams<'a>) -> Self {
        let matrix = params.matrix;
        let to_counts = |variables: &[u32]| {
            (0..matrix.variable_count as u32).map(|it| variables.contains(&it).into()).collect()
        };
        BodySearch {
            params,
            body: Vec::new(),
            row_sets: vec![matrix.all_rows.as_slice().to_vec()],
            scorer_state: matrix.scorer.initial_state.clone(),
            binder_counts: to_counts(&matrix.head_binds),
            user_counts: to_counts(&matrix.head_requires),
            coverage: FixedBitSet::with_capacity(params.pool.objective.target_count()),
            penalties: params.pool.objective.create_accumulator(),
            layer: RuleLayer::default(),
        }
    }

    /// Searches the bodies that extend the current one with `column` and any of `candidates`.
    fn search_extensions(&mut self, column: u32, candidates: &[u32]) {
        self.push_literal(column);
        if let Some((mut candidates, branches)) = self.visit_body(candidates) {
            for branch in branches.into_iter().take_while(|_| !self.params.cancel.is_cancelled()) {
                candidates.remove(candidates.partition_point(|&other| other < branch));
                self.search_extensions(branch, &candidates);
            }
        }
        self.pop_literal();
    }

    /// Evaluates the current body. Returns the candidates that are still useful, and the subset to
    /// branch on: every useful extension contains one of the latter.
    fn visit_body(&mut self, candidates: &[u32]) -> Option<(Vec<u32>, Vec<u32>)> {
        let matrix = self.params.matrix;
        self.layer.body_count += 1;
        let is_needed = self.find_needed_variables(candidates);
        if (0..self.body.len()).any(|index| self.is_redundant(index, &is_needed)) {
            return None;
        }
        let sum_negative_weights = |candidates: &[u32]| match matrix.has_negative_weights {
            true => candidates
                .iter()
                .map(|&it| matrix.columns[it as usize].cost_info.weight.min(0))
                .sum(),
            false => 0,
        };
        let length = self.body.len() as u32 + 1;
        let min_cost = RuleCost {
            cost: matrix
                .scorer
                .compute_min_cost(&self.scorer_state, sum_negative_weights(candidates))?,
            length,
        };
        self.coverage.clear();
        self.mark_targets(0..matrix.positive_word_count);
        if !self.may_be_needed(min_cost) {
            return None;
        }
        let violation = self.find_violation();
        if violation.is_none() && self.body.len() >= self.params.min_length {
            self.add_undominated_body(length);
        }
        let extension_cost =
            RuleCost { cost: min_cost.cost + matrix.min_literal_cost, length: length + 1 };
        if candidates.is_empty() || extension_cost >= self.params.cost_cutoff {
            return None;
        }
        if self.body.len() == self.params.max_length {
            let is_recorded = self.layer.next_cost.is_some_and(|next| next <= extension_cost);
            if !is_recorded && !self.filter_useful_candidates(candidates, &is_needed).is_empty() {
                self.layer.next_cost = Some(extension_cost);
            }
            return None;
        }
        let candidates = self.filter_useful_candidates(candidates, &is_needed);
        let resolves_violation = |column: &LiteralColumn| match violation {
            Some(Violation::Unbound(variable)) => column.binds.contains(&variable),
            Some(Violation::HardNegative(row)) => !column.rows.contains(row),
            None => true,
        };
        let branches = candidates
            .iter()
            .copied()
            .filter(|&it| resolves_violation(&matrix.columns[it as usize]))
            .collect();
        Some((candidates, branches))
    }

    /// Whether a rule that costs at least `rule_cost`, and derives no positive target outside
    /// `coverage`, may be needed.
    fn may_be_needed(&mut self, rule_cost: RuleCost) -> bool {
        let BodySearchParams { matrix, pool, cost_cutoff, .. } = self.params;
        self.coverage.extend(matrix.positive_intermediates.iter().copied());
        let positive =
            self.coverage.as_slice().iter().copied().enumerate().filter(|(_, word)| *word != 0);
        let is_needed = rule_cost < cost_cutoff
            && !pool.is_replaceable(rule_cost, positive.clone(), positive, &mut self.penalties);
        matrix.positive_intermediates.iter().for_each(|&target| self.coverage.remove(target));
        is_needed
    }

    /// Adds the current body to the layer unless the pool dominates it. `coverage` must contain its
    /// positive targets.
    fn add_undominated_body(&mut self, length: u32) {
        let BodySearchParams { matrix, pool, cost_cutoff, .. } = self.params;
        let Some(cost) = matrix.scorer.compute_cost(&self.scorer_state) else { return };
        let rule_cost = RuleCost { cost, length };
        self.mark_targets(matrix.positive_word_count..self.word_count());
        self.coverage.extend(matrix.scorer.iter_true_intermediates(&self.scorer_state));
        let is_allowed =
            rule_cost < cost_cutoff && self.coverage.is_disjoint(&pool.objective.hard_negative);
        if is_allowed && !pool.is_dominated(rule_cost, &self.coverage, &mut self.penalties) {
            let mut body: Vec<LiteralId> =
                self.body.iter().map(|&it| matrix.columns[it as usize].literal).collect();
            body.sort_unstable();
            let entry = PoolEntry {
                rule: IndexedRule { head_index: matrix.head_index, body },
                rule_cost,
                coverage: self.coverage.clone(),
            };
            self.layer.entries.push(entry);
        }
    }

    fn find_violation(&self) -> Option<Violation> {
        let unbound = (0..self.binder_counts.len())
            .find(|&it| self.user_counts[it] > 0 && self.binder_counts[it] == 0);
        let rows = self
            .get_matched_rows()
            .iter()
            .zip(self.params.matrix.hard_negative_rows.as_slice())
            .enumerate();
        let mut hard_negative = rows.flat_map(|(word_index, (matched, hard_negative))| {
            iter_set_bits(word_index, matched & hard_negative)
        });
        unbound
            .map(|variable| Violation::Unbound(variable as u32))
            .or_else(|| hard_negative.next().map(Violation::HardNegative))
    }

    fn filter_useful_candidates(&mut self, candidates: &[u32], is_needed: &[bool]) -> Vec<u32> {
        let BodySearchParams { matrix, bounds, .. } = self.params;
        let rows = &self.row_sets[self.body.len()][..matrix.all_rows.as_slice().len()];
        let get_chain = |column: &LiteralColumn| match column.literal {
            LiteralId::Bound(id) => Some(bounds[id as usize].get_chain_key()),
            LiteralId::Mode(_) => None,
        };
        let used_chains: Vec<_> =
            self.body.iter().filter_map(|&it| get_chain(&matrix.columns[it as usize])).collect();
        let mut can_bind: Vec<bool> = self.binder_counts.iter().map(|&count| count > 0).collect();
        let mut useful: Vec<u32> = Vec::with_capacity(candidates.len());
        for &index in candidates {
            let column = &matrix.columns[index as usize];
            // Bounds are ordered last, so every literal that can bind their variables has been
            // seen.
            if get_chain(column).is_some_and(|chain| {
                used_chains.contains(&chain) || !can_bind[column.requires[0] as usize]
            }) {
                continue;
            }
            let column_rows = column.rows.as_slice();
            if matrix.positive_intermediates.is_empty()
                && (0..matrix.positive_word_count)
                    .all(|word_index| rows[word_index] & column_rows[word_index] == 0)
            {
                continue;
            }
            let is_first_binder = column
                .binds
                .iter()
                .any(|&it| is_needed[it as usize] && self.binder_counts[it as usize] == 0);
            let excluded = (matrix.positive_word_count..rows.len())
                .map(|word_index| (word_index, rows[word_index] & !column_rows[word_index]));
            if !is_first_binder && !is_literal_useful(matrix, column, excluded, &mut self.penalties)
            {
                continue;
            }
            column.binds.iter().for_each(|&variable| can_bind[variable as usize] = true);
            match useful.last_mut().and_then(|last| {
                Some((
                    matrix.compare_bounds(bounds, rows, &matrix.columns[*last as usize], column)?,
                    last,
                ))
            }) {
                Some((DominantBound::Looser, _)) => {}
                Some((DominantBound::Tighter, last)) => *last = index,
                None => useful.push(index),
            }
        }
        useful
    }

    /// Whether the body literal at `index` is redundant in this body and in every extension.
    fn is_redundant(&mut self, index: usize, is_needed: &[bool]) -> bool {
        let matrix = self.params.matrix;
        let column = &matrix.columns[self.body[index] as usize];
        let (word_count, negative_word_count) =
            (self.word_count(), self.word_count() - matrix.positive_word_count);
        let excluded = &self.row_sets[self.body.len()][word_count + index * negative_word_count..]
            [..negative_word_count];
        !column
            .binds
            .iter()
            .any(|&it| is_needed[it as usize] && self.binder_counts[it as usize] == 1)
            && !is_literal_useful(
                matrix,
                column,
                (matrix.positive_word_count..).zip(excluded.iter().copied()),
                &mut self.penalties,
            )
    }

    /// Returns, for each variable, whether this body or an extension can require it to be bound.
    fn find_needed_variables(&self, candidates: &[u32]) -> Vec<bool> {
        let matrix = self.params.matrix;
        if !matrix.has_required_variables {
            return vec![false; self.user_counts.len()];
        }
        let mut is_needed: Vec<bool> = self.user_counts.iter().map(|&count| count > 0).collect();
        let required = candidates.iter().flat_map(|&it| &matrix.columns[it as usize].requires);
        required.for_each(|&variable| is_needed[variable as usize] = true);
        is_needed
    }

    fn mark_targets(&mut self, words: std::ops::Range<usize>) {
        let rows = &self.row_sets[self.body.len()];
        for row in words.flat_map(|word_index| iter_set_bits(word_index, rows[word_index])) {
            self.params.matrix.row_targets[row]
                .iter()
                .for_each(|&target| self.coverage.insert(target as usize));
        }
    }

    fn push_literal(&mut self, index: u32) {
        let matrix = self.params.matrix;
        let (depth, word_count) = (self.body.len(), self.word_count());
        if self.row_sets.len() == depth + 1 {
            self.row_sets.push(Vec::new());
        }
        let [before, after] =
            self.row_sets.get_disjoint_mut([depth, depth + 1]).expect("both row sets exist");
        let (column_rows, first_negative) =
            (matrix.columns[index as usize].rows.as_slice(), matrix.positive_word_count);
        after.clear();
        after.extend(
            before[..word_count]
                .iter()
                .zip(column_rows)
                .map(|(matched, column_rows)| matched & column_rows),
        );
        for excluded in before[word_count..].chunks((word_count - first_negative).max(1)) {
            after.extend(
                excluded
                    .iter()
                    .zip(&column_rows[first_negative..])
                    .map(|(matched, column_rows)| matched & column_rows),
            );
        }
        after.extend(
            before[first_negative..word_count]
                .iter()
                .zip(&column_rows[first_negative..])
                .map(|(matched, column_rows)| matched & !column_rows),
        );
        self.body.push(index);
        self.update_counts(index, 1);
    }

    fn pop_literal(&mut self) {
        if let Some(index) = self.body.pop() {
            self.update_counts(index, -1);
        }
    }

    fn update_counts(&mut self, index: u32, change: i32) {
        let column = &self.params.matrix.columns[index as usize];
        self.params.matrix.scorer.toggle_literal(&mut self.scorer_state, column.input);
        for (counts, variables) in
            [(&mut self.binder_counts, &column.binds), (&mut self.user_counts, &column.requires)]
        {
            variables.iter().for_each(|&it| {
                counts[it as usize] = counts[it as usize].wrapping_add_signed(change)
            });
        }
    }

    fn get_matched_rows(&self) -> &[Word] {
        &self.row_sets[self.body.len()][..self.word_count()]
    }

    fn word_count(&self) -> usize {
        self.params.matrix.all_rows.as_slice().len()
    }
}

/// A violation that every useful extension of the body must resolve.
#[derive(Clone, Copy)]
enum Violation {
    Unbound(u32),
    /// The index of a matched row with a hard negative target.
    HardNegative(usize),
}

/// Whether a literal may be needed if only it excludes the negative rows in `excluded`: their
/// penalty exceeds its cost, or the scoring can favor it.
fn is_literal_useful(
    matrix: &ClauseMatrix,
    column: &LiteralColumn,
    excluded: impl Iterator<Item = (usize, Word)>,
    penalties: &mut PenaltyAccumulator,
) -> bool {
    let targets = excluded
        .flat_map(|(word_index, word)| iter_set_bits(word_index, word))
        .flat_map(|row| &matrix.row_targets[row]);
    !column.cost_info.is_monotone
        || penalties
            .may_exceed_limit(targets.map(|&target| target as usize), column.cost_info.min_cost)
}

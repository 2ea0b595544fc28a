//! Orderings and `#best` examples as conditions on pairs of columns, with sets of pairs as bit
//! sets.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::{Itertools, iproduct};
use las_syntax::Relation;
use las_task::{Comparand, Polarity, Quantifier};

use super::cost_table::{ColumnIndex, CostTable};
use crate::ExampleIndex;
use crate::framework::problem::{LearningProblem, add_weights, penalty_to_weight};

const MAX_PAIRS: usize = 1 << 22;
/// The maximum product of the numbers of pairs and candidates.
const MAX_COMPARISONS: usize = 1 << 30;

pub(super) type PairSet = Vec<u64>;

#[derive(Clone, Copy)]
pub(super) struct ColumnPair {
    pub left: ColumnIndex,
    pub right: ColumnIndex,
    pub relation: Relation,
}

/// Satisfied if all pairs of one of its groups are in their relation. So a brave ordering has a
/// group for each pair, a cautious one has a single group, and a `#best` example has a group for
/// each answer set that extends it.
pub(super) struct PairCondition {
    example_index: ExampleIndex,
    pub penalty: u64,
    pairs: Range<usize>,
    group_size: usize,
}

pub(super) struct OrderingPairs {
    pub all: Vec<ColumnPair>,
    /// The conditions with a single pair come first. `single_count` is their number.
    pub conditions: Vec<PairCondition>,
    single_count: usize,
    /// The single pairs grouped by word and penalty: the word index, their mask and the penalty.
    single_masks: Vec<(usize, u64, u64)>,
    /// The examples that no hypothesis covers, because an answer set is missing or exists.
    uncoverable: Vec<ExampleIndex>,
}

/// The pairs that a level orders correctly or incorrectly.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct DecidedPairs {
    pub satisfied: PairSet,
    pub violated: PairSet,
}

/// An example that compares each answer set of one side with each of the other.
struct PairComparison {
    example_index: ExampleIndex,
    sides: [Vec<ColumnIndex>; 2],
    relation: Relation,
    group_size: usize,
}

impl OrderingPairs {
    /// Returns `None` if there are too many pairs.
    pub fn new(problem: &LearningProblem, table: &CostTable) -> Option<OrderingPairs> {
        let task = problem.task;
        let mut uncoverable: Vec<_> =
            problem.iter_uncovered_examples(&table.has_extension).collect();
        let mut nonempty = Vec::new();
        let mut pair_count = 0;
        for comparison in list_comparisons(problem, table) {
            let size = comparison.sides[0].len() * comparison.sides[1].len();
            pair_count += size;
            if pair_count > MAX_PAIRS.min(MAX_COMPARISONS / problem.candidates.len()) {
                return None;
            }
            let is_vacuously_true = matches!(comparison.example_index,
                ExampleIndex::Ordering(index) if task.orderings[index].quantifier == Quantifier::Cautious);
            match size {
                0 => uncoverable.extend((!is_vacuously_true).then_some(comparison.example_index)),
                _ => nonempty.push((
                    size,
                    penalty_to_weight(comparison.example_index.penalty(task)),
                    comparison,
                )),
            }
        }
        // Small conditions with high penalties come first, because a check stops once the penalties
        // reach the budget.
        nonempty.sort_by_key(|(size, penalty, _)| (*size, std::cmp::Reverse(*penalty)));
        let (mut all_pairs, mut conditions) = (Vec::new(), Vec::new());
        for (
            size,
            penalty,
            PairComparison { example_index, sides: [left, right], relation, group_size },
        ) in nonempty
        {
            let pairs = all_pairs.len()..all_pairs.len() + size;
            conditions.push(PairCondition { example_index, penalty, pairs, group_size });
            all_pairs.extend(iproduct!(left, right).map(|(left, right)| ColumnPair {
                left,
                right,
                relation,
            }));
        }
        let single_count = conditions.partition_point(|condition| condition.pairs.len() == 1);
        let single_masks =
            (0..single_count).chunk_by(|pair| (pair / 64, conditions[*pair].penalty));
        let single_masks = single_masks.into_iter().map(|((word, penalty), pairs)| {
            (word, pairs.map(|pair| 1u64 << (pair % 64)).sum(), penalty)
        });
        let single_masks = single_masks.collect();
        Some(OrderingPairs { all: all_pairs, conditions, single_count, single_masks, uncoverable })
    }

    pub fn compute_unavoidable_penalty(&self, problem: &LearningProblem) -> u64 {
        self.uncoverable
            .iter()
            .map(|example_index| penalty_to_weight(example_index.penalty(problem.task)))
            .fold(0, add_weights)
    }

    /// Returns the pairs that satisfy `predicate`.
    pub fn select_pairs(&self, predicate: impl Fn(usize, &ColumnPair) -> bool) -> PairSet {
        let mut bits = vec![0; self.all.len().div_ceil(64)];
        for (index, pair) in self.all.iter().enumerate() {
            bits[index / 64] |= u64::from(predicate(index, pair)) << (index % 64);
        }
        bits
    }

    /// Removes the decided and irrelevant pairs from `tied`, and returns the penalty that has
    /// become certain. Returns `None`, leaving `tied` partly updated, once that penalty reaches
    /// `budget`.
    pub fn apply_decisions(
        &self,
        tied: &mut [u64],
        decided: &DecidedPairs,
        budget: u64,
    ) -> Option<u64> {
        let mut total_penalty = 0u64;
        for &(word, mask, penalty) in &self.single_masks {
            let violated = tied[word] & mask & decided.violated[word];
            total_penalty =
                total_penalty.saturating_add(penalty.saturating_mul(violated.count_ones().into()));
            tied[word] &= !(violated | mask & decided.satisfied[word]);
        }
        for condition in &self.conditions[self.single_count..] {
            if total_penalty >= budget {
                break;
            }
            if condition.update_and_check_violated(tied, decided) {
                total_penalty += condition.penalty;
            }
        }
        (total_penalty < budget).then_some(total_penalty)
    }

    /// Returns the uncovered examples. `compare` compares the costs of a pair.
    pub fn list_uncovered_examples(
        &self,
        compare: impl Fn(&ColumnPair) -> Ordering,
    ) -> Vec<ExampleIndex> {
        let is_satisfied = |group: Range<usize>| {
            self.all[group].iter().all(|it| it.relation.is_satisfied_by(compare(it)))
        };
        let violated =
            self.conditions.iter().filter(|condition| !condition.iter_groups().any(is_satisfied));
        violated
            .map(|condition| condition.example_index)
            .chain(self.uncoverable.iter().copied())
            .collect()
    }
}

fn list_comparisons<'a>(
    problem: &'a LearningProblem,
    table: &'a CostTable,
) -> impl Iterator<Item = PairComparison> {
    let get_columns = |example: usize| table.query_columns[problem.query_indices[example]].clone();
    let best = problem.task.examples.iter().positions(|it| it.polarity == Polarity::Best);
    let best = best.map(move |example| {
        let context_columns =
            table.context_columns[problem.queries[problem.query_indices[example]].context].clone();
        PairComparison {
            example_index: ExampleIndex::Example(example),
            group_size: context_columns.len(),
            sides: [get_columns(example), context_columns],
            relation: Relation::LessOrEqual,
        }
    });
    best.chain(problem.task.orderings.iter().enumerate().map(move |(index, ordering)| {
        let left = get_columns(ordering.left);
        let right = match &ordering.right {
            Comparand::Example(example) => get_columns(*example),
            Comparand::Costs(costs) => vec![table.find_fixed_column(costs)],
        };
        let group_size = match ordering.quantifier {
            Quantifier::Brave => 1,
            Quantifier::Cautious => left.len() * right.len(),
        };
        let example_index = ExampleIndex::Ordering(index);
        PairComparison {
            example_index,
            sides: [left, right],
            relation: ordering.relation,
            group_size,
        }
    }))
}

impl PairCondition {
    pub fn iter_groups(&self) -> impl Iterator<Item = Range<usize>> {
        self.pairs.clone().step_by(self.group_size).map(|start| start..start + self.group_size)
    }

    /// Applies the decided pairs to this condition's pairs in `tied`, and returns whether it has
    /// become violated. A violated group and a satisfied condition keep no tied pairs, so `tied`
    /// determines all that is left to decide.
    fn update_and_check_violated(
        &self,
        tied: &mut [u64],
        DecidedPairs { satisfied, violated }: &DecidedPairs,
    ) -> bool {
        let has_tied =
            |tied: &[u64], pairs| iter_word_masks(pairs).any(|(word, mask)| tied[word] & mask != 0);
        let has_tied_in = |tied: &[u64], others: &[u64], pairs| {
            iter_word_masks(pairs).any(|(word, mask)| tied[word] & others[word] & mask != 0)
        };
        let remove_pairs = |tied: &mut [u64], others: &[u64], pairs| {
            iter_word_masks(pairs).for_each(|(word, mask)| tied[word] &= !(others[word] & mask));
        };
        let clear_pairs = |tied: &mut [u64], pairs| {
            iter_word_masks(pairs).for_each(|(word, mask)| tied[word] &= !mask)
        };
        let get_range = || self.pairs.clone();
        if !has_tied(tied, get_range()) {
            return false;
        }
        let is_satisfied = if self.group_size == 1 {
            remove_pairs(tied, violated, get_range());
            has_tied_in(tied, satisfied, get_range())
        } else {
            self.iter_groups().any(|group| {
                let is_satisfiable =
                    has_tied(tied, group.clone()) && !has_tied_in(tied, violated, group.clone());
                if is_satisfiable {
                    remove_pairs(tied, satisfied, group.clone())
                } else {
                    clear_pairs(tied, group.clone())
                }
                is_satisfiable && !has_tied(tied, group)
            })
        };
        if is_satisfied {
            clear_pairs(tied, get_range());
        }
        !is_satisfied && !has_tied(tied, get_range())
    }
}

pub(super) fn contains(bits: &[u64], pair: usize) -> bool {
    bits[pair / 64] >> (pair % 64) & 1 == 1
}

pub(super) fn insert(bits: &mut [u64], pair: usize) {
    bits[pair / 64] |= 1 << (pair % 64);
}

/// Yields the index of each word that overlaps `pairs`, with the mask of those pairs.
fn iter_word_masks(pairs: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let (first, last) = (pairs.start / 64, (pairs.end - 1) / 64);
    (first..last + 1).map(move |word| {
        let start_mask = if word == first { u64::MAX << (pairs.start % 64) } else { u64::MAX };
        let end_mask =
            if word == last { u64::MAX >> (63 - (pairs.end - 1) % 64) } else { u64::MAX };
        (word, start_mask & end_mask)
    })
}

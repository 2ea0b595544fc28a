//! The nogoods and coverage conditions learned from checks, stored so that no check is repeated.

use smallvec::SmallVec;

use super::checker::CoverageCondition;
use crate::framework::bitset;

/// The maximum number of words of nogoods before the search starts to discard them.
const MAX_WORDS: usize = 24 << 20;
/// The maximum number of coverage conditions cached per query.
const MAX_COVERAGE_CONDITIONS: usize = 48;

/// A *nogood* states that a query is uncovered by every hypothesis that has all of its `required`
/// rules and no rule of its *repair set*.
pub(super) struct NogoodStore {
    word_count: usize,
    nogoods: Vec<Nogood>,
    repair_sets: Vec<u64>,
    /// For each rule, the nogoods that require it.
    occurrences: Vec<Vec<(u32, RuleSignature)>>,
    /// For each query, the most recent conditions under which it is covered.
    coverage_conditions: Vec<Vec<CoverageCondition>>,
}

struct Nogood {
    query_index: u32,
    required: SmallVec<[u32; 6]>,
}

/// A hash with one bit per rule modulo 64, for a fast negative subset test.
type RuleSignature = u64;

fn compute_signature(rules: &[u32]) -> RuleSignature {
    rules.iter().fold(0, |signature, rule| signature | 1 << (rule % 64))
}

impl NogoodStore {
    pub fn new(rule_count: usize, query_count: usize) -> NogoodStore {
        NogoodStore {
            word_count: bitset::create_empty(rule_count).len(),
            nogoods: Vec::new(),
            repair_sets: Vec::new(),
            occurrences: vec![Vec::new(); rule_count],
            coverage_conditions: vec![Vec::new(); query_count],
        }
    }

    /// Returns the store for `query_count` new queries, keeping the entries of the queries that
    /// have an index in `new_indices`.
    pub fn renumber_queries(
        mut self,
        new_indices: &[Option<usize>],
        query_count: usize,
    ) -> NogoodStore {
        let mut renumbered = NogoodStore::new(self.occurrences.len(), query_count);
        for (nogood, invalidating) in
            self.nogoods.into_iter().zip(self.repair_sets.chunks(self.word_count))
        {
            if let Some(&Some(query_index)) = new_indices.get(nogood.query_index as usize) {
                renumbered.add_nogood(
                    query_index,
                    CoverageCondition {
                        required: nogood.required,
                        invalidating: invalidating.into(),
                    },
                );
            }
        }
        for (conditions, query_index) in self.coverage_conditions.drain(..).zip(new_indices) {
            query_index.iter().for_each(|query_index| {
                renumbered.coverage_conditions[*query_index].clone_from(&conditions)
            });
        }
        renumbered
    }

    /// The number of nogoods. They are numbered in the order in which they are learned.
    pub fn len(&self) -> u32 {
        self.nogoods.len() as u32
    }

    #[inline]
    pub fn get_query_index(&self, nogood: u32) -> usize {
        self.nogoods[nogood as usize].query_index as usize
    }

    #[inline]
    pub fn get_repair_set(&self, nogood: u32) -> &[u64] {
        &self.repair_sets[nogood as usize * self.word_count..][..self.word_count]
    }

    pub fn add_nogood(
        &mut self,
        query_index: usize,
        CoverageCondition { required, invalidating }: CoverageCondition,
    ) {
        let entry = (self.len(), compute_signature(&required));
        required.iter().for_each(|rule| self.occurrences[*rule as usize].push(entry));
        self.nogoods.push(Nogood { query_index: query_index as u32, required });
        self.repair_sets.extend(invalidating);
    }

    /// Discards the nogoods from index `first` on, if the store exceeds `MAX_WORDS`.
    pub fn truncate_if_full(&mut self, first: u32) {
        if self.repair_sets.len() + 8 * self.nogoods.len() > MAX_WORDS {
            for nogood in self.nogoods.drain(first as usize..) {
                nogood.required.iter().for_each(|rule| _ = self.occurrences[*rule as usize].pop());
            }
            self.repair_sets.truncate(first as usize * self.word_count);
        }
    }

    #[inline]
    pub fn is_active(&self, nogood: u32, hypothesis: &[u32]) -> bool {
        satisfies_condition(
            &self.nogoods[nogood as usize].required,
            self.get_repair_set(nogood),
            hypothesis,
        )
    }

    /// Appends to `active` the nogoods that the last rule of `hypothesis` activates. Returns the
    /// number of nogoods examined.
    pub fn collect_activated(&self, hypothesis: &[u32], active: &mut Vec<u32>) -> usize {
        let Some(last_rule) = hypothesis.last() else { return 0 };
        let present = compute_signature(hypothesis);
        let occurrences = &self.occurrences[*last_rule as usize];
        let possible = occurrences
            .iter()
            .filter(|(_, required)| required & !present == 0)
            .map(|(nogood, _)| *nogood);
        active.extend(possible.filter(|nogood| self.is_active(*nogood, hypothesis)));
        occurrences.len()
    }

    /// Yields a superset of the nogoods that require the last rule of `hypothesis` and at most one
    /// rule outside it.
    pub fn iter_nearly_active(&self, hypothesis: &[u32]) -> impl Iterator<Item = u32> {
        let present = compute_signature(hypothesis);
        let occurrences =
            hypothesis.last().map_or(&[][..], |last_rule| &self.occurrences[*last_rule as usize]);
        let misses_at_most_one = move |required: RuleSignature| {
            (required & !present) & (required & !present).wrapping_sub(1) == 0
        };
        occurrences
            .iter()
            .filter(move |(_, required)| misses_at_most_one(*required))
            .map(|(nogood, _)| *nogood)
    }

    /// Returns the required rule of `nogood` that is not in `hypothesis`, if there is exactly one.
    #[inline]
    pub fn find_only_missing_rule(&self, nogood: u32, hypothesis: &[u32]) -> Option<u32> {
        let mut missing = self.nogoods[nogood as usize]
            .required
            .iter()
            .filter(|rule| !hypothesis.iter().any(|it| it == *rule));
        missing.next().copied().filter(|_| missing.next().is_none())
    }

    pub fn add_coverage_condition(&mut self, query_index: usize, condition: CoverageCondition) {
        self.coverage_conditions[query_index].truncate(MAX_COVERAGE_CONDITIONS - 1);
        self.coverage_conditions[query_index].insert(0, condition);
    }

    pub fn is_covered(&mut self, query_index: usize, hypothesis: &[u32]) -> bool {
        let conditions = &mut self.coverage_conditions[query_index];
        let found = conditions.iter().position(|condition| {
            satisfies_condition(&condition.required, &condition.invalidating, hypothesis)
        });
        found.map(|index| conditions.swap(index, index / 2)).is_some()
    }
}

#[inline]
fn satisfies_condition(required: &[u32], invalidating: &[u64], hypothesis: &[u32]) -> bool {
    !hypothesis.iter().any(|rule| bitset::contains(invalidating, *rule))
        && required.iter().all(|rule| hypothesis.iter().any(|it| it == rule))
}

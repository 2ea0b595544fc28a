//! For each rule, the queries that fail irreparably if that rule is added to the hypothesis.

use crate::framework::bitset::{self, RuleSet};
use crate::framework::problem::{HARD_WEIGHT, add_weights};

/// The table is disabled if it needs more words than this.
const MAX_WORDS: usize = 8 << 20;

pub(super) struct ImpliedFailures {
    /// A bit set of queries for each rule.
    failed_queries: Vec<u64>,
    words_per_rule: usize,
    /// The value of each penalty bit, with the queries whose penalty has that bit set.
    bit_planes: Vec<(u64, RuleSet)>,
    undo_log: Vec<(u32, u64)>,
}

impl ImpliedFailures {
    pub fn new(rule_count: usize, penalties: &[u64]) -> ImpliedFailures {
        let words_per_rule = bitset::create_empty(penalties.len()).len();
        let build_plane = |weight: u64| {
            let mut queries = bitset::create_empty(penalties.len());
            let with_bit =
                penalties.iter().enumerate().filter(|(_, penalty)| **penalty & weight != 0);
            with_bit.for_each(|(query, _)| bitset::insert(&mut queries, query as u32));
            bitset::has_common(&queries, &queries).then_some((weight, queries))
        };
        ImpliedFailures {
            failed_queries: vec![
                0;
                if rule_count * words_per_rule <= MAX_WORDS {
                    rule_count * words_per_rule
                } else {
                    0
                }
            ],
            words_per_rule,
            bit_planes: (0..=HARD_WEIGHT.ilog2())
                .rev()
                .filter_map(|bit| build_plane(1 << bit))
                .collect(),
            undo_log: Vec::new(),
        }
    }

    #[inline]
    pub fn contains(&self, rule: u32, query: usize) -> bool {
        self.failed_queries
            .get(rule as usize * self.words_per_rule + query / 64)
            .is_none_or(|word| word >> (query % 64) & 1 == 1)
    }

    /// Precondition: the table does not contain `(rule, query)`.
    pub fn insert(&mut self, rule: u32, query: usize) {
        let word_index = rule as usize * self.words_per_rule + query / 64;
        self.undo_log.push((word_index as u32, self.failed_queries[word_index]));
        self.failed_queries[word_index] |= 1 << (query % 64);
    }

    /// Sums the penalties of the queries that `rule` makes fail, except those in `counted`.
    #[inline]
    pub fn compute_penalty(&self, rule: u32, counted: &[u64]) -> u64 {
        let Some(failed_queries) = self
            .failed_queries
            .get(rule as usize * self.words_per_rule..(rule as usize + 1) * self.words_per_rule)
        else {
            return 0;
        };
        self.bit_planes.iter().fold(0, |sum, (weight, queries)| {
            let words = failed_queries.iter().zip(queries).zip(counted);
            let count: u32 = words
                .map(|((failed_queries, queries), counted)| {
                    (failed_queries & queries & !counted).count_ones()
                })
                .sum();
            add_weights(sum, weight.saturating_mul(u64::from(count)).min(HARD_WEIGHT))
        })
    }

    /// Returns a checkpoint for [`ImpliedFailures::restore_checkpoint`].
    pub fn get_checkpoint(&self) -> usize {
        self.undo_log.len()
    }

    pub fn restore_checkpoint(&mut self, checkpoint: usize) {
        self.undo_log
            .drain(checkpoint..)
            .rev()
            .for_each(|(word_index, word)| self.failed_queries[word_index as usize] = word);
    }
}

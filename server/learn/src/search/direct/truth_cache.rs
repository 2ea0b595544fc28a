//! Memo tables, shared by all threads, of the targets for which a literal group was evaluated and
//! is true.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use las_ground::BodyGoal;
use rustc_hash::FxHashMap;

use super::lookups::{LookupIndex, LookupPattern};
use crate::framework::bitset::Word;

/// The maximum number of words in each table of a [`LiteralCache`].
const MAX_SHARED_WORDS: usize = 8 << 20;

#[derive(Clone)]
pub struct TruthCache(Arc<[(AtomicUsize, AtomicUsize)]>);

impl TruthCache {
    pub fn new(word_count: usize) -> TruthCache {
        TruthCache((0..word_count).map(|_| Default::default()).collect())
    }

    /// Returns the subset of `targets`, in word `word_index`, for which the group is true.
    /// `evaluate` computes that for the targets that are not cached.
    #[inline]
    pub fn filter_targets(
        &self,
        word_index: usize,
        targets: Word,
        evaluate: impl FnOnce(Word) -> Word,
    ) -> Word {
        let (evaluated, true_targets) = &self.0[word_index];
        let unevaluated = targets & !evaluated.load(Ordering::Acquire);
        if unevaluated != 0 {
            true_targets.fetch_or(evaluate(unevaluated), Ordering::Relaxed);
            evaluated.fetch_or(unevaluated, Ordering::Release);
        }
        targets & true_targets.load(Ordering::Relaxed)
    }
}

/// The memo tables of single literals, keyed by head index. Every layer evaluates the same literals
/// again.
#[derive(Default)]
pub struct LiteralCache {
    truth_caches: Cache<Arc<BodyGoal>, TruthCache>,
    lookup_indexes: Cache<LookupPattern, Arc<LookupIndex>>,
}

type Cache<K, V> = Mutex<FxHashMap<(usize, K), V>>;

impl LiteralCache {
    pub fn get_truth_cache(
        &self,
        head_index: usize,
        goal: &Arc<BodyGoal>,
        word_count: usize,
    ) -> TruthCache {
        get_or_insert_cached(
            &self.truth_caches,
            (head_index, Arc::clone(goal)),
            2 * word_count,
            || TruthCache::new(word_count),
        )
    }

    pub fn get_lookup_index(
        &self,
        head_index: usize,
        pattern: LookupPattern,
        word_count: usize,
    ) -> Arc<LookupIndex> {
        /// The approximate memory, in words, of the index for one word of targets.
        const WORDS_PER_INDEX: usize = 128;
        let create_index = || Arc::new(LookupIndex::new(pattern.clone(), word_count));
        get_or_insert_cached(
            &self.lookup_indexes,
            (head_index, pattern.clone()),
            WORDS_PER_INDEX * word_count,
            create_index,
        )
    }
}

fn get_or_insert_cached<K: Eq + Hash, V: Clone>(
    cache: &Cache<K, V>,
    key: (usize, K),
    words_per_entry: usize,
    create_value: impl FnOnce() -> V,
) -> V {
    let mut entries = cache.lock().unwrap_or_else(PoisonError::into_inner);
    if entries.len() * (words_per_entry + 8) > MAX_SHARED_WORDS && !entries.contains_key(&key) {
        entries.clear();
    }
    entries.entry(key).or_insert_with(create_value).clone()
}

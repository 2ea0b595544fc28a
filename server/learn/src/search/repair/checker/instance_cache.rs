//! A size-limited cache of the ground instances of rules in each context.

use las_ground::PropositionalProgram;
use rustc_hash::FxHashMap;

/// In literals, of about ten bytes each.
const MAX_SIZE: usize = 8 << 20;
/// The size counted for an empty program.
const OVERHEAD: usize = 16;

pub(crate) struct InstanceCache {
    by_context: Vec<FxHashMap<u32, PropositionalProgram>>,
    size: usize,
    /// The last program that did not fit in the cache. Nothing is evicted, because cheap rules are
    /// cached first and requested most.
    uncached: PropositionalProgram,
}

impl InstanceCache {
    pub fn new(context_count: usize) -> InstanceCache {
        let by_context = vec![FxHashMap::default(); context_count];
        InstanceCache { by_context, size: 0, uncached: PropositionalProgram::default() }
    }

    #[inline]
    pub fn get(
        &mut self,
        context: usize,
        rule: u32,
        ground: impl FnOnce() -> PropositionalProgram,
    ) -> &PropositionalProgram {
        let cache = &mut self.by_context[context];
        if self.size > MAX_SIZE && !cache.contains_key(&rule) {
            self.uncached = ground();
            return &self.uncached;
        }
        cache.entry(rule).or_insert_with(|| {
            let program = ground();
            self.size += OVERHEAD + program.size();
            program
        })
    }
}

//! A cache of groundings between incremental calls on tasks that differ only in their examples.

use std::sync::Arc;

use las_clingo::Symbol;
use las_ground::{GroundContext, Predicate};
use las_syntax::Rule;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::framework::context::SearchResult;

#[derive(Default)]
pub struct GroundingCache {
    settings: GroundingSettings,
    entries: Vec<(GroundingKey, Arc<GroundContext>)>,
}

/// The parameters that the groundings of all contexts share, besides the background and the space.
#[derive(Default, PartialEq)]
pub struct GroundingSettings {
    pub heads: Vec<Predicate>,
    /// `None` if only the atoms of each key are open, rather than all derivable atoms.
    pub auxiliary_rules: Option<Vec<Rule>>,
}

/// A context, and the atoms that its examples leave open.
#[derive(PartialEq, Eq, Hash)]
pub struct GroundingKey {
    pub rules: Arc<[Rule]>,
    pub open_atoms: Vec<Symbol>,
}

impl GroundingCache {
    /// Returns the grounding of each of `keys`, calling `ground` on a cache miss. Evicts all other
    /// entries.
    pub fn get_or_ground(
        &mut self,
        settings: GroundingSettings,
        keys: Vec<GroundingKey>,
        ground: impl Fn(&GroundingKey) -> SearchResult<GroundContext> + Sync,
    ) -> SearchResult<Vec<Arc<GroundContext>>> {
        let usable = if self.settings == settings { &self.entries[..] } else { &[] };
        let cache: FxHashMap<_, _> = usable.iter().map(|(key, it)| (key, it)).collect();
        let contexts = keys.par_iter().map(|key| match cache.get(key) {
            Some(context) => Ok(Arc::clone(context)),
            None => ground(key).map(Arc::new),
        });
        let contexts: Vec<_> = contexts.collect::<SearchResult<_>>()?;
        *self =
            GroundingCache { settings, entries: keys.into_iter().zip(contexts.clone()).collect() };
        Ok(contexts)
    }
}

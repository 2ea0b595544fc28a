//! A prior over rules that favors those that people typically write. It only orders the local
//! search, and excludes no rule.

use std::hash::BuildHasher;

use itertools::Itertools;
use las_space::Candidate;
use las_syntax::{Name, TermRole};
use rustc_hash::FxBuildHasher;

/// The cost added for a singleton variable, and for a variable repeated in one atom.
const VARIABLE_PENALTY: u32 = 2;

/// Returns the rule's cost, plus a penalty if a variable occurs only once, or twice in one atom.
pub(super) fn compute_prior_cost(Candidate { rule, cost, .. }: &Candidate) -> u32 {
    let mut variables: Vec<&Name> = Vec::new();
    rule.for_each_variable(&mut |name, _| variables.push(name));
    let has_singleton = variables.iter().counts().into_values().contains(&1);
    let mut has_repeat = false;
    rule.for_each_atom(&mut |atom, _| {
        let mut names = Vec::new();
        atom.for_each_variable(&mut |name, _| names.push(name));
        has_repeat |= !names.iter().all_unique();
    });
    cost.saturating_add(VARIABLE_PENALTY * (u32::from(has_singleton) + u32::from(has_repeat)))
}

/// Returns a Bloom-style mask with one bit for each predicate of the head and of the body. Removing
/// a literal sets no new bit.
pub(super) fn compute_predicate_mask(candidate: &Candidate) -> u64 {
    let mut bits = 0;
    candidate.rule.for_each_atom(&mut |atom, role| {
        bits |= 1 << (FxBuildHasher.hash_one((atom.get_signature(), role == TermRole::Head)) % 64);
    });
    bits
}

//! Two backtracking searches over maps of a rule's variables: the canonicity test, and the
//! homomorphism test for redundant literals.

use std::cmp::Ordering;

use smallvec::{SmallVec, smallvec};

use super::{MAX_VARIABLES, RuleItem};

const UNMAPPED: u8 = u8::MAX;
type VariableMap = [u8; MAX_VARIABLES];

/// How a sorted sequence of items compares with its other orders and renamings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Canonicity {
    /// All the others are greater.
    Canonical,
    /// None is smaller, but another order gives the same sequence.
    Symmetric,
    NonCanonical,
}

pub(super) fn check_canonicity(items: &[RuleItem]) -> Canonicity {
    let mut search = PermutationSearch { items, new_indices: smallvec![None; items.len()] };
    search.assign_index(0, &[UNMAPPED; MAX_VARIABLES], 0, false)
}

/// Tries each item at each index, numbering variables in order of first occurrence.
struct PermutationSearch<'a> {
    items: &'a [RuleItem],
    /// The new index of each item that has been assigned one.
    new_indices: SmallVec<[Option<u16>; 16]>,
}

impl PermutationSearch<'_> {
    fn assign_index(
        &mut self,
        index: usize,
        map: &VariableMap,
        mapped_count: u8,
        has_moved: bool,
    ) -> Canonicity {
        let items = self.items;
        let Some(target) = items.get(index) else {
            return if has_moved { Canonicity::Symmetric } else { Canonicity::Canonical };
        };
        let mut canonicity = Canonicity::Canonical;
        for (source, item) in items.iter().enumerate() {
            if item.schema_index != target.schema_index || self.new_indices[source].is_some() {
                continue;
            }
            let (mut map, mut mapped_count) = (*map, mapped_count);
            let renamed = item.variables.iter().map(|variable| {
                let image = &mut map[usize::from(*variable)];
                if *image == UNMAPPED {
                    *image = mapped_count;
                    mapped_count += 1;
                }
                *image
            });
            let parent_index = item
                .parent_index
                .and_then(|parent_index| self.new_indices[usize::from(parent_index)]);
            let variables = || renamed.cmp(target.variables.iter().copied());
            canonicity =
                canonicity.max(match parent_index.cmp(&target.parent_index).then_with(variables) {
                    Ordering::Less => Canonicity::NonCanonical,
                    Ordering::Greater => continue,
                    Ordering::Equal => {
                        self.new_indices[source] = Some(index as u16);
                        let rest = self.assign_index(
                            index + 1,
                            &map,
                            mapped_count,
                            has_moved || source != index,
                        );
                        self.new_indices[source] = None;
                        rest
                    }
                });
            if canonicity == Canonicity::NonCanonical {
                break;
            }
        }
        canonicity
    }
}

/// Returns the index of a redundant literal of the sorted `body`: some variable map that is the
/// identity on `fixed` maps `body` into `body` without that literal.
pub(super) fn find_redundant_literal(body: &[RuleItem], fixed: u64) -> Option<usize> {
    let has_duplicate_schema = |index: usize| {
        let has_same_schema = |other: &RuleItem| other.schema_index == body[index].schema_index;
        body[..index].last().is_some_and(has_same_schema)
            || body.get(index + 1).is_some_and(has_same_schema)
    };
    let has_free_variable = |index: usize| body[index].to_variable_set() & !fixed != 0;
    (0..body.len()).rev().filter(|it| has_duplicate_schema(*it) && has_free_variable(*it)).find(
        |removed_index| {
            let mut map = [UNMAPPED; MAX_VARIABLES];
            super::iter_set_bits(fixed).for_each(|variable| map[variable] = variable as u8);
            has_homomorphism(body, body, *removed_index, &map)
        },
    )
}

fn has_homomorphism(
    remaining: &[RuleItem],
    body: &[RuleItem],
    removed_index: usize,
    map: &VariableMap,
) -> bool {
    let Some((item, remaining)) = remaining.split_first() else { return true };
    body.iter().enumerate().any(|(index, image)| {
        if index == removed_index || image.schema_index != item.schema_index {
            return false;
        }
        let mut map = *map;
        let is_consistent = item.variables.iter().zip(&image.variables).all(|(from, to)| {
            let old = std::mem::replace(&mut map[usize::from(*from)], *to);
            old == UNMAPPED || old == *to
        });
        is_consistent && has_homomorphism(remaining, body, removed_index, &map)
    })
}

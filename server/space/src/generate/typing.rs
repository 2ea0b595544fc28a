//! The assignments of a rule's items to mode declarations that respect their types and recalls.
//!
//! One literal may match several modes, so a prefix of a rule has a set of typings, usually a
//! singleton.

use std::ops::Range;

use super::RuleItem;
use super::mode_literals::{LiteralSchema, ModeSource, TypeIds};

/// The typings of each prefix of a rule, shortest prefix first.
#[derive(Clone)]
pub(crate) struct Typings {
    entries: Vec<Typing>,
    /// For each prefix, the index of its first typing in `entries`.
    starts: Vec<usize>,
}

#[derive(Clone, Default)]
struct Typing {
    /// The type of each variable.
    types: TypeIds,
    /// The mode of the last item.
    mode: Option<u32>,
    /// The typing of the prefix one item shorter.
    parent: Option<usize>,
}

impl Typings {
    pub fn new() -> Typings {
        Typings { entries: vec![Typing::default()], starts: vec![0] }
    }

    /// Adds `item`, whose new variables are numbered in order of occurrence. Returns false if no
    /// typing allows it.
    pub fn push(&mut self, schema: &LiteralSchema, item: &RuleItem) -> bool {
        let current = self.current_range();
        let (first, second) = item.variables.split_at(item.variables.len() / 2);
        for parent in current.clone() {
            for source in &schema.sources {
                if source.is_irreflexive && first == second || !self.has_recall(parent, source) {
                    continue;
                }
                let mut types = TypeIds::from_slice(&self.entries[parent].types);
                let is_typable =
                    item.variables.iter().zip(&source.types).all(|(variable, expected)| {
                        if usize::from(*variable) == types.len() {
                            types.push(*expected);
                        }
                        types[usize::from(*variable)] == *expected
                    });
                if is_typable {
                    self.entries.push(Typing { types, mode: source.mode, parent: Some(parent) });
                }
            }
        }
        let is_typable = self.entries.len() > current.end;
        if is_typable {
            self.starts.push(current.end);
        }
        is_typable
    }

    pub fn pop(&mut self) {
        self.entries.truncate(self.starts.pop().expect("an item was pushed"));
    }

    /// Returns whether some mode of `schema` has remaining recall.
    pub fn is_schema_allowed(&self, schema: &LiteralSchema) -> bool {
        self.current_range()
            .any(|typing| schema.sources.iter().any(|it| self.has_recall(typing, it)))
    }

    /// Returns the bit set of the variables whose type does not match `slot` of `schema` in any
    /// typing.
    pub fn find_type_mismatches(&self, schema: &LiteralSchema, slot: usize) -> u64 {
        let mismatches = self.entries[self.current_range()].iter().map(|typing| {
            let is_allowed = |found: &u32| schema.sources.iter().any(|it| it.types[slot] == *found);
            let types = typing.types.iter().enumerate();
            types.fold(0, |set, (variable, found)| set | u64::from(!is_allowed(found)) << variable)
        });
        mismatches.fold(u64::MAX, |intersection, set| intersection & set)
    }

    /// Returns the type of `variable` in each typing.
    pub fn iter_types(&self, variable: usize) -> impl Iterator<Item = u32> {
        self.entries[self.current_range()].iter().map(move |typing| typing.types[variable])
    }

    /// The modes of each typing, from the last item to the first.
    pub fn iter_modes(&self) -> impl Iterator<Item = impl Iterator<Item = u32>> {
        self.current_range().map(|typing| self.iter_typing_modes(typing))
    }

    fn current_range(&self) -> Range<usize> {
        self.starts[self.starts.len() - 1]..self.entries.len()
    }

    fn iter_typing_modes(&self, typing: usize) -> impl Iterator<Item = u32> {
        let parent = |typing: &&Typing| typing.parent.map(|parent| &self.entries[parent]);
        std::iter::successors(Some(&self.entries[typing]), parent).filter_map(|typing| typing.mode)
    }

    fn has_recall(&self, typing: usize, source: &ModeSource) -> bool {
        source.recall.is_none_or(|recall| {
            let uses = self.iter_typing_modes(typing).filter(|mode| Some(*mode) == source.mode);
            uses.count() < recall as usize
        })
    }
}

//! An index for literals that are plain table lookups, which evaluates them for all constants at
//! once.
//!
//! A space often has hundreds of literals such as `tag(noun,X)` that differ only in a constant.
//! Scanning each target's small table once is far faster than one lookup per literal.

use std::sync::OnceLock;

use las_clingo::Symbol;
use las_ground::{AtomPattern, Pattern, Predicate};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::covering::splitting::CoverageCircuit;
use crate::framework::bitset::{WORD_BITS, Word, iter_set_bits};

/// Larger tables are not indexed, because most of their rows match no literal.
const MAX_ROWS: usize = 64;

pub type ConstantTuple = SmallVec<[Symbol; 2]>;

/// An atom with its constants removed. Every other argument is an argument of the head.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LookupPattern {
    predicate: Predicate,
    head_arguments: SmallVec<[Option<usize>; 4]>,
}

impl LookupPattern {
    /// Returns `None` unless `atom` has a constant, and its other arguments are variables that are
    /// arguments of `head`.
    pub fn from_atom(
        atom: &AtomPattern,
        head: &[Pattern],
    ) -> Option<(LookupPattern, ConstantTuple)> {
        let mut constants = ConstantTuple::new();
        let head_arguments = atom.arguments.iter().map(|argument| match argument {
            Pattern::Value(value) => {
                constants.push(*value);
                Some(None)
            }
            Pattern::Variable(_) => head.iter().position(|it| it == argument).map(Some),
            _ => None,
        });
        let pattern = LookupPattern {
            predicate: atom.predicate,
            head_arguments: head_arguments.collect::<Option<_>>()?,
        };
        (!constants.is_empty()).then_some((pattern, constants))
    }
}

/// Maps constants to the targets, within one word, for which their atom is true.
type WordIndex = FxHashMap<ConstantTuple, Word>;

/// For each word of targets, the index of the atoms that match one pattern.
pub struct LookupIndex {
    pattern: LookupPattern,
    words: Box<[OnceLock<Option<WordIndex>>]>,
}

impl LookupIndex {
    pub fn new(pattern: LookupPattern, word_count: usize) -> LookupIndex {
        LookupIndex { pattern, words: (0..word_count).map(|_| OnceLock::new()).collect() }
    }

    /// Returns the subset of `targets`, in word `word_index`, for which the atom with `constants`
    /// is true. Returns `None` if a table is too large.
    pub fn get(
        &self,
        constants: &ConstantTuple,
        coverage_circuit: &CoverageCircuit,
        word_index: usize,
        targets: Word,
    ) -> Option<Word> {
        let by_constants = self.words[word_index]
            .get_or_init(|| self.build_word_index(coverage_circuit, word_index, targets))
            .as_ref()?;
        Some(by_constants.get(constants).copied().unwrap_or(0))
    }

    fn build_word_index(
        &self,
        coverage_circuit: &CoverageCircuit,
        word_index: usize,
        targets: Word,
    ) -> Option<FxHashMap<ConstantTuple, Word>> {
        let mut by_constants = FxHashMap::default();
        for index in iter_set_bits(word_index, targets) {
            let target = coverage_circuit.targets[index];
            let model = &coverage_circuit.models[target.model_index as usize];
            let Some(table) =
                coverage_circuit.contexts[model.context_index].get_table(self.pattern.predicate)
            else {
                continue;
            };
            if table.len() > MAX_ROWS {
                return None;
            }
            let head = target.atom.map_or(&[][..], |atom| atom.arguments());
            for (values, truth) in table.iter_rows() {
                let iter_columns = || values.iter().zip(&self.pattern.head_arguments);
                let is_match = iter_columns().all(|(value, source)| {
                    source.is_none_or(|argument_index| head[argument_index] == *value)
                });
                if is_match && model.is_true(truth) {
                    let constants =
                        iter_columns().filter(|it| it.1.is_none()).map(|it| *it.0).collect();
                    *by_constants.entry(constants).or_default() |= 1 << (index % WORD_BITS);
                }
            }
        }
        Some(by_constants)
    }
}

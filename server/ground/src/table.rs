//! The atoms of one predicate, indexed on demand.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use las_clingo::Symbol;
use rustc_hash::FxHasher;

use crate::Truth;

/// Iteration and lookups follow insertion order, so that results do not depend on hashes.
#[derive(Clone, Debug)]
pub struct Table {
    arity: usize,
    arguments: Vec<Symbol>,
    truths: Vec<Truth>,
    primary_index: HashIndex,
    /// One lazily built index for each subset of the first [`INDEXED_COLUMNS`] columns.
    secondary_indexes: OnceLock<Box<[OnceLock<HashIndex>]>>,
}

/// A hash table of row indices with separate chaining.
#[derive(Clone, Debug, Default)]
struct HashIndex {
    heads: Vec<u32>,
    next: Vec<u32>,
}

const INDEXED_COLUMNS: usize = 5;
/// Up to this many rows, a scan is faster than hashing.
const MAX_SCANNED_ROWS: usize = 6;
const END_OF_CHAIN: u32 = u32::MAX;

impl Table {
    pub fn new(arity: usize) -> Table {
        Table {
            arity,
            arguments: Vec::new(),
            truths: Vec::new(),
            primary_index: HashIndex::default(),
            secondary_indexes: OnceLock::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.truths.len()
    }

    pub fn is_empty(&self) -> bool {
        self.truths.is_empty()
    }

    /// Yields the arguments and truth value of each atom that can be true.
    pub fn iter_rows(&self) -> impl Iterator<Item = (&[Symbol], Truth)> {
        (0..self.len()).map(|row| self.get_row(row))
    }

    #[inline(always)]
    pub fn get(&self, arguments: &[Symbol]) -> Truth {
        // With a known length, hashing and comparing need no loop.
        match *arguments {
            [first] => self.find_truth(&[first]),
            [first, second] => self.find_truth(&[first, second]),
            [first, second, third] => self.find_truth(&[first, second, third]),
            _ => self.find_truth(arguments),
        }
    }

    #[inline(always)]
    fn find_truth(&self, arguments: &[Symbol]) -> Truth {
        let index = &self.primary_index;
        let mut row = index
            .heads
            .get(index.get_bucket(hash_symbols(arguments)))
            .copied()
            .unwrap_or(END_OF_CHAIN) as usize;
        while let Some(truth) = self.truths.get(row) {
            let values = &self.arguments[row * arguments.len()..][..arguments.len()];
            if (0..arguments.len())
                .fold(true, |is_equal, column| is_equal & (values[column] == arguments[column]))
            {
                return *truth;
            }
            row = index.next[row] as usize;
        }
        Truth::False
    }

    /// Yields a superset of the rows that have `values` in the columns of the bit set `columns`.
    #[inline]
    pub fn find_candidate_rows(
        &self,
        columns: u32,
        values: &[Symbol],
    ) -> impl Iterator<Item = (&[Symbol], Truth)> {
        let width = self.arity.min(INDEXED_COLUMNS);
        let columns = columns as usize & ((1 << width) - 1);
        let indexed = (columns != 0 && self.len() > MAX_SCANNED_ROWS).then(|| {
            let indexes =
                self.secondary_indexes.get_or_init(|| vec![OnceLock::new(); 1 << width].into());
            let index = indexes[columns].get_or_init(|| {
                self.build_index(|row| {
                    hash_symbols(
                        (0..width)
                            .filter(|column| columns >> column & 1 == 1)
                            .map(|column| &row[column]),
                    )
                })
            });
            (index, hash_symbols(&values[..columns.count_ones() as usize]))
        });
        RowIterator::new(self, indexed)
    }

    /// Adds an atom that is not in the table yet.
    pub fn push(&mut self, arguments: &[Symbol], truth: Truth) {
        self.arguments.extend_from_slice(arguments);
        self.truths.push(truth);
        self.secondary_indexes = OnceLock::new();

        let index = &mut self.primary_index;
        if self.truths.len() > index.heads.len() {
            self.primary_index = self.build_index(|row| hash_symbols(row));
        } else {
            let bucket = index.get_bucket(hash_symbols(arguments));
            index
                .next
                .push(std::mem::replace(&mut index.heads[bucket], self.truths.len() as u32 - 1));
        }
    }

    #[inline]
    fn get_row(&self, row_index: usize) -> (&[Symbol], Truth) {
        (&self.arguments[row_index * self.arity..][..self.arity], self.truths[row_index])
    }

    fn build_index(&self, hash_row: impl Fn(&[Symbol]) -> u64) -> HashIndex {
        let bucket_count = (2 * self.len()).next_power_of_two().max(8);
        let mut index = HashIndex {
            heads: vec![END_OF_CHAIN; bucket_count],
            next: vec![END_OF_CHAIN; self.len()],
        };
        for row in (0..self.len()).rev() {
            let bucket = index.get_bucket(hash_row(self.get_row(row).0));
            index.next[row] = std::mem::replace(&mut index.heads[bucket], row as u32);
        }
        index
    }
}

impl HashIndex {
    #[inline]
    fn get_bucket(&self, hash: u64) -> usize {
        hash as usize & self.heads.len().wrapping_sub(1)
    }
}

#[inline(always)]
fn hash_symbols<'a>(values: impl IntoIterator<Item = &'a Symbol>) -> u64 {
    let mut hasher = FxHasher::default();
    values.into_iter().for_each(|value| value.hash(&mut hasher));
    hasher.finish()
}

/// Iterates over one chain of `index`, or over all rows if `index` is `None`.
struct RowIterator<'a> {
    table: &'a Table,
    index: Option<&'a HashIndex>,
    row: u32,
}

impl<'a> RowIterator<'a> {
    #[inline]
    fn new(table: &'a Table, indexed: Option<(&'a HashIndex, u64)>) -> RowIterator<'a> {
        let row = indexed.map_or(0, |(index, hash)| index.heads[index.get_bucket(hash)]);
        RowIterator { table, index: indexed.map(|(index, _)| index), row }
    }
}

impl<'a> Iterator for RowIterator<'a> {
    type Item = (&'a [Symbol], Truth);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let row = self.row as usize;
        if row >= self.table.len() {
            return None;
        }
        self.row = self.index.map_or(self.row + 1, |index| index.next[row]);
        Some(self.table.get_row(row))
    }
}

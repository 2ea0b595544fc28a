//! Bit sets as slices of words, so that many can share one allocation.

pub(crate) type RuleSet = Vec<u64>;

/// A word of a `FixedBitSet`.
pub(crate) type Word = usize;
pub(crate) const WORD_BITS: usize = Word::BITS as usize;

/// Yields the indices of the set bits of `word`, which is word number `index` of its bit set.
pub(crate) fn iter_set_bits(index: usize, mut word: Word) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| index * WORD_BITS + word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

pub(crate) fn create_empty(size: usize) -> RuleSet {
    vec![0; size.div_ceil(64).max(1)]
}

#[inline]
pub(crate) fn contains(bits: &[u64], rule: u32) -> bool {
    bits[rule as usize / 64] >> (rule % 64) & 1 == 1
}

#[inline]
pub(crate) fn insert(bits: &mut [u64], rule: u32) {
    bits[rule as usize / 64] |= 1 << (rule % 64);
}

#[inline]
pub(crate) fn remove(bits: &mut [u64], rule: u32) {
    bits[rule as usize / 64] &= !(1 << (rule % 64));
}

/// Removes `first` and all rules after it.
pub(crate) fn remove_from(bits: &mut [u64], first: usize) {
    if let Some((word, rest)) = bits.get_mut(first / 64..).and_then(<[u64]>::split_first_mut) {
        *word &= (1 << (first % 64)) - 1;
        rest.fill(0);
    }
}

/// Inserts the rules in `first..count`.
pub(crate) fn insert_from(bits: &mut [u64], first: usize, count: usize) {
    if let Some((word, rest)) = bits.get_mut(first / 64..).and_then(<[u64]>::split_first_mut) {
        *word |= u64::MAX << (first % 64);
        rest.fill(u64::MAX);
    }
    remove_from(bits, count);
}

#[inline]
pub(crate) fn count_common(left: &[u64], right: &[u64]) -> u32 {
    left.iter().zip(right).map(|(left, right)| (left & right).count_ones()).sum()
}

#[inline]
pub(crate) fn has_common(left: &[u64], right: &[u64]) -> bool {
    left.iter().zip(right).any(|(left, right)| left & right != 0)
}

/// Visits the rules in the intersection of both sets, in ascending order.
#[inline]
pub(crate) fn for_each_common(left: &[u64], right: &[u64], mut visit: impl FnMut(u32)) {
    for (word_index, (left, right)) in left.iter().zip(right).enumerate() {
        let mut word = left & right;
        while word != 0 {
            visit(word_index as u32 * 64 + word.trailing_zeros());
            word &= word - 1;
        }
    }
}

/// Whether `first` or any rule after it is in the set.
pub(crate) fn has_any_from(bits: &[u64], first: usize) -> bool {
    bits[first / 64] >> (first % 64) != 0 || bits[first / 64 + 1..].iter().any(|word| *word != 0)
}

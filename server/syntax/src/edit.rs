//! Incremental statement splitting after a text edit.

use std::ops::Range;

use crate::{StatementSlice, split_statements};

/// The statement slices that an edit changed: their old indices, and the indices of their
/// replacements.
pub struct SliceDelta {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

/// Updates `slices` to match `text`, in which `inserted_len` bytes have replaced the byte range
/// `removed`.
pub fn resplit_statements(
    slices: &mut Vec<StatementSlice>,
    text: &str,
    removed: Range<usize>,
    inserted_len: usize,
) -> SliceDelta {
    let (start, end) = (removed.start as u32, removed.end as u32);
    let first = slices.iter().position(|slice| slice.lookahead_end > start).unwrap_or(slices.len());
    let resume_offset = first.checked_sub(1).map_or(0, |previous| slices[previous].span.end);

    let mut first_kept = slices.partition_point(|slice| slice.span.start < end);
    let shift = (inserted_len as u32).wrapping_sub(end - start);
    for StatementSlice { span, lookahead_end: reach } in &mut slices[first_kept..] {
        span.start = span.start.wrapping_add(shift);
        span.end = span.end.wrapping_add(shift);
        *reach = reach.wrapping_add(shift);
    }

    // From a statement start common to both texts, the splits are identical.
    let mut new_slices = Vec::new();
    let mut is_synchronized = false;
    for slice in split_statements(text, resume_offset as usize) {
        let get_start = |index| slices.get(index).map(|it: &StatementSlice| it.span.start);
        while get_start(first_kept).is_some_and(|old| old < slice.span.start) {
            first_kept += 1;
        }
        is_synchronized = get_start(first_kept) == Some(slice.span.start);
        if is_synchronized {
            break;
        }
        new_slices.push(slice);
    }
    let replaced = first..if is_synchronized { first_kept } else { slices.len() };

    // The lookahead of an unclosed comment before the edit extends past the edit, but its span is
    // usually unchanged.
    let unchanged_count = (slices[replaced.clone()].iter().zip(&new_slices))
        .take_while(|(old, new)| old.span == new.span && new.span.end <= start)
        .count();
    let (first_changed, added_end) = (first + unchanged_count, first + new_slices.len());
    slices.splice(replaced.clone(), new_slices);
    SliceDelta { removed: first_changed..replaced.end, added: first_changed..added_end }
}

/// Returns the byte lengths of the common prefix and the non-overlapping common suffix of `old` and
/// `new`.
pub fn measure_common_affixes(old: &str, new: &str) -> (usize, usize) {
    let is_equal = |(left, right): &(u8, u8)| left == right;
    let prefix = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(is_equal).count());
    let (old, new) = (&old[prefix..], &new[prefix..]);
    let suffix = old.bytes().rev().zip(new.bytes().rev()).take_while(is_equal).count();
    (prefix, old.len() - old.ceil_char_boundary(old.len() - suffix))
}

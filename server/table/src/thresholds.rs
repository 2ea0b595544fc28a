//! Unsupervised discretization: chooses the thresholds of a numeric column without using the
//! classes.

use std::cmp::Reverse;

use itertools::Itertools;

/// Returns at most `max_count` thresholds in ascending order: one per gap between values if
/// `max_count` allows, and otherwise one in the widest gap of each equal-frequency bin.
pub fn choose_thresholds(mut values: Vec<i32>, max_count: usize) -> Vec<i32> {
    values.sort_unstable();
    let gaps = (1..values.len()).filter(|&rank| values[rank - 1] < values[rank]).collect_vec();
    let get_bin =
        |rank: usize| if gaps.len() <= max_count { rank } else { rank * max_count / values.len() };
    let get_width = |rank: &&usize| Reverse(values[**rank].abs_diff(values[**rank - 1]));
    gaps.chunk_by(|first, second| get_bin(*first) == get_bin(*second))
        .filter_map(|ranks| ranks.iter().min_by_key(get_width))
        .map(|&rank| round_between(values[rank - 1].into(), values[rank].into()))
        .collect()
}

/// Returns the number with the fewest significant digits in the middle half of the gap, in
/// `(low, high]`.
fn round_between(low: i64, high: i64) -> i32 {
    let (middle, margin) = ((low + high + 1).div_euclid(2), (high - low) / 4);
    let steps = (0..10).rev().flat_map(|power| [5, 1].map(|lead| lead * 10_i64.pow(power)));
    let mut rounded = steps.map(|step| (middle + step / 2).div_euclid(step) * step);
    rounded.find(|it| it.abs_diff(middle) <= margin as u64).unwrap_or(middle) as i32
}

//! Seeded generators of tasks whose true hypothesis is known.

pub mod features;
pub mod hamilton;
pub mod journeys;
pub mod relations;

use fastrand::Rng;

pub struct PlantedTask {
    pub text: String,
    /// The score of the planted hypothesis, which labeled the examples.
    pub score: i64,
}

/// Correctly labeled examples. The accuracy of a hypothesis is the fraction of `weight` that it
/// covers.
pub struct TestSet {
    pub text: String,
    /// The sum of the examples' penalties.
    pub weight: i64,
}

/// Returns `count` flags in random order, of which `percent` percent are true.
fn sample_noise_flags(rng: &mut Rng, count: usize, percent: usize) -> Vec<bool> {
    let mut flags: Vec<_> =
        (0..count).map(|index| index < count_mislabeled(count, percent)).collect();
    rng.shuffle(&mut flags);
    flags
}

fn count_mislabeled(count: usize, percent: usize) -> usize {
    (count * percent + 50) / 100
}

/// Formats an example that includes `atom` if `is_positive`, and otherwise excludes it.
fn format_labeled_example(
    index: usize,
    penalty: usize,
    atom: &str,
    is_positive: bool,
    context: &str,
) -> String {
    let (included, excluded) = if is_positive { (atom, "") } else { ("", atom) };
    format!("#pos(e{index}@{penalty}, {{{included}}}, {{{excluded}}}, {{{context}}}).\n")
}

#[cfg(test)]
mod tests;

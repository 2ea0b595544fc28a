//! Tasks whose rules do not interact: each example is a set of features and a label.

use fastrand::Rng;
use itertools::Itertools;

use super::{PlantedTask, count_mislabeled, format_labeled_example, sample_noise_flags};

/// Four conjunctions over 30 features, with 5% noise.
pub fn generate_conjunction_task(rng: &mut Rng, example_count: usize) -> PlantedTask {
    let target = [vec![1, 2], vec![3, 4], vec![5, 6, 7], vec![2, 8, 9]];
    let features = |rng: &mut Rng| (1..=30).filter(|_| rng.usize(..3) == 0).collect();
    generate_planted_task(rng, format_modes(30, 3), &target, (example_count, 5), features)
}

/// One rule of two literals, among the 1,091,059 sets of up to four of 72 features.
pub fn generate_large_space_task(rng: &mut Rng) -> PlantedTask {
    let features = |rng: &mut Rng| (1..=72).filter(|_| rng.bool()).collect();
    generate_planted_task(rng, format_modes(72, 4), &[vec![17, 54]], (200, 0), features)
}

/// 25 of 120 listed rules, with 10% noise.
pub fn generate_many_rules_task(rng: &mut Rng) -> PlantedTask {
    let space = (1..=120).map(|feature| format!("2 ~ target :- has({feature}).\n")).collect();
    let target = rng.choose_multiple(1..=120, 25).into_iter().map(|it| vec![it]).collect_vec();
    generate_planted_task(rng, space, &target, (1_000, 10), |rng| rng.choose_multiple(1..=120, 3))
}

fn format_modes(feature_count: usize, body_length: usize) -> String {
    format!(
        "%! options: -nc -ml={body_length}\n#modeh(target).\n\
         #modeb(has(const(feature)), (positive)).\n#constant(feature, 1..{feature_count}).\n"
    )
}

/// Labels examples by whether they have all the features of some body in `target`.
fn generate_planted_task(
    rng: &mut Rng,
    mut text: String,
    target: &[Vec<usize>],
    (example_count, noise_percent): (usize, usize),
    sample_features: impl Fn(&mut Rng) -> Vec<usize>,
) -> PlantedTask {
    for (index, is_mislabeled) in
        sample_noise_flags(rng, example_count, noise_percent).into_iter().enumerate()
    {
        let features = sample_features(rng);
        let is_positive = target.iter().any(|body| body.iter().all(|it| features.contains(it)));
        let context = features.iter().map(|feature| format!("has({feature}).")).join(" ");
        text += &format_labeled_example(index, 1, "target", is_positive != is_mislabeled, &context);
    }
    let cost: usize = target.iter().map(|body| 1 + body.len()).sum();
    PlantedTask { text, score: (cost + count_mislabeled(example_count, noise_percent)) as i64 }
}

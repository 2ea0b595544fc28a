//! The cache from a previous run must not change a score, however the examples change.

use fastrand::Rng;
use itertools::Itertools;
use las_learn::{CancellationToken, LearnOptions, Method, SearchCache, learn};
use rayon::prelude::*;

use crate::framework::assert_reported_coverage;
use crate::interacting::{format_listed_task, generate_cycle_cover_examples};
use crate::random::TaskGenerator;
use crate::{get_score, learn_task, list_seeds, parse_task, split};

/// Learns each of `texts` with the cache from the previous one and with an empty cache, and
/// compares the scores.
fn assert_cache_preserves_scores(texts: impl Iterator<Item = String>) {
    let mut cache = SearchCache::default();
    for text in texts {
        let task = parse_task(&text);
        let options = LearnOptions { cache: Some(&mut cache), ..Default::default() };
        let outcome = learn(&task, options, &CancellationToken::default(), &|_| {}).unwrap();
        assert_eq!(get_score(&outcome), get_score(&learn_task(&task, None)), "{text}");
        assert_reported_coverage(&task, &outcome, &text);
    }
}

/// Returns a random subset of `examples`, with a few labels flipped.
fn mutate_examples(examples: &[String], rng: &mut Rng) -> Vec<String> {
    let mutate_example = |example: &String| match (rng.u8(..10), example.split_at(4)) {
        (0..=2, _) => None,
        (3, ("#pos", rest)) => Some(format!("#neg{rest}")),
        (3, ("#neg", rest)) => Some(format!("#pos{rest}")),
        _ => Some(example.clone()),
    };
    examples.iter().filter_map(mutate_example).collect()
}

#[test]
fn the_cache_stays_valid_when_graphs_are_added_removed_and_relabeled() {
    list_seeds(6).into_par_iter().for_each(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let all_examples = generate_cycle_cover_examples(rng, 50);
        let versions = (0..6).map(|version| {
            if version % 3 == 0 {
                all_examples.clone()
            } else {
                mutate_examples(&all_examples, rng)
            }
        });
        assert_cache_preserves_scores(versions.map(|examples| format_listed_task(&examples)));
    });
}

#[test]
fn the_cache_stays_valid_on_random_tasks() {
    list_seeds(80).into_par_iter().for_each(|seed| {
        let mut generator = TaskGenerator::new(seed);
        (generator.has_preferences, generator.has_disjunction) = (false, false);
        (generator.rule_count, generator.example_count) = (16, 12);
        let text = generator.generate_task();
        let (preamble, examples) = text.split_at(text.find("(e0").unwrap() - "#pos".len());
        let all_examples = examples.split_inclusive("}).\n").map(String::from).collect_vec();
        assert_eq!(all_examples.len(), 12);
        let rng = &mut Rng::with_seed(seed);
        assert_cache_preserves_scores(
            (0..5).map(|_| preamble.to_owned() + &mutate_examples(&all_examples, rng).concat()),
        );
    });
}

#[test]
fn cached_groundings_stay_valid_when_no_rules_interact() {
    const MODES: &str = "#modeh(p(var(t))). #modeh(q). #modeb(1, a(var(t))). #modeb(1, c).
        #modeb(1, e(var(t), var(t)), (positive)). #maxv(2).\n";
    let is_direct = |&seed: &u64| {
        let rng = &mut Rng::with_seed(seed);
        // Without a background, a grounding contains only the atoms that occur in its examples.
        let background =
            if seed.is_multiple_of(3) { String::new() } else { split::generate_background(rng) };
        let program = background.clone() + &split::generate_rule(rng, &["p(X)", "q"]);
        let all_examples = split::generate_examples(rng, &program, 12, |_| String::new());
        let all_examples = all_examples.split_inclusive("}).\n").map(String::from).collect_vec();
        let listed: String = (1..5)
            .map(|cost| format!("{cost} ~ {}", split::generate_rule(rng, &["p(X)", "q"])))
            .collect();
        let space = if seed.is_multiple_of(2) { &listed } else { MODES };
        let format_task = |examples: &[String]| format!("{background}{space}{}", examples.concat());
        assert_cache_preserves_scores(
            (0..5).map(|_| format_task(&mutate_examples(&all_examples, rng))),
        );
        learn_task(&parse_task(&format_task(&all_examples)), None).methods == [Method::Direct]
    };
    assert!(2 * list_seeds(60).into_par_iter().filter(is_direct).count() > list_seeds(60).count());
}

#[test]
fn a_cached_context_is_grounded_again_for_other_atoms() {
    let format_task = |atom| format!("#modeh(p). #modeh(q). #pos({{{atom}}}, {{}}, {{a.}}).");
    assert_cache_preserves_scores(["p", "q", "p, q"].map(format_task).into_iter());
}

#[test]
fn an_example_can_make_more_atoms_relevant_in_a_cached_context() {
    let listed =
        "1 ~ p(X) :- q(X). 2 ~ p(1) :- r. #pos({p(1)}, {}, {q(1). r.}). #pos({}, {}, {q(2).}).";
    let modes =
        "#modeh(p). #modeh(s). #modeb(q). #modeb(r). #pos({s}, {}, {r.}). #pos({}, {}, {q.}).";
    for (old, added) in [
        (listed, "#pos({}, {p(_)}, {q(2).})."),
        (modes, "#pos({p}, {}, {q.}). #pos({t}, {}, {t :- s. r.})."),
    ] {
        assert_cache_preserves_scores([old.into(), old.to_owned() + added, old.into()].into_iter());
    }
}

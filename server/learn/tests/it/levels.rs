//! Tests the search for weak constraints against brute force, the general search and planted
//! solutions.

use std::fmt::Write;

use fastrand::Rng;
use las_learn::{Method, Outcome};
use rayon::prelude::*;

use crate::{definition, get_score, learn_task, list_seeds, parse_task};

const ATOMS: [&str; 5] = ["p(1)", "p(2)", "q(1)", "q(2)", "r"];
const BODIES: [&str; 9] = [
    "p(X)",
    "q(X)",
    "e(X)",
    "p(X), q(X)",
    "p(X), not q(X)",
    "d(X), not p(X)",
    "r, X = 1",
    "e(X), not r",
    "X = #count { Z : p(Z) }",
];

fn choose_element<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Generates a task with `listed_count` weak constraints. A few share a tuple with the background
/// or with each other.
fn generate_random_task(seed: u64, listed_count: usize, ordering_count: usize) -> String {
    let rng = &mut Rng::with_seed(seed);
    let level_count = rng.u8(1..=3);
    let generate_weak_constraint = |rng: &mut Rng, name: &str| {
        let (body, weight) =
            (choose_element(rng, &BODIES), choose_element(rng, &["1", "1", "2", "-1", "X", "-X"]));
        let name = if rng.u8(..10) == 0 { "given" } else { name };
        format!(
            ":~ {body}. [{weight}@{},{name}{}]\n",
            rng.u8(1..=level_count),
            choose_element(rng, &["", ",X"])
        )
    };
    let mut text = String::from("d(1..2).\n");
    text += choose_element(rng, &["{ p(X) } :- d(X).", "1 { p(X) : d(X) } 1.", "p(X) :- e(X)."]);
    text += choose_element(rng, &["{ q(X) } :- p(X).", "q(X) :- d(X), not e(X).", "q(1); q(2)."]);
    text += choose_element(rng, &["", "{ r }.", "r :- e(2). :- r, q(2)."]);
    for _ in 0..rng.u8(..5) / 2 {
        text += &generate_weak_constraint(rng, "given");
    }
    for rule in 0..listed_count {
        let cost = rng.u8(0..12).div_ceil(4);
        let _ = write!(text, "{cost} ~ {}", generate_weak_constraint(rng, &format!("w{rule}")));
    }
    if rng.u8(..6) == 0 {
        let _ = writeln!(text, "#max_penalty({}).", rng.u8(1..5));
    }
    let generate_penalty = |rng: &mut Rng| match rng.usize(..10 * ordering_count) {
        0 => String::new(),
        _ => format!("@{}", rng.u8(1..16)),
    };
    let example_count = ordering_count / 2 + 1;
    for id in 0..example_count + rng.usize(..3) {
        let kind =
            if id < example_count { "pos" } else { choose_element(rng, &["best", "best", "neg"]) };
        let mut sets = [Vec::new(), Vec::new()];
        for atom in ATOMS {
            sets.get_mut(rng.usize(..14)).into_iter().for_each(|set| set.push(atom));
        }
        let [inclusions, exclusions] = sets.map(|set| set.join(","));
        let context =
            choose_element(rng, &["", "e(1).", "e(2).", "e(1..2).", "e(1). :~ q(1). [1@1]"]);
        let id = format!("e{id}{}", generate_penalty(rng));
        let _ = writeln!(text, "#{kind}({id}, {{{inclusions}}}, {{{exclusions}}}, {{{context}}}).");
    }
    for id in 0..ordering_count {
        let right = match rng.u8(..6) {
            0 => format!("[{}@1, {}@2]", rng.i8(-1..3), rng.u8(0..2)),
            _ => format!("e{}", rng.usize(..example_count)),
        };
        let kind = choose_element(rng, &["brave", "cautious"]);
        let relation = choose_element(rng, &["<", "<", "<=", "=", "!=", ">", ">="]);
        let (penalty, left) = (generate_penalty(rng), rng.usize(..example_count));
        let _ = writeln!(text, "#{kind}_ordering(o{id}{penalty}, e{left}, {right}, {relation}).");
    }
    text
}

/// Runs the levels search, and asserts that its rules have the reported coverage.
fn learn_by_levels(text: &str) -> Outcome {
    let task = parse_task(text);
    let outcome = learn_task(&task, Some(Method::Levels));
    for hypothesis in &outcome.hypotheses {
        let rules: String = hypothesis.rules.iter().map(|it| format!("{}\n", it.rule)).collect();
        assert_eq!(
            definition::list_uncovered_examples(&task, &rules),
            hypothesis.uncovered,
            "{rules}in\n{text}"
        );
    }
    outcome
}

/// Asserts that the levels search solves at least half of the tasks, and a tenth with at least
/// `min_rule_count` rules.
fn assert_search_was_used(outcomes: &[Outcome], min_rule_count: usize) {
    let used: Vec<_> = outcomes.iter().filter(|it| it.methods == [Method::Levels]).collect();
    let is_long = |it: &&&Outcome| it.hypotheses.iter().any(|it| it.rules.len() >= min_rule_count);
    let (long_count, used_count) = (used.iter().filter(is_long).count(), used.len());
    assert!(
        2 * used_count >= outcomes.len() && 10 * long_count >= outcomes.len(),
        "{used_count}, {long_count}"
    );
}

#[test]
fn agrees_with_brute_force() {
    let outcomes = list_seeds(120).into_par_iter().map(|seed| {
        let text = generate_random_task(seed, 4, 10);
        let outcome = learn_by_levels(&text);
        assert_eq!(
            get_score(&outcome),
            definition::compute_min_score(&parse_task(&text)),
            "seed {seed}:\n{text}"
        );
        outcome
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert_search_was_used(&outcomes, 2);
}

#[test]
fn agrees_with_the_general_search_on_larger_tasks() {
    let outcomes = list_seeds(72).into_par_iter().map(|seed| {
        let modes = "#modeo(1, p(var(n))). #modeo(1, e(var(n))). #modeo(1, r).
            #weight(1). #weight(n). #maxv(1). #maxp(2).\n%! options:";
        let text = match seed % 4 {
            0 => generate_random_task(seed, 12, 12),
            1 => generate_random_task(seed, 0, 10) + modes + " --max-wc-length=2",
            2 => generate_random_task(seed, 4, 10) + modes + " --max-wc-length=1",
            _ => generate_random_task(seed, 0, 7) + modes + " --max-wc-length=1 --multi-wc",
        };
        let text = text + ["\n", "\n", "\n%! options: --best=2\n"][seed as usize % 3];
        let (outcome, general) =
            (learn_by_levels(&text), learn_task(&parse_task(&text), Some(Method::General)));
        assert_eq!(get_score(&outcome), get_score(&general), "seed {seed}:\n{text}");
        let collect_rules = |it: &Outcome| -> Option<std::collections::BTreeSet<_>> {
            Some(it.hypotheses.first()?.rules.iter().map(|it| it.rule.to_string()).collect())
        };
        if collect_rules(&outcome) == collect_rules(&general) {
            let get_second_score = |it: &Outcome| it.hypotheses.get(1).map(|it| it.score());
            assert_eq!(
                get_second_score(&outcome),
                get_second_score(&general),
                "seed {seed}:\n{text}"
            );
        }
        outcome
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert_search_was_used(&outcomes, 2);
}

/// Items have six small attribute values, and are ranked by three of them. One ordering in ten is
/// reversed.
#[test]
fn scores_no_more_than_a_planted_hypothesis() {
    list_seeds(6).into_par_iter().for_each(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let has_shared_level = seed % 2 == 1;
        let mut text = String::from(
            "#modeo(1, mark(const(kind), var(n)), (positive)). #constant(kind, 0..5).
             #weight(n). #maxv(1). #maxp(3).\n",
        );
        text += if has_shared_level { "%! options: --multi-wc\n" } else { "" };
        let mut planted_score = 3;
        for id in 0..300 {
            let costs = ["a", "b"].map(|side| {
                let values = [(); 6].map(|()| rng.i32(0..3));
                let facts: String =
                    (0..6).map(|kind| format!("mark({kind},{}).", values[kind])).collect();
                let _ = writeln!(text, "#pos({side}{id}, {{}}, {{}}, {{{facts}}}).");
                match has_shared_level {
                    true => [values[4] - values[1], values[2], 0],
                    false => [values[4], -values[1], values[2]],
                }
            });
            let is_mislabeled = rng.u8(..10) == 0;
            planted_score += u64::from(is_mislabeled);
            let relation = match (costs[0].cmp(&costs[1]), is_mislabeled) {
                (std::cmp::Ordering::Less, false) | (std::cmp::Ordering::Greater, true) => "<",
                (std::cmp::Ordering::Equal, false) => "=",
                _ => ">",
            };
            let _ = writeln!(text, "#brave_ordering(o{id}@1, a{id}, b{id}, {relation}).");
        }
        let outcome = learn_task(&parse_task(&text), Some(Method::Levels));
        assert_eq!(outcome.methods, [Method::Levels]);
        assert!(get_score(&outcome).is_some_and(|score| score <= planted_score), "seed {seed}");
    });
}

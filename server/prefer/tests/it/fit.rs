use std::fmt::Write;

use fastrand::Rng;
use las_clingo::CancellationToken;
use las_learn::Hypothesis;

use crate::{PICNIC, format_rules, parse_task};

fn learn_weights(text: &str) -> Hypothesis {
    las_prefer::learn_weights(&parse_task(text), &CancellationToken::default()).unwrap()
}

fn get_error_message(text: &str) -> String {
    las_prefer::learn_weights(&parse_task(text), &CancellationToken::default())
        .unwrap_err()
        .to_string()
}

/// Generates pairs of items with `feature_count` attributes each, ordered by the first three. Every
/// `noise_period`-th pair is reversed.
fn generate_ranked_items(
    rng: &mut Rng,
    feature_count: usize,
    pair_count: usize,
    noise_period: usize,
) -> String {
    let mut text = format!(
        "#modeo(1, mark(const(kind), var(n)), (positive)). #constant(kind, 0..{}).
         #weight(n). #maxv(1).\n",
        feature_count - 1
    );
    for id in 1..=pair_count {
        let [left, right] = ["a", "b"].map(|side| {
            let values: Vec<_> = (0..feature_count).map(|_| rng.i32(0..10)).collect();
            // The second attribute is scaled by 1000.
            let fact = |kind: usize| {
                format!("mark({kind},{}).", values[kind] * if kind == 1 { 1000 } else { 1 })
            };
            let facts: String = (0..feature_count).map(fact).collect();
            let _ = writeln!(text, "#pos({side}{id}, {{}}, {{}}, {{{facts}}}).");
            5 * values[0] - 3 * values[1] + values[2]
        });
        let relation = if (left < right) != (id % noise_period == 0) { "<" } else { ">" };
        let penalty = if noise_period <= pair_count { "@1" } else { "" };
        if left != right {
            let _ = writeln!(text, "#brave_ordering(o{id}{penalty}, a{id}, b{id}, {relation}).");
        }
    }
    text
}

#[test]
fn hard_orderings_are_all_covered_if_they_are_separable() {
    for seed in 0..5 {
        let text = generate_ranked_items(&mut Rng::with_seed(seed), 8, 60, usize::MAX);
        assert_eq!(learn_weights(&text).uncovered, [], "seed {seed}");
    }
}

#[test]
fn selects_the_few_relevant_features_among_many() {
    let hypothesis = learn_weights(&generate_ranked_items(&mut Rng::with_seed(0), 100, 300, 20));
    let rules = format_rules(&hypothesis.rules);
    assert!(rules.len() < 30 && hypothesis.uncovered.len() < 30, "{rules:?}");
    let find_rule = |kind| rules.iter().find(|it| it.contains(&format!("mark({kind},"))).unwrap();
    assert!(!find_rule(0).contains("[-") && find_rule(1).contains("[-"), "{rules:?}");
}

#[test]
fn a_small_lambda_gives_fewer_weights_and_penalties_decide_contradictions() {
    let text = generate_ranked_items(&mut Rng::with_seed(0), 20, 100, 10);
    let count_rules =
        |lambda| learn_weights(&format!("{text}%! options: --lambda={lambda}\n")).rules.len();
    assert!(count_rules(0.001) == 0 && count_rules(0.4) < count_rules(100.0));
    let text = "1 ~ :~ p. [1@1] #pos(a, {}, {}, {p.}). #pos(b, {}, {}).
        #brave_ordering(x@1, a, b). #brave_ordering(y@1, a, b). #brave_ordering(z@5, b, a).";
    assert_eq!(format_rules(&learn_weights(text).rules), [":~ p. [1@1, f1]"]);
}

#[test]
fn the_reported_coverage_matches_the_printed_weights() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let mut choose_element = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
        let mut text =
            String::from("1 ~ :~ p(X). [X@1] 1 ~ :~ p(X), not q. [1@1, X] 1 ~ :~ q. [2@2]\n");
        text +=
            choose_element(&["", "", ":~ p(3). [1@1]", "{ q }.", "%! options: --fit=perceptron\n"]);
        for id in 0..6 {
            let context = [
                choose_element(&["", "p(1).", "p(1..3)."]),
                choose_element(&["", "p(2).", "q.", ":- p(1)."]),
            ];
            let _ = writeln!(
                text,
                "#pos(e{id}@1, {{}}, {{}}, {{{}}}).",
                if id == 0 { String::new() } else { context.concat() }
            );
        }
        for id in 0..8 {
            let [left, right] =
                [(); 2].map(|()| choose_element(&["e0", "e1", "e2", "e3", "e4", "e5"]));
            let (kind, relation) = (
                choose_element(&["brave", "cautious"]),
                choose_element(&["<", "<", ">", "<=", ">=", "="]),
            );
            let _ = writeln!(text, "#{kind}_ordering(o{id}@2, {left}, {right}, {relation}).");
        }
        let fitted = learn_weights(&text);
        let evaluated =
            las_learn::evaluate_hypothesis(&parse_task(&text), fitted.rules.clone()).unwrap();
        assert_eq!(
            (&fitted.uncovered, fitted.score()),
            (&evaluated.uncovered, evaluated.score()),
            "{text}"
        );
    }
}

#[test]
fn a_cautious_ordering_holds_for_every_pair_of_answer_sets() {
    let text = format!(
        "{PICNIC} #pos(tea, {{drink(tea)}}, {{}}). #pos(juice, {{drink(juice)}}, {{}}).
         #pos(soup, {{drink(tea), pack(soup)}}, {{}}). #pos(none, {{drink(tea)}}, {{pack(soup)}}).
         #cautious_ordering(tea, juice). #cautious_ordering(soup, none)."
    );
    assert_eq!(learn_weights(&text).uncovered, []);
}

#[test]
fn best_examples_become_optimal() {
    let text = "1 { go(R) : route(R,_,_) } 1.
        1 ~ :~ go(R), route(R,T,_). [T@1, time] 1 ~ :~ go(R), route(R,_,C). [C@1, cost]
        #best(a, {go(1)}, {}, { route(1,10,5). route(2,14,2). route(3,9,9). }).
        #best(b, {go(2)}, {}, { route(1,10,9). route(2,12,1). route(3,30,0). }).";
    let hypothesis = learn_weights(text);
    assert_eq!((hypothesis.rules.len(), hypothesis.uncovered), (2, vec![]));
}

#[test]
fn the_perceptron_adds_differences_and_starts_a_critique_at_zero() {
    let text = "%! options: --fit=perceptron
        1 ~ :~ p(X). [X@1]
        #pos(a, {}, {}, { p(2). q. }). #pos(b, {}, {}, { p(5). }).
        #brave_ordering(answer1, a, b). #brave_ordering(answer2, a, b).
        1 ~ :~ q. [1@1, critique(2)]";
    assert_eq!(
        format_rules(&learn_weights(text).rules),
        [":~ p(X). [6*X@1, f1]", ":~ q. [-1@1, f2]"]
    );
}

#[test]
fn reports_why_a_task_cannot_be_fitted() {
    let pair = "#pos(a, {}, {}, {p.}). #pos(b, {}, {}).";
    for (text, cause) in [
        ("#brave_ordering(a, b).", "no features"),
        ("#modeo(p). #brave_ordering(a, b).", "no features"),
        ("1 ~ :~ p. [1@1]", "nothing to fit"),
        ("1 ~ :~ p. [1@1] 1 ~ q :- p. #brave_ordering(a, b).", "also contains `q :- p.`"),
        ("1 ~ :~ p. [1@1] #brave_ordering(a, b, !=).", "`!=`"),
        ("1 ~ :~ p. [1@1] #brave_ordering(o, a, [1@1], <).", "bound on costs"),
        ("r. :- r. 1 ~ :~ p. [1@1] #brave_ordering(a, b).", "breaks `:- r.`"),
    ] {
        let error_message = get_error_message(&format!("{pair}{text}"));
        assert!(error_message.contains(cause), "{error_message}");
    }
}

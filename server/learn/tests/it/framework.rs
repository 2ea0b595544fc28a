//! Tests the searches that support the full ILASP framework against brute force and against each
//! other.

use las_learn::{Method, Outcome};
use las_task::Task;
use rayon::prelude::*;

use crate::random::TaskGenerator;
use crate::{definition, get_score, learn_task, list_seeds, parse_task};

/// Asserts that the rules, printed and parsed again, have the reported coverage.
pub fn assert_reported_coverage(task: &Task, outcome: &Outcome, text: &str) {
    for hypothesis in &outcome.hypotheses {
        let rules: String =
            hypothesis.rules.iter().map(|rule| format!("{}\n", rule.rule)).collect();
        assert_eq!(
            definition::list_uncovered_examples(task, &rules),
            hypothesis.uncovered,
            "{rules}in\n{text}"
        );
        // Also checks the hypothesis without its first rule, so that hard examples are uncovered
        // too.
        for rules in [&hypothesis.rules[..], hypothesis.rules.get(1..).unwrap_or_default()] {
            let [fast, reference] =
                [las_learn::evaluate_hypothesis_fast, las_learn::evaluate_hypothesis]
                    .map(|evaluate| evaluate(task, rules.to_vec()).unwrap().uncovered);
            assert_eq!(fast, reference, "{rules:?} in\n{text}");
        }
    }
}

#[test]
fn agrees_with_brute_force() {
    let outcomes = list_seeds(700).into_par_iter().map(|seed| {
        let text = TaskGenerator::new(seed).generate_task();
        let task = parse_task(&text);
        let min_score = definition::compute_min_score(&task);
        let [_, _, by_repair] = [None, Some(Method::General), Some(Method::Repair)].map(|method| {
            let outcome = learn_task(&task, method);
            assert_eq!(
                get_score(&outcome),
                min_score,
                "seed {seed} by {:?}:\n{text}",
                outcome.methods
            );
            assert_reported_coverage(&task, &outcome, &text);
            outcome
        });
        by_repair
    });
    let outcomes: Vec<_> = outcomes.collect();
    let count_outcomes = |predicate: fn(&Outcome) -> bool| {
        outcomes.iter().filter(|outcome| predicate(outcome)).count()
    };
    assert!(count_outcomes(|outcome| outcome.hypotheses.is_empty()) > 30);
    assert!(count_outcomes(|outcome| outcome.hypotheses.iter().any(|it| it.rules.len() > 1)) > 30);
    assert!(count_outcomes(|outcome| outcome.methods == [Method::Repair]) > 200);
}

#[test]
fn repair_agrees_with_the_general_search_on_larger_tasks() {
    let repair_seeds = list_seeds(200).into_par_iter().filter(|seed| {
        let mut generator = TaskGenerator::new(*seed);
        (generator.has_preferences, generator.has_disjunction) = (false, false);
        (generator.rule_count, generator.example_count) = (24, 16);
        let text = generator.generate_task();
        let task = parse_task(&text);
        let outcome = learn_task(&task, Some(Method::Repair));
        assert_eq!(
            get_score(&outcome),
            get_score(&learn_task(&task, Some(Method::General))),
            "seed {seed}:\n{text}"
        );
        assert_reported_coverage(&task, &outcome, &text);
        outcome.methods == [Method::Repair]
    });
    assert!(repair_seeds.count() > 80);
}

#[test]
fn lists_the_best_hypotheses_that_contain_no_previous_one() {
    list_seeds(150).into_par_iter().for_each(|seed| {
        let text = TaskGenerator::new(seed).generate_task() + "%! options: --best=3\n";
        let task = parse_task(&text);
        let mut remaining = definition::compute_all_scores(&task);
        let hypotheses = learn_task(&task, None).hypotheses;
        for hypothesis in &hypotheses {
            assert_eq!(
                Some(hypothesis.score()),
                remaining.first().map(|(score, _)| *score),
                "seed {seed}:\n{text}"
            );
            let find_index = |rule: &las_space::Candidate| {
                task.bias.listed.iter().position(|it| it.origin == rule.origin)
            };
            let subset: u32 =
                hypothesis.rules.iter().map(|rule| 1 << find_index(rule).unwrap()).sum();
            remaining.retain(|(_, other)| other & subset != subset);
        }
        assert!(hypotheses.len() == 3 || remaining.is_empty(), "seed {seed}:\n{text}");
    });
}

/// Generates a task that learns an automaton's transitions from words that a random target
/// automaton accepts or rejects. All states except the first and the last are interchangeable,
/// unless `extra` distinguishes them.
fn generate_automaton_task(seed: u64, extra: &str) -> (String, u64) {
    const STATE_COUNT: usize = 5;
    let mut rng = fastrand::Rng::with_seed(seed);
    let target_automaton = [(); STATE_COUNT].map(|()| [(); 2].map(|()| rng.usize(..STATE_COUNT)));
    let mut text = format!(
        "at(0,s0). at(T+1,Q) :- at(T,P), input(T,C), delta(P,C,Q). accept :- length(T), at(T,s4).
         :- delta(P,C,Q), delta(P,C,R), Q != R. {extra}\n"
    );
    for (from, input, to) in itertools::iproduct!(0..STATE_COUNT, 0..2, 0..STATE_COUNT) {
        text += &format!("1 ~ delta(s{from},{input},s{to}).\n");
    }
    for _ in 0..24 {
        let word: Vec<_> = (0..rng.usize(1..7)).map(|_| rng.usize(..2)).collect();
        let is_accepted =
            word.iter().fold(0, |state, input| target_automaton[state][*input]) == STATE_COUNT - 1;
        let sets = if is_accepted { "{accept}, {}" } else { "{}, {accept}" };
        let inputs: String = word
            .iter()
            .enumerate()
            .map(|(time, input)| format!("input({time},{input})."))
            .collect();
        text += &format!("#pos({sets}, {{{inputs} length({}).}}).\n", word.len());
    }
    (text, 2 * STATE_COUNT as u64)
}

#[test]
fn symmetry_breaking_preserves_the_optimum() {
    list_seeds(40).into_par_iter().for_each(|seed| {
        let extras =
            ["", "", ":- delta(P,_,Q), Q < P, P != s4.", ":- delta(s0,_,s1). :- delta(s0,_,s2)."];
        let extra = extras[seed as usize % extras.len()];
        let (text, planted_score) = generate_automaton_task(seed, extra);
        let task = parse_task(&text);
        let min_score = get_score(&learn_task(&task, Some(Method::Repair)));
        assert_eq!(min_score, get_score(&learn_task(&task, Some(Method::General))), "seed {seed}");
        assert!(
            !extra.is_empty() || min_score.is_some_and(|score| score <= planted_score),
            "seed {seed}"
        );
    });
}

#[test]
fn the_hypothesis_does_not_depend_on_threads() {
    let pools = [1, 3].map(|thread_count| {
        rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap()
    });
    for seed in list_seeds(8) {
        let task = parse_task(&generate_automaton_task(seed, "").0);
        let [one, three] = pools.each_ref().map(|pool| {
            let rules = pool.install(|| learn_task(&task, None)).hypotheses.remove(0).rules;
            rules.iter().map(|rule| rule.rule.to_string()).collect::<Vec<_>>()
        });
        assert_eq!(one, three, "seed {seed}");
    }
}

#[test]
fn a_warm_start_gives_the_same_score_as_a_cold_start() {
    list_seeds(150).into_par_iter().for_each(|seed| {
        let task = parse_task(&TaskGenerator::new(seed).generate_task());
        let Some(min_score) = get_score(&learn_task(&task, None)) else { return };
        let empty = las_learn::evaluate_hypothesis(&task, Vec::new()).unwrap();
        let warm_start = las_learn::WarmStart {
            hypothesis: Some(empty).filter(|empty| empty.is_solution(&task)),
            lower_bound: min_score.saturating_sub(seed % 3),
        };
        let options = las_learn::LearnOptions { warm_start, ..Default::default() };
        let outcome = las_learn::learn(&task, options, &Default::default(), &|_| {}).unwrap();
        assert_eq!(get_score(&outcome), Some(min_score), "seed {seed}");
    });
}

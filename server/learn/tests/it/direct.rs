//! Tests the direct search against brute force and against the general search.

use std::fmt::Write;

use fastrand::Rng;
use las_learn::{Method, Outcome};
use rayon::prelude::*;

use crate::framework::assert_reported_coverage;
use crate::{definition, get_score, learn_task, list_seeds, parse_task, split};

const HEADS: [&str; 5] = ["p(X)", "p(X)", "p(2)", "q", ""];

fn append_examples(rng: &mut Rng, mut text: String, program: &str, example_count: usize) -> String {
    if rng.u8(..6) == 0 {
        let _ = writeln!(text, "#max_penalty({}).", rng.u8(2..7));
    }
    text + &split::generate_examples(rng, program, example_count, |_| String::new())
}

fn assert_outcome_variety(outcomes: &[Outcome]) {
    assert!(outcomes.iter().all(|outcome| outcome.methods == [Method::Direct]));
    let count_rules = |outcome: &Outcome| outcome.hypotheses.first().map(|it| it.rules.len());
    assert!(outcomes.iter().filter(|it| count_rules(it).is_none()).count() * 100 > outcomes.len());
    assert!(outcomes.iter().filter(|it| count_rules(it) > Some(1)).count() * 10 > outcomes.len());
}

#[test]
fn agrees_with_brute_force() {
    let outcomes = list_seeds(300).into_par_iter().map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let mut program = split::generate_background(&mut rng);
        let mut text = program.clone();
        for _ in 0..rng.usize(2..6) {
            let rule = split::generate_rule(&mut rng, &HEADS);
            let _ = write!(text, "{} ~ {rule}", rng.u8(..4));
            program += if rng.bool() { &rule } else { "" };
        }
        let text = append_examples(&mut rng, text, &program, 4);
        let task = parse_task(&text);
        let outcome = learn_task(&task, Some(Method::Direct));
        assert_eq!(
            get_score(&outcome),
            definition::compute_min_score(&task),
            "seed {seed}:\n{text}"
        );
        assert_reported_coverage(&task, &outcome, &text);
        outcome
    });
    assert_outcome_variety(&outcomes.collect::<Vec<_>>());
}

#[test]
fn agrees_with_the_general_search_on_generated_spaces() {
    let modes = [
        "#modeh(p(const(t))). #constant(t, 1..2).",
        "#modeh(p(var(t)+1)).",
        "#modeb(1, b(var(t))).",
        "#modeb(1, c).",
        "#modeb(1, d(var(t)), (positive)).",
        "#modeb(2, e(var(t), var(t))).",
        "#modeb(1, e(var(t), const(u))). #constant(u, 3).",
        "#modeb(1, a(var(t)+1)).",
        "#modeb(1, var(t) < var(t)).",
        "#bias(\":- body(a(_)), body(naf(c)).\").",
        "#bias(\":- head(q), not body(a(_)).\").",
        "%! options: -nc",
        "%! options: --strict-types\nt(1..2).",
    ];
    let outcomes = list_seeds(200).into_par_iter().map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let mut program = split::generate_background(&mut rng);
        let mut text =
            program.clone() + "#modeh(p(var(t))). #modeh(q). #modeb(1, a(var(t))). #maxv(2).\n";
        let _ = writeln!(text, "%! options: -ml={}", rng.u8(2..4));
        modes.iter().filter(|_| rng.u8(..5) < 2).for_each(|mode| _ = writeln!(text, "{mode}"));
        program.extend((0..2).map(|_| split::generate_rule(&mut rng, &HEADS)));
        let text = append_examples(&mut rng, text, &program, 6);
        let task = parse_task(&text);
        let outcome = learn_task(&task, Some(Method::Direct));
        assert_eq!(
            get_score(&outcome),
            get_score(&learn_task(&task, Some(Method::General))),
            "seed {seed}:\n{text}"
        );
        assert_reported_coverage(&task, &outcome, &text);
        outcome
    });
    assert_outcome_variety(&outcomes.collect::<Vec<_>>());
}

#[test]
fn declines_chained_rules() {
    let text = "r :- p. #modeh(p). #modeh(q). #modeb(r). #pos({p, q}, {}).";
    assert!(!learn_task(&parse_task(text), None).methods.contains(&Method::Direct));
}

#[test]
fn declines_a_deep_top_program() {
    let text =
        "on(0). on(T+1) :- on(T), not stop(T), T = 0..9. on(T+1) :- not on(T), go(T), T = 0..9.
                t(0..9). 1 ~ go(T) :- t(T). 1 ~ stop(3). #pos({on(10)}, {on(4)}).";
    let outcome = learn_task(&parse_task(text), None);
    assert_eq!(get_score(&outcome), Some(2));
    assert!(!outcome.methods.contains(&Method::Direct));
    assert_eq!(get_score(&learn_task(&parse_task(text), Some(Method::Direct))), Some(2));
}

/// Returns a table of 12 columns, labeled by three rules of cost 4 with 5% label noise, and the
/// score of those rules.
pub fn generate_planted_table(row_count: usize) -> (String, u64) {
    let mut rng = Rng::with_seed(7);
    let (mut text, mut score) = (String::new(), 12);
    for id in 0..row_count {
        let row = rng.u32(..1 << 12);
        let is_mislabeled = rng.u8(..20) == 0;
        let is_positive =
            [0o7, 0o70, 0o2401].iter().any(|body| row & body == *body) != is_mislabeled;
        let facts: String =
            (0..12).filter(|bit| row >> bit & 1 == 1).map(|bit| format!("f({bit}). ")).collect();
        let sets = if is_positive { "{p}, {}" } else { "{}, {p}" };
        let _ = writeln!(text, "#pos(e{id}@1, {sets}, {{{facts}}}).");
        score += u64::from(is_mislabeled);
    }
    (text, score)
}

#[test]
fn a_planted_task_has_the_same_result_for_any_thread_count() {
    let (examples, planted_score) = generate_planted_table(400);
    let task = parse_task(&(examples + "#modeh(p). #modeb(f(const(c))). #constant(c, 0..11)."));
    let [one, three] = [1, 3].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        let outcome = pool.install(|| learn_task(&task, None));
        assert_eq!(outcome.methods, [Method::Direct]);
        assert!(get_score(&outcome).unwrap() <= planted_score);
        outcome.hypotheses[0].rules.iter().map(|rule| rule.rule.to_string()).collect::<Vec<_>>()
    });
    assert_eq!(one, three);
}

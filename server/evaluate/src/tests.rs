use std::sync::Arc;

use itertools::Itertools;
use las_clingo::CancellationToken;
use las_syntax::Rule;
use las_task::Task;

use crate::*;

fn parse_task(text: &str) -> Task {
    las_task::from_text(text).unwrap()
}

fn parse_hypothesis(text: &str) -> Vec<Arc<Rule>> {
    las_syntax::parse_rules(text).unwrap().into_iter().map(Arc::new).collect()
}

fn assign_test_folds(
    task: &Task,
    fold_count: usize,
    seed: u64,
    group: Option<&str>,
) -> Result<Vec<usize>, String> {
    let assignments = assign_folds(
        task,
        &FoldScheme { folds: fold_count, parts: 1, seed, group: group.map(String::from) },
    )?;
    Ok(assignments.iter().map(|assignment| assignment.fold).collect())
}

fn evaluate_all_examples(task: &Task, hypothesis: &str) -> TestResults {
    let example_indices = (0..task.examples.len() + task.orderings.len()).collect_vec();
    evaluate_test_set(task, &example_indices, &parse_hypothesis(hypothesis)).unwrap()
}

fn solve_task(text: &str, hypothesis: &str, query: AnswerSetQuery) -> AnswerSets {
    let solver = HypothesisSolver::new(&parse_task(text), &parse_hypothesis(hypothesis), &[]);
    solver.solve_context("", query, &CancellationToken::default()).unwrap().unwrap()
}

#[test]
fn metrics_match_manually_computed_values() {
    let example_counts =
        [("{p}, {}, {q.}", 3), ("{}, {p}, {q.}", 1), ("{p}, {}", 2), ("{}, {p}", 4)];
    let text =
        example_counts.map(|(sets, count)| format!("#pos({sets}).\n").repeat(count)).concat();
    let results = evaluate_all_examples(&parse_task(&text), "p :- q.");
    let [p] = &results.confusion_counts.compute_metrics()[..] else {
        panic!("there is one predicate")
    };
    assert_eq!(p.confusion.to_array(), [3, 1, 2, 4]);
    // MCC is (3·4 − 1·2) / √(4·5·5·6).
    assert_eq!(
        [p.precision, p.recall, p.f1, p.mcc],
        [0.75, 0.6, 2.0 / 3.0, 10.0 / 600.0_f64.sqrt()].map(Some)
    );
    assert_eq!(results.example_results.iter().filter(|it| it.covered).count(), 7);
    assert_eq!(results.example_results[3].false_positives, ["p"]);
    assert_eq!(results.example_results[4].false_negatives, ["p"]);
}

#[test]
fn a_ratio_without_a_denominator_has_no_value() {
    let metrics =
        evaluate_all_examples(&parse_task("#pos({p}, {})."), "").confusion_counts.compute_metrics();
    assert_eq!([metrics[0].precision, metrics[0].recall, metrics[0].mcc], [None, Some(0.0), None]);
}

#[test]
fn atoms_are_evaluated_independently() {
    let text = "1 { a; b } 1. #pos({a, b}, {}). #neg({a}, {}). #neg({a, b}, {}). #pos({}, {b}, { :- a. :- b. }).";
    let results = evaluate_all_examples(&parse_task(text), "");
    assert_eq!(
        results.example_results.iter().map(|it| it.covered).collect_vec(),
        [false, false, true, false]
    );
    assert_eq!(
        results
            .confusion_counts
            .compute_metrics()
            .iter()
            .map(|it| it.confusion.to_array())
            .collect_vec(),
        [[1, 1, 0, 0]; 2]
    );
}

#[test]
fn an_ordering_is_evaluated_with_examples_outside_the_test_set() {
    let task = parse_task(
        "#pos(z, {q}, {}). #pos(a, {}, {}). #pos(b, {}, {}, {x.}). #brave_ordering(b, a). #brave_ordering(a, b).",
    );
    let results = evaluate_test_set(&task, &[3, 4], &parse_hypothesis(":~ x. [1@1]"))
        .unwrap()
        .example_results;
    assert_eq!(results.iter().map(|it| it.covered).collect_vec(), [false, true]);
}

#[test]
fn folds_are_stratified_and_determined_by_the_seed() {
    let task = parse_task(&("#pos({p}, {}).\n".repeat(6) + &"#pos({q}, {}).\n".repeat(12)));
    for seed in 0..20 {
        let folds = assign_test_folds(&task, 3, seed, None).unwrap();
        assert!(folds[..6].iter().counts().values().eq(&[2, 2, 2]));
        assert!(folds[6..].iter().counts().values().eq(&[4, 4, 4]));
    }
    assert_eq!(assign_test_folds(&task, 3, 1, None), assign_test_folds(&task, 3, 1, None));
    assert_ne!(assign_test_folds(&task, 3, 1, None), assign_test_folds(&task, 3, 2, None));
}

#[test]
fn groups_and_orderings_stay_in_one_fold() {
    let examples = ["ann_1", "bob_1", "ann_2", "cy_1", "di_1", "bob_2"]
        .map(|id| format!("#pos({id}, {{}}, {{}}).\n"));
    let task = parse_task(&(examples.concat() + "#brave_ordering(cy_1, di_1)."));
    for seed in 0..20 {
        let folds = assign_test_folds(&task, 3, seed, Some("^(.*)_[0-9]+")).unwrap();
        assert_eq!(
            [folds[2], folds[5], folds[4], folds[6]],
            [folds[0], folds[1], folds[3], folds[3]]
        );
        assert_eq!(folds.iter().unique().count(), 3);
    }
    assert!(
        assign_test_folds(&task, 4, 0, Some("^[a-z]+")).unwrap_err().contains("the task has 3")
    );
    assert!(
        assign_test_folds(&task, 2, 0, Some("zed"))
            .unwrap_err()
            .contains("matches the id of no example")
    );
}

#[test]
fn learned_rules_are_distinguished_from_the_background() {
    let sets = solve_task(
        "n(1..2). p(1). r :- p(2).",
        "p(X) :- n(X), X > 1.",
        AnswerSetQuery::new(ReasoningMode::Some),
    );
    let expected = "Answer set 1\n  Derived by learned rules:\n    p(2)  by  p(X) :- n(X), X > 1.\n  \
                    Affected by them: r p(1)\n  Others: n(1) n(2)\n";
    assert_eq!(sets.to_string(), expected);
}

#[test]
fn each_reasoning_mode_returns_the_expected_atoms() {
    let (text, hypothesis) = ("1 { a; b } 1. :~ a. [2@1]", "p :- a. p :- b. { q } :- a.");
    let list_derived = |query| {
        let sets = solve_task(text, hypothesis, query).answer_sets;
        sets.iter()
            .map(|set| set.derived.iter().map(|it| &it.atom).join(" "))
            .sorted()
            .collect_vec()
    };
    assert_eq!(list_derived(AnswerSetQuery::new(ReasoningMode::All)), ["p", "p", "p q"]);
    assert_eq!(list_derived(AnswerSetQuery::new(ReasoningMode::Brave)), ["p q"]);
    assert_eq!(list_derived(AnswerSetQuery::new(ReasoningMode::Cautious)), ["p"]);
    assert_eq!(
        list_derived(AnswerSetQuery {
            only_optimal: true,
            ..AnswerSetQuery::new(ReasoningMode::All)
        }),
        ["p"]
    );
    assert_eq!(
        list_derived(AnswerSetQuery {
            only_optimal: true,
            ..AnswerSetQuery::new(ReasoningMode::Brave)
        }),
        ["p"]
    );
    let all = solve_task(text, hypothesis, AnswerSetQuery::new(ReasoningMode::All));
    assert_eq!(all.answer_sets.iter().map(|set| set.costs.clone()).collect_vec(), [[0], [2], [2]]);
    assert!(
        all.complete
            && !solve_task(
                text,
                hypothesis,
                AnswerSetQuery { limit: 2, ..AnswerSetQuery::new(ReasoningMode::Some) }
            )
            .complete
    );
    assert!(
        solve_task(text, ":- a. :- b.", AnswerSetQuery::new(ReasoningMode::Cautious))
            .answer_sets
            .is_empty()
    );
}

#[test]
fn fastlas_bounds_compare_decimals_as_numbers() {
    let text = "#modeh(hot). #modeb(heat(num_var(degree))). degree(X) :- heat(X). heat(10.5).";
    let derives_head = |rule| {
        !solve_task(text, rule, AnswerSetQuery::new(ReasoningMode::Some)).answer_sets[0]
            .derived
            .is_empty()
    };
    assert!(derives_head("hot :- heat(V_0_degree), V_0_degree >= 9.5."));
    assert!(!derives_head("hot :- heat(V_0_degree), V_0_degree >= 11."));
}

#[test]
fn a_slice_keeps_all_relevant_rules() {
    let task = parse_task("y :- p. q :- n. n. idle :- m. m. :- bad. bad :- z. -w. w :- z.");
    let sliced = slice_task(&task, &parse_hypothesis("p :- q."), "y").background;
    let sliced = sliced.iter().map(|rule| &rule.value).join(" ");
    assert_eq!(sliced, "y :- p. q :- n. n. :- bad. bad :- z. -w. w :- z.");
}

#[test]
fn batch_results_match_the_solver() {
    const BACKGROUND: &[&str] = &[
        "y(1) :- p(1).",
        "y(2) :- not p(1), not p(2).",
        "y(3) :- n(X), n(X+1).",
        "big :- n(X), limit(L), X > L. limit(1).",
        ":- big, n(0).",
        "{ big } :- n(0).",
        "big :- #count { X : n(X) } > 1.",
    ];
    const LEARNED: &[&str] = &["p(1) :- big.", "p(1) :- n(1).", "p(2) :- not n(2), s(\"a\")."];
    const FACTS: &[&str] = &["n(0).", "n(1).", "n(2).", "s(\"a\")."];
    let (mut rng, mut compared_count) = (fastrand::Rng::with_seed(1), 0);
    let mut sample_subset = |items: &[&str]| items.iter().filter(|_| rng.bool()).join(" ");
    for _ in 0..100 {
        let (text, learned) = (sample_subset(BACKGROUND) + " #show y/1.", sample_subset(LEARNED));
        let contexts = [(); 4].map(|()| sample_subset(FACTS));
        let solver = HypothesisSolver::new(&parse_task(&text), &parse_hypothesis(&learned), &[]);
        let batch = BatchEvaluator::new(&solver, "y", contexts.iter().map(String::as_str)).unwrap();
        for context in &contexts {
            let Some(actual) = batch.compute_consequences(context) else { continue };
            let expected = solver.solve_context(
                context,
                AnswerSetQuery::new(ReasoningMode::Cautious),
                &CancellationToken::default(),
            );
            assert_eq!(
                actual.to_string(),
                expected.unwrap().unwrap().to_string(),
                "{text} {learned} {context}"
            );
            compared_count += 1;
        }
    }
    assert!(compared_count > 200, "{compared_count}");
}

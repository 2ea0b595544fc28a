//! Small tasks whose solutions can be verified by hand.

use std::sync::Mutex;

use las_learn::{CancellationToken, Event, Hypothesis, Method, Status, WarmStart};

use crate::{get_score, learn_task, parse_task};

/// Asserts that each search learns the `expected` rules.
fn check_learned_rules(text: &str, expected: &[&str]) {
    for method in [None, Some(Method::General), Some(Method::Repair)] {
        let outcome = learn_task(&parse_task(text), method);
        let rules: Vec<_> =
            outcome.hypotheses[0].rules.iter().map(|rule| rule.rule.to_string()).collect();
        assert_eq!(rules, expected, "by {method:?}");
    }
}

#[test]
fn learns_recursion_from_modes() {
    let text = "
        #modeh(path(var(n), var(n))).
        #modeb(1, edge(var(n), var(n)), (positive)).
        #modeb(1, path(var(n), var(n)), (positive)).
        #pos({path(1,2), path(1,3), path(1,5), path(2,5), path(4,5)},
             {path(2,1), path(5,1), path(3,3), path(4,2), path(1,6), path(3,7), path(6,5)},
             {edge(1,2). edge(2,3). edge(3,4). edge(4,5). edge(6,7).}).";
    assert_eq!(get_score(&learn_task(&parse_task(text), None)), Some(5));
}

#[test]
fn a_positive_loop_derives_nothing() {
    check_learned_rules("1 ~ p :- q.  1 ~ q :- p.  3 ~ q.  #pos({p}, {}).", &["p :- q.", "q."]);
}

#[test]
fn a_learned_rule_can_close_a_loop_through_an_aggregate() {
    // With `q :- p`, the set {r} is a smaller model of the reduct, so {p, q, r} is no answer set.
    let text = "p :- #sum { 1 : q; -1 : r } >= 0.  r :- q.  1 ~ q :- p.  5 ~ q.  #pos({q}, {}).";
    check_learned_rules(text, &["q."]);
}

#[test]
fn compares_two_assignment_aggregates() {
    check_learned_rules(
        "same :- A <= B, A = #count { X : p(X) }, B = #count { X : q(X) }. p(1). 1 ~ q(1). #pos({same}, {}).",
        &["q(1)."],
    );
}

#[test]
fn user_predicates_do_not_collide_with_internal_predicates() {
    check_learned_rules(
        "_weak(1,1,()). _open(p). _extends(0,no). q :- p. 1 ~ p. #pos({q, _open(p)}, {}).",
        &["p."],
    );
}

#[test]
fn an_injected_program_forbids_rules_adds_costs_and_breaks_ties() {
    let space = "1 ~ p :- a.  1 ~ p :- b.  1 ~ p :- c.  2 ~ p.  #pos({p}, {}, {a. b. c.}).";
    check_learned_rules(
        &format!("{space} #inject(\":- active(0). :~ nge_HYP(1). [1@-1]\")."),
        &["p :- c."],
    );
    check_learned_rules(&format!("{space} #inject(\":~ active(R), R < 3. [5@1]\")."), &["p."]);
    check_learned_rules("3 ~ p. #pos(e@1, {p}, {}). #inject(\"example_active(e).\").", &["p."]);
}

#[test]
fn an_infinite_grounding_is_an_error() {
    let infinite_task = parse_task("n(0). 1 ~ n(X+1) :- n(X). #pos({n(2)}, {}).");
    let error = las_learn::learn(
        &infinite_task,
        Default::default(),
        &CancellationToken::default(),
        &|_| {},
    )
    .unwrap_err();
    assert!(error.message.contains("too many atoms of n/1"), "{}", error.message);
}

#[test]
fn a_cancelled_run_returns_its_incumbent_with_status_stopped() {
    let mut text = String::from(
        "#modeh(p(var(t))). #modeb(1, p(var(t))). #modeb(2, e(var(t), var(t))). #maxv(2).",
    );
    let mut rng = fastrand::Rng::with_seed(1);
    for id in 0..60 {
        let edges: String =
            (0..7).map(|_| format!("e({},{}).", rng.u8(..6), rng.u8(..6))).collect();
        text += &format!(
            "#pos(e{id}@3, {{p({})}}, {{p({})}}, {{{edges}}}).\n",
            rng.u8(..3),
            rng.u8(3..6)
        );
    }
    let (cancel, scores) = (CancellationToken::default(), Mutex::new(Vec::new()));
    let on_event = |event| {
        if let Event::Improved(hypothesis) = event {
            scores.lock().unwrap().push(hypothesis.score());
            cancel.cancel();
        }
    };
    let outcome =
        las_learn::learn(&parse_task(&text), Default::default(), &cancel, &on_event).unwrap();
    assert_eq!(outcome.status, Status::Stopped);
    assert_eq!(get_score(&outcome), scores.into_inner().unwrap().pop());
    assert!(outcome.lower_bound < get_score(&outcome).unwrap());
}

#[test]
fn an_optimum_that_the_reference_check_refutes_is_not_reported_as_optimal() {
    let task = parse_task("1 ~ p :- not q.  1 ~ q :- not p.  #pos(a@3, {p}, {}).");
    // A warm start is trusted, so it can set an incorrect optimum with no rules.
    let warm_start = WarmStart { hypothesis: Some(Hypothesis::default()), lower_bound: 0 };
    let options = las_learn::LearnOptions { warm_start, ..Default::default() };
    let cancel = CancellationToken::default();
    let outcome = las_learn::learn(&task, options, &cancel, &|_| {}).unwrap();
    assert_eq!((outcome.status, outcome.lower_bound), (Status::Stopped, 0));
    assert_eq!(get_score(&outcome), Some(3));
    assert!(outcome.disagreement.unwrap().contains("coverage of the example"));
}

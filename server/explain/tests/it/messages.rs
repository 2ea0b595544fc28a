//! Snapshot tests of the explanations' messages.

use std::sync::Arc;

use expect_test::{Expect, expect};
use las_explain::{ExplainedProgram, ExplanationNote};
use las_space::Candidate;

use crate::*;

fn format_notes(notes: impl IntoIterator<Item = ExplanationNote>) -> String {
    let format_note = |note: ExplanationNote| {
        format!("{}: {}\n", note.origin.map_or(0, |it| it.line), note.message)
    };
    notes.into_iter().map(format_note).collect()
}

#[track_caller]
fn check_uncovered_explanation(text: &str, rules: &str, expected: Expect) {
    let task = load_task(text).task;
    let build_candidate = |rule| Candidate {
        rule: Arc::new(rule),
        cost: 1,
        origin: Default::default(),
        exclusive_level: None,
    };
    let rules: Vec<_> =
        las_syntax::parse_rules(rules).unwrap().into_iter().map(build_candidate).collect();
    let program = ExplainedProgram::new(&task, &rules);
    let example_indices =
        las_learn::evaluate_hypothesis(&task, rules).unwrap().uncovered.into_iter();
    let notes = format_notes(
        example_indices.flat_map(|it| program.explain_uncovered(it, &create_budget()).unwrap()),
    );
    expected.assert_eq(&las_task::decode_decimals(&notes));
}

#[track_caller]
fn check_unsatisfiable_explanation(text: &str, expected: Expect) {
    let (loaded, budget) = (load_task(text), create_budget());
    let mus = las_explain::compute_mus(&loaded.task, &budget).unwrap();
    let mut output = format_notes(las_explain::explain_mus(&loaded.task, &mus, &budget).unwrap());
    output += &format_notes(las_explain::minimize_mus_atoms(&loaded.task, &mus, &budget).unwrap());
    las_explain::find_relaxations(&create_inputs(text), &loaded, &mus, &budget, |relaxation| {
        assert_eq!(
            learn_score(&apply_edits(text, &relaxation.edits)),
            Some(relaxation.hypothesis.score())
        );
        output += &format!("{} => {}\n", relaxation.title, relaxation.hypothesis.score());
    })
    .unwrap();
    expected.assert_eq(&output);
}

#[test]
fn a_missing_inclusion_names_the_failing_literal() {
    check_uncovered_explanation(
        "bird(tux). heavy(tux).\nseen(X) :- flies(X).\n#pos({seen(tux), swims(tux)}, {}).",
        "flies(X) :- bat(X), awake(X). flies(X) :- not heavy(X), bird(X).",
        expect![[r#"
            2: the inclusion `seen(tux)` is missing: the nearest rule, `seen(X) :- flies(X).`, fails at `flies(tux)`
            0: `flies(tux)` is missing: the nearest rule, `flies(X) :- not heavy(X), bird(X).`, fails at `not heavy(tux)`
            0: the inclusion `swims(tux)` is missing: no rule has it in its head
        "#]],
    );
}

#[test]
fn an_exclusion_names_the_instance_that_derives_it() {
    check_uncovered_explanation(
        "alarm(room(R)) :- hot(R).\n#pos({}, {alarm(_)}, {heat(hall,40).}).",
        "hot(R) :- heat(R,T), T > 30.",
        expect![[r#"
            1: the exclusion `alarm(room(hall))` is derived by the background's `alarm(room(R)) :- hot(R).`, as `alarm(room(hall)) :- hot(hall).`
            0: `hot(hall)` is derived by the hypothesis's `hot(R) :- heat(R,T), T > 30.`, as `hot(hall) :- heat(hall,40), 40 > 30.`
        "#]],
    );
}

#[test]
fn a_constraint_is_named_with_an_instance() {
    check_uncovered_explanation(
        "1 { on(1..2) } 1.\n:- on(2), off.\n#pos({on(1)}, {}, {big(1).}).\n#pos({}, {}, {big(1). off.}).",
        ":- on(X), big(X).",
        expect![[r#"
            0: the hypothesis's constraint `:- on(X), big(X).` removes every answer set that fits, as in `:- on(1), big(1).`
            0: the hypothesis's constraint `:- on(X), big(X).` removes every answer set, together with one other constraint
            2: the background's constraint `:- on(2), off.` removes every answer set, together with one other constraint
        "#]],
    );
}

#[test]
fn a_negative_example_shows_its_answer_set() {
    check_uncovered_explanation(
        "coin(a).\n#neg({heads(a)}, {}).",
        "{ heads(C) } :- coin(C).",
        expect![[r#"
        0: it forbids this answer set, shown without the facts: `{heads(a)}`
        0: `heads(a)` is chosen by the hypothesis's `{ heads(C) } :- coin(C).`, as `{ heads(a) } :- coin(a).`
    "#]],
    );
}

#[test]
fn an_ordering_shows_both_costs() {
    check_uncovered_explanation(
        "#pos(bus, {}, {}, {fare(3). walk(1).}). #pos(tram, {}, {}, {fare(3). {walk(2)}.}).
         #cautious_ordering(bus, tram). #brave_ordering(bus, [3@2], <=). #best({walk(2)}, {}, {{walk(2)}.}).",
        ":~ fare(F). [F@2] :~ walk(W). [W@1]",
        expect![[r#"
            0: its best answer set loses to another: the costs are 2 against 0 on level 1
            0: `bus` < `tram` fails for a pair of answer sets: the costs are 3 against 3 on level 2, then 1 against 0 on level 1
            0: `bus` <= the bound does not hold: the costs are 3 against 3 on level 2, then 1 against 0 on level 1
        "#]],
    );
}

#[test]
fn a_bound_on_a_decimal_is_read_as_a_number() {
    check_uncovered_explanation(
        "#modeh(hot). #modeb(heat(num_var(d))). d(X) :- heat(X).\n#pos(e, {hot}, {}, {heat(9.5).}).",
        "hot :- heat(V), V >= 10.5.",
        expect![[r#"
            0: the inclusion `hot` is missing: the nearest rule, `hot :- heat(V), V >= 10.5.`, fails at `9.5 >= 10.5`
        "#]],
    );
}

#[test]
fn explains_a_variable_limit_that_is_too_low() {
    check_unsatisfiable_explanation(
        "#modeh(parent(var(p))).\n#modeb(1, child(var(p), var(p)), (positive)).\n#maxv(1).
         #pos(ann, {parent(ann)}, {parent(bob)}, {child(bob, ann).}).",
        expect![[r#"
            0: with no rules, `ann` is uncovered: the inclusion `parent(ann)` is missing: no rule has it in its head
            4: no hypothesis in the space makes `parent(ann)` true in `ann`
            Give `ann` a penalty => 1
            Set `#maxv(2).` => 2
        "#]],
    );
}

#[test]
fn explains_a_missing_mode_in_each_dialect() {
    let examples = "#pos(a, {ok}, {}, {lit. warm.}).\r\n#pos(b, {}, {ok}, {lit.}).\r\n";
    check_unsatisfiable_explanation(
        &format!("#modeh(ok).\r\n#modeb(lit).\r\n{examples}"),
        expect![[r#"
        3: `a` includes `ok` and `b` excludes it, yet their contexts differ only in that `a` has `warm.`
        0: `b` can be covered with no rules, but then `a` is not: the inclusion `ok` is missing: no rule has it in its head
        1: `a` can be covered with `ok.`, but then `b` is not: the exclusion `ok` is derived by the hypothesis's `ok.`
        Give `a` a penalty => 1
        Give `b` a penalty => 2
        Add `#modeb(1, warm).` => 2
    "#]],
    );
    check_unsatisfiable_explanation(
        &format!("%! options: --opl\r\n#modeh(ok).\r\n#modeb(lit).\r\n{examples}"),
        expect![[r#"
            4: `a` includes `ok` and `b` excludes it, yet their contexts differ only in that `a` has `warm.`
            0: `b` can be covered with no rules, but then `a` is not: the inclusion `ok` is missing: no rule has it in its head
            2: `a` can be covered with `ok.`, but then `b` is not: the exclusion `ok` is derived by the hypothesis's `ok.`
            Give `a` a penalty => 1
            Give `b` a penalty => 1
            Add `#modeb(warm).` => 0
        "#]],
    );
}

#[test]
fn explains_a_body_limit_and_a_recall_that_are_too_low() {
    let examples = "#pos(both, {ok}, {}, {on(1). on(2).}). #pos(one, {}, {ok}, {on(1).}).
        #pos({}, {ok}, {on(2).}).";
    let modes = "#constant(n, 1..2). #modeh(ok). #modeb(RECALL, on(const(n)), (positive)).";
    check_unsatisfiable_explanation(
        &format!("%! options: -ml=1 -nc\n{}\n{examples}", modes.replace("RECALL", "2")),
        expect![[r#"
            0: `one`, the example on line 4 can be covered with no rules, but then `both` is not: the inclusion `ok` is missing: no rule has it in its head
            2: `both`, the example on line 4 can be covered with `ok :- on(1).`, but then `one` is not: the exclusion `ok` is derived by the hypothesis's `ok :- on(1).`
            Give `both` a penalty => 1
            Give `one` a penalty => 3
            Give the example on line 4 a penalty => 3
            Set the option `-ml=2` => 3
        "#]],
    );
    check_unsatisfiable_explanation(
        &format!("{}\n{examples}", modes.replace("RECALL", "1")),
        expect![[r#"
            0: `one`, the example on line 3 can be covered with no rules, but then `both` is not: the inclusion `ok` is missing: no rule has it in its head
            1: `both`, the example on line 3 can be covered with `ok :- on(1).`, but then `one` is not: the exclusion `ok` is derived by the hypothesis's `ok :- on(1).`
            Give `both` a penalty => 1
            Give `one` a penalty => 3
            Give the example on line 3 a penalty => 3
            Raise a recall: `#modeb(2, on(const(n)), (positive)).` => 3
        "#]],
    );
}

#[test]
fn explains_an_inconsistent_background_or_context() {
    check_unsatisfiable_explanation(
        "day.\nodd :- day, not odd.\n#modeh(p).\n#pos(e, {p}, {}).",
        expect![[r#"
        1: the background is inconsistent by itself: there is no answer set, since `day. odd :- day, not odd.` has none
        2: the background's `odd :- day, not odd.` is part of that
        Give `e` a penalty => 1
    "#]],
    );
    check_unsatisfiable_explanation(
        ":- wet(X), dry(X).\n#modeh(p).\n#pos(e, {p}, {}, {wet(1). dry(1).}).",
        expect![[r#"
            1: the context of `e` is inconsistent with the background: the background's constraint `:- wet(X), dry(X).` removes every answer set, as in `:- wet(1), dry(1).`
            Give `e` a penalty => 1
        "#]],
    );
}

#[test]
fn explains_a_negative_example_that_contradicts_a_positive_one() {
    check_unsatisfiable_explanation(
        "#modeh(p).\n#pos(yes, {p}, {}, {a. b.}).\n#neg(no, {}, {}, {b. a.}).",
        expect![[r#"
            0: with no rules, `no` is uncovered: the facts alone are an answer set that it forbids
            Give `no` a penalty => 2
        "#]],
    );
}

#[test]
fn a_vacuous_optimum_is_flagged() {
    let format_warning = |examples: &str| {
        let task = load_task(&format!("#modeh(p). #modeb(a).\n{examples}")).task;
        let best = learn_optimum(&task).unwrap();
        format_notes(ExplainedProgram::new(&task, &best.rules).check_vacuity(&best))
    };
    expect![[r#"
        1: the optimum is empty: the background alone covers the examples
    "#]]
    .assert_eq(&format_warning("#pos({}, {p}, {a.})."));
    expect![[r#"
        1: the optimum ignores every context: no rule reads what a context can change
    "#]]
    .assert_eq(&format_warning("#pos({p}, {}, {a.}). #pos({p}, {}, {})."));
    assert_eq!(format_warning("#pos({p}, {}, {a.}). #pos({}, {p}, {})."), "");
}

#[test]
fn an_exclusion_that_matches_an_inclusion_is_named() {
    check_unsatisfiable_explanation(
        "#modeh(at(var(cell))). #modeb(was(var(cell))).\n#pos(e1, {at(a)}, {at(_)}, {was(a).}).",
        expect![[r#"
            2: `e1` includes `at(a)`, which its exclusion `at(_)` matches: no answer set can extend it
            Give `e1` a penalty => 1
        "#]],
    );
    check_uncovered_explanation(
        "#const n = 2. #pos(e@1, {at(1..n)}, {at(1+1)}).",
        "",
        expect![[r#"
            1: the example includes `at(2)`, which its exclusion `at(1+1)` matches: no answer set can extend it
        "#]],
    );
}

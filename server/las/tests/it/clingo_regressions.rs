//! Regression tests for incorrect results caused by bugs in clingo.

use crate::*;

#[test]
fn only_the_optimal_answer_set_is_listed_for_weights_of_mixed_sign() {
    let weak_constraints =
        [("a", -1, 3), ("a", 1, 0), ("b", -1, 3), ("b", 1, 2), ("c", -1, 3), ("c", 1, 0)]
            .into_iter()
            .chain([("d", -2, 3), ("d", 1, 0), ("e", -2, 3), ("e", -1, 0)])
            .map(|(atom, weight, level)| format!(":~ {atom}. [{weight}@{level}, {atom}]\n"));
    let text = format!("{{ a; b; c; d; e }}. :- b, a.\n{}", weak_constraints.collect::<String>());
    let project = TestProject::new(&text).with_file("h.lp", "");
    let output = project
        .run_las("solve task.las --hypothesis h.lp --optimal --mode=all")
        .assert_exit_code(0)
        .stdout;
    assert!(output.contains("cost -6 0 2") && output.contains("a c d e"), "{output}");
    assert!(!output.contains("Answer set 2"), "{output}");
}

#[test]
fn a_disjunction_keeps_its_answer_set_in_every_mode() {
    let text = "d(1..2). 1 { p(X); q(X) } 1 :- d(X), b. b; p(X) :- d(X), q(X). q(X) :- d(X).
                :- not q(1). :- not p(1). #pos({}, {}).";
    let project = TestProject::new(text).with_file("h.lp", "");
    assert_eq!(
        project.run_las("test task.las --hypothesis h.lp --json").assert_exit_code(0).parse_json()
            ["score"],
        0
    );
    for mode in ["all", "brave", "cautious"] {
        let run = project
            .run_las(&format!("solve task.las --hypothesis h.lp --mode={mode}"))
            .assert_exit_code(0);
        assert!(run.stdout.contains("p(1) p(2) q(1) q(2)"), "{mode}: {}", run.stdout);
    }
}

#[test]
fn an_exclusion_with_arithmetic_on_an_anonymous_variable_is_a_located_error() {
    for term in ["|_|", "~_", "_+1"] {
        let run = TestProject::new(&format!("p(1).\n#pos({{}}, {{p({term})}})."))
            .run_las("learn task.las")
            .assert_exit_code(1);
        assert!(run.stderr.contains("task.las:2:"), "{term}: {}", run.stderr);
    }
}

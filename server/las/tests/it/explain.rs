//! `las explain`. The correctness of explanations is tested in `las-explain`.

use expect_test::expect;
use serde_json::json;

use crate::{NONTERMINATING_TASK, PETS_TASK, TestProject};

const FAMILY: &str = include_str!("../../../../editors/testdata/family.las");

#[test]
fn unsatisfiable_task_reports_conflict_and_relaxations() {
    let report = TestProject::new(FAMILY)
        .run_las("explain task.las --json")
        .assert_exit_code(3)
        .parse_json();
    assert_eq!(report["status"], "unsatisfiable");
    let (member, relaxation) = (&report["conflict"][0], &report["remedies"][0]);
    assert_eq!(
        json!([member["id"], member["file"], member["line"]]),
        json!(["ann", "task.las", 5])
    );
    assert_eq!(json!([relaxation["change"], relaxation["score"]]), json!(["#maxv(2).", 2]));
    assert_eq!(json!([report["complete"], report["minimal"]]), json!([true, true]));
}

#[test]
fn explains_each_rule_and_uncovered_example_of_optimum() {
    expect![[r#"
        Optimal: score 5, 1 rule
          barks(V1) :- pet(V1), not cat(V1).
              cost 3; needed for 1 example: `rex`

        `odd` (task.las:8) is uncovered, at a penalty of 2:
          - the inclusion `barks(kit)` is missing: the nearest rule, `barks(V1) :- pet(V1), not cat(V1).`, fails at `not cat(kit)` (task.las:2)
          - the best hypothesis that covers it scores 11 (6 more)
              barks(V1) :- pet(V1).
              % uncovered: `tom`

        The optimum is unique.
    "#]].assert_eq(&TestProject::new(PETS_TASK).run_las("explain task.las").assert_exit_code(0).stdout);
}

#[test]
fn selects_example_by_id_or_line() {
    let project = TestProject::new(PETS_TASK).with_file("h.lp", "barks(X) :- cat(X), X != rex.");
    expect![[r#"
        Not a solution: 1 rule
          barks(X) :- cat(X), X != rex.
              not in the space, cost 3
              - no `#modeb` allows `X != rex`

        `tom` (task.las:7) is uncovered, at a penalty of 9:
          - the exclusion `barks(tom)` is derived by the hypothesis's `barks(X) :- cat(X), X != rex.`, as `barks(tom) :- cat(tom), tom != rex.` (h.lp:1)
          - the best hypothesis that covers it scores 5
              barks(V1) :- pet(V1), not cat(V1).
              % uncovered: `odd`
    "#]].assert_eq(
        &project.run_las("explain task.las --example tom --hypothesis h.lp").assert_exit_code(0).stdout,
    );
    assert_eq!(
        project.run_las("explain task.las --example 6 --json").assert_exit_code(0).parse_json()["covered"]
            ["id"],
        "rex"
    );
    assert!(
        project
            .run_las("explain task.las --example fido")
            .assert_exit_code(2)
            .stderr
            .contains("`fido`")
    );
}

#[test]
fn explanation_reports_timeout() {
    let report = TestProject::new(NONTERMINATING_TASK)
        .run_las("explain task.las --timeout=0.3 --json")
        .assert_exit_code(4)
        .parse_json();
    assert_eq!(report["status"], "stopped");
    assert_ne!(report["complete"], true);
}

#[test]
fn sampled_contexts_do_not_prove_uniqueness() {
    let create_project = |count: usize| {
        let format_example = |index: usize| match index % 2 {
            0 => format!("#pos(e{index}, {{alarm}}, {{}}, {{ leak. tick({index}). }}).\n"),
            _ => format!("#pos(e{index}, {{}}, {{alarm}}, {{ tick({index}). }}).\n"),
        };
        let bias = "#modeh(alarm). #modeb(leak). #bias(\"penalty(1, head) :- in_head(X).\").\n";
        TestProject::new(&(bias.to_owned() + &(0..count).map(format_example).collect::<String>()))
    };
    assert!(
        create_project(20)
            .run_las("explain task.las")
            .assert_exit_code(0)
            .stdout
            .contains("All optima agree")
    );
    let stdout =
        create_project(1001).run_las("explain task.las --timeout=1000").assert_exit_code(4).stdout;
    assert!(stdout.contains("Incomplete") && !stdout.contains("All optima agree"), "{stdout}");
}

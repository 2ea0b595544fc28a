use expect_test::expect;
use serde_json::json;

use crate::*;

#[test]
fn plain_output_round_trips_through_las_test() {
    let project = TestProject::new(PETS_TASK);
    let learned = project.run_las("learn task.las").assert_exit_code(0);
    expect![[r#"
        barks(V1) :- pet(V1), not cat(V1).
        % Optimal: score 5 (cost 3, penalty 2); covers 2 of 3 examples; ILASP dialect
        % Uncovered: odd at task.las:8, penalty 2
    "#]]
    .assert_eq(&learned.stdout);
    assert_eq!(learned.stderr, "");
    let tested = project
        .run_with_input("test task.las --hypothesis - --json", &learned.stdout)
        .assert_exit_code(0)
        .parse_json();
    assert_eq!((&tested["status"], &tested["score"]), (&json!("tested"), &json!(5)));
}

#[test]
fn json_matches_documented_schema() {
    let mut report = TestProject::new(PETS_TASK)
        .run_las("learn task.las --json --search general")
        .assert_exit_code(0)
        .parse_json();
    // The statistics include times, which vary.
    report.as_object_mut().unwrap().remove("statistics").unwrap();
    expect![[r#"
        {
          "cause": null,
          "cost": 3,
          "dialect": "ilasp",
          "examples": 3,
          "learner": "las",
          "lower_bound": 5,
          "methods": [
            "general"
          ],
          "penalty": 2,
          "rules": [
            {
              "bytes": {
                "end": 74,
                "start": 50
              },
              "cost": 3,
              "file": "task.las",
              "line": 2,
              "text": "barks(V1) :- pet(V1), not cat(V1)."
            }
          ],
          "score": 5,
          "status": "optimal",
          "uncovered": [
            {
              "bytes": {
                "end": 239,
                "start": 209
              },
              "file": "task.las",
              "id": "odd",
              "line": 8,
              "penalty": 2
            }
          ],
          "warnings": []
        }"#]]
    .assert_eq(&format!("{report:#}"));
}

#[test]
fn statistics_name_each_declined_search() {
    let project = TestProject::new("1 ~ p :- not q.  1 ~ q :- not p.  #pos({p}, {}).");
    let report = project.run_las("learn task.las --json").assert_exit_code(0).parse_json();
    let statistics = &report["statistics"];
    assert_eq!(
        statistics["declined"],
        json!([
            { "method": "direct", "reason": "interacting_rules" },
            { "method": "levels", "reason": "not_only_weak_constraints" },
        ])
    );
    assert_eq!(statistics["candidate_count"], 2);
    assert!(statistics["work"]["repair"].as_u64() > Some(0), "{statistics}");
    assert!(statistics["phase_seconds"]["search"].is_f64(), "{statistics}");

    let plain = project.run_las("learn task.las").assert_exit_code(0).stdout;
    let with_statistics = project.run_las("learn task.las --stats").assert_exit_code(0).stdout;
    let added = with_statistics.strip_prefix(&plain).unwrap();
    assert!(added.lines().all(|line| line.starts_with("% ")), "{added}");
    assert!(
        added.contains("% direct search declined: a learned body can depend on a learned head\n")
    );
}

#[test]
fn files_and_standard_input_form_one_task() {
    let (bias, examples) = PETS_TASK.split_at(PETS_TASK.find("#pos").unwrap());
    let project = TestProject::new("%! with: more/*.lp\n").with_file("more/examples.lp", examples);
    let report =
        project.run_with_input("learn - task.las --json", bias).assert_exit_code(0).parse_json();
    let uncovered = &report["uncovered"][0];
    assert_eq!(Path::new(uncovered["file"].as_str().unwrap()), Path::new("more/examples.lp"));
    assert_eq!((&uncovered["line"], &report["rules"][0]["file"]), (&json!(3), &json!("<stdin>")));
}

#[test]
fn command_line_overrides_task_options() {
    let project = TestProject::new(&format!("%! options: -ml=1\n{PETS_TASK}"));
    assert_eq!(project.run_las("learn task.las --json").parse_json()["score"], 11);
    assert_eq!(project.run_las("learn -ml=2 task.las --json").parse_json()["score"], 5);
}

#[test]
fn best_flag_lists_alternatives_in_comments() {
    let project = TestProject::new("1 ~ p. 2 ~ p :- q. q. #pos({p}, {}).");
    expect![[r#"
        p.
        % Optimal: score 1 (cost 1, penalty 0); covers 1 of 1 example; ILASP dialect
        % Hypothesis 2: score 2 (cost 2, penalty 0)
        %   p :- q.
    "#]]
    .assert_eq(&project.run_las("learn task.las --best 2").assert_exit_code(0).stdout);
}

#[test]
fn each_failure_has_its_exit_code() {
    let project = TestProject::new("#modeh(p). #pos({q}, {}).")
        .with_file("bad.las", "p(X).")
        .with_file("cloud.las", b"LASF\0\0");
    let report = project.run_las("learn task.las --json").assert_exit_code(3).parse_json();
    assert_eq!((&report["status"], &report["score"]), (&json!("unsatisfiable"), &json!(null)));
    assert_eq!(
        project.run_las("learn bad.las --json").assert_exit_code(1).parse_json()["diagnostics"][0]
            ["code"],
        "unsafe-variable"
    );
    assert!(
        project.run_las("learn missing.las").assert_exit_code(2).stderr.contains("missing.las")
    );
    assert!(project.run_las("learn cloud.las").assert_exit_code(2).stderr.contains("LiDAR"));
    assert!(project.run_las("learn task.las -ml=x").assert_exit_code(2).stderr.contains("`-ml`"));
    project.run_las("learn task.las --no-such-flag").assert_exit_code(2);
}

#[test]
fn script_is_ignored_with_warning() {
    let project =
        TestProject::new(PETS_TASK).with_file("script.py", "#ilasp_script\nexit(1)\n#end.\n");
    let run = project.run_las("learn task.las script.py --json").assert_exit_code(0);
    assert_eq!(run.parse_json()["score"], 5);
    assert!(
        run.stderr.contains("`--timeout`, `--gap` or `--best`")
            && run.stderr.contains("script.py:1")
    );
}

#[test]
fn rules_outside_space_can_be_tested() {
    let project = TestProject::new(PETS_TASK)
        .with_file("h.lp", "barks(kit).\n7 ~ barks(tom).\n")
        .with_file("bad.lp", "p.\n#maxv(1).");
    let run = project.run_las("test task.las --hypothesis h.lp").assert_exit_code(0);
    expect![[r#"
        barks(kit).
        barks(tom).
        % Tested: no score, as an example without a penalty is uncovered; covers 1 of 3 examples; ILASP dialect
        % Uncovered: rex at task.las:6, must be covered
        % Uncovered: tom at task.las:7, penalty 9
    "#]].assert_eq(&run.stdout);
    assert!(run.stderr.contains("counts with cost 7, but is not in the space"), "{}", run.stderr);
    assert!(
        project
            .run_las("test task.las --hypothesis bad.lp")
            .assert_exit_code(1)
            .stderr
            .contains("bad.lp:2")
    );
}

#[test]
fn timeout_interrupts_grounding() {
    let project = TestProject::new(&format!("%! options: --timeout=0.2\n{NONTERMINATING_TASK}"));
    let report = project.run_las("learn task.las --json").assert_exit_code(4).parse_json();
    assert_eq!(
        (&report["status"], &report["cause"]),
        (&json!("stopped"), &json!("the time limit was reached"))
    );
}

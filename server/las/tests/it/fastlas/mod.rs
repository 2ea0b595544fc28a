mod objective;

use expect_test::expect;

use crate::*;

const BIAS: &str = "\
r(X) :- v(X).
#modeh(p).
#modeb(v(num_var(r))).
#modeb(not b).
#bias('penalty(1, head). penalty(1, body(X)) :- in_body(X). intermediate(X) :- in_head(X).').
#final_bias('penalty(2, X) :- intermediate(X).').
";

const EXAMPLES: &str = "\
#pos(warm, {p}, {}, {v(2.5).}).
#pos(cold, {}, {p}, {v(1).}).
#pos(odd@1, {p}, {}, {v(0).}).
";

fn create_project() -> TestProject {
    TestProject::new(&format!("{BIAS}{EXAMPLES}"))
}

#[test]
fn learned_hypothesis_has_same_score_in_las_test() {
    let project = create_project();
    let learned = project.run_las("learn task.las").assert_exit_code(0).stdout;
    expect![[r#"
        p :- v(V_0_r), V_0_r >= 2.5, r(V_0_r).
        % Optimal: score 6 (cost 5, penalty 1); covers 2 of 3 examples; FastLAS dialect
        % Uncovered: odd at task.las:9, penalty 1
    "#]]
    .assert_eq(&learned);
    for hypothesis in [&*learned, "p :- v(X), X >= 2.5."] {
        let run = project
            .run_with_input("test task.las --json --hypothesis -", hypothesis)
            .assert_exit_code(0);
        assert_eq!((&run.parse_json()["score"], &*run.stderr), (&6.into(), ""));
    }
}

#[test]
fn output_format_matches_fastlas() {
    let project = create_project();
    assert_eq!(
        project.run_las("fastlas --opl --threads 2 task.las").assert_exit_code(0).stdout,
        "p :- v(V_0_r), V_0_r >= 2.5.\n"
    );
    assert_eq!(
        project
            .run_las("fastlas --nopl --score-only --space-size task.las")
            .assert_exit_code(0)
            .stdout,
        "% SPACE SIZE: 1\n6"
    );
    let debug = project.run_las("fastlas --opl --debug task.las").assert_exit_code(0).stdout;
    expect![[r#"
        p :- v(V_0_r), V_0_r >= 2.5.


        {
          "Length": 5,
          "Noisy Example Penalty": 1,
          "Uncovered Examples": [odd ],
          "Final Semi-decomposable Representation": [penalty(2,p) ]
        }
    "#]]
    .assert_eq(debug.split_once("Solving...\n\n").unwrap().1);
}

#[test]
fn exit_codes_match_fastlas() {
    let project = TestProject::new("#pos({q}, {}).").with_file("bad.las", "p(");
    assert_eq!(
        project.run_las("fastlas --opl task.las").assert_exit_code(0).stdout,
        "UNSATISFIABLE"
    );
    project.run_las("fastlas --opl bad.las").assert_exit_code(1);
    project.run_las("fastlas --opl missing.las").assert_exit_code(255);
}

#[test]
fn prediction_reports_satisfying_and_violating_results() {
    let project = create_project().with_file("ask.las", "#predict(x, {p}, {}, {v(3). b.}).");
    assert_eq!(
        project.run_las("fastlas --opl --score-only task.las ask.las").assert_exit_code(0).stdout,
        "6;7"
    );
    let prediction = &project
        .run_las("learn --json task.las ask.las")
        .assert_exit_code(0)
        .parse_json()["prediction"];
    assert_eq!(
        (&prediction["satisfying"]["score"], &prediction["violating"]["score"]),
        (&6.into(), &7.into())
    );
}

#[test]
fn space_command_prints_description() {
    expect![[r#"
        % A rule has one of these heads, and any set of these body literals.
        % Rules: 36 (at most)

        % Heads
        %   p gives 1: p

        % Body literals
        %   v(num_var(r)) gives 1: v(V_0_r)
        %   not b gives 1: not b
        %   4 bounds on numeric variables

        % The examples support 1 candidate; an optimal hypothesis needs no other rule
        3 ~ p :- v(V_0_r), V_0_r >= 2.5, r(V_0_r).
    "#]]
    .assert_eq(&create_project().run_las("space task.las").assert_exit_code(0).stdout);
    assert_eq!(
        create_project()
            .run_las("space task.las --json --why p:-b")
            .assert_exit_code(0)
            .parse_json()["reasons"][0]["code"],
        "mode"
    );
}

#[test]
fn cache_persists_examples_and_newer_example_overrides() {
    let project = create_project()
        .with_file("none.las", BIAS)
        .with_file("newer.las", format!("{BIAS}#pos(cold, {{p}}, {{}}, {{v(1).}})."));
    let get_score = |file: &str| {
        let arguments =
            format!("fastlas --opl --score-only --read-cache cache --write-cache cache {file}");
        project.run_las(&arguments).assert_exit_code(0).stdout
    };
    assert_eq!(
        ["none.las", "task.las", "task.las", "none.las", "newer.las"].map(get_score),
        ["0", "6", "6", "6", "3"]
    );
}

#[test]
fn invalid_cache_file_is_neither_read_nor_overwritten() {
    let project = create_project().with_file("later", "% las-analyzer cache, version 2\n");
    assert!(
        project
            .run_las("fastlas task.las --read-cache later")
            .assert_exit_code(2)
            .stderr
            .contains("another version")
    );
    assert!(
        project
            .run_las("fastlas task.las --read-cache task.las")
            .assert_exit_code(2)
            .stderr
            .contains("did not write it")
    );
    project.run_las("fastlas task.las --write-cache task.las").assert_exit_code(2);
    assert!(std::fs::read_to_string(project.path().join("task.las")).unwrap().starts_with(BIAS));
}

#[cfg(unix)]
#[test]
fn cache_write_preserves_symlink_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = create_project();
    let [cache, link] = ["cache", "link"].map(|name| project.path().join(name));
    project.run_las("fastlas task.las --write-cache cache").assert_exit_code(0);
    std::fs::set_permissions(&cache, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&cache, &link).unwrap();
    project.run_las("fastlas task.las --write-cache link").assert_exit_code(0);
    assert!(link.is_symlink());
    assert_eq!(cache.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn binary_named_fastlas_works_as_external_learner() {
    let project = create_project();
    std::os::unix::fs::symlink(LAS, project.path().join("FastLAS")).unwrap();
    let mut command =
        project.build_command(LAS, &["learn", "--json", "--learner", "fastlas", "task.las"]);
    let report = CommandOutput::from_child(command.env("PATH", project.path()).spawn().unwrap())
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(
        (&report["learner"], &report["status"], &report["score"]),
        (&"fastlas".into(), &"tested".into(), &6.into())
    );
}

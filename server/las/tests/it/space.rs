use std::io::{BufRead, BufReader};

use expect_test::expect;

use crate::*;

#[test]
fn the_listing_the_count_and_the_json_agree() {
    let project = TestProject::new(PETS_TASK);
    let listing = project.run_las("space task.las -nc").assert_exit_code(0).stdout;
    expect![[r#"
        2 ~ barks(V1) :- pet(V1).
        2 ~ barks(V1) :- cat(V1).
        3 ~ barks(V1) :- pet(V1), cat(V1).
        3 ~ barks(V1) :- pet(V1), not cat(V1).
    "#]]
    .assert_eq(&listing);
    let count = listing.lines().count();
    assert_eq!(project.run_las("space task.las -nc --count").stdout, format!("{count}\n"));
    assert_eq!(project.run_las("space task.las -nc --count --json").parse_json()["count"], count);
    assert_eq!(
        project.run_las("space task.las -nc --json").parse_json()["rules"]
            .as_array()
            .unwrap()
            .len(),
        count
    );
    assert_eq!(TestProject::new(&listing).run_las("space task.las").stdout, listing);
    assert_eq!(TestProject::new("").run_las("space task.las --json").parse_json()["count"], 0);
}

#[test]
fn why_flag_reports_bias_violations() {
    let project = TestProject::new(PETS_TASK);
    let run_why = |rule| {
        CommandOutput::from_child(
            project.build_command(LAS, &["space", "task.las", "--why", rule]).spawn().unwrap(),
        )
    };
    let outputs = ["barks(X) :- cat(X)", "barks(X) :- cat(X), not pet(X)."]
        .map(|rule| run_why(rule).assert_exit_code(0).stdout);
    expect![[r#"
        In the space, at cost 2: barks(X) :- cat(X).
        Not in the space: barks(X) :- cat(X), not pet(X).
        - `not pet(X)` does not fit `#modeb(pet(var(pet)))`: it is only used positively (task.las:3)
    "#]]
    .assert_eq(&outputs.concat());
    run_why("barks(X :- cat(X).").assert_exit_code(1);
}

#[test]
fn large_space_is_streamed_and_broken_pipe_exits_without_error() {
    let project = TestProject::new("#constant(n, 1..200). #modeh(p). #modeb(q(const(n))).");
    let mut child = project.spawn_las("space task.las -ml=8 --max-rule-length=9");
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.starts_with("1 ~ "));
    assert_eq!(CommandOutput::from_child(child).assert_exit_code(0).stderr, "");
}

use expect_test::expect;
use serde_json::json;

use crate::*;

#[test]
fn errors_include_snippets() {
    let project = TestProject::new("q(\"é\"). p(X) :- q(_).\n#maxv(2)\n");
    expect![[r#"
        error[unsafe-variable]: unsafe variable `X`: it must occur in a positive body atom
         --> task.las:1:11
          |
        1 | q("é"). p(X) :- q(_).
          |           ^

        error[missing-dot]: expected `.` after this
         --> task.las:2:8
          |
        2 | #maxv(2)
          |        ^
          |
          = help: Insert `.`

        2 errors, 0 warnings; ILASP dialect
    "#]]
    .assert_eq(&project.run_las("check task.las").assert_exit_code(1).stdout);
}

#[test]
fn check_and_learn_report_same_errors() {
    let project = TestProject::new(
        "#include \"a.lp\".\n#brave_ordering(a, b).\n#pos(a@0, {}, {}, {v(2.5).}).",
    )
    .with_file("a.lp", "\n  #include \"task.las\".");
    let collect_errors = |arguments| {
        let diagnostics =
            project.run_las(arguments).assert_exit_code(1).parse_json()["diagnostics"].take();
        diagnostics
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["severity"] == "error")
            .cloned()
            .collect::<Vec<_>>()
    };
    let check_errors = collect_errors("check task.las --json");
    assert_eq!(check_errors, collect_errors("learn task.las --json"));
    let locations: Vec<_> = check_errors
        .iter()
        .map(|it| json!([it["file"], it["line"], it["column"], it["code"]]))
        .collect();
    expect![[r#"[["task.las",2,20,"unknown-example"],["task.las",3,8,"bad-penalty"],["task.las",3,22,"decimal-number"],["a.lp",2,12,"bad-include"]]"#]].assert_eq(&json!(locations).to_string());
}

#[test]
fn valid_task_passes_check() {
    assert_eq!(
        TestProject::new(PETS_TASK).run_las("check task.las").assert_exit_code(0).stdout,
        "0 errors, 0 warnings; ILASP dialect\n"
    );
}

#[test]
fn counting_the_space_enforces_the_memory_limit() {
    let project = TestProject::new(&format!(
        "{PETS_TASK}#bias(\"n(1..2147483647). :- head(p), not n(5).\")."
    ));
    let run = project.run_las("check task.las --memory-limit 100 --timeout=60").assert_exit_code(0);
    assert!(
        run.stdout.contains("space-unavailable") && run.stdout.contains("100 MB"),
        "{}",
        run.stdout
    );
}

#[test]
fn static_analysis_enforces_the_memory_limit() {
    let facts: String = (0..500_000).map(|number| format!("p{number}(X) :- q(X).\n")).collect();
    let result = TestProject::new(&facts)
        .run_las("check task.las --memory-limit 40 --json")
        .assert_exit_code(4)
        .parse_json();
    assert_eq!(result["cause"], "stopped: the memory limit of 40 MB was reached");
}

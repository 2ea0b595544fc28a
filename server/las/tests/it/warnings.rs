//! The warnings of `las learn`.

use serde_json::json;

use crate::*;

const MISSPELLED: &str = "\
#modeh(alarm).
#modeb(smoek).
#pos({alarm}, {}, {smoke.}).
#pos({}, {alarm}, {}).
";

fn list_warnings(run: &CommandOutput) -> Value {
    let report = run.parse_json();
    report["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["line"], it["code"]]))
        .collect()
}

#[test]
fn learning_shows_the_warnings_of_the_check() {
    let project = TestProject::new(MISSPELLED);
    let run = project.run_las("learn task.las").assert_exit_code(3);
    assert!(run.stderr.contains("warning[undefined-body-mode]"), "{}", run.stderr);
    let run = project.run_las("learn task.las --json").assert_exit_code(3);
    assert_eq!(list_warnings(&run), json!([[2, "undefined-body-mode"]]));
    assert_eq!(
        run.parse_json()["warnings"],
        project.run_las("check task.las --json").parse_json()["diagnostics"]
    );
}

#[test]
fn a_warning_that_the_worker_also_finds_is_shown_once() {
    let run = TestProject::new(&format!("#script (python)\n#end.\n{PETS_TASK}"))
        .run_las("learn task.las --json");
    assert_eq!(list_warnings(&run), json!([[1, "ignored-script"]]));
    assert_eq!(run.stderr.matches("warning[").count(), 1);
}

#[test]
fn suppressed_and_editor_only_warnings_are_omitted() {
    let task = format!("%! try: p(\n%! allow: undefined-body-mode\n#modeb(absent).\n{PETS_TASK}");
    let run = TestProject::new(&task).run_las("learn task.las --json").assert_exit_code(0);
    assert_eq!((list_warnings(&run), &*run.stderr), (json!([]), ""));
}

#[test]
fn a_warning_is_printed_before_learning_finishes() {
    let project = TestProject::new(&format!("{NONTERMINATING_TASK}#modeb(absent)."));
    let mut child = project.spawn_las("learn task.las --timeout=600");
    let mut first_line = String::new();
    let mut stderr = std::io::BufReader::new(child.stderr.take().unwrap());
    std::io::BufRead::read_line(&mut stderr, &mut first_line).unwrap();
    let is_running = child.try_wait().unwrap().is_none();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(is_running && first_line.contains("undefined-body-mode"), "{first_line}");
}

//! The empty or truncated output of a failed command is rejected as input.

use crate::*;

const TABLE: &str = "size,class\n1,a\n2,a\n3,a\n7,b\n8,b\n9,b\n";
const COMMANDS: &[&str] = &[
    "learn",
    "learn --weights",
    "test --hypothesis rules.lp",
    "explain",
    "eval",
    "solve --hypothesis rules.lp",
    "ilasp",
    "fastlas",
];

fn create_project() -> TestProject {
    TestProject::new(PETS_TASK).with_file("rules.lp", "p.").with_file("table.csv", TABLE)
}

#[track_caller]
fn check_rejected(run: CommandOutput, cause: &str) {
    assert!(run.exit_code != 0 && run.stderr.contains(cause), "{}{}", run.stdout, run.stderr);
    assert_eq!(run.stdout, "");
}

#[test]
fn an_empty_pipe_is_rejected_even_with_other_files() {
    let project = create_project();
    for command in COMMANDS.iter().chain(&["check", "space", "recommend"]) {
        for files in ["-", "task.las -"] {
            check_rejected(project.run_las(&format!("{command} {files}")), "<stdin> is empty");
        }
    }
    for arguments in [
        "test task.las --hypothesis -",
        "explain task.las --hypothesis -",
        "solve task.las --hypothesis -",
        "solve task.las --hypothesis rules.lp --context -",
    ] {
        check_rejected(project.run_las(arguments), "<stdin> is empty");
    }
    assert_eq!(project.run_las("fmt -").assert_exit_code(0).stdout, "");
}

#[cfg(unix)]
#[test]
fn an_empty_named_pipe_is_rejected_and_the_null_device_is_not() {
    let project = create_project();
    let script = "mkfifo pipe; $0 import absent.csv --target class > pipe & $0 learn task.las pipe";
    let run = CommandOutput::from_child(
        project.build_command("sh", &["-c", script, LAS]).spawn().unwrap(),
    );
    check_rejected(run, "pipe is empty");
    project.run_las("test task.las --hypothesis /dev/null").assert_exit_code(0);
}

#[test]
fn a_file_without_statements_is_rejected() {
    for text in ["", "\n", "% Imported fr"] {
        let project = create_project().with_file("empty.las", text);
        for command in COMMANDS {
            check_rejected(project.run_las(&format!("{command} empty.las")), "example");
        }
    }
}

#[test]
fn an_empty_file_is_rejected_only_if_the_task_has_no_examples() {
    let project = create_project()
        .with_file("empty.las", "")
        .with_file("modes.las", "#modeh(p).")
        .with_file("including.las", "#modeh(p). #include \"empty.las\".");
    for files in ["modes.las empty.las", "including.las"] {
        check_rejected(project.run_las(&format!("learn {files}")), "empty.las has no statements");
        project.run_las(&format!("fastlas {files}")).assert_exit_code(0);
    }
    project.run_las("learn modes.las").assert_exit_code(0);
    project.run_las("learn task.las empty.las").assert_exit_code(0);
}

#[test]
fn each_truncated_imported_task_is_rejected() {
    let project = create_project().with_file("including.las", "#include \"prefix.las\".");
    let task = project.run_las("import table.csv --target class").assert_exit_code(0).stdout;
    let line_ends = task.trim_end().match_indices('\n').map(|(index, _)| index + 1);
    for length in line_ends.chain([task.len() - 2]) {
        check_rejected(project.run_with_input("learn -", &task[..length]), "truncated");
    }
    let project = project.with_file("prefix.las", &task[..task.rfind("#pos").unwrap()]);
    for command in COMMANDS {
        for file in ["prefix.las", "including.las"] {
            check_rejected(project.run_las(&format!("{command} {file}")), "truncated");
        }
    }
}

#[test]
fn an_imported_task_may_be_edited_and_one_without_markers_still_loads() {
    let project = create_project();
    let task = project.run_las("import table.csv --target class").assert_exit_code(0).stdout;
    let lines: Vec<_> = task.lines().collect();
    let unmarked = format!(
        "% Imported from a table. Keep the `% column` comments: new rows are read by them.\n{}",
        lines[1..lines.len() - 1].join("\n")
    );
    let extended = format!("{task}#pos(more, {{}}, {{}}).\n");
    for (text, example_count) in [(unmarked, 6), (extended, 7)] {
        let report =
            project.run_with_input("learn - --json", &text).assert_exit_code(0).parse_json();
        assert_eq!(report["examples"], example_count);
    }
}

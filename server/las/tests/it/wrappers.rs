//! The flags that scripts pass to ILASP and FastLAS, and what they expect on standard error.

use crate::*;

const ALARM: &str = "\
#modeh(alarm). #modeb(smoke). #modeb(steam).
#pos({alarm}, {}, {smoke.}).
#pos({}, {alarm}, {}).
";

/// Returns the standard output of a run that succeeds with nothing on standard error.
#[track_caller]
fn run_and_assert_empty_stderr(project: &TestProject, arguments: &str) -> String {
    let run = project.run_las(arguments).assert_exit_code(0);
    assert_eq!(run.stderr, "", "{arguments}");
    run.stdout
}

#[test]
fn ilasp_accepts_the_flags_of_its_older_versions() {
    let project = TestProject::new(ALARM);
    for flags in ["-v=4", "-v 2i", "--2i --cached-rel=cache", "--version=2 -ni"] {
        let stdout = run_and_assert_empty_stderr(&project, &format!("ilasp -q {flags} task.las"));
        assert_eq!(stdout, "alarm :- smoke.\n\n");
    }
    for flags in ["--version=3 -ni", "-v=3", "-v 3"] {
        let stdout = run_and_assert_empty_stderr(&project, &format!("ilasp -q {flags} task.las"));
        assert_eq!(stdout, "alarm :- smoke.\n\n%% score = 2\n");
    }
}

#[test]
fn fastlas_accepts_old_and_abbreviated_flags() {
    let project = TestProject::new(ALARM);
    for flags in [
        "--solver=ASP",
        "--solver ASP",
        "--fl2",
        "--no --force --thr 2 --cat --delay",
        "--op --time=60 --write=cache --read cache",
        "--timeout 0",
        "--timeout=-1",
        "--file_name",
    ] {
        let stdout = run_and_assert_empty_stderr(&project, &format!("fastlas {flags} task.las"));
        assert_eq!(stdout, "alarm :- smoke.\n", "{flags}");
    }
    let expected = run_and_assert_empty_stderr(&project, "fastlas --debug task.las");
    assert_eq!(run_and_assert_empty_stderr(&project, "fastlas --d task.las"), expected);
    assert_eq!(run_and_assert_empty_stderr(&project, "fastlas --sc task.las"), "0");
}

#[test]
fn fastlas_rejects_an_ambiguous_prefix_and_a_replacement_of_its_programs() {
    let project = TestProject::new(ALARM);
    project.run_las("fastlas --s task.las").assert_exit_code(2);
    let run = project.run_las("fastlas --override-sat-suff=own.lp task.las").assert_exit_code(2);
    assert!(run.stderr.contains("only FastLAS itself has"));
}

#[test]
fn no_warning_reaches_standard_error() {
    let project = TestProject::new(&format!("{ALARM}#modeb(alarm).\n#script (python)\n#end.\n"));
    assert_ne!(project.run_las("learn --opl task.las").assert_exit_code(0).stderr, "");
    for command in ["ilasp", "ilasp -s", "ilasp -d", "fastlas", "fastlas --debug --space-size"] {
        run_and_assert_empty_stderr(&project, &format!("{command} task.las"));
    }
}

//! No output replaces an input, and a failed write leaves the existing file intact.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::*;

const TABLE: &str = "size,class\n1,a\n2,a\n3,a\n7,b\n8,b\n9,b\n";

fn create_project() -> TestProject {
    TestProject::new(&format!("#include \"parts/included.lp\".\n%! with: *.extra\n{PETS_TASK}"))
        .with_file("parts/included.lp", "#include \"empty.lp\".")
        .with_file("parts/empty.lp", "")
        .with_file("matched.extra", "pet(rex).")
        .with_file("test.las", "#include \"cases.lp\".")
        .with_file("cases.lp", "#pos(new, {barks(rex)}, {}).")
        .with_file("table.csv", TABLE)
}

fn read_files(project: &TestProject) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let directories = [project.path().to_owned(), project.path().join("parts")];
    let entries = directories.into_iter().flat_map(|directory| fs::read_dir(directory).unwrap());
    entries.map(|entry| entry.unwrap().path()).map(|it| (it.clone(), fs::read(it).ok())).collect()
}

/// Asserts that the command fails with `cause` before producing a result, and modifies no file.
#[track_caller]
fn check_rejected(project: &TestProject, arguments: &str, cause: &str) {
    let original_files = read_files(project);
    let run = project.run_las(arguments).assert_exit_code(2);
    assert!(run.stderr.contains(cause), "{arguments}: {}", run.stderr);
    assert_eq!((&*run.stdout, read_files(project)), ("", original_files), "{arguments}");
}

#[test]
fn a_curve_or_a_plot_cannot_overwrite_an_input() {
    let project = create_project();
    let inputs = ["task.las", "parts/../task.las", "parts/included.lp", "matched.extra"];
    for flag in ["--curve", "--plot"] {
        for input in inputs.into_iter().chain(["test.las", "cases.lp"]) {
            let arguments = format!("eval task.las --test test.las {flag} {input} --force");
            check_rejected(&project, &arguments, "would replace the input");
        }
    }
    project.run_las("import table.csv --target class -o imported.las").assert_exit_code(0);
    let arguments = "eval imported.las --test table.csv --curve table.csv --force";
    check_rejected(&project, arguments, "would replace the input");
}

#[test]
fn a_cache_cannot_overwrite_an_input_in_cache_format() {
    let project = create_project().with_file("bias.las", "#modeh(p). #include \"parts/empty.lp\".");
    check_rejected(&project, "fastlas bias.las --write-cache parts/empty.lp", "the input");
    project.run_las("fastlas bias.las --write-cache cache").assert_exit_code(0);
    check_rejected(&project, "fastlas bias.las cache --write-cache cache", "the input");
}

#[test]
fn two_outputs_do_not_share_a_file() {
    let arguments = "eval task.las --folds 2 --curve new --plot parts/../new --force";
    check_rejected(&create_project(), arguments, "also the output");
}

#[test]
fn an_unwritable_output_is_rejected_before_the_job() {
    let project = create_project().with_file("protected", "kept");
    let path = project.path().join("protected");
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path, permissions).unwrap();
    for (output, cause) in
        [("parts", "a directory"), ("absent/file", "does not exist"), ("protected", "read-only")]
    {
        check_rejected(
            &project,
            &format!("eval task.las --folds 2 --curve {output} --force"),
            cause,
        );
    }
    check_rejected(&project, "fastlas test.las --write-cache absent/file", "does not exist");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;

    use super::*;

    fn run_shell(project: &TestProject, script: &str) -> CommandOutput {
        CommandOutput::from_child(
            project.build_command("sh", &["-c", script, LAS]).spawn().unwrap(),
        )
    }

    #[test]
    fn a_link_to_an_input_or_another_output_is_rejected() {
        let project = create_project();
        let get_path = |name| project.path().join(name);
        symlink("parts/included.lp", get_path("symbolic")).unwrap();
        symlink("parts", get_path("directory")).unwrap();
        symlink("new", get_path("dangling")).unwrap();
        fs::hard_link(get_path("task.las"), get_path("hard")).unwrap();
        fs::hard_link(get_path("table.csv"), get_path("hard.csv")).unwrap();
        for output in ["symbolic", "directory/empty.lp", "hard"] {
            let arguments = format!("eval task.las --folds 2 --plot {output} --force");
            check_rejected(&project, &arguments, "would replace the input");
        }
        check_rejected(
            &project,
            "import table.csv --target class -o hard.csv --force",
            "the input",
        );
        let arguments = "eval task.las --folds 2 --curve new --plot dangling --force";
        check_rejected(&project, arguments, "also the output");
    }

    #[test]
    fn a_redirected_file_is_an_input_too() {
        let project = create_project();
        let original_files = read_files(&project);
        run_shell(&project, "$0 import - --target class -o table.csv --force < table.csv")
            .assert_exit_code(2);
        run_shell(&project, "$0 eval - --folds 2 --curve task.las --force < task.las")
            .assert_exit_code(2);
        assert_eq!(read_files(&project), original_files);
    }

    #[test]
    fn a_failed_import_leaves_the_existing_task_intact() {
        let project = create_project();
        let original_files = read_files(&project);
        let script =
            "trap '' XFSZ; ulimit -f 0; $0 import table.csv --target class -o task.las --force";
        assert!(
            run_shell(&project, script)
                .assert_exit_code(2)
                .stderr
                .contains("cannot write task.las")
        );
        assert_eq!(read_files(&project), original_files);
    }

    #[test]
    fn a_link_or_a_pipe_is_written_through() {
        let project = create_project();
        symlink("parts/new.las", project.path().join("link")).unwrap();
        let expected =
            project.run_las("import table.csv --target class").assert_exit_code(0).stdout;
        project.run_las("import table.csv --target class -o link --force").assert_exit_code(0);
        assert_eq!(fs::read_to_string(project.path().join("parts/new.las")).unwrap(), expected);
        let script = "mkfifo pipe; $0 import table.csv --target class -o pipe --force & \
                      cat pipe; wait; test -p pipe";
        assert_eq!(run_shell(&project, script).assert_exit_code(0).stdout, expected);
    }
}

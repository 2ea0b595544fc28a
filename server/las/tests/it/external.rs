//! `--learner ilasp`, with a shell script as a mock of ILASP.

use serde_json::json;

use crate::*;

impl TestProject {
    /// Starts `las learn --learner ilasp` with `script` as the only `ILASP` on the PATH.
    pub fn spawn_with_mock_ilasp(&self, script: &str, extra_arguments: &[&str]) -> Child {
        // If this process wrote the script, another test's fork could still hold it open for
        // writing.
        let install =
            "printf '#!/bin/sh\\nPATH=/usr/bin:/bin\\n%s\\n' \"$0\" > ILASP; chmod +x ILASP";
        assert!(self.build_command("sh", &["-c", install, script]).status().unwrap().success());
        let mut command =
            self.build_command(LAS, &["learn", "task.las", "--learner", "ilasp", "--json"]);
        command.args(extra_arguments).env("PATH", self.path()).spawn().unwrap()
    }
}

fn learn_with_mock(script: &str) -> CommandOutput {
    CommandOutput::from_child(TestProject::new(PETS_TASK).spawn_with_mock_ilasp(script, &[]))
}

#[test]
fn scores_hypothesis_in_version_3_and_4_formats() {
    let version_4 =
        "echo '%%%%%%'; echo '%% Total   : 0.4s'; echo 'barks(V1) :- not cat(V1); pet(V1).'; echo";
    let version_3 = "echo 'barks(V0) :- pet(V0), not cat(V0).'; echo '%% score = 1'; \
                     echo 'Pre-processing  : 0.01s'; echo 'Solve time      : 1.2s'; echo 'Total           : 1.21s'";
    for script in [version_4, version_3] {
        let report = learn_with_mock(script).assert_exit_code(0).parse_json();
        let actual = json!([
            report["status"],
            report["score"],
            report["uncovered"][0]["id"],
            report["rules"][0]["line"]
        ]);
        assert_eq!(actual, json!(["tested", 5, "odd", 2]));
    }
    assert_eq!(
        learn_with_mock("echo UNSATISFIABLE").assert_exit_code(3).parse_json()["learner"],
        "ilasp"
    );
}

#[test]
fn passes_concatenated_task_and_supported_flags() {
    let options = "%! options: -nc --gap=1 --version=2i --clingo=evil --cache-path evil\n";
    let project = TestProject::new(&format!("{options}a.\r\n#include \"b.lp\".\nc."))
        .with_file("b.lp", "b. % end");
    let script = "echo \"$@\" > arguments; for last; do :; done; cat \"$last\" > input";
    CommandOutput::from_child(
        project.spawn_with_mock_ilasp(script, &["-ml=4", "--timeout=60", "--clingo5"]),
    )
    .assert_exit_code(0);
    let read_file = |name| std::fs::read_to_string(project.path().join(name)).unwrap();
    assert_eq!(read_file("arguments"), "--version=2i -ml=4 -nc --clingo5 /dev/stdin\n");
    assert_eq!(read_file("input"), format!("{options}a.\nb. % end\n\nc.\n"));
}

#[test]
fn reports_cause_of_each_failure() {
    assert!(
        learn_with_mock("echo 'bad line 3' >&2; exit 1")
            .assert_exit_code(4)
            .stderr
            .contains("ILASP failed (exit status: 1): bad line 3")
    );
    assert!(
        learn_with_mock("echo 'Traceback (most recent call last):'")
            .assert_exit_code(4)
            .stderr
            .contains("other than a hypothesis")
    );
    let project = TestProject::new(PETS_TASK);
    let mut command = project.build_command(LAS, &["learn", "task.las", "--learner", "ilasp"]);
    assert!(
        CommandOutput::from_child(command.env("PATH", project.path()).spawn().unwrap())
            .assert_exit_code(2)
            .stderr
            .contains("no program `ILASP`")
    );
}

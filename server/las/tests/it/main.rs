//! Black-box tests of the built binary.

mod architecture;
mod check;
mod clingo_regressions;
mod completions;
mod decimals;
mod explain;
mod export;
#[cfg(unix)]
mod external;
mod fastlas;
mod files;
mod format;
mod ilasp;
mod json_keys;
mod learn;
mod limits;
mod lsp;
#[cfg(unix)]
mod manual;
mod outputs;
mod packaging;
mod pipes;
mod prefer;
#[cfg(target_os = "linux")]
mod processes;
mod safety;
mod space;
mod stress;
mod tables;
mod text;
mod warnings;
mod wrappers;

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const LAS: &str = env!("CARGO_BIN_EXE_las");

/// The optimal hypothesis costs 3, and leaves `odd`, on line 8, uncovered.
const PETS_TASK: &str = "\
pet(rex). pet(tom). pet(kit). cat(tom). cat(kit).
#modeh(barks(var(pet))).
#modeb(1, pet(var(pet)), (positive)).
#modeb(1, cat(var(pet))).
#maxv(1).
#pos(rex, {barks(rex)}, {}).
#pos(tom@9, {}, {barks(tom)}).
#pos(odd@2, {barks(kit)}, {}).
";

/// A task whose grounding does not terminate in practice, and whose memory use grows slowly.
const NONTERMINATING_TASK: &str = "\
n(1..2000).
:- n(A), n(B), n(C), n(D), A*B+C*D < 0.
#modeh(p).
#pos({p}, {}).
";

/// A temporary directory in which `las` runs.
struct TestProject(TempDir);

struct CommandOutput {
    exit_code: i32,
    stdout: String,
    stderr: String,
}

impl TestProject {
    /// Creates a project with `text` as `task.las`.
    fn new(text: &str) -> TestProject {
        TestProject(tempfile::tempdir().unwrap()).with_file("task.las", text)
    }

    fn with_file(self, name: &str, bytes: impl AsRef<[u8]>) -> TestProject {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn build_command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(self.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `arguments` are separated by spaces.
    fn spawn_las(&self, arguments: &str) -> Child {
        self.build_command(LAS, &arguments.split(' ').collect::<Vec<_>>()).spawn().unwrap()
    }

    fn run_las(&self, arguments: &str) -> CommandOutput {
        CommandOutput::from_child(self.spawn_las(arguments))
    }

    fn run_with_input(&self, arguments: &str, input: &str) -> CommandOutput {
        let mut child = self.spawn_las(arguments);
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        CommandOutput::from_child(child)
    }
}

impl CommandOutput {
    fn from_child(child: Child) -> CommandOutput {
        let output = child.wait_with_output().unwrap();
        let decode = |bytes| String::from_utf8(bytes).unwrap();
        CommandOutput {
            exit_code: output.status.code().unwrap(),
            stdout: decode(output.stdout),
            stderr: decode(output.stderr),
        }
    }

    #[track_caller]
    fn assert_exit_code(self, expected: i32) -> CommandOutput {
        assert_eq!(self.exit_code, expected, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

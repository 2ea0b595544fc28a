//! Runs each page's code blocks in order, in one directory that contains a copy of `examples/`. The
//! check depends on the block's language:
//!
//! - `las`: the block has no errors. With `file=NAME`, later commands can use the file.
//! - `console`: each `$` command prints the lines below it or, if there are none, succeeds.
//! - `json`, `jsonc`: the block's fields occur in the output of the last command.
//! - `python`: the script prints the lines of its last comment.
//! - `csv file=NAME`: that file starts with the block's text.
//! - `text`: the block is a diagram, and contains no command.
//!
//! Any other block needs `<!-- tested by FILE… -->` on the preceding line. That file must either
//! contain the block's commands or read the page.

use super::page::{CodeBlock, Page, list_files, read_file};
use crate::*;

/// `las-ide` generates this page, and tests that each example shows its diagnostic.
const GENERATED_PAGE: &str = "docs/diagnostics.md";

#[test]
fn each_block_of_the_manual_is_run() {
    std::thread::scope(|scope| {
        for page in Page::load_all().into_iter().filter(|page| page.path != GENERATED_PAGE) {
            scope.spawn(move || {
                let mut runner = BlockRunner::new();
                page.parse_blocks().iter().for_each(|block| runner.run_block(&page, block));
            });
        }
    });
}

#[test]
#[should_panic = "page.md:2: no test runs this block"]
fn untested_block_fails() {
    let page = Page { path: "page.md".into(), text: "Do this:\n```sh\nmake it\n```\n".into() };
    BlockRunner::new().run_block(&page, &page.parse_blocks()[0]);
}

/// Runs the code blocks of a page in a temporary home directory in which `las` is installed.
struct BlockRunner {
    home: TestProject,
    last_output: String,
}

impl BlockRunner {
    fn new() -> BlockRunner {
        let copy_file = |home: TestProject, name: &String| home.with_file(name, read_file(name));
        let home = list_files("examples").iter().fold(TestProject::new(""), copy_file);
        let bin_directory = home.path().join(".local/bin");
        std::fs::create_dir_all(&bin_directory).unwrap();
        std::os::unix::fs::symlink(LAS, bin_directory.join("las")).unwrap();
        BlockRunner { home, last_output: String::new() }
    }

    fn run_block(&mut self, page: &Page, block: &CodeBlock) {
        let CodeBlock { location, text, .. } = block;
        match (block.language, block.file) {
            _ if !block.test_files.is_empty() => assert_tested_elsewhere(page, block),
            ("las", file) => {
                let file = file.unwrap_or("block.las");
                self.write_file(file, text);
                self.run_command(location, &format!("las check {file}"), "");
            }
            ("console", _) => {
                assert!(text.starts_with("$ "), "{location}: it should start with a command");
                for entry in format!("\n{text}").split("\n$ ").skip(1) {
                    let (command, output) = entry.split_once('\n').unwrap_or((entry, ""));
                    self.run_command(location, command, output);
                }
            }
            ("json" | "jsonc", _) => {
                let code = text.lines().map(|line| line.split("// ").next().unwrap());
                let documented = serde_json::from_str(&code.collect::<String>()).expect(location);
                assert_fields(
                    location,
                    &documented,
                    &serde_json::from_str(&self.last_output).expect(location),
                );
            }
            ("python", _) => {
                self.write_file("block.py", text);
                let comment = text.lines().rev().map_while(|line| line.strip_prefix("# "));
                let output = comment.fold(String::new(), |rest, line| format!("{line}\n{rest}"));
                self.run_command(location, "python3 block.py", &output);
            }
            ("csv", Some(file)) => assert!(read_file(file).starts_with(text), "{location}"),
            ("text", _) if !text.lines().any(is_command) => {}
            _ => panic!("{location}: no test runs this block; {} says how to have it run", file!()),
        }
    }

    fn write_file(&self, file: &str, text: &str) {
        let path = self.home.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn run_command(&mut self, location: &str, command: &str, expected_output: &str) {
        // Python version managers need the real `HOME`, so only `~/` is replaced.
        let command = command.replace("~/", "\"$PWD\"/");
        let script = format!("set -o pipefail; PATH=$PWD/.local/bin:$PATH; {command}");
        let output = CommandOutput::from_child(
            self.home.build_command("bash", &["-c", &script]).spawn().unwrap(),
        );
        if expected_output.is_empty() {
            assert_eq!(
                output.exit_code, 0,
                "{location}: {command}\n{}{}",
                output.stdout, output.stderr
            );
        } else {
            assert_eq!(
                output.stdout.trim_end(),
                expected_output.trim_end(),
                "{location}\n{}",
                output.stderr
            );
        }
        self.last_output = output.stdout;
    }
}

fn is_command(line: &str) -> bool {
    ["$ ", "las ", "make ", "cargo ", "pip "].iter().any(|start| line.starts_with(start))
}

fn assert_tested_elsewhere(page: &Page, block: &CodeBlock) {
    let test_sources: String =
        block.test_files.iter().map(|test_file| read_file(test_file)).collect();
    for line in block.text.lines() {
        let command = line.split(" # ").next().unwrap().trim();
        let is_run = test_sources.contains(command) || test_sources.contains(&page.path);
        assert!(is_run, "{}: {:?} do not run `{command}`", block.location, block.test_files);
    }
}

/// Compares field names and JSON types, not values. A null or an empty list matches anything.
fn assert_fields(location: &str, documented: &Value, actual: &Value) {
    match (documented, actual) {
        (Value::Object(documented), Value::Object(actual)) => {
            for (name, value) in documented {
                let Some(actual) = actual.get(name) else {
                    panic!("{location}: `{name}` is not printed, only {actual:?}")
                };
                assert_fields(location, value, actual);
            }
        }
        (Value::Array(documented), Value::Array(actual)) => {
            documented
                .iter()
                .zip(actual)
                .for_each(|(documented, it)| assert_fields(location, documented, it));
        }
        (Value::Null, _) | (_, Value::Null) => {}
        _ => {
            let kind = std::mem::discriminant;
            assert_eq!(kind(documented), kind(actual), "{location}: {documented} against {actual}");
        }
    }
}

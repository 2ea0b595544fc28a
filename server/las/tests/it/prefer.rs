use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::TestProject;

const HOUSE: &str = include_str!("../../../../examples/house.las");
const TABLES: &str = include_str!("../../../../examples/tables.las");
const LETTERS: &str = include_str!("../../../../examples/letters.las");

/// A running `las elicit --json` process.
struct ElicitProcess(Child, BufReader<ChildStdout>);

impl ElicitProcess {
    fn start_dialogue(project: &TestProject, ask: &str) -> (ElicitProcess, Value) {
        let mut child = project.spawn_las(&format!("elicit task.las --json --ask {ask}"));
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut dialogue = ElicitProcess(child, output);
        let question = dialogue.read_event();
        (dialogue, question)
    }

    fn read_event(&mut self) -> Value {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn send_reply(&mut self, reply: Value) -> Value {
        writeln!(self.0.stdin.as_mut().unwrap(), "{reply}").unwrap();
        self.read_event()
    }

    fn finish_dialogue(mut self) -> Value {
        let done = self.send_reply(json!("done"));
        assert!(self.0.wait().unwrap().success());
        done
    }
}

fn read_task_file(project: &TestProject) -> Vec<u8> {
    std::fs::read(project.path().join("task.las")).unwrap()
}

#[test]
fn dialogue_produces_valid_task_with_same_weights() {
    let choices = [2, 3, 1].map(|number| json!({ "choose": number }));
    for (task, ask, replies) in [
        (HOUSE, "choice", &choices[..]),
        (TABLES, "improvement", &[json!({ "more": "at(X,Y), window(X,Y)" })][..]),
    ] {
        let project = TestProject::new(task);
        let (mut dialogue, mut question) = ElicitProcess::start_dialogue(&project, ask);
        assert_eq!(dialogue.send_reply(json!({ "choose": 9 }))["event"], "refused");
        assert_eq!(dialogue.send_reply(json!({ "dance": 1 }))["event"], "refused");
        for (reply, number) in replies.iter().zip(2..) {
            question = dialogue.send_reply(reply.clone());
            assert_eq!(question["number"], number);
        }
        let done = dialogue.finish_dialogue();
        assert_eq!(done["recommendations"][0]["atoms"], question["configurations"][0]["atoms"]);
        assert_eq!(
            project.run_las("check task.las --json").assert_exit_code(0).parse_json()["diagnostics"],
            json!([])
        );
        let fitted = project.run_las("learn task.las --json").assert_exit_code(0).parse_json();
        let rules = fitted["rules"].as_array().unwrap().iter().map(|rule| rule["text"].clone());
        assert!(rules.len() > 0);
        assert_eq!(done["rules"], rules.collect::<Value>());

        let printed = project.run_las("learn task.las").stdout;
        let project = project.with_file("weights.lp", printed);
        let tested = project
            .run_las("test task.las --hypothesis weights.lp --json")
            .assert_exit_code(0)
            .parse_json();
        assert_eq!(
            (&tested["score"], &tested["uncovered"]),
            (&fitted["score"], &fitted["uncovered"])
        );
        let given = project
            .run_las("recommend task.las --hypothesis weights.lp --json")
            .assert_exit_code(0)
            .parse_json();
        assert_eq!(given["recommendations"][0]["utility"], done["recommendations"][0]["utility"]);
    }
}

#[test]
fn concurrently_modified_file_is_not_overwritten() {
    let project = TestProject::new(HOUSE);
    let (mut dialogue, _) = ElicitProcess::start_dialogue(&project, "choice");
    let changed = format!("{HOUSE}% Someone else's line.\n");
    let project = project.with_file("task.las", &changed);
    let rejection = dialogue.send_reply(json!({ "choose": 2 }));
    assert!(rejection["message"].as_str().unwrap().contains("changed meanwhile"));
    assert_eq!(
        (dialogue.read_event()["number"].clone(), read_task_file(&project)),
        (json!(1), changed.clone().into())
    );
    assert_eq!(dialogue.send_reply(json!({ "choose": 2 }))["number"], 2);
    assert!(read_task_file(&project).starts_with(changed.as_bytes()));
    dialogue.finish_dialogue();
}

#[test]
fn replies_preserve_encoding_and_line_endings() {
    let windows = format!("\u{feff}{}% no final line end", HOUSE.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"% caf\xe9\n", HOUSE.as_bytes()].concat();
    for (bytes, line_end) in [(utf16, &b".\0\r\0\n\0"[..]), (latin1, b".\n")] {
        let project = TestProject::new("").with_file("task.las", &bytes);
        let run = project.run_with_input("elicit task.las", "2\n").assert_exit_code(0);
        assert!(run.stdout.contains("Question 2."), "{}", run.stdout);
        assert!(
            read_task_file(&project).starts_with(&bytes)
                && read_task_file(&project).ends_with(line_end)
        );
    }
}

#[test]
fn recommends_the_intended_strokes_for_an_unseen_bitmap() {
    let run = TestProject::new(LETTERS)
        .run_las("recommend task.las --example unseen")
        .assert_exit_code(0);
    for part in
        ["0 2 2 2 2 2 3 .", "stroke(2,2,2,across,5)", "stroke(4,2,5,across,5)", ":~ covered(X,Y)."]
    {
        assert!(run.stdout.contains(part), "{}", run.stdout);
    }
}

#[test]
fn reports_why_no_recommendation_exists() {
    let project = TestProject::new(&HOUSE.replace("budget(30)", "budget(3)"))
        .with_file("plain.las", "{ a }.");
    for command in ["recommend", "elicit"] {
        let run = project.run_las(&format!("{command} task.las")).assert_exit_code(3);
        assert!(run.stderr.contains("the nearest breaks `:- budget(B)"), "{}", run.stderr);
        assert!(
            project
                .run_las(&format!("{command} plain.las"))
                .assert_exit_code(1)
                .stderr
                .contains("no features")
        );
    }
    assert!(
        project
            .run_las("recommend task.las --example x")
            .assert_exit_code(2)
            .stderr
            .contains("no example")
    );
    project.run_las("elicit -").assert_exit_code(2);
}

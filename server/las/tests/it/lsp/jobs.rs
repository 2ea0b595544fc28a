use super::*;
use crate::{NONTERMINATING_TASK, PETS_TASK};

const RULE: &str = "barks(V1) :- pet(V1), not cat(V1).";

#[test]
fn client_without_plugin_receives_rules_and_uncovered_examples() {
    let mut editor = TestEditor::new(build_standard_params(), PETS_TASK);
    editor.execute_command("las.learn");
    let result = editor.wait_for_result();
    assert_eq!(
        (&result["status"], &result["score"], &result["version"]),
        (&json!("optimal"), &json!(5), &json!(1))
    );
    assert_eq!(result["rules"][0]["location"]["range"]["start"]["line"], 1);
    assert_eq!(
        editor.wait_for_diagnostic_codes(&["uncovered-example"])[0]["range"]["start"]["line"],
        7
    );
    assert!(editor.request_code_lenses().contains(&(1, format!("⇒ {RULE}"))));
    editor.client.wait_for_message("$/progress", |it| it["value"]["kind"] == "end").unwrap();

    editor.replace_text("pet(rex)", "\n\npet(rex)");
    let moved = editor.wait_for_diagnostic_codes(&["uncovered-example"]).remove(0);
    assert_eq!(moved["range"]["start"]["line"], 9);
    assert!(moved["message"].as_str().unwrap().contains("outdated"));
    assert!(editor.request_code_lenses().contains(&(3, format!("⇒ {RULE} (outdated)"))));
    editor.execute_command("las.clear");
    editor.wait_for_diagnostic_codes(&[]);
}

#[test]
fn decorations_are_updated_after_edits() {
    let mut editor = TestEditor::new(build_plugin_params(json!({})), PETS_TASK);
    editor.execute_command("las.learn");
    editor.wait_for_result();
    editor.replace_text("#pos(rex, {barks(rex)}, {}).\n", "");
    let decorations = editor.client.wait_for_message("las/marks", |it| it["version"] == 2).unwrap();
    assert_eq!((&decorations["outdated"], &decorations["covered"]), (&json!(true), &json!([5])));
    assert_eq!(decorations["uncovered"], json!([{ "line": 6, "id": "odd", "penalty": 2 }]));
    assert_eq!(decorations["rules"][0]["text"], RULE);
}

#[test]
fn uncovered_examples_are_never_capped() {
    let examples: String =
        (0..120).map(|index| format!("#pos(e{index}@1, {{p}}, {{}}).\n")).collect();
    let mut editor = TestEditor::new(build_minimal_params(), &format!("999 ~ p.\n{examples}"));
    editor.execute_command("las.learn");
    editor.wait_for_diagnostic_codes(&["uncovered-example"; 120]);
}

#[test]
fn a_hypothesis_is_tested_and_accepted() {
    let mut editor = TestEditor::new(build_standard_params(), PETS_TASK);
    let task = editor.buffer.uri.clone();
    assert!(editor.client.execute_command("las.accept", json!([task])).is_err());
    editor.client.execute_command("las.test", json!([task, { "text": RULE }])).unwrap();
    let result = editor.wait_for_result();
    assert_eq!((&result["status"], &result["score"]), (&json!("tested"), &json!(5)));

    for name in ["task.rules.lp", "task.rules-2.lp"] {
        editor.client.execute_command("las.accept", json!([task, "file"])).unwrap();
        assert_eq!(
            std::fs::read_to_string(editor.project.path().join(name)).unwrap(),
            format!("{RULE}\n")
        );
    }
    editor.execute_command("las.accept");
    let edit = editor.client.wait_for_message("workspace/applyEdit", |_| true).unwrap();
    editor.buffer.apply_edits(&edit["edit"]["changes"][&task]);
    assert_eq!(editor.buffer.text, format!("{PETS_TASK}\n% Learned rules\n{RULE}\n"));
}

#[test]
fn errors_and_crashes_fail_only_one_job() {
    let mut editor = TestEditor::new(build_minimal_params(), &format!("q(X).\n{PETS_TASK}"));
    editor.execute_command("las.learn");
    let result = editor.wait_for_result();
    assert_eq!(result["status"], "error");
    assert!(result["cause"].as_str().unwrap().contains("unsafe"));

    editor.replace_text("q(X).", "q(X/Y) :- X=-2147483647-1, Y=-1. :- q(0).");
    editor.execute_command("las.learn");
    assert!(editor.wait_for_result()["cause"].as_str().unwrap().contains("crashed"));

    editor.replace_text("q(X/Y) :- X=-2147483647-1, Y=-1. :- q(0).", "");
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["status"], "optimal");
}

#[test]
fn nonterminating_job_is_replaced_cancelled_or_timed_out() {
    let mut editor = TestEditor::new(build_standard_params(), NONTERMINATING_TASK);
    editor.execute_command("las.learn");
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["job"], 1);
    assert!(editor.request_code_lenses()[0].1.starts_with("Cancel"));
    editor
        .client
        .send_notification("window/workDoneProgress/cancel", json!({ "token": "las/job/2" }))
        .unwrap();
    let result = editor.wait_for_result();
    assert_eq!((&result["status"], &result["cause"]), (&json!("stopped"), &json!("cancelled")));

    editor
        .client
        .send_notification(
            "workspace/didChangeConfiguration",
            json!({ "settings": { "las": { "timeLimit": 0.1 } } }),
        )
        .unwrap();
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["cause"], "the time limit was reached");

    editor.execute_command("las.learn");
    editor
        .client
        .send_notification("textDocument/didClose", editor.buffer.build_document_params())
        .unwrap();
    assert_eq!(editor.wait_for_result()["status"], "stopped");
}

#[test]
fn learning_from_included_file_uses_root_task() {
    let (rest, examples) = PETS_TASK.split_at(PETS_TASK.find("#pos").unwrap());
    let project =
        TestProject::new(examples).with_file("main.las", format!("%! with: task.las\n{rest}"));
    let mut editor = TestEditor::with_project(build_minimal_params(), project, examples);
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["score"], 5);
    assert_eq!(
        editor.wait_for_diagnostic_codes(&["uncovered-example"])[0]["range"]["start"]["line"],
        2
    );
}

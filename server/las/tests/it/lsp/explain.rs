//! Explanations and automatic jobs, through standard LSP messages.

use super::*;
use crate::PETS_TASK;

const FAMILY: &str = include_str!("../../../../../editors/testdata/family.las");

impl TestEditor {
    /// Waits for a diagnostic of the current document version that has `code` and whose message
    /// contains `text`.
    fn wait_for_diagnostic(&mut self, code: &str, text: &str) -> Value {
        loop {
            let diagnostics = self.client.wait_for_diagnostics(&self.buffer).unwrap();
            let is_match =
                |it: &Value| it["code"] == code && it["message"].as_str().unwrap().contains(text);
            if let Some(diagnostic) = diagnostics.into_iter().find(is_match) {
                return diagnostic;
            }
        }
    }

    fn find_fix_edits(&mut self, diagnostic: &Value, title: &str) -> Option<Value> {
        let mut parameters = self.buffer.build_document_params();
        parameters["range"] = diagnostic["range"].clone();
        parameters["context"] = json!({ "diagnostics": [] });
        let actions = self.client.send_request("textDocument/codeAction", parameters).unwrap();
        let action = actions
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["title"].as_str().unwrap().starts_with(title))?;
        Some(action["arguments"][1]["changes"][&self.buffer.uri].clone())
    }

    fn save_buffer(&mut self) {
        self.client
            .send_notification("textDocument/didSave", self.buffer.build_document_params())
            .unwrap();
    }
}

#[test]
fn relaxation_is_offered_only_for_unchanged_text() {
    let mut parameters = build_standard_params();
    parameters["initializationOptions"] = json!({ "settings": { "live": "save" } });
    let mut editor = TestEditor::new(parameters, FAMILY);
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["status"], "unsatisfiable");
    editor.execute_command("las.explain");
    let conflict = editor.wait_for_diagnostic("no-solution", "no hypothesis covers `ann`");
    assert_eq!(conflict["range"]["start"]["line"], 4);
    let edits = editor.find_fix_edits(&conflict, "Set `#maxv(2).`").unwrap();
    editor.client.send_change(editor.buffer.apply_edits(&edits)).unwrap();
    assert_eq!(editor.find_fix_edits(&conflict, "Give"), None);

    editor.save_buffer();
    let result = editor.wait_for_result();
    assert_eq!([&result["live"], &result["score"]], [&json!(true), &json!(2)]);
}

#[test]
fn explains_uncovered_example_and_rules_of_declaration() {
    let mut editor = TestEditor::new(build_plugin_params(json!({})), PETS_TASK);
    editor.execute_command("las.learn");
    let diagnostic = editor.wait_for_diagnostic("uncovered-example", "fails at `not cat(kit)`");
    let arguments = json!([editor.buffer.uri, diagnostic["range"]["start"]]);
    let response = editor.client.execute_command("las.explain", arguments).unwrap();
    assert!(
        response["text"].as_str().unwrap().contains("that covers it scores 11 (6 more)"),
        "{response}"
    );

    editor.execute_command("las.explain");
    let hover = editor
        .client
        .send_request(
            "textDocument/hover",
            editor.buffer.build_position_params(PETS_TASK.find("#modeh").unwrap()),
        )
        .unwrap();
    assert!(hover.to_string().contains("needed for 1 example: `rex`"), "{hover}");
}

#[test]
fn quick_fix_inserts_distinguishing_example() {
    let text = "#modeh(p). #modeb(a, (positive)). #modeb(b, (positive)).
        #pos({p}, {}, {a. b.}). #pos({}, {p}, {}). #pos({}, {}, {a.}).";
    let mut editor = TestEditor::new(build_standard_params(), text);
    editor.execute_command("las.learn");
    let first = editor.wait_for_result()["rules"][0]["text"].clone();
    editor.execute_command("las.explain");
    let tie = editor.wait_for_diagnostic("ambiguous-optimum", "score the same");
    let edits = editor.find_fix_edits(&tie, "Prefer the other rules").unwrap();
    editor.client.send_change(editor.buffer.apply_edits(&edits)).unwrap();
    editor.execute_command("las.learn");
    let result = editor.wait_for_result();
    assert!(result["score"] == 2 && result["rules"][0]["text"] != first, "{result}");
}

#[test]
fn relearns_on_edit_only_with_type_trigger() {
    let mut editor = TestEditor::new(build_plugin_params(json!({ "live": "type" })), PETS_TASK);
    editor.replace_text("odd@2", "odd@1");
    let result = editor.wait_for_result();
    assert_eq!([&result["version"], &result["score"]], [2, 4]);

    let mut editor = TestEditor::new(build_plugin_params(json!({ "live": "request" })), PETS_TASK);
    editor.execute_command("las.learn");
    editor.wait_for_result();
    editor.replace_text("odd@2", "odd@1");
    editor.save_buffer();
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["live"], false);
}

//! The server uses only the capabilities that the client declares.

use super::*;
use crate::PETS_TASK;

const TASK_WITH_TYPO: &str = "name(a). p :- nmae(_).";

fn build_capable_params() -> Value {
    json!({ "capabilities": {
        "textDocument": {
            "hover": { "contentFormat": ["markdown", "plaintext"] },
            "rename": { "prepareSupport": true },
            "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } } },
        },
        "workspace": {
            "applyEdit": true,
            "workspaceEdit": { "documentChanges": true },
            "semanticTokens": { "refreshSupport": true },
        },
    } })
}

impl TestEditor {
    fn request_at(&mut self, method: &str, text: &str) -> Value {
        let offset = self.buffer.text.find(text).unwrap();
        self.client
            .send_request(
                &format!("textDocument/{method}"),
                self.buffer.build_position_params(offset),
            )
            .unwrap()
    }

    fn request_code_actions(&mut self, only: Value) -> Vec<Value> {
        let mut parameters = self.buffer.build_document_params();
        parameters["range"] = self.buffer.to_lsp_range(0..self.buffer.text.len());
        parameters["context"] = json!({ "diagnostics": [], "only": only });
        let actions = self.client.send_request("textDocument/codeAction", parameters).unwrap();
        serde_json::from_value(actions).unwrap()
    }
}

#[test]
fn provider_options_require_client_capability() {
    let [minimal, capable] = [build_minimal_params(), build_capable_params()]
        .map(|it| TestEditor::new(it, "").client.capabilities.clone());
    assert_eq!([&minimal["renameProvider"], &minimal["codeActionProvider"]], [true, true]);
    assert_eq!(capable["renameProvider"]["prepareProvider"], true);
    assert_eq!(capable["codeActionProvider"]["codeActionKinds"][0], "quickfix");
}

#[test]
fn hover_uses_preferred_content_format() {
    let request_hover = |parameters| {
        TestEditor::new(parameters, "% ```las\np(2**3).").request_at("hover", "p(")["contents"]
            .take()
    };
    assert!(
        request_hover(build_capable_params())["value"]
            .as_str()
            .unwrap()
            .starts_with("**Background predicate**")
    );
    let mut plain = build_capable_params();
    plain["capabilities"]["textDocument"]["hover"]["contentFormat"] =
        json!(["plaintext", "markdown"]);
    let value = "Background predicate `p/1`\n\n% ```las\np(2**3).\n\n1 in the background";
    assert_eq!(request_hover(plain), json!({ "kind": "plaintext", "value": value }));
}

#[test]
fn symbol_and_completion_kinds_are_from_initial_lsp_version() {
    let mut editor = TestEditor::new(build_minimal_params(), PETS_TASK);
    let symbols = editor.request_at("documentSymbol", "");
    let completions = editor.request_at("completion", "rex)")["items"].take();
    for items in [symbols, completions] {
        let kinds = items.as_array().unwrap().iter().map(|it| it["kind"].as_u64().unwrap());
        assert!(kinds.max().unwrap() <= 18, "{items}");
    }
}

#[test]
fn active_parameter_is_in_range() {
    let help =
        TestEditor::new(build_minimal_params(), "#maxv(1, 2).").request_at("signatureHelp", ")");
    assert_eq!(help["signatures"][0]["parameters"].as_array().unwrap().len(), 1);
    assert_eq!(help["activeParameter"], 0);
}

#[test]
fn workspace_edit_includes_document_version() {
    let mut editor = TestEditor::new(build_capable_params(), TASK_WITH_TYPO);
    editor.replace_text("(a)", "(b)");
    let fix = editor.request_code_actions(Value::Null).remove(0);
    let change = &fix["edit"]["documentChanges"][0];
    assert_eq!(change["textDocument"], json!({ "uri": editor.buffer.uri, "version": 2 }));
    assert_eq!([&fix["edit"]["changes"], &fix["isPreferred"]], [&Value::Null; 2]);
    editor.buffer.apply_edits(&change["edits"]);
    assert_eq!(editor.buffer.text, "name(b). p :- name(_).");
}

#[test]
fn action_kind_filter_matches_whole_segments() {
    let mut editor =
        TestEditor::new(build_capable_params(), &format!("% ILASP -ml=2\n{TASK_WITH_TYPO}"));
    let mut count_actions = |only| editor.request_code_actions(json!([only])).len();
    assert_eq!(
        [count_actions("refactor"), count_actions("refactor.re"), count_actions("quick")],
        [1, 0, 0]
    );
}

#[test]
fn semantic_tokens_refresh_after_edit_in_other_file() {
    let text = "#include \"modes.las\". p.";
    let mut editor = TestEditor::with_project(
        build_capable_params(),
        TestProject::new(text).with_file("modes.las", ""),
        text,
    );
    let mut modes = Buffer::new(to_uri(&editor.project.path().join("modes.las")), "");
    editor.client.open_document(&modes).unwrap();
    editor.client.send_change(modes.replace_range(0..0, "#modeh(p).")).unwrap();
    editor.client.wait_for_message("workspace/semanticTokens/refresh", |_| true).unwrap();
}

#[test]
fn every_code_lens_uses_registered_command() {
    let mut editor = TestEditor::new(build_standard_params(), PETS_TASK);
    editor.execute_command("las.learn");
    editor.wait_for_result();
    let commands = editor.client.capabilities["executeCommandProvider"]["commands"].clone();
    for lens in editor.request_at("codeLens", "").as_array().unwrap() {
        assert!(commands.as_array().unwrap().contains(&lens["command"]["command"]), "{lens}");
    }
}

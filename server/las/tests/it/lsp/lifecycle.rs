//! Startup, shutdown, cancellation and error codes.

use super::*;
use crate::{NONTERMINATING_TASK, PETS_TASK};

fn request_error_code(editor: &mut TestEditor, method: &str, parameters: Value) -> Value {
    let id = editor.client.start_request(method, parameters).unwrap();
    editor.client.wait_for_response(id).unwrap()["error"]["code"].take()
}

#[test]
fn exit_without_shutdown_is_a_failure() {
    let mut editor = TestEditor::new(build_minimal_params(), PETS_TASK);
    editor.client.send_notification("exit", Value::Null).unwrap();
    assert_eq!(editor.client.wait_for_exit().unwrap().code(), Some(1));
}

#[test]
fn errors_use_lsp_error_codes() {
    let mut editor = TestEditor::new(build_minimal_params(), PETS_TASK);
    let uri = editor.buffer.uri.clone();
    for (name, code) in [("las.dance", -32602), ("las.test", -32602), ("las.accept", -32803)] {
        let command = json!({ "command": name, "arguments": [uri] });
        assert_eq!(
            request_error_code(&mut editor, "workspace/executeCommand", command),
            code,
            "{name}"
        );
    }
    assert_eq!(request_error_code(&mut editor, "las/dance", json!({})), -32601);
    assert_eq!(request_error_code(&mut editor, "initialize", build_minimal_params()), -32600);
    editor.client.send_request("shutdown", Value::Null).unwrap();
    assert_eq!(request_error_code(&mut editor, "workspace/symbol", json!({ "query": "" })), -32600);
}

#[test]
fn server_exits_at_end_of_input_with_pending_request() {
    let mut editor = TestEditor::new(build_standard_params(), PETS_TASK);
    let arguments = json!([editor.buffer.uri, { "changes": {} }]);
    let command = json!({ "command": "las.applyEdit", "arguments": arguments });
    editor.client.start_request("workspace/executeCommand", command).unwrap();
    assert_eq!(editor.client.close_input().unwrap().code(), Some(1));
}

#[cfg(unix)]
#[test]
fn server_exits_with_parent_process() {
    use std::process::{Command, Stdio};
    let mut parent = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let mut editor =
        TestEditor::new(json!({ "capabilities": {}, "processId": parent.id() }), PETS_TASK);
    parent.wait().unwrap();
    assert_eq!(editor.client.wait_for_exit().unwrap().code(), Some(1));
}

#[test]
fn cancelling_a_command_stops_its_worker() {
    let mut editor = TestEditor::new(
        build_plugin_params(json!({ "explain": { "timeLimit": 0 } })),
        NONTERMINATING_TASK,
    );
    let command = json!({ "command": "las.explain", "arguments": [editor.buffer.uri] });
    let id = editor.client.start_request("workspace/executeCommand", command).unwrap();
    editor.client.wait_for_message("$/progress", |it| it["value"]["kind"] == "begin").unwrap();
    editor.client.send_notification("$/cancelRequest", json!({ "id": id })).unwrap();
    assert_eq!(editor.client.wait_for_response(id).unwrap()["error"]["code"], -32800);
    editor.client.wait_for_message("$/progress", |it| it["value"]["kind"] == "end").unwrap();
}

#[test]
fn a_progress_token_cancels_only_its_own_explanation() {
    let mut editor = TestEditor::new(
        build_plugin_params(json!({ "explain": { "timeLimit": 0.5 } })),
        NONTERMINATING_TASK,
    );
    let command = json!({ "command": "las.explain", "arguments": [editor.buffer.uri] });
    let id = editor.client.start_request("workspace/executeCommand", command).unwrap();
    let other = json!({ "token": "las/explain/99" });
    editor.client.send_notification("window/workDoneProgress/cancel", other).unwrap();
    let reply = editor.client.wait_for_response(id).unwrap().to_string();
    assert!(reply.contains("time limit"), "{reply}");
}

#[test]
fn invalid_unicode_does_not_terminate_server() {
    let mut editor = TestEditor::new(build_minimal_params(), "");
    let change = editor.buffer.replace_range(0..0, "% HALF LATIN\np(X).");
    let message = json!({ "jsonrpc": "2.0", "method": "textDocument/didChange", "params": change });
    let message = message.to_string().replace("HALF", r"\ud83d");
    let (before, after) = message.split_once("LATIN").unwrap();
    editor.client.write_message(&[before.as_bytes(), b"\xe9", after.as_bytes()].concat()).unwrap();
    editor.wait_for_diagnostic_codes(&["unsafe-variable"]);
}

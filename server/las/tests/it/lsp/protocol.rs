use super::*;
use crate::PETS_TASK;

#[test]
fn minimal_client_gets_diagnostics_and_fixes_for_untitled_buffer() {
    let mut client = Client::start_server(
        LAS.as_ref(),
        json!({ "capabilities": { "workspace": { "applyEdit": true } } }),
    )
    .unwrap();
    let mut buffer = Buffer::new("untitled:Untitled-1", "name(\"😀\"). p :- nmae(_).");
    client.open_document(&buffer).unwrap();
    let diagnostic = client.wait_for_diagnostics(&buffer).unwrap().remove(0);
    assert_eq!(diagnostic["range"]["start"]["character"], 17);

    let mut parameters = buffer.build_document_params();
    (parameters["range"], parameters["context"]) =
        (diagnostic["range"].clone(), json!({ "diagnostics": [] }));
    let fix = client.send_request("textDocument/codeAction", parameters).unwrap()[0].take();
    client.execute_command(fix["command"].as_str().unwrap(), fix["arguments"].clone()).unwrap();
    let edit = client.wait_for_message("workspace/applyEdit", |_| true).unwrap();
    client
        .send_change(buffer.apply_edits(&edit["edit"]["changes"]["untitled:Untitled-1"]))
        .unwrap();
    assert_eq!(buffer.text, "name(\"😀\"). p :- name(_).");
    assert!(client.wait_for_diagnostics(&buffer).unwrap().is_empty());
    assert!(client.stop_server().unwrap().success());
}

#[test]
fn positions_use_utf8_if_client_supports_it() {
    let parameters =
        json!({ "capabilities": { "general": { "positionEncodings": ["utf-16", "utf-8"] } } });
    let mut editor = TestEditor::new(parameters, "q(\"😀\"). p(X).");
    assert_eq!(editor.client.capabilities["positionEncoding"], "utf-8");
    assert_eq!(
        editor.wait_for_diagnostic_codes(&["unsafe-variable"])[0]["range"]["start"]["character"],
        13
    );
}

#[test]
fn every_version_gets_diagnostics_even_if_nothing_changed() {
    let mut editor = TestEditor::new(build_minimal_params(), PETS_TASK);
    editor.wait_for_diagnostic_codes(&[]);
    editor.replace_text("rex", "rex");
    editor.wait_for_diagnostic_codes(&[]);
}

#[test]
fn every_request_returns_a_result() {
    let mut editor = TestEditor::new(
        build_minimal_params(),
        &format!("%! with: task.las\n% a\n% b\n{PETS_TASK}p:-pet( rex)."),
    );
    let offset = editor.buffer.text.rfind("pet(").unwrap() + 4;
    for method in las_lsp_client::REQUESTS {
        let offset = if *method == "signatureHelp" { offset } else { offset - 1 };
        let parameters = editor.buffer.build_generic_params(offset, 0..editor.buffer.text.len());
        let response =
            editor.client.send_request(&format!("textDocument/{method}"), parameters).unwrap();
        assert!(!response.is_null() && response != json!([]), "{method}");
    }
    let mut send_request = |method| {
        editor.client.send_request(method, editor.buffer.build_position_params(offset)).unwrap()
    };
    assert_eq!(send_request("textDocument/signatureHelp")["signatures"][0]["label"], "pet(pet)");
    assert_eq!(send_request("textDocument/completion")["items"][0]["label"], "kit");
    let symbols =
        editor.client.send_request("workspace/symbol", json!({ "query": "bark" })).unwrap();
    assert_eq!(symbols[0]["name"], "barks/1");
}

#[test]
fn frequent_name_is_fully_renamed_but_references_are_truncated() {
    let mut editor = TestEditor::new(build_minimal_params(), &"p(a). % é\r\np(1).".repeat(5001));
    let mut send_request = |method| {
        editor.client.send_request(method, editor.buffer.build_generic_params(0, 0..0)).unwrap()
    };
    assert_eq!(send_request("textDocument/references").as_array().unwrap().len(), 10_000);
    assert_eq!(send_request("textDocument/definition").as_array().unwrap().len(), 1000);
    let edits = send_request("textDocument/rename")["changes"][&editor.buffer.uri].take();
    assert_eq!(edits.as_array().unwrap().len(), 5001);
    let renamed = editor.buffer.text.replace("p(", "renamed(");
    editor.buffer.apply_edits(&edits);
    assert!(editor.buffer.text == renamed);
    let message = editor.client.wait_for_message("window/showMessage", |_| true).unwrap();
    assert_eq!(message["message"], "Showing the first 10,000 of 10,002 references.");
}

#[test]
fn a_request_can_be_cancelled() {
    let nonterminating_task = "#modeh(p). #bias(\"n(0). n(X+1) :- n(X). :- n(-1), head(p).\").";
    let mut editor = TestEditor::new(build_minimal_params(), nonterminating_task);
    let command = json!({ "command": "las.previewSpace", "arguments": [editor.buffer.uri] });
    let id = editor.client.start_request("workspace/executeCommand", command).unwrap();
    editor.client.send_notification("$/cancelRequest", json!({ "id": id })).unwrap();
    assert_eq!(editor.client.wait_for_response(id).unwrap()["error"]["code"], -32800);
}

#[test]
fn settings_disable_diagnostics_and_invalid_settings_are_reported() {
    let mut editor = TestEditor::new(build_minimal_params(), "p :- q(X).");
    editor.wait_for_diagnostic_codes(&["singleton-variable"]);
    let send_settings = |editor: &mut TestEditor, settings: Value| {
        editor
            .client
            .send_notification(
                "workspace/didChangeConfiguration",
                json!({ "settings": { "las": settings } }),
            )
            .unwrap();
    };
    send_settings(&mut editor, json!({ "diagnostics": { "disabled": ["singleton-variable"] } }));
    editor.wait_for_diagnostic_codes(&[]);
    send_settings(&mut editor, json!({ "threads": "many" }));
    let message = editor.client.wait_for_message("window/showMessage", |_| true).unwrap();
    assert!(message["message"].as_str().unwrap().contains("not applied"));
}

#[test]
fn included_files_are_watched_and_get_their_own_diagnostics() {
    let text = "#include \"facts.las\". #modeh(p). #modeb(wet). #pos({p}, {}).";
    let mut editor = TestEditor::with_project(
        build_minimal_params(),
        TestProject::new(text).with_file("facts.las", "wet."),
        text,
    );
    editor.wait_for_diagnostic_codes(&[]);
    let path = editor.project.path().join("facts.las").canonicalize().unwrap();
    std::fs::write(&path, "dry(X).").unwrap();
    let changes = json!({ "changes": [{ "uri": to_uri(&path), "type": 2 }] });
    editor.client.send_notification("workspace/didChangeWatchedFiles", changes).unwrap();
    editor.wait_for_diagnostic_codes(&["undefined-body-mode"]);
    let wait_for_published = |editor: &mut TestEditor| {
        editor
            .client
            .wait_for_message("textDocument/publishDiagnostics", |it| it["uri"] == to_uri(&path))
            .unwrap()
    };
    assert_eq!(wait_for_published(&mut editor)["diagnostics"][0]["code"], "unsafe-variable");
    editor
        .client
        .send_notification("textDocument/didClose", editor.buffer.build_document_params())
        .unwrap();
    assert_eq!(wait_for_published(&mut editor)["diagnostics"], json!([]));
}

#[test]
fn well_log_gets_one_diagnostic() {
    let mut editor =
        TestEditor::new(build_minimal_params(), "~VERSION INFORMATION\n VERS. 2.0 : CWLS\n");
    assert_eq!(editor.wait_for_diagnostic_codes(&["not-a-task"])[0]["severity"], 3);
}

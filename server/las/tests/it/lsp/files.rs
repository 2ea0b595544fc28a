//! URIs, workspace directories, and files with several paths.

use super::*;
use crate::PETS_TASK;

#[test]
fn file_included_by_non_canonical_path_gets_diagnostics() {
    let (rest, examples) = PETS_TASK.split_at(PETS_TASK.find("#pos").unwrap());
    let main = format!("#include \"data/../task.las\".\n{rest}");
    let project = TestProject::new(examples).with_file("main.las", main);
    std::fs::create_dir(project.path().join("data")).unwrap();
    let mut editor = TestEditor::with_project(build_standard_params(), project, examples);
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["uncovered"][0]["location"]["uri"], editor.buffer.uri);
    assert_eq!(
        editor.wait_for_diagnostic_codes(&["uncovered-example"])[0]["range"]["start"]["line"],
        2
    );
    let position = json!({ "position": { "line": 0, "character": 0 } });
    editor.client.execute_command("las.solve", json!([editor.buffer.uri, position])).unwrap();
}

#[test]
fn diagnostics_move_to_uri_of_opened_file() {
    let text = "#include \"part.las\".";
    let mut editor = TestEditor::with_project(
        build_minimal_params(),
        TestProject::new(text).with_file("part.las", "p(X)."),
        text,
    );
    let closed = to_uri(&editor.project.path().join("part.las").canonicalize().unwrap());
    let count = |client: &mut Client| {
        let published =
            client.wait_for_message("textDocument/publishDiagnostics", |it| it["uri"] == closed);
        published.unwrap()["diagnostics"].as_array().unwrap().len()
    };
    assert_eq!(count(&mut editor.client), 1);
    let open = Buffer::new(closed.replace("part.las", "%70art.las"), "p(X).");
    editor.client.open_document(&open).unwrap();
    assert_eq!(editor.client.wait_for_diagnostics(&open).unwrap().len(), 1);
    assert_eq!(count(&mut editor.client), 0);
}

#[test]
fn git_uri_is_not_resolved_to_file() {
    let mut editor = TestEditor::new(build_minimal_params(), PETS_TASK);
    let old = editor.buffer.uri.replace("file:", "git:");
    assert!(editor.client.execute_command("las.learn", json!([old])).is_err());
    assert!(
        editor
            .client
            .execute_command("las.test", json!([editor.buffer.uri, { "uri": old }]))
            .is_err()
    );
}

#[test]
fn includes_resolve_in_added_workspace_directory() {
    let library = TestProject::new("").with_file("facts.las", "p.");
    let mut editor = TestEditor::new(build_minimal_params(), "#include \"facts.las\".");
    editor.wait_for_diagnostic_codes(&["bad-include"]);
    let workspaces = json!([{ "uri": to_uri(library.path()), "name": "library" }]);
    for (event, codes) in [
        (json!({ "added": workspaces, "removed": [] }), &[][..]),
        (json!({ "added": [], "removed": workspaces }), &["bad-include"]),
    ] {
        editor
            .client
            .send_notification("workspace/didChangeWorkspaceFolders", json!({ "event": event }))
            .unwrap();
        editor.wait_for_diagnostic_codes(codes);
    }
}

#[test]
fn unwatched_file_is_reloaded_after_next_edit() {
    let text = "#include \"facts.las\". #modeh(p). #modeb(wet). #pos({p}, {}).";
    let mut editor = TestEditor::with_project(
        build_minimal_params(),
        TestProject::new(text).with_file("facts.las", "wet."),
        text,
    );
    editor.wait_for_diagnostic_codes(&[]);
    std::fs::write(editor.project.path().join("facts.las"), "sunny.").unwrap();
    editor.replace_text("#pos", " #pos");
    editor.wait_for_diagnostic_codes(&["undefined-body-mode"]);
}

#[test]
fn buffer_becomes_task_when_well_log_header_is_removed() {
    let mut editor = TestEditor::new(build_minimal_params(), "~V\np(X).");
    editor.replace_text("p(", "q(");
    editor.wait_for_diagnostic_codes(&["not-a-task"]);
    editor.replace_text("~V", "");
    editor.wait_for_diagnostic_codes(&["unsafe-variable"]);
}

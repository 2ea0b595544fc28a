//! Included files of any language, and files that several tasks share.

use super::*;

const TASK: &str = "#include \"facts.lp\". #modeh(p). #modeb(wet). #pos({p, wet}, {}).";

/// Opens `task.las` in a client with `syncsFiles`.
fn start_editor(project: TestProject, text: &str) -> TestEditor {
    let mut parameters = build_plugin_params(json!({}));
    parameters["initializationOptions"]["syncsFiles"] = json!(true);
    TestEditor::with_project(parameters, project, text)
}

impl TestEditor {
    fn get_uri(&self, name: &str) -> String {
        to_uri(&self.project.path().join(name).canonicalize().unwrap())
    }

    fn open_included_file(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.get_uri(name), "languageId": "las-part", "version": 1, "text": text });
        self.client
            .send_notification("textDocument/didOpen", json!({ "textDocument": document }))
            .unwrap();
    }

    /// Waits for the next `las/files`, checks that it lists exactly `names`, and returns its id.
    #[track_caller]
    fn expect_files(&mut self, names: &[&str]) -> Value {
        let mut list = self.client.wait_for_message("las/files", |_| true).unwrap();
        assert_eq!(list["files"], Value::from_iter(names.iter().map(|name| self.get_uri(name))));
        list["id"].take()
    }

    fn acknowledge_files(&mut self, id: Value) {
        self.client.send_notification("las/filesSynced", json!({ "id": id })).unwrap();
    }

    fn build_rename_parameters(&self, name: &str) -> Value {
        let offset = self.buffer.text.find(name).unwrap();
        self.buffer.build_generic_params(offset, offset..offset)
    }

    /// The `text` of the file `name` after the workspace edit `edit`.
    fn apply_edit(&self, edit: &Value, name: &str, text: &str) -> String {
        let mut buffer = Buffer::new(self.get_uri(name), text);
        buffer.apply_edits(&edit["changes"][self.get_uri(name)]);
        buffer.text
    }
}

#[test]
fn a_command_waits_for_the_unsaved_text_of_nested_includes() {
    let project = TestProject::new(TASK).with_file("facts.lp", "").with_file("more.asp", "");
    let mut editor = start_editor(project, TASK);
    let outdated_id = editor.expect_files(&["facts.lp", "task.las"]);
    let command = json!({ "command": "las.learn", "arguments": [editor.buffer.uri] });
    editor.client.start_request("workspace/executeCommand", command).unwrap();
    let id = editor.expect_files(&["facts.lp", "task.las"]);
    editor.acknowledge_files(outdated_id);
    editor.open_included_file("facts.lp", "#include \"more.asp\".");
    editor.acknowledge_files(id);
    let id = editor.expect_files(&["facts.lp", "more.asp", "task.las"]);
    editor.open_included_file("more.asp", "wet.");
    editor.acknowledge_files(id);
    assert_eq!(editor.wait_for_result()["status"], "optimal");
}

#[test]
fn an_included_file_is_not_a_task_after_its_include_is_removed() {
    let mut editor = start_editor(TestProject::new(TASK).with_file("facts.lp", "wet."), TASK);
    editor.expect_files(&["facts.lp", "task.las"]);
    editor.open_included_file("facts.lp", "wet.");
    editor.replace_text("#include \"facts.lp\".", "");
    editor.expect_files(&["task.las"]);
}

#[test]
fn a_quick_fix_edits_the_unsaved_text_of_an_included_file() {
    let task = "#include \"limits.lp\". #modeh(p(var(t), var(t))).";
    let mut editor = start_editor(TestProject::new(task).with_file("limits.lp", "#maxv(1)."), task);
    editor.expect_files(&["limits.lp", "task.las"]);
    let parameters = editor.build_rename_parameters("p(var");
    let request = editor.client.start_request("textDocument/codeAction", parameters).unwrap();
    let id = editor.expect_files(&["limits.lp", "task.las"]);
    editor.open_included_file("limits.lp", "a.\n#maxv(1).");
    editor.acknowledge_files(id);
    let edit = &editor.client.wait_for_response(request).unwrap()["result"][0]["arguments"][1];
    assert_eq!(editor.apply_edit(edit, "limits.lp", "a.\n#maxv(1)."), "a.\n#maxv(2).");
}

#[test]
fn rename_waits_for_an_unsaved_include_of_a_closed_task() {
    let closed = "#include \"facts.lp\". #include \"extra.lp\".";
    let project =
        TestProject::new(TASK).with_file("facts.lp", "wet.").with_file("closed.las", closed);
    let mut editor = start_editor(project.with_file("extra.lp", "q :- wet."), TASK);
    editor.expect_files(&["facts.lp", "task.las"]);
    let parameters = editor.build_rename_parameters("wet");
    let request = editor.client.start_request("textDocument/rename", parameters).unwrap();
    let id = editor.expect_files(&["facts.lp", "task.las"]);
    editor.acknowledge_files(id);
    let id = editor.expect_files(&["closed.las", "extra.lp", "facts.lp", "task.las"]);
    let unsaved = "r.\nq :- r, wet.";
    editor.open_included_file("extra.lp", unsaved);
    editor.acknowledge_files(id);
    let edit = &editor.client.wait_for_response(request).unwrap()["result"];
    assert_eq!(editor.apply_edit(edit, "extra.lp", unsaved), "r.\nq :- r, renamed.");
    editor.expect_files(&["facts.lp", "task.las"]);
}

#[test]
fn rename_edits_a_closed_task_anywhere_in_the_workspace() {
    let (name, closed) =
        ("a/b/c/d/closed.las", "%\n".repeat(40_000) + "#include \"facts.lp\". q :- wet.");
    let project = TestProject::new(TASK).with_file("facts.lp", "wet.").with_file(name, &closed);
    let parameters = json!({ "capabilities": {}, "rootUri": to_uri(project.path()) });
    let mut editor = TestEditor::with_project(parameters, project, TASK);
    let parameters = editor.build_rename_parameters("wet");
    let edit = editor.client.send_request("textDocument/rename", parameters).unwrap();
    assert!(editor.apply_edit(&edit, name, &closed).ends_with("q :- renamed."));
}

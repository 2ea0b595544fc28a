use super::*;
use crate::PETS_TASK;

#[test]
fn an_example_is_solved_with_the_last_result() {
    let mut editor = TestEditor::new(build_standard_params(), PETS_TASK);
    editor.execute_command("las.learn");
    editor.wait_for_result();
    let mut parameters = editor.buffer.build_document_params();
    let position = json!({ "line": 5, "character": 3 });
    parameters["range"] = json!({ "start": position, "end": position });
    parameters["context"] = json!({ "diagnostics": [] });
    let actions = editor.client.send_request("textDocument/codeAction", parameters).unwrap();
    let action = actions.as_array().unwrap().iter().find(|it| it["command"] == "las.solve");
    let response =
        editor.client.execute_command("las.solve", action.unwrap()["arguments"].clone()).unwrap();
    assert_eq!(response["answer_sets"][0]["derived"][0]["atom"], "barks(rex)");
    editor
        .client
        .wait_for_message("window/showDocument", |it| it["uri"] == response["file"])
        .unwrap();

    let outside_example = json!([editor.buffer.uri, { "position": { "line": 0, "character": 0 } }]);
    assert!(editor.client.execute_command("las.solve", outside_example).is_err());
}

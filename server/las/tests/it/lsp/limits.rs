//! The server's behavior at its limits, and with different file encodings.

use super::*;
use crate::PETS_TASK;

#[test]
fn exceeded_limit_gives_one_diagnostic() {
    let nested = format!("p({}a{}).", "f(".repeat(20_000), ")".repeat(20_000));
    TestEditor::new(build_minimal_params(), &nested)
        .wait_for_diagnostic_codes(&["nesting-too-deep"]);
    TestEditor::new(build_minimal_params(), "p(1). #pos({p(1..2147483647)}, {}).")
        .wait_for_diagnostic_codes(&["too-large"]);
    TestEditor::new(build_minimal_params(), "#include \"task.las\".")
        .wait_for_diagnostic_codes(&["bad-include"]);
}

#[test]
fn memory_limit_fails_only_one_job() {
    let range = "n(1..2147483647).";
    let text = format!("{PETS_TASK} #pos({{}}, {{}}, {{ {range} }}).");
    let mut editor = TestEditor::new(build_plugin_params(json!({ "memoryLimit": 100 })), &text);
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["cause"], "the memory limit of 100 MB was reached");
    editor.replace_text(range, "");
    editor.execute_command("las.learn");
    assert_eq!(editor.wait_for_result()["status"], "optimal");
}

#[test]
fn task_may_have_bom_and_include_utf16_file() {
    let (rest, examples) = PETS_TASK.split_at(PETS_TASK.find("#pos").unwrap());
    let utf16 = format!("\u{feff}{examples}").replace('\n', "\r\n");
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let text = format!("\u{feff}#include \"größe.lp\".\n{rest}").replace('\n', "\r\n");
    let mut editor = TestEditor::with_project(
        build_minimal_params(),
        TestProject::new(&text).with_file("größe.lp", utf16),
        &text,
    );
    editor.wait_for_diagnostic_codes(&[]);
    editor.execute_command("las.learn");
    let result = editor.wait_for_result();
    assert_eq!(result["score"], 5);
    assert_eq!(result["uncovered"][0]["location"]["range"]["start"]["line"], 2);
}

#[test]
fn selection_range_depth_is_limited() {
    let mut editor = TestEditor::new(
        build_minimal_params(),
        &format!("p({}a{}).", "f(".repeat(400), ")".repeat(400)),
    );
    let mut parameters = editor.buffer.build_position_params(802);
    parameters["positions"] = json!([parameters["position"]]);
    let ranges = editor.client.send_request("textDocument/selectionRange", parameters).unwrap();
    assert_eq!(ranges[0]["range"], editor.buffer.to_lsp_range(802..803));
}

use expect_test::expect;

use super::*;

const TASK: &str = "#modeh(p).\n#modeb(1, q, (positive)).\n#pos({p}, {}, { q. r. }).\n";

#[test]
fn preview_and_code_lens_counts_update_after_edits() {
    let mut editor = TestEditor::new(build_plugin_params(json!({})), TASK);
    expect![[r#"
        % The hypothesis space: 3 rules

        % p/0: 2 rules
        1 ~ p.

        2 ~ p :- q.

        % Constraints: 1 rule
        1 ~ :- q.
    "#]]
    .assert_eq(editor.execute_command("las.previewSpace")["text"].as_str().unwrap());
    let lenses = editor.request_code_lenses();
    assert_eq!(lenses[0], (0, "Learn · 3 rules · 1 example · ILASP dialect".into()));
    assert!(lenses.contains(&(1, "2 rules".into())));
    let hover = editor
        .client
        .send_request("textDocument/hover", editor.buffer.build_position_params(12))
        .unwrap();
    assert!(hover["contents"]["value"].as_str().unwrap().contains("2 ~ p :- q."));

    editor.replace_text("#pos", "#modeb(1, r, (positive)).\n#pos");
    let space = editor.client.wait_for_message("las/space", |_| true).unwrap();
    assert_eq!((&space["count"], &space["version"]), (&json!(7), &json!(2)));
}

#[test]
fn long_listing_is_truncated() {
    let mut editor =
        TestEditor::new(build_plugin_params(json!({ "preview": { "maxRules": 2 } })), TASK);
    let space = editor.execute_command("las.previewSpace");
    assert_eq!((&space["count"], &space["complete"]), (&json!(2), &json!(false)));
}

#[test]
fn preview_without_plugin_is_a_file_deleted_on_exit() {
    let mut editor = TestEditor::new(build_standard_params(), TASK);
    let space = editor.execute_command("las.previewSpace");
    let shown = editor.client.wait_for_message("window/showDocument", |_| true).unwrap();
    assert_eq!(shown["uri"], space["file"]);
    let file: tower_lsp_server::ls_types::Uri =
        serde_json::from_value(space["file"].clone()).unwrap();
    let path = file.to_file_path().unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), space["text"]);
    editor.client.stop_server().unwrap();
    assert!(!path.exists());
}

#[test]
fn nonterminating_bias_and_empty_space_each_give_one_diagnostic() {
    let bias = "#bias(\"n(0). n(X+1) :- n(X). :- n(-1), head(p).\").";
    let mut editor = TestEditor::new(
        build_plugin_params(json!({ "preview": { "timeLimit": 0.5 } })),
        &format!("{TASK}{bias}"),
    );
    assert_eq!(
        editor.wait_for_diagnostic_codes(&["space-unavailable"])[0]["range"]["start"]["line"],
        3
    );
    let defaults = json!({ "settings": { "las": {} } });
    editor.client.send_notification("workspace/didChangeConfiguration", defaults).unwrap();
    editor.replace_text(bias, "#bias(\":- head(_). :- body(_).\").");
    editor.wait_for_diagnostic_codes(&["empty-space"]);
}

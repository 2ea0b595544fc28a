//! Snapshots of the key paths of each `--json` output and LSP extension message. Scripts and editor
//! plug-ins depend on these keys, so a snapshot may gain a path but must not lose one.

use std::collections::{BTreeMap, BTreeSet};

use expect_test::{Expect, expect};
use serde_json::{Deserializer, Value, json};

use crate::lsp::{TestEditor, build_plugin_params};
use crate::{PETS_TASK, TestProject};

const FAMILY_TASK: &str = include_str!("../../../../editors/testdata/family.las");
const HOUSE_TASK: &str = include_str!("../../../../examples/house.las");
const PETS_RULE: &str = "barks(V1) :- pet(V1), not cat(V1).";
const PARCELS: &str = include_str!("../../../../examples/parcels.csv");
const NEW_PARCELS: &str = include_str!("../../../../examples/new-parcels.csv");

/// Has two optimal hypotheses.
const AMBIGUOUS_TASK: &str = "\
#modeh(p). #modeb(1, q, (positive)). #modeb(1, r, (positive)).
#pos(a, {p}, {}, {q. r.}).
#pos(b, {}, {p}, {}).
";

const FASTLAS_TASK: &str = r#"
#modeh(p). #modeb(q).
#bias("penalty(1, X) :- in_head(X). intermediate(X) :- in_body(X).").
#final_bias("penalty(2, X) :- intermediate(X).").
#pos(a, {p}, {}, {q.}).
#pos(b, {}, {p}, {}).
"#;

/// Adds the keys of each object under `value` to `paths`, by its path. All elements of an array share `prefix[]`.
fn collect_key_paths(value: &Value, prefix: &str, paths: &mut BTreeMap<String, BTreeSet<String>>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                collect_key_paths(field, &format!("{prefix}.{key}"), paths);
                paths.entry(prefix.to_owned()).or_default().insert(key.clone());
            }
        }
        Value::Array(elements) => {
            elements.iter().for_each(|it| collect_key_paths(it, &format!("{prefix}[]"), paths));
        }
        _ => {}
    }
}

fn check_keys(value: &Value, expected: Expect) {
    let mut paths = BTreeMap::new();
    collect_key_paths(value, "$", &mut paths);
    assert!(!paths.is_empty(), "{value} has no keys");
    let format_line = |(path, keys)| format!("{path}: {}\n", Vec::from_iter(keys).join(" "));
    expected.assert_eq(&paths.into_iter().map(format_line).collect::<String>());
}

#[track_caller]
fn check_command(task: &str, arguments: &str, exit_code: i32, expected: Expect) {
    let project = TestProject::new(task).with_file("rules.lp", PETS_RULE);
    let output = project.run_las(&format!("{arguments} --json")).assert_exit_code(exit_code);
    check_keys(&output.parse_json(), expected);
}

fn start_editor(task: &str) -> TestEditor {
    TestEditor::new(build_plugin_params(json!({ "live": "request" })), task)
}

fn start_editor_with_result() -> TestEditor {
    let mut editor = start_editor(PETS_TASK);
    editor.execute_command("las.learn");
    editor.wait_for_result();
    editor
}

#[test]
fn check_keys_are_stable() {
    check_command(
        "p(X).",
        "check task.las",
        1,
        expect![[r#"
            $: diagnostics dialect
            $.diagnostics[]: code column file line message severity
        "#]],
    );
}

#[test]
fn failure_keys_are_stable() {
    check_command(
        "p(X).",
        "learn task.las",
        1,
        expect![[r#"
            $: cause diagnostics status
            $.diagnostics[]: code column file line message severity
        "#]],
    );
}

#[test]
fn space_listing_keys_are_stable() {
    check_command(
        PETS_TASK,
        "space task.las",
        0,
        expect![[r#"
            $: count exact rules
            $.rules[]: cost text
        "#]],
    );
}

#[test]
fn space_count_keys_are_stable() {
    check_command(
        PETS_TASK,
        "space task.las --count",
        0,
        expect![[r#"
            $: count exact
        "#]],
    );
}

#[test]
fn space_member_keys_are_stable() {
    check_command(
        PETS_TASK,
        "space task.las --why barks(X):-cat(X)",
        0,
        expect![[r#"
            $: cost in_space reasons rule
        "#]],
    );
}

#[test]
fn space_nonmember_keys_are_stable() {
    check_command(
        PETS_TASK,
        "space task.las --why cat(X):-pet(X)",
        0,
        expect![[r#"
            $: cost in_space reasons rule
            $.reasons[]: code message place
        "#]],
    );
}

#[test]
fn fastlas_space_description_keys_are_stable() {
    check_command(
        FASTLAS_TASK,
        "space task.las",
        0,
        expect![[r#"
            $: bounds complete count exact heads literals log2_count rules
            $.heads[]: bytes count file left_out line sample text
            $.heads[].bytes: end start
            $.literals[]: bytes count file left_out line sample text
            $.literals[].bytes: end start
            $.rules[]: bytes cost file line text
            $.rules[].bytes: end start
        "#]],
    );
}

#[test]
fn fastlas_space_count_keys_are_stable() {
    check_command(
        FASTLAS_TASK,
        "space task.las --count",
        0,
        expect![[r#"
            $: count exact log2_count
        "#]],
    );
}

#[test]
fn learn_keys_are_stable() {
    check_command(
        &format!("{PETS_TASK}#constant(unused, a)."),
        "learn task.las",
        0,
        expect![[r#"
            $: cause cost dialect examples learner lower_bound methods penalty rules score statistics status uncovered warnings
            $.rules[]: bytes cost file line text
            $.rules[].bytes: end start
            $.statistics: candidate_count confirmation_seconds declined ground_context_count max_ground_size node_count nogood_count phase_seconds total_ground_size work
            $.statistics.phase_seconds: grounding search space
            $.uncovered[]: bytes file id line penalty
            $.uncovered[].bytes: end start
        "#]],
    );
}

#[test]
fn learn_alternatives_keys_are_stable() {
    check_command(
        PETS_TASK,
        "learn task.las --best=2",
        0,
        expect![[r#"
            $: alternatives cause cost dialect examples learner lower_bound methods penalty rules score statistics status uncovered warnings
            $.alternatives[]: cost penalty rules score uncovered
            $.alternatives[].rules[]: bytes cost file line text
            $.alternatives[].rules[].bytes: end start
            $.alternatives[].uncovered[]: bytes file id line penalty
            $.alternatives[].uncovered[].bytes: end start
            $.rules[]: bytes cost file line text
            $.rules[].bytes: end start
            $.statistics: candidate_count confirmation_seconds declined ground_context_count max_ground_size node_count nogood_count phase_seconds total_ground_size work
            $.statistics.declined[]: method reason
            $.statistics.phase_seconds: grounding search space
            $.statistics.work: repair
            $.uncovered[]: bytes file id line penalty
            $.uncovered[].bytes: end start
        "#]],
    );
}

#[test]
fn learn_unsatisfiable_keys_are_stable() {
    check_command(
        FAMILY_TASK,
        "learn task.las",
        3,
        expect![[r#"
            $: cause cost dialect examples learner lower_bound methods penalty rules score statistics status uncovered warnings
            $.statistics: candidate_count confirmation_seconds declined ground_context_count max_ground_size node_count nogood_count phase_seconds total_ground_size work
            $.statistics.phase_seconds: grounding search space
        "#]],
    );
}

#[test]
fn learn_final_bias_keys_are_stable() {
    check_command(
        FASTLAS_TASK,
        "learn task.las",
        0,
        expect![[r#"
            $: cause cost dialect examples final_penalties learner lower_bound methods penalty rules score statistics status uncovered warnings
            $.rules[]: bytes cost file line text
            $.rules[].bytes: end start
            $.statistics: candidate_count confirmation_seconds declined ground_context_count max_ground_size node_count nogood_count phase_seconds total_ground_size work
            $.statistics.phase_seconds: grounding search space
        "#]],
    );
}

#[test]
fn learn_prediction_keys_are_stable() {
    check_command(
        &format!("{FASTLAS_TASK}#predict(c, {{p}}, {{}}, {{q.}})."),
        "learn task.las",
        0,
        expect![[r#"
            $: cause cost dialect examples final_penalties learner lower_bound methods penalty prediction rules score statistics status uncovered warnings
            $.prediction: satisfying violating
            $.prediction.satisfying: cost dialect examples final_penalties learner lower_bound methods penalty rules score statistics status uncovered
            $.prediction.satisfying.rules[]: bytes cost file line text
            $.prediction.satisfying.rules[].bytes: end start
            $.prediction.satisfying.statistics: candidate_count confirmation_seconds declined ground_context_count max_ground_size node_count nogood_count phase_seconds total_ground_size work
            $.prediction.satisfying.statistics.phase_seconds: grounding search space
            $.prediction.violating: cost dialect examples learner lower_bound methods penalty rules score statistics status uncovered
            $.prediction.violating.statistics: candidate_count confirmation_seconds declined ground_context_count max_ground_size node_count nogood_count phase_seconds total_ground_size work
            $.prediction.violating.statistics.phase_seconds: grounding search space
            $.rules[]: bytes cost file line text
            $.rules[].bytes: end start
            $.statistics: candidate_count confirmation_seconds declined ground_context_count max_ground_size node_count nogood_count phase_seconds total_ground_size work
            $.statistics.phase_seconds: grounding search space
        "#]],
    );
}

#[test]
fn test_keys_are_stable() {
    check_command(
        PETS_TASK,
        "test task.las --hypothesis rules.lp",
        0,
        expect![[r#"
            $: cause cost dialect examples learner lower_bound methods penalty rules score status uncovered warnings
            $.rules[]: bytes cost file line text
            $.rules[].bytes: end start
            $.uncovered[]: bytes file id line penalty
            $.uncovered[].bytes: end start
        "#]],
    );
}

#[test]
fn explain_optimum_keys_are_stable() {
    check_command(
        PETS_TASK,
        "explain task.las",
        0,
        expect![[r#"
            $: alternatives complete conflict covered dialect minimal reasons remedies rules score status uncovered warnings
            $.rules[]: bytes cost file line needed_for obstacles text written_at
            $.rules[].bytes: end start
            $.rules[].needed_for[]: bytes file id line penalty
            $.rules[].needed_for[].bytes: end start
            $.uncovered[]: bytes cover file id line penalty reasons
            $.uncovered[].bytes: end start
            $.uncovered[].cover: cost penalty rules score status uncovered
            $.uncovered[].cover.rules[]: bytes cost file line text
            $.uncovered[].cover.rules[].bytes: end start
            $.uncovered[].cover.uncovered[]: bytes file id line penalty
            $.uncovered[].cover.uncovered[].bytes: end start
            $.uncovered[].reasons[]: bytes file line message
            $.uncovered[].reasons[].bytes: end start
        "#]],
    );
}

#[test]
fn explain_alternatives_keys_are_stable() {
    check_command(
        AMBIGUOUS_TASK,
        "explain task.las",
        0,
        expect![[r#"
            $: alternatives complete conflict covered dialect minimal reasons remedies rules score status uncovered warnings
            $.alternatives[]: question rules
            $.rules[]: bytes cost file line needed_for obstacles text written_at
            $.rules[].bytes: end start
            $.rules[].needed_for[]: bytes file id line penalty
            $.rules[].needed_for[].bytes: end start
        "#]],
    );
}

#[test]
fn explain_conflict_keys_are_stable() {
    check_command(
        FAMILY_TASK,
        "explain task.las",
        3,
        expect![[r#"
            $: alternatives complete conflict covered dialect minimal reasons remedies rules score status uncovered warnings
            $.conflict[]: bytes file id line penalty
            $.conflict[].bytes: end start
            $.reasons[]: bytes file line message
            $.reasons[].bytes: end start
            $.remedies[]: change edits gives_up optimal rules score title
            $.remedies[].edits[]: bytes file text
            $.remedies[].edits[].bytes: end start
        "#]],
    );
}

#[test]
fn explain_covered_example_keys_are_stable() {
    check_command(
        PETS_TASK,
        "explain task.las --hypothesis rules.lp --example rex",
        0,
        expect![[r#"
            $: alternatives complete conflict covered dialect minimal reasons remedies rules score status uncovered warnings
            $.covered: bytes file id line penalty
            $.covered.bytes: end start
            $.rules[]: bytes cost file line needed_for obstacles text written_at
            $.rules[].bytes: end start
            $.rules[].needed_for[]: bytes file id line penalty
            $.rules[].needed_for[].bytes: end start
            $.rules[].written_at: bytes file line
            $.rules[].written_at.bytes: end start
        "#]],
    );
}

#[test]
fn explain_hypothesis_keys_are_stable() {
    check_command(
        PETS_TASK,
        "explain task.las --hypothesis rules.lp",
        0,
        expect![[r#"
            $: alternatives complete conflict covered dialect minimal reasons remedies rules score status uncovered warnings
            $.rules[]: bytes cost file line needed_for obstacles text written_at
            $.rules[].bytes: end start
            $.rules[].needed_for[]: bytes file id line penalty
            $.rules[].needed_for[].bytes: end start
            $.rules[].written_at: bytes file line
            $.rules[].written_at.bytes: end start
            $.uncovered[]: bytes cover file id line penalty reasons
            $.uncovered[].bytes: end start
            $.uncovered[].cover: cost penalty rules score status uncovered
            $.uncovered[].cover.rules[]: bytes cost file line text
            $.uncovered[].cover.rules[].bytes: end start
            $.uncovered[].cover.uncovered[]: bytes file id line penalty
            $.uncovered[].cover.uncovered[].bytes: end start
            $.uncovered[].reasons[]: bytes file line message
            $.uncovered[].reasons[].bytes: end start
        "#]],
    );
}

#[test]
fn recommend_keys_are_stable() {
    check_command(
        HOUSE_TASK,
        "recommend task.las",
        0,
        expect![[r#"
            $: recommendations rules
            $.recommendations[]: atoms levels notes picture shares utility
        "#]],
    );
}

#[test]
fn solve_keys_are_stable() {
    check_command(
        PETS_TASK,
        "solve task.las --hypothesis rules.lp --example rex",
        0,
        expect![[r#"
            $: answer_sets complete mode status
            $.answer_sets[]: affected costs derived others
            $.answer_sets[].derived[]: atom rules
        "#]],
    );
}

#[test]
fn export_keys_are_stable() {
    check_command(
        PETS_TASK,
        "export task.las --hypothesis rules.lp",
        0,
        expect![[r#"
            $: program
        "#]],
    );
}

#[test]
fn fmt_keys_are_stable() {
    check_command(
        PETS_TASK,
        "fmt task.las",
        0,
        expect![[r#"
            $: changed text
        "#]],
    );
}

#[test]
fn table_command_keys_are_stable() {
    let project =
        TestProject::new("").with_file("old.csv", PARCELS).with_file("new.csv", NEW_PARCELS);
    let imported = project
        .run_las("import old.csv --target lane -o task.las --force --json")
        .assert_exit_code(0);
    check_keys(
        &imported.parse_json(),
        expect![[r#"
            $: columns notes rows task
            $.columns[]: classes decimals name predicate role
        "#]],
    );
    let solve = "solve task.las --hypothesis - --table new.csv --json";
    let predictions = project.run_with_input(solve, "% No rules.").assert_exit_code(0);
    check_keys(
        &predictions.parse_json(),
        expect![[r#"
            $: predictions target
            $.predictions[]: class id line rules
        "#]],
    );
}

#[test]
fn eval_keys_are_stable() {
    let examples = "#pos(c, {p}, {}, {q. r.}). #pos(d, {}, {p}, {}).";
    let task = format!("{AMBIGUOUS_TASK}{examples}");
    check_command(
        &task,
        "eval task.las --folds 2 --points 2 --curve curve.csv",
        0,
        expect![[r#"
            $: covered curve dialect examples folds orderings predicates seed share status tested
            $.curve[]: covered seconds share stopped_folds tested trained_on
            $.examples[]: covered false_negatives false_positives file fold id kind line
            $.folds[]: cause cost covered fold lower_bound rules score seconds share status tested trained_on
            $.folds[].rules[]: bytes cost file line text
            $.folds[].rules[].bytes: end start
            $.predicates[]: f1 false_negatives false_positives mcc name precision recall true_negatives true_positives
        "#]],
    );
}

#[test]
fn elicit_keys_are_stable() {
    let project = TestProject::new(HOUSE_TASK);
    let output =
        project.run_with_input("elicit task.las --json", "invalid\n\"done\"\n").assert_exit_code(0);
    let events = Deserializer::from_str(&output.stdout).into_iter::<Value>().map(Result::unwrap);
    let events_by_name = events.map(|event| (event["event"].as_str().unwrap().to_owned(), event));
    check_keys(
        &events_by_name.collect(),
        expect![[r#"
            $: done question refused
            $.done: event recommendations rules
            $.done.recommendations[]: atoms levels notes picture shares utility
            $.question: ask atoms conditions configurations event features number rules
            $.question.configurations[]: atoms notes picture
            $.refused: event message
        "#]],
    );
}

#[test]
fn result_notification_keys_are_stable() {
    let mut editor = start_editor(PETS_TASK);
    editor.execute_command("las.learn");
    let initial = editor.client.wait_for_message("las/result", |it| it["running"] == true);
    check_keys(
        &initial.unwrap(),
        expect![[r#"
            $: cause cost dialect elapsed examples job kind learner live lower_bound methods penalty phase rules running score status uncovered uri version
        "#]],
    );
    check_keys(
        &editor.wait_for_result(),
        expect![[r#"
            $: cause cost dialect elapsed examples job kind learner live lower_bound methods penalty phase rules running score status uncovered uri version
            $.rules[]: bytes cost file line location text
            $.rules[].bytes: end start
            $.rules[].location: range uri
            $.rules[].location.range: end start
            $.rules[].location.range.end: character line
            $.rules[].location.range.start: character line
            $.uncovered[]: bytes file id line location penalty
            $.uncovered[].bytes: end start
            $.uncovered[].location: range uri
            $.uncovered[].location.range: end start
            $.uncovered[].location.range.end: character line
            $.uncovered[].location.range.start: character line
        "#]],
    );
}

#[test]
fn error_result_notification_keys_are_stable() {
    let mut editor = start_editor("p(X).");
    editor.execute_command("las.learn");
    let result = editor.wait_for_result();
    assert_eq!(result["status"], "error");
    check_keys(
        &result,
        expect![[r#"
            $: cause cost dialect elapsed examples job kind learner live lower_bound methods penalty phase rules running score status uncovered uri version
        "#]],
    );
}

#[test]
fn marks_notification_keys_are_stable() {
    let mut editor = start_editor_with_result();
    let is_final = |it: &Value| it["running"] == false && it["rules"] != json!([]);
    check_keys(
        &editor.client.wait_for_message("las/marks", is_final).unwrap(),
        expect![[r#"
            $: covered outdated rules running task uncovered uri version
            $.rules[]: cost endLine line text
            $.uncovered[]: id line penalty
        "#]],
    );
}

#[test]
fn space_notification_keys_are_stable() {
    let mut editor = start_editor(PETS_TASK);
    check_keys(
        &editor.execute_command("las.previewSpace"),
        expect![[r#"
            $: complete count file text uri version
        "#]],
    );
    editor.replace_text("#modeb(1, cat(var(pet))).", "");
    check_keys(
        &editor.client.wait_for_message("las/space", |_| true).unwrap(),
        expect![[r#"
            $: complete count file text uri version
        "#]],
    );
}

#[test]
fn files_notification_keys_are_stable() {
    let mut parameters = build_plugin_params(json!({}));
    parameters["initializationOptions"]["syncsFiles"] = json!(true);
    let mut editor = TestEditor::new(parameters, PETS_TASK);
    check_keys(
        &editor.client.wait_for_message("las/files", |_| true).unwrap(),
        expect![[r#"
            $: files id
        "#]],
    );
}

#[test]
fn command_response_keys_are_stable() {
    let mut editor = start_editor_with_result();
    let mut execute_command = |name, argument: Value| {
        editor.client.execute_command(name, json!([editor.buffer.uri, argument])).unwrap()
    };
    let position = json!({ "line": 5, "character": 3 });
    let responses = json!({
        "explain": execute_command("las.explain", position.clone()),
        "whyRule": execute_command("las.whyRule", json!(PETS_RULE)),
        "solve": execute_command("las.solve", json!({ "position": position })),
        "accept": execute_command("las.accept", json!("file")),
    });
    check_keys(
        &responses,
        expect![[r#"
            $: accept explain solve whyRule
            $.accept: uri
            $.explain: text
            $.solve: answer_sets complete file mode
            $.solve.answer_sets[]: affected costs derived others
            $.solve.answer_sets[].derived[]: atom rules
            $.whyRule: text
        "#]],
    );
}

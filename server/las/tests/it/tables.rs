//! `las import`, `las eval` and `las solve`.

use serde_json::json;

use super::*;

const PARCELS: &str = include_str!("../../../../examples/parcels.csv");
const NEW_PARCELS: &str = include_str!("../../../../examples/new-parcels.csv");

fn create_parcels_project() -> TestProject {
    TestProject::new("")
        .with_file("examples/parcels.csv", PARCELS)
        .with_file("examples/new-parcels.csv", NEW_PARCELS)
}

#[test]
fn imported_tasks_of_both_dialects_are_valid_and_agree() {
    let project = create_parcels_project();
    let scores = ["ilasp", "fastlas"].map(|dialect| {
        project
            .run_las(&format!(
                "import examples/parcels.csv --target lane --dialect {dialect} -o t.las --force"
            ))
            .assert_exit_code(0);
        assert_eq!(
            project.run_las("check t.las --json").parse_json(),
            json!({ "dialect": dialect, "diagnostics": [] })
        );
        project.run_las("fmt t.las --check").assert_exit_code(0);
        let rules = project.run_las("learn t.las --timeout=300").assert_exit_code(0).stdout;
        let solve = "solve t.las --hypothesis - --table examples/new-parcels.csv --json";
        let rows =
            project.run_with_input(solve, &rules).assert_exit_code(0).parse_json()["predictions"]
                .take();
        let classes: Vec<_> = rows.as_array().unwrap().iter().map(|row| &row["class"]).collect();
        assert_eq!(classes, ["freight", "manual", "manual", "belt"]);
        let tested = project
            .run_las("eval t.las --test examples/parcels.csv --timeout=300 --json")
            .assert_exit_code(0)
            .parse_json();
        assert_eq!([&tested["covered"], &tested["tested"]], [118, 120]);
        tested["folds"][0]["score"].clone()
    });
    assert_eq!(scores[0], scores[1]);
}

#[test]
fn existing_files_are_not_overwritten_without_force() {
    let project = create_parcels_project().with_file("kept", "mine");
    project.run_las("import examples/parcels.csv --target Lane -o kept").assert_exit_code(2);
    project
        .run_las("import examples/parcels.csv --target Lane -o examples/parcels.csv --force")
        .assert_exit_code(2);
    project.run_las("eval task.las --plot kept").assert_exit_code(2);
    let read_file = |name| std::fs::read_to_string(project.path().join(name)).unwrap();
    assert_eq!([read_file("kept"), read_file("examples/parcels.csv")], ["mine", PARCELS]);
}

/// Each example can be covered only by a rule that names its own constant.
#[test]
fn test_examples_are_excluded_from_training() {
    let examples: String = (0..6)
        .map(|it| format!("#pos(e{it}@9, {{p}}, {{}}, {{ q({it}). t({it}). }}).\n"))
        .collect();
    let ilasp = "#modeh(p). #modeb(1, q(const(t)), (positive)). #constant(t, 0..5). #bias(\":- not body(_).\").";
    let fastlas = "#modeh(p). #modeb(q(const(t))). #bias(\"penalty(1, L) :- in_body(L). :- not in_body(_).\").";
    for bias in [ilasp, fastlas] {
        let result = TestProject::new(&format!("{bias}\n{examples}"))
            .run_las("eval task.las --folds 3 --json")
            .assert_exit_code(0)
            .parse_json();
        assert_eq!([&result["covered"], &result["tested"]], [0, 6]);
        for fold in result["folds"].as_array().unwrap() {
            assert_eq!(fold["rules"].as_array().unwrap().len(), 4);
        }
        assert_eq!(result["examples"][5]["false_negatives"], json!(["p"]));
    }
}

#[test]
fn test_file_is_evaluated_but_not_used_for_training() {
    let test = "pet(ben).\n#pos(ben, {barks(ben)}, {}).\n#pos(again@99, {barks(tom)}, {}).\n";
    let project = TestProject::new(PETS_TASK).with_file("test.las", test);
    let result =
        project.run_las("eval task.las --test test.las --json").assert_exit_code(0).parse_json();
    let coverage_results: Vec<_> = result["examples"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["id"], it["line"], it["covered"]]))
        .collect();
    assert_eq!(coverage_results, [json!(["ben", 2, true]), json!(["again", 3, false])]);
    assert_eq!(result["predicates"][0]["recall"], 0.5);
    project.run_las("eval task.las --test task.las").assert_exit_code(2);
}

#[test]
fn stopped_fold_reports_its_status() {
    let project = TestProject::new(&format!("{NONTERMINATING_TASK}#pos({{p}}, {{}}).\n"));
    let result = project
        .run_las("eval task.las --folds 2 --timeout 0.3 --json")
        .assert_exit_code(4)
        .parse_json();
    assert_eq!([&result["status"], &result["folds"][1]["status"]], ["stopped"; 2]);
    assert_eq!(result["folds"][0]["cause"], "the time limit was reached");
    assert_eq!(result["examples"][0]["covered"], Value::Null);
}

#[test]
fn a_learning_curve_is_written_as_csv_and_svg() {
    let project = TestProject::new(&format!("#modeh(p).\n{}", "#pos({p}, {}).\n".repeat(8)));
    project
        .run_las("eval task.las --folds 2 --points 2 --curve c.csv --plot c.svg")
        .assert_exit_code(0);
    let read_file = |name| std::fs::read_to_string(project.path().join(name)).unwrap();
    let csv = read_file("c.csv");
    let rows: Vec<Vec<_>> = csv.lines().map(|line| line.split(',').take(4).collect()).collect();
    assert_eq!(rows[1..], [["2.0", "8", "8", "1.0000"], ["4.0", "8", "8", "1.0000"]]);
    assert!(read_file("c.svg").contains("unseen examples covered"));
}

#[test]
fn solves_context_from_example_or_file() {
    let project = TestProject::new("#pos(e(1), {p}, {}, { q. }).")
        .with_file("h.lp", "p :- q.")
        .with_file("c.lp", "q. :- p.");
    let solved = project
        .run_las("solve task.las --hypothesis h.lp --example e(1) --json")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(solved["answer_sets"][0]["derived"], json!([{ "atom": "p", "rules": ["p :- q."] }]));
    assert_eq!(
        project
            .run_las("solve task.las --hypothesis h.lp --context c.lp")
            .assert_exit_code(3)
            .stdout,
        "There is no answer set.\n"
    );
    project.run_las("solve task.las --hypothesis h.lp --example e2").assert_exit_code(2);
}

#[test]
fn fitted_weights_are_evaluated_even_without_a_score() {
    let project = TestProject::new(include_str!("../../../../examples/journeys.las"))
        .with_file("test.las", "#pos(unseen, {}, {}).");
    let result = project
        .run_las("eval task.las --weights --test test.las --json")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(result["status"], "tested");
    assert_eq!(result["examples"][0]["covered"], true);
}

/// Imports `training` with the target `Lane`, and predicts `rows` with `rules`.
fn predict_rows(training: &str, flags: &str, rules: &str, rows: &str) -> CommandOutput {
    let project = TestProject::new("").with_file("train.csv", training).with_file("new.csv", rows);
    project.run_las(&format!("import train.csv -o t.las {flags}")).assert_exit_code(0);
    project
        .with_file("rules.lp", rules)
        .run_las("solve t.las --hypothesis rules.lp --table new.csv")
}

#[test]
fn csv_output_has_no_formulas() {
    let training = "id,w,=Lane\n1,a,@SUM(A1)\n2,b,-2\n3,b,-2\n";
    let rows = "id,w\n=1+1,a\n-3.5,b\n+A1,b\n-1+1,b\n\"\t=1\",b\n-,b\n";
    let run = predict_rows(training, "--target =Lane", "predict(\"@SUM(A1)\") :- w(a).", rows);
    expect_test::expect![[r#"
        id,'=Lane,rule
        '=1+1,'@SUM(A1),"predict(""@SUM(A1)"") :- w(a)."
        -3.5,-2,default
        '+A1,-2,default
        '-1+1,-2,default
        '=1,-2,default
        -,-2,default
    "#]]
    .assert_eq(&run.assert_exit_code(0).stdout);
}

#[test]
fn a_variant_of_a_training_value_is_normalized() {
    let values = ["box", "by hand", "Café", "007", "2.5", "A+", "妈", "Straße", "й"];
    let training: String = values.iter().map(|it| format!("{it},x\ntube,y\ntube,y\n")).collect();
    let training = format!("w,Lane\n{training}");
    let rules = "predict(x) :- w(V), w_value(V), V != tube.";
    let matching = ["Box", " BOX ", "By\u{a0} Hand", "by_hand", "cafe", "CAFE\u{301}", "7", "2.50"];
    let matching = matching.into_iter().chain(["\"2,5\"", "a+", "ｂｏｘ", "STRASSE", "и\u{306}"]);
    let unmatched = ["A-", "A", "马", "boxes", "25", "Tube"];
    let cases: Vec<_> = matching.map(|it| (it, "x")).chain(unmatched.map(|it| (it, "y"))).collect();
    let rows: String = cases.iter().map(|(cell, _)| format!("{cell},0\n")).collect();
    let flags = "--target Lane --dialect fastlas";
    let run =
        predict_rows(&training, flags, rules, &format!("w,other\n{rows}")).assert_exit_code(0);
    let classes = run.stdout.lines().skip(1).map(|line| line.split(',').nth(1).unwrap());
    assert_eq!(cases.iter().map(|(cell, _)| *cell).zip(classes).collect::<Vec<_>>(), cases);
}

#[test]
fn distinct_training_values_stay_distinct() {
    let training = "w,Lane\nbox,x\nBox,y\nBox,y\n1.10,x\n1.1,y\n";
    let rules = "predict(x) :- w(box). predict(x) :- w(\"1.10\").";
    for flags in ["--target Lane", "--target Lane --dialect fastlas"] {
        let run =
            predict_rows(training, flags, rules, "w\nbox\nBox\n1.10\n1.1\n").assert_exit_code(0);
        let classes = run.stdout.lines().map(|line| line.split(',').nth(1).unwrap());
        assert_eq!(classes.collect::<Vec<_>>(), ["Lane", "x", "y", "x", "y"]);
        let error =
            predict_rows(training, flags, rules, "w\nbox\nBOX\n").assert_exit_code(2).stderr;
        assert!(error.contains("line 3: `BOX` in column `w` may be `Box` or `box`"), "{error}");
    }
}

#[test]
fn a_test_table_has_its_values_and_classes_normalized() {
    let project = TestProject::new("")
        .with_file("train.csv", "w,Lane\nbox,x\nbox,x\ntube,y\ntube,y\ntube,y\n")
        .with_file("test.csv", "w,Lane\nBox,X\nTUBE,Y\n");
    project.run_las("import train.csv --target Lane -o t.las").assert_exit_code(0);
    let result =
        project.run_las("eval t.las --test test.csv --json").assert_exit_code(0).parse_json();
    assert_eq!([&result["covered"], &result["tested"]], [2, 2]);
}

#[test]
fn skipped_rows_keep_their_numbers() {
    let table = "Title\n\nw,Lane\na,x\n,\n\n\"b\nb\",y\n \nw,Lane\na,\na,y\n";
    let run =
        predict_rows(table, "--target Lane", "", &table.replace("Title\n", "")).assert_exit_code(0);
    let ids = run.stdout.lines().map(|line| line.split(',').next().unwrap());
    assert_eq!(ids.collect::<Vec<_>>(), ["id", "1", "4", "7", "8"]);
    let task = TestProject::new("")
        .run_with_input("import - --target Lane", table)
        .assert_exit_code(0)
        .stdout;
    let ids = task.lines().filter_map(|line| line.strip_prefix("#pos(")?.split('@').next());
    assert_eq!(ids.collect::<Vec<_>>(), ["row_1", "row_4", "row_8"]);
}

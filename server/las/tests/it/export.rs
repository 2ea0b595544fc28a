//! `las export`, against plain clingo.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use las_clingo::{CancellationToken, Control};

use super::*;

type AnswerSets = BTreeSet<BTreeSet<String>>;

/// The shown atoms of each answer set of `program`.
pub fn solve_with_clingo(program: &str) -> AnswerSets {
    let (mut control, mut answer_sets) =
        (Control::from_program(&["--models=0"], program).unwrap(), AnswerSets::new());
    let solved = control.for_each_model(&CancellationToken::default(), &[], |model| {
        let atoms = model.list_shown_symbols().into_iter();
        answer_sets
            .insert(atoms.map(|it| las_task::decode_decimals(&it.to_string()).into()).collect());
        ControlFlow::Continue(())
    });
    solved.unwrap();
    answer_sets
}

/// The answer sets that `las solve` finds for `task.las`, `rules.lp` and `context`.
pub fn solve_with_las(project: &TestProject, context: &str) -> AnswerSets {
    let command = "solve task.las --hypothesis rules.lp --context - --mode all --json";
    let run = project.run_with_input(command, &format!("% The context.\n{context}"));
    assert!([0, 3].contains(&run.exit_code), "{}", run.stderr);
    let list_atoms = |set: &Value| {
        let lists = ["derived", "affected", "others"].map(|key| set[key].as_array().unwrap());
        let atoms = lists.into_iter().flatten().map(|it| it.get("atom").unwrap_or(it));
        atoms.map(|atom| atom.as_str().unwrap().to_owned()).collect()
    };
    run.parse_json()["answer_sets"].as_array().unwrap().iter().map(list_atoms).collect()
}

fn export_program(project: &TestProject) -> String {
    project.run_las("export task.las --hypothesis rules.lp").assert_exit_code(0).stdout
}

#[test]
fn includes_and_constants_are_resolved() {
    let project = TestProject::new(
        "#include \"part.lp\". #const top = 3. #modeh(big(var(n))). #pos({}, {}, { low(1). }).",
    )
    .with_file("part.lp", "n(1..top). { on(N) } :- n(N), not low(N). #show big/1. #show on/1.")
    .with_file("rules.lp", "big(N) :- on(N), N >= top.");
    let program = export_program(&project);
    expect_test::expect![[r#"
        % Add the facts of one case, and run clingo.
        % Input: low/1

        % Background
        n(1..3).
        { on(N) } :- n(N), not low(N).

        % Hypothesis
        big(N) :- on(N), N >= 3.

        #defined low/1.
        #show big/1.
        #show on/1.
    "#]]
    .assert_eq(&program);
    let answer_sets = solve_with_clingo(&format!("{program} low(2)."));
    assert_eq!(answer_sets.len(), 4);
    assert_eq!(answer_sets, solve_with_las(&project, "low(2)."));
    assert_eq!(
        project.run_las("export task.las --hypothesis rules.lp --json").parse_json()["program"],
        program
    );
}

#[test]
fn fastlas_types_and_decimals_keep_their_semantics() {
    let project = TestProject::new(
        "#constant(room, lab). deg(T) :- t(_, T). frost :- t(_, T), T < 0.
         #modeh(warm(var(room))). #modeb(t(var(room), num_var(deg))).
         #pos(a, {warm(lab)}, {}, { t(lab, 9.5). }). #pos(b, {}, {warm(lab)}, { t(lab, 3.5). }).",
    );
    let rules = project.run_las("learn task.las").assert_exit_code(0).stdout;
    let project = project.with_file("rules.lp", rules);
    let program = export_program(&project);
    assert!(program.contains("%   t(lab,DECIMAL)\n"), "{program}");
    for (value, input, expected) in [
        ("10.5", r#"_decimal(10,"5")"#, &["warm(lab)"][..]),
        ("20.0", "20", &["warm(lab)"]),
        ("9.4999", r#"_decimal(9,"4999")"#, &[]),
        ("-2.25", r#"_decimal(-3,"75")"#, &["frost"]),
    ] {
        let answer_sets = solve_with_clingo(&format!("{program} t(lab,{input})."));
        assert_eq!(answer_sets, solve_with_las(&project, &format!("t(lab,{value}).")));
        let atoms = answer_sets.iter().flatten();
        let conclusions = atoms.filter(|atom| atom.starts_with(['w', 'f']));
        assert_eq!(conclusions.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn an_imported_table_documents_its_scale_factors() {
    for dialect in ["ilasp", "fastlas"] {
        let project = TestProject::new("")
            .with_file("train.csv", "Mass (kg),Wrap,Lane\n0.5,box,a\n2.25,By hand,b\n9,box,b\n")
            .with_file("new.csv", "Mass (kg),Wrap\n0.75,box\n0.75,By hand\n7.129,box\n");
        let import = format!("import train.csv --target Lane --dialect {dialect}");
        let task = project.run_las(&import).assert_exit_code(0).stdout;
        let rule = "predict(a) :- mass_kg(M), M < 200, not wrap(\"By hand\").";
        let project = project.with_file("task.las", task).with_file("rules.lp", rule);
        let program = export_program(&project);
        let scaling = "mass_kg(N): N is the column \"Mass (kg)\" multiplied by 100, rounded down";
        assert!(program.contains(scaling), "{program}");
        let run = project.run_las("solve task.las --hypothesis rules.lp --table new.csv --json");
        let predictions = run.assert_exit_code(0).parse_json()["predictions"].take();
        let rows = [("75", "box", "a"), ("75", "\"By hand\"", "b"), ("712", "box", "b")];
        for (index, (mass, wrap, class)) in rows.into_iter().enumerate() {
            let answer_sets =
                solve_with_clingo(&format!("{program} mass_kg({mass}). wrap({wrap})."));
            let lanes = answer_sets.into_iter().flatten().filter(|it| it.starts_with("lane("));
            assert_eq!(lanes.collect::<Vec<_>>(), [format!("lane({class})")]);
            assert_eq!(predictions[index]["class"], class);
        }
    }
}

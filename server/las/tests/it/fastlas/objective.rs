//! `#bias`, `#final_bias` and `#max_penalty` have the same semantics in every command, and an
//! unsupported construct is a located error.

use crate::*;

const ALARM: &str = "\
#modeh(alarm). #modeb(smoke). #modeb(heat).
#pos(a@3, {alarm}, {}, {smoke.}).
#pos(b@3, {alarm}, {}, {heat.}).
#pos(c, {}, {alarm}, {}).
";

#[track_caller]
fn check_score(text: &str, expected: u64) {
    let project = TestProject::new(text);
    let checked = project.run_las("check task.las").assert_exit_code(0);
    assert!(!(checked.stdout + &checked.stderr).contains("always false"), "{text}");
    let report = project.run_las("learn task.las --json").assert_exit_code(0).parse_json();
    assert_eq!(
        (&report["status"], &report["score"]),
        (&"optimal".into(), &expected.into()),
        "{text}"
    );
    let rules = project.run_las("learn task.las").stdout;
    let tested =
        project.run_with_input("test task.las --json --hypothesis -", &rules).assert_exit_code(0);
    assert_eq!(tested.parse_json()["score"], expected, "{text}");
    // The result is incomplete (exit code 4) if another hypothesis would cost 2^40 or more.
    let explanation = project.run_las("explain task.las");
    assert!([0, 4].contains(&explanation.exit_code), "{text}{}", explanation.stderr);
    assert!(
        explanation.stdout.replace(',', "").starts_with(&format!("Optimal: score {expected} "))
    );
    if report["dialect"] == "fastlas" {
        let printed =
            project.run_las("fastlas --opl --score-only task.las").assert_exit_code(0).stdout;
        assert_eq!(printed, expected.to_string(), "{text}");
    }
}

/// Both commands report exactly one error, on the last line of `text`.
#[track_caller]
fn check_error(text: &str, expected: &str) {
    for command in ["check", "learn"] {
        let run =
            TestProject::new(text).run_las(&format!("{command} task.las")).assert_exit_code(1);
        let output = run.stdout + &run.stderr;
        assert_eq!(output.matches("error[").count(), 1, "{output}");
        let location = format!("task.las:{}:", text.lines().count());
        assert!(output.contains(expected) && output.contains(&location), "{output}");
    }
}

#[test]
fn final_bias_has_weak_constraints_and_can_reference_uncovered_examples() {
    let bias = "#bias('penalty(1, head). intermediate(uses(L)) :- in_body(L).').";
    for (final_bias, expected) in [
        (":~ intermediate(uses(heat)). [10@0]", 4),
        (":~ intermediate(uses(heat)). [1]", 3),
        ("#const w = 10. #minimize { w@0, L : intermediate(uses(L)) }.", 6),
        (":- not n_cov(a).", 4),
        ("penalty(9, E) :- E = (a; b), not n_cov(E).", 6),
        ("max_penalty(1).", 4),
    ] {
        check_score(&format!("{ALARM}{bias} #final_bias('{final_bias}')."), expected);
    }
    let all_covered = "#bias('penalty(5, head).'). #final_bias(':- #count { E : n_cov(E) } > 0.').";
    check_score(&format!("{ALARM}{all_covered}"), 10);
}

#[test]
fn bias_can_reference_numeric_bounds() {
    let task = "level(0..9). #modeh(alarm). #modeb(heat(num_var(level))).
                #pos(a@3, {alarm}, {}, {heat(8).}). #pos(b, {}, {alarm}, {heat(2).}).";
    for (rule, expected) in
        [("lb(_, _)", 3), ("ub(_, _)", 1), ("lb(n_v_a_r_0_level, 8)", 3), ("lb(_, B), B < 8", 1)]
    {
        check_score(
            &format!("{task} #bias('penalty(1, head). penalty(10, x) :- {rule}.')."),
            expected,
        );
    }
}

#[test]
fn max_penalty_bounds_the_whole_score_inclusively_in_the_fastlas_dialect() {
    let format_task = |limit| format!("{ALARM}#bias('penalty(5, head).').\n#max_penalty({limit}).");
    check_score(&format_task(6), 6);
    let project = TestProject::new(&format_task(5));
    assert_eq!(
        project.run_las("fastlas --opl task.las").assert_exit_code(0).stdout,
        "UNSATISFIABLE"
    );
    let explanation = project.run_las("explain task.las").stdout;
    assert!(explanation.contains("`#max_penalty` also restricts the hypotheses"), "{explanation}");
    let tested = project
        .run_with_input("test task.las --hypothesis -", "alarm :- smoke.")
        .assert_exit_code(1);
    assert!(tested.stderr.contains("scores 8, which is above"), "{}", tested.stderr);

    let unmarked =
        TestProject::new(&format!("{ALARM}#max_penalty(5).")).run_las("learn task.las --json");
    assert_eq!(unmarked.parse_json()["dialect"], "ilasp");
}

#[test]
fn a_conflict_is_explained_under_the_limits_of_the_whole_hypothesis() {
    let task =
        format!("{ALARM}#pos(d, {{alarm}}, {{}}, {{smoke.}}). #final_bias(':- not n_cov(a).').");
    let explanation = TestProject::new(&task).run_las("explain task.las --json").parse_json();
    let ids = explanation["conflict"].to_string();
    assert!(ids.contains(r#""d""#) && !ids.contains(r#""c""#), "{explanation}");
}

#[test]
fn evaluation_does_not_apply_final_bias_to_test_examples() {
    let project =
        TestProject::new(&format!("{ALARM}#final_bias(':- n_cov(_).'). #max_penalty(0)."))
            .with_file("test.las", "#pos(t@9, {alarm}, {}, {}). #pos(u, {alarm}, {}, {heat.}).");
    let report =
        project.run_las("eval task.las --test test.las --json").assert_exit_code(0).parse_json();
    let covered = report["examples"].as_array().unwrap().iter().map(|it| it["covered"].clone());
    assert_eq!(covered.collect::<Vec<_>>(), [false, true], "{report}");
}

#[test]
fn the_solve_program_has_the_ids_and_the_final_bias() {
    let task = "#pos({}, {other}). #bias('penalty(1, head). intermediate(L) :- in_body(L).').
                #final_bias('missed(N) :- N = #count { E : n_cov(E) }. #show missed/1.').
                #final_bias(':~ intermediate(heat). [1@0]').";
    let run = TestProject::new(&format!("{ALARM}{task}"))
        .run_las("fastlas --output-solve-program task.las");
    let program = run.assert_exit_code(0).stdout;
    for part in [
        "n_cov(a) :-",
        "[3@0,eg(b)]",
        "n_cov(eg___0) :-",
        "#show missed/1.",
        ":~ intermediate(heat).",
    ] {
        assert!(program.contains(part), "{part} in\n{program}");
    }
}

#[test]
fn a_cost_over_32_bits_saturates() {
    // The last two values overflow 32 bits to 1 and 0.
    for large in ["100000000000", "99999999999999999999", "4294967297", "0x100000000"] {
        for (statements, expected) in [
            ("#bias('penalty(2, x). penalty(N, y) :- in_body(heat).').", 5),
            ("#bias('w(heat, N). w(smoke, 2). penalty(W, L) :- in_body(L), w(L, W).').", 5),
            (
                "#bias('#const w = N. penalty(2 + w * C, x) :- C = #count { 1 : in_body(heat) }.').",
                5,
            ),
            ("#bias('penalty(5, x).'). #final_bias('penalty(N, E) :- n_cov(E).').", 10),
            ("#bias('penalty(5, x).'). #final_bias(':~ n_cov(a). [N@0]').", 8),
            ("#bias('penalty(5, x).'). #pos(d@N, {alarm}, {}, {heat.}). #max_penalty(N).", 8),
            ("#pos(d@N, {alarm}, {}, {heat.}). #max_penalty(N).", 4),
            ("N ~ alarm :- smoke, not heat.", 4),
            ("#bias('cost(N, x) :- body(heat).').", 5),
            ("#inject('#const w = 1. :~ active(0). [N@1]').", 4),
        ] {
            check_score(&format!("{ALARM}{}", statements.replace('N', large)), expected);
        }
    }
    let unavoidable = "#modeh(p). #pos({p}, {}). #bias('penalty(100000000000, head).').";
    check_score(unavoidable, 100_000_000_000);
    let paid = TestProject::new("#modeh(p).\n#pos(e@5000000000, {q}, {}).")
        .run_las("learn task.las")
        .assert_exit_code(1);
    assert!(paid.stderr.contains("stays below 2147483647") && paid.stderr.contains("task.las:2:"));
}

#[test]
fn an_unsupported_construct_is_one_located_error() {
    for (statement, expected) in [
        ("#final_bias(':~ n_cov(a). [1@1]').", "no other level"),
        ("#final_bias(':~ n_cov(a). [1@-1]').", "no other level"),
        ("#final_bias('#maximize { 1 : n_cov(a) }.').", "cannot be negative"),
        ("#final_bias(':- #count { R : in_h(R) } > 1.').", "`in_h/1` depends on FastLAS's own"),
        ("#final_bias('n_cov(a) :- n_cov(b).').", "no rule can derive it"),
        ("#bias('penalty(1, x). :~ in_body(heat). [1@1]').", "derive `penalty(Weight, Id)`"),
        ("#bias('#minimize { 1 : body(heat) }.').", "derive `cost(Cost, Key)`"),
        ("#bias('penalty(1, x). fidelity(5).').", "round numeric bounds"),
        ("#bias('penalty(1, x). lb(v, 5).').", "no rule can derive it"),
        ("#bias('penalty(1, E) :- n_cov(E).').", "sees only one rule"),
        ("#bias('allow_disjunction :- body(heat).').", "must be a fact"),
        ("#bias('w(5000000000). cost(W, x) :- w(W), body(heat).').", "integers lie between"),
        ("size(5000000000).", "integers lie between"),
        ("#maxv(5000000000).", "integers lie between"),
        ("#pos(e(5000000000), {}, {}).", "integers lie between"),
        ("%! options: --opl -ml=1", "`-ml` is ILASP's"),
        ("#prob(0.5). #prob(1.0).", "DisPLAS"),
        (
            "start -> \"a\" rest { :- size(1)@2. } rest -> { } + [\"a\"] #modeba(p).",
            "answer set grammars",
        ),
        ("0.3::smoke. 0.2::heat.", "ProbLog"),
    ] {
        check_error(&format!("{ALARM}{statement}"), expected);
    }
}

//! Decimals of the FastLAS dialect.

use super::export::{solve_with_clingo, solve_with_las};
use super::*;

const LENGTH_BIAS: &str = r#"#bias("penalty(1,head). penalty(1,L) :- in_body(L).")."#;

const BOUND_TASK: &str = "#modeh(warm). #modeb(t(num_var(deg))). deg(T) :- t(T).
    #pos(a, {warm}, {}, {t(9.50).}). #pos(b, {warm}, {}, {t(10.5).}).
    #pos(c, {}, {warm}, {t(3.5).}). #pos(d, {warm}, {}, {t(20).}).";

/// Checks the learned rules, and that parsing and testing them yields the same `score`.
#[track_caller]
fn check_learning(task: &str, expected: &[&str], score: u64) {
    let project = TestProject::new(&format!("{task}\n{LENGTH_BIAS}"));
    let result = project.run_las("learn task.las --json").assert_exit_code(0).parse_json();
    let rules: Vec<_> = result["rules"].as_array().unwrap().iter().map(|it| &it["text"]).collect();
    assert_eq!(rules, expected);
    assert_eq!((&result["status"], &result["score"]), (&"optimal".into(), &score.into()));
    let tested =
        project.run_with_input("test task.las --hypothesis - --json", &expected.join("\n"));
    assert!(!tested.stderr.contains("outside-space"), "{}", tested.stderr);
    assert_eq!(tested.assert_exit_code(0).parse_json()["score"], score);
}

#[test]
fn the_background_and_contexts_compare_by_value() {
    let examples = "#modeh(p). #modeb(hot). #pos(a, {p}, {}, {t(35.5). RULE}). #pos(b, {}, {p}, {t(2.5). RULE}).";
    for rule in
        ["hot :- t(T), T > 30.", "hot :- t(T), 10.25 <= T.", "hot :- #max { T : t(T) } > 4."]
    {
        check_learning(&format!("{rule} {}", examples.replace("RULE", "")), &["p :- hot."], 2);
        check_learning(&examples.replace("RULE", rule), &["p :- hot."], 2);
    }
}

#[test]
fn comparison_modes_compare_by_value() {
    check_learning(
        "#modeh(p). #modeb(a(var(n))). #modeb(b(var(m))). #modeb(var(n) < var(m)). #maxv(2).
         n(X) :- a(X). m(X) :- b(X).
         #pos(a@9, {p}, {}, {a(-1.5). b(-1.25).}). #pos(b@9, {}, {p}, {a(3). b(2.5).}).
         #pos(c@9, {p}, {}, {a(9.5). b(10.5).}). #pos(d@9, {}, {p}, {a(2). b(2.0).}).",
        &["p :- V1 < V0, m(V0), n(V1)."],
        2,
    );
}

#[test]
fn a_printed_bound_is_rejected_by_clingo() {
    let decimal = "warm :- t(V_0_deg), V_0_deg >= 9.5, deg(V_0_deg).";
    let integer = "warm :- t(V_0_deg), V_0_deg >= 9.0, deg(V_0_deg).";
    for (value, rule) in [("9.50", decimal), ("\"9.50\"", decimal), ("9", integer)] {
        let task = BOUND_TASK.replace("9.50", value);
        check_learning(&task, &[rule], 3);
        assert!(las_clingo::Control::from_program(&[], rule).is_err());
        let space = TestProject::new(&format!("{task}\n{LENGTH_BIAS}"))
            .run_las("space task.las")
            .assert_exit_code(0);
        assert!(space.stdout.contains(rule), "{}", space.stdout);
    }
    let printed = TestProject::new(&format!("{BOUND_TASK}\n{LENGTH_BIAS}"))
        .run_las("fastlas --nopl task.las");
    assert_eq!(
        printed.assert_exit_code(0).stdout.trim_end(),
        "warm :- t(V_0_deg), V_0_deg >= 9.5."
    );
}

#[test]
fn bounds_distinguish_every_digit() {
    let task = BOUND_TASK.replace("9.50", "3.50000000000000000001");
    let rule = "warm :- t(V_0_deg), V_0_deg >= 3.50000000000000000001, deg(V_0_deg).";
    check_learning(&task, &[rule], 3);
}

#[test]
fn a_quoted_bound_is_a_decimal() {
    let project = TestProject::new(&format!("{BOUND_TASK}\n{LENGTH_BIAS}"));
    let rule = r#"warm :- t(V_0_deg), V_0_deg >= "9.50", deg(V_0_deg)."#;
    let result = project.run_with_input("test task.las --hypothesis - --json", rule);
    assert_eq!(result.assert_exit_code(0).parse_json()["score"], 3);
}

#[test]
fn a_quoted_decimal_in_a_text_argument_is_a_string() {
    let task = r#"#modeh(p). #modeb(version(const(v))). v("1.10"; "1.1"). mass(2.5).
        #pos(a, {p}, {}, {version("1.10").}). #pos(b, {}, {p}, {version("1.1").})."#;
    check_learning(task, &[r#"p :- version("1.10")."#], 2);
}

#[test]
fn equal_values_are_equal_terms() {
    let task = "#const c = 0.5. #modeh(p(const(n))). n(2.50; 2.0; -c; -0.0).
        #pos(a, {p(2.5), p(2), p(-0.50), p(0)}, {}, {}).";
    let project = TestProject::new(&format!("{task}\n{LENGTH_BIAS}"));
    let output = project.run_las("learn task.las").assert_exit_code(0).stdout;
    let mut rules: Vec<_> = output.lines().filter(|line| !line.starts_with('%')).collect();
    rules.sort_unstable();
    assert_eq!(rules, ["p(-0.5).", "p(0).", "p(2).", "p(2.5)."]);
}

#[test]
fn scoring_programs_compare_by_value() {
    let bias = r#"#bias("penalty(7, high) :- in_body(binop(_, _, B)), B > 10.").
        #bias("penalty(2, low) :- in_body(binop(_, _, B)), B < 10, B > 9.25.")."#;
    let rule = "warm :- t(V_0_deg), V_0_deg >= 9.5, deg(V_0_deg).";
    check_learning(&format!("{BOUND_TASK} {bias}"), &[rule], 5);
    let bias = r#"#bias("penalty(4, low) :- lb(_, B), B < 10.25.")."#;
    check_learning(&format!("{BOUND_TASK} {bias}"), &[rule], 7);
}

#[test]
fn a_hypothesis_or_a_context_can_add_the_first_decimal() {
    let project = TestProject::new(
        "%! options: --nopl\nhot :- t(T), T > 30. #show hot/0. #show T : t(T), T < 3.",
    )
    .with_file("rules.lp", "t(2.5).");
    let list_atoms =
        |context| Vec::from_iter(solve_with_las(&project, context).into_iter().flatten());
    assert_eq!(list_atoms(""), ["2.5", "t(2.5)"]);
    assert_eq!(list_atoms("t(30.5)."), ["2.5", "hot", "t(2.5)"]);
}

#[test]
fn an_explanation_shows_the_source_text_of_rules() {
    let task = "%! options: --nopl\nhot :- t(T), T > 30.25.\n#pos(e, {hot}, {}, {t(4.5).}).";
    let run = TestProject::new(task)
        .with_file("rules.lp", "")
        .run_las("explain task.las --hypothesis rules.lp");
    let expected = "`hot :- t(T), T > 30.25.`, fails at `4.5 > 30.25`";
    assert!(run.stdout.contains(expected), "{}{}", run.stdout, run.stderr);
}

#[test]
fn an_unsupported_operation_on_decimals_is_a_located_error() {
    for statement in [
        "p(X+1) :- t(X).",
        "p :- t(X+1).",
        "p :- t(X), q(X*2).",
        "p(-X) :- t(X).",
        "p(|X|) :- t(X).",
        "p(5.0/2).",
        "p(1..X) :- t(X).",
        "p(Y+1) :- t(X), f(X) = f(Y).",
        "p(M+1) :- M = #min { X : t(X) }.",
        "p(S) :- S = #sum { X : t(X) }.",
        ":~ t(X). [X@1]",
        "u(f(X)) :- t(X). u(f(X)) :- u(X). p :- u(A), u(B), A < B.",
        "p(N) :- t(X), 0 < N < X < 9.",
        "X < 3 ; p :- t(X).",
        "p(3000000000.5).",
        "#show X+1 : t(X).",
        "#modeb(var(t) < var(t) + 1).",
        "#modeh(q(var(t))). p(X+1) :- q(X).",
        "#modeb(t(num_var(t))). #bias(\"penalty(B+1, b) :- in_body(binop(_, _, B)).\").",
        "#pos({p(2.5+1)}, {}, {}).",
        "#bias(\"#const c = 2.5. penalty(1, b) :- 3 < c.\").",
    ] {
        let project = TestProject::new(&format!(
            "%! options: --nopl\n#pos({{}}, {{}}, {{t(2.5).}}).\n{statement}"
        ));
        for command in ["learn task.las --json", "check task.las --json"] {
            let result = project.run_las(command).assert_exit_code(1).parse_json();
            let mut diagnostics = result["diagnostics"].as_array().unwrap().iter();
            let error = diagnostics.find(|it| it["severity"] == "error").unwrap();
            assert_eq!((&error["line"], statement), (&3.into(), statement));
            assert!(["decimal-number", "unsupported"].map(Value::from).contains(&error["code"]));
        }
    }
}

#[test]
fn integer_arithmetic_is_allowed_in_a_task_with_decimals() {
    let project = TestProject::new(
        "%! options: --nopl
         value(heat, 2.5). value(count, 3). whole(1..4). number(X) :- value(_, X).
         a(N+1) :- value(count, N). b(N*2) :- number(N), whole(N). #show a/1. #show b/1.",
    )
    .with_file("rules.lp", "");
    let atoms = solve_with_las(&project, "").into_iter().flatten();
    assert_eq!(Vec::from_iter(atoms), ["a(4)", "b(6)"]);
}

/// In a template, `R` is a relation and `C` is a number.
const TEMPLATES: [&str; 16] = [
    "t(X), X R C",
    "t(X), s(Y), not X R Y",
    "t(X), s(Y), C R X R Y",
    "t(X), s(Y), (X, C) R (Y, C)",
    "t(X), Y = X, Y R C",
    "t(X), s(Y), X R Y, not t(Y), Y R C",
    "X R C : t(X)",
    "t(X) : s(X), X R C",
    "#max { X : t(X) } R C",
    "not C R #min { X : t(X); Y, y : s(Y), Y R C }",
    "s(Y), Y R #min { X : t(X) } R C",
    "M = #max { X : t(X) }, s(M)",
    "M = #min { X : t(X) }, N = #max { X : s(X) }, M R N",
    "COUNT{ X : t(X), X R C } R C",
    "s(Y), COUNT{ X : t(X) } R Y",
    "s(Y), not Y R COUNT{ X : t(X) }",
];

/// The oracle is plain clingo on the same program with every number multiplied by 100.
#[test]
fn random_programs_agree_with_their_scaled_integer_form() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut decimal, mut scaled) = (String::new(), String::new());
        let mut template = "s(C; C; C). { t(C; C; C) }. { h0 : s(X), X R C }.\n".to_owned();
        for (index, body) in TEMPLATES.iter().enumerate() {
            template += &format!("p{index} :- {body}.\n");
        }
        for (index, segment) in template.split("COUNT{").enumerate() {
            if index > 0 {
                decimal += "#count {";
                scaled += "#sum { 100,";
            }
            for character in segment.chars() {
                let (decimal_text, oracle) = match character {
                    'R' => {
                        let relation = ["<", "<=", ">", ">=", "=", "!="][rng.usize(..6)];
                        (relation.into(), relation.into())
                    }
                    'C' => {
                        let value =
                            [-125, -100, -5, 0, 50, 100, 125, 200, 250, 1050][rng.usize(..10)];
                        let precision = if rng.bool() { 2 } else { 3 };
                        let decimal_text = match value % 100 == 0 && rng.bool() {
                            true => (value / 100).to_string(),
                            false => format!("{:.precision$}", f64::from(value) / 100.0),
                        };
                        (decimal_text, value.to_string())
                    }
                    other => (other.to_string(), other.to_string()),
                };
                decimal += &decimal_text;
                scaled += &oracle;
            }
        }
        let project =
            TestProject::new(&format!("%! options: --nopl\n{decimal}")).with_file("rules.lp", "");
        let scale_atom =
            |atom: String| match atom.strip_suffix(')').and_then(|it| it.split_once('(')) {
                Some((name, value)) => {
                    format!("{name}({})", (value.parse::<f64>().unwrap() * 100.0).round())
                }
                None => atom,
            };
        let answer_sets = solve_with_las(&project, "").into_iter();
        let answer_sets =
            answer_sets.map(|set| set.into_iter().map(scale_atom).collect()).collect();
        let expected = solve_with_clingo(&scaled);
        assert!(!expected.is_empty());
        assert_eq!(expected, answer_sets, "seed {seed}:\n{decimal}");
    }
}

//! Tests the FastLAS dialect against spaces that the test enumerates and scores independently.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use las_learn::{Method, Outcome};
use las_space::Candidate;
use las_task::Task;
use rayon::prelude::*;

use crate::definition::enumerate_answer_sets;
use crate::{direct, get_score, learn_task, list_seeds, parse_task, split};

/// Each mode declaration with all its instances, for `#maxv(2)` and the single type `d`.
const BODY_MODES: [(&str, &[&str]); 10] = [
    ("c", &["c"]),
    ("not c", &["not c"]),
    ("a(var(d))", &["a(V0)", "a(V1)"]),
    ("not b(var(d))", &["not b(V0)", "not b(V1)"]),
    ("a(const(k))", &["a(1)", "a(2)"]),
    ("not b(const(k))", &["not b(1)", "not b(2)"]),
    ("e(var(d), var(d))", &["e(V0,V0)", "e(V0,V1)", "e(V1,V0)", "e(V1,V1)"]),
    ("var(d) < var(d)", &["V0 < V0", "V0 < V1", "V1 < V0", "V1 < V1"]),
    ("v(num_var(n))", &["v(V_0_n)"]),
    ("v(num_var(n))", &["v(V_0_n)"]),
];

const HEAD_MODES: [(&str, &[&str]); 3] =
    [("q", &["q"]), ("p(var(d))", &["p(V0)"]), ("p(const(k))", &["p(1)", "p(2)"])];

/// No scoring function depends on a bound's value, so any number may serve as a bound.
const SCORING_PROGRAMS: [&str; 14] = [
    "penalty(1, head).",
    "penalty(2, head) :- in_head(q).",
    "penalty(1, body(X)) :- in_body(X).",
    "penalty(1, body(X)) :- in_body(X).",
    "penalty(2, naf) :- in_body(neg(_)).",
    "penalty(-2, bonus) :- in_body(c).",
    "penalty(3, missing_a) :- not in_body(a(_)).",
    "penalty(2, pair) :- in_body(a(X)), in_body(neg(b(X))).",
    "penalty(N*N, count) :- N = #count { X : in_body(X) }.",
    "penalty(4, second) :- in_body(a(v_a_r1)).",
    ":- #count { X : in_body(X) } > 2.",
    ":- in_body(c), not in_body(a(_)).",
    "invert(12). penalty(3, base).",
    "invert(12). penalty(5, offset). penalty(-1, less(X)) :- in_body(X).",
];

const INTERMEDIATE_RULES: &str = "intermediate(X) :- in_head(X). intermediate(naf) :- in_body(neg(_)). \
                    intermediate(plain) :- not intermediate(naf).";

const FINAL_SCORING_PROGRAMS: [&str; 5] = [
    "penalty(2, X) :- intermediate(X).",
    "penalty(3, both) :- intermediate(naf), intermediate(plain).",
    "penalty(3, missing) :- not intermediate(q).",
    "penalty(N*N, count) :- N = #count { X : intermediate(X) }.",
    ":- intermediate(q), intermediate(naf).",
];

/// A task, and the same task with every rule listed.
struct TaskPair {
    fastlas: String,
    listed: String,
    rules: Vec<(String, u32)>,
}

fn generate_task_pair(seed: u64) -> TaskPair {
    let mut rng = Rng::with_seed(seed);
    let background = split::generate_background(&mut rng) + "k(1..2). n(1..3).\n";
    let target_rules: String =
        (0..2).map(|_| split::generate_rule(&mut rng, &["p(X)", "q"])).collect();
    let target_rules = target_rules
        + split::choose_element(&mut rng, &["", "q :- v(X), X >= 2.", "p(1) :- v(2)."]);
    let generate_numeric_facts =
        |rng: &mut Rng| (0..rng.u8(..3)).map(|_| format!("v({}). ", rng.u8(1..5))).collect();
    let examples = split::generate_examples(
        &mut rng,
        &(background.clone() + &target_rules),
        5,
        generate_numeric_facts,
    );
    let bias =
        (0..rng.usize(..4)).map(|_| split::choose_element(&mut rng, &SCORING_PROGRAMS)).join(" ")
            + " "
            + INTERMEDIATE_RULES;
    let final_bias = if rng.u8(..3) == 0 {
        split::choose_element(&mut rng, &FINAL_SCORING_PROGRAMS)
    } else {
        ""
    };
    let (is_safe, is_distinct) = (rng.u8(..5) == 0, rng.u8(..5) == 0);

    let mut fastlas = format!(
        "{background}{examples}#maxv(2). #bias(\"{bias}\"). #final_bias(\"{final_bias}\").\n"
    );
    fastlas += if is_safe { "%! options: --force-safety\n" } else { "" };
    fastlas += if is_distinct { "#ground_without_replacement.\n" } else { "" };
    let [heads, literals] =
        [("h", &HEAD_MODES[..], 1..4), ("b", &BODY_MODES[..], 1..4)].map(|(kind, modes, count)| {
            let mut instances = BTreeSet::new();
            for (mode, mode_instances) in
                (0..rng.usize(count)).map(|_| modes[rng.usize(..modes.len())])
            {
                if instances.len() + mode_instances.len() <= 5 {
                    let _ = writeln!(fastlas, "#mode{kind}({mode}).");
                    instances.extend(mode_instances.iter().copied());
                }
            }
            instances
        });

    let mut pair =
        TaskPair { fastlas, listed: format!("{background}{examples}"), rules: Vec::new() };
    let mut injected = format!("{final_bias} :~ penalty(W, X). [W@1, X]");
    let has_variables = literals.iter().any(|it| it.contains("V1"));
    for (head, body) in heads.iter().cartesian_product(literals.iter().copied().powerset()) {
        for bounds in list_bounds(body.contains(&"v(V_0_n)")) {
            let Some(text) = format_rule(head, &body, &bounds, is_safe, is_distinct) else {
                continue;
            };
            let Some((cost, intermediates)) = compute_rule_cost(&bias, head, &body, &bounds) else {
                continue;
            };
            assert!(has_variables || !text.contains("V1"));
            let _ = writeln!(pair.listed, "{cost} ~ {text}");
            intermediates.iter().for_each(|intermediate| {
                _ = write!(injected, " {intermediate} :- active({}).", pair.rules.len())
            });
            pair.rules.push((text, cost));
        }
    }
    pair.listed +=
        &if final_bias.is_empty() { String::new() } else { format!("#inject(\"{injected}\").") };
    pair
}

/// Lists a bound for every value of `n`. The bounds that the learner omits must not give a better
/// score.
fn list_bounds(is_allowed: bool) -> Vec<Vec<(&'static str, u8)>> {
    let list_side_bounds = |relation| {
        (1..=3).filter(move |_| is_allowed).map(move |value| Some((relation, value))).chain([None])
    };
    list_side_bounds(">=")
        .cartesian_product(list_side_bounds("<="))
        .map(|(low, high)| low.into_iter().chain(high).collect())
        .collect()
}

fn format_rule(
    head: &str,
    body: &[&str],
    bounds: &[(&str, u8)],
    is_safe: bool,
    is_distinct: bool,
) -> Option<String> {
    let mut parts = body.iter().map(ToString::to_string).collect_vec();
    parts.extend(bounds.iter().map(|(relation, value)| format!("V_0_n {relation} {value}")));
    for (first, second) in body.iter().tuple_combinations().filter(|_| is_distinct) {
        if first.split_once('(').is_some_and(|(name, _)| second.starts_with(name)) {
            parts.push(format!(
                "{} != {}",
                first.trim_start_matches("not "),
                second.trim_start_matches("not ")
            ));
        }
    }
    for (variable, type_name) in [("V0", "d"), ("V1", "d"), ("V_0_n", "n")] {
        if head.contains(variable) || body.iter().any(|it| it.contains(variable)) {
            let is_bound = body.iter().any(|it| it.contains(variable) && !it.contains(' '));
            parts.push((is_bound || !is_safe).then(|| format!("{type_name}({variable})"))?);
        }
    }
    Some(if parts.is_empty() {
        format!("{head}.")
    } else {
        format!("{head} :- {}.", parts.join(", "))
    })
}

/// Returns the rule's cost and `intermediate` atoms, or `None` if `bias` rejects the rule.
fn compute_rule_cost(
    bias: &str,
    head: &str,
    body: &[&str],
    bounds: &[(&str, u8)],
) -> Option<(u32, Vec<String>)> {
    let mut facts = format!("in_head({head}). ");
    for literal in body {
        let _ = match (literal.strip_prefix("not "), literal.split_once(" < ")) {
            (Some(atom), _) => write!(facts, "in_body(neg({atom})). "),
            (_, Some((left, right))) => write!(facts, "in_body(binop(\"<\",{left},{right})). "),
            _ => write!(facts, "in_body({literal}). "),
        };
    }
    bounds.iter().for_each(|(relation, value)| {
        _ = write!(facts, "in_body(binop(V_0_n,\"{relation}\",{value})). ")
    });
    let facts = facts.replace("V_", "n_v_a_r_").replace('V', "v_a_r");
    let atoms = enumerate_answer_sets(&format!("{bias} {facts}")).pop()?.atoms;
    let parse_weight =
        |atom: &String| atom.strip_prefix("penalty(")?.split_once(',')?.0.parse::<i32>().ok();
    let sum: i32 = atoms.iter().filter_map(parse_weight).sum();
    let cost = if atoms.contains("invert(12)") { (sum > 0).then(|| 12 / sum)? } else { sum.max(0) };
    Some((
        cost as u32,
        atoms.into_iter().filter(|atom| atom.starts_with("intermediate(")).collect(),
    ))
}

fn parse_candidate(text: &str) -> Candidate {
    let rule = Arc::new(las_syntax::parse_rules(text).unwrap().remove(0));
    Candidate { rule, cost: 0, origin: Default::default(), exclusive_level: None }
}

fn evaluate_rules(task: &Task, rules: impl IntoIterator<Item = impl AsRef<str>>) -> Option<u64> {
    let rules = rules.into_iter().map(|text| parse_candidate(text.as_ref())).collect();
    las_learn::evaluate_hypothesis(task, rules)
        .ok()
        .filter(|it| it.is_solution(task))
        .map(|it| it.score())
}

fn format_rules(outcome: &Outcome) -> Vec<String> {
    outcome.hypotheses.iter().flat_map(|it| &it.rules).map(|it| it.rule.to_string()).collect()
}

#[test]
fn agrees_with_brute_force_and_with_the_general_search() {
    let outcomes = list_seeds(250).into_par_iter().map(|seed| {
        let pair = generate_task_pair(seed);
        let (text, fastlas) = (&pair.fastlas, parse_task(&pair.fastlas));
        let outcome = learn_task(&fastlas, None);
        assert_eq!(outcome.methods, [Method::BottomUp]);
        let expected = get_score(&learn_task(&parse_task(&pair.listed), Some(Method::General)));
        // A bound that does not come from the examples can lower the score only if the scoring
        // function rewards literals.
        let has_fewer_rules =
            text.contains("num_var") && ["invert", "-2"].iter().any(|it| text.contains(it));
        let (found, expected) =
            (get_score(&outcome).unwrap_or(u64::MAX), expected.unwrap_or(u64::MAX));
        assert!(
            found == expected || (has_fewer_rules && found > expected),
            "seed {seed}: {found} for {expected}\n{text}"
        );
        if outcome.hypotheses.len() == 1 {
            assert_eq!(
                evaluate_rules(&fastlas, format_rules(&outcome)),
                get_score(&outcome),
                "seed {seed}:\n{text}"
            );
        }
        let is_small = pair.rules.len() <= 6;
        if is_small {
            let subsets = pair.rules.iter().map(|(text, _)| text).powerset();
            assert_eq!(
                subsets.filter_map(|it| evaluate_rules(&fastlas, it)).min(),
                get_score(&outcome),
                "seed {seed}:\n{text}"
            );
        }
        let learned = outcome
            .hypotheses
            .iter()
            .flat_map(|it| &it.rules)
            .map(|it| (it.rule.to_string(), it.cost));
        let sample = pair
            .rules
            .iter()
            .step_by(pair.rules.len() / 4 + 1)
            .cloned()
            .chain(learned)
            .collect_vec();
        let parsed = sample.iter().map(|(text, _)| parse_candidate(text).rule).collect_vec();
        let assessments =
            las_learn::assess_rules(&fastlas, &parsed.iter().map(|rule| &**rule).collect_vec())
                .unwrap();
        for ((rule, cost), assessment) in sample.iter().zip(assessments) {
            assert_eq!(
                (assessment.cost, assessment.violations),
                (u64::from(*cost), Vec::new()),
                "seed {seed}: {rule}\n{text}"
            );
        }
        (is_small, format_rules(&outcome))
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert!(outcomes.iter().filter(|(is_small, _)| *is_small).count() > 20);
    assert!(outcomes.iter().filter(|(_, rules)| rules.len() > 1).count() > 8);
    assert!(outcomes.iter().filter(|(_, rules)| rules.concat().contains("V_0_n >=")).count() > 1);
}

#[test]
fn a_planted_task_has_the_same_result_for_any_thread_count() {
    let (examples, planted_score) = direct::generate_planted_table(200);
    let task = parse_task(&format!(
        "{examples} c(0..11). #modeh(p). #modeb(f(const(c))). #modeb(not f(const(c))). {LENGTH_BIAS}"
    ));
    let [one, three] = [1, 3].map(|thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        let outcome = pool.install(|| learn_task(&task, None));
        assert!(get_score(&outcome).unwrap() <= planted_score);
        format_rules(&outcome)
    });
    assert_eq!(one, three);
}

const LENGTH_BIAS: &str = "#bias(\"penalty(1, head). penalty(1, body(X)) :- in_body(X).\").";

fn check_learned_rules(text: &str, expected: &[&str]) {
    let task = parse_task(&format!("{text}\n{LENGTH_BIAS}"));
    let outcome = learn_task(&task, None);
    assert_eq!(format_rules(&outcome), expected);
    assert_eq!(evaluate_rules(&task, expected), get_score(&outcome));
}

#[test]
fn bounds_compare_decimals_as_numbers() {
    check_learned_rules(
        "n(X) :- v(X). #modeh(p). #modeb(v(num_var(n))).
         #pos({p}, {}, {v(2.5).}). #pos({p}, {}, {v(7).}). #pos({p}, {}, {v(10.25).}).
         #pos({}, {p}, {v(-3.5).}). #pos({}, {p}, {v(2).}). #pos({}, {p}, {v(11).}). #pos({}, {p}, {v(100.5).}).",
        &[r#"p :- v(V_0_n), V_0_n >= _decimal(2,"5"), V_0_n <= _decimal(10,"25"), n(V_0_n)."#],
    );
}

#[test]
fn several_variables_are_bounded_when_that_is_allowed() {
    let text = "n(0..9). #modeh(p). #modeb(v(num_var(n))). #modeb(w(num_var(n))).
                #pos({p}, {}, {v(5). w(2).}). #pos({}, {p}, {v(4). w(2).}). #pos({}, {p}, {v(5). w(3).}).";
    check_learned_rules(&format!("{text}\n%! options: --num-var-count=2"), &[]);
    check_learned_rules(
        &format!("{text}\n%! options: --num-var-count=2 --max-conditions=2"),
        &["p :- v(V_1_n), w(V_0_n), V_0_n <= 2, V_1_n >= 5, n(V_0_n), n(V_1_n)."],
    );
}

#[test]
fn computed_inclusions_and_exclusions_count_whatever_their_predicates() {
    let modes = "#modeh(p). #modeb(a). inclusion(X) :- goal(X). s :- p.";
    check_learned_rules(
        &format!("{modes} #pos({{}}, {{}}, {{goal(s). a.}}). #pos({{}}, {{}}, {{exclusion(p).}})."),
        &["p :- a."],
    );
    check_learned_rules(&format!("{modes} #pos({{}}, {{}}, {{goal(unknown).}})."), &[]);
}

#[test]
fn version_1_constants_are_values_of_their_types() {
    check_learned_rules(
        "#modeh(p(var(t))). #modeb(has(const(has))). #constant(t, 1..2). #constant(has, x). #pos({p(1)}, {}, {has(x).}). #pos({}, {p(2)}).",
        &["p(V0) :- has(x), t(V0)."],
    );
}

#[test]
fn only_modes_that_depend_on_a_head_within_one_example_are_excluded() {
    check_learned_rules(
        "#modeh(holds(a)). #modeb(holds(b)). #modeb(holds(a)). #modeb(q). #modeb(r).
         #pos({holds(a)}, {}, {holds(b). r :- not q.}). #pos({}, {q}, {q :- holds(a). r.}). #pos({}, {q}, {q :- holds(a). holds(b).}).",
        &["holds(a) :- holds(b), r."],
    );
}

#[test]
fn without_a_scoring_function_the_shortest_hypothesis_is_optimal() {
    let text = "%! options: --opl\n#modeh(p). #modeb(a). #modeb(b). #modeb(c). #modeb(d). #modeb(e).
                #pos({p}, {}, {a. d. e.}). #pos({p}, {}, {b. d. e.}). #pos({p}, {}, {c. d. e.}). #pos({}, {p}, {d.}). #pos({}, {p}, {e.}).";
    assert_eq!(format_rules(&learn_task(&parse_task(text), None)), ["p :- d, e."]);
}

#[test]
fn a_large_maxv_is_fast_when_the_hypothesis_is_short() {
    check_learned_rules(
        "t(1..30). #maxv(12). #modeh(p). #modeb(a(var(t))). #modeb(not b(var(t))).
         #pos({p}, {}, {a(1). b(2).}). #pos({}, {p}, {a(1). b(1).}).",
        &["p :- a(V0), not b(V0), t(V0)."],
    );
}

#[test]
fn an_unsupported_statement_is_an_error_with_a_location() {
    for (statement, expected_message) in [
        ("#modeh(q(_)).", "cannot contain `_`"),
        ("#modeh(q(var(t) * var(t))).", "arithmetic in a head"),
        ("#modeb(a(1..2)).", "interval"),
        ("#bias(\"{ penalty(1, x) }.\").", "one score"),
        ("#bias(\"invert(9) :- in_body(a).\").", "one `invert` or none"),
        ("#bias(\"penalty(x, 1).\").", "must be an integer"),
        ("#final_bias(\"penalty(-1, x).\").", "cannot be negative"),
    ] {
        let task = parse_task(&format!(
            "%! options: --opl\nt(1). #modeh(p). #modeb(a). #pos({{p}}, {{}}, {{a.}}).\n{statement}"
        ));
        let error =
            las_learn::learn(&task, Default::default(), &Default::default(), &|_| {}).unwrap_err();
        assert!(error.message.contains(expected_message), "{statement}: {}", error.message);
        assert_eq!(error.origin.map(|origin| origin.line), Some(3), "{statement}");
    }
}

#[test]
fn a_prediction_has_a_satisfying_and_a_violating_optimum() {
    let text =
        "#modeh(p). #modeb(a). #modeb(b). #pos({p}, {}, {a. b.}). #predict(x, {p}, {}, {b.}).";
    let prediction =
        learn_task(&parse_task(&format!("{text} {LENGTH_BIAS}")), None).prediction.unwrap();
    assert_eq!(
        [format_rules(&prediction.satisfying), format_rules(&prediction.violating)],
        [["p."], ["p :- a."]]
    );
}

#[test]
fn reports_the_bias_violations_of_a_rule() {
    let task = parse_task(
        "t(1). k(x). n(1). s :- p(1). #maxv(2). #modeh(p(var(t))). #modeb(q(var(t), const(k))). #modeb(s). #modeb(v(num_var(n))).
         #bias(\":- in_body(q(v_a_r1, _)).\"). #pos({}, {}).",
    );
    let format_violations = |text: &str| {
        let assessment =
            las_learn::assess_rules(&task, &[&parse_candidate(text).rule]).unwrap().remove(0);
        assessment.violations.into_iter().map(|it| it.message).join("; ")
    };
    assert_eq!(format_violations("p(X) :- t(X), v(N), N >= 1, q(X,x)."), "");
    assert_eq!(format_violations("p(X) :- q(X,x)."), "`X` lacks its type atom `t(X)`");
    assert_eq!(format_violations("p(X) :- q(X,y), t(X)."), "`y` is no constant of type `k`");
    assert_eq!(format_violations("p(X) :- not q(X,x), t(X)."), "no `#modeb` allows `not q(X,x)`");
    assert_eq!(
        format_violations("p(X) :- q(A,x), t(X), t(A)."),
        "a constraint of `#bias` rejects it"
    );
    assert_eq!(
        format_violations("p(X) :- t(X), s."),
        "the mode of `s` depends on a learned head, which only the ILASP dialect allows"
    );
    assert!(format_violations("p(X) :- t(X), t(Y), t(Z).").contains("`#maxv` is 2"));
}

#[test]
fn the_described_program_has_the_optimum_of_the_task() {
    let task = parse_task(&format!(
        "#modeh(p). #modeb(a). #modeb(b). #pos(x@9, {{p}}, {{}}, {{a.}}). #pos({{}}, {{p}}, {{b.}}). {LENGTH_BIAS}"
    ));
    let description =
        las_learn::describe_space(&task, u64::MAX, &Default::default()).unwrap().unwrap();
    assert_eq!((description.log2_size, description.is_complete), (Some(2.0), true));
    assert_eq!(
        description.candidates.iter().map(|it| it.rule.to_string()).collect_vec(),
        ["p :- a."]
    );
    assert_eq!(
        enumerate_answer_sets(&description.program)
            .iter()
            .map(|set| set.costs.iter().sum::<i64>())
            .min(),
        Some(2)
    );
}

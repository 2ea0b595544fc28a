//! The FastLAS dialect's objective, against an exhaustive search that uses no solver.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::Itertools;
use las_clingo::{CancellationToken, Control};
use rayon::prelude::*;

use crate::{get_score, learn_task, list_seeds, parse_task};

const HEADS: [&str; 2] = ["p", "q"];
const PROHIBITIVE: u64 = 100_000_000_000;

/// `head :- literals`, where the literals are among `a`, `b`, `not a` and `v(V)`.
#[derive(Clone, Copy)]
struct Rule {
    head: usize,
    literals: [bool; 4],
    lower_bound: Option<u8>,
    upper_bound: Option<u8>,
}

#[derive(Clone)]
struct Example {
    id: Option<String>,
    is_positive: bool,
    penalty: Option<u64>,
    /// For each head, whether it is an inclusion or an exclusion.
    expected: [Option<bool>; 2],
    facts: [bool; 2],
    value: u8,
}

/// What `#final_bias` can read of a hypothesis.
struct Summary<'a> {
    uncovered: BTreeSet<&'a str>,
    /// The penalty of the first example with the id `e0`, if that one is uncovered.
    first_penalty: Option<u64>,
    uses_negation: bool,
    rule_costs: u64,
}

/// A program, and the cost that it gives. `None` is a violated constraint.
type RuleScore = (&'static str, fn(&Rule) -> Option<u64>);
type FinalScore = (&'static str, fn(&Summary) -> Option<u64>);

const RULE_SCORES: [RuleScore; 7] = [
    ("penalty(1, head).", |_| Some(1)),
    ("penalty(1, body(L)) :- in_body(L).", |rule| Some(rule.count_literals())),
    ("penalty(2, low) :- lb(_, _).", |rule| Some(2 * u64::from(rule.lower_bound.is_some()))),
    (":- ub(V, _), not lb(V, _).", |rule| {
        (rule.upper_bound.is_none() || rule.lower_bound.is_some()).then_some(0)
    }),
    (":- lb(V, A), lb(V, B), A != B. penalty(1, up) :- ub(V, A), ub(V, B).", |rule| {
        Some(rule.upper_bound.is_some().into())
    }),
    ("cap(100000000000). penalty(P, long) :- cap(P), #count { L : in_body(L) } > 1.", |rule| {
        Some(PROHIBITIVE * u64::from(rule.count_literals() > 1))
    }),
    ("penalty(65536 * 65536 + 1, b) :- in_body(b).", |rule| {
        Some(((1 << 32) + 1) * u64::from(rule.literals[1]))
    }),
];

const FINAL_SCORES: [FinalScore; 14] = [
    (":- #count { E : n_cov(E) } > 1.", |it| (it.uncovered.len() <= 1).then_some(0)),
    (":- #count { E : n_cov(E) } < 2.", |it| (it.uncovered.len() >= 2).then_some(0)),
    (":- not n_cov(e1).", |it| it.uncovered.contains("e1").then_some(0)),
    (":- n_cov(e0), not n_cov(e2).", |it| {
        (!it.uncovered.contains("e0") || it.uncovered.contains("e2")).then_some(0)
    }),
    ("penalty(N * N, squared) :- N = #count { E : n_cov(E) }.", |it| {
        Some(it.uncovered.len().pow(2) as u64)
    }),
    ("penalty(7, rewarded) :- not n_cov(e2).", |it| {
        Some(7 * u64::from(!it.uncovered.contains("e2")))
    }),
    (":~ n_cov(E). [2@0, E]", |it| Some(2 * it.uncovered.len() as u64)),
    (":~ n_cov(E). [3, once]", |it| Some(3 * u64::from(!it.uncovered.is_empty()))),
    (":~ not n_cov(eg___0). [5@0]", |it| Some(5 * u64::from(!it.uncovered.contains("eg___0")))),
    (":~ n_cov(e0). [3@0, eg(e0)]", |it| {
        Some(3 * u64::from(it.uncovered.contains("e0") && it.first_penalty != Some(3)))
    }),
    ("#minimize { 4@0, naf : intermediate(naf) }.", |it| Some(4 * u64::from(it.uses_negation))),
    ("penalty(2, naf) :- intermediate(naf). :~ n_cov(e1). [2@0, intermediate, naf]", |it| {
        Some(2 * u64::from(it.uses_negation || it.uncovered.contains("e1")))
    }),
    (":~ n_cov(e3). [100000000000@0]", |it| {
        Some(PROHIBITIVE * u64::from(it.uncovered.contains("e3")))
    }),
    ("max_penalty(3).", |it| (it.rule_costs <= 3).then_some(0)),
];

struct ObjectiveCase {
    examples: Vec<Example>,
    rule_scores: Vec<RuleScore>,
    final_scores: Vec<FinalScore>,
    max_score: Option<u64>,
}

impl Rule {
    fn list_rules() -> Vec<Rule> {
        let bounds = || [None, Some(1), Some(2), Some(3)];
        let rules = itertools::iproduct!(0..HEADS.len(), 0..16, bounds(), bounds());
        let rules = rules.map(|(head, mask, lower_bound, upper_bound)| {
            let literals = [0, 1, 2, 3].map(|bit| mask >> bit & 1 == 1);
            Rule { head, literals, lower_bound, upper_bound }
        });
        rules.filter(|it| it.literals[3] || it.lower_bound.or(it.upper_bound).is_none()).collect()
    }

    fn count_literals(&self) -> u64 {
        let bounds = [self.lower_bound.is_some(), self.upper_bound.is_some()];
        self.literals.into_iter().chain(bounds).map(u64::from).sum()
    }

    fn is_applicable(&self, example: &Example) -> bool {
        let truths = [example.facts[0], example.facts[1], !example.facts[0]];
        self.literals.iter().zip(truths).all(|(is_used, is_true)| !is_used || is_true)
            && (self.lower_bound.unwrap_or(0)..=self.upper_bound.unwrap_or(9))
                .contains(&example.value)
    }
}

impl ObjectiveCase {
    fn from_seed(seed: u64) -> ObjectiveCase {
        let mut rng = Rng::with_seed(seed);
        let mut examples: Vec<Example> = Vec::new();
        for index in 0..5 {
            let id = match rng.u8(..8) {
                0 => None,
                1 => Some("e0".into()),
                _ => Some(format!("e{index}")),
            };
            let example = Example {
                id,
                is_positive: rng.u8(..4) > 0,
                penalty: (rng.u8(..8) > 0).then(|| rng.u64(1..7)),
                expected: [Some(rng.u8(..3) > 0), rng.bool().then(|| rng.bool())],
                facts: [rng.bool(), rng.bool()],
                value: rng.u8(1..4),
            };
            examples.push(match examples.last().filter(|_| rng.u8(..6) == 0) {
                Some(previous) => Example { id: example.id, ..previous.clone() },
                None => example,
            });
        }
        ObjectiveCase {
            examples,
            rule_scores: RULE_SCORES.into_iter().filter(|_| rng.u8(..5) < 2).collect(),
            final_scores: FINAL_SCORES.into_iter().filter(|_| rng.u8(..8) == 0).collect(),
            max_score: (rng.u8(..4) == 0).then(|| rng.u64(..14)),
        }
    }

    fn format_task(&self) -> String {
        let mut text = String::from(
            "n(1..3). #modeh(p). #modeh(q). #modeb(a). #modeb(b). #modeb(not a). \
             #modeb(v(num_var(n))). #bias('intermediate(naf) :- in_body(neg(_)).').\n",
        );
        self.rule_scores.iter().for_each(|it| _ = writeln!(text, "#bias('{}').", it.0));
        self.final_scores.iter().for_each(|it| _ = writeln!(text, "#final_bias('{}').", it.0));
        self.max_score.iter().for_each(|limit| _ = writeln!(text, "#max_penalty({limit})."));
        for example in &self.examples {
            let penalty = example.penalty.map(|it| format!("@{it}")).unwrap_or_default();
            let label = example.id.as_ref().map(|id| format!("{id}{penalty}, "));
            let [inclusions, exclusions] = [true, false].map(|side| {
                (0..2)
                    .filter(|&head| example.expected[head] == Some(side))
                    .map(|it| HEADS[it])
                    .join(",")
            });
            let facts =
                ["a.", "b."].iter().zip(example.facts).filter(|it| it.1).map(|it| it.0).join(" ");
            let _ = writeln!(
                text,
                "#{}({}{{{inclusions}}}, {{{exclusions}}}, {{ v({}). {facts} }}).",
                if example.is_positive { "pos" } else { "neg" },
                label.unwrap_or_default(),
                example.value
            );
        }
        text
    }

    /// Hypotheses are merged by effect: a bit for each head in each example, and one for negation.
    fn find_optimal_score(&self) -> Option<u64> {
        let negation_bit = 1 << (2 * self.examples.len());
        let mut min_costs = BTreeMap::from([(0u32, 0u64)]);
        for rule in Rule::list_rules() {
            let cost: Option<u64> = self.rule_scores.iter().map(|it| it.1(&rule)).sum();
            let Some(cost) = cost else { continue };
            let fired = self.examples.iter().positions(|example| rule.is_applicable(example));
            let effect = fired.map(|index| 1 << (2 * index + rule.head)).sum::<u32>()
                + negation_bit * u32::from(rule.literals[2]);
            for (previous_effect, previous_cost) in min_costs.clone() {
                let min_cost = min_costs.entry(previous_effect | effect).or_insert(u64::MAX);
                *min_cost = (previous_cost + cost).min(*min_cost);
            }
        }
        let scores =
            min_costs.into_iter().filter_map(|(effect, cost)| self.compute_score(effect, cost));
        scores.filter(|score| self.max_score.is_none_or(|limit| *score <= limit)).min()
    }

    fn compute_score(&self, effect: u32, rule_costs: u64) -> Option<u64> {
        let uses_negation = effect >> (2 * self.examples.len()) == 1;
        let mut summary =
            Summary { uncovered: BTreeSet::new(), first_penalty: None, uses_negation, rule_costs };
        let first = self.examples.iter().position(|it| it.id.as_deref() == Some("e0"));
        let mut score = rule_costs;
        for (index, example) in self.examples.iter().enumerate() {
            let is_derived = |head: usize| effect >> (2 * index + head) & 1 == 1;
            let is_extended =
                (0..2).all(|head| example.expected[head].is_none_or(|it| it == is_derived(head)));
            if is_extended != example.is_positive {
                // An unnamed example has no penalty, so it is never in `n_cov/1` of a solution.
                summary.uncovered.insert(example.id.as_deref()?);
                score += example.penalty?;
                summary.first_penalty =
                    summary.first_penalty.or(example.penalty.filter(|_| first == Some(index)));
            }
        }
        Some(score + self.final_scores.iter().map(|it| it.1(&summary)).sum::<Option<u64>>()?)
    }
}

fn find_optimal_cost(program: &str) -> Option<u64> {
    let mut control =
        Control::from_program(&["--models=0"], &format!("{program} :~ #true. [0@0]")).unwrap();
    let mut min_cost = None;
    let solved = control.for_each_model(&CancellationToken::default(), &[], |model| {
        min_cost = Some(model.get_costs().iter().sum::<i64>() as u64);
        ControlFlow::Continue(())
    });
    solved.unwrap();
    min_cost
}

#[test]
fn learning_scoring_and_the_solve_program_agree_with_exhaustive_search() {
    let scores = list_seeds(400).into_par_iter().map(|seed| {
        let case = ObjectiveCase::from_seed(seed);
        let (text, expected) = (case.format_task(), case.find_optimal_score());
        let task = parse_task(&text);
        let outcome = learn_task(&task, None);
        assert_eq!(get_score(&outcome), expected, "seed {seed}:\n{text}");
        if let Some(hypothesis) = outcome.hypotheses.first() {
            let evaluated =
                las_learn::evaluate_hypothesis(&task, hypothesis.rules.clone()).unwrap();
            assert_eq!(Some(evaluated.score()), expected, "seed {seed}:\n{text}");
        }
        let description = las_learn::describe_space(&task, u64::MAX, &CancellationToken::default());
        if expected.is_some_and(|score| score >= i32::MAX as u64) {
            assert!(description.unwrap_err().message.contains("holds only scores below"));
        } else {
            let program = description.unwrap().unwrap().program;
            assert_eq!(find_optimal_cost(&program), expected, "seed {seed}:\n{text}\n{program}");
        }
        expected
    });
    let scores: Vec<_> = scores.collect();
    assert!(scores.iter().flatten().count() > scores.len() / 3);
    assert!(scores.contains(&None) && scores.iter().flatten().any(|score| *score >= PROHIBITIVE));
}

#[test]
fn final_bias_reads_the_prediction_on_each_side() {
    for condition in ["n_cov(x)", "prediction_false"] {
        let task = parse_task(&format!(
            "#modeh(p). #modeb(a). #bias('penalty(2, head).'). #predict(x, {{p}}, {{}}, {{a.}}).
             #final_bias('penalty(5, missed) :- {condition}.')."
        ));
        let outcome = learn_task(&task, None);
        let prediction = outcome.prediction.as_ref().unwrap();
        let scores = [&outcome, &prediction.satisfying, &prediction.violating].map(get_score);
        assert_eq!(scores, [Some(2), Some(2), Some(5)], "{condition}");
        let penalties = las_learn::list_final_penalties(&task, &prediction.violating.hypotheses[0]);
        assert_eq!(penalties.unwrap(), ["penalty(5,missed)"]);
    }
}

#[test]
fn a_bound_comes_from_an_example_that_must_stay_uncovered() {
    let task = parse_task(
        "n(1..9). #modeh(p). #modeb(v(num_var(n))). #bias('penalty(1, L) :- in_body(L).').
         #pos(low, {}, {p}, {v(2).}). #pos(high@1, {}, {p}, {v(8).}). #final_bias(':- not n_cov(high).').",
    );
    assert_eq!(get_score(&learn_task(&task, None)), Some(3));
}

#[test]
fn an_objective_that_cannot_be_computed_is_a_located_error() {
    for (statement, expected_message) in [
        ("#final_bias('l(1). :~ l(L). [1@L]').", "the level must be 0"),
        ("#final_bias('w(-1). :~ w(W). [W@0]').", "not negative"),
        ("#final_bias('max_penalty(1) :- n_cov(e).').", "must not depend"),
        ("#bias('penalty(1, V) :- violated(V).').", "internal to FastLAS"),
        ("#bias('penalty(1, V) :- occurs_neg(V).').", "internal to FastLAS"),
        ("#bias('w(5000000000). h(W/2) :- w(W). penalty(H, x) :- h(H).').", "past 32 bits"),
        ("#bias('w(5000000000). penalty(S, x) :- S = #sum { W : w(W) }.').", "past 32 bits"),
        ("#bias('w(5000000000). h(M+1) :- M = #max { W : w(W) }.').", "past 32 bits"),
        ("#bias('h(Y+1) :- X = 5000000000, Y = X.').", "past 32 bits"),
        ("#bias('intermediate(5000000000).').", "past 32 bits"),
        ("#bias('penalty(99999999999999999999999, x).').", "more than the limit"),
        ("#final_bias('penalty(9000000000000, x).').", "more than the limit"),
    ] {
        let task = parse_task(&format!(
            "%! options: --opl\n#modeh(p). #pos({{p}}, {{}}). #pos(e@1, {{}}, {{q}}, {{ q :- p. }}).\n{statement}"
        ));
        let error =
            las_learn::learn(&task, Default::default(), &CancellationToken::default(), &|_| {})
                .unwrap_err();
        assert!(error.message.contains(expected_message), "{statement}: {}", error.message);
        assert_eq!(error.origin.map(|origin| origin.line), Some(3), "{statement}");
    }
}

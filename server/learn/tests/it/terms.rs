//! Compares the native engines with clingo on random terms of every kind.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;
use itertools::Itertools;
use las_clingo::Symbol;
use las_ground::{Grounder, Predicate, RuleCompiler, SpaceSignature, write_rule};
use las_learn::Method;
use las_space::{Candidate, Space};
use las_syntax::{Rule, parse_rules};
use las_task::Task;
use rayon::prelude::*;

use crate::{get_score, learn_task, list_seeds, parse_task};

const SMALL_VALUES: &[&str] = &[
    "0", "1", "2", "3", "-1", "-2", "0", "1", "2", "a", "-a", "\"s\"", "f(1)", "-f(1)", "f(a)",
    "(1,2)", "()", "g(1,a)", "#inf", "#sup",
];
const LARGE_VALUES: &[&str] = &["46341", "65536", "2147483647", "-2147483647", "-1431655765"];

struct Generator {
    rng: Rng,
    /// Whether to use numbers whose sums and products wrap.
    overflows: bool,
}

impl Generator {
    fn new(seed: u64) -> Generator {
        Generator { rng: Rng::with_seed(seed), overflows: seed.is_multiple_of(3) }
    }

    fn choose_element(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].to_owned()
    }

    fn generate_value(&mut self) -> String {
        let is_large = self.overflows && self.rng.u8(..3) == 0;
        self.choose_element(if is_large { LARGE_VALUES } else { SMALL_VALUES })
    }

    fn generate_term(&mut self, variables: &[&str], depth: u8) -> String {
        let kind = self.rng.u8(..if depth == 0 { 4 } else { 15 });
        let [left, right] = [(); 2].map(|()| match kind {
            ..4 => String::new(),
            _ => self.generate_term(variables, depth - 1),
        });
        let number = match self.overflows && self.rng.bool() {
            true => self.choose_element(LARGE_VALUES),
            false => self.choose_element(&["0", "1", "1", "2", "3", "-1"]),
        };
        match kind {
            ..3 => self.choose_element(variables),
            3 => self.generate_value(),
            4 => format!("f({left})"),
            5 => format!("{}({left},{right})", self.choose_element(&["g", ""])),
            6 => format!("{}({left})", self.choose_element(&["-", "-", "~"])),
            7 => format!("|({left})|"),
            8 | 9 => format!("({left}){}({number})", self.choose_element(&["+", "-", "*"])),
            10 => format!("({number}){}({left})", self.choose_element(&["+", "-", "*"])),
            // clingo crashes when it divides -2147483648 by -1.
            11 => format!("({left}){}|({right})|", self.choose_element(&["/", "\\"])),
            12 if !self.overflows => {
                format!("({left}){}({number})", self.choose_element(&["/", "\\"]))
            }
            _ if self.overflows => {
                format!(
                    "({left}){}({right})",
                    self.choose_element(&["+", "-", "*", "**", "&", "?", "^"])
                )
            }
            _ => {
                format!("({left}){}({right})", self.choose_element(&["+", "-", "*", "&", "?", "^"]))
            }
        }
    }

    fn generate_relation(&mut self) -> String {
        self.choose_element(&["<", "<=", "=", "=", "!=", ">", ">="])
    }

    fn generate_literal(&mut self, variables: &[&str]) -> String {
        let sign = self.choose_element(&["", "", "not "]);
        let patterns = [variables, variables, &["_"]].concat();
        let [first, second] = [(); 2].map(|()| {
            let depth = self.rng.u8(..3);
            // clingo crashes when it solves `c-_` for -2147483648.
            self.generate_term(
                if self.overflows && depth > 0 { variables } else { &patterns },
                depth,
            )
        });
        match self.rng.u8(..6) {
            0 | 1 => format!("{sign}d({first})"),
            2 => format!("{sign}e({first},{second})"),
            3 if !self.overflows && self.rng.bool() => {
                let [low, high] =
                    [(); 2].map(|()| self.choose_element(&["0", "2", "X", "Y", "X-1", "Y+1"]));
                format!("{sign}{low}..{high} {} {first}", self.generate_relation())
            }
            _ => format!("{sign}{first} {} {second}", self.generate_relation()),
        }
    }

    fn generate_facts(&mut self) -> String {
        let mut facts: String = (0..6).map(|_| format!("d({}). ", self.generate_value())).collect();
        for _ in 0..4 {
            facts += &format!("e({},{}). ", self.generate_value(), self.generate_value());
        }
        facts
    }

    /// A rule for `head/1` that a task accepts.
    fn generate_rule(&mut self, head: &str) -> Rule {
        loop {
            let mut body = vec![self.choose_element(&["d(X), d(Y)", "d(X), d(Y)", "e(X,Y)"])];
            // `Z` has to be solved for, which clingo can only do reliably without overflow.
            let variables =
                if self.overflows { &["X", "Y"][..] } else { &["X", "Y", "X", "Y", "Z"] };
            body.extend((0..self.rng.usize(..4)).map(|_| self.generate_literal(variables)));
            let depth = self.rng.u8(..3);
            let argument = self.generate_term(variables, depth);
            let text = format!("{head}({argument}) :- {}.", body.join(", "));
            if las_task::from_text(&text).is_ok() {
                return parse_rules(&text).unwrap().remove(0);
            }
        }
    }

    /// Examples about the atoms of `p/1` that clingo derives from `rules`, and about others.
    fn generate_examples(&mut self, rules: &[Rule]) -> String {
        let mut text = String::new();
        for context_index in 0..2 {
            let facts = self.generate_facts();
            let mut program = facts.clone();
            rules.iter().for_each(|rule| write_rule(&mut program, rule));
            let derived = ground_with_clingo(&program, "p");
            let mut atoms = self.rng.choose_multiple(derived.iter().map(Symbol::to_string), 4);
            atoms.push(format!("p({})", self.generate_value()));
            for (index, atom) in atoms.into_iter().enumerate() {
                let sets = match self.rng.u8(..6) {
                    0 => format!("{{}}, {{{atom}}}"),
                    1 => {
                        format!(
                            "{{}}, {{p({})}}",
                            self.choose_element(&["-_", "f(_)", "-f(_)", "(_,-_)"])
                        )
                    }
                    _ => format!("{{{atom}}}, {{}}"),
                };
                text += &format!("#pos(e{context_index}_{index}@2, {sets}, {{{facts}}}).\n");
            }
        }
        text
    }
}

fn ground_with_clingo(program: &str, name: &str) -> BTreeSet<Symbol> {
    let atoms = las_clingo::ground_program(program)
        .unwrap_or_else(|error| panic!("{error}\n{program}"))
        .atoms;
    let facts = atoms.into_iter().filter(|atom| atom.is_fact).map(|atom| atom.symbol);
    facts.filter(|atom| atom.name().unwrap().as_str() == name).collect()
}

#[test]
fn native_grounding_derives_the_atoms_that_clingo_does() {
    let native_count = AtomicU64::new(0);
    list_seeds(3000).into_par_iter().for_each(|seed| {
        let mut generator = Generator::new(seed);
        let (facts, rule) = (generator.generate_facts(), generator.generate_rule("p"));
        let mut program = facts.clone();
        write_rule(&mut program, &rule);
        let expected = ground_with_clingo(&program, "p");
        // Unchanged intervals can make clingo's bound inference diverge.
        if !generator.overflows && !rule.to_string().contains("..") {
            let unchanged = ground_with_clingo(&format!("{facts}{rule}"), "p");
            assert_eq!(unchanged, expected, "seed {seed}:\n{program}");
        }

        let (context, nothing) = (parse_rules(&facts).unwrap(), SpaceSignature::default());
        let grounder = Grounder::new([&rule], &context, &nothing).unwrap();
        let grounded = grounder.ground_with_learnable(&context, &[]).unwrap();
        let predicate =
            Predicate::new(&las_syntax::parse_term("p(0)").unwrap().get_signature().unwrap());
        let rows = grounded.get_table(predicate).into_iter().flat_map(|table| table.iter_rows());
        let actual: BTreeSet<_> =
            rows.map(|(arguments, _)| predicate.build_atom(arguments)).collect();
        assert_eq!(actual, expected, "seed {seed}:\n{rule}\n{program}");
        let is_native =
            RuleCompiler::default().compile_rule(&rule).is_some() && !expected.is_empty();
        native_count.fetch_add(is_native.into(), Ordering::Relaxed);
    });
    assert!(native_count.into_inner() > list_seeds(3000).end / 5);
}

fn list_candidates(task: &Task) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let _ = Space::new(task).unwrap().enumerate_rules(|candidate| {
        candidates.push(candidate);
        ControlFlow::Continue(())
    });
    candidates
}

#[track_caller]
fn assert_each_search_scores(text: &str, expected: Option<u64>) -> Vec<Method> {
    let task = parse_task(text);
    let methods = [None, Some(Method::Repair), Some(Method::General)].map(|method| {
        let outcome = las_learn::learn(
            &task,
            las_learn::LearnOptions { method, ..Default::default() },
            &Default::default(),
            &|_| {},
        )
        .unwrap();
        assert_eq!(outcome.disagreement, None, "{method:?}:\n{text}");
        assert_eq!(get_score(&outcome), expected, "{method:?}:\n{text}");
        outcome.methods
    });
    methods.concat()
}

#[test]
fn every_search_agrees_with_clingo_on_listed_rules() {
    let methods = list_seeds(300).into_par_iter().flat_map_iter(|seed| {
        let mut generator = Generator::new(seed);
        let rules = [(); 2].map(|()| generator.generate_rule("p"));
        let listed: String = rules.iter().map(|rule| format!("1 ~ {rule}\n")).collect();
        let text = listed + &generator.generate_examples(&rules);
        let task = parse_task(&text);
        let hypotheses = list_candidates(&task).into_iter().powerset();
        let scores =
            hypotheses.map(|rules| las_learn::evaluate_hypothesis(&task, rules).unwrap().score());
        assert_each_search_scores(&text, scores.min())
    });
    assert_eq!(methods.collect::<BTreeSet<_>>().len(), 3);
}

#[test]
fn generated_rules_with_arithmetic_score_as_in_clingo() {
    list_seeds(150).into_par_iter().for_each(|seed| {
        let mut generator = Generator::new(seed);
        // A variable that only a body term binds is solved for, which needs small numbers.
        let body_depth = u8::from(!generator.overflows);
        let [head, body] = [2, body_depth].map(|depth| generator.generate_term(&["var(t)"], depth));
        let modes = format!(
            "#modeh(p({head})). #modeb(1, d(var(t)), (positive)). #modeb(1, d({body})). #maxv(1).
             %! options: -ml=2 -nc\n"
        );
        let Ok(bias) = las_task::from_text(&modes) else { return };
        let rules = list_candidates(&bias).iter().map(|it| (*it.rule).clone()).collect_vec();
        let planted = generator.rng.choose_multiple(rules, 2);
        let text = modes + &generator.generate_examples(&planted);
        let task = parse_task(&text);
        // Each example has one atom or pattern, and the rules do not interact.
        let candidates = list_candidates(&task);
        let hypotheses = candidates.iter().cloned().powerset().take(64);
        let scores =
            hypotheses.map(|rules| las_learn::evaluate_hypothesis(&task, rules).unwrap().score());
        if candidates.len() <= 6 {
            assert_each_search_scores(&text, scores.min());
        }
    });
}

#[test]
fn a_fastlas_rule_with_arithmetic_scores_as_in_clingo() {
    list_seeds(200).into_par_iter().for_each(|seed| {
        let mut generator = Generator::new(seed);
        let [head, body] = [2, 1].map(|depth| generator.generate_term(&["X"], depth));
        let has_variable = head.contains('X') || body.contains('X');
        let type_atom = if has_variable { "d(X)" } else { "#true" };
        let Ok(rule) = parse_rules(&format!("p({head}) :- e({body},_), {type_atom}.")) else {
            return;
        };
        let [head, body] = [head, body].map(|term| term.replace('X', "var(d)"));
        let text = format!(
            "%! options: --nopl\n#modeh(p({head})). #modeb(first({body})). #maxv(1).
             first(X) :- e(X,_). #bias(\"penalty(1, head).\").\n{}",
            generator.generate_examples(&rule)
        );
        let Ok(task) = las_task::from_text(&text) else { return };
        let outcome =
            las_learn::learn(&task, Default::default(), &Default::default(), &|_| {}).unwrap();
        assert_eq!(outcome.disagreement, None, "seed {seed}:\n{text}");
        let planted = Candidate { rule: rule[0].clone().into(), ..sample_candidate() };
        let planted_penalty = las_learn::evaluate_hypothesis(&task, vec![planted]).unwrap().penalty;
        assert!(get_score(&outcome).unwrap() <= planted_penalty + 1, "seed {seed}:\n{text}");
    });
}

fn sample_candidate() -> Candidate {
    list_candidates(&parse_task("1 ~ p.")).remove(0)
}

#[test]
fn the_native_bias_filter_agrees_with_clingo() {
    let native_count = AtomicU64::new(0);
    list_seeds(400).into_par_iter().for_each(|seed| {
        let mut generator = Generator::new(seed);
        // `#bias` sees `-a` as `minus(a)`, so negated symbols occur only in its facts.
        let values = (0..6).map(|_| generator.generate_value());
        let values = values.filter(|value| !["-a", "-f(1)"].contains(&value.as_str()));
        let constants = values.map(|value| format!("#constant(c, {value})."));
        let modes = format!("#modeh(p(const(c))). {}", constants.collect::<String>());
        let [term, guard] = [(); 2].map(|()| generator.generate_term(&["X", "Y"], 2));
        let (sign, relation) =
            (generator.choose_element(&["", "not "]), generator.generate_relation());
        let function = generator.choose_element(&["count", "sum", "sum+", "min", "max"]);
        let [literal, condition] =
            [["X", "X"], ["X", "Y"]].map(|it| generator.generate_literal(&it));
        let test = match generator.rng.u8(..4) {
            0 => literal,
            1 => format!("{condition} : d(Y)"),
            _ => {
                let guard = guard.replace('Y', "X");
                format!("{sign}#{function} {{ {term},Y : d(Y) }} {relation} {guard}")
            }
        };
        // Without `head/1` in it, the fact `p(X)` gives the expected result for each constant.
        let program = format!("{} rejected(X) :- head(p(X)), {test}.", generator.generate_facts());
        let quoted = las_syntax::Term::string(format!("{program} :- rejected(_)."));
        let Ok(task) = las_task::from_text(&format!("{modes} #bias({quoted}).")) else { return };
        let Ok(space) = Space::new(&task) else { return };
        if !space.stored_rules().is_empty() {
            return;
        }
        let list_heads = |task: &Task| -> BTreeSet<Symbol> {
            let candidates = list_candidates(task);
            let facts = candidates.iter().filter_map(|it| it.rule.as_fact());
            facts.map(|atom| las_ground::evaluate_term(atom).unwrap().arguments()[0]).collect()
        };
        let mut expected = list_heads(&crate::parse_task(&modes));
        let mut text: String = expected.iter().map(|it| format!("head(p({it})). ")).collect();
        parse_rules(&program).unwrap().iter().for_each(|rule| write_rule(&mut text, rule));
        for atom in ground_with_clingo(&text, "rejected") {
            expected.remove(&atom.arguments()[0]);
        }
        assert_eq!(list_heads(&task), expected, "seed {seed}:\n{text}");
        native_count.fetch_add(1, Ordering::Relaxed);
    });
    assert!(native_count.into_inner() > list_seeds(400).end / 4);
}

#[test]
fn terms_at_the_integer_limits_have_their_known_scores() {
    let cases = [
        (
            None,
            "#modeh(next(var(cell)+const(step))). #modeb(1, at(var(cell)), (positive)).
                #constant(step, 0..1). #maxv(1). #pos({next(goal)}, {}, { at(goal). }).",
        ),
        (
            Some(2),
            "numeric :- reading(X), X = X*1. 2 ~ valid :- numeric.
                   #pos({valid}, {}, { reading(7). }). #pos({}, {valid}, { reading(unknown). }).",
        ),
        (None, "holds(-on(lamp)) :- off. 1 ~ off. #pos({off}, {holds(-on(_))})."),
        (None, "step(a). 1 ~ last(X) :- step(X), not edge(to(X+1,_)). #pos({last(a)}, {})."),
        (
            Some(1),
            "d(32). d(65536). 1 ~ h(7+46341*Y) :- d(Y).
                   #pos({h(-1257963513), h(1482919)}, {}).",
        ),
        (Some(1), "n(2147483647). 1 ~ p :- n(X), X > 0, X+1 < 0. #pos({p}, {})."),
        (Some(1), "n(2147483647). 1 ~ p :- n(X), n(X-X+2147483647). #pos({p}, {})."),
        (Some(1), "n(2147483647). 1 ~ p(-(X+1)) :- n(X). #pos({p(-2147483648)}, {})."),
        (Some(1), "n(1). 1 ~ p(-(X+1)) :- n(X). #pos({p(-2)}, {p(2147483647)})."),
        (Some(1), "n(3). :- n(Y), 0..Y-1 > Y. 1 ~ p. #pos({p}, {})."),
        (Some(1), "n(3). :- n(X), X > 0, n(X+1..X). 1 ~ p. #pos({p}, {})."),
        (Some(1), ":- Y = 1..3, X = Y*Y, Z = Y*Y, 0 < X, X < Z, Z < X. 1 ~ p. #pos({p}, {})."),
        (Some(1), "n(1000000000). 1 ~ p(X) :- n(N), X = 1..N, X < 3. #pos({p(2)}, {})."),
        (
            Some(2),
            "#modeh(p). #modeb(1, s(const(c)), (positive)). #constant(c, a).
                   #bias(\":- body(s(X)), not #count { L : body(L) } > X+1.\").
                   #pos({p}, {}, { s(a). }). #pos({}, {p}, { }).",
        ),
    ];
    for (expected, text) in cases {
        assert_each_search_scores(text, expected);
    }
    let product = "%! options: --opl\nn(1..3). #modeh(p(2*var(n))). #pos({p(2), p(6)}, {p(3)}).";
    assert_eq!(learn_task(&parse_task(product), None).hypotheses[0].rules.len(), 1);
}

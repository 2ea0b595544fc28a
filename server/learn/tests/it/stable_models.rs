//! Compares every search with an oracle that uses no solver: it tries each interpretation of a
//! propositional task against the definition of stable models, with Ferraris's reduct.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use las_learn::{ExampleIndex, Method};
use las_syntax::{
    Aggregate, AggregateFunction, BodyElement, Head, Literal, Rule, Sign, Term, WeakTuple,
};
use las_task::{Comparand, Polarity, Quantifier, Task};
use rayon::prelude::*;

use crate::{get_score, learn_task, list_seeds, parse_task};

const ATOMS: [&str; 5] = ["a", "b", "c", "d", "e"];
const LEVELS: [i32; 3] = [3, 2, 1];

/// Bit `n` is the truth of `ATOMS[n]`.
type AtomSet = u32;

/// A here-and-there interpretation, in which `here` is a subset of `there`.
#[derive(Clone, Copy)]
struct Interpretation {
    here: AtomSet,
    there: AtomSet,
}

fn get_bit(atom: &Term) -> AtomSet {
    1 << ATOMS.iter().position(|name| atom.as_constant().unwrap() == name).unwrap()
}

impl Interpretation {
    fn new(model: AtomSet) -> Interpretation {
        Interpretation { here: model, there: model }
    }

    /// Applies `sign` to a formula, given its truth in any interpretation.
    fn satisfies_formula(self, sign: Sign, holds: impl Fn(Interpretation) -> bool) -> bool {
        let holds_there = holds(Interpretation::new(self.there));
        match sign {
            Sign::Positive => holds_there && holds(self),
            Sign::Not => !holds_there,
            Sign::NotNot => holds_there,
        }
    }

    fn satisfies_literal(self, literal: &Literal) -> bool {
        self.satisfies_formula(literal.sign, |it| {
            it.here & get_bit(literal.as_symbolic().unwrap()) != 0
        })
    }

    fn satisfies_guards(self, aggregate: &Aggregate) -> bool {
        let true_elements = aggregate.elements.iter().filter(|element| {
            element.literal.iter().chain(&element.conditions).all(|it| self.satisfies_literal(it))
        });
        let tuples: BTreeSet<_> = true_elements.map(|it| (&it.tuple, &it.literal)).collect();
        let weights = tuples.iter().map(|(tuple, _)| tuple[0].as_integer().unwrap());
        let value = match aggregate.function {
            None | Some(AggregateFunction::Count) => tuples.len() as i32,
            Some(AggregateFunction::Sum) => weights.sum(),
            Some(AggregateFunction::SumPositive) => weights.filter(|weight| *weight > 0).sum(),
            Some(AggregateFunction::Min) => weights.min().unwrap_or(i32::MAX),
            Some(AggregateFunction::Max) => weights.max().unwrap_or(i32::MIN),
        };
        let compare = |term: &Term| value.cmp(&term.as_integer().unwrap());
        aggregate
            .left
            .iter()
            .all(|guard| guard.relation.to_flipped().is_satisfied_by(compare(&guard.term)))
            && aggregate
                .right
                .iter()
                .all(|guard| guard.relation.is_satisfied_by(compare(&guard.term)))
    }

    fn satisfies_body(self, rule: &Rule) -> bool {
        rule.body.iter().all(|element| match element {
            BodyElement::Literal(literal) => self.satisfies_literal(literal),
            BodyElement::Conditional(conditional) => self.satisfies_formula(Sign::Positive, |it| {
                !conditional.conditions.iter().all(|condition| it.satisfies_literal(condition))
                    || it.satisfies_literal(&conditional.literal)
            }),
            BodyElement::Aggregate(sign, aggregate) => {
                self.satisfies_formula(*sign, |it| it.satisfies_guards(aggregate))
            }
        })
    }

    fn satisfies_rule(self, rule: &Rule) -> bool {
        let there = Interpretation::new(self.there);
        !self.satisfies_body(rule)
            || match &rule.head {
                Head::None => false,
                Head::Weak(_) => true,
                Head::Atom(atom) => self.here & get_bit(atom) != 0,
                Head::Disjunction(all) => all.iter().any(|it| self.satisfies_literal(&it.literal)),
                Head::Aggregate(choice) => {
                    let mut atoms = choice.elements.iter().flat_map(|it| &it.literal);
                    there.satisfies_guards(choice)
                        && atoms
                            .all(|it| self.satisfies_literal(it) || !there.satisfies_literal(it))
                }
            }
    }
}

/// Each stable model with its costs on [`LEVELS`].
fn enumerate_stable_models(rules: &[&Rule]) -> Vec<(AtomSet, [i32; 3])> {
    let is_stable = |&there: &AtomSet| {
        let is_model =
            |here| rules.iter().all(|it| Interpretation { here, there }.satisfies_rule(it));
        is_model(there) && !(0..there).any(|here| here & !there == 0 && is_model(here))
    };
    let compute_costs = |model| {
        let tuples = rules.iter().filter_map(|rule| match &rule.head {
            Head::Weak(tuple) if Interpretation::new(model).satisfies_body(rule) => Some(&**tuple),
            _ => None,
        });
        let tuples: BTreeSet<&WeakTuple> = tuples.collect();
        LEVELS.map(|level| {
            let on_level = tuples.iter().filter(|it| it.level == Some(Term::integer(level)));
            on_level.map(|it| it.weight.as_integer().unwrap()).sum()
        })
    };
    (0..1 << ATOMS.len()).filter(is_stable).map(|model| (model, compute_costs(model))).collect()
}

fn list_uncovered_examples(task: &Task, hypothesis: &[&Rule]) -> Vec<ExampleIndex> {
    // For each example, the costs of the models that extend it, and the minimum cost of any model.
    let costs = task.examples.iter().map(|example| {
        let background = task.background.iter().map(|rule| &rule.value);
        let rules = background.chain(&*example.context).chain(hypothesis.iter().copied());
        let models = enumerate_stable_models(&rules.collect_vec());
        let extending = models.iter().filter(|(model, _)| {
            example.inclusions.iter().all(|atom| model & get_bit(atom) != 0)
                && example.exclusions.iter().all(|atom| model & get_bit(atom) == 0)
        });
        (extending.map(|it| it.1).collect_vec(), models.iter().map(|it| it.1).min())
    });
    let costs = costs.collect_vec();
    let is_covered = |example_index: &ExampleIndex| match *example_index {
        ExampleIndex::Example(index) => match (task.examples[index].polarity, &costs[index]) {
            (Polarity::Positive, (extending, _)) => !extending.is_empty(),
            (Polarity::Negative, (extending, _)) => extending.is_empty(),
            (Polarity::Best, (extending, min_cost)) => {
                extending.iter().any(|it| Some(*it) == *min_cost)
            }
        },
        ExampleIndex::Ordering(index) => {
            let ordering = &task.orderings[index];
            let Comparand::Example(right) = ordering.right else { unreachable!() };
            let pairs = costs[ordering.left].0.iter().cartesian_product(&costs[right].0);
            let mut results =
                pairs.map(|(left, right)| ordering.relation.is_satisfied_by(left.cmp(right)));
            match ordering.quantifier {
                Quantifier::Brave => results.any(|holds| holds),
                Quantifier::Cautious => results.all(|holds| holds),
            }
        }
    };
    las_learn::iter_example_indices(task)
        .filter(|example_index| !is_covered(example_index))
        .collect()
}

fn compute_min_score(task: &Task) -> Option<u64> {
    let scores = task.bias.listed.iter().powerset().filter_map(|listed| {
        let uncovered =
            list_uncovered_examples(task, &listed.iter().map(|it| &*it.rule).collect_vec());
        let penalty: u32 = uncovered.iter().map(|it| it.penalty(task)).sum::<Option<_>>()?;
        Some(u64::from(penalty + listed.iter().map(|it| it.cost).sum::<u32>()))
    });
    scores.min()
}

struct Generator {
    rng: Rng,
    has_preferences: bool,
}

impl Generator {
    fn choose_element<const N: usize>(&mut self, choices: [&'static str; N]) -> &'static str {
        self.rng.choice(choices).unwrap()
    }

    fn generate_atoms(&mut self, count: usize) -> String {
        self.rng.choose_multiple(ATOMS, count).join("; ")
    }

    fn generate_literal(&mut self) -> String {
        self.choose_element(["", "", "", "", "", "not ", "not ", "not not "]).to_owned()
            + self.choose_element(ATOMS)
    }

    fn generate_body_element(&mut self) -> String {
        match self.rng.u8(..12) {
            0 => format!("{} : {}", self.generate_literal(), self.generate_literal()),
            1 | 2 => {
                let elements = (0..self.rng.usize(1..4)).map(|index| {
                    format!("{},{} : {}", self.rng.i8(-2..4), index / 2, self.generate_literal())
                });
                let elements = elements.collect_vec().join("; ");
                let sign = self.choose_element(["", "", "", "not "]);
                let function = self.choose_element(["count", "sum", "sum", "sum+", "min", "max"]);
                let relation = self.choose_element(["<", "<=", "=", "!=", ">", ">="]);
                format!("{sign}#{function} {{ {elements} }} {relation} {}", self.rng.i8(-1..3))
            }
            _ => self.generate_literal(),
        }
    }

    fn generate_rule(&mut self) -> String {
        let head_size = self.rng.usize(2..4);
        let kind = self.rng.u8(..if self.has_preferences { 15 } else { 10 });
        let body_size = self.rng.usize(usize::from(kind == 0 || kind >= 10)..3);
        let body = (0..body_size).map(|_| self.generate_body_element()).join("; ");
        let head = match kind {
            0 => String::new(),
            1 => format!("{{ {} }}", self.generate_atoms(head_size)),
            2 | 3 => format!("{} {{ {} }} 1", self.rng.u8(..2), self.generate_atoms(2)),
            4..=6 => self.generate_atoms(head_size),
            7..=9 => self.generate_atoms(1),
            _ => {
                let (weight, level) = (self.rng.i8(-2..3), self.rng.choice(LEVELS).unwrap());
                return format!(":~ {body}. [{weight}@{level},{}]\n", self.rng.u8(..3));
            }
        };
        if body.is_empty() { format!("{head}.\n") } else { format!("{head} :- {body}.\n") }
    }

    fn generate_penalty(&mut self) -> String {
        if self.rng.u8(..6) == 0 { String::new() } else { format!("@{}", self.rng.u8(1..7)) }
    }

    fn generate_task(&mut self) -> String {
        let mut text: String = (0..self.rng.usize(1..6)).map(|_| self.generate_rule()).collect();
        for _ in 0..self.rng.usize(1..5) {
            text += &format!("{} ~ {}", self.rng.u8(..4), self.generate_rule());
        }
        let mut positive_ids = Vec::new();
        for id in 0..self.rng.usize(1..6) {
            let kind = match self.has_preferences {
                true => self.choose_element(["pos", "pos", "best", "best", "neg"]),
                false => self.choose_element(["pos", "neg"]),
            };
            positive_ids.extend((kind == "pos").then_some(id));
            let atom_count = self.rng.usize(..=ATOMS.len());
            let atoms = self.rng.choose_multiple(ATOMS, atom_count);
            let (inclusions, exclusions): (Vec<_>, Vec<_>) =
                atoms.into_iter().partition(|_| self.rng.bool());
            let (inclusions, exclusions) = (inclusions.join(","), exclusions.join(","));
            let context = if self.rng.u8(..3) == 0 { self.generate_rule() } else { String::new() };
            let label = format!("e{id}{}", self.generate_penalty());
            text +=
                &format!("#{kind}({label}, {{{inclusions}}}, {{{exclusions}}}, {{{context}}}).\n");
        }
        if let [left, .., right] = positive_ids[..]
            && self.has_preferences
        {
            let (quantifier, penalty) =
                (self.choose_element(["brave", "cautious"]), self.generate_penalty());
            let relation = self.choose_element(["<", "<=", "=", "!="]);
            text +=
                &format!("#{quantifier}_ordering(o{penalty}, e{left}, e{right}, {relation}).\n");
        }
        text
    }
}

#[test]
fn every_search_agrees_with_brute_force_stable_models() {
    let methods = list_seeds(600).into_par_iter().flat_map_iter(|seed| {
        let text =
            Generator { rng: Rng::with_seed(seed), has_preferences: seed % 3 == 0 }.generate_task();
        let task = parse_task(&text);
        let expected = compute_min_score(&task);
        let mut methods = Vec::new();
        for method in [None, Some(Method::Repair), Some(Method::General)] {
            let outcome = las_learn::learn(
                &task,
                las_learn::LearnOptions { method, ..Default::default() },
                &Default::default(),
                &|_| {},
            )
            .unwrap();
            assert_eq!(outcome.disagreement, None, "seed {seed}, {method:?}:\n{text}");
            assert_eq!(get_score(&outcome), expected, "seed {seed}, {method:?}:\n{text}");
            for hypothesis in &outcome.hypotheses {
                let rules = hypothesis.rules.iter().map(|it| &*it.rule).collect_vec();
                let uncovered = list_uncovered_examples(&task, &rules);
                assert_eq!(hypothesis.uncovered, uncovered, "seed {seed}, {method:?}:\n{text}");
            }
            methods.extend(outcome.methods);
        }
        methods
    });
    let methods: BTreeSet<_> = methods.collect();
    assert_eq!(methods, [Method::Direct, Method::Levels, Method::Repair, Method::General].into());
}

#[test]
fn disjunctions_and_mixed_sign_levels_have_their_known_scores() {
    let cases = [
        (
            None,
            "a1; a0 :- a2. a2 :- a0. :- not a2. a1; a2 :- not a0. 1 { a2; a1 } 1 :- a2.
                #pos({a0, a2}, {a1}).",
        ),
        (
            Some(0),
            "d(1..2). 1 { p(X); q(X) } 1 :- d(X), b. b; p(X) :- d(X), q(X). q(X) :- d(X).
                   :- not q(1). :- not p(1). 1 ~ unused. #pos({}, {}).",
        ),
        (Some(1), "1 { a; b } 1 :- b. 1 ~ b; a. #pos({b}, {a})."),
        (
            Some(5),
            "a3. 0 ~ a1; a5 :- not a4. 0 ~ 0 { a4; a1; a2 } 2 :- not a0.
                   #neg(e@5, {a3}, {a2, a5}).",
        ),
        (
            Some(1),
            "a4; a2 :- not a3. 1 ~ a0 :- not a0. 3 ~ a3 :- a5. #neg(e, {}, {}, {a1 :- a1.}).",
        ),
        (
            Some(0),
            "{ train; bus }. :- bus, train. :~ train. [-1@3, train] :~ train. [1@1, train]
                   :~ bus. [-1@3, bus] :~ bus. [1@2, bus] 1 ~ unused. #best(e, {}, {}).",
        ),
    ];
    for (expected, text) in cases {
        for method in [None, Some(Method::General)] {
            assert_eq!(
                get_score(&learn_task(&parse_task(text), method)),
                expected,
                "{method:?}: {text}"
            );
        }
    }
}

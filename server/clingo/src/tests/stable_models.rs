//! Compares the solver with the definition of stable models, on random programs added in steps.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fastrand::Rng;

use crate::{CancellationToken, Control, Literal, SolveResult};

/// A set of atoms, in which atom `n` is bit `n`.
type AtomSet = u32;

#[derive(Debug)]
struct Rule {
    is_choice: bool,
    head: Vec<Literal>,
    body: Vec<(Literal, i32)>,
    bound: Option<i32>,
}

fn contains_literal(atoms: AtomSet, literal: Literal) -> bool {
    (atoms >> literal.abs() & 1 == 1) == (literal > 0)
}

/// Whether `subset` satisfies the reduct of `rule` with respect to `model`.
fn satisfies_reduct(rule: &Rule, subset: AtomSet, model: AtomSet) -> bool {
    let is_true = |literal| contains_literal(if literal > 0 { subset } else { model }, literal);
    let sum: i32 = rule.body.iter().filter(|it| is_true(it.0)).map(|it| it.1).sum();
    let mut head = rule.head.iter();
    sum < rule.bound.unwrap_or(rule.body.iter().map(|it| it.1).sum())
        || match rule.is_choice {
            true => head.all(|atom| is_true(*atom) || !contains_literal(model, *atom)),
            false => head.any(|atom| is_true(*atom)),
        }
}

fn enumerate_stable_models(rules: &[Rule], atom_count: i32) -> Vec<AtomSet> {
    let is_stable = |model: &AtomSet| {
        let is_model = |subset| rules.iter().all(|rule| satisfies_reduct(rule, subset, *model));
        let subsets = std::iter::successors(Some(*model), |it| Some(it.checked_sub(1)? & model));
        is_model(*model) && !subsets.skip(1).any(is_model)
    };
    (0..1 << atom_count).map(|atoms| atoms << 1).filter(is_stable).collect()
}

fn generate_literal(rng: &mut Rng, atom_count: i32) -> Literal {
    rng.i32(1..=atom_count) * if rng.u8(..4) == 0 { -1 } else { 1 }
}

/// A rule with its head among the atoms from `first_atom` on.
fn generate_rule(rng: &mut Rng, first_atom: Literal, atom_count: i32) -> Rule {
    let is_choice = rng.u8(..6) == 0;
    let head_size = rng.choice([0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3]).unwrap();
    let bound = (!is_choice && rng.u8(..4) == 0).then(|| rng.i32(1..5));
    let body_size = if bound.is_some() { rng.usize(2..5) } else { rng.usize(..3) };
    Rule {
        is_choice,
        head: (0..head_size).map(|_| rng.i32(first_atom..=atom_count)).collect(),
        body: (0..body_size).map(|_| (generate_literal(rng, atom_count), rng.i32(1..4))).collect(),
        bound,
    }
}

/// A solver together with the same program as plain data.
struct Fixture {
    control: Control,
    /// The solver's atom for each of the program's, from index 1.
    atoms: Vec<Literal>,
    rules: Vec<Rule>,
}

fn map_literal(atoms: &[Literal], literal: Literal) -> Literal {
    atoms[literal.unsigned_abs() as usize] * literal.signum()
}

impl Fixture {
    fn new(arguments: &[&str]) -> Fixture {
        Fixture { control: Control::new(arguments).unwrap(), atoms: vec![0], rules: Vec::new() }
    }

    fn atom_count(&self) -> i32 {
        self.atoms.len() as i32 - 1
    }

    fn add_random_step(&mut self, rng: &mut Rng, new_atom_count: i32) {
        let first_atom = self.atom_count() + 1;
        let atoms = &mut self.atoms;
        let add_atoms =
            |it: &mut crate::Backend| atoms.extend((0..new_atom_count).map(|_| it.add_atom()));
        self.control.with_backend(add_atoms).unwrap();
        for _ in 0..rng.i32(new_atom_count..2 * new_atom_count + 2) {
            self.add_rule(generate_rule(rng, first_atom, self.atom_count()));
        }
    }

    fn add_rule(&mut self, rule: Rule) {
        let map = |literal| map_literal(&self.atoms, literal);
        let head: Vec<_> = rule.head.iter().map(|atom| map(*atom)).collect();
        let weighted: Vec<_> = rule.body.iter().map(|it| (map(it.0), it.1)).collect();
        let body: Vec<_> = weighted.iter().map(|it| it.0).collect();
        let add_rule = |backend: &mut crate::Backend| match rule.bound {
            Some(bound) => backend.add_weight_rule(&head, bound, &weighted),
            None if rule.is_choice => backend.add_choice_rule(&head, &body),
            None => backend.add_rule(&head, &body),
        };
        self.control.with_backend(add_rule).unwrap();
        self.rules.push(rule);
    }

    /// With weak constraints, the models that are proved optimal.
    fn list_models(&mut self, assumptions: &[Literal]) -> Vec<AtomSet> {
        let assumptions: Vec<_> =
            assumptions.iter().map(|it| map_literal(&self.atoms, *it)).collect();
        let mut models = Vec::new();
        let solved =
            self.control.for_each_model(&CancellationToken::default(), &assumptions, |model| {
                let true_atoms = (1..self.atoms.len()).filter(|it| model.is_true(self.atoms[*it]));
                if model.get_costs().is_empty() || model.is_proved_optimal() {
                    models.push(true_atoms.map(|atom| 1 << atom).sum());
                }
                ControlFlow::Continue(())
            });
        assert_ne!(solved.unwrap(), SolveResult::Unknown);
        models.sort_unstable();
        models
    }
}

fn get_seeds() -> std::ops::Range<u64> {
    0..std::env::var("LAS_SEEDS").map_or(3000, |count| count.parse().unwrap())
}

#[test]
fn incremental_disjunctive_programs_have_their_stable_models() {
    let mut head_cycle_count = 0;
    for seed in get_seeds() {
        let (rng, mut fixture) = (&mut Rng::with_seed(seed), Fixture::new(&["--models=0"]));
        let step_count = rng.i32(1..=3);
        for _ in 0..step_count {
            let new_atom_count = rng.i32(2..=(9 / step_count).min(7));
            fixture.add_random_step(rng, new_atom_count);
            let stable_models = enumerate_stable_models(&fixture.rules, fixture.atom_count());
            for assumption_count in [rng.usize(..3), 0] {
                let assumptions: Vec<_> = (0..assumption_count)
                    .map(|_| generate_literal(rng, fixture.atom_count()))
                    .collect();
                let mut expected = stable_models.clone();
                expected.retain(|model| assumptions.iter().all(|it| contains_literal(*model, *it)));
                let actual = fixture.list_models(&assumptions);
                assert_eq!(actual, expected, "seed {seed}, {assumptions:?}: {:?}", fixture.rules);
            }
        }
        head_cycle_count += u64::from(fixture.control.propagator.is_some());
    }
    assert!(head_cycle_count > get_seeds().end / 5, "{head_cycle_count}");
}

#[test]
fn a_wide_disjunction_has_its_stable_models() {
    for seed in 0..get_seeds().end / 20 {
        let (rng, mut fixture) = (&mut Rng::with_seed(seed), Fixture::new(&["--models=0"]));
        fixture
            .control
            .with_backend(|it| fixture.atoms.extend([(); 10].map(|()| it.add_atom())))
            .unwrap();
        let head = (1..=10).collect();
        fixture.add_rule(Rule { is_choice: false, head, body: Vec::new(), bound: None });
        (0..rng.usize(..8)).for_each(|_| fixture.add_rule(generate_rule(rng, 1, 10)));
        let expected = enumerate_stable_models(&fixture.rules, 10);
        assert_eq!(fixture.list_models(&[]), expected, "seed {seed}: {:?}", fixture.rules);
    }
}

#[test]
fn weights_of_mixed_sign_on_several_levels_give_the_optimal_models() {
    for seed in get_seeds() {
        let rng = &mut Rng::with_seed(seed);
        let strategy = rng.choice(["--opt-strategy=bb", "--opt-strategy=usc,stratify"]).unwrap();
        let mut fixture = Fixture::new(&["--models=0", "--opt-mode=optN", strategy]);
        fixture.add_random_step(rng, 2);
        fixture
            .control
            .with_backend(|it| fixture.atoms.extend([(); 5].map(|()| it.add_atom())))
            .unwrap();
        let head = (3..=6).collect();
        fixture.add_rule(Rule { is_choice: true, head, body: Vec::new(), bound: None });
        (0..rng.usize(..4)).for_each(|_| fixture.add_rule(generate_rule(rng, 7, 7)));
        let tuples: Vec<_> = (0..rng.usize(2..12))
            .map(|_| (rng.i32(0..4), generate_literal(rng, 7), rng.i32(-2..=2)))
            .collect();
        for &(level, literal, weight) in &tuples {
            let term = (map_literal(&fixture.atoms, literal), weight);
            fixture
                .control
                .with_backend(|backend| backend.add_minimize_statement(level, &[term]))
                .unwrap();
        }
        let compute_costs = |model: AtomSet| {
            [3, 2, 1, 0].map(|level| {
                let paid =
                    tuples.iter().filter(|it| it.0 == level && contains_literal(model, it.1));
                paid.map(|it| it.2).sum::<i32>()
            })
        };
        let mut expected = enumerate_stable_models(&fixture.rules, 7);
        let costs: BTreeSet<_> = expected.iter().map(|model| compute_costs(*model)).collect();
        expected.retain(|model| costs.first() == Some(&compute_costs(*model)));
        assert_eq!(
            fixture.list_models(&[]),
            expected,
            "seed {seed}: {tuples:?} {:?}",
            fixture.rules
        );
    }
}

use fastrand::Rng;

use super::*;

struct TestInstance {
    circuit: Circuit,
    constraints: Vec<Constraint>,
    rules: Vec<Rule>,
    budget: Option<u64>,
}

impl TestInstance {
    fn as_problem(&self) -> Problem<'_> {
        Problem {
            circuit: &self.circuit,
            constraints: &self.constraints,
            rules: &self.rules,
            budget: self.budget,
        }
    }

    fn compute_score(&self, selected: &[usize]) -> Option<u64> {
        let values = self.circuit.evaluate_nodes(|atom| {
            selected.iter().any(|&rule| self.rules[rule].atoms.contains(&atom))
        });
        let cost: u64 = selected.iter().map(|&rule| self.rules[rule].cost).sum();
        let violated =
            self.constraints.iter().filter(|constraint| !constraint.gate.is_true(&values));
        let penalty: Option<u64> = violated.map(|constraint| constraint.penalty).sum();
        penalty
            .filter(|_| self.budget.is_none_or(|budget| cost <= budget))
            .map(|penalty| cost + penalty)
    }

    fn enumerate_subsets(&self) -> impl Iterator<Item = Vec<usize>> {
        let rule_count = self.rules.len();
        (0..1u32 << rule_count)
            .map(move |bits| (0..rule_count).filter(|rule| bits >> rule & 1 == 1).collect())
    }

    fn find_optimal_score(&self) -> Option<u64> {
        self.enumerate_subsets().filter_map(|selected| self.compute_score(&selected)).min()
    }
}

fn generate_gate(rng: &mut Rng, circuit: &mut Circuit, atom_count: u32, depth: u32) -> Gate {
    if depth == 0 {
        return circuit.add_atom(rng.u32(..atom_count)).negate_if(rng.u8(..3) == 0);
    }
    let inputs: Vec<Gate> =
        (0..rng.usize(1..4)).map(|_| generate_gate(rng, circuit, atom_count, depth - 1)).collect();
    match rng.u8(..6) {
        0 => circuit
            .add_at_least(rng.i64(-1..4), inputs.into_iter().map(|gate| (gate, rng.i64(-2..4)))),
        1 | 2 => circuit.add_or(inputs),
        _ => circuit.add_and(inputs),
    }
}

fn generate_instance(rng: &mut Rng) -> TestInstance {
    let (atom_count, depth, sparsity) = (rng.u32(3..40), rng.u32(1..6), rng.u8(3..12));
    let mut circuit = Circuit::default();
    let generate_constraint = |_| Constraint {
        gate: {
            let depth = rng.u32(..=depth);
            generate_gate(rng, &mut circuit, atom_count, depth)
        },
        penalty: (rng.u8(..30) > 0).then(|| rng.u64(1..7)),
    };
    let constraints = (0..atom_count * 2).map(generate_constraint).collect();
    let rule_count = rng.usize(..10);
    let generate_rule = |_| Rule {
        cost: rng.u64(..5),
        atoms: (0..atom_count).filter(|_| rng.u8(..sparsity) == 0).collect(),
    };
    let rules = (0..rule_count).map(generate_rule).collect();
    TestInstance { circuit, constraints, rules, budget: (rng.u8(..4) == 0).then(|| rng.u64(..10)) }
}

#[derive(Default)]
struct RecordingObserver {
    solutions: Vec<Solution>,
    bounds: Vec<u64>,
}

impl Observer for RecordingObserver {
    fn report_solution(&mut self, solution: &Solution) {
        self.solutions.push(solution.clone());
    }

    fn report_lower_bound(&mut self, bound: u64) {
        self.bounds.push(bound);
    }
}

#[test]
fn agrees_with_brute_force() {
    let mut clasp_count = 0;
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let instance = generate_instance(&mut rng);
        let optimum = instance.find_optimal_score();
        clasp_count += usize::from(
            CoverModel::new(&instance.as_problem()).is_some_and(|it| clasp::is_applicable(&it)),
        );
        let cutoff = optimum
            .filter(|_| rng.bool())
            .map(|optimum| (optimum + rng.u64(..4)).saturating_sub(1));
        let mut observer = RecordingObserver::default();
        let outcome = solve_cover(
            &instance.as_problem(),
            Limits { cutoff, max_nodes: None },
            &CancellationToken::default(),
            &mut observer,
        );
        let expected = optimum.filter(|&optimum| cutoff.is_none_or(|cutoff| optimum < cutoff));
        assert!(outcome.is_complete, "seed {seed}");
        assert_eq!(outcome.best.as_ref().map(|best| best.score), expected, "seed {seed}");
        assert_eq!(outcome.best.as_ref(), observer.solutions.last(), "seed {seed}");
        assert!(
            observer.solutions.iter().all(|it| instance.compute_score(&it.rules) == Some(it.score)),
            "seed {seed}"
        );
        assert!(
            observer.bounds.iter().all(|&bound| optimum.is_none_or(|optimum| bound <= optimum)),
            "seed {seed}"
        );
    }
    assert!((30..750).contains(&clasp_count), "{clasp_count} instances use clasp");
}

#[test]
fn core_packing_keeps_every_rule_of_a_solution_below_the_cutoff() {
    let (mut eliminated_count, mut tight_count) = (0, 0);
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let generate_rule =
            |_| Rule { cost: rng.u64(1..4), atoms: (0..30).filter(|_| rng.u8(..4) == 0).collect() };
        let rules = (0..8).map(generate_rule).collect();
        let instance = match seed % 2 {
            0 => generate_instance(&mut rng),
            _ => generate_noisy_instance(&mut rng, rules, 30, 2, 1 + seed % 3),
        };
        let Some((optimum, model)) =
            instance.find_optimal_score().zip(CoverModel::new(&instance.as_problem()))
        else {
            continue;
        };
        let occurrences = model.build_occurrences();
        let mut incumbent = local_search::Selection::new(&model, &occurrences);
        incumbent.improve_greedily((0..model.rules.len()).filter(|_| rng.u8(..8) > 0));
        let packing = packing::CorePacking::new(
            &model,
            &occurrences,
            &incumbent,
            &CancellationToken::default(),
        );
        assert!(model.constant + packing.compute_bound() <= optimum, "seed {seed}");
        tight_count += usize::from(
            packing.compute_bound() > 0 && model.constant + packing.compute_bound() == optimum,
        );

        let cutoff = optimum + rng.u64(1..4);
        let viable =
            packing.find_viable_rules(cutoff - model.constant, &CancellationToken::default());
        eliminated_count += viable.iter().filter(|is_viable| !**is_viable).count();
        for selected in instance
            .enumerate_subsets()
            .filter(|it| instance.compute_score(it).is_some_and(|it| it < cutoff))
        {
            assert!(selected.iter().all(|&rule| viable[rule]), "seed {seed}");
        }
    }
    assert!(
        eliminated_count > 500 && tight_count > 100,
        "{eliminated_count} eliminated,  {tight_count} tight"
    );
}

#[test]
fn a_search_stopped_at_the_node_limit_reports_a_valid_bound() {
    let mut incomplete_count = 0;
    for seed in 0..400 {
        let instance = generate_instance(&mut Rng::with_seed(seed));
        let optimum = instance.find_optimal_score().unwrap_or(u64::MAX);
        let outcome = solve_cover(
            &instance.as_problem(),
            Limits { cutoff: None, max_nodes: Some(seed % 2) },
            &CancellationToken::default(),
            &mut (),
        );
        assert!(outcome.lower_bound <= optimum, "seed {seed}");
        assert!(
            !outcome.is_complete || outcome.best.map_or(u64::MAX, |best| best.score) == optimum,
            "seed {seed}"
        );
        incomplete_count += usize::from(!outcome.is_complete);
    }
    assert!(incomplete_count > 20);
}

#[test]
fn scores_of_independent_components_are_summed() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut combined = TestInstance {
            circuit: Circuit::default(),
            constraints: vec![],
            rules: vec![],
            budget: None,
        };
        let mut sum = 0;
        for offset in [0, 100, 200, 300, 400] {
            let component = TestInstance { budget: None, ..generate_instance(&mut rng) };
            let Some(optimum) = component.find_optimal_score() else { continue };
            sum += optimum;
            let roots: Vec<Gate> =
                component.constraints.iter().map(|constraint| constraint.gate).collect();
            let gates =
                combined.circuit.import_gates(&component.circuit, &roots, |circuit, atom| {
                    circuit.add_atom(atom + offset)
                });
            combined.constraints.extend(
                gates
                    .into_iter()
                    .zip(&component.constraints)
                    .map(|(gate, it)| Constraint { gate, ..*it }),
            );
            let shift_atoms = |rule: Rule| Rule {
                atoms: rule.atoms.iter().map(|atom| atom + offset).collect(),
                ..rule
            };
            combined.rules.extend(component.rules.into_iter().map(shift_atoms));
        }
        for cutoff in [None, Some(sum + 1), Some(sum)] {
            let outcome = solve_cover(
                &combined.as_problem(),
                Limits { cutoff, max_nodes: None },
                &CancellationToken::default(),
                &mut (),
            );
            assert_eq!(outcome.lower_bound, sum, "seed {seed}");
            assert_eq!(
                outcome.best.and_then(|it| combined.compute_score(&it.rules)),
                Some(sum).filter(|_| cutoff != Some(sum))
            );
        }
    }
}

/// Generates examples labeled by the first `planted_count` rules, with 10% label noise.
fn generate_noisy_instance(
    rng: &mut Rng,
    rules: Vec<Rule>,
    example_count: u32,
    planted_count: usize,
    penalty: u64,
) -> TestInstance {
    let mut circuit = Circuit::default();
    let generate_constraint = |atom| {
        let label = rules[..planted_count].iter().any(|rule| rule.atoms.contains(&atom))
            != (rng.u8(..10) == 0);
        Constraint { gate: circuit.add_atom(atom).negate_if(!label), penalty: Some(penalty) }
    };
    let constraints = (0..example_count).map(generate_constraint).collect();
    TestInstance { circuit, constraints, rules, budget: None }
}

fn assert_proved(instance: &TestInstance, planted_count: usize, max_nodes: u64) {
    let outcome = solve_cover(
        &instance.as_problem(),
        Limits { cutoff: None, max_nodes: Some(max_nodes) },
        &CancellationToken::default(),
        &mut (),
    );
    assert!(outcome.is_complete);
    assert!(
        outcome.best.map(|best| best.score)
            <= instance.compute_score(&Vec::from_iter(0..planted_count))
    );
}

#[test]
fn proves_a_wide_noisy_hypothesis_in_few_nodes() {
    let mut rng = Rng::with_seed(1);
    let generate_rule =
        |_| Rule { cost: rng.u64(2..5), atoms: (0..1000).filter(|_| rng.u8(..35) == 0).collect() };
    let rules = (0..120).map(generate_rule).collect();
    assert_proved(&generate_noisy_instance(&mut rng, rules, 1000, 25, 1), 25, 2000);
}

#[test]
fn proves_a_noisy_table_in_few_nodes() {
    let mut rng = Rng::with_seed(2);
    let table: Vec<u32> = (0..400).map(|_| rng.u32(..)).collect();
    let mut rules = Vec::new();
    for columns in (1..1u32 << 12).filter(|columns| columns.count_ones() <= 3) {
        for values in (0..=columns).filter(|values| values & !columns == 0) {
            let atoms = (0..400).filter(|&row| table[row as usize] & columns == values).collect();
            rules.push(Rule { cost: 1 + u64::from(columns.count_ones()), atoms });
        }
    }
    rng.shuffle(&mut rules);
    assert_proved(&generate_noisy_instance(&mut rng, rules, 400, 4, 1), 4, 2000);
}

#[test]
fn column_generation_finds_the_optimum() {
    // With this many rules, the simplex method starts without their columns. The budget allows two
    // rules.
    for seed in 0..3 {
        let mut rng = Rng::with_seed(seed);
        let generate_rule =
            |_| Rule { cost: 3, atoms: (0..40).filter(|_| rng.u8(..5) < 2).collect() };
        let rules = (0..700).map(generate_rule).collect();
        let mut instance = generate_noisy_instance(&mut rng, rules, 40, 2, 1);
        instance.budget = Some(6);
        let outcome = solve_cover(
            &instance.as_problem(),
            Limits::default(),
            &CancellationToken::default(),
            &mut (),
        );
        let masks: Vec<u64> =
            instance.rules.iter().map(|it| it.atoms.iter().map(|atom| 1 << atom).sum()).collect();
        let labels: u64 = (0..40)
            .filter(|&index| !instance.constraints[index].gate.is_negated())
            .map(|index| 1 << index)
            .sum();
        let iter_options = || masks.iter().map(|&mask| (mask, 3)).chain([(0, 0)]);
        let scores = iter_options().flat_map(|a| {
            iter_options().map(move |b| a.1 + b.1 + ((a.0 | b.0) ^ labels).count_ones())
        });
        assert_eq!(outcome.best.map(|best| best.score), scores.min().map(u64::from), "seed {seed}");
    }
}

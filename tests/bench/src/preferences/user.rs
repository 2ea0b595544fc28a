//! A simulated user. It calls clingo directly, and shares no solving code with the learner.

use std::fmt::Write;
use std::ops::ControlFlow;

use anyhow::{Context, Result};
use fastrand::Rng;
use itertools::Itertools;
use las_clingo::{CancellationToken, Control, Model};
use las_syntax::Body;
use las_task::Task;

/// An edit changes at most this many atoms, unless no such edit lowers the cost. Changing a value
/// counts as two atoms.
const MAX_EDIT_SIZE: usize = 4;

pub type Atoms = Vec<String>;

pub struct SimulatedUser {
    /// The background, and a rule for `feature(N)` for each of the `conditions`.
    program: String,
    /// Each condition with its true weight.
    pub conditions: Vec<(String, i32)>,
    /// The weights with the noise of the current question, in hundredths.
    noisy_weights: Vec<i32>,
    noise: f64,
    rng: Rng,
}

pub fn sample_weight(rng: &mut Rng) -> i32 {
    rng.i32(1..=10) * if rng.bool() { 1 } else { -1 }
}

pub fn format_background(task: &Task) -> String {
    let rules = task.background.iter().map(|rule| rule.value.to_string());
    rules.chain(task.shows.iter().cloned()).join("\n") + "\n"
}

/// The number of configurations, counted up to `limit`.
pub fn count_configurations(task: &Task, limit: usize) -> Result<usize> {
    let mut count = 0;
    for_each_model(&[&format!("--models={limit}")], &format_background(task), |_| count += 1)?;
    Ok(count)
}

impl SimulatedUser {
    /// At each question, each weight is scaled by a random factor between `1 - noise` and
    /// `1 + noise`.
    pub fn new(task: &Task, seed: u64, features: usize, noise: f64) -> Result<SimulatedUser> {
        let mut rng = Rng::with_seed(seed);
        let mut features = rng.choose_multiple(las_prefer::list_features(task)?, features);
        rng.shuffle(&mut features);
        let conditions =
            features.iter().map(|it| (Body(&it.body).to_string(), sample_weight(&mut rng)));
        let conditions = conditions.collect_vec();
        let mut program = format_background(task);
        for (index, (condition, _)) in conditions.iter().enumerate() {
            let _ = writeln!(program, "feature({index}) :- {condition}.");
        }
        Ok(SimulatedUser { program, conditions, noisy_weights: Vec::new(), noise, rng })
    }

    pub fn resample_noise(&mut self) {
        let noisy_weights = self.conditions.iter().map(|(_, weight)| {
            (f64::from(100 * weight) * (1.0 + self.noise * (2.0 * self.rng.f64() - 1.0))) as i32
        });
        self.noisy_weights = noisy_weights.collect();
    }

    /// Returns the minimum true cost.
    pub fn compute_optimal_cost(&self) -> Result<i32> {
        Ok(self.compute_true_cost(&self.find_optimum(&self.collect_true_weights(), "")?.1))
    }

    pub fn compute_cost(&self, atoms: &Atoms) -> Result<i32> {
        Ok(self.compute_true_cost(&self.compute_feature_values(atoms)?))
    }

    /// Returns the minimum true cost among `size` random configurations.
    pub fn sample_min_cost(&mut self, size: usize) -> Result<i32> {
        let (models, seed) = (format!("--models={size}"), format!("--seed={}", self.rng.u16(..)));
        let random_flags =
            ["--enum-mode=record", "--restart-on-model", "--sign-def=rnd", "--rand-freq=1"];
        let mut min_cost = i32::MAX;
        for_each_model(
            &[&[&*models, &seed][..], &random_flags].concat(),
            &self.program,
            |model| {
                min_cost = min_cost.min(self.compute_true_cost(&self.read_feature_values(model)));
            },
        )?;
        Ok(min_cost)
    }

    /// Returns true if `atoms` is optimal under `noisy_weights`.
    pub fn is_satisfied(&self, atoms: &Atoms) -> Result<bool> {
        let min_cost = compute_dot_product(
            &self.noisy_weights,
            &self.find_optimum(&self.noisy_weights, "")?.1,
        );
        Ok(compute_dot_product(&self.noisy_weights, &self.compute_feature_values(atoms)?)
            == min_cost)
    }

    /// Returns the 1-based index of the first option with the minimum cost under `noisy_weights`.
    pub fn choose_option<'a>(&self, options: impl Iterator<Item = &'a Atoms>) -> Result<usize> {
        let values: Vec<_> =
            options.map(|atoms| self.compute_feature_values(atoms)).try_collect()?;
        Ok(1 + values
            .iter()
            .position_min_by_key(|it| compute_dot_product(&self.noisy_weights, it))
            .context("no options")?)
    }

    /// Returns the best small edit under `noisy_weights`. It may use only `editable_atoms`.
    pub fn suggest_edit(&self, atoms: &Atoms, editable_atoms: &[String]) -> Result<String> {
        let change =
            |atom: &String| format!("{}{atom}", if atoms.contains(atom) { "not " } else { "" });
        let changes = editable_atoms
            .iter()
            .map(|atom| format!("changed({atom}) :- {}.\n", change(atom)))
            .join("");
        let before = compute_dot_product(&self.noisy_weights, &self.compute_feature_values(atoms)?);
        for size in MAX_EDIT_SIZE..editable_atoms.len() {
            let limit =
                format!("{changes}:- #count {{ A : changed(A) }} > {size}. :~ changed(A). [1@0,A]");
            let (after, values) = self.find_optimum(&self.noisy_weights, &limit)?;
            if compute_dot_product(&self.noisy_weights, &values) < before {
                let changed = editable_atoms
                    .iter()
                    .filter(|atom| atoms.contains(atom) != after.contains(atom));
                return Ok(changed.map(change).join(", "));
            }
        }
        anyhow::bail!("a satisfied user was asked for an improvement")
    }

    /// Returns the index of the condition outside `known_features` that most favors `better` over
    /// `worse`.
    pub fn choose_critique(
        &self,
        better: &Atoms,
        worse: &Atoms,
        known_features: &[usize],
    ) -> Result<Option<usize>> {
        let (better, worse) =
            (self.compute_feature_values(better)?, self.compute_feature_values(worse)?);
        let gain = |index: &usize| self.noisy_weights[*index] * (worse[*index] - better[*index]);
        Ok((0..self.noisy_weights.len())
            .filter(|index| !known_features.contains(index) && gain(index) > 0)
            .max_by_key(gain))
    }

    fn collect_true_weights(&self) -> Vec<i32> {
        self.conditions.iter().map(|(_, weight)| *weight).collect()
    }

    fn compute_true_cost(&self, values: &[i32]) -> i32 {
        compute_dot_product(&self.collect_true_weights(), values)
    }

    fn compute_feature_values(&self, atoms: &Atoms) -> Result<Vec<i32>> {
        let program =
            self.program.clone() + &atoms.iter().map(|it| format!(":- not {it}.")).join("");
        let mut values = None;
        // Shown atoms are false unless they must be true.
        for_each_model(&["--heuristic=Domain", "--dom-mod=false,show"], &program, |model| {
            values = Some(self.read_feature_values(model))
                .filter(|_| model.list_shown_symbols().len() == atoms.len());
        })?;
        values.context("a configuration is infeasible")
    }

    fn find_optimum(&self, weights: &[i32], extra_rules: &str) -> Result<(Atoms, Vec<i32>)> {
        let weak = weights
            .iter()
            .enumerate()
            .map(|(index, it)| format!(":~ feature({index}). [{it}@1,{index}]"));
        let program = format!("{}{}{extra_rules}", self.program, { weak }.join("\n"));
        let mut best = None;
        for_each_model(&["--models=0"], &program, |model| {
            best = Some((
                model.list_shown_symbols().iter().map(|it| it.to_string()).collect(),
                self.read_feature_values(model),
            ));
        })?;
        best.context("there is no configuration")
    }

    fn read_feature_values(&self, model: &Model) -> Vec<i32> {
        let mut values = vec![0; self.conditions.len()];
        for atom in model
            .list_atoms()
            .into_iter()
            .filter(|it| it.name().is_some_and(|it| it.as_str() == "feature"))
        {
            values[atom.arguments()[0].as_number().unwrap_or_default() as usize] = 1;
        }
        values
    }
}

fn compute_dot_product(weights: &[i32], values: &[i32]) -> i32 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

fn for_each_model(arguments: &[&str], program: &str, mut visit: impl FnMut(&Model)) -> Result<()> {
    Control::from_program(arguments, program)?.for_each_model(
        &CancellationToken::default(),
        &[],
        |model| {
            visit(model);
            ControlFlow::Continue(())
        },
    )?;
    Ok(())
}

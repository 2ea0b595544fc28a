//! The linear and quadratic programs that fit the weights.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::grounded_context::{SparseVector, compute_dot_product};
use crate::{Error, Result};

/// Up to this feature count, all features are active from the start.
const MAX_INITIAL_FEATURES: usize = 64;
/// The minimum number of features that one round of column generation activates.
const MIN_BATCH_SIZE: usize = 16;
const TOLERANCE: f64 = 1e-6;

/// The soft constraint `weights · difference >= margin`.
#[derive(Clone)]
pub(crate) struct MarginRow {
    /// The rows of one ranking constraint are adjacent, and share a slack variable.
    pub constraint_index: usize,
    pub difference: SparseVector,
    pub margin: f64,
}

#[derive(Clone)]
pub(crate) struct MarginProgram {
    pub feature_count: usize,
    pub rows: Vec<MarginRow>,
    /// The cost per unit of slack, by ranking constraint.
    pub slack_costs: Vec<f64>,
}

struct Solution {
    weights: Vec<f64>,
    /// Indexed by row.
    duals: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Norm {
    L1,
    L2,
}

impl MarginRow {
    pub fn compute_slack(&self, weights: &[f64]) -> f64 {
        (self.margin - compute_dot_product(&self.difference, weights)).max(0.0)
    }
}

impl MarginProgram {
    /// Minimizes ‖w‖₁ plus the slack cost, with each feature scaled so that its differences have
    /// norm 1. Returns `None` if that requires more than `max_features` features.
    ///
    /// Most weights are 0, so it uses column generation: a feature is activated only once the duals
    /// show that it would lower the objective.
    pub fn solve_l1(&self, max_features: usize) -> Result<Option<Vec<f64>>> {
        let norms = self.compute_norms();
        let mut is_active = norms.iter().map(|norm| *norm > 0.0).collect_vec();
        if is_active.iter().filter(|it| **it).count() > MAX_INITIAL_FEATURES {
            is_active.fill(false);
        }
        loop {
            let active = is_active.iter().positions(|it| *it).collect_vec();
            if active.len() > max_features {
                return Ok(None);
            }
            let Solution { weights, duals } =
                self.solve_restricted_program(&active, &norms, Norm::L1)?;
            let mut gains = vec![0.0; self.feature_count];
            for (row, dual) in self.rows.iter().zip(duals) {
                for (feature, value) in &row.difference {
                    gains[*feature] += dual * *value as f64 / norms[*feature];
                }
            }
            let improving = (0..self.feature_count)
                .filter(|index| !is_active[*index] && gains[*index].abs() > 1.001);
            let improving = improving.sorted_by(|a, b| gains[*b].abs().total_cmp(&gains[*a].abs()));
            if improving.len() == 0 {
                return Ok(Some(weights));
            }
            improving
                .take(MIN_BATCH_SIZE.max(active.len() / 2))
                .for_each(|index| is_active[index] = true);
        }
    }

    /// Like [`MarginProgram::solve_l1`], restricted to the features whose weight is not 0.
    pub fn refit_weights(&self, weights: &[f64]) -> Result<Vec<f64>> {
        let norms = self.compute_norms();
        let active =
            (0..self.feature_count).filter(|index| weights[*index] != 0.0 && norms[*index] > 0.0);
        Ok(self.solve_restricted_program(&active.collect_vec(), &norms, Norm::L1)?.weights)
    }

    /// Returns a copy with `slack_costs` scaled up so that their mean is at least `min_mean`.
    pub fn with_min_mean_cost(&self, min_mean: f64) -> MarginProgram {
        let total = self.slack_costs.iter().sum::<f64>().max(f64::EPSILON);
        let factor = (min_mean * self.slack_costs.len() as f64 / total).max(1.0);
        MarginProgram {
            slack_costs: self.slack_costs.iter().map(|it| it * factor).collect(),
            ..self.clone()
        }
    }

    /// Minimizes ½‖w‖² plus the slack cost.
    pub fn solve_l2(&self) -> Result<Vec<f64>> {
        let active = self.compute_norms().iter().positions(|norm| *norm > 0.0).collect_vec();
        Ok(self
            .solve_restricted_program(&active, &vec![1.0; self.feature_count], Norm::L2)?
            .weights)
    }

    /// Returns the Euclidean norm of each feature's differences.
    pub fn compute_norms(&self) -> Vec<f64> {
        let mut squares = vec![0.0; self.feature_count];
        for (feature, value) in self.rows.iter().flat_map(|row| &row.difference) {
            squares[*feature] += (*value as f64).powi(2);
        }
        squares.into_iter().map(f64::sqrt).collect()
    }

    /// The variables are the active weights times their scales, the slacks, and for ‖w‖₁ a bound on
    /// each weight's magnitude. Each constraint has the form `terms ≤ bound`.
    fn solve_restricted_program(
        &self,
        active: &[usize],
        scales: &[f64],
        norm: Norm,
    ) -> Result<Solution> {
        let mut weights = vec![0.0; self.feature_count];
        if active.is_empty() {
            let row_counts = self
                .rows
                .iter()
                .filter(|row| row.margin > 0.0)
                .counts_by(|row| row.constraint_index);
            let dual = |row: &MarginRow| match row.margin > 0.0 {
                true => {
                    self.slack_costs[row.constraint_index]
                        / row_counts[&row.constraint_index] as f64
                }
                false => 0.0,
            };
            return Ok(Solution { weights, duals: self.rows.iter().map(dual).collect() });
        }
        let mut variable_of = vec![None; self.feature_count];
        active.iter().enumerate().for_each(|(index, feature)| variable_of[*feature] = Some(index));
        let groups = self.group_duplicates(&variable_of);
        let first_slack = active.len();
        let first_magnitude = first_slack + groups.slack_costs.len();
        let mut constraints = LinearConstraints::default();
        for (group, rows) in groups.slack_costs.keys().enumerate() {
            for (terms, margin) in rows {
                let terms = terms
                    .iter()
                    .map(|&(index, value)| (index, -value as f64 / scales[active[index]]));
                constraints
                    .push(terms.chain([(first_slack + group, -1.0)]), -f64::from_bits(*margin));
            }
        }
        (first_slack..first_magnitude).for_each(|slack| constraints.push([(slack, -1.0)], 0.0));
        let mut linear = vec![0.0; active.len()];
        linear.extend(groups.slack_costs.values());
        let mut squared = (0..active.len()).collect_vec();
        if norm == Norm::L1 {
            for (weight, sign) in
                std::mem::take(&mut squared).into_iter().cartesian_product([1.0, -1.0])
            {
                constraints.push([(weight, sign), (first_magnitude + weight, -1.0)], 0.0);
            }
            linear.resize(first_magnitude + active.len(), 1.0);
        }
        let (values, duals) = constraints.minimize_objective(squared, &linear)?;
        let largest =
            values[..active.len()].iter().fold(1.0, |max_value, it| it.abs().max(max_value));
        for (feature, value) in active.iter().zip(values) {
            // An interior-point method only approximates 0.
            if value.abs() > 100.0 * TOLERANCE * largest {
                weights[*feature] = value / scales[*feature];
            }
        }
        Ok(Solution { weights, duals: self.distribute_duals(&duals, &groups) })
    }

    /// Groups the ranking constraints that are equal on the active features. There can be thousands
    /// of such duplicates, on which the solver stalls.
    fn group_duplicates(&self, variable_of: &[Option<usize>]) -> ConstraintGroups {
        let project_row = |row: &MarginRow| {
            let terms = row
                .difference
                .iter()
                .filter_map(|(index, value)| Some((variable_of[*index]?, *value)));
            (terms.collect(), row.margin.to_bits())
        };
        let mut groups = ConstraintGroups::default();
        for rows in self.rows.chunk_by(|a, b| a.constraint_index == b.constraint_index) {
            let entry = groups.slack_costs.entry(rows.iter().map(project_row).collect());
            groups.row_indices.extend((0..rows.len()).map(|index| (entry.index(), index)));
            *entry.or_default() += self.slack_costs[rows[0].constraint_index];
        }
        groups
    }

    /// Distributes the duals of the groups' rows to the original rows, in proportion to their slack
    /// costs.
    fn distribute_duals(&self, duals: &[f64], groups: &ConstraintGroups) -> Vec<f64> {
        let sizes = groups.slack_costs.keys().map(Vec::len);
        let starts =
            sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size))).collect_vec();
        let compute_dual = |(row, &(group, index)): (&MarginRow, &(usize, usize))| {
            let fraction = self.slack_costs[row.constraint_index]
                / groups.slack_costs[group].max(f64::MIN_POSITIVE);
            fraction * duals[starts[group] + index]
        };
        self.rows.iter().zip(&groups.row_indices).map(compute_dual).collect()
    }
}

/// Groups of ranking constraints with equal rows, which share a slack variable.
#[derive(Default)]
struct ConstraintGroups {
    /// The total slack cost of each group, keyed by each row's terms and the bits of its margin.
    slack_costs: IndexMap<Vec<(SparseVector, u64)>, f64>,
    /// For each row of the program, its group and its index in that group.
    row_indices: Vec<(usize, usize)>,
}

#[derive(Default)]
struct LinearConstraints {
    rows: Vec<usize>,
    columns: Vec<usize>,
    coefficients: Vec<f64>,
    bounds: Vec<f64>,
}

impl LinearConstraints {
    fn push(&mut self, terms: impl IntoIterator<Item = (usize, f64)>, bound: f64) {
        for (column, coefficient) in terms {
            self.rows.push(self.bounds.len());
            self.columns.push(column);
            self.coefficients.push(coefficient);
        }
        self.bounds.push(bound);
    }

    /// Minimizes half the sum of squares of the variables in `squared`, plus the `linear` term.
    /// Returns the primal and dual values.
    fn minimize_objective(
        self,
        squared: Vec<usize>,
        linear: &[f64],
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (row_count, column_count, ones) =
            (self.bounds.len(), linear.len(), vec![1.0; squared.len()]);
        let squares = CscMatrix::new_from_triplets(
            column_count,
            column_count,
            squared.clone(),
            squared,
            ones,
        );
        let matrix = CscMatrix::new_from_triplets(
            row_count,
            column_count,
            self.rows,
            self.columns,
            self.coefficients,
        );
        let settings = DefaultSettings {
            verbose: false,
            tol_gap_abs: TOLERANCE,
            tol_gap_rel: TOLERANCE,
            tol_feas: TOLERANCE,
            ..DefaultSettings::default()
        };
        let create_error = |cause: String| {
            Error::from_task_error(
                format!("the weights could not be fitted ({cause}); try another --lambda"),
                None,
            )
        };
        let cones = [NonnegativeConeT(row_count)];
        let mut solver =
            DefaultSolver::new(&squares, linear, &matrix, &self.bounds, &cones, settings)
                .map_err(|error| create_error(error.to_string()))?;
        solver.solve();
        match solver.solution.status {
            SolverStatus::Solved | SolverStatus::AlmostSolved => {
                Ok((solver.solution.x, solver.solution.z))
            }
            status => Err(create_error(status.to_string())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn duplicate_constraints_equal_one_constraint_with_their_total_slack_cost() {
        let build_program = |copies: usize| {
            let build_row = |constraint_index: usize| match constraint_index % 5 {
                0 => MarginRow { constraint_index, difference: vec![(0, 2)], margin: 1.0 },
                _ => MarginRow {
                    constraint_index,
                    difference: vec![(1, constraint_index as i64 % 5 - 2)],
                    margin: 0.0,
                },
            };
            let slack_costs = vec![40_000.0 / copies as f64; 5 * copies];
            MarginProgram {
                feature_count: 2,
                rows: (0..5 * copies).map(build_row).collect(),
                slack_costs,
            }
        };
        for copies in [1, 30_000] {
            let weights = build_program(copies).refit_weights(&[1.0, 0.0]).unwrap();
            assert!((weights[0] - 0.5).abs() < 1e-3, "{copies}: {weights:?}");
        }
    }
}

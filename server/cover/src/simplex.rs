//! A bounded-variable dual simplex method for variables in [0, 1] and rows of the form `a·x >= b`.
//!
//! It stores only the inverse of the *kernel*, the submatrix of tight rows and basic variables.
//! Slack rows are not part of the basis, so they can be added and removed freely. Its
//! floating-point results are only a heuristic: the caller recomputes every bound from the
//! multipliers.

mod pivot;

const FEASIBILITY_TOLERANCE: f64 = 1e-6;
const ZERO_TOLERANCE: f64 = 1e-11;
/// Keeps the inverse within about 130 MB. At this size the bound stays valid, but stops improving.
const MAX_KERNEL_SIZE: usize = 4000;

/// Coefficients and bounds are integers.
#[derive(Clone, Debug)]
pub struct LpRow {
    pub terms: Vec<(u32, f64)>,
    pub bound: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SimplexStatus {
    Optimal,
    /// The objective exceeds the limit, or the program is infeasible.
    ObjectiveLimit,
    PivotLimit,
}

#[derive(Default)]
pub struct Simplex {
    costs: Vec<u64>,
    fixed: Vec<Option<bool>>,
    values: Vec<f64>,
    reduced_costs: Vec<f64>,
    columns: Vec<Vec<(u32, f64)>>,
    rows: Vec<LpRow>,
    /// `b - a·x` for each row.
    residuals: Vec<f64>,
    /// The squared norm of each row, which scales its residual in pricing.
    norms: Vec<f64>,
    basic: Vec<usize>,
    tight: Vec<usize>,
    basic_index: Vec<Option<u32>>,
    tight_index: Vec<Option<u32>>,
    multipliers: Vec<f64>,
    /// The inverse of the kernel, indexed by basic variable, then by tight row.
    inverse: Vec<Vec<f64>>,
    objective: f64,
}

impl Simplex {
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn objective(&self) -> f64 {
        self.objective
    }

    pub fn fix_variable(&mut self, variable: usize, value: Option<bool>) {
        self.fixed[variable] = value;
    }

    /// Adds a variable whose coefficients by row are `column`, and returns its index.
    pub fn add_variable(&mut self, cost: u64, column: Vec<(u32, f64)>) -> usize {
        let variable = self.costs.len();
        self.costs.push(cost);
        let mut reduced = self.compute_perturbed_cost(variable);
        for &(row, coefficient) in &column {
            self.rows[row as usize].terms.push((variable as u32, coefficient));
            self.norms[row as usize] += coefficient * coefficient;
            reduced -= self.tight_index[row as usize]
                .map_or(0.0, |index| self.multipliers[index as usize] * coefficient);
        }
        self.reduced_costs.push(reduced);
        self.columns.push(column);
        self.fixed.push(None);
        self.values.push(0.0);
        self.basic_index.push(None);
        variable
    }

    pub fn add_row(&mut self, row: LpRow) {
        let mut residual = row.bound;
        let mut norm = 1.0;
        for &(variable, coefficient) in &row.terms {
            self.columns[variable as usize].push((self.rows.len() as u32, coefficient));
            residual -= coefficient * self.values[variable as usize];
            norm += coefficient * coefficient;
        }
        self.residuals.push(residual);
        self.norms.push(norm);
        self.tight_index.push(None);
        self.rows.push(row);
    }

    /// Removes the rows from index `first` on that are neither tight nor violated. Returns whether
    /// each row is kept.
    pub fn drop_slack_rows(&mut self, first: usize) -> Vec<bool> {
        let rows = std::mem::take(&mut self.rows);
        let tight_indices = std::mem::take(&mut self.tight_index);
        let residuals = std::mem::take(&mut self.residuals);
        self.norms.clear();
        self.columns.iter_mut().for_each(Vec::clear);
        let is_kept = |row: usize| {
            row < first || tight_indices[row].is_some() || residuals[row] > FEASIBILITY_TOLERANCE
        };
        for (index, row) in rows.into_iter().enumerate().filter(|(index, _)| is_kept(*index)) {
            self.add_row(row);
            self.tight_index[self.rows.len() - 1] = tight_indices[index];
            if let Some(tight_index) = tight_indices[index] {
                self.tight[tight_index as usize] = self.rows.len() - 1;
            }
        }
        (0..tight_indices.len()).map(is_kept).collect()
    }

    /// Pivots until the solution is feasible, the objective exceeds `limit`, or `max_pivots` is
    /// reached. Returns the multipliers by row.
    pub fn solve_lp(
        &mut self,
        limit: f64,
        max_pivots: usize,
    ) -> (SimplexStatus, Vec<(usize, f64)>) {
        self.recompute_solution();
        let mut status = SimplexStatus::PivotLimit;
        for _ in 0..max_pivots {
            let violated = self.select_leaving().filter(|_| self.basic.len() < MAX_KERNEL_SIZE);
            let Some((leaving, violation)) = violated.filter(|_| self.objective <= limit) else {
                status = if self.objective <= limit {
                    SimplexStatus::Optimal
                } else {
                    SimplexStatus::ObjectiveLimit
                };
                break;
            };
            if let Some(ray) = self.perform_pivot(leaving, violation, limit) {
                return (SimplexStatus::ObjectiveLimit, ray);
            }
        }
        (status, self.tight.iter().copied().zip(self.multipliers.iter().copied()).collect())
    }

    /// Restarts from the empty basis, which also discards accumulated rounding error.
    fn reset_basis(&mut self) {
        self.basic.clear();
        self.tight.clear();
        self.multipliers.clear();
        self.inverse.clear();
        self.basic_index.fill(None);
        self.tight_index.fill(None);
        self.reduced_costs =
            (0..self.costs.len()).map(|variable| self.compute_perturbed_cost(variable)).collect();
        self.recompute_solution();
    }

    /// Cost perturbation prevents stalling on degenerate pivots.
    fn compute_perturbed_cost(&self, variable: usize) -> f64 {
        let noise = f64::from((variable as u32).wrapping_mul(0x9E37_79B9) >> 16) / 65536.0;
        self.costs[variable] as f64 + 1e-6 * (1.0 + noise)
    }

    /// Sets each nonbasic variable to the bound that makes its reduced cost dual feasible, and
    /// solves for the basic variables.
    fn recompute_solution(&mut self) {
        for variable in 0..self.values.len() {
            let (reduced, value) = (self.reduced_costs[variable], self.values[variable]);
            if self.basic_index[variable].is_none() {
                let is_at_upper = self.fixed[variable].unwrap_or(if reduced.abs() < 1e-9 {
                    value > 0.5
                } else {
                    reduced < 0.0
                });
                self.set_value(variable, f64::from(u8::from(is_at_upper)));
            }
        }
        self.solve_basic_variables();
        self.objective = (0..self.values.len())
            .map(|it| self.compute_perturbed_cost(it) * self.values[it])
            .sum();
    }

    fn set_value(&mut self, variable: usize, value: f64) {
        let change = value - self.values[variable];
        if change != 0.0 {
            self.values[variable] = value;
            self.objective += self.compute_perturbed_cost(variable) * change;
            for &(row, coefficient) in &self.columns[variable] {
                self.residuals[row as usize] -= coefficient * change;
            }
        }
    }

    fn solve_basic_variables(&mut self) {
        let residuals = self.tight.iter().map(|&row| self.residuals[row]).enumerate();
        let residuals: Vec<(usize, f64)> = residuals.filter(|entry| entry.1.abs() > 1e-9).collect();
        for (index, change) in self.multiply_by_inverse(&residuals).into_iter().enumerate() {
            if change.abs() > ZERO_TOLERANCE {
                self.set_value(self.basic[index], self.values[self.basic[index]] + change);
            }
        }
    }

    fn multiply_by_inverse(&self, column: &[(usize, f64)]) -> Vec<f64> {
        self.inverse
            .iter()
            .map(|row_vector| column.iter().map(|&(index, value)| row_vector[index] * value).sum())
            .collect()
    }
}

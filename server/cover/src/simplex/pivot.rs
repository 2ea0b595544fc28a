//! One step of the dual simplex method.

use super::{FEASIBILITY_TOLERANCE, Simplex, ZERO_TOLERANCE};

/// Smaller pivots would make the inverse numerically unstable.
const PIVOT_TOLERANCE: f64 = 1e-6;
/// Pricing evaluates one more candidate row per this many kernel rows, because pivots are more
/// expensive in a larger kernel.
const ROWS_PER_CANDIDATE: usize = 40;

/// A constraint that the current solution violates, and that the pivot makes tight.
#[derive(Clone, Copy)]
pub(super) enum Leaving {
    Row(usize),
    /// An index in the kernel, and whether the variable is above its upper bound.
    Basic(usize, bool),
}

/// The variable or slack that enters the basis.
#[derive(Clone, Copy)]
enum Entering {
    Variable(usize),
    /// The kernel index of a row that becomes slack.
    Slack(usize),
}

/// The rates at which the multipliers and reduced costs decrease as the leaving constraint's
/// multiplier increases.
struct PivotRates {
    rows: Vec<f64>,
    variables: Vec<f64>,
}

/// The step at which a multiplier or a reduced cost reaches zero.
struct Breakpoint {
    step: f64,
    rate: f64,
    entering: Entering,
}

impl Simplex {
    /// Dual steepest-edge pricing: selects the constraint with the largest violation relative to
    /// the norm of its dual direction.
    pub(super) fn select_leaving(&self) -> Option<(Leaving, f64)> {
        let basics = self.basic.iter().enumerate().filter_map(|(index, &variable)| {
            let ((low, high), value) = (self.get_bounds(variable), self.values[variable]);
            let violation = (low - value).max(value - high);
            (violation > FEASIBILITY_TOLERANCE).then(|| {
                (
                    Leaving::Basic(index, value > high),
                    violation,
                    compute_squared_norm(&self.inverse[index]),
                )
            })
        });
        let rows = self.select_candidate_rows().into_iter().map(|(_, row)| {
            (
                Leaving::Row(row),
                self.residuals[row],
                compute_squared_norm(&self.compute_row_rates(&self.rows[row].terms)),
            )
        });
        let priorities = rows.chain(basics).map(|(leaving, violation, squared_norm)| {
            (violation * violation / (1.0 + squared_norm), leaving, violation)
        });
        priorities
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, leaving, violation)| (leaving, violation))
    }

    /// Partial pricing: returns the few rows with the largest violation relative to their own norm.
    /// Computing every steepest-edge weight would be too slow.
    fn select_candidate_rows(&self) -> Vec<(f64, usize)> {
        let size = 1 + self.basic.len() / ROWS_PER_CANDIDATE;
        let mut best: Vec<(f64, usize)> = Vec::with_capacity(size + 1);
        for (row, (&residual, norm)) in self.residuals.iter().zip(&self.norms).enumerate() {
            let is_better = |priority: f64| best.len() < size || priority > best[size - 1].0;
            if residual > FEASIBILITY_TOLERANCE
                && is_better(residual * residual / norm)
                && self.tight_index[row].is_none()
            {
                let priority = residual * residual / norm;
                best.insert(best.partition_point(|other| other.0 >= priority), (priority, row));
                best.truncate(size);
            }
        }
        best
    }

    /// Returns the rate at which each multiplier decreases as that of a constraint with `terms`
    /// increases.
    fn compute_row_rates(&self, terms: &[(u32, f64)]) -> Vec<f64> {
        let mut rates = vec![0.0; self.tight.len()];
        for &(variable, coefficient) in terms {
            if let Some(index) = self.basic_index[variable as usize] {
                add_multiple(&mut rates, coefficient, &self.inverse[index as usize]);
            }
        }
        rates
    }

    fn get_bounds(&self, variable: usize) -> (f64, f64) {
        self.fixed[variable]
            .map_or((0.0, 1.0), |value| (f64::from(u8::from(value)), f64::from(u8::from(value))))
    }

    /// Performs one pivot. If no variable can enter, the dual is unbounded: changes nothing and
    /// returns multipliers whose objective exceeds `limit`.
    pub(super) fn perform_pivot(
        &mut self,
        leaving: Leaving,
        violation: f64,
        limit: f64,
    ) -> Option<Vec<(usize, f64)>> {
        let rates = self.compute_rates(leaving);
        let (passed, slope) = self.run_ratio_test(&rates, violation);
        let last_step = passed.last().map_or(0.0, |breakpoint| breakpoint.step);
        let Some((last_breakpoint, flipped)) =
            passed.split_last().filter(|_| slope <= FEASIBILITY_TOLERANCE)
        else {
            let step = last_step + (limit - self.objective + 2.0) / slope;
            let multipliers =
                self.multipliers.iter().zip(&rates.rows).map(|(value, rate)| value - step * rate);
            let leaving_multiplier =
                if let Leaving::Row(row) = leaving { Some((row, step)) } else { None };
            return Some(
                self.tight.iter().copied().zip(multipliers).chain(leaving_multiplier).collect(),
            );
        };
        for (multiplier, rate) in self.multipliers.iter_mut().zip(&rates.rows) {
            *multiplier = (*multiplier - last_breakpoint.step * rate).max(0.0);
        }
        for (reduced, rate) in self.reduced_costs.iter_mut().zip(&rates.variables) {
            *reduced -= last_breakpoint.step * rate;
        }
        for breakpoint in flipped {
            if let Entering::Variable(variable) = breakpoint.entering {
                self.set_value(variable, 1.0 - self.values[variable]);
            }
        }
        if let Leaving::Basic(index, is_above) = leaving {
            let (low, high) = self.get_bounds(self.basic[index]);
            self.set_value(self.basic[index], if is_above { high } else { low });
            self.reduced_costs[self.basic[index]] =
                if is_above { -last_breakpoint.step } else { last_breakpoint.step };
        }
        self.update_kernel(leaving, last_breakpoint, &rates);
        self.solve_basic_variables();
        if !self.tight.iter().all(|&row| self.residuals[row].abs() < 1e-4) {
            self.reset_basis();
        }
        None
    }

    fn compute_rates(&self, leaving: Leaving) -> PivotRates {
        let bound_terms;
        let terms: &[(u32, f64)] = match leaving {
            Leaving::Row(row) => &self.rows[row].terms,
            Leaving::Basic(index, is_above) => {
                bound_terms = [(self.basic[index] as u32, if is_above { -1.0 } else { 1.0 })];
                &bound_terms
            }
        };
        let mut rates = PivotRates {
            rows: self.compute_row_rates(terms),
            variables: vec![0.0; self.values.len()],
        };
        terms
            .iter()
            .for_each(|&(variable, coefficient)| rates.variables[variable as usize] += coefficient);
        for (&row, rate) in self.tight.iter().zip(&mut rates.rows) {
            if rate.abs() <= ZERO_TOLERANCE {
                *rate = 0.0;
                continue;
            }
            for &(variable, coefficient) in &self.rows[row].terms {
                rates.variables[variable as usize] -= *rate * coefficient;
            }
        }
        rates
    }

    /// Bound-flipping ratio test. Returns the breakpoints up to the one where the objective stops
    /// increasing, and the slope after them. The variables before the last breakpoint only flip to
    /// their other bound.
    fn run_ratio_test(&self, rates: &PivotRates, violation: f64) -> (Vec<Breakpoint>, f64) {
        let slacks =
            rates.rows.iter().enumerate().filter(|(_, rate)| **rate > PIVOT_TOLERANCE).map(
                |(index, &rate)| Breakpoint {
                    step: (self.multipliers[index] + ZERO_TOLERANCE) / rate,
                    rate,
                    entering: Entering::Slack(index),
                },
            );
        let slack = slacks.min_by(|a, b| a.step.total_cmp(&b.step));
        let max_step = slack.as_ref().map_or(f64::INFINITY, |breakpoint| breakpoint.step);
        let mut breakpoints = Vec::from_iter(slack);
        for (variable, &rate) in rates.variables.iter().enumerate() {
            let rate = if self.values[variable] > 0.5 { -rate } else { rate };
            if rate > PIVOT_TOLERANCE
                && self.fixed[variable].is_none()
                && self.basic_index[variable].is_none()
            {
                let step = (self.reduced_costs[variable].abs() + ZERO_TOLERANCE) / rate;
                if step < max_step {
                    breakpoints.push(Breakpoint {
                        step,
                        rate,
                        entering: Entering::Variable(variable),
                    });
                }
            }
        }
        let (mut passed, mut slope) = (Vec::new(), violation);
        while slope > FEASIBILITY_TOLERANCE {
            let Some(next) = (0..breakpoints.len())
                .min_by(|&a, &b| breakpoints[a].step.total_cmp(&breakpoints[b].step))
            else {
                break;
            };
            let breakpoint = breakpoints.swap_remove(next);
            slope = if matches!(breakpoint.entering, Entering::Slack(_)) {
                0.0
            } else {
                slope - breakpoint.rate
            };
            passed.push(breakpoint);
        }
        (passed, slope)
    }

    /// Updates the kernel, which grows, shrinks, or has a row or a column replaced.
    fn update_kernel(
        &mut self,
        leaving: Leaving,
        last_breakpoint: &Breakpoint,
        rates: &PivotRates,
    ) {
        let column: Vec<f64> = match last_breakpoint.entering {
            Entering::Variable(variable) => {
                let entries = self.columns[variable].iter();
                let tight = entries.filter_map(|&(row, value)| {
                    Some((self.tight_index[row as usize]? as usize, value))
                });
                self.reduced_costs[variable] = 0.0;
                self.multiply_by_inverse(&tight.collect::<Vec<_>>())
            }
            Entering::Slack(index) => {
                self.inverse.iter().map(|row_vector| row_vector[index]).collect()
            }
        };
        match (leaving, last_breakpoint.entering) {
            (Leaving::Row(row), Entering::Variable(variable)) => {
                let pivot = rates.variables[variable];
                let row_vector: Vec<f64> =
                    rates.rows.iter().map(|rate| -rate / pivot).chain([1.0 / pivot]).collect();
                self.inverse.iter_mut().for_each(|row_vector| row_vector.push(0.0));
                self.apply_rank_one_update(&column, &row_vector);
                self.inverse.push(row_vector);
                self.basic_index[variable] = Some(self.basic.len() as u32);
                self.tight_index[row] = Some(self.tight.len() as u32);
                self.basic.push(variable);
                self.tight.push(row);
                self.multipliers.push(last_breakpoint.step);
            }
            (Leaving::Row(row), Entering::Slack(index)) => {
                let mut row_vector: Vec<f64> =
                    rates.rows.iter().map(|rate| rate / last_breakpoint.rate).collect();
                row_vector[index] -= 1.0 / last_breakpoint.rate;
                self.apply_rank_one_update(&column, &row_vector);
                self.tight_index.swap(row, self.tight[index]);
                self.tight[index] = row;
                self.multipliers[index] = last_breakpoint.step;
            }
            (Leaving::Basic(index, _), entering) => {
                let row_vector: Vec<f64> =
                    self.inverse[index].iter().map(|entry| entry / column[index]).collect();
                self.apply_rank_one_update(&column, &row_vector);
                self.inverse[index] = row_vector;
                match entering {
                    Entering::Variable(variable) => {
                        self.basic_index.swap(variable, self.basic[index]);
                        self.basic[index] = variable;
                    }
                    Entering::Slack(row_index) => {
                        swap_remove_member(&mut self.basic, &mut self.basic_index, index);
                        swap_remove_member(&mut self.tight, &mut self.tight_index, row_index);
                        self.multipliers.swap_remove(row_index);
                        self.inverse.swap_remove(index);
                        for row_vector in &mut self.inverse {
                            row_vector.swap_remove(row_index);
                        }
                    }
                }
            }
        }
    }

    /// Subtracts the outer product of `column` and `row_vector` from the inverse.
    fn apply_rank_one_update(&mut self, column: &[f64], row_vector: &[f64]) {
        let entries: Vec<(usize, f64)> = row_vector
            .iter()
            .copied()
            .enumerate()
            .filter(|it| it.1.abs() > ZERO_TOLERANCE)
            .collect();
        for (target, &factor) in
            self.inverse.iter_mut().zip(column).filter(|(_, factor)| factor.abs() > ZERO_TOLERANCE)
        {
            if entries.len() * 4 > row_vector.len() {
                add_multiple(target, -factor, row_vector);
            } else {
                entries.iter().for_each(|&(index, entry)| target[index] -= factor * entry);
            }
        }
    }
}

/// Uses eight accumulators so that the loop vectorizes: the compiler may not reorder floating-point
/// sums.
fn compute_squared_norm(row_vector: &[f64]) -> f64 {
    let (chunks, rest) = row_vector.as_chunks::<8>();
    let mut partial_sums = [0.0; 8];
    for chunk in chunks {
        partial_sums.iter_mut().zip(chunk).for_each(|(sum, entry)| *sum += entry * entry);
    }
    partial_sums.iter().sum::<f64>() + rest.iter().map(|entry| entry * entry).sum::<f64>()
}

fn add_multiple(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

fn swap_remove_member(members: &mut Vec<usize>, indices: &mut [Option<u32>], index: usize) {
    indices[members.swap_remove(index)] = None;
    if let Some(&moved) = members.get(index) {
        indices[moved] = Some(index as u32);
    }
}

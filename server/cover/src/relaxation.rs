//! A linear relaxation solved by column generation: the simplex method has only the variables that
//! were priced in.
//!
//! Bounds are computed here, over all variables and in integer arithmetic, from the simplex
//! method's dual multipliers. They are therefore valid despite rounding errors and variables that
//! were not priced in.

use crate::simplex::{LpRow, Simplex, SimplexStatus};

/// The number of fractional bits in the fixed-point numbers of a [`DualCertificate`].
const FRACTION_BITS: u32 = 30;
/// With at most this many rules, all variables are columns from the start.
const MAX_INITIAL_COLUMNS: usize = 400;
const COLUMNS_PER_ROUND: usize = 100;
/// A variable is priced in only if its reduced cost is below the negative of this value.
const PRICING_TOLERANCE: i128 = 1 << (FRACTION_BITS - 16);

/// A dual solution that proves a lower bound for every solution with the currently fixed values.
pub struct DualCertificate {
    total: i128,
    reduced_costs: Vec<i128>,
}

impl DualCertificate {
    pub fn compute_bound(&self) -> u64 {
        round_up(self.total)
    }

    /// Returns the value of the free `variable` in the certificate, and the bound with the opposite
    /// value.
    pub fn compute_flipped_bound(&self, variable: usize) -> (bool, u64) {
        let reduced = self.reduced_costs[variable];
        (reduced < 0, round_up(self.total + reduced.abs()))
    }
}

fn round_up(fixed_point: i128) -> u64 {
    ((fixed_point + (1 << FRACTION_BITS) - 1) >> FRACTION_BITS).clamp(0, i128::from(u64::MAX - 1))
        as u64
}

pub struct Relaxation {
    simplex: Simplex,
    costs: Vec<u64>,
    rows: Vec<LpRow>,
    fixed: Vec<Option<bool>>,
    values: Vec<f64>,
    /// The simplex column of each variable; `None` if it is not priced in.
    columns: Vec<Option<u32>>,
}

impl Relaxation {
    /// The first `rule_count` variables are subject to column generation.
    pub fn new(costs: Vec<u64>, rule_count: usize) -> Relaxation {
        let variable_count = costs.len();
        let mut relaxation = Relaxation {
            simplex: Simplex::default(),
            costs,
            rows: Vec::new(),
            fixed: vec![None; variable_count],
            values: vec![0.0; variable_count],
            columns: vec![None; variable_count],
        };
        relaxation.add_columns(&Vec::from_iter(if rule_count <= MAX_INITIAL_COLUMNS {
            0..variable_count
        } else {
            rule_count..variable_count
        }));
        relaxation
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn objective(&self) -> f64 {
        self.simplex.objective()
    }

    pub fn get_fixed_value(&self, variable: usize) -> Option<bool> {
        self.fixed[variable]
    }

    pub fn fix_variable(&mut self, variable: usize, value: Option<bool>) {
        self.fixed[variable] = value;
        if value == Some(true) && self.columns[variable].is_none() {
            self.add_columns(&[variable]);
        }
        if let Some(column) = self.columns[variable] {
            self.simplex.fix_variable(column as usize, value);
        }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// `row.terms` must be sorted by variable, without duplicates.
    pub fn add_row(&mut self, row: LpRow) {
        let terms = row
            .terms
            .iter()
            .filter_map(|&(variable, it)| Some((self.columns[variable as usize]?, it)));
        self.simplex.add_row(LpRow { terms: terms.collect(), bound: row.bound });
        self.rows.push(row);
    }

    /// Removes the rows from index `first` on that are not tight.
    pub fn drop_slack_rows(&mut self, first: usize) {
        let mut is_kept = self.simplex.drop_slack_rows(first).into_iter();
        self.rows.retain(|_| is_kept.next() == Some(true));
    }

    /// Performs at most `max_pivots` pivots, stopping at the optimum or at a bound of `cutoff`. The
    /// flag is true if further calls are unnecessary.
    pub fn solve_lp(&mut self, cutoff: u64, max_pivots: usize) -> (DualCertificate, bool) {
        let (status, multipliers) = self.simplex.solve_lp(cutoff as f64 - 0.95, max_pivots);
        for (value, column) in self.values.iter_mut().zip(&self.columns) {
            *value = column.map_or(0.0, |column| self.simplex.values()[column as usize]);
        }
        let certificate = self.build_certificate(multipliers);
        if certificate.compute_bound() >= cutoff || status == SimplexStatus::PivotLimit {
            let is_done = certificate.compute_bound() >= cutoff;
            return (certificate, is_done);
        }
        let reduced = &certificate.reduced_costs;
        let is_improving = |&it: &usize| {
            reduced[it] < -PRICING_TOLERANCE
                && self.columns[it].is_none()
                && self.fixed[it].is_none()
        };
        let mut improving: Vec<usize> = (0..reduced.len()).filter(is_improving).collect();
        improving.sort_by_key(|&variable| reduced[variable]);
        improving.truncate(COLUMNS_PER_ROUND);
        self.add_columns(&improving);
        (certificate, improving.is_empty())
    }

    /// Weak duality holds for any non-negative multipliers, so rounding them is safe.
    fn build_certificate(&self, multipliers: Vec<(usize, f64)>) -> DualCertificate {
        let mut reduced_costs: Vec<i128> =
            self.costs.iter().map(|&cost| i128::from(cost) << FRACTION_BITS).collect();
        let mut total = 0;
        for (row, multiplier) in multipliers {
            let multiplier = (multiplier.clamp(0.0, 1e15) * f64::from(1 << FRACTION_BITS)) as i128;
            if multiplier > 0 {
                total += multiplier * i128::from(self.rows[row].bound as i64);
                for &(variable, coefficient) in &self.rows[row].terms {
                    reduced_costs[variable as usize] -= if coefficient == 1.0 {
                        multiplier
                    } else {
                        multiplier * i128::from(coefficient as i64)
                    };
                }
            }
        }
        for (&reduced, fixed) in reduced_costs.iter().zip(&self.fixed) {
            total += if fixed.unwrap_or(reduced < 0) { reduced } else { 0 };
        }
        DualCertificate { total, reduced_costs }
    }

    fn add_columns(&mut self, variables: &[usize]) {
        let mut columns = vec![Vec::new(); variables.len()];
        for (row_index, row) in self.rows.iter().enumerate() {
            for (column, &variable) in columns.iter_mut().zip(variables) {
                let found = row.terms.binary_search_by_key(&(variable as u32), |term| term.0);
                column.extend(found.map(|term_index| (row_index as u32, row.terms[term_index].1)));
            }
        }
        for (column, &variable) in columns.into_iter().zip(variables) {
            self.columns[variable] =
                Some(self.simplex.add_variable(self.costs[variable], column) as u32);
        }
    }
}

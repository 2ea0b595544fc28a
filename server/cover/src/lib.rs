//! An exact solver for weighted covering problems.
//!
//! Selects rules, each with a cost and a set of atoms that it derives, to minimize the costs plus
//! the penalties of the violated constraints. A constraint is a gate of a [`Circuit`] over atoms.
//!
//! This crate is independent of logic programs. It is single-threaded and measures work in nodes,
//! so its results are deterministic.

mod branch_and_cut;
mod circuit;
mod clasp;
mod cuts;
mod local_search;
mod model;
mod packing;
mod presolve;
mod relaxation;
mod simplex;
#[cfg(test)]
mod tests;

pub use circuit::{Circuit, Gate, Node, Polarity};

use las_clingo::CancellationToken;
use model::CoverModel;

#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    pub circuit: &'a Circuit,
    pub constraints: &'a [Constraint],
    pub rules: &'a [Rule],
    /// The maximum total cost of the selected rules.
    pub budget: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub gate: Gate,
    /// `None` for a hard constraint.
    pub penalty: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rule {
    pub cost: u64,
    pub atoms: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// Indices into [`Problem::rules`], ascending.
    pub rules: Vec<usize>,
    pub score: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Only solutions with a lower score are searched for.
    pub cutoff: Option<u64>,
    /// The maximum number of search nodes. With 0, only local search runs.
    pub max_nodes: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub best: Option<Solution>,
    /// A lower bound on every solution's score. At most [`Limits::cutoff`], and `u64::MAX` if there
    /// is no solution.
    pub lower_bound: u64,
    /// Whether it is proved that no solution scores less than `best` or, if that is `None`, less
    /// than [`Limits::cutoff`].
    pub is_complete: bool,
}

pub trait Observer {
    fn report_solution(&mut self, _solution: &Solution) {}
    fn report_lower_bound(&mut self, _bound: u64) {}
}

impl Observer for () {}

/// Solves `problem` within `limits`. If cancelled, returns the incumbent and the bound so far.
pub fn solve_cover(
    problem: &Problem,
    limits: Limits,
    cancel: &CancellationToken,
    observer: &mut dyn Observer,
) -> Outcome {
    let upper_bound = limits.cutoff.unwrap_or(u64::MAX);
    let Some(model) =
        CoverModel::new(problem).and_then(|model| presolve::presolve_model(model, cancel))
    else {
        return Outcome { best: None, lower_bound: upper_bound, is_complete: true };
    };
    let components = presolve::split_components(&model);
    let mut progress = SolverState {
        observer,
        cancel,
        constant: model.constant,
        components: vec![ComponentState::default(); components.len()],
        current: 0,
        best: None,
        upper_bound,
        remaining_nodes: limits.max_nodes.unwrap_or(u64::MAX),
    };
    progress.combine_incumbents();
    for (index, model) in components.iter().enumerate() {
        progress.current = index;
        local_search::run_local_search(model, &mut progress);
    }
    for (index, model) in components.into_iter().enumerate() {
        progress.current = index;
        if progress.is_complete() || progress.is_exhausted() {
            break;
        }
        // Branch and cut is exact for every model, so it is also the fallback if clasp fails.
        if !clasp::is_applicable(&model) || clasp::solve_model(&model, &mut progress).is_err() {
            branch_and_cut::solve_model(model, &mut progress);
        }
    }
    Outcome {
        lower_bound: progress.compute_lower_bound(),
        is_complete: progress.is_complete(),
        best: progress.best,
    }
}

/// The incumbents and bounds of the whole problem and of its independent components. `current`
/// indexes the component being solved.
struct SolverState<'a> {
    observer: &'a mut dyn Observer,
    cancel: &'a CancellationToken,
    constant: u64,
    components: Vec<ComponentState>,
    current: usize,
    best: Option<Solution>,
    upper_bound: u64,
    remaining_nodes: u64,
}

#[derive(Clone, Default)]
struct ComponentState {
    best: Option<Solution>,
    lower_bound: u64,
}

impl SolverState<'_> {
    /// Returns the score below which a solution of the current component can improve the incumbent.
    fn compute_cutoff(&self) -> u64 {
        let component = &self.components[self.current];
        let incumbent_score = component.best.as_ref().map_or(u64::MAX, |best| best.score);
        if self.upper_bound == u64::MAX {
            return incumbent_score;
        }
        incumbent_score.min(
            (self.upper_bound - self.compute_lower_bound()).saturating_add(component.lower_bound),
        )
    }

    fn update_incumbent(&mut self, solution: Solution) {
        let component = &mut self.components[self.current];
        if component.best.as_ref().is_none_or(|best| solution.score < best.score) {
            component.best = Some(solution);
            self.combine_incumbents();
        }
    }

    fn combine_incumbents(&mut self) {
        let solutions = self.components.iter().map(|component| component.best.as_ref());
        let Some(solutions) = solutions.collect::<Option<Vec<_>>>() else { return };
        let score = self.constant + solutions.iter().map(|solution| solution.score).sum::<u64>();
        if score < self.upper_bound {
            let mut rules: Vec<usize> =
                solutions.iter().flat_map(|solution| &solution.rules).copied().collect();
            rules.sort_unstable();
            self.upper_bound = score;
            self.observer.report_solution(self.best.insert(Solution { rules, score }));
        }
    }

    fn raise_lower_bound(&mut self, bound: u64) {
        let component = &mut self.components[self.current];
        if bound > component.lower_bound {
            component.lower_bound = bound;
            self.observer.report_lower_bound(self.compute_lower_bound());
        }
    }

    fn compute_lower_bound(&self) -> u64 {
        self.components
            .iter()
            .fold(self.constant, |sum, component| sum.saturating_add(component.lower_bound))
            .min(self.upper_bound)
    }

    fn is_complete(&self) -> bool {
        self.compute_lower_bound() == self.upper_bound
    }

    fn is_exhausted(&self) -> bool {
        self.remaining_nodes == 0 || self.cancel.is_cancelled()
    }
}

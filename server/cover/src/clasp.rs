//! Core-guided optimization with clasp, for deep circuits, on which the linear relaxation is weak
//! and clause learning is effective. The model is encoded exactly, so an exhausted search proves
//! optimality.

use std::ops::ControlFlow;

use las_clingo::{Backend, Control, Error, Literal, SolveResult};

use crate::SolverState;
use crate::local_search::Selection;
use crate::model::{CoverModel, HARD_WEIGHT};

/// From this nesting depth of alternatives on, clasp is faster than branch and cut.
const MIN_DEPTH: u32 = 3;
/// The number of clasp conflicts that count as one branch-and-cut node.
const CONFLICTS_PER_NODE: u64 = 500;

/// Whether `model` is at least `MIN_DEPTH` deep, and its weights fit clasp's 32-bit integers.
pub fn is_applicable(model: &CoverModel) -> bool {
    let mut depths = vec![0; model.conditions.len()];
    for (condition_index, clause) in model.iter_clauses() {
        let child_depths = clause.alternatives.iter().map(|&other| depths[other as usize] + 1);
        depths[condition_index] = child_depths.fold(depths[condition_index], u32::max);
    }
    depths.iter().any(|&depth| depth >= MIN_DEPTH) && model.compute_score_limit() < 1 << 30
}

pub fn solve_model(model: &CoverModel, progress: &mut SolverState) -> Result<(), Error> {
    let Some(max_score) = progress.compute_cutoff().min(model.compute_score_limit()).checked_sub(1)
    else {
        return Ok(());
    };
    let mut control =
        Control::new(&["--models=0", "--opt-strategy=usc,stratify", "--opt-usc-shrink=min"])?;
    control.set_option("solve.opt_mode", &format!("opt,{max_score}"))?;
    if let Some(conflict_limit) =
        progress.remaining_nodes.checked_mul(CONFLICTS_PER_NODE).filter(|it| *it < 1 << 31)
    {
        control.set_option("solve.solve_limit", &conflict_limit.to_string())?;
    }
    let rule_atoms = control.with_backend(|backend| encode_model(model, backend))?;
    let occurrences = model.build_occurrences();
    let mut selection = Selection::new(model, &occurrences);
    let result = control.for_each_model(&progress.cancel.clone(), &[], |answer| {
        selection.assign_rules(|rule| answer.is_true(rule_atoms[rule]));
        selection.update_incumbent(progress);
        ControlFlow::Continue(())
    })?;
    if matches!(
        result,
        SolveResult::Unsatisfiable { .. } | SolveResult::Satisfiable { is_exhausted: true }
    ) {
        progress.raise_lower_bound(progress.compute_cutoff());
    }
    Ok(())
}

/// Encodes `model`, and returns the solver atom of each rule.
fn encode_model(model: &CoverModel, backend: &mut Backend) -> Vec<Literal> {
    let rule_atoms: Vec<Literal> = model.rules.iter().map(|_| backend.add_free_atom()).collect();
    let failure_atoms: Vec<Literal> = model.conditions.iter().map(|_| backend.add_atom()).collect();
    let mut costs: Vec<_> =
        rule_atoms.iter().zip(&model.rules).map(|(&atom, rule)| (atom, rule.cost as i32)).collect();
    for ((condition, &penalty), &failure_atom) in
        model.conditions.iter().zip(&model.penalties).zip(&failure_atoms)
    {
        condition
            .conflicting_rules
            .iter()
            .for_each(|&rule| backend.add_rule(&[failure_atom], &[rule_atoms[rule as usize]]));
        for clause in &condition.clauses {
            let absent = clause.rules.iter().map(|&rule| -rule_atoms[rule as usize]);
            let body: Vec<Literal> = absent
                .chain(clause.alternatives.iter().map(|&it| failure_atoms[it as usize]))
                .collect();
            backend.add_rule(&[failure_atom], &body);
        }
        match penalty {
            HARD_WEIGHT => backend.add_rule(&[], &[failure_atom]),
            0 => {}
            _ => costs.push((failure_atom, penalty as i32)),
        }
    }
    if let Some(budget) = model.budget.filter(|&budget| budget < model.compute_score_limit()) {
        let sizes: Vec<_> = rule_atoms
            .iter()
            .zip(&model.rules)
            .map(|(&atom, rule)| (atom, rule.size as i32))
            .collect();
        backend.add_weight_rule(&[], budget as i32 + 1, &sizes);
    }
    backend.add_minimize_statement(0, &costs);
    rule_atoms
}

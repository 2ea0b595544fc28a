//! Runs the minimality checks on each total assignment, before clasp accepts it as a model.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::ptr;

use clingo_sys::*;
use rustc_hash::FxHashMap;

use crate::error::{Error, assert_success, check_status};
use crate::minimality::{Minimality, MinimalityChecker};
use crate::{CancellationToken, Control, Literal};

#[derive(Default)]
pub(crate) struct Propagator {
    checkers: Vec<MinimalityChecker>,
    /// For each atom of the checkers.
    solver_literals: FxHashMap<Literal, clingo_literal_t>,
    /// The token of the running solve.
    pub cancel: CancellationToken,
    /// Set when a check was cancelled or failed, so that the next model may not be stable.
    pub incomplete_check: Option<Result<(), Error>>,
}

impl Control {
    pub(crate) fn add_minimality_checker(
        &mut self,
        checker: MinimalityChecker,
    ) -> Result<(), Error> {
        // clasp reads out of bounds when it maps a fixed atom, unless this step has a fact.
        self.with_backend(|backend| {
            let fact = backend.add_atom();
            backend.add_rule(&[fact], &[]);
        })?;
        let is_registered = self.propagator.is_some();
        let propagator = self.propagator.get_or_insert_default();
        propagator.borrow_mut().checkers.push(checker);
        if is_registered {
            return Ok(());
        }
        let callbacks = clingo_propagator {
            init: Some(map_literals),
            propagate: None,
            undo: None,
            check: Some(check_assignment),
            decide: None,
        };
        let data = ptr::from_ref(&**propagator).cast_mut().cast();
        // SAFETY: clingo copies `callbacks`, and the boxed propagator outlives the control.
        check_status(unsafe {
            clingo_control_register_propagator(self.raw, &callbacks, data, false)
        })
    }
}

// SAFETY, for each callback: `data` is the control's propagator, clingo calls on the solving
// thread, and its pointers are valid during the call.

unsafe extern "C" fn map_literals(init: *mut clingo_propagate_init_t, data: *mut c_void) -> bool {
    let propagator = &mut *unsafe { &*data.cast::<RefCell<Propagator>>() }.borrow_mut();
    let mut atoms = propagator.checkers.iter().flat_map(MinimalityChecker::atoms);
    // Only the step that adds a checker is guaranteed to have the fact that clasp's mapping needs.
    atoms.all(|atom| match propagator.solver_literals.entry(atom) {
        Entry::Occupied(_) => true,
        Entry::Vacant(entry) => unsafe {
            clingo_propagate_init_solver_literal(init, atom, entry.insert(0))
        },
    })
}

/// clasp does not store a learnt clause that conflicts on the root level, and its core-guided
/// optimization then finds the same assignment forever.
unsafe fn select_clause_type(
    assignment: *const clingo_assignment_t,
    clause: &[clingo_literal_t],
) -> clingo_clause_type_e {
    let is_on_root_level = |literal: &clingo_literal_t| unsafe {
        let mut level = 0;
        assert_success(clingo_assignment_level(assignment, *literal, &mut level));
        level <= clingo_assignment_root_level(assignment)
    };
    match clause.iter().all(is_on_root_level) {
        true => clingo_clause_type_e_clingo_clause_type_static,
        false => clingo_clause_type_e_clingo_clause_type_learnt,
    }
}

unsafe extern "C" fn check_assignment(
    control: *mut clingo_propagate_control_t,
    data: *mut c_void,
) -> bool {
    let propagator = &mut *unsafe { &*data.cast::<RefCell<Propagator>>() }.borrow_mut();
    let assignment = unsafe { clingo_propagate_control_assignment(control) };
    let map_literal =
        |literal: Literal| propagator.solver_literals[&literal.abs()] * literal.signum();
    let is_true = |literal| {
        let mut is_true = false;
        assert_success(unsafe {
            clingo_assignment_is_true(assignment, map_literal(literal), &mut is_true)
        });
        is_true
    };
    for checker in &mut propagator.checkers {
        match checker.check_model(is_true, &propagator.cancel) {
            Ok(Minimality::Minimal) => {}
            Ok(Minimality::Violated(clause)) => {
                let clause: Vec<_> = clause.into_iter().map(map_literal).collect();
                let kind =
                    unsafe { select_clause_type(assignment, &clause) } as clingo_clause_type_t;
                let (start, length) = (clause.as_ptr(), clause.len());
                return unsafe {
                    clingo_propagate_control_add_clause(control, start, length, kind, &mut false)
                };
            }
            incomplete => {
                propagator.incomplete_check = Some(incomplete.map(drop));
                break;
            }
        }
    }
    true
}

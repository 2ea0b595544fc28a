//! Searching for answer sets.

use std::ops::ControlFlow;
use std::ptr;

use clingo_sys::*;

use crate::error::{Error, assert_success};
use crate::load::SymbolTable;
use crate::{CancellationToken, Control, Literal, Symbol, SymbolicAtom};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SolveResult {
    /// An answer set exists. `is_exhausted` is true if all were enumerated, or the optimum was
    /// proved.
    Satisfiable { is_exhausted: bool },
    /// The assumptions in `core` are jointly unsatisfiable. The core need not be minimal.
    Unsatisfiable { core: Vec<Literal> },
    /// Cancelled, or stopped at the solve limit, without a result.
    Unknown,
}

/// An answer set, valid only during the callback that receives it.
pub struct Model<'a> {
    raw: *const clingo_model_t,
    symbols: &'a SymbolTable,
}

struct SolveHandle(*mut clingo_solve_handle_t);

impl Drop for SolveHandle {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { clingo_solve_handle_close(self.0) };
    }
}

impl Control {
    /// Calls `visit` on each answer set, up to the `--models` limit, until `visit` returns `Break`.
    pub fn for_each_model(
        &mut self,
        cancel: &CancellationToken,
        assumptions: &[Literal],
        mut visit: impl FnMut(&Model) -> ControlFlow<()>,
    ) -> Result<SolveResult, Error> {
        self.translate_disjunctions()?;
        if let Some(propagator) = &self.propagator {
            propagator.borrow_mut().cancel = cancel.clone();
        }
        loop {
            // An interrupt that arrives just after one solve call ends the next call at its start,
            // whichever token sent it, so retry.
            match self.solve_once(cancel, assumptions, &mut visit)? {
                Some(result) => return Ok(result),
                None if cancel.is_cancelled() => return Ok(SolveResult::Unknown),
                None => {}
            }
        }
    }

    /// Returns `None` if interrupted before the first answer set.
    fn solve_once(
        &mut self,
        cancel: &CancellationToken,
        assumptions: &[Literal],
        visit: &mut impl FnMut(&Model) -> ControlFlow<()>,
    ) -> Result<Option<SolveResult>, Error> {
        let mode = clingo_solve_mode_e_clingo_solve_mode_yield as clingo_solve_mode_bitset_t;
        let mut raw = ptr::null_mut();
        // SAFETY, for each call below: the control is borrowed while its handle is open, and a
        // model or core is read before the handle is resumed.
        self.check_status(unsafe {
            let (start, length) = (assumptions.as_ptr(), assumptions.len());
            clingo_control_solve(self.raw, mode, start, length, None, ptr::null_mut(), &mut raw)
        })?;
        let handle = SolveHandle(raw);
        // While a solve call starts and ends, clasp frees memory that an interrupt accesses, so
        // interrupts are enabled only in between. The search does not begin before the first
        // resume.
        let Some(_interrupt_guard) = cancel.register_interrupt(self) else { return Ok(None) };
        loop {
            let mut model = ptr::null();
            self.check_status(unsafe {
                clingo_solve_handle_resume(handle.0)
                    && clingo_solve_handle_model(handle.0, &mut model)
            })?;
            if let Some(propagator) = &self.propagator
                && let Some(status) = propagator.borrow_mut().incomplete_check.take()
            {
                return status.map(|()| Some(SolveResult::Unknown));
            }
            if model.is_null() {
                break;
            }
            if visit(&Model { raw: model, symbols: &self.symbols }).is_break() {
                return Ok(Some(SolveResult::Satisfiable { is_exhausted: false }));
            }
        }
        let mut flags = 0;
        self.check_status(unsafe { clingo_solve_handle_get(handle.0, &mut flags) })?;
        let has_flag = |flag| flags & flag as clingo_solve_result_bitset_t != 0;
        if has_flag(clingo_solve_result_e_clingo_solve_result_satisfiable) {
            let is_exhausted = has_flag(clingo_solve_result_e_clingo_solve_result_exhausted);
            return Ok(Some(SolveResult::Satisfiable { is_exhausted }));
        }
        if !has_flag(clingo_solve_result_e_clingo_solve_result_unsatisfiable) {
            let is_interrupted = has_flag(clingo_solve_result_e_clingo_solve_result_interrupted);
            return Ok((!is_interrupted).then_some(SolveResult::Unknown));
        }
        let (mut start, mut length) = (ptr::null(), 0);
        self.check_status(unsafe { clingo_solve_handle_core(handle.0, &mut start, &mut length) })?;
        let mut raw_core = unsafe { crate::slice_from_c(start, length) }.to_vec();
        raw_core.sort_unstable();
        // clasp's core can contain literals that were not assumed.
        let core = assumptions.iter().copied().filter(|it| raw_core.binary_search(it).is_ok());
        Ok(Some(SolveResult::Unsatisfiable { core: core.collect() }))
    }

    /// Returns `read` applied to the first answer set, or the `SolveResult` if none was found.
    pub fn find_first_model<T>(
        &mut self,
        cancel: &CancellationToken,
        assumptions: &[Literal],
        mut read: impl FnMut(&Model) -> T,
    ) -> Result<Result<T, SolveResult>, Error> {
        let mut found = None;
        let result = self.for_each_model(cancel, assumptions, |model| {
            found = Some(read(model));
            ControlFlow::Break(())
        })?;
        Ok(found.ok_or(result))
    }
}

// SAFETY, for each call below: the model is live, and buffers have the size that clingo reports.
impl Model<'_> {
    pub fn is_true(&self, literal: Literal) -> bool {
        let mut is_true = false;
        assert_success(unsafe { clingo_model_is_true(self.raw, literal, &mut is_true) });
        is_true
    }

    /// Returns every true symbolic atom.
    pub fn list_atoms(&self) -> Vec<Symbol> {
        let is_true =
            |it: &&SymbolicAtom| it.is_fact || it.literal != 0 && self.is_true(it.literal);
        self.symbols.atoms.iter().filter(is_true).map(|atom| atom.symbol).collect()
    }

    /// Returns the symbols that `#show` selects.
    pub fn list_shown_symbols(&self) -> Vec<Symbol> {
        let shown = self.symbols.shown.iter().filter(|(_, atom)| self.is_true(*atom));
        shown.map(|(symbol, _)| *symbol).collect()
    }

    /// Returns the cost at each priority level of the ground program, highest level first.
    pub fn get_costs(&self) -> Vec<i64> {
        let mut length = 0;
        assert_success(unsafe { clingo_model_cost_size(self.raw, &mut length) });
        let mut costs = vec![0; length];
        assert_success(unsafe { clingo_model_cost(self.raw, costs.as_mut_ptr(), length) });
        costs
    }

    pub fn is_proved_optimal(&self) -> bool {
        let mut is_proved = false;
        assert_success(unsafe { clingo_model_optimality_proven(self.raw, &mut is_proved) });
        is_proved
    }
}

//! One grounder and solver.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use clingo_sys::*;

use crate::backend::BackendState;
use crate::error::{Error, assert_success, check_status, to_c_string};
use crate::load::SymbolTable;
use crate::propagator::Propagator;
use crate::{Literal, Symbol, with_symbol_lock};

/// A program that grows through a [`crate::Backend`], and can be solved many times.
/// After an error it is of no further use.
pub struct Control {
    pub(crate) raw: *mut clingo_control_t,
    /// Boxed, because clingo keeps its address.
    errors: Box<RefCell<String>>,
    pub(crate) backend_state: BackendState,
    pub(crate) symbols: SymbolTable,
    /// Present once the program has a head cycle. Boxed, because clingo keeps its address.
    pub(crate) propagator: Option<Box<RefCell<Propagator>>>,
}

// SAFETY: a control is tied to no thread, and `&mut self` keeps its use exclusive.
unsafe impl Send for Control {}

#[derive(Clone, Copy, Debug)]
pub struct SymbolicAtom {
    pub symbol: Symbol,
    /// 0 when the atom is in no ground rule.
    pub literal: Literal,
    pub is_fact: bool,
}

const MESSAGE_LIMIT: u32 = 5;

// SAFETY, for each call below: `raw` is live until `drop`, and arguments outlive their call.
impl Control {
    /// `arguments` are clingo's command-line options, such as `--models=0`.
    pub fn new(arguments: &[&str]) -> Result<Control, Error> {
        // Warnings would use up the message limit before an error is reported.
        let arguments = ["--warn=none"].iter().chain(arguments);
        let arguments = arguments.map(|text| to_c_string(text)).collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let errors = Box::new(RefCell::new(String::new()));
        let data = ptr::from_ref(&*errors).cast_mut().cast();
        let mut raw = ptr::null_mut();
        check_status(with_symbol_lock(|| unsafe {
            let (start, length) = (pointers.as_ptr(), pointers.len());
            clingo_control_new(start, length, Some(log_message), data, MESSAGE_LIMIT, &mut raw)
        }))?;
        let (backend_state, symbols) = Default::default();
        Ok(Control { raw, errors, backend_state, symbols, propagator: None })
    }

    pub(crate) fn ground_text(&mut self, program: &str) -> Result<(), Error> {
        let (name, program) = (c"base", to_c_string(program)?);
        let part = clingo_part { name: name.as_ptr(), params: ptr::null(), size: 0 };
        self.check_status(with_symbol_lock(|| unsafe {
            clingo_control_add(self.raw, name.as_ptr(), ptr::null(), 0, program.as_ptr())
                && clingo_control_ground(self.raw, &part, 1, None, ptr::null_mut())
        }))
    }

    pub(crate) fn list_symbolic_atoms(&self) -> Vec<SymbolicAtom> {
        let mut table = ptr::null();
        let mut cursor = 0;
        let mut atoms = Vec::new();
        with_symbol_lock(|| unsafe {
            assert_success(clingo_control_symbolic_atoms(self.raw, &mut table));
            assert_success(clingo_symbolic_atoms_begin(table, ptr::null(), &mut cursor));
            loop {
                let (mut is_valid, mut symbol, mut literal, mut is_fact) = (false, 0, 0, false);
                assert_success(clingo_symbolic_atoms_is_valid(table, cursor, &mut is_valid));
                if !is_valid {
                    return atoms;
                }
                assert_success(clingo_symbolic_atoms_symbol(table, cursor, &mut symbol));
                assert_success(clingo_symbolic_atoms_literal(table, cursor, &mut literal));
                assert_success(clingo_symbolic_atoms_is_fact(table, cursor, &mut is_fact));
                atoms.push(SymbolicAtom { symbol: Symbol(symbol), literal, is_fact });
                assert_success(clingo_symbolic_atoms_next(table, cursor, &mut cursor));
            }
        })
    }

    /// Sets an option by its path, such as `solve.solve_limit`.
    pub fn set_option(&mut self, path: &str, value: &str) -> Result<(), Error> {
        let (path, value) = (to_c_string(path)?, to_c_string(value)?);
        let (mut configuration, mut key) = (ptr::null_mut(), 0);
        check_status(unsafe {
            clingo_control_configuration(self.raw, &mut configuration)
                && clingo_configuration_root(configuration, &mut key)
                && clingo_configuration_map_at(configuration, key, path.as_ptr(), &mut key)
                && clingo_configuration_value_set(configuration, key, value.as_ptr())
        })
    }

    /// Returns the statistic of the last solve call at `path`, such as `solving.solvers.conflicts`.
    pub fn get_statistic(&self, path: &str) -> Result<f64, Error> {
        let path = to_c_string(path)?;
        let (mut statistics, mut key, mut value) = (ptr::null(), 0, 0.0);
        check_status(unsafe {
            clingo_control_statistics(self.raw, &mut statistics)
                && clingo_statistics_root(statistics, &mut key)
                && clingo_statistics_map_at(statistics, key, path.as_ptr(), &mut key)
                && clingo_statistics_value_get(statistics, key, &mut value)
        })?;
        Ok(value)
    }

    /// Converts a C status to a `Result`, preferring the logged messages, which have source
    /// locations, to a generic "parsing failed".
    pub(crate) fn check_status(&self, succeeded: bool) -> Result<(), Error> {
        check_status(succeeded).map_err(|error| match self.errors.take().trim_end() {
            "" => error,
            message => Error { message: message.to_owned() },
        })
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        // SAFETY: nothing uses `raw` afterwards, and `errors` is dropped later.
        unsafe { clingo_control_free(self.raw) };
    }
}

unsafe extern "C" fn log_message(
    code: clingo_warning_t,
    message: *const c_char,
    data: *mut c_void,
) {
    if code as clingo_warning_e == clingo_warning_e_clingo_warning_runtime_error {
        // SAFETY: `data` is the control's `errors`, and clingo logs on the calling thread.
        let (errors, message) =
            unsafe { (&*data.cast::<RefCell<String>>(), CStr::from_ptr(message)) };
        errors.borrow_mut().push_str(&message.to_string_lossy());
    }
}

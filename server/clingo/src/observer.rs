//! Grounds a program and collects its rules with a ground program observer, without solving.

use std::ffi::c_void;
use std::ptr;

use clingo_sys::*;

use crate::error::{Error, check_status};
use crate::{Control, Literal, Symbol, SymbolicAtom, slice_from_c};

#[derive(Debug, Default)]
pub struct GroundProgram {
    /// The symbolic atoms. All other atoms are auxiliary atoms of the grounder.
    pub atoms: Vec<SymbolicAtom>,
    /// Includes facts, but not weak constraints.
    pub rules: Vec<GroundRule>,
    pub externals: Vec<External>,
    /// The literals of the weak constraints with their weights, by priority level.
    pub(crate) weak_tuples: Vec<(i32, Vec<(Literal, i32)>)>,
    /// What `#show` selects, with its condition.
    pub(crate) shown: Vec<(Symbol, Vec<Literal>)>,
    /// The largest atom that occurs in any of these.
    pub(crate) atom_count: Literal,
}

/// An atom that `#external` declares. By default it is false unless a rule derives it.
#[derive(Clone, Copy, Debug)]
pub struct External {
    pub atom: Literal,
    pub(crate) value: clingo_external_type_t,
}

#[derive(Debug)]
pub struct GroundRule {
    pub is_choice: bool,
    pub head: Vec<Literal>,
    pub body: GroundBody,
}

#[derive(Debug)]
pub enum GroundBody {
    Conjunction(Vec<Literal>),
    /// True if the weights of the true literals sum to at least `bound`. No weight is negative.
    Sum {
        bound: i32,
        weighted: Vec<(Literal, i32)>,
    },
}

/// Grounds `text`.
pub fn ground_program(text: &str) -> Result<GroundProgram, Error> {
    let mut program = GroundProgram::default();
    // SAFETY: every field is an optional function pointer, for which zero is `None`.
    let ignore_all = unsafe { std::mem::zeroed() };
    let observer = clingo_ground_program_observer {
        rule: Some(record_rule),
        weight_rule: Some(record_weight_rule),
        external: Some(record_external),
        minimize: Some(record_minimize),
        output_atom: Some(record_shown_atom),
        output_term: Some(record_shown_term),
        ..ignore_all
    };
    let mut control = Control::new(&[])?;
    // SAFETY: `program` is not accessed again until the control is dropped.
    check_status(unsafe {
        clingo_control_register_observer(
            control.raw,
            &observer,
            true,
            ptr::from_mut(&mut program).cast(),
        )
    })?;
    control.ground_text(text)?;
    let atoms = control.list_symbolic_atoms();
    drop(control);
    program.count_atoms(atoms.iter().map(|atom| atom.literal));
    program.atoms = atoms;
    Ok(program)
}

impl GroundProgram {
    fn count_atoms(&mut self, literals: impl IntoIterator<Item = Literal>) {
        self.atom_count = literals.into_iter().map(i32::abs).fold(self.atom_count, i32::max);
    }

    fn add_rule(&mut self, is_choice: bool, head: &[Literal], body: GroundBody) {
        self.count_atoms(head.iter().copied());
        match &body {
            GroundBody::Conjunction(literals) => self.count_atoms(literals.iter().copied()),
            GroundBody::Sum { weighted, .. } => self.count_atoms(weighted.iter().map(|it| it.0)),
        }
        self.rules.push(GroundRule { is_choice, head: head.to_vec(), body });
    }
}

fn copy_weighted_literals(literals: &[clingo_weighted_literal_t]) -> Vec<(Literal, i32)> {
    literals.iter().map(|it| (it.literal, it.weight)).collect()
}

// SAFETY, for each callback: `data` points to `program` in `ground_program`, and clingo passes
// valid slices.

unsafe extern "C" fn record_rule(
    is_choice: bool,
    head: *const clingo_atom_t,
    head_size: usize,
    body: *const clingo_literal_t,
    body_size: usize,
    data: *mut c_void,
) -> bool {
    unsafe {
        let body = GroundBody::Conjunction(slice_from_c(body, body_size).to_vec());
        (*data.cast::<GroundProgram>()).add_rule(
            is_choice,
            slice_from_c(head.cast(), head_size),
            body,
        );
    }
    true
}

unsafe extern "C" fn record_weight_rule(
    is_choice: bool,
    head: *const clingo_atom_t,
    head_size: usize,
    bound: clingo_weight_t,
    body: *const clingo_weighted_literal_t,
    body_size: usize,
    data: *mut c_void,
) -> bool {
    unsafe {
        let weighted = copy_weighted_literals(slice_from_c(body, body_size));
        let body = GroundBody::Sum { bound, weighted };
        (*data.cast::<GroundProgram>()).add_rule(
            is_choice,
            slice_from_c(head.cast(), head_size),
            body,
        );
    }
    true
}

unsafe extern "C" fn record_external(
    atom: clingo_atom_t,
    value: clingo_external_type_t,
    data: *mut c_void,
) -> bool {
    let program = unsafe { &mut *data.cast::<GroundProgram>() };
    program.count_atoms([atom as Literal]);
    program.externals.push(External { atom: atom as Literal, value });
    true
}

unsafe extern "C" fn record_minimize(
    level: clingo_weight_t,
    literals: *const clingo_weighted_literal_t,
    size: usize,
    data: *mut c_void,
) -> bool {
    let program = unsafe { &mut *data.cast::<GroundProgram>() };
    let weighted = copy_weighted_literals(unsafe { slice_from_c(literals, size) });
    program.count_atoms(weighted.iter().map(|it| it.0));
    program.weak_tuples.push((level, weighted));
    true
}

unsafe extern "C" fn record_shown_atom(
    symbol: clingo_symbol_t,
    atom: clingo_atom_t,
    data: *mut c_void,
) -> bool {
    // Atom 0 marks a fact.
    unsafe { record_shown_term(symbol, &(atom as Literal), usize::from(atom != 0), data) }
}

unsafe extern "C" fn record_shown_term(
    symbol: clingo_symbol_t,
    condition: *const clingo_literal_t,
    size: usize,
    data: *mut c_void,
) -> bool {
    let program = unsafe { &mut *data.cast::<GroundProgram>() };
    let condition = unsafe { slice_from_c(condition, size) }.to_vec();
    program.count_atoms(condition.iter().copied());
    program.shown.push((Symbol(symbol), condition));
    true
}

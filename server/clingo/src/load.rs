//! Loads a text program into a solver.
//!
//! The grounder's output is recorded and added through the [`Backend`], so that text gets the same
//! translations as any other rule.

use crate::{Backend, Control, Error, GroundBody, GroundProgram, Literal, Symbol, SymbolicAtom};

/// The symbols of a text program.
#[derive(Default)]
pub(crate) struct SymbolTable {
    pub atoms: Vec<SymbolicAtom>,
    /// What `#show` selects, each with the atom that is true when it is shown.
    pub shown: Vec<(Symbol, Literal)>,
}

impl Control {
    /// A control with `text` grounded and added. Projection and consequences are on its shown
    /// symbols.
    pub fn from_program(arguments: &[&str], text: &str) -> Result<Control, Error> {
        let program = crate::ground_program(text)?;
        let mut control = Control::new(arguments)?;
        control.symbols = control.with_backend(|backend| load_program(backend, program))?;
        Ok(control)
    }

    /// Returns every atom in the grounder's symbol table.
    pub fn list_atoms(&self) -> Vec<SymbolicAtom> {
        self.symbols.atoms.clone()
    }
}

fn load_program(backend: &mut Backend, program: GroundProgram) -> SymbolTable {
    // The grounder and a new backend both number atoms consecutively from 1.
    for atom in 1..=program.atom_count {
        assert_eq!(backend.add_atom(), atom);
    }
    for rule in &program.rules {
        match &rule.body {
            GroundBody::Conjunction(body) => backend.add_raw_rule(rule.is_choice, &rule.head, body),
            GroundBody::Sum { bound, weighted } => {
                backend.add_sum_rule(rule.is_choice, &rule.head, *bound, weighted);
            }
        }
    }
    program.externals.iter().for_each(|external| backend.add_external(*external));
    program
        .weak_tuples
        .iter()
        .for_each(|(level, weighted)| backend.add_minimize_statement(*level, weighted));
    let always = backend.add_atom();
    backend.add_rule(&[always], &[]);
    let mut define_condition = |condition: &[Literal]| match *condition {
        [] => always,
        [atom] if atom > 0 => atom,
        _ => {
            let atom = backend.add_atom();
            backend.add_rule(&[atom], condition);
            atom
        }
    };
    let shown = program.shown.iter().map(|(symbol, body)| (*symbol, define_condition(body)));
    let shown: Vec<_> = shown.collect();
    let conditions = shown.iter().map(|(_, atom)| *atom).filter(|atom| *atom != always);
    backend.add_projection(&conditions.chain([always]).collect::<Vec<_>>());
    SymbolTable { atoms: program.atoms, shown }
}

//! The background and one context, grounded.

use std::sync::Arc;

use las_clingo::Symbol;
use las_syntax::Term;
use rustc_hash::FxHashMap;

use crate::pattern::match_patterns;
use crate::{Atom, GroundLiteral, Predicate, PropositionalProgram, RuleCompiler, Table};

#[derive(Clone, Debug, Default)]
pub struct GroundContext {
    pub(crate) tables: FxHashMap<Predicate, Arc<Table>>,
    /// The symbol of each open atom; `None` for an auxiliary atom of the grounder.
    pub symbols: Vec<Option<Symbol>>,
    /// For each open atom, whether a candidate rule might derive it.
    pub is_learnable: Vec<bool>,
    /// The ground rules of the background and the context after simplification. No rule here
    /// derives an atom merely because it is learnable.
    pub program: PropositionalProgram,
    /// The instances of the background's and the context's weak constraints.
    pub weak_instances: Vec<WeakInstance>,
    /// The instances of each rule in [`crate::SpaceSignature::guarded`].
    pub guarded: Vec<(PropositionalProgram, Vec<WeakInstance>)>,
}

/// The truth value of an atom after grounding. An open atom is one that grounding leaves undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Truth {
    /// In no answer set, whatever is learned.
    False,
    /// In every answer set, whatever is learned.
    Fact,
    Open(Atom),
}

/// An instance of a weak constraint. Instances that differ only in `body` add their weight once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WeakInstance {
    pub weight: i32,
    pub level: i32,
    pub terms: Symbol,
    pub body: Vec<GroundLiteral>,
}

impl GroundContext {
    pub fn atom_count(&self) -> usize {
        self.symbols.len()
    }

    /// The number of atoms, rules and literals.
    pub fn compute_size(&self) -> usize {
        self.tables.values().map(|table| table.len()).sum::<usize>() + self.program.size()
    }

    /// Whether grounding alone determines the unique answer set.
    pub fn is_determined(&self) -> bool {
        self.atom_count() == 0 && self.program.is_empty()
    }

    #[inline]
    pub fn get_table(&self, predicate: Predicate) -> Option<&Table> {
        self.tables.get(&predicate).map(|table| &**table)
    }

    #[inline]
    pub fn get_truth(&self, predicate: Predicate, arguments: &[Symbol]) -> Truth {
        self.get_table(predicate).map_or(Truth::False, |table| table.get(arguments))
    }

    /// Returns the sorted literals that hold exactly if an answer set extends the partial
    /// interpretation, or `None` if grounding shows that no answer set does. An undefined atom,
    /// such as `p(1/0)`, is false.
    pub fn encode_interpretation(
        &self,
        inclusions: &[Term],
        exclusions: &[Term],
    ) -> Option<Vec<GroundLiteral>> {
        let mut compiler = RuleCompiler::default();
        let mut literals = Vec::new();
        for inclusion in inclusions {
            let atom = compiler.compile_atom(inclusion)?;
            match self.get_truth(atom.predicate, &atom.evaluate_arguments(&[])?) {
                Truth::False => return None,
                Truth::Fact => {}
                Truth::Open(atom) => literals.push(GroundLiteral::positive(atom)),
            }
        }
        for atom in exclusions.iter().filter_map(|exclusion| compiler.compile_atom(exclusion)) {
            let Some(table) = self.get_table(atom.predicate) else { continue };
            let mut exclude_atom = |truth| {
                if let Truth::Open(atom) = truth {
                    literals.push(GroundLiteral::negative(atom));
                }
                (truth != Truth::Fact).then_some(())
            };
            match atom.evaluate_arguments(&[]) {
                Some(arguments) => exclude_atom(table.get(&arguments))?,
                None => table
                    .iter_rows()
                    .filter(|(values, _)| match_patterns(&atom.arguments, values, &mut [], &mut 0))
                    .try_for_each(|(_, truth)| exclude_atom(truth))?,
            }
        }
        literals.sort_unstable();
        literals.dedup();
        literals.is_sorted_by(|a, b| a.atom() < b.atom()).then_some(literals)
    }

    /// Does nothing if the atom is already present.
    pub(crate) fn add_fact(&mut self, predicate: Predicate, arguments: &[Symbol]) {
        if self.get_truth(predicate, arguments) == Truth::False {
            self.get_or_insert_table(predicate).push(arguments, Truth::Fact);
        }
    }

    /// Adds an open atom, which must not be present yet.
    pub(crate) fn add_atom(&mut self, symbol: Option<Symbol>) -> Atom {
        let atom = self.symbols.len() as Atom;
        self.symbols.push(symbol);
        self.is_learnable.push(false);
        if let Some(symbol) = symbol {
            self.get_or_insert_table(Predicate::from_atom(symbol))
                .push(symbol.arguments(), Truth::Open(atom));
        }
        atom
    }

    fn get_or_insert_table(&mut self, predicate: Predicate) -> &mut Table {
        let new_table = || Arc::new(Table::new(predicate.arity as usize));
        Arc::make_mut(self.tables.entry(predicate).or_insert_with(new_table))
    }
}

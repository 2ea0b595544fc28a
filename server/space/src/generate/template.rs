//! Expands the atom of a mode declaration to templates: atoms whose only placeholders are variable
//! slots.

use itertools::Itertools;
use las_syntax::{Atom, LinearTerm, Literal, Name, PlaceholderKind, Term, TermKind, UnaryOperator};
use las_task::Task;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::value::Value;

/// The maximum number of terms to which one declaration expands, and of atoms of all modes
/// together.
pub(crate) const MAX_INSTANCES: usize = 2_000_000;

/// The values of each type of `#constant`, in the order of their declarations.
#[derive(Default)]
pub(crate) struct ConstantTable(FxHashMap<Name, Vec<Term>>);

impl ConstantTable {
    pub fn new(task: &Task) -> Result<ConstantTable, Error> {
        let mut constants = ConstantTable::default();
        for declaration in &task.bias.constants {
            let (type_name, term) = &declaration.value;
            let terms = ConstantTable::default().expand_term(term).ok_or_else(|| {
                let message = format!("this expands to more than {MAX_INSTANCES} constants");
                Error::with_origin(declaration.origin, message)
            })?;
            let values = terms.iter().filter_map(Value::from_term).map(|value| value.to_term());
            constants.0.entry(type_name.clone()).or_default().extend(values);
        }
        for values in constants.0.values_mut() {
            *values = values.drain(..).unique().collect();
        }
        Ok(constants)
    }

    pub fn get_values(&self, type_name: &str) -> &[Term] {
        self.0.get(type_name).map_or(&[], Vec::as_slice)
    }

    /// Expands the constants, intervals and pools of `literal`. Returns `None` if there are more
    /// than `MAX_INSTANCES` results.
    pub fn expand_literal(&self, literal: &Literal) -> Option<Vec<Literal>> {
        let mut roots = Vec::new();
        literal.for_each_root(&mut |root, _| roots.push(root));
        self.expand_product(&roots, |mut terms| {
            let mut instance = Literal { sign: literal.sign, atom: literal.atom.clone() };
            instance.for_each_root_mut(&mut |root, _| *root = terms.next().expect("one per root"));
            instance
        })
    }

    /// Like `expand_literal`, for a term.
    pub fn expand_term(&self, term: &Term) -> Option<Vec<Term>> {
        if let Some(type_name) = term.get_placeholder_type(PlaceholderKind::Constant) {
            return Some(self.get_values(&type_name).to_vec());
        }
        let mut children = Vec::new();
        term.for_each_child(&mut |child| children.push(child));
        if matches!(term.kind, TermKind::Pool(_)) {
            let choices: Option<Vec<_>> =
                children.iter().map(|child| self.expand_term(child)).collect();
            return Some(choices?.concat());
        }
        let instances = self.expand_product(&children, |mut terms| {
            let mut instance = term.clone();
            instance.for_each_child_mut(&mut |child| *child = terms.next().expect("one per child"));
            instance
        })?;
        let mut terms = Vec::new();
        for instance in instances {
            match evaluate_interval_bounds(&instance) {
                Some((low, high)) if i64::from(high) - i64::from(low) >= MAX_INSTANCES as i64 => {
                    return None;
                }
                Some((low, high)) => terms.extend((low..=high).map(Term::integer)),
                None => terms.push(instance),
            }
            if terms.len() > MAX_INSTANCES {
                return None;
            }
        }
        Some(terms)
    }

    fn expand_product<T>(
        &self,
        parts: &[&Term],
        build: impl FnMut(std::vec::IntoIter<Term>) -> T,
    ) -> Option<Vec<T>> {
        let choices: Vec<_> =
            parts.iter().map(|part| self.expand_term(part)).collect::<Option<_>>()?;
        let size = choices.iter().fold(1usize, |size, terms| size.saturating_mul(terms.len()));
        let rows = choices.iter().map(|terms| terms.iter().cloned()).multi_cartesian_product();
        (size <= MAX_INSTANCES).then(|| rows.map(Vec::into_iter).map(build).collect())
    }
}

fn evaluate_interval_bounds(term: &Term) -> Option<(i32, i32)> {
    let TermKind::Interval(low, high) = &term.kind else { return None };
    low.evaluate_wrapping().zip(high.evaluate_wrapping())
}

/// Builds the term that marks a variable slot in a template.
pub(crate) fn build_slot() -> Term {
    Term::variable("")
}

/// Replaces with a slot each term for which `get_name` returns a name, and returns those names in
/// order.
pub(crate) fn extract_slots(
    literal: &mut Literal,
    get_name: impl Fn(&Term) -> Option<Name>,
) -> Vec<Name> {
    let mut names = Vec::new();
    literal.for_each_root_mut(&mut |root, _| {
        root.for_each_term_mut(&mut |term| {
            if let Some(name) = get_name(term) {
                names.push(name);
                *term = build_slot();
            }
        });
    });
    names
}

/// Returns the bit set of the slots whose variables clingo can bind by matching `atom`.
pub(crate) fn find_binding_slots(atom: &Atom) -> u64 {
    fn visit_term(term: &Term, can_bind: bool, slot: &mut u32, slots: &mut u64) {
        if matches!(term.kind, TermKind::Variable(_)) {
            *slots |= u64::from(can_bind) << *slot;
            *slot += 1;
        }
        let is_transparent =
            matches!(term.kind, TermKind::Function(..) | TermKind::Unary(UnaryOperator::Minus, _));
        let can_bind = can_bind && (is_transparent || is_linear(term));
        term.for_each_child(&mut |child| visit_term(child, can_bind, slot, slots));
    }
    let mut slots = 0;
    if let Atom::Symbolic(term) = atom {
        visit_term(term, true, &mut 0, &mut slots);
    }
    slots
}

/// Whether a term is `a * V + b` for one variable and integers `a` (not 0) and `b`.
fn is_linear(term: &Term) -> bool {
    LinearTerm::new(term, &Term::evaluate_wrapping).is_some_and(|it| it.as_invertible().is_some())
}

//! Imports clingo's ground program into a context.

use las_clingo::{GroundBody, GroundProgram, Identifier, Symbol};

use crate::{FreshNames, GroundContext, GroundLiteral, Predicate, Truth, WeakInstance};

/// The auxiliary predicates that the grounder adds to a task.
pub(crate) struct AuxiliaryPredicates {
    weak: Identifier,
    guard: Identifier,
    open: Identifier,
}

impl AuxiliaryPredicates {
    pub(crate) fn new(names: &FreshNames) -> AuxiliaryPredicates {
        let [weak, guard, open] =
            ["weak", "guard", "open"].map(|name| Identifier::new(&names.generate_name(name)));
        AuxiliaryPredicates { weak, guard, open }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum AtomMapping {
    /// Some rule derives the atom, but it has no index in the context yet.
    Derivable,
    Mapped(Truth),
    Guard(usize),
}

pub(crate) fn import_program(
    context: &mut GroundContext,
    ground_program: &GroundProgram,
    auxiliary: &AuxiliaryPredicates,
) {
    let mappings = import_atoms(context, ground_program, auxiliary);
    let get_mapping = |literal: i32| mappings.get(literal.unsigned_abs() as usize).copied();
    let (mut head, mut body) = (Vec::new(), Vec::new());
    for rule in &ground_program.rules {
        head.clear();
        head.extend(rule.head.iter().filter_map(|atom| match get_mapping(*atom) {
            Some(AtomMapping::Mapped(Truth::Open(atom))) => Some(atom),
            _ => None,
        }));
        if !rule.is_choice && head.len() < rule.head.len() {
            continue;
        }
        let (mut bound, conjunction, weighted) = match &rule.body {
            GroundBody::Conjunction(literals) => (literals.len() as i64, &literals[..], &[][..]),
            GroundBody::Sum { bound, weighted } => (i64::from(*bound), &[][..], &weighted[..]),
        };
        let mut program = &mut context.program;
        let mut guard = None;
        body.clear();
        for (literal, weight) in
            conjunction.iter().map(|literal| (*literal, 1)).chain(weighted.iter().copied())
        {
            match get_mapping(literal) {
                Some(AtomMapping::Mapped(Truth::Open(atom))) if weight > 0 => {
                    body.push((GroundLiteral::new(atom, literal > 0), weight))
                }
                Some(AtomMapping::Guard(index)) => (guard, bound) = (Some(index), bound - 1),
                other if (other == Some(AtomMapping::Mapped(Truth::Fact))) == (literal > 0) => {
                    bound -= i64::from(weight)
                }
                _ => {}
            }
        }
        if let Some(index) = guard {
            program = &mut context.guarded[index].0;
            head.iter().for_each(|atom| context.is_learnable[*atom as usize] = true);
        }
        if bound <= 0 {
            body.clear();
        } else if body.iter().map(|(_, weight)| i64::from(*weight)).sum::<i64>() < bound {
            continue;
        }
        let bound = bound.max(0) as i32;
        if rule.is_choice {
            head.iter().for_each(|atom| {
                program.push_weight_rule(&[*atom], true, bound, body.iter().copied())
            });
        } else {
            program.push_weight_rule(&head, false, bound, body.iter().copied());
        }
    }
}

/// Adds clingo's atoms to `context`, and returns the mapping of each, indexed by clingo's atom
/// number.
fn import_atoms(
    context: &mut GroundContext,
    ground_program: &GroundProgram,
    auxiliary: &AuxiliaryPredicates,
) -> Vec<AtomMapping> {
    let externals = || ground_program.externals.iter().map(|external| &external.atom);
    let iter_derivable =
        || ground_program.rules.iter().flat_map(|rule| &rule.head).chain(externals());
    let symbolic = ground_program.atoms.iter().map(|atom| atom.literal);
    let atom_count = iter_derivable().copied().chain(symbolic).max().unwrap_or(0) as usize + 1;
    let mut mappings = vec![AtomMapping::Mapped(Truth::False); atom_count];
    iter_derivable().for_each(|atom| mappings[*atom as usize] = AtomMapping::Derivable);

    for atom in &ground_program.atoms {
        let (predicate, arguments) = (Predicate::from_atom(atom.symbol), atom.symbol.arguments());
        let mapping = &mut mappings[atom.literal as usize];
        if predicate.name == auxiliary.guard {
            *mapping = AtomMapping::Guard(to_rule_index(arguments[0]));
            continue;
        }
        let is_auxiliary = predicate.name == auxiliary.weak || predicate.name == auxiliary.open;
        let truth = if atom.is_fact {
            if !is_auxiliary {
                context.add_fact(predicate, arguments);
            }
            Truth::Fact
        } else if *mapping == AtomMapping::Derivable {
            Truth::Open(context.add_atom((!is_auxiliary).then_some(atom.symbol)))
        } else {
            continue;
        };
        *mapping = AtomMapping::Mapped(truth);
        if predicate.name == auxiliary.weak {
            add_weak_instance(context, arguments, truth);
        }
    }
    for mapping in mappings.iter_mut().filter(|mapping| **mapping == AtomMapping::Derivable) {
        *mapping = AtomMapping::Mapped(Truth::Open(context.add_atom(None)));
    }
    mappings
}

/// clingo ignores a weak constraint's instance whose weight or level is not a number.
fn add_weak_instance(context: &mut GroundContext, arguments: &[Symbol], truth: Truth) {
    let (Some(weight), Some(level)) = (arguments[0].as_number(), arguments[1].as_number()) else {
        return;
    };
    let body = if let Truth::Open(atom) = truth {
        vec![GroundLiteral::positive(atom)]
    } else {
        Vec::new()
    };
    let instances = match arguments.get(3) {
        Some(rule) => &mut context.guarded[to_rule_index(*rule)].1,
        None => &mut context.weak_instances,
    };
    instances.push(WeakInstance { weight, level, terms: arguments[2], body });
}

fn to_rule_index(number: Symbol) -> usize {
    number.as_number().expect("guarded rules are numbered") as usize
}

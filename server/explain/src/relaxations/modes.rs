//! Proposals that declare a mode. Its types are inferred from the values in the examples of the
//! MUS.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use las_clingo::Symbol;
use las_ground::{Predicate, collect_head_predicates, evaluate_term, symbol_to_term};
use las_syntax::{ModeKind, Name, PlaceholderKind, Sign, Signature, StatementKind, Term, TermKind};
use las_task::{Dialect, Example, LoadedTask, Mode};

use super::{Proposal, text};
use crate::formatting::quote_code;
use crate::mus_explanation::collect_learnable_predicates;
use crate::{ExplainedProgram, Result, TimeBudget, UnsatisfiableSubset};

/// An argument of unknown type gets one mode for each of its values, up to this many.
const MAX_CONSTANTS: usize = 8;

/// The argument tuples of each predicate.
type PredicateTables = BTreeMap<Signature, BTreeSet<&'static [Symbol]>>;

pub(super) fn propose_modes(
    loaded: &LoadedTask,
    mus: &UnsatisfiableSubset,
    budget: &TimeBudget,
) -> Result<Vec<Proposal>> {
    let task = &loaded.task;
    let is_fastlas = task.dialect == Dialect::FastLas;
    let (examples, program) = (
        las_learn::extract_subtask(task, &mus.example_indices).0.examples,
        ExplainedProgram::new(task, &[]),
    );
    let mut tables = PredicateTables::new();
    for example in &examples {
        let example_atoms =
            example.inclusions.iter().chain(example.exclusions.iter()).filter_map(evaluate_term);
        for atom in program
            .enumerate_answer_sets(example, 1, budget)?
            .0
            .into_iter()
            .flatten()
            .chain(example_atoms)
        {
            tables.entry(get_signature(atom)).or_default().insert(atom.arguments());
        }
    }
    let types = collect_type_values(loaded, &tables);
    let background = task.background.iter().map(|rule| &rule.value);
    let defined_predicates =
        collect_head_predicates(background.chain(examples.iter().flat_map(|it| it.context.iter())));
    let is_included = |signature: &Signature| {
        let mut inclusions = examples.iter().flat_map(|it: &Example| it.inclusions.iter());
        inclusions.any(|atom| atom.get_signature().as_ref() == Some(signature))
    };
    let is_declared = |signature: &Signature, kind, sign| {
        task.bias.modes.iter().any(|mode| {
            (mode.kind, mode.literal.sign) == (kind, sign)
                && mode.literal.as_symbolic().and_then(Term::get_signature).as_ref()
                    == Some(signature)
        })
    };
    let has_orderings = !task.orderings.is_empty() && !task.bias.weights.is_empty();
    let (learnable, mut proposals) = (collect_learnable_predicates(task), Vec::new());
    for (signature, rows) in &tables {
        let predicate = Predicate::new(signature);
        let mut prefixes = Vec::new();
        if !learnable.contains(&predicate) && is_included(signature) {
            prefixes.push("#modeh(");
        }
        if defined_predicates.contains(&predicate) {
            let is_undeclared = |kind, sign| !is_declared(signature, kind, sign);
            let body = if is_fastlas { "#modeb(" } else { "#modeb(1, " };
            prefixes.extend(is_undeclared(ModeKind::Body, Sign::Positive).then_some(body));
            prefixes.extend(
                (is_fastlas && is_undeclared(ModeKind::Body, Sign::Not)).then_some("#modeb(not "),
            );
            prefixes.extend(
                (has_orderings && is_undeclared(ModeKind::Weak, Sign::Positive))
                    .then_some("#modeo(1, "),
            );
        }
        let Some(atoms) = build_mode_atoms(signature, rows, &types, is_fastlas) else { continue };
        for prefix in prefixes {
            let lines = atoms.iter().map(|atom| format!("{prefix}{atom}).")).collect_vec();
            let (change, edits) =
                (lines.join(" "), vec![text::insert_declarations(loaded, &lines)]);
            let title = format!("Add {}", quote_code(&change));
            proposals.push(Proposal { change, title, edits, flags: Vec::new() });
        }
    }
    proposals.extend(task.bias.modes.iter().filter_map(|mode| propose_both_signs(loaded, mode)));
    Ok(proposals)
}

fn get_signature(atom: Symbol) -> Signature {
    let Predicate { name, arity, negated } = Predicate::from_atom(atom);
    Signature { name: name.as_str().into(), arity: arity as usize, negated }
}

/// Returns the observed values of each variable type.
fn collect_type_values(
    loaded: &LoadedTask,
    tables: &PredicateTables,
) -> BTreeMap<Name, BTreeSet<Symbol>> {
    let mut types: BTreeMap<Name, BTreeSet<Symbol>> = BTreeMap::new();
    for atom in loaded.task.bias.modes.iter().filter_map(|mode| mode.literal.as_symbolic()) {
        let TermKind::Function(_, arguments) = &atom.kind else { continue };
        for (index, argument) in arguments.iter().enumerate() {
            let Some(name) = argument.get_placeholder_type(PlaceholderKind::Variable) else {
                continue;
            };
            let iter_column = |signature: Signature, index: usize| {
                tables.get(&signature).into_iter().flatten().map(move |row| row[index])
            };
            let type_values =
                iter_column(Signature { name: name.clone(), arity: 1, negated: false }, 0);
            let argument_values =
                atom.get_signature().into_iter().flat_map(|it| iter_column(it, index));
            types.entry(name).or_default().extend(type_values.chain(argument_values));
        }
    }
    types
}

/// Builds the atoms of the mode declarations for `signature`.
fn build_mode_atoms(
    signature: &Signature,
    rows: &BTreeSet<&'static [Symbol]>,
    types: &BTreeMap<Name, BTreeSet<Symbol>>,
    is_fastlas: bool,
) -> Option<Vec<Term>> {
    let build_placeholder = |name: &str| {
        vec![Term::function(PlaceholderKind::Variable.keyword(), [Term::constant(name)])]
    };
    let mut choices = Vec::new();
    for index in 0..signature.arity {
        let values: BTreeSet<Symbol> = rows.iter().map(|row| row[index]).collect();
        let overlaps = types
            .iter()
            .map(|(name, known_values)| (known_values.intersection(&values).count(), name));
        choices.push(match overlaps.max().filter(|(overlap, _)| *overlap > 0) {
            Some((_, name)) => build_placeholder(name),
            None if values.len() <= MAX_CONSTANTS => {
                values.into_iter().map(symbol_to_term).collect()
            }
            // In the FastLAS dialect a type is a predicate, so a new type cannot be introduced.
            None if is_fastlas => return None,
            None => build_placeholder(&format!("{}{}", signature.name, index + 1)),
        });
    }
    let atoms = choices.into_iter().multi_cartesian_product().map(|arguments| {
        let atom = Term::function(signature.name.clone(), arguments);
        if signature.negated { atom.into_negated() } else { atom }
    });
    let atoms = atoms.take(MAX_CONSTANTS + 1).collect_vec();
    (atoms.len() <= MAX_CONSTANTS).then_some(atoms)
}

/// Proposes to remove `(positive)` or `(negative)` from a body mode.
fn propose_both_signs(loaded: &LoadedTask, mode: &Mode) -> Option<Proposal> {
    let StatementKind::Mode(written) = text::find_statement(loaded, mode.origin)? else {
        return None;
    };
    let (signs, others): (Vec<_>, Vec<_>) =
        written.options.iter().partition(|it| matches!(it.as_str(), "positive" | "negative"));
    let recall = written.recall.as_ref().map(|it| format!("{it}, ")).unwrap_or_default();
    let options = others.iter().map(|it| &it.kind).join(", ");
    let options = if others.is_empty() { options } else { format!(", ({options})") };
    let change = format!("{}({recall}{}{options}).", mode.kind.keyword(), written.literal);
    (!signs.is_empty() && mode.kind == ModeKind::Body).then(|| Proposal {
        title: format!("Allow both signs: {}", quote_code(&change)),
        edits: vec![text::replace_statement(mode.origin, &change)],
        change,
        flags: Vec::new(),
    })
}

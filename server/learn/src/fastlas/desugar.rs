//! Desugars the constructs of the FastLAS dialect to plain ASP rules.

use std::collections::BTreeSet;

use las_ground::FreshNames;
use las_syntax::{
    Atom, Guard, Head, Literal, PlaceholderKind, Relation, Rule, Sign, Signature, Term, TermKind,
    TermRole,
};
use las_task::{Located, Origin, Task};
use rayon::prelude::*;

use super::magnitude::Magnitude;
use super::modes::build_type_atom;

/// Returns `task` with rules for its computed inclusions and exclusions, and for its FastLAS 1
/// types.
pub fn desugar_task(task: &Task) -> Task {
    let definitions = Definitions::new(task);
    let mut task = task.clone();
    let added = definitions
        .build_interpretation_rules(&task)
        .into_iter()
        .chain(definitions.build_type_facts(&task));
    let added: Vec<_> = added.map(|value| Located { value, origin: Origin::default() }).collect();
    task.background.extend(added);
    task
}

/// The predicates that the background and the contexts define.
#[derive(Default)]
struct Definitions {
    defined: BTreeSet<Signature>,
    /// Each derived `inclusion` or `exclusion`, with the predicate of its argument if known.
    computed: BTreeSet<(&'static str, Option<Signature>)>,
}

impl Definitions {
    fn new(task: &Task) -> Definitions {
        let mut background = Definitions::default();
        task.background.iter().for_each(|rule| background.add_rule(&rule.value));
        let contexts =
            task.examples.par_iter().fold(Definitions::default, |mut definitions, example| {
                example.context.iter().for_each(|rule| definitions.add_rule(rule));
                definitions
            });
        contexts.collect::<Vec<_>>().into_iter().fold(background, |mut merged, other| {
            merged.defined.extend(other.defined);
            merged.computed.extend(other.computed);
            merged
        })
    }

    fn add_rule(&mut self, rule: &Rule) {
        rule.for_each_atom(&mut |atom, role| {
            if role == TermRole::Head {
                self.add_head(atom);
            }
        });
    }

    fn add_head(&mut self, atom: &Term) {
        match &atom.kind {
            TermKind::Pool(atoms) => return atoms.iter().for_each(|atom| self.add_head(atom)),
            TermKind::Function(name, arguments) if arguments.len() == 1 => {
                let keyword =
                    ["inclusion", "exclusion"].into_iter().find(|keyword| name == keyword);
                self.computed
                    .extend(keyword.map(|keyword| (keyword, arguments[0].get_signature())));
            }
            _ => {}
        }
        atom.for_each_predicate(&mut |signature, _| _ = self.defined.insert(signature));
    }

    /// Returns constraints that have the effect of the computed inclusions and exclusions.
    fn build_interpretation_rules(&self, task: &Task) -> Vec<Rule> {
        let modes =
            task.bias.modes.iter().filter_map(|mode| mode.literal.as_symbolic()?.get_signature());
        let predicates: BTreeSet<Signature> = self.defined.iter().cloned().chain(modes).collect();
        let mut names = FreshNames::default();
        predicates.iter().for_each(|signature| names.reserve_name(&signature.name));
        let wrap_atom = |keyword: &str, atom: &Term| Term::function(keyword, [atom.clone()]);
        let build_literal =
            |keyword: &str, atom: &Term| Literal::positive(wrap_atom(keyword, atom));
        let mut rules = Vec::new();
        for (keyword, signature) in &self.computed {
            let signatures =
                signature.as_ref().map_or(predicates.iter().collect(), |signature| vec![signature]);
            for atom in signatures.into_iter().map(build_most_general_atom) {
                let (head, condition) = match (*keyword, signature) {
                    ("exclusion", _) => (Head::None, Literal::positive(atom.clone())),
                    (_, Some(_)) => (Head::None, Literal::negative(atom.clone())),
                    (_, None) => (
                        Head::Atom(wrap_atom(&names.generate_name("met"), &atom)),
                        Literal::positive(atom.clone()),
                    ),
                };
                rules.push(Rule::new(head, [build_literal(keyword, &atom), condition]));
            }
            if let ("inclusion", None) = (*keyword, signature) {
                let atom = Term::variable("X");
                let unmet = Literal::negative(wrap_atom(&names.generate_name("met"), &atom));
                rules.push(Rule::new(Head::None, [build_literal(keyword, &atom), unmet]));
            }
        }
        rules
    }

    /// Returns facts for the variable types that only `#constant` defines.
    fn build_type_facts(&self, task: &Task) -> Vec<Rule> {
        let mut types = BTreeSet::new();
        for mode in &task.bias.modes {
            mode.literal.for_each_root(&mut |root, _| {
                root.for_each_term(&mut |term| {
                    types.extend(
                        term.get_placeholder_type(PlaceholderKind::Variable)
                            .or(term.get_placeholder_type(PlaceholderKind::Numeric)),
                    )
                });
            });
        }
        types.retain(|name| {
            !self.defined.contains(&Signature { name: name.clone(), arity: 1, negated: false })
        });
        let constants =
            task.bias.constants.iter().map(|it| &it.value).filter(|(name, _)| types.contains(name));
        constants.map(|(name, value)| Rule::fact(build_type_atom(name, value.clone()))).collect()
    }
}

fn build_most_general_atom(signature: &Signature) -> Term {
    let variables = (0..signature.arity).map(|index| Term::variable(format!("X{index}")));
    let atom = Term::function(signature.name.clone(), variables);
    if signature.negated { atom.into_negated() } else { atom }
}

/// The variable, the relation and the number of a literal such as `V >= 2.5`.
pub fn as_bound(literal: &Literal) -> Option<(&Term, Relation, Magnitude)> {
    let Atom::Comparison(variable, guards) = &literal.atom else { return None };
    let [Guard { relation: relation @ (Relation::GreaterOrEqual | Relation::LessOrEqual), term }] =
        &guards[..]
    else {
        return None;
    };
    let is_bound = literal.sign == Sign::Positive && matches!(variable.kind, TermKind::Variable(_));
    let value = las_ground::evaluate_term(term).filter(|_| is_bound)?;
    Some((variable, *relation, Magnitude::from_number(value)?))
}

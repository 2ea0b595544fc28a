//! `#const` definitions.

use las_syntax::{Directive, Name, Rule, Span, Term, TermKind, TermRole};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Located, overflow};

/// The maximum number of subterms in a value. Without a limit, thirty definitions can exhaust
/// memory.
pub(crate) const MAX_VALUE_SIZE: usize = 500;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Constants {
    /// The definition in effect for each name, as written: its first `[override]`, or else its first.
    definitions: FxHashMap<Name, Term>,
    /// The names that have an `[override]` definition.
    overridden: FxHashSet<Name>,
    /// The fully substituted values of the definitions that are neither cyclic nor too large.
    values: FxHashMap<Name, Term>,
}

impl Constants {
    pub(crate) fn new<'a>(directives: impl IntoIterator<Item = &'a Directive>) -> Constants {
        let mut constants = Constants::default();
        for directive in directives {
            let Directive::Const { name, value, is_override } = directive else { continue };
            let is_first_override = *is_override && constants.overridden.insert(name.kind.clone());
            if is_first_override || !constants.definitions.contains_key(&name.kind) {
                constants.definitions.insert(name.kind.clone(), value.clone());
            }
        }
        // Resolve each definition once, after its dependencies. The traversal is iterative because
        // a dependency chain could overflow the call stack.
        let mut worklist: Vec<_> = constants.definitions.keys().map(|name| (name, false)).collect();
        let mut seen = FxHashSet::default();
        while let Some((name, is_ready)) = worklist.pop() {
            let Some(term) = constants.definitions.get(name) else { continue };
            if is_ready {
                let value = constants.resolve_term(term);
                constants.values.extend(value.map(|value| (name.clone(), value)));
            } else if seen.insert(name) {
                worklist.push((name, true));
                term.for_each_term(&mut |it| worklist.extend(it.as_constant().zip(Some(false))));
            }
        }
        constants
    }

    /// Returns `None` if the result exceeds `MAX_VALUE_SIZE`, or `term` contains a defined name
    /// that has no value.
    fn resolve_term(&self, term: &Term) -> Option<Term> {
        let (mut resolved, mut size) = (Some(term.clone()), 0);
        term.for_each_term(&mut |term| match term
            .as_constant()
            .filter(|name| self.definitions.contains_key(*name))
        {
            None => size += 1,
            Some(name) => match self.values.get(name).filter(|_| size <= MAX_VALUE_SIZE) {
                Some(value) => value.for_each_term(&mut |_| size += 1),
                None => resolved = None,
            },
        });
        let mut resolved = resolved.filter(|_| size <= MAX_VALUE_SIZE)?;
        self.substitute_in(&mut resolved, TermRole::Term);
        Some(resolved)
    }

    pub(crate) fn get_definition(&self, name: &Name) -> Option<&Term> {
        self.definitions.get(name)
    }

    pub(crate) fn is_overridden(&self, name: &Name) -> bool {
        self.overridden.contains(name)
    }

    pub(crate) fn get_value(&self, name: &Name) -> Option<&Term> {
        self.values.get(name)
    }

    pub(crate) fn occur_in(&self, root: &Term) -> bool {
        let is_defined = |name| self.values.contains_key(name);
        let mut found = false;
        if !self.values.is_empty() {
            root.for_each_term(&mut |term| found |= term.as_constant().is_some_and(is_defined));
        }
        found
    }

    /// Replaces defined names by their values. Predicate names are not replaced.
    pub(crate) fn substitute_in(&self, root: &mut Term, role: TermRole) {
        if role == TermRole::Term
            && let Some(value) = root.as_constant().and_then(|name| self.values.get(name))
        {
            *root = with_span(value.clone(), root.span);
            return;
        }
        let wraps_atoms = matches!(root.kind, TermKind::Unary(..) | TermKind::Pool(_));
        let child_role = if wraps_atoms { role } else { TermRole::Term };
        root.for_each_child_mut(&mut |child| self.substitute_in(child, child_role));
    }
}

/// Substitutes the `#const` values of an embedded program into `rules`, so that their comparisons
/// can be hidden from clingo's bound inference. Fails on a rule whose bounds still overflow.
pub fn inline_constants(
    directives: &[Directive],
    rules: &mut [Located<Rule>],
) -> Result<(), Located<&'static str>> {
    let constants = Constants::new(directives);
    for Located { value: rule, origin } in rules {
        rule.for_each_root_mut(&mut |root, role| constants.substitute_in(root, role));
        if overflow::find_bound_overflow(rule).is_some() {
            return Err(Located { value: overflow::OVERFLOW_MESSAGE, origin: *origin });
        }
    }
    Ok(())
}

fn with_span(mut term: Term, span: Span) -> Term {
    term.for_each_term_mut(&mut |term| term.span = span);
    term
}

//! Which atoms can depend on a learned head. The learner and the diagnostics share this analysis.

use las_syntax::{Head, Rule, Signature, Term, TermKind, TermRole, UnaryOperator};
use rustc_hash::{FxHashMap, FxHashSet};

/// The non-ground atoms whose truth can depend on the hypothesis.
#[derive(Default)]
pub struct Affected<'a> {
    atoms: FxHashMap<Signature, FxHashSet<&'a Term>>,
}

impl<'a> Affected<'a> {
    /// Dependencies are propagated separately for each context, because contexts are never
    /// combined.
    pub fn new(
        heads: &[&'a Term],
        background: impl Iterator<Item = &'a Rule>,
        contexts: impl Iterator<Item = &'a [Rule]>,
    ) -> Self {
        let heads = || heads.iter().copied();
        let is_rule = |rule: &&Rule| rule.as_fact().is_none();
        let background: Vec<&Rule> = background.filter(is_rule).collect();
        let mut affected = Affected::default();
        affected.propagate_heads(heads(), background.iter().copied());
        let has_affected_dependency = |rule: &&Rule| {
            let mut is_affected = false;
            for_each_dependency(rule, |atom| is_affected |= affected.contains_atom(atom));
            is_affected
        };
        let contexts = contexts.map(|rules| rules.iter().filter(is_rule).collect::<Vec<_>>());
        let contexts: FxHashSet<_> =
            contexts.filter(|rules| rules.iter().any(has_affected_dependency)).collect();
        for rules in contexts {
            affected.propagate_heads(heads(), background.iter().copied().chain(rules));
        }
        affected
    }

    fn propagate_heads(
        &mut self,
        heads: impl Iterator<Item = &'a Term>,
        rules: impl Iterator<Item = &'a Rule>,
    ) {
        let mut dependent_rules: FxHashMap<Signature, Vec<(&Term, &Rule)>> = FxHashMap::default();
        for rule in rules {
            for_each_dependency(rule, |atom| {
                atom.for_each_predicate(&mut |signature, _| {
                    dependent_rules.entry(signature).or_default().push((atom, rule))
                });
            });
        }
        let mut worklist: Vec<&Term> = heads.collect();
        while let Some(atom) = worklist.pop() {
            atom.for_each_predicate(&mut |signature, _| {
                let pending = dependent_rules.entry(signature.clone()).or_default();
                for (_, rule) in
                    pending.extract_if(.., |(dependency, _)| may_unify(dependency, atom))
                {
                    rule.for_each_atom(&mut |head, role| {
                        worklist.extend((role == TermRole::Head).then_some(head))
                    });
                }
                self.atoms.entry(signature).or_default().insert(atom);
            });
        }
    }

    pub fn contains_atom(&self, atom: &Term) -> bool {
        let mut is_affected = false;
        atom.for_each_predicate(&mut |signature, _| {
            is_affected |= self
                .atoms
                .get(&signature)
                .into_iter()
                .flatten()
                .any(|other| may_unify(atom, other));
        });
        is_affected
    }
}

/// Visits the atoms on which the head of `rule` can depend.
fn for_each_dependency<'a>(rule: &'a Rule, mut visit: impl FnMut(&'a Term)) {
    rule.for_each_atom(&mut |atom, role| {
        if role != TermRole::Head || matches!(rule.head, Head::Disjunction(_)) {
            visit(atom);
        }
    });
}

/// False only if the two terms have no instance in common.
pub fn may_unify(left: &Term, right: &Term) -> bool {
    use TermKind::*;
    match (&left.kind, &right.kind) {
        (Function(a, left_arguments), Function(b, right_arguments)) => {
            a == b
                && left_arguments.len() == right_arguments.len()
                && left_arguments.iter().zip(right_arguments).all(|(a, b)| may_unify(a, b))
        }
        (Unary(UnaryOperator::Minus, a), Unary(UnaryOperator::Minus, b)) => may_unify(a, b),
        (Integer(_) | String(_) | Function(..), Integer(_) | String(_) | Function(..)) => {
            left == right
        }
        _ => true,
    }
}

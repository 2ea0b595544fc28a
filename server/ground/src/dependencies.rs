//! The predicate dependency graph.

use las_syntax::{Head, Name, Rule, TermRole};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Predicate;

/// Calls `visit` for each occurrence of a predicate in `rule`.
pub fn for_each_predicate(rule: &Rule, mut visit: impl FnMut(Predicate, TermRole)) {
    rule.for_each_atom(&mut |atom, role| {
        atom.for_each_predicate(&mut |signature, _| visit(Predicate::new(&signature), role));
    });
}

/// Removes the normal rules whose heads are read neither by a remaining rule nor by `readers`, and
/// are not among the predicates called `outputs`. The answer sets keep their other atoms.
pub fn retain_needed_rules<'a, T>(
    items: &mut Vec<T>,
    get_rule: impl Fn(&T) -> &Rule,
    outputs: &[&str],
    readers: impl IntoIterator<Item = &'a Rule>,
) {
    let add_needed_names = |needed: &mut FxHashSet<Name>, rule: &Rule| {
        rule.for_each_atom(&mut |atom, role| {
            // A classically negated head forbids its complement.
            atom.for_each_predicate(&mut |signature, _| {
                if role != TermRole::Head || signature.negated {
                    needed.insert(signature.name);
                }
            });
        });
    };
    let mut roots: FxHashSet<Name> = outputs.iter().copied().map(Name::from).collect();
    readers.into_iter().for_each(|rule| add_needed_names(&mut roots, rule));
    loop {
        let mut needed = roots.clone();
        items.iter().for_each(|item| add_needed_names(&mut needed, get_rule(item)));
        let item_count = items.len();
        items.retain(|item| match &get_rule(item).head {
            Head::Atom(atom) => atom.get_signature().is_none_or(|it| needed.contains(&it.name)),
            _ => true,
        });
        if items.len() == item_count {
            return;
        }
    }
}

/// Returns `seeds` and every predicate that depends on them transitively through `rules`.
pub fn find_dependents<'a>(
    seeds: impl IntoIterator<Item = Predicate>,
    rules: impl IntoIterator<Item = &'a Rule>,
) -> FxHashSet<Predicate> {
    let mut direct_dependents: FxHashMap<Predicate, FxHashSet<Predicate>> = FxHashMap::default();
    for rule in rules {
        let mut heads = Vec::new();
        for_each_predicate(rule, |predicate, role| {
            heads.extend((role == TermRole::Head).then_some(predicate))
        });
        for_each_predicate(rule, |predicate, _| {
            direct_dependents.entry(predicate).or_default().extend(&heads)
        });
    }
    let mut worklist: Vec<_> = seeds.into_iter().collect();
    let mut found = FxHashSet::default();
    while let Some(predicate) = worklist.pop() {
        if found.insert(predicate) {
            worklist.extend(direct_dependents.remove(&predicate).into_iter().flatten());
        }
    }
    found
}

pub fn collect_head_predicates<'a>(
    rules: impl IntoIterator<Item = &'a Rule>,
) -> FxHashSet<Predicate> {
    let mut heads = FxHashSet::default();
    for rule in rules {
        for_each_predicate(rule, |predicate, role| {
            heads.extend((role == TermRole::Head).then_some(predicate))
        });
    }
    heads
}

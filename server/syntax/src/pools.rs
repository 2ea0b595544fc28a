//! Pool expansion (unpooling) of rules.

use crate::{Rule, Term, TermKind};

/// Limits the expansion steps of a check, since a few pools can expand to millions of rules.
const MAX_EXPANSIONS: usize = 256;

/// Expands `rule` into one rule per combination of alternatives of the pools that satisfy
/// `should_expand`.
pub fn expand_pools(
    rule: &Rule,
    should_expand: impl Fn(&Term) -> bool,
) -> impl Iterator<Item = Rule> {
    let mut worklist = vec![rule.clone()];
    let expand_next = move |_| {
        let expansion = worklist.pop()?;
        match expand_first_pool(&expansion, &should_expand) {
            Some(expansions) => worklist.extend(expansions),
            None => return Some(Some(expansion)),
        }
        Some(None)
    };
    (0..MAX_EXPANSIONS).map_while(expand_next).flatten()
}

/// Returns one rule per alternative of the first pool that satisfies `should_expand`.
fn expand_first_pool(rule: &Rule, should_expand: &impl Fn(&Term) -> bool) -> Option<Vec<Rule>> {
    let mut expansions = Vec::new();
    loop {
        let (mut expansion, mut alternative_count) = (rule.clone(), None);
        expansion.for_each_term_mut(&mut |term| {
            if alternative_count.is_none()
                && should_expand(term)
                && let TermKind::Pool(terms) = &term.kind
            {
                alternative_count = Some(terms.len().min(MAX_EXPANSIONS));
                *term = terms[expansions.len()].clone();
            }
        });
        expansions.push(expansion);
        if expansions.len() == alternative_count? {
            return Some(expansions);
        }
    }
}

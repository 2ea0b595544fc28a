use itertools::Itertools;
use las_syntax::{Rule, Term, TermRole};
use las_task::Affected;
use rustc_hash::FxHashSet;

use super::prelude::*;

/// The check runs after each edit, so it parses a bounded number of statements.
const MAX_PARSED_RULES: usize = 200;
const MAX_PARSED_CONTEXTS: usize = 20;

pub(super) const LINT: Lint = Lint {
    code: "learned-body-mode",
    severity: Severity::Warning,
    summary: "In the FastLAS dialect, a body mode or a type depends on a learned predicate.",
    explanation: "Bodies are evaluated without the hypothesis, so the mode is left out of the space. \
        The ILASP dialect can learn recursive or chained rules.",
    example: "%! options: --nopl\n#modeh(p). #modeh(q). #modeb(«p»).",
    check: LintCheck::Task(check_learned_body_modes),
};

fn check_learned_body_modes(analysis: &Analysis, sink: &mut DiagnosticSink) {
    if analysis.dialect() != Dialect::FastLas {
        return;
    }
    let learned = analysis.collect_learned_predicates();
    let is_learned_type =
        |name: &Symbol| learned.contains(&Symbol::predicate(name.name.clone(), 1));
    let bodies = analysis
        .find_occurrences(SymbolKind::Predicate, SymbolRole::BodyMode, |it| learned.contains(it));
    let types = analysis.find_occurrences(SymbolKind::Type, RoleSet::PLACEHOLDERS, is_learned_type);
    let candidates = bodies.chain(types).collect_vec();
    if candidates.is_empty() {
        return;
    }
    // The index stores only predicates. Whether an atom depends on a head needs the rules' terms.
    let head_modes = analysis.iter_modes().filter(|(_, mode)| is_head(mode));
    let heads = head_modes.filter_map(|(_, mode)| build_pattern(analysis, mode)).collect_vec();
    let (background, contexts) = parse_dependent_rules(analysis, &learned);
    let affected = Affected::new(
        &heads.iter().collect_vec(),
        background.iter(),
        contexts.iter().map(Vec::as_slice),
    );
    for (item, Occurrence { symbol, span, .. }) in candidates {
        let Some(StatementKind::Mode(mode)) = item.as_declaration() else { continue };
        let (atom, message) = match symbol.kind {
            SymbolKind::Type => (
                Some(Term::function(symbol.name.clone(), [Term::variable("X")])),
                format!(
                    "the type `{symbol}` depends on what is learned, and is evaluated without it"
                ),
            ),
            _ => (
                build_pattern(analysis, mode),
                format!(
                    "`{symbol}` depends on what is learned, so FastLAS rules cannot test it; the ILASP dialect can"
                ),
            ),
        };
        if atom.is_some_and(|atom| affected.contains_atom(&atom)) {
            sink.report_once(&LINT, symbol, item, *span, || DiagnosticDetails::new(message));
        }
    }
}

/// The atom of `mode`, with a variable for each placeholder.
fn build_pattern(analysis: &Analysis, mode: &Mode) -> Option<Term> {
    let mut atom = mode.literal.as_symbolic()?.clone();
    atom.for_each_child_mut(&mut |argument| {
        argument.for_each_term_mut(&mut |term| {
            if ModePlaceholder::from_term(term).is_some() {
                *term = Term::variable("X");
            }
        });
    });
    analysis.scope.substitute_constants(&mut atom, TermRole::Head);
    Some(atom)
}

/// The background's rules, and those of each context, in the statements that read `learned`.
fn parse_dependent_rules(
    analysis: &Analysis,
    learned: &FxHashSet<&Symbol>,
) -> (Vec<Rule>, Vec<Vec<Rule>>) {
    let parse_rules = |item: StatementRef| {
        let statement = item.parse_statement();
        let rules = get_task_rules(&statement.kind).iter().filter(|rule| rule.as_fact().is_none());
        let mut rules = rules.cloned().collect_vec();
        for rule in &mut rules {
            rule.for_each_root_mut(&mut |root, role| {
                analysis.scope.substitute_constants(root, role)
            });
        }
        rules
    };
    let is_dependent = |item: &StatementRef| {
        item.summary().dependencies.iter().any(|it| learned.contains(&it.body))
    };
    let background =
        analysis.iter_items(EntryKind::Rule).filter(is_dependent).take(MAX_PARSED_RULES);
    let examples =
        analysis.iter_items(EntryKind::Example).filter(is_dependent).take(MAX_PARSED_CONTEXTS);
    (background.flat_map(parse_rules).collect(), examples.map(parse_rules).collect())
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn dependencies_through_the_background_are_reported() {
        check_lint(&LINT, "q :- p. t(1) :- q. #modeh(p). #modeb(not «q»). #modeb(r(var(«t»))).");
    }

    #[test]
    fn only_atoms_that_unify_with_a_learned_one() {
        for text in [
            "#modeh(p(a)). #modeb(p(b)). #modeb(not «p»(const(t))).",
            "#modeh(p(f(var(t)))). #modeb(p(g(var(t)))).",
            "#modeh(p(a)). q :- p(b). t(1) :- q. #modeb(q). #modeb(r(var(t))).",
            "#modeh(p). q(a) :- p. #modeb(q(b)). #modeb(«q»(a)).",
            "#modeh(p). #modeb(r). #modeb(«q»). #pos({}, {}, {q :- p.}). #pos({}, {}, {r :- q.}).",
            "#const n = b. #modeh(p(n)). #modeb(«p»(b)).",
        ] {
            check_lint(&LINT, &format!("%! options: --nopl\n{text}"));
        }
    }

    #[test]
    fn the_ilasp_dialect_is_not_checked() {
        check_lint(&LINT, "#modeh(p). #modeb(p).");
    }
}

use las_syntax::{Name, Term, TermKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;
use super::undefined_predicate;

pub(super) const LINT: Lint = Lint {
    code: "underivable-inclusion",
    severity: Severity::Warning,
    summary: "An example includes an atom that nothing can derive.",
    explanation: "Its predicate has no definition, or it holds a name that no rule, mode or fact \
        of its context can produce, or it fits no head mode. A `#pos` like this is never covered, \
        and a `#neg` always is.",
    example: "bird(tweety). #modeh(flies(var(t))). #modeb(bird(var(t))).\n#pos({flies(«twety»)}, {}).",
    check: LintCheck::Task(check_underivable_inclusions),
};

/// The roles in which a symbol can occur in any example's answer sets.
const DERIVABLE_ROLES: RoleSet = RoleSet::from_slice(&[
    SymbolRole::Defined,
    SymbolRole::Listed,
    SymbolRole::HeadMode,
    SymbolRole::BodyMode,
    SymbolRole::Declared,
    SymbolRole::Value,
    SymbolRole::Reified,
]);

fn check_underivable_inclusions(analysis: &Analysis, sink: &mut DiagnosticSink) {
    if analysis.has_dynamic_names() || analysis.scope.options.bias_defines_space {
        return;
    }
    let is_underivable = |symbol: &Symbol| {
        analysis.is_complete()
            && !analysis.has_role(symbol, DERIVABLE_ROLES)
            && !analysis.is_unparsed(symbol)
    };
    let predicates =
        analysis.find_occurrences(SymbolKind::Predicate, SymbolRole::Included, |symbol| {
            let is_only_in_other_contexts = analysis.is_complete()
                && analysis.has_role(symbol, SymbolRole::DefinedInContext)
                && !analysis.has_role(
                    symbol,
                    RoleSet::DEFINING.exclude_roles(SymbolRole::DefinedInContext),
                );
            is_only_in_other_contexts || undefined_predicate::is_reportable(analysis, symbol)
        });
    let mut reported = FxHashSet::default();
    for (item, Occurrence { symbol, span, .. }) in predicates {
        reported.insert(item.location());
        sink.report_once(&LINT, (symbol, describe_consequence(item)), item, *span, || {
            DiagnosticDetails::new(format!(
                "nothing can derive `{symbol}` here, {}",
                describe_consequence(item)
            ))
            .with_suggestion(
                item.to_location(*span),
                undefined_predicate::suggest_predicate(analysis, symbol),
            )
        });
    }
    let names =
        analysis.find_occurrences(SymbolKind::Function, SymbolRole::Included, is_underivable);
    for (item, Occurrence { symbol, span, .. }) in names {
        if !reported.insert(item.location()) {
            continue;
        }
        sink.report_once(&LINT, (symbol, describe_consequence(item)), item, *span, || {
            let context_occurrences = item
                .summary()
                .occurrences
                .iter()
                .filter(|it| it.role == SymbolRole::DefinedInContext);
            let derivable = analysis
                .iter_symbols(SymbolKind::Function, DERIVABLE_ROLES)
                .chain(context_occurrences.map(|it| &*it.symbol));
            let names = derivable.filter(|it| it.kind == symbol.kind && it.arity == symbol.arity);
            let message = format!(
                "`{symbol}` is in no rule, mode or fact that this example sees, {}",
                describe_consequence(item)
            );
            let similar = find_closest(&symbol.name, names.map(|it| it.name.as_str()));
            DiagnosticDetails::new(message).with_suggestion(item.to_location(*span), similar)
        });
    }
    check_head_mode_matches(analysis, sink, &reported);
}

/// Reports inclusions whose predicate is defined only by head modes, and that match none of those
/// modes.
fn check_head_mode_matches(
    analysis: &Analysis,
    sink: &mut DiagnosticSink,
    reported: &FxHashSet<Location>,
) {
    if analysis.iter_symbols(SymbolKind::Function, SymbolRole::Declared).next().is_some() {
        return;
    }
    let mut heads: FxHashMap<Symbol, Vec<(StatementRef, &Term)>> = FxHashMap::default();
    for (item, mode) in analysis.iter_modes().filter(|(_, mode)| is_head(mode)) {
        if let Some(atom) = mode.literal.as_symbolic()
            && let Some(predicate) = atom.get_signature().map(Symbol::from)
            && !analysis.has_role(&predicate, RoleSet::DEFINING.exclude_roles(SymbolRole::HeadMode))
            && !analysis.is_unparsed(&predicate)
        {
            heads.entry(predicate).or_default().push((item, atom));
        }
    }
    // Most head modes match every atom of their predicate, in which case the examples need not be
    // read.
    heads.retain(|_, modes| !modes.iter().any(|(_, pattern)| has_only_variables(pattern)));
    if heads.is_empty() {
        return;
    }
    let constants = TypeConstants::new(analysis);
    for (item, example) in analysis
        .iter_examples_with_roles(SymbolRole::Included.into())
        .filter(|(it, _)| !reported.contains(&it.location()))
    {
        for atom in example.inclusions.iter() {
            let Some(modes) = atom.get_signature().and_then(|it| heads.get(&it.into())) else {
                continue;
            };
            if !modes.iter().any(|(_, pattern)| constants.may_match(pattern, atom)) {
                sink.report_once(
                    &LINT,
                    (atom, describe_consequence(item)),
                    item,
                    atom.span,
                    || {
                        DiagnosticDetails::new(format!(
                            "no head mode can give `{}`, {}",
                            format_truncated(atom),
                            describe_consequence(item)
                        ))
                        .with_related(Some(modes[0].0.location()), "a head mode for this predicate")
                    },
                );
            }
        }
    }
}

fn has_only_variables(pattern: &Term) -> bool {
    let is_variable = |term| {
        ModePlaceholder::from_term(term)
            .is_some_and(|placeholder| placeholder.role != SymbolRole::ConstantPlaceholder)
    };
    matches!(&pattern.kind, TermKind::Function(_, arguments) if arguments.iter().all(is_variable))
}

fn describe_consequence(example: StatementRef) -> &'static str {
    match example.as_example().map(|example| example.kind) {
        Some(ExampleKind::Negative) => "so this example rules nothing out",
        _ => "so this example cannot be covered",
    }
}

/// The values of each type whose `#constant`s can be compared without a solver.
struct TypeConstants<'a>(FxHashMap<&'a Name, Option<FxHashSet<&'a Term>>>);

impl<'a> TypeConstants<'a> {
    fn new(analysis: &Analysis<'a>) -> TypeConstants<'a> {
        let mut types: FxHashMap<_, Option<FxHashSet<_>>> = FxHashMap::default();
        for (_, arguments) in analysis.iter_settings(SettingKind::Constant) {
            if let [name, value] = arguments
                && let Some(name) = name.as_type_name()
                && analysis.dialect() == Dialect::Ilasp
                && !analysis.is_unparsed(&Symbol::from_type_name(name))
            {
                let values = types.entry(name).or_insert_with(|| Some(FxHashSet::default()));
                match values {
                    Some(values) if !value.has_subterm(&mut is_computed) => {
                        _ = values.insert(value)
                    }
                    _ => *values = None,
                }
            }
        }
        TypeConstants(types)
    }

    /// Whether `term` may be an instance of `pattern`, a subterm of a mode.
    fn may_match(&self, pattern: &Term, term: &Term) -> bool {
        if let Some(placeholder) = ModePlaceholder::from_term(pattern) {
            let values = self.0.get(placeholder.type_name).and_then(Option::as_ref);
            return placeholder.role != SymbolRole::ConstantPlaceholder
                || values.is_none_or(|it| it.contains(term) || term.has_subterm(&mut is_computed));
        }
        match (&pattern.kind, &term.kind) {
            (TermKind::Function(name, patterns), TermKind::Function(other, terms)) => {
                name == other
                    && patterns.len() == terms.len()
                    && patterns
                        .iter()
                        .zip(terms)
                        .all(|(pattern, term)| self.may_match(pattern, term))
            }
            _ => is_computed(pattern) || is_computed(term) || pattern == term,
        }
    }
}

fn is_computed(term: &Term) -> bool {
    !matches!(term.kind, TermKind::Integer(_) | TermKind::String(_) | TermKind::Function(..))
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn an_undefined_predicate_is_reported() {
        check_lint(&LINT, "#modeh(p). #pos({p, «q»}, {}). #pos({r}, {}, { r. }). #pos({«r»}, {}).");
    }

    #[test]
    fn a_constant_from_another_context_is_reported() {
        check_lint(
            &LINT,
            "#modeh(p(var(t))). #pos({p(a)}, {}, { t(a). }). #pos({p(«a»), p(7)}, {}, { t(b). }).",
        );
    }

    #[test]
    fn an_atom_that_matches_no_mode_is_reported() {
        check_lint(
            &LINT,
            "t(b). #modeh(p(const(t), 1)). #constant(t, a). #modeh(q(const(n))). #constant(n, 1..3).
             #pos({p(a, 1), «p(b, 1)», «p(a, 2)», q(2)}, {}).",
        );
    }

    #[test]
    fn a_file_with_only_examples_is_a_task_fragment() {
        check_lint(&LINT, "#pos({p(a)}, {}).");
    }

    #[test]
    fn the_fix_corrects_a_function_name() {
        check_fix(
            &LINT,
            "#modeh(l(cons(var(t), var(t)))). t(a). #pos({l(cons(a, con(a, a)))}, {}).",
            "#modeh(l(cons(var(t), var(t)))). t(a). #pos({l(cons(a, cons(a, a)))}, {}).",
        );
    }
}

use las_syntax::Sign;
use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::analysis::has_option;
use crate::spelling::is_single_typo;

pub(super) const LINT: Lint = Lint {
    code: "isolated-type",
    severity: Severity::Warning,
    summary: "A variable of this type can never join another literal.",
    explanation: "In the ILASP dialect a variable has one type, and must occur in a positive body \
        atom. So a head, a negated literal or a comparison whose type is in no positive body mode \
        gives no rule. A type that occurs once, and resembles another, is reported too.",
    example: "#modeh(flies(var(«animal»))). #modeb(bird(var(bird))).\nbird(a). #pos({flies(a)}, {}).",
    check: LintCheck::Task(check_isolated_types),
};

fn check_isolated_types(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let has_bodies = analysis.iter_modes().any(|(_, mode)| !is_head(mode));
    if analysis.dialect() != Dialect::Ilasp || !(has_bodies || analysis.is_complete()) {
        return;
    }
    let collect_bound_types = |is_weak: bool| -> FxHashSet<&str> {
        let modes = analysis.iter_modes().map(|(_, mode)| mode);
        let binding =
            modes.filter(|mode| binds_variables(mode) && (mode.kind == ModeKind::Weak) == is_weak);
        binding
            .flat_map(iter_variable_placeholders)
            .map(|placeholder| placeholder.type_name.as_str())
            .collect()
    };
    let bound_types = [collect_bound_types(false), collect_bound_types(true)];
    for (item, mode) in analysis.iter_modes() {
        let bound_types = &bound_types[usize::from(mode.kind == ModeKind::Weak)];
        let mut reported = FxHashSet::default();
        for placeholder in iter_variable_placeholders(mode)
            .filter(|placeholder| reported.insert(placeholder.type_name))
        {
            let (name, symbol) =
                (placeholder.type_name.as_str(), Symbol::from_type_name(placeholder.type_name));
            let find_similar = || find_closest(name, bound_types.iter().copied());
            let message = if analysis.is_unparsed(&symbol) {
                continue;
            } else if !bound_types.contains(name) && !analysis.scope.options.strict_types {
                format!(
                    "no positive body mode has `var({name})`, so no safe rule can use this mode"
                )
            } else if analysis.count_occurrences(&symbol, RoleSet::ALL) == 1
                && find_similar().is_some_and(|other| is_single_typo(name, other))
            {
                format!("no other mode has the type `{name}`, so this variable joins nothing")
            } else {
                continue;
            };
            sink.report_once(
                &LINT,
                (name, mode.kind == ModeKind::Weak),
                item,
                placeholder.type_span,
                || {
                    DiagnosticDetails::new(message)
                        .with_suggestion(item.to_location(placeholder.type_span), find_similar())
                },
            );
        }
    }
}

fn binds_variables(mode: &Mode) -> bool {
    !is_head(mode)
        && mode.literal.as_symbolic().is_some()
        && mode.literal.sign == Sign::Positive
        && !has_option(mode, "negative")
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn comparisons_and_negations_bind_nothing() {
        check_lint(
            &LINT,
            "#modeb(q(var(t))). #modeb(var(«n») < var(n)). #modeb(r(var(«m»)), (negative)).",
        );
    }

    #[test]
    fn strict_types_bind_variables() {
        check_lint(&LINT, "%! options: --strict-types\n#modeh(p(var(t))). #modeb(q).");
    }

    #[test]
    fn a_wildcard_variable_is_not_reported() {
        check_lint(&LINT, "#modeh(p(var(t))). #modeb(q(var(t), var(other))).");
    }

    #[test]
    fn the_fix_corrects_the_typo() {
        check_fix(
            &LINT,
            "#modeb(e(var(node), var(node))). #modeb(r(var(ndoe))).",
            "#modeb(e(var(node), var(node))). #modeb(r(var(node))).",
        );
    }
}

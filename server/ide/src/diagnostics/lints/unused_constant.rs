use itertools::Itertools;

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "unused-constant",
    severity: Severity::Info,
    summary: "No mode has `const(t)` for the type of these constants.",
    explanation: "`#constant` only fills `const(t)`. It does not give `var(t)` its values: a \
        variable takes those of the body's atoms. Each type is reported once.",
    example: "#constant(«animal», tweety).\n#modeh(flies(var(animal))). #modeb(bird(var(animal))).\nbird(tweety). #pos({flies(tweety)}, {}).",
    check: LintCheck::Task(check_unused_constants),
};

fn check_unused_constants(analysis: &Analysis, sink: &mut DiagnosticSink) {
    if analysis.iter_modes().next().is_none() {
        return;
    }
    let unused = analysis.find_occurrences(SymbolKind::Type, SymbolRole::Defined, |symbol| {
        let use_roles = match analysis.dialect() {
            Dialect::Ilasp => SymbolRole::ConstantPlaceholder.into(),
            Dialect::FastLas => RoleSet::PLACEHOLDERS,
        };
        !analysis.has_role(symbol, use_roles) && !analysis.is_unparsed(symbol)
    });
    for (item, Occurrence { symbol, span, .. }) in unused.unique_by(|(_, it)| &it.symbol) {
        sink.report_lint(&LINT, item, *span, || {
            let constants = format_count(
                analysis.count_occurrences(symbol, SymbolRole::Defined),
                "`#constant` line",
            );
            DiagnosticDetails::new(format!(
                "no mode has `const({symbol})`, so nothing uses the {constants} of this type"
            ))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn each_type_is_reported_once() {
        check_lint(
            &LINT,
            "#constant(«t», a). #constant(t, b). #constant(u, a). #modeh(p(const(u))).",
        );
    }

    #[test]
    fn a_task_fragment_without_modes_is_not_reported() {
        check_lint(&LINT, "#constant(t, a).");
    }
}

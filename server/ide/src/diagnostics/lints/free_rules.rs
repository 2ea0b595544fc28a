use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "free-rules",
    severity: Severity::Info,
    summary: "In the FastLAS dialect, no `#bias` gives rules a cost.",
    explanation: "Every rule then costs 0, so any number of rules is worth adding to cover one \
        noisy example, and FastLAS prints any hypothesis that fits.",
    example: "«#modeh»(p). #modeb(not q).\n#pos({p}, {}). #pos({}, {p}, { q. }).",
    check: LintCheck::Task(check_zero_cost_rules),
};

const LENGTH_BIAS: &str = r#"#bias("penalty(1, head). penalty(1, body(L)) :- in_body(L).")."#;

fn check_zero_cost_rules(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let is_scored =
        analysis.iter_symbols(SymbolKind::Meta, SymbolRole::Defined).any(|it| it.name == "penalty")
            || analysis.iter_embedded_programs().any(|(item, _)| item.summary().has_errors());
    if analysis.dialect() != Dialect::FastLas || !analysis.is_complete() || is_scored {
        return;
    }
    let Some((item, mode)) = analysis.iter_modes().next() else { return };
    sink.report_lint(&LINT, item, Span::new(0..mode.kind.keyword().len()), || {
        DiagnosticDetails::new("no `#bias` derives `penalty/2`, so every rule costs 0")
            .with_fix_edits(
                "Score rules by their length",
                vec![item.make_insertion_edit(LENGTH_BIAS)],
            )
    });
}

#[cfg(test)]
mod tests {
    use super::{LENGTH_BIAS, LINT};
    use crate::fixture::check_fix;

    #[test]
    fn the_fix_adds_the_length_bias() {
        let task = "#modeh(p). #modeb(not q). #pos({p}, {}).";
        check_fix(&LINT, task, &format!("{LENGTH_BIAS}\n{task}"));
    }
}

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "missing-weight",
    severity: Severity::Warning,
    summary: "`#modeo` is used without any `#weight`.",
    explanation: "A weak constraint takes its weight from a `#weight`, so without one the space \
        holds no weak constraint.",
    example: "«#modeo»(late).\n#pos(a, {}, {}). #pos(b, {}, {}, { late. }). #brave_ordering(a, b).",
    check: LintCheck::Task(check_missing_weight),
};

fn check_missing_weight(analysis: &Analysis, sink: &mut DiagnosticSink) {
    if analysis.iter_settings(SettingKind::Weight).next().is_some() {
        return;
    }
    let Some((item, mode)) = analysis.iter_modes().find(|(_, mode)| mode.kind == ModeKind::Weak)
    else {
        return;
    };
    sink.report_lint(&LINT, item, Span::new(0..mode.kind.keyword().len()), || {
        DiagnosticDetails::new("there is no `#weight`, so no weak constraint can be learned")
            .with_fix_edits("Add `#weight(1).`", vec![item.make_insertion_edit("#weight(1).")])
    });
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_fix;

    #[test]
    fn the_fix_adds_a_weight() {
        check_fix(&LINT, "#modeo(a). #modeo(b).", "#weight(1).\n#modeo(a). #modeo(b).");
    }
}

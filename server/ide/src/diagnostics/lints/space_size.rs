//! Diagnostics about the size of the hypothesis space, which only a worker can count.

use super::prelude::*;

pub(super) const EMPTY: Lint = Lint {
    code: "empty-space",
    severity: Severity::Warning,
    summary: "The mode declarations give no rule.",
    explanation: "Only the empty hypothesis can be learned. Look at the types, the constants, \
        `#maxv` and `#bias`; `las space --why RULE` says what keeps a rule out.",
    example: "",
    check: LintCheck::External,
};

pub(super) const LARGE: Lint = Lint {
    code: "large-space",
    severity: Severity::Warning,
    summary: "The space has more than a hundred million rules.",
    explanation: "Learning can take very long. Lower `#maxv`, `-ml` or the recalls, mark modes \
        `(positive)`, or pass `-nc` if no constraint is needed.",
    example: "",
    check: LintCheck::External,
};

pub(super) const UNKNOWN: Lint = Lint {
    code: "space-unavailable",
    severity: Severity::Warning,
    summary: "The space could not be counted.",
    explanation: "A `#bias` program did not finish grounding in time, ran out of memory, or was \
        rejected by clingo. Learning would meet the same problem.",
    example: "",
    check: LintCheck::External,
};

const LARGE_SPACE_THRESHOLD: u64 = 100_000_000;

/// The result of counting the hypothesis space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpaceSize {
    Exactly(u64),
    About(u64),
    Failed(String),
}

pub(crate) fn check_space_size(analysis: &Analysis, size: &SpaceSize, sink: &mut DiagnosticSink) {
    let Some((item, mode)) = analysis.iter_modes().next() else { return };
    let keyword = Span::new(0..mode.kind.keyword().len());
    match *size {
        SpaceSize::Exactly(0) if analysis.is_complete() => {
            sink.report_lint(&EMPTY, item, keyword, || {
                DiagnosticDetails::new("the hypothesis space is empty")
            });
        }
        // FastLAS builds rules from the examples, so its space size does not predict the running
        // time.
        SpaceSize::Exactly(rule_count) | SpaceSize::About(rule_count)
            if rule_count > LARGE_SPACE_THRESHOLD && analysis.dialect() == Dialect::Ilasp =>
        {
            sink.report_lint(&LARGE, item, keyword, || {
                DiagnosticDetails::new(format!(
                    "the hypothesis space has {size}, which may be too many to search"
                ))
            });
        }
        SpaceSize::Failed(ref cause) => {
            let bias = analysis
                .iter_embedded_programs()
                .next()
                .map(|(item, it)| (item, Span::new(0..it.kind.keyword().len())));
            let (item, keyword) = bias.unwrap_or((item, keyword));
            sink.report_lint(&UNKNOWN, item, keyword, || {
                DiagnosticDetails::new(format!("the space could not be counted: {cause}"))
            });
        }
        _ => {}
    }
}

impl std::fmt::Display for SpaceSize {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            SpaceSize::Exactly(rule_count) => f.write_str(&format_count(rule_count, "rule")),
            SpaceSize::About(rule_count) => write!(f, "about {}", format_count(rule_count, "rule")),
            SpaceSize::Failed(_) => f.write_str("space unknown"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::SpaceSize;
    use crate::fixture::Fixture;

    #[test]
    fn each_size_has_its_code() {
        let list_codes = |task, size| -> Vec<_> {
            let diagnostics =
                Fixture::new(task).get_analysis().compute_diagnostics(&[], Some(&size));
            diagnostics.iter().map(|it| it.code).collect()
        };
        let task = "#modeh(p). #pos({p}, {}).";
        assert_eq!(list_codes(task, SpaceSize::Exactly(0)), ["empty-space"]);
        assert_eq!(list_codes(task, SpaceSize::About(1 << 40)), ["large-space"]);
        assert_eq!(
            list_codes(task, SpaceSize::Failed("out of time".into())),
            ["space-unavailable"]
        );
        assert!(list_codes(task, SpaceSize::Exactly(1)).is_empty());
        assert!(list_codes("#modeh(p).", SpaceSize::Exactly(0)).is_empty());
    }
}

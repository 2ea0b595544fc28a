use itertools::Itertools;

use super::prelude::*;

pub(super) const LINT: Lint = Lint {
    code: "too-few-variables",
    severity: Severity::Warning,
    summary: "A head has more variables than `#maxv` allows.",
    explanation: "`#maxv` limits the distinct variables of a rule, and is 3 when it is not written. \
        Such a head can be learned only with a variable repeated, or not at all when its types differ.",
    example: "#maxv(1).\n#modeh(«path(var(node), var(node))»). #modeb(edge(var(node), var(node))).",
    check: LintCheck::Task(check_variable_limit),
};

const DEFAULT_LIMIT: usize = 3;

fn check_variable_limit(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let declaration = analysis.iter_settings(SettingKind::MaxVariables).last();
    let (limit, limit_location) =
        match declaration.map(|(item, arguments)| (item, arguments.first())) {
            Some((item, Some(term))) => match term.as_integer() {
                Some(limit) => (limit.max(0) as usize, Some(item.to_location(term.span))),
                None => return,
            },
            None if analysis.is_complete() => (DEFAULT_LIMIT, None),
            _ => return,
        };
    for (item, mode) in analysis.iter_modes().filter(|(_, mode)| is_head(mode)) {
        let variable_count = iter_variable_placeholders(mode).count();
        if variable_count <= limit {
            continue;
        }
        sink.report_once(
            &LINT,
            variable_count,
            item,
            mode.literal.get_span().unwrap_or_default(),
            || {
                let type_count = iter_variable_placeholders(mode)
                    .unique_by(|placeholder| placeholder.type_name)
                    .count();
                let outcome = if type_count > limit {
                    "it cannot be learned"
                } else {
                    "some must be the same"
                };
                let count_text = format_count(variable_count, "variable");
                let details = DiagnosticDetails::new(format!(
                    "this head has {count_text} and `#maxv` is {limit}, so {outcome}"
                ))
                .with_related(limit_location, "the limit is set here");
                let title = format!("Set `#maxv({variable_count}).`");
                match limit_location {
                    Some(limit_location) => {
                        details.with_fix(title, limit_location, variable_count.to_string())
                    }
                    None => details.with_fix_edits(
                        title,
                        vec![item.make_insertion_edit(&format!("#maxv({variable_count})."))],
                    ),
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::{check_fix, check_lint};

    #[test]
    fn the_last_limit_takes_precedence() {
        check_lint(&LINT, "#maxv(1). #maxv(2). #modeh(p(var(a), var(b), const(c))).");
    }

    #[test]
    fn the_fix_raises_the_limit() {
        check_fix(
            &LINT,
            "#maxv(1). #modeh(p(var(a), var(b))).",
            "#maxv(2). #modeh(p(var(a), var(b))).",
        );
    }

    #[test]
    fn the_fix_inserts_a_limit() {
        check_fix(
            &LINT,
            "#modeh(p(var(t), var(t), var(t), var(t))). #pos({}, {}).",
            "#maxv(4).\n#modeh(p(var(t), var(t), var(t), var(t))). #pos({}, {}).",
        );
    }
}

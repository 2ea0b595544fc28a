use las_syntax::{Embedded, Example, Head, Term, TermKind};

use super::prelude::*;
use crate::analysis::is_computed_set;

pub(super) const LINT: Lint = Lint {
    code: "fastlas-differs",
    severity: Severity::Hint,
    summary: "FastLAS 2.1 itself silently gets this wrong.",
    explanation: "`las` gives the text its standard meaning, so its result can differ from FastLAS's. \
        This covers `%` and `\\\"` in `#bias`, compound ids, a `#neg` with a penalty, intervals in \
        inclusions, reserved names, runs of spaces in strings, nested placeholders, choices that \
        depend on a learned predicate, and, where `--opl` is given, tasks that break its assumptions.",
    example: "%! options: --nopl\n#pos(«e(1)», {p}, {}).",
    check: LintCheck::FastLas(check_statement, check_task),
};

fn check_statement(text: &str, statement: &StatementKind, findings: &mut Findings) {
    match statement {
        StatementKind::Embedded(embedded) => check_bias(text, embedded, findings),
        StatementKind::Example(example) => check_example(example, findings),
        StatementKind::Mode(mode) => check_mode(mode, findings),
        _ => {}
    }
    for rule in get_task_rules(statement) {
        rule.for_each_term(&mut |term| {
            if matches!(&term.kind, TermKind::String(text) if text.contains("  ")) {
                findings.add_finding(
                    term.span,
                    "FastLAS prints a run of spaces in a string as one space",
                );
            }
        });
    }
}

fn check_bias(text: &str, embedded: &Embedded, findings: &mut Findings) {
    let span = embedded.text.span;
    let last_line = embedded.text.rsplit(['\n', '\r']).next().unwrap_or_default();
    if las_syntax::tokenize_text(last_line)
        .any(|token| las_syntax::starts_with_comment(token.text(last_line)))
    {
        findings.add_finding(span, "FastLAS joins `#bias` strings with no line break, so this comment extends over the next string");
    }
    if text[span.range()].contains("\\\"") {
        findings.add_finding(
            span,
            "FastLAS does not unescape `\\\"`; it needs single quotes around this program",
        );
    }
}

fn check_example(example: &Example, findings: &mut Findings) {
    if let Some(id) = example.label.id.as_ref().filter(|id| id.as_constant().is_none()) {
        findings.add_finding(
            id.span,
            "FastLAS needs a plain name as an id: with `--nopl` it finds no solution",
        );
    }
    if let (ExampleKind::Negative, Some(penalty)) = (example.kind, &example.label.penalty) {
        findings.add_finding(
            penalty.span,
            "FastLAS reports a `#neg`'s penalty when it is covered, and not when it is uncovered",
        );
    }
    let mut is_computed =
        |term: &Term| matches!(term.kind, TermKind::Interval(..) | TermKind::Binary(..));
    for atom in example.inclusions.iter().filter(|atom| atom.has_subterm(&mut is_computed)) {
        findings.add_finding(
            atom.span,
            "`FastLAS --opl` does not evaluate an inclusion, and never covers this one",
        );
    }
}

fn check_mode(mode: &Mode, findings: &mut Findings) {
    let Some(atom) = mode.literal.as_symbolic() else { return };
    atom.for_each_term(&mut |term| {
        if matches!(&term.kind, TermKind::Function(name, _) if name.contains("v_a_r") || name.contains("naf__")) {
            findings.add_finding(term.span, "FastLAS garbles names that hold `v_a_r` or `naf__`");
        }
    });
    let mut is_variable = |term: &Term| {
        ModePlaceholder::from_term(term)
            .is_some_and(|it| it.role == SymbolRole::VariablePlaceholder)
    };
    let mut nested = None;
    atom.for_each_child(&mut |argument| {
        if ModePlaceholder::from_term(argument).is_none() && argument.has_subterm(&mut is_variable)
        {
            nested.get_or_insert(argument.span);
        }
    });
    if let Some(span) = nested.filter(|_| is_head(mode)) {
        findings.add_finding(span, "FastLAS can leave the types of nested variables out of a printed rule, making it unsafe");
    }
}

fn check_task(analysis: &Analysis, sink: &mut DiagnosticSink) {
    let is_opl = analysis.has_flag("--opl");
    let learned = analysis.collect_learned_predicates();
    let body_uses =
        analysis.find_occurrences(SymbolKind::Predicate, SymbolRole::UsedInBody, |it| {
            learned.contains(it)
        });
    for (item, Occurrence { symbol, span, .. }) in body_uses {
        let is_choice = || {
            item.summary().counter_keys.contains(&CounterKey::Choice)
                && item.kind() == EntryKind::Rule
                && matches!(item.parse_statement().kind, StatementKind::Rule(rule) if matches!(rule.head, Head::Aggregate(_)))
        };
        if is_opl {
            sink.report_once(&LINT, symbol, item, *span, || {
                DiagnosticDetails::new(format!(
                    "`FastLAS --opl` evaluates this rule with `{symbol}` false"
                ))
            });
        } else if is_choice() {
            sink.report_once(&LINT, "choice", item, *span, || DiagnosticDetails::new("`FastLAS --nopl` can loop for ever on a choice that depends on what is learned"));
        }
    }
    if is_opl {
        check_opl_assumptions(analysis, sink);
    } else if analysis.has_flag("--nopl") {
        for (item, it) in
            analysis.find_occurrences(SymbolKind::Predicate, RoleSet::GIVEN, is_computed_set)
        {
            sink.report_once(&LINT, &it.symbol, item, it.span, || {
                DiagnosticDetails::new(format!(
                    "`FastLAS --nopl` loops for ever on `{}`",
                    it.symbol
                ))
            });
        }
    }
}

fn check_opl_assumptions(analysis: &Analysis, sink: &mut DiagnosticSink) {
    for (item, example) in analysis.iter_negative_examples() {
        sink.report_once(&LINT, "#neg", item, example.heading, || {
            DiagnosticDetails::new("`FastLAS --opl` cannot cover a `#neg`")
        });
    }
    let given = analysis.find_occurrences(SymbolKind::Predicate, RoleSet::IN_EXAMPLE, |it| {
        analysis.has_role(it, RoleSet::GIVEN)
    });
    for (item, Occurrence { symbol, span, .. }) in given {
        sink.report_once(&LINT, (symbol, "given"), item, *span, || {
            DiagnosticDetails::new(format!("`FastLAS --opl` counts only learned rules here, and not what else defines `{symbol}`"))
        });
    }
    let has_choice = |item: &StatementRef| {
        item.kind() == EntryKind::Rule && item.summary().counter_keys.contains(&CounterKey::Choice)
    };
    if analysis.get_counter(CounterKey::Choice) > 0
        && let Some(item) = analysis.iter_all_items().find(has_choice)
    {
        sink.report_lint(&LINT, item, item.get_relative_span(), || {
            DiagnosticDetails::new(
                "`FastLAS --opl` tests exclusions in every answer set, and not in one",
            )
        });
    }
}

#[cfg(test)]
mod tests {
    use super::LINT;
    use crate::fixture::check_lint;

    #[test]
    fn differences_in_statements_are_reported() {
        check_lint(
            &LINT,
            r#"#bias(«"penalty(1, h). % head"»). #bias(«":- in_body(k(\"x\"))."»). k(«"a  b"»).
               #modeh(p(«f(var(t))»)). #modeb(«ov_a_r»). #neg(e@«2», {«q(1..2)»}, {}, {})."#,
        );
    }

    #[test]
    fn violated_opl_assumptions_are_reported() {
        check_lint(
            &LINT,
            "%! options: --opl\n#modeh(p). q :- «p». «0 { a } 1.» «#neg(e», {«q»}, {}, {}).",
        );
    }

    #[test]
    fn nopl_nontermination_is_reported() {
        check_lint(
            &LINT,
            "%! options: --nopl\n#modeh(p). q :- p. 0 { a } 1 :- «q». «inclusion»(p).",
        );
    }

    #[test]
    fn the_ilasp_dialect_is_not_checked() {
        check_lint(&LINT, "#pos(e(1), {p}, {}).");
    }
}

//! Collects, suppresses, merges and limits diagnostics.

use std::hash::Hash;

use las_syntax::{Span, StatementError, format_count, format_thousands};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Diagnostic, Fix, Lint, RelatedInformation, Severity};
use crate::analysis::Analysis;
use crate::db::{Edit, FileId, Fingerprint, Location, StatementRef, Suppression};

/// The maximum number of diagnostics per code and file.
pub(super) const MAX_PER_CODE: usize = 50;

/// How many further occurrences of one cause a diagnostic links to.
const MAX_RELATED_REPEATS: usize = 3;

pub(crate) struct DiagnosticSink<'a> {
    disabled: Vec<String>,
    allowed_in_file: FxHashSet<(FileId, &'a str)>,
    /// Keyed by the index of the statement in its file's entries.
    allowed_in_statement: FxHashSet<(FileId, usize, &'a str)>,
    groups: FxHashMap<(FileId, &'static str), DiagnosticGroup>,
    /// By code and cause. `None` if the first occurrence is past the [`MAX_PER_CODE`].
    causes: FxHashMap<(&'static str, Fingerprint), Option<Cause>>,
}

/// The diagnostic of the first occurrence of a cause.
struct Cause {
    file: FileId,
    /// In [`DiagnosticGroup::shown`].
    index: usize,
    repeat_count: usize,
}

#[derive(Default)]
struct DiagnosticGroup {
    shown: Vec<Diagnostic>,
    hidden_count: usize,
    /// How many repeats were examined for fixes, which costs as much as showing them.
    merged_count: usize,
}

/// The message, related information and fixes of a diagnostic.
pub(crate) struct DiagnosticDetails {
    message: String,
    related: Vec<RelatedInformation>,
    fixes: Vec<Fix>,
    is_noise: bool,
}

impl<'a> DiagnosticSink<'a> {
    pub fn new(analysis: &Analysis<'a>, disabled: &[String]) -> DiagnosticSink<'a> {
        let mut sink = DiagnosticSink {
            disabled: disabled.to_vec(),
            allowed_in_file: FxHashSet::default(),
            allowed_in_statement: FxHashSet::default(),
            groups: FxHashMap::default(),
            causes: FxHashMap::default(),
        };
        for comment in analysis.iter_suppressions() {
            let Some(suppression) = Suppression::from_comment(comment.text()) else { continue };
            let target = suppression.find_target(comment);
            for (code, _) in suppression.iter_codes() {
                match target {
                    Some(index) => sink.allowed_in_statement.insert((comment.file, index, code)),
                    None => sink.allowed_in_file.insert((comment.file, code)),
                };
            }
        }
        sink
    }

    /// Reports `lint` at `span` in `item`. `build_details` runs only if the diagnostic is shown.
    pub fn report_lint(
        &mut self,
        lint: &Lint,
        item: StatementRef,
        span: Span,
        build_details: impl FnOnce() -> DiagnosticDetails,
    ) {
        if !self.is_suppressed(lint, item) {
            self.push(lint.code, lint.severity, item.to_location(span), build_details);
        }
    }

    /// As [`DiagnosticSink::report_lint`], but later occurrences of `cause` are merged into the
    /// first diagnostic.
    pub fn report_once(
        &mut self,
        lint: &Lint,
        cause: impl Hash,
        item: StatementRef,
        span: Span,
        build_details: impl FnOnce() -> DiagnosticDetails,
    ) {
        if self.is_suppressed(lint, item) {
            return;
        }
        let (key, location) = ((lint.code, Fingerprint::from_value(cause)), item.to_location(span));
        let Some(cause) = self.causes.get_mut(&key) else {
            let index = self.push(lint.code, lint.severity, location, build_details);
            let cause = index.map(|index| Cause { file: item.file, index, repeat_count: 0 });
            self.causes.insert(key, cause);
            return;
        };
        let Some(cause) = cause else { return };
        cause.repeat_count += 1;
        let group = self.groups.entry((cause.file, lint.code)).or_default();
        let first = &mut group.shown[cause.index];
        if cause.repeat_count <= MAX_RELATED_REPEATS {
            first.related.push(RelatedInformation { location, message: "also here".into() });
        }
        if !first.fixes.is_empty() && group.merged_count < MAX_PER_CODE {
            group.merged_count += 1;
            merge_fixes(&mut first.fixes, build_details().fixes);
        }
    }

    pub fn is_suppressed(&self, lint: &Lint, item: StatementRef) -> bool {
        self.disabled.iter().any(|code| code == lint.code)
            || self.allowed_in_file.contains(&(item.file, lint.code))
            || self.allowed_in_statement.contains(&(item.file, item.index, lint.code))
    }

    pub fn report_error(&mut self, item: StatementRef, error: &StatementError) {
        self.report_error_with(item, error, |details| details);
    }

    pub fn report_error_with(
        &mut self,
        item: StatementRef,
        error: &StatementError,
        extend: impl FnOnce(DiagnosticDetails) -> DiagnosticDetails,
    ) {
        self.push(error.code.name, Severity::Error, item.to_location(error.span), || {
            extend(
                DiagnosticDetails::new(&error.message)
                    .with_relative_fix(item, error.fix.as_deref()),
            )
        });
    }

    /// Returns the index of the diagnostic in its group, unless that is full.
    fn push(
        &mut self,
        code: &'static str,
        severity: Severity,
        location: Location,
        build_details: impl FnOnce() -> DiagnosticDetails,
    ) -> Option<usize> {
        let group = self.groups.entry((location.file, code)).or_default();
        if group.shown.len() == MAX_PER_CODE {
            group.hidden_count += 1;
            return None;
        }
        let DiagnosticDetails { message, related, fixes, is_noise } = build_details();
        let severity = if is_noise { Severity::Info } else { severity };
        group.shown.push(Diagnostic { code, severity, location, message, related, fixes });
        Some(group.shown.len() - 1)
    }

    /// Returns the diagnostics in source order.
    pub fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        for ((code, _), cause) in self.causes {
            if let Some(Cause { file, index, repeat_count: repeat_count @ 1.. }) = cause {
                let first = &mut self.groups.entry((file, code)).or_default().shown[index];
                first.message +=
                    &format!(" (and {})", format_count(repeat_count, "more occurrence"));
            }
        }
        let mut diagnostics = Vec::new();
        for DiagnosticGroup { mut shown, hidden_count, .. } in self.groups.into_values() {
            if hidden_count > 0
                && let Some(last) = shown.iter_mut().max_by_key(|it| it.location)
            {
                last.message +=
                    &format!(" ({} more like this are not shown)", format_thousands(hidden_count));
            }
            diagnostics.append(&mut shown);
        }
        diagnostics.sort_by_key(|diagnostic| (diagnostic.location, diagnostic.code));
        // The rest of another system's task would only give diagnostics that follow from this one.
        let other_system = las_syntax::codes::OTHER_SYSTEM.name;
        if let Some(index) = diagnostics.iter().position(|it| it.code == other_system) {
            return vec![diagnostics.swap_remove(index)];
        }
        diagnostics
    }
}

/// Extends each of `fixes` by the fix of the same title in `additions`, unless their edits overlap.
fn merge_fixes(fixes: &mut [Fix], additions: Vec<Fix>) {
    let overlaps = |left: &Edit, right: &Edit| {
        let (left, right) = (left.location, right.location);
        let intersects = left.span.start < right.span.end && right.span.start < left.span.end;
        left.file == right.file && (intersects || left.span == right.span)
    };
    for addition in additions {
        if let Some(fix) = fixes.iter_mut().find(|fix| fix.title == addition.title)
            && !addition.edits.iter().any(|new| fix.edits.iter().any(|old| overlaps(old, new)))
        {
            fix.edits.extend(addition.edits);
        }
    }
}

impl DiagnosticDetails {
    pub fn new(message: impl Into<String>) -> DiagnosticDetails {
        DiagnosticDetails {
            message: message.into(),
            related: Vec::new(),
            fixes: Vec::new(),
            is_noise: false,
        }
    }

    /// Lowers the severity to `Info` if `is_noise`, that is, if penalties indicate that noise is
    /// expected.
    pub fn with_noise(self, is_noise: bool) -> DiagnosticDetails {
        DiagnosticDetails { is_noise, ..self }
    }

    pub fn with_related(
        mut self,
        location: Option<Location>,
        message: impl Into<String>,
    ) -> DiagnosticDetails {
        self.related.extend(
            location.map(|location| RelatedInformation { location, message: message.into() }),
        );
        self
    }

    pub fn with_fix(
        self,
        title: impl Into<String>,
        location: Location,
        text: impl Into<String>,
    ) -> DiagnosticDetails {
        self.with_fix_edits(title, vec![Edit { location, text: text.into() }])
    }

    pub fn with_fix_edits(
        mut self,
        title: impl Into<String>,
        edits: Vec<Edit>,
    ) -> DiagnosticDetails {
        self.fixes.push(Fix { title: title.into(), edits });
        self
    }

    /// Adds a fix whose span is relative to the start of `item`.
    pub fn with_relative_fix(
        self,
        item: StatementRef,
        fix: Option<&las_syntax::Fix>,
    ) -> DiagnosticDetails {
        match fix {
            Some(fix) => self.with_fix(&fix.title, item.to_location(fix.span), &fix.replacement),
            None => self,
        }
    }

    /// Appends a "did you mean" suggestion of `name`, and a fix that replaces the text at
    /// `location`.
    pub fn with_suggestion(mut self, location: Location, name: Option<&str>) -> DiagnosticDetails {
        let Some(name) = name else { return self };
        self.message += &format!("; did you mean `{name}`?");
        self.with_fix(format!("Change to `{name}`"), location, name)
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::{Fixture, check_code};

    #[test]
    fn one_cause_is_reported_once() {
        let whole = "#modeh(h). #modeb(b). b. #pos({h}, {}).";
        for (code, first, repeat) in [
            ("undefined-predicate", ":- «u»(1), u(2). :- «v».", "#pos({}, {u(3)})."),
            ("arity-mismatch", ":- «b»(1).", ":- b(2)."),
            ("undefined-body-mode", "#modeb(«u»).", "#modeb(1, u)."),
            ("underivable-inclusion", "#pos({«u»}, {}).", "#pos({u}, {}, {c.})."),
            ("underivable-inclusion", "#modeh(g(1)). #pos({«g(2)»}, {}).", "#pos({g(2)}, {h})."),
            ("excluded-fact", "#pos({}, {«b»}).", "#pos({h}, {b})."),
            ("included-and-excluded", "#pos({h}, {«h»}).", "#pos({h}, {h}, {c.})."),
            ("features-in-exclusions", "#modeb(f). #pos({}, {«f»}).", "#pos({h}, {f})."),
            ("duplicate-id", "#pos(e, {}, {}). #pos(«e», {}, {}).", "#pos(e, {}, {})."),
            ("contradictory-examples", "«#neg»({h}, {}).", "#neg({h}, {})."),
            ("missing-constants", "#modeb(c(const(«t»))).", "#modeb(d(const(t)))."),
            ("isolated-type", "#modeh(c(var(«t»))).", "#modeh(d(var(t)))."),
            ("empty-type", "%! options: --opl\n#modeb(c(var(«t»))).", "#modeb(d(var(t)))."),
            ("zero-penalty", "%! options: --opl\n#pos(e@«0», {}, {}).", "#pos(f@0, {}, {})."),
            ("ineffective-bias", "#bias(':- «u».').", "#bias(':- not u.')."),
            (
                "singleton-variable",
                "#pos({}, {}, {c :- d(«X»). e :- d(«X»).}).",
                "#pos({h}, {}, {c :- d(X).}).",
            ),
        ] {
            check_code(code, &format!("{whole}\n{first}\n{repeat}\n{repeat}"));
        }
    }

    #[test]
    fn the_diagnostic_counts_and_fixes_the_repeats() {
        let mut fixture = Fixture::new("bird(a). :- brid(a), brid(b). :- brid(c).");
        let diagnostic = fixture.get_analysis().compute_diagnostics(&[], None).remove(0);
        assert!(diagnostic.message.ends_with("(and 2 more occurrences)"), "{diagnostic:?}");
        assert_eq!(diagnostic.related.len(), 2);
        let fixed = fixture.apply_edits(diagnostic.fixes[0].edits.clone());
        assert_eq!(fixed, "bird(a). :- bird(a), bird(b). :- bird(c).");
    }
}

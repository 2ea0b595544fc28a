//! Diagnostics as source snippets and as JSON.

use std::io::{self, IsTerminal};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use las_ide::{Location, Workspace};
use las_worker::{Diagnostic, Excerpt, Severity};
use serde_json::{Value, json};

use super::output::{self, escape_control_characters};

/// Prints the first `MAX_SHOWN` diagnostics to standard error.
pub fn print_diagnostics(diagnostics: &[Diagnostic]) {
    const MAX_SHOWN: usize = 10;
    for diagnostic in diagnostics.iter().take(MAX_SHOWN) {
        output::write_stderr(&render_diagnostic(diagnostic, io::stderr().is_terminal()));
    }
    if let Some(hidden) = diagnostics.get(MAX_SHOWN) {
        let kind = if hidden.severity == Severity::Error { "errors" } else { "warnings" };
        output::print_error(format_args!("there are more {kind}, which `las check` lists"));
    }
}

pub fn render_diagnostic(diagnostic: &Diagnostic, is_terminal: bool) -> String {
    let Diagnostic { severity, code, message, excerpt, notes, help } = diagnostic;
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let [before, marked, after] =
        [&excerpt.before, &excerpt.marked, &excerpt.after].map(|it| escape_control_characters(it));
    // The renderer counts the column itself, and an excerpt may start in mid-line.
    let clipped_columns = excerpt.column as usize - 1 - excerpt.before.chars().count();
    let before = " ".repeat(clipped_columns) + &before;
    let snippet = Snippet::source(format!("{before}{marked}{after}"))
        .path(escape_control_characters(&excerpt.file))
        .line_start(excerpt.line as usize)
        .annotation(AnnotationKind::Primary.span(before.len()..before.len() + marked.len()));
    let message: Vec<_> = message.lines().map(escape_control_characters).collect();
    let group = level.primary_title(message.join(" ")).id(code).element(snippet);
    let group = group
        .elements(notes.iter().map(|note| Level::NOTE.message(escape_control_characters(note))));
    let group = group
        .elements(help.iter().map(|help| Level::HELP.message(escape_control_characters(help))));
    let has_color =
        is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let renderer = if has_color { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group]) + "\n"
}

pub fn from_ide(workspace: &Workspace, diagnostic: &las_ide::Diagnostic) -> Diagnostic {
    let build_excerpt = |location: Location| {
        let (file, document) =
            (workspace.get_path(location.file), workspace.get_document(location.file));
        let line = document.get_line_number(location.span.start) + 1;
        Excerpt::new(file.display().to_string(), document.text(), location.span.range(), line)
    };
    let related = diagnostic.related.iter().map(|related| {
        let Excerpt { file, line, column, .. } = build_excerpt(related.location);
        format!("{file}:{line}:{column}: {}", related.message)
    });
    Diagnostic {
        severity: diagnostic.severity,
        code: diagnostic.code.into(),
        message: diagnostic.message.clone(),
        excerpt: build_excerpt(diagnostic.location),
        notes: related.collect(),
        help: diagnostic.fixes.first().map(|fix| fix.title.clone()),
    }
}

pub fn to_json(diagnostics: &[Diagnostic]) -> Value {
    let to_entry = |Diagnostic { severity, code, message, excerpt, .. }: &Diagnostic| {
        let Excerpt { file, line, column, .. } = excerpt;
        json!({ "file": file, "line": line, "column": column, "severity": severity, "code": code, "message": message })
    };
    diagnostics.iter().map(to_entry).collect()
}

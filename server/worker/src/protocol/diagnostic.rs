//! Source locations and diagnostics, as they appear in responses.

use std::fmt;
use std::ops::Range;

pub use las_ide::Severity;
use las_syntax::Span;
use las_task::{LoadedTask, Origin};
use serde::{Deserialize, Serialize};

/// The location of a statement.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceLocation {
    pub file: String,
    /// 1-based.
    pub line: u32,
    /// Byte offsets in the file's text as UTF-8, without a byte-order mark.
    pub bytes: Range<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: String,
    pub message: String,
    pub excerpt: Excerpt,
    /// Notes on related locations.
    pub notes: Vec<String>,
    /// The title of the quick fix.
    pub help: Option<String>,
}

/// A source range, with enough of its first line to display a snippet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub file: String,
    /// 1-based.
    pub line: u32,
    /// 1-based, in characters.
    pub column: u32,
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Diagnostic {
    pub fn from_error(loaded: &LoadedTask, error: &las_task::TaskError) -> Diagnostic {
        let statement_error = &error.error;
        Diagnostic {
            severity: Severity::Error,
            code: statement_error.code.name.into(),
            message: statement_error.message.clone(),
            excerpt: Excerpt::in_statement(loaded, error.origin, statement_error.span),
            notes: Vec::new(),
            help: statement_error.fix.as_ref().map(|fix| fix.title.clone()),
        }
    }
}

impl Excerpt {
    pub fn in_statement(loaded: &LoadedTask, origin: Origin, span: Span) -> Excerpt {
        let file = &loaded.files[origin.file as usize];
        let range = span.shift_by(origin.span.start).range();
        Excerpt::new(
            file.path.display().to_string(),
            &file.text,
            range,
            file.compute_line_number(origin, span.start),
        )
    }

    /// `line` is the line number of `range.start`.
    pub fn new(file: String, text: &str, range: Range<usize>, line: u32) -> Excerpt {
        // Generated files have lines of megabytes.
        const MAX_WIDTH: usize = 200;
        let truncate = |start: usize| &text[start..text.floor_char_boundary(start + MAX_WIDTH)];
        let get_first_line =
            |text: &str| text.split(['\n', '\r']).next().unwrap_or_default().to_owned();
        let start = memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..range.start])
            .map_or(0, |index| index + 1);
        let before = &text[start..range.start];
        let mut marked = get_first_line(truncate(range.start));
        let after = marked.split_off(range.len().min(marked.len()));
        Excerpt {
            file,
            line,
            column: before.chars().count() as u32 + 1,
            before: before[before.ceil_char_boundary(before.len().saturating_sub(MAX_WIDTH))..]
                .to_owned(),
            marked,
            after,
        }
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Excerpt { file, line, column, .. } = &self.excerpt;
        write!(formatter, "{file}:{line}:{column}: {}", self.message)
    }
}

//! Comments that suppress diagnostics.

use las_syntax::Span;

use super::{EntryKind, StatementRef};

/// A comment of the form `%! allow: code…` or `%! allow-file: code…`.
pub(crate) struct Suppression<'a> {
    comment: &'a str,
    codes: &'a str,
    is_file_wide: bool,
}

impl<'a> Suppression<'a> {
    pub fn from_comment(comment: &'a str) -> Option<Suppression<'a>> {
        let (key, codes) = comment.strip_prefix("%!")?.split_once(':')?;
        let is_file_wide = match key.trim() {
            "allow" => false,
            "allow-file" => true,
            _ => return None,
        };
        Some(Suppression { comment, codes, is_file_wide })
    }

    pub fn iter_codes(&self) -> impl Iterator<Item = (&'a str, Span)> {
        let comment = self.comment;
        self.codes.split([' ', '\t', '\r', ',']).filter(|code| !code.is_empty()).map(move |code| {
            let start = code.as_ptr() as usize - comment.as_ptr() as usize;
            (code, Span::new(start..start + code.len()))
        })
    }

    /// Returns the index of the statement that precedes `comment` on its line, or else of the next
    /// statement. Returns `None` for a file-wide suppression.
    pub fn find_target(&self, comment: StatementRef) -> Option<usize> {
        if self.is_file_wide {
            return None;
        }
        if comment.shares_line_with_previous() {
            return Some(comment.index - 1);
        }
        let later = &comment.document.entries()[comment.index..];
        Some(comment.index + later.iter().take_while(|it| it.kind == EntryKind::Comment).count())
    }
}

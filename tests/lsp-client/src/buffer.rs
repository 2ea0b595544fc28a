//! The client's copy of a document. Lines end in LF or CRLF, and columns count UTF-16 units.

use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};
use tower_lsp_server::ls_types::Uri;

pub struct Buffer {
    pub uri: String,
    pub version: i64,
    pub text: String,
}

pub fn to_uri(path: &Path) -> String {
    Uri::from_file_path(path).expect("the path is absolute").to_string()
}

impl Buffer {
    pub fn new(uri: impl Into<String>, text: impl Into<String>) -> Buffer {
        Buffer { uri: uri.into(), version: 1, text: text.into() }
    }

    /// The parameters of a request about the whole document.
    pub fn build_document_params(&self) -> Value {
        json!({ "textDocument": { "uri": self.uri } })
    }

    /// The parameters of a request about a byte offset.
    pub fn build_position_params(&self, offset: usize) -> Value {
        json!({ "textDocument": { "uri": self.uri }, "position": self.to_lsp_position(offset) })
    }

    /// Returns parameters that are valid for each of the [`crate::REQUESTS`].
    pub fn build_generic_params(&self, offset: usize, range: Range<usize>) -> Value {
        json!({
            "textDocument": { "uri": self.uri },
            "position": self.to_lsp_position(offset),
            "positions": [self.to_lsp_position(offset)],
            "range": self.to_lsp_range(range),
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
            "options": { "tabSize": 2, "insertSpaces": true },
            "newName": "renamed",
        })
    }

    pub fn to_lsp_range(&self, range: Range<usize>) -> Value {
        json!({ "start": self.to_lsp_position(range.start), "end": self.to_lsp_position(range.end) })
    }

    /// Replaces a range of bytes, and returns the parameters of `didChange`.
    pub fn replace_range(&mut self, range: Range<usize>, text: &str) -> Value {
        let change = json!({ "range": self.to_lsp_range(range.clone()), "text": text });
        self.text.replace_range(range, text);
        self.build_change_params(change)
    }

    /// Applies a server's `TextEdit`s, and returns the parameters of a `didChange` with the whole
    /// text.
    pub fn apply_edits(&mut self, edits: &Value) -> Value {
        let line_starts: Vec<usize> = [0]
            .into_iter()
            .chain(self.text.match_indices('\n').map(|(index, _)| index + 1))
            .collect();
        let to_offset = |position: &Value| {
            let get_number =
                |key: &str| position[key].as_u64().expect("a position has numbers") as usize;
            let (start, mut units) = (line_starts[get_number("line")], get_number("character"));
            let before = self.text[start..].chars().take_while(|it| {
                units.checked_sub(it.len_utf16()).map(|remaining| units = remaining).is_some()
            });
            start + before.map(char::len_utf8).sum::<usize>()
        };
        let to_byte_edit = |edit: &'_ Value| {
            (
                to_offset(&edit["range"]["start"]),
                to_offset(&edit["range"]["end"]),
                edit["newText"].clone(),
            )
        };
        let mut edits: Vec<_> = edits.as_array().into_iter().flatten().map(to_byte_edit).collect();
        edits.sort_by_key(|&(start, end, _)| (start, end));
        let (mut text, mut copied_end) = (String::new(), 0);
        for (start, end, new) in edits {
            text.extend([&self.text[copied_end..start], new.as_str().unwrap_or_default()]);
            copied_end = end;
        }
        self.text = text + &self.text[copied_end..];
        self.build_change_params(json!({ "text": self.text }))
    }

    fn build_change_params(&mut self, change: Value) -> Value {
        self.version += 1;
        json!({ "textDocument": { "uri": self.uri, "version": self.version }, "contentChanges": [change] })
    }

    fn to_lsp_position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let line = before.rsplit('\n').next().unwrap_or_default();
        json!({ "line": before.bytes().filter(|byte| *byte == b'\n').count(), "character": line.encode_utf16().count() })
    }
}

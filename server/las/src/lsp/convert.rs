//! Conversions between LSP types and the offsets and plain structs of `las-ide`.

use std::path::PathBuf;

use las_ide::{self as ide, CompletionKind, FileId, Highlight, OutlineKind, Severity};
use las_syntax::Span;
use serde_json::json;
use tower_lsp_server::ls_types::*;

use super::GlobalState;

pub const TOKEN_TYPES: [&str; 5] = ["function", "macro", "property", "type", "enumMember"];
pub const TOKEN_MODIFIERS: [&str; 2] = ["definition", "learned"];
/// Each edit takes kilobytes to serialize, and editors apply edits one at a time.
const MAX_EDITS: usize = 10_000;

/// Returns `None` for a URI whose scheme is not `file`, such as an untitled buffer or a Git
/// revision.
pub fn to_file_path(uri: &Uri) -> Option<PathBuf> {
    let is_file = uri.scheme().as_str().eq_ignore_ascii_case("file");
    uri.to_file_path().filter(|_| is_file).map(PathBuf::from)
}

/// Conversions from LSP types.
impl GlobalState {
    pub fn get_file_id(&self, document: &TextDocumentIdentifier) -> Option<FileId> {
        self.files_by_uri.get(&document.uri).copied()
    }

    pub fn to_file_offset(&self, parameters: &TextDocumentPositionParams) -> Option<(FileId, u32)> {
        let file = self.get_file_id(&parameters.text_document)?;
        Some((file, self.to_offset(file, parameters.position)))
    }

    pub fn to_offset(&self, file: FileId, position: Position) -> u32 {
        self.to_span(file, Range::new(position, position)).start
    }

    pub fn to_span(&self, file: FileId, range: Range) -> Span {
        self.to_span_in(self.workspace.get_document(file), range)
    }

    pub fn to_span_in(&self, lines: &ide::LineIndex, range: Range) -> Span {
        let [start, end] = [range.start, range.end].map(|Position { line, character }| {
            lines.to_offset(ide::Position { line, column: character }, self.capabilities.encoding())
        });
        Span { start: start.min(end), end: start.max(end) }
    }

    pub fn get_file_span(&self, file: FileId) -> Span {
        Span::new(0..self.workspace.get_document(file).text().len())
    }
}

/// Conversions to LSP types.
impl GlobalState {
    pub fn get_uri(&self, file: FileId) -> Option<Uri> {
        match self.open_documents.get(&file) {
            Some(open) => Some(open.uri.clone()),
            None if self.workspace.contains(file) => {
                Uri::from_file_path(self.workspace.get_canonical_path(file))
            }
            None => None,
        }
    }

    /// `None` for a file that is not open.
    pub fn get_version(&self, file: FileId) -> Option<i32> {
        self.open_documents.get(&file).map(|open| open.version)
    }

    pub fn to_position(&self, file: FileId, offset: u32) -> Position {
        let position =
            self.workspace.get_document(file).to_position(offset, self.capabilities.encoding());
        Position::new(position.line, position.column)
    }

    pub fn to_range(&self, file: FileId, span: Span) -> Range {
        Range::new(self.to_position(file, span.start), self.to_position(file, span.end))
    }

    pub fn to_location(&self, location: ide::Location) -> Option<Location> {
        Some(Location::new(
            self.get_uri(location.file)?,
            self.to_range(location.file, location.span),
        ))
    }

    /// Converts the sorted `edits` of one file. If `total`, the edit count of all files, exceeds
    /// `MAX_EDITS`, adjacent edits are merged.
    pub fn to_text_edits(&self, file: FileId, edits: &[ide::Edit], total: usize) -> Vec<TextEdit> {
        let old = self.workspace.get_document(file).text();
        let merge_edits = |chunk: &[ide::Edit]| {
            let (mut span, mut text) = (chunk[0].location.span, chunk[0].text.clone());
            for ide::Edit { location, text: new } in &chunk[1..] {
                text.extend([&old[span.end as usize..location.span.start as usize], new]);
                span.end = location.span.end;
            }
            TextEdit::new(self.to_range(file, span), text)
        };
        edits.chunks(total.div_ceil(MAX_EDITS).max(1)).map(merge_edits).collect()
    }

    /// Includes document versions if the client supports them, so that the edit is not applied to
    /// newer text.
    pub fn to_workspace_edit(&self, mut edits: Vec<ide::Edit>) -> WorkspaceEdit {
        edits.sort_by_key(|edit| edit.location);
        let by_file = edits.chunk_by(|left, right| left.location.file == right.location.file);
        let edits_by_uri = by_file.filter_map(|file_edits| {
            let file = file_edits[0].location.file;
            Some((file, self.get_uri(file)?, self.to_text_edits(file, file_edits, edits.len())))
        });
        if !self.capabilities.has_versioned_edits {
            return WorkspaceEdit::new(edits_by_uri.map(|(_, uri, edits)| (uri, edits)).collect());
        }
        let changes = edits_by_uri.map(|(file, uri, edits)| TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier {
                uri,
                version: self.get_version(file),
            },
            edits: edits.into_iter().map(OneOf::Left).collect(),
        });
        let document_changes = Some(DocumentChanges::Edits(changes.collect()));
        WorkspaceEdit { document_changes, ..WorkspaceEdit::default() }
    }

    pub fn to_diagnostic(&self, diagnostic: &ide::Diagnostic) -> Diagnostic {
        let related = diagnostic.related.iter().filter_map(|related| {
            Some(DiagnosticRelatedInformation {
                location: self.to_location(related.location)?,
                message: related.message.clone(),
            })
        });
        let has_related =
            self.capabilities.has_related_information && !diagnostic.related.is_empty();
        Diagnostic {
            range: self.to_range(diagnostic.location.file, diagnostic.location.span),
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Info => DiagnosticSeverity::INFORMATION,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(diagnostic.code.into())),
            source: Some("las".into()),
            message: diagnostic.message.clone(),
            related_information: has_related.then(|| related.collect()),
            ..Diagnostic::default()
        }
    }

    pub fn to_completion_item(&self, completion: ide::Completion, range: Range) -> CompletionItem {
        let snippet = completion.snippet.filter(|_| self.capabilities.has_snippets);
        CompletionItem {
            label: completion.label,
            kind: Some(match completion.kind {
                CompletionKind::Keyword => CompletionItemKind::KEYWORD,
                CompletionKind::Predicate => CompletionItemKind::FUNCTION,
                CompletionKind::Constant => CompletionItemKind::VALUE,
                CompletionKind::Variable => CompletionItemKind::VARIABLE,
                CompletionKind::Type => CompletionItemKind::CLASS,
                CompletionKind::Id => CompletionItemKind::REFERENCE,
            }),
            detail: Some(completion.detail.into()),
            filter_text: Some(completion.insert_text.clone()),
            insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
            text_edit: Some(TextEdit::new(range, snippet.unwrap_or(completion.insert_text)).into()),
            ..CompletionItem::default()
        }
    }

    pub fn encode_tokens(&self, file: FileId, tokens: Vec<ide::SemanticToken>) -> SemanticTokens {
        let mut last = Position::default();
        let data = tokens.into_iter().map(|token| {
            let Range { start, end } = self.to_range(file, token.span);
            let previous = std::mem::replace(&mut last, start);
            let is_learned = token.highlight == Highlight::LearnedPredicate;
            SemanticToken {
                delta_line: start.line - previous.line,
                delta_start: start.character
                    - if start.line == previous.line { previous.character } else { 0 },
                length: end.character - start.character,
                token_type: match token.highlight {
                    Highlight::BackgroundPredicate => 0,
                    Highlight::LearnedPredicate => 1,
                    Highlight::BiasPredicate => 2,
                    Highlight::Type => 3,
                    Highlight::Id => 4,
                },
                token_modifiers_bitset: u32::from(token.is_definition) | u32::from(is_learned) << 1,
            }
        });
        SemanticTokens { result_id: None, data: data.collect() }
    }

    pub fn to_document_symbols(&self, outline: Vec<ide::OutlineEntry>) -> Vec<DocumentSymbol> {
        let default_symbol: DocumentSymbol = create_default_symbol();
        let symbols = outline.into_iter().map(|entry| DocumentSymbol {
            name: entry.name,
            detail: Some(entry.detail),
            kind: to_symbol_kind(entry.kind),
            range: self.to_range(entry.location.file, entry.location.span),
            selection_range: self.to_range(entry.location.file, entry.selection_span),
            ..default_symbol.clone()
        });
        symbols.collect()
    }

    pub fn to_flat_symbols(&self, outline: Vec<ide::OutlineEntry>) -> Vec<SymbolInformation> {
        let default_symbol: SymbolInformation = create_default_symbol();
        let symbols = outline.into_iter().filter_map(|entry| {
            Some(SymbolInformation {
                name: entry.name,
                kind: to_symbol_kind(entry.kind),
                location: self.to_location(entry.location)?,
                ..default_symbol.clone()
            })
        });
        symbols.collect()
    }
}

/// As with completions, uses only the kinds that every client supports.
fn to_symbol_kind(kind: OutlineKind) -> SymbolKind {
    match kind {
        OutlineKind::Predicate => SymbolKind::FUNCTION,
        OutlineKind::Mode => SymbolKind::INTERFACE,
        OutlineKind::Type => SymbolKind::ENUM,
        OutlineKind::Example => SymbolKind::CONSTANT,
        OutlineKind::Other => SymbolKind::STRING,
    }
}

/// Creates a default symbol by deserialization, since a struct literal would name a deprecated
/// field.
fn create_default_symbol<T: serde::de::DeserializeOwned>() -> T {
    let range = Range::default();
    let location = json!({ "uri": "file:///", "range": range });
    let fields = json!({ "name": "", "kind": 1, "range": range, "selectionRange": range, "location": location });
    serde_json::from_value(fields).expect("these are the fields of both kinds of symbol")
}

//! Requests that `las-ide` handles. Each returns `None` for a document that is not open.

use las_ide::FileId;
use las_syntax::{Span, format_thousands};
use rustc_hash::FxHashSet;
use tower_lsp_server::ls_types::*;

use crate::lsp::GlobalState;

/// Above this file size, only the visible range gets semantic tokens, because an editor requests
/// the whole file after every edit.
const MAX_FULL_HIGHLIGHT_BYTES: u32 = 256 * 1024;
/// Each reference takes kilobytes to serialize, and one row in the editor.
const MAX_REFERENCES: usize = 10_000;
/// Selection ranges nest, and some editors reject JSON that is more than 128 levels deep.
const MAX_SELECTION_DEPTH: usize = 100;
const MAX_FOLDING_RANGES: u64 = 5000;

impl GlobalState {
    pub fn hover(&self, parameters: HoverParams) -> Option<Hover> {
        let (file, offset) = self.to_file_offset(&parameters.text_document_position_params)?;
        let mut hover = self.workspace.get_analysis(file).compute_hover(
            file,
            offset,
            &self.get_task(file).preview.locate_modes(&self.workspace),
        )?;
        hover.markdown.extend(
            self.describe_rules_at(file, offset)
                .map(|rule_summaries| format!("\n\n{rule_summaries}")),
        );
        let (kind, value) = match self.capabilities.has_markdown {
            true => (MarkupKind::Markdown, hover.markdown),
            false => (MarkupKind::PlainText, las_ide::to_plain_text(&hover.markdown)),
        };
        let contents = HoverContents::Markup(MarkupContent { kind, value });
        Some(Hover { contents, range: Some(self.to_range(file, hover.span)) })
    }

    pub fn completion(&self, parameters: CompletionParams) -> Option<CompletionResponse> {
        let (file, offset) = self.to_file_offset(&parameters.text_document_position)?;
        let completions = self.workspace.get_analysis(file).compute_completions(file, offset);
        let range = self.to_range(file, completions.span);
        let items = completions
            .items
            .into_iter()
            .map(|item| self.to_completion_item(item, range))
            .collect();
        Some(CompletionList { is_incomplete: completions.is_incomplete, items }.into())
    }

    pub fn signature_help(&self, parameters: SignatureHelpParams) -> Option<SignatureHelp> {
        let (file, offset) = self.to_file_offset(&parameters.text_document_position_params)?;
        let help = self.workspace.get_analysis(file).compute_signature_help(file, offset)?;
        let to_documentation =
            |text: &str| (!text.is_empty()).then(|| Documentation::String(text.into()));
        let names: Vec<&str> = help.parameters.iter().map(|(name, _)| name.as_str()).collect();
        let mut start = help.name.len() as u32 + 1;
        let parameters = help.parameters.iter().map(|(name, description)| {
            // Uses offsets, because parameters are named after their types and two may have the
            // same name.
            let label = ParameterLabel::LabelOffsets([start, start + name.len() as u32]);
            start += (name.len() + ", ".len()) as u32;
            let label = if self.capabilities.has_label_offsets {
                label
            } else {
                ParameterLabel::Simple(name.clone())
            };
            ParameterInformation { label, documentation: to_documentation(description) }
        });
        let signature = SignatureInformation {
            label: format!("{}({})", help.name, names.join(", ")),
            documentation: to_documentation(help.description),
            parameters: Some(parameters.collect()),
            active_parameter: None,
        };
        Some(SignatureHelp {
            signatures: vec![signature],
            active_signature: Some(0),
            active_parameter: Some(help.active_parameter as u32),
        })
    }

    pub fn goto_definition(
        &self,
        parameters: GotoDefinitionParams,
    ) -> Option<GotoDefinitionResponse> {
        let (file, offset) = self.to_file_offset(&parameters.text_document_position_params)?;
        let definitions = self.workspace.get_analysis(file).find_definitions(file, offset);
        Some(GotoDefinitionResponse::Array(
            definitions.into_iter().filter_map(|it| self.to_location(it)).collect(),
        ))
    }

    pub fn references(&self, parameters: ReferenceParams) -> Option<Vec<Location>> {
        let (file, offset) = self.to_file_offset(&parameters.text_document_position)?;
        let mut references = self.workspace.get_analysis(file).find_references(file, offset);
        references.retain(|it| parameters.context.include_declaration || !it.is_definition);
        if references.len() > MAX_REFERENCES {
            let [shown_count, total_count] =
                [MAX_REFERENCES, references.len()].map(format_thousands);
            self.client.show_message(
                MessageType::INFO,
                format!("Showing the first {shown_count} of {total_count} references."),
            );
        }
        Some(
            references
                .iter()
                .take(MAX_REFERENCES)
                .filter_map(|it| self.to_location(it.location))
                .collect(),
        )
    }

    pub fn document_highlight(
        &self,
        parameters: DocumentHighlightParams,
    ) -> Option<Vec<DocumentHighlight>> {
        let (file, offset) = self.to_file_offset(&parameters.text_document_position_params)?;
        let highlights =
            self.workspace.get_analysis(file).find_highlights(file, offset).into_iter().map(|it| {
                let kind = if it.is_definition {
                    DocumentHighlightKind::WRITE
                } else {
                    DocumentHighlightKind::READ
                };
                DocumentHighlight { range: self.to_range(file, it.location.span), kind: Some(kind) }
            });
        Some(highlights.collect())
    }

    pub fn document_symbol(
        &self,
        parameters: DocumentSymbolParams,
    ) -> Option<DocumentSymbolResponse> {
        let file = self.get_file_id(&parameters.text_document)?;
        let outline = self.workspace.get_analysis(file).compute_outline(file);
        Some(match self.capabilities.has_nested_symbols {
            true => DocumentSymbolResponse::Nested(self.to_document_symbols(outline)),
            false => DocumentSymbolResponse::Flat(self.to_flat_symbols(outline)),
        })
    }

    pub fn symbol(&self, parameters: WorkspaceSymbolParams) -> Option<WorkspaceSymbolResponse> {
        let found = self
            .tasks
            .keys()
            .flat_map(|&root| self.workspace.get_analysis(root).search_symbols(&parameters.query));
        // Tasks may share a file.
        let mut seen = FxHashSet::default();
        let found = found.filter(|symbol| seen.insert(symbol.location));
        Some(WorkspaceSymbolResponse::Flat(self.to_flat_symbols(found.collect())))
    }

    pub fn document_link(&self, parameters: DocumentLinkParams) -> Option<Vec<DocumentLink>> {
        let file = self.get_file_id(&parameters.text_document)?;
        let mut links: Vec<_> = self.workspace.iter_includes(file).collect();
        // A glob pattern links to its first match.
        links.dedup_by_key(|(span, _)| *span);
        let to_link = |(span, target)| DocumentLink {
            range: self.to_range(file, span),
            target: self.get_uri(target),
            tooltip: None,
            data: None,
        };
        Some(links.into_iter().map(to_link).collect())
    }

    pub fn folding_range(&self, parameters: FoldingRangeParams) -> Option<Vec<FoldingRange>> {
        let file = self.get_file_id(&parameters.text_document)?;
        let analysis = self.workspace.get_analysis(file);
        let folds = analysis
            .iter_folding_ranges(file)
            .take(self.capabilities.folding_range_limit.unwrap_or(MAX_FOLDING_RANGES) as usize);
        let folds = folds.map(|fold| FoldingRange {
            start_line: fold.first_line,
            end_line: fold.last_line,
            kind: fold.is_comment.then_some(FoldingRangeKind::Comment),
            ..FoldingRange::default()
        });
        Some(folds.collect())
    }

    pub fn selection_range(&self, parameters: SelectionRangeParams) -> Option<Vec<SelectionRange>> {
        let file = self.get_file_id(&parameters.text_document)?;
        let analysis = self.workspace.get_analysis(file);
        let build_selection_range = |position| {
            let outermost = SelectionRange {
                range: self.to_range(file, self.get_file_span(file)),
                parent: None,
            };
            let spans = analysis.compute_selection_ranges(file, self.to_offset(file, position));
            spans.into_iter().take(MAX_SELECTION_DEPTH).rfold(outermost, |parent, span| {
                SelectionRange { range: self.to_range(file, span), parent: Some(Box::new(parent)) }
            })
        };
        Some(parameters.positions.into_iter().map(build_selection_range).collect())
    }

    pub fn semantic_tokens_full(
        &self,
        parameters: SemanticTokensParams,
    ) -> Option<SemanticTokensResult> {
        let file = self.get_file_id(&parameters.text_document)?;
        let file_span = Some(self.get_file_span(file))
            .filter(|file_span| file_span.end <= MAX_FULL_HIGHLIGHT_BYTES)?;
        Some(self.compute_semantic_tokens(file, file_span).into())
    }

    pub fn semantic_tokens_range(
        &self,
        parameters: SemanticTokensRangeParams,
    ) -> Option<SemanticTokensRangeResult> {
        let file = self.get_file_id(&parameters.text_document)?;
        Some(self.compute_semantic_tokens(file, self.to_span(file, parameters.range)).into())
    }

    fn compute_semantic_tokens(&self, file: FileId, span: Span) -> SemanticTokens {
        self.encode_tokens(
            file,
            self.workspace.get_analysis(file).compute_semantic_tokens(file, span),
        )
    }

    pub fn inlay_hint(&self, parameters: InlayHintParams) -> Option<Vec<InlayHint>> {
        let file = self.get_file_id(&parameters.text_document)?;
        let span = self.to_span(file, parameters.range);
        let build_hint = |offset, label: String, kind: Option<InlayHintKind>| InlayHint {
            position: self.to_position(file, offset),
            label: label.into(),
            kind,
            text_edits: None,
            tooltip: None,
            padding_left: Some(kind.is_none()),
            padding_right: Some(kind.is_some()),
            data: None,
        };
        let names = self.workspace.get_analysis(file).compute_inlay_hints(file, span).into_iter();
        let names =
            names.map(|it| build_hint(it.offset, it.label.into(), Some(InlayHintKind::PARAMETER)));
        let rules = self
            .build_rule_labels(file)
            .into_iter()
            .filter(|(rule_span, _)| span.start <= rule_span.end && rule_span.end <= span.end);
        Some(
            names
                .chain(rules.map(|(rule_span, label)| build_hint(rule_span.end, label, None)))
                .collect(),
        )
    }

    pub fn formatting(&self, parameters: DocumentFormattingParams) -> Option<Vec<TextEdit>> {
        let file = self.get_file_id(&parameters.text_document)?;
        Some(self.format_span(file, self.get_file_span(file)))
    }

    pub fn range_formatting(
        &self,
        parameters: DocumentRangeFormattingParams,
    ) -> Option<Vec<TextEdit>> {
        let file = self.get_file_id(&parameters.text_document)?;
        Some(self.format_span(file, self.to_span(file, parameters.range)))
    }

    fn format_span(&self, file: FileId, span: Span) -> Vec<TextEdit> {
        let edits = self.workspace.get_analysis(file).format_range(file, span);
        self.to_text_edits(file, &edits, edits.len())
    }
}

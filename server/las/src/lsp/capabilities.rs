//! Client and server capabilities. Every client capability is optional.

use las_ide::Encoding;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{InitializeParams, ServerCapabilities};

use super::convert::{TOKEN_MODIFIERS, TOKEN_TYPES};
use super::handlers::commands;

#[derive(Default)]
pub struct ClientCapabilities {
    pub has_utf8_positions: bool,
    pub has_markdown: bool,
    pub has_snippets: bool,
    pub has_label_offsets: bool,
    pub has_action_literals: bool,
    pub has_preferred_actions: bool,
    pub has_prepare_rename: bool,
    pub has_versioned_edits: bool,
    pub has_nested_symbols: bool,
    pub has_related_information: bool,
    pub has_progress: bool,
    pub has_apply_edit: bool,
    pub has_show_document: bool,
    pub has_configuration: bool,
    pub has_file_watching: bool,
    pub has_code_lens_refresh: bool,
    pub has_inlay_hint_refresh: bool,
    pub has_semantic_tokens_refresh: bool,
    pub folding_range_limit: Option<u64>,
    pub renders_decorations: bool,
    pub renders_preview: bool,
    pub syncs_files: bool,
}

impl ClientCapabilities {
    pub fn new(parameters: &InitializeParams) -> ClientCapabilities {
        let client =
            json!({ "can": parameters.capabilities, "options": parameters.initialization_options });
        let get_value = |path: &str| client.pointer(path).unwrap_or(&Value::Null);
        let is_enabled = |path| get_value(path) == true;
        let contains_item = |path, item: &str| {
            get_value(path).as_array().is_some_and(|items| items.iter().any(|it| it == item))
        };
        ClientCapabilities {
            has_utf8_positions: contains_item("/can/general/positionEncodings", "utf-8"),
            has_markdown: get_value("/can/textDocument/hover/contentFormat/0") == "markdown",
            has_snippets: is_enabled("/can/textDocument/completion/completionItem/snippetSupport"),
            has_label_offsets: is_enabled(
                "/can/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            has_action_literals: get_value("/can/textDocument/codeAction/codeActionLiteralSupport")
                .is_object(),
            has_preferred_actions: is_enabled("/can/textDocument/codeAction/isPreferredSupport"),
            has_prepare_rename: is_enabled("/can/textDocument/rename/prepareSupport"),
            has_versioned_edits: is_enabled("/can/workspace/workspaceEdit/documentChanges"),
            has_nested_symbols: is_enabled(
                "/can/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
            ),
            has_related_information: is_enabled(
                "/can/textDocument/publishDiagnostics/relatedInformation",
            ),
            has_progress: is_enabled("/can/window/workDoneProgress"),
            has_apply_edit: is_enabled("/can/workspace/applyEdit"),
            has_show_document: is_enabled("/can/window/showDocument/support"),
            has_configuration: is_enabled("/can/workspace/configuration"),
            has_file_watching: is_enabled(
                "/can/workspace/didChangeWatchedFiles/dynamicRegistration",
            ),
            has_code_lens_refresh: is_enabled("/can/workspace/codeLens/refreshSupport"),
            has_inlay_hint_refresh: is_enabled("/can/workspace/inlayHint/refreshSupport"),
            has_semantic_tokens_refresh: is_enabled("/can/workspace/semanticTokens/refreshSupport"),
            folding_range_limit: get_value("/can/textDocument/foldingRange/rangeLimit").as_u64(),
            renders_decorations: is_enabled("/options/drawsMarks"),
            renders_preview: is_enabled("/options/drawsPreview"),
            syncs_files: is_enabled("/options/syncsFiles"),
        }
    }

    pub fn encoding(&self) -> Encoding {
        if self.has_utf8_positions { Encoding::Utf8 } else { Encoding::Utf16 }
    }

    pub fn build_server_capabilities(&self) -> ServerCapabilities {
        // A client without the capability accepts only `true`.
        let select_options =
            |is_supported, options| if is_supported { options } else { json!(true) };
        let action_kinds = json!({ "codeActionKinds": ["quickfix", "refactor.rewrite", "source"] });
        let capabilities = json!({
            "positionEncoding": if self.has_utf8_positions { "utf-8" } else { "utf-16" },
            "textDocumentSync": { "openClose": true, "change": 2, "save": true },
            "hoverProvider": true,
            "completionProvider": { "triggerCharacters": ["#", "("] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": select_options(self.has_prepare_rename, json!({ "prepareProvider": true })),
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "documentLinkProvider": {},
            "foldingRangeProvider": true,
            "selectionRangeProvider": true,
            "semanticTokensProvider": {
                "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
                "full": true,
                "range": true,
            },
            "inlayHintProvider": true,
            "documentFormattingProvider": true,
            "documentRangeFormattingProvider": true,
            "codeActionProvider": select_options(self.has_action_literals, action_kinds),
            "codeLensProvider": {},
            "executeCommandProvider": { "commands": commands::ALL },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        serde_json::from_value(capabilities).expect("these are the protocol's names")
    }
}

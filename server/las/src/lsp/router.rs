//! The LSP methods. Each posts its message to the actor before its first `await`, which preserves
//! message order.

use std::collections::BTreeSet;

use serde_json::Value;
use tower_lsp_server::LanguageServer;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use super::extensions::FilesSyncedParams;
use super::main_loop::Actor;

pub struct Router(pub Actor);

/// Requests that are handled by the `GlobalState` method of the same name.
macro_rules! requests {
    ($($method:ident($parameters:ty) -> $response:ty;)*) => {$(
        async fn $method(&self, parameters: $parameters) -> Result<Option<$response>> {
            self.0.send_request(move |state| state.$method(parameters)).await
        }
    )*};
}

macro_rules! notifications {
    ($($method:ident($parameters:ty);)*) => {$(
        async fn $method(&self, parameters: $parameters) {
            self.0.post_message(move |state| state.$method(parameters));
        }
    )*};
}

impl LanguageServer for Router {
    async fn initialize(&self, parameters: InitializeParams) -> Result<InitializeResult> {
        self.0.send_request(move |state| state.initialize(parameters)).await
    }

    async fn initialized(&self, _: InitializedParams) {
        self.0.post_message(|state| state.initialized());
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.send_request(|state| state.shut_down()).await
    }

    notifications! {
        did_open(DidOpenTextDocumentParams);
        did_change(DidChangeTextDocumentParams);
        did_save(DidSaveTextDocumentParams);
        did_close(DidCloseTextDocumentParams);
        did_change_configuration(DidChangeConfigurationParams);
        did_change_workspace_folders(DidChangeWorkspaceFoldersParams);
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.0.post_message(|state| state.reload_from_disk());
    }

    requests! {
        hover(HoverParams) -> Hover;
        completion(CompletionParams) -> CompletionResponse;
        signature_help(SignatureHelpParams) -> SignatureHelp;
        goto_definition(GotoDefinitionParams) -> GotoDefinitionResponse;
        references(ReferenceParams) -> Vec<Location>;
        document_highlight(DocumentHighlightParams) -> Vec<DocumentHighlight>;
        document_symbol(DocumentSymbolParams) -> DocumentSymbolResponse;
        symbol(WorkspaceSymbolParams) -> WorkspaceSymbolResponse;
        document_link(DocumentLinkParams) -> Vec<DocumentLink>;
        folding_range(FoldingRangeParams) -> Vec<FoldingRange>;
        selection_range(SelectionRangeParams) -> Vec<SelectionRange>;
        semantic_tokens_full(SemanticTokensParams) -> SemanticTokensResult;
        semantic_tokens_range(SemanticTokensRangeParams) -> SemanticTokensRangeResult;
        inlay_hint(InlayHintParams) -> Vec<InlayHint>;
        formatting(DocumentFormattingParams) -> Vec<TextEdit>;
        range_formatting(DocumentRangeFormattingParams) -> Vec<TextEdit>;
        code_lens(CodeLensParams) -> Vec<CodeLens>;
    }

    async fn code_action(
        &self,
        parameters: CodeActionParams,
    ) -> Result<Option<CodeActionResponse>> {
        self.0.request_deferred(move |state, reply| state.code_action(parameters, reply)).await
    }

    async fn prepare_rename(
        &self,
        parameters: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.0
            .request_deferred(move |state, reply| {
                reply.send_response(state.prepare_rename(parameters).transpose())
            })
            .await
    }

    async fn rename(&self, parameters: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.0
            .request_deferred(move |state, reply| state.rename(parameters, BTreeSet::new(), reply))
            .await
    }

    async fn execute_command(&self, parameters: ExecuteCommandParams) -> Result<Option<Value>> {
        self.0
            .request_deferred(move |state, reply| state.execute_command(parameters, reply))
            .await
            .map(Some)
    }
}

impl Router {
    pub async fn did_sync_files(&self, parameters: FilesSyncedParams) {
        self.0.post_message(move |state| state.did_sync_files(parameters));
    }

    pub async fn cancel_progress(&self, parameters: WorkDoneProgressCancelParams) {
        self.0.post_message(move |state| state.cancel_progress(&parameters.token));
    }
}

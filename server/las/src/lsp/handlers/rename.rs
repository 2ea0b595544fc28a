//! Rename, which also edits the closed tasks that share a file with the open one.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tower_lsp_server::ls_types::*;

use crate::lsp::GlobalState;
use crate::lsp::main_loop::Reply;

impl GlobalState {
    pub fn prepare_rename(
        &self,
        parameters: TextDocumentPositionParams,
    ) -> Option<Result<PrepareRenameResponse, String>> {
        let (file, offset) = self.to_file_offset(&parameters)?;
        let name = self.workspace.get_analysis(file).prepare_rename(file, offset);
        Some(name.map(|name| PrepareRenameResponse::Range(self.to_range(file, name.span))))
    }

    /// `paths` are the dependencies of the rename that previous attempts discovered.
    pub fn rename(
        &mut self,
        parameters: RenameParams,
        mut paths: BTreeSet<PathBuf>,
        reply: Reply<Option<WorkspaceEdit>>,
    ) {
        let Some((file, offset)) = self.to_file_offset(&parameters.text_document_position) else {
            return reply.send_response(Ok(None));
        };
        let version = self.get_version(file);
        self.run_after_sync(paths.clone(), move |state| {
            if state.get_version(file) != version {
                return reply.send_response(Err("the document changed during the rename".into()));
            }
            // Edits to a closed file must match its current content on disk.
            state.reload_from_disk();
            let checkpoint = state.workspace.create_checkpoint();
            let rename = state.workspace.rename(file, offset, &parameters.new_name);
            let edit = rename.edits.map(|edits| Some(state.to_workspace_edit(edits)));
            state.workspace.unload_since(&checkpoint);
            paths.extend(rename.paths);
            match state.are_files_listed(&paths) {
                true => reply.send_response(edit),
                false => state.rename(parameters, paths, reply),
            }
        });
    }
}

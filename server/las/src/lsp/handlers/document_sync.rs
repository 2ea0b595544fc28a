//! Synchronizes the workspace with the editor's buffers and the file system.

use std::path::PathBuf;

use las_ide::{FileId, LineIndex, TextChange};
use tower_lsp_server::ls_types::*;

use super::file_sync::PART_LANGUAGE_ID;
use crate::lsp::GlobalState;
use crate::lsp::convert::to_file_path;
use crate::lsp::global_state::OpenDocument;

impl GlobalState {
    pub fn did_open(&mut self, parameters: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, version, text, language_id } = parameters.text_document;
        if language_id == PART_LANGUAGE_ID {
            self.file_sync.part_uris.insert(uri.clone());
        }
        self.open_text(uri, version, &text);
    }

    fn open_text(&mut self, uri: Uri, version: i32, text: &str) {
        if let Some(format) = las_task::detect_foreign_format(text) {
            self.foreign_documents
                .entry(uri.clone())
                .insert_entry(LineIndex::default())
                .get_mut()
                .replace_range(0..0, text);
            return self.report_foreign_format(uri, version, format);
        }
        let (file, change) = self.workspace.open_file(&self.resolve_path(&uri), text);
        self.files_by_uri.insert(uri.clone(), file);
        self.open_documents.insert(file, OpenDocument { uri, version });
        change.inspect(|change| self.update_anchors(file, change));
        self.sync_tasks();
        self.mark_dirty(file);
    }

    pub fn did_change(&mut self, parameters: DidChangeTextDocumentParams) {
        let Some(&file) = self.files_by_uri.get(&parameters.text_document.uri) else {
            return self.change_foreign_document(parameters);
        };
        self.open_documents
            .entry(file)
            .and_modify(|open| open.version = parameters.text_document.version);
        let mut changes_links = false;
        for TextDocumentContentChangeEvent { range, text, .. } in parameters.content_changes {
            let span =
                range.map_or_else(|| self.get_file_span(file), |range| self.to_span(file, range));
            if let Some(change) = self.workspace.edit_file(file, span.range(), &text) {
                self.update_anchors(file, &change);
                changes_links |= change.affects_includes;
            }
        }
        if changes_links { self.mark_all_dirty() } else { self.mark_dirty(file) }
    }

    /// Applies an edit to a foreign document, and opens it as a task if it no longer has a foreign
    /// format.
    fn change_foreign_document(&mut self, parameters: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = parameters.text_document;
        let Some(mut lines) = self.foreign_documents.remove(&uri) else { return };
        for TextDocumentContentChangeEvent { range, text, .. } in parameters.content_changes {
            let full_range = 0..lines.text().len();
            lines.replace_range(
                range.map_or(full_range, |range| self.to_span_in(&lines, range).range()),
                &text,
            );
        }
        self.open_text(uri, version, lines.text());
    }

    pub fn did_save(&mut self, parameters: DidSaveTextDocumentParams) {
        self.reload_from_disk();
        if let Some(file) = self.get_file_id(&parameters.text_document) {
            self.relearn_saved_task(file);
        }
    }

    pub fn did_close(&mut self, parameters: DidCloseTextDocumentParams) {
        let uri = parameters.text_document.uri;
        self.file_sync.part_uris.remove(&uri);
        let Some(file) = self.files_by_uri.remove(&uri) else {
            self.foreign_documents.remove(&uri);
            return self.client.publish_diagnostics(uri, None, Vec::new());
        };
        self.open_documents.remove(&file);
        self.workspace.close_file(file);
        self.dirty_files.insert(file);
        self.reload_from_disk();
    }

    pub fn did_change_workspace_folders(&mut self, parameters: DidChangeWorkspaceFoldersParams) {
        let [added, removed] =
            [parameters.event.added, parameters.event.removed].map(|workspaces| {
                Vec::from_iter(workspaces.iter().filter_map(|it| to_file_path(&it.uri)))
            });
        self.workspace.update_directories(&added, &removed);
        self.reload_from_disk();
    }

    pub fn reread_stale_files(&mut self) {
        if self.workspace.has_stale_files() {
            self.reload_from_disk();
        }
    }

    /// Rereads the files that are not open, and resolves `#include` and `%! with:` again.
    pub fn reload_from_disk(&mut self) {
        let get_task_files = |state: &GlobalState| -> Vec<_> {
            state.workspace.iter_tasks().map(|(root, files)| (root, files.clone())).collect()
        };
        let before = get_task_files(self);
        let changes = self.workspace.refresh_files();
        for (file, change) in &changes {
            self.update_anchors(*file, change);
        }
        let after = get_task_files(self);
        if !changes.is_empty() || after != before {
            self.mark_all_dirty();
        }
        for (root, _) in after.iter().filter(|task| !before.contains(task)) {
            self.record_edit(*root);
            self.task_mut(*root).has_stale_views = true;
        }
    }

    /// Maps the anchors of all worker results in `file` through `change`.
    fn update_anchors(&mut self, file: FileId, change: &TextChange) {
        for task in self.tasks.values_mut() {
            let result_anchors =
                task.last_result.as_mut().map(|result_anchors| &mut result_anchors.anchors);
            for anchors in [
                result_anchors,
                task.jobs.anchors_mut(),
                task.preview.anchors_mut(),
                task.explain_state.anchors_mut(),
            ]
            .into_iter()
            .flatten()
            {
                anchors.apply_change(file, change);
            }
        }
        self.preview_worker
            .anchors_mut()
            .into_iter()
            .for_each(|anchors| anchors.apply_change(file, change));
        self.record_edit(file);
        for (root, files) in self.workspace.iter_tasks().filter(|(_, files)| files.contains(&file))
        {
            let has_other_open_files =
                self.open_documents.keys().any(|open| *open != file && files.contains(open));
            self.tasks.entry(root).and_modify(|task| task.has_stale_views |= has_other_open_files);
        }
    }

    /// A buffer without a file path, or an alias of an open file, uses its URI as its path.
    fn resolve_path(&self, uri: &Uri) -> PathBuf {
        let is_taken = |path: &PathBuf| {
            let open =
                self.workspace.find_file(path).and_then(|file| self.open_documents.get(&file));
            open.is_some_and(|open| open.uri != *uri)
        };
        to_file_path(uri).filter(|path| !is_taken(path)).unwrap_or_else(|| uri.as_str().into())
    }

    /// Publishes a single diagnostic that says that the document is not a learning task.
    fn report_foreign_format(&self, uri: Uri, version: i32, format: &str) {
        let diagnostic = Diagnostic {
            severity: Some(DiagnosticSeverity::INFORMATION),
            code: Some(NumberOrString::String(las_ide::NOT_A_TASK.into())),
            source: Some("las".into()),
            message: format!("this is {format}, not a learning task"),
            ..Diagnostic::default()
        };
        let is_enabled =
            !self.settings.diagnostics.disabled.iter().any(|code| code == las_ide::NOT_A_TASK);
        self.client.publish_diagnostics(
            uri,
            Some(version),
            Vec::from_iter(is_enabled.then_some(diagnostic)),
        );
    }
}

//! Synchronizes all files of each task, of any language id, with a client that has `syncsFiles`.
//!
//! `las/files` lists the files. The client opens those for which it has a buffer, and acknowledges
//! with `las/filesSynced`. That is a notification, so it is handled after those `didOpen`s.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use las_ide::FileId;
use tower_lsp_server::ls_types::Uri;

use crate::lsp::GlobalState;
use crate::lsp::extensions::{FilesNotification, FilesParams, FilesSyncedParams};
use crate::lsp::main_loop::ActorMessage;

/// The language id of a document that is open only because `las/files` lists it.
pub const PART_LANGUAGE_ID: &str = "las-part";

#[derive(Default)]
pub struct FileSync {
    /// The open documents with [`PART_LANGUAGE_ID`].
    pub part_uris: HashSet<Uri>,
    /// The id and the paths of the last `las/files`.
    last_id: u64,
    listed_paths: BTreeSet<PathBuf>,
    /// Files outside the open tasks that the `pending` requests read.
    extra_paths: BTreeSet<PathBuf>,
    /// Requests that wait for the acknowledgement of `last_id`, in order.
    pending: Vec<ActorMessage>,
}

impl GlobalState {
    /// Runs `request` once the server has the client's text of the open tasks and of `extra_paths`.
    pub fn run_after_sync(
        &mut self,
        extra_paths: impl IntoIterator<Item = PathBuf>,
        request: impl FnOnce(&mut GlobalState) + Send + 'static,
    ) {
        if !self.capabilities.syncs_files {
            return request(self);
        }
        self.file_sync.extra_paths.extend(extra_paths);
        self.file_sync.pending.push(Box::new(request));
        // Even for an unchanged list: a client may have debounced the changes of another buffer.
        self.send_file_list(self.collect_paths());
    }

    pub fn did_sync_files(&mut self, FilesSyncedParams { id }: FilesSyncedParams) {
        if id != self.file_sync.last_id || self.file_sync.pending.is_empty() {
            return;
        }
        // The unsaved text of a file, or a change on disk, may have added an `#include`.
        self.reread_stale_files();
        self.update_file_list();
        if id == self.file_sync.last_id {
            self.file_sync.extra_paths.clear();
            for request in std::mem::take(&mut self.file_sync.pending) {
                request(self);
            }
        }
    }

    /// Whether the client was asked to synchronize all of `paths`, or cannot be asked.
    pub fn are_files_listed(&self, paths: &BTreeSet<PathBuf>) -> bool {
        !self.capabilities.syncs_files || paths.is_subset(&self.file_sync.listed_paths)
    }

    /// Sends `las/files` if the list has changed.
    pub fn update_file_list(&mut self) {
        if self.capabilities.syncs_files {
            let paths = self.collect_paths();
            if paths != self.file_sync.listed_paths {
                self.send_file_list(paths);
            }
        }
    }

    /// Whether `file` is open as a task, and not only with [`PART_LANGUAGE_ID`].
    pub fn is_task_document(&self, file: FileId) -> bool {
        self.open_documents
            .get(&file)
            .is_some_and(|open| !self.file_sync.part_uris.contains(&open.uri))
    }

    pub fn has_task_document(&self, files: &BTreeSet<FileId>) -> bool {
        files.iter().any(|&file| self.is_task_document(file))
    }

    fn collect_paths(&self) -> BTreeSet<PathBuf> {
        let tasks = self.workspace.iter_tasks().filter(|(_, files)| self.has_task_document(files));
        let paths =
            tasks.flat_map(|(_, files)| files).map(|&file| self.workspace.get_canonical_path(file));
        paths.map(PathBuf::from).chain(self.file_sync.extra_paths.iter().cloned()).collect()
    }

    fn send_file_list(&mut self, paths: BTreeSet<PathBuf>) {
        // A relative path identifies a buffer that has no file.
        let absolute_paths = paths.iter().filter(|path| path.is_absolute());
        let files: Vec<Uri> = absolute_paths.filter_map(Uri::from_file_path).collect();
        self.file_sync.last_id += 1;
        self.file_sync.listed_paths = paths;
        self.client.send_notification::<FilesNotification>(FilesParams {
            id: self.file_sync.last_id,
            files,
        });
    }
}

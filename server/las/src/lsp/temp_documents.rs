//! Read-only temporary files, for a client that cannot display text itself. They are deleted when
//! the server exits.

use std::io;
use std::path::{Path, PathBuf};

use las_ide::FileId;
use las_worker::TempDirectory;
use tower_lsp_server::ls_types::request::ShowDocument;
use tower_lsp_server::ls_types::{MessageType, ShowDocumentParams, Uri};

use super::GlobalState;

#[derive(Default)]
pub struct TempDocuments {
    directory: Option<TempDirectory>,
    document_count: u64,
}

impl GlobalState {
    /// Each document gets a new file, because not all editors reload an open file.
    pub fn show_temp_document(
        &mut self,
        root: FileId,
        name: &str,
        text: &str,
    ) -> Result<Option<Uri>, String> {
        if !self.tasks.contains_key(&root) {
            return Err("The task was closed.".into());
        }
        self.temp_documents.document_count += 1;
        match self.write_read_only(
            root,
            &format!("{name}-{}.txt", self.temp_documents.document_count),
            text,
        ) {
            Ok(path) => Ok(self.show_file(&path)),
            Err(error) => Err(format!("The {name} could not be written: {error}")),
        }
    }

    /// Opens `path` in the editor, or if that fails, shows a message with the path.
    pub fn show_file(&self, path: &Path) -> Option<Uri> {
        let (uri, message) = (Uri::from_file_path(path)?, format!("Written to {}", path.display()));
        let show_path =
            move |state: &GlobalState| state.client.show_message(MessageType::INFO, message);
        if !self.capabilities.has_show_document {
            show_path(self);
            return Some(uri);
        }
        let parameters = ShowDocumentParams {
            uri: uri.clone(),
            external: None,
            take_focus: Some(true),
            selection: None,
        };
        let actor = self.actor.clone();
        self.client.send_request::<ShowDocument>(parameters, move |response| {
            if !response.is_some_and(|response| response.success) {
                actor.post_message(|state| show_path(state));
            }
        });
        Some(uri)
    }

    /// Replaces a read-only file of the task atomically, so that an editor never reads a partial
    /// file.
    pub fn write_read_only(
        &mut self,
        root: FileId,
        suffix: &str,
        text: &str,
    ) -> io::Result<PathBuf> {
        let directory = match &mut self.temp_documents.directory {
            Some(directory) => directory,
            none => none.insert(TempDirectory::new(&crate::get_executable_path())?),
        };
        let directory = directory.path().join(root.to_string());
        std::fs::create_dir_all(&directory)?;
        let name = self
            .workspace
            .get_path(root)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(':', "-");
        let path = directory.join(format!("{name}.{suffix}"));
        crate::file::write_read_only_file(&path, text.as_bytes())?;
        Ok(path)
    }
}

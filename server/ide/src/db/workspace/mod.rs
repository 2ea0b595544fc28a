//! The open files, and the files that they include.

mod sharing;
mod tasks;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use las_syntax::{Span, StatementError};
use las_task::{Inputs, ReadError, canonicalize_path};
use rustc_hash::FxHashMap;

pub use self::sharing::Checkpoint;
pub(crate) use self::tasks::TaskState;
use super::root_discovery::find_include_chain;
use super::summary::StatementLinter;
use super::{Document, EntryKind, StatementRef, TextChange};

pub struct Workspace {
    files: BTreeMap<FileId, WorkspaceFile>,
    /// Keyed by canonical path.
    ids: FxHashMap<PathBuf, FileId>,
    /// Keyed by the path under which a file was read, which avoids canonicalizing it again.
    ids_by_raw_path: FxHashMap<PathBuf, FileId>,
    /// Keyed by the first root file.
    tasks: BTreeMap<FileId, TaskState>,
    /// The workspace directories, which are the fallback search path of `#include`.
    directories: Vec<PathBuf>,
    /// From the command line.
    pub(crate) flags: Vec<String>,
    /// Injected, because the lints depend on this module.
    linter: StatementLinter,
}

/// Identifies a path for the lifetime of the workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

struct WorkspaceFile {
    path: PathBuf,
    canonical_path: PathBuf,
    /// The root of the task that determines the file's errors, among the tasks that contain the
    /// file.
    root: FileId,
    document: Document,
    source: FileSource,
    /// The include depth at which the file was read, counting the file itself.
    depth: usize,
    /// The targets of each `#include` and `%! with:`, in source order.
    includes: Vec<Vec<ResolvedInclude>>,
}

pub(crate) type ResolvedInclude = Result<(FileId, Span), StatementError>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum FileSource {
    Editor,
    /// Has the file's modification time and size when it was read.
    Disk(Option<(SystemTime, u64)>),
}

impl Workspace {
    pub(crate) fn new(linter: StatementLinter) -> Workspace {
        Workspace {
            files: BTreeMap::new(),
            ids: FxHashMap::default(),
            ids_by_raw_path: FxHashMap::default(),
            tasks: BTreeMap::new(),
            directories: Vec::new(),
            flags: Vec::new(),
            linter,
        }
    }

    /// Adds and removes workspace directories. [`Workspace::refresh_files`] then resolves the
    /// includes again.
    pub fn update_directories(&mut self, added: &[PathBuf], removed: &[PathBuf]) {
        self.directories
            .retain(|directory| !removed.iter().any(|it| canonicalize_path(it) == *directory));
        self.directories.extend(added.iter().map(|directory| canonicalize_path(directory)));
    }

    /// Sets a file's text from the editor, and loads the rest of its task. A relative path denotes
    /// a buffer without a file. Also returns the change from the previously known text.
    pub fn open_file(&mut self, path: &Path, text: &str) -> (FileId, Option<TextChange>) {
        let (file, change) = self.set_file_text(path, text, FileSource::Editor);
        self.resolve_includes(file);
        if !self.build_parent_map().contains_key(&file) {
            for includer in find_include_chain(path, self.find_workspace_directory(path)) {
                // An unreadable file is not treated as a root.
                let _ = self.read_file(&includer, 1);
            }
        }
        self.rebuild_tasks();
        (file, change)
    }

    pub fn edit_file(
        &mut self,
        file: FileId,
        range: Range<usize>,
        text: &str,
    ) -> Option<TextChange> {
        let change = self.replace_text(file, range, text)?;
        if change.affects_includes {
            self.resolve_includes(file);
            self.rebuild_tasks();
        } else {
            self.iter_roots_containing(file)
                .collect_vec()
                .into_iter()
                .for_each(|root| self.update_scope(root));
        }
        Some(change)
    }

    /// Marks `file` as backed by the disk. [`Workspace::refresh_files`] then reads it.
    pub fn close_file(&mut self, file: FileId) {
        self.get_file_mut(file).source = FileSource::Disk(None);
    }

    /// Rereads the files that changed on disk, and resolves all includes again.
    pub fn refresh_files(&mut self) -> Vec<(FileId, TextChange)> {
        self.rebuild_tasks();
        let stale = self
            .files
            .iter()
            .filter(|(_, file)| file.is_stale())
            .map(|(&id, file)| (id, file.path.clone()));
        let mut changes = Vec::new();
        for (file, path) in stale.collect_vec() {
            let metadata = read_metadata(&path);
            match las_task::read_file(&path) {
                Ok(text) => {
                    self.get_file_mut(file).source = FileSource::Disk(metadata);
                    let full_range = 0..self.get_document(file).text().len();
                    changes.extend(
                        self.replace_text(file, full_range, &text).map(|change| (file, change)),
                    );
                }
                // The error is reported on the statement that includes the file.
                Err(_) => {
                    self.replace_text(file, 0..self.get_document(file).text().len(), "");
                    self.tasks.values_mut().for_each(|task| _ = task.files.remove(&file));
                    self.files.remove(&file);
                }
            }
        }
        for file in self.files.keys().copied().collect_vec() {
            self.resolve_includes(file);
        }
        self.rebuild_tasks();
        changes
    }

    /// Whether a file that is not open has changed on disk since it was read.
    pub fn has_stale_files(&self) -> bool {
        self.files.values().any(WorkspaceFile::is_stale)
    }

    /// Loads the files of a command line, which form one task, and returns its first root.
    pub(crate) fn from_inputs(
        inputs: &Inputs,
        linter: StatementLinter,
    ) -> Result<(Workspace, FileId), las_task::LoadError> {
        let directories = inputs.root.iter().cloned().collect();
        let mut workspace =
            Workspace { directories, flags: inputs.flags.clone(), ..Workspace::new(linter) };
        let overlays = inputs
            .overlays
            .iter()
            .map(|(path, text)| workspace.set_file_text(path, text, FileSource::Editor).0);
        for file in overlays.collect_vec() {
            workspace.resolve_includes(file);
        }
        let read_root = |path: &PathBuf| {
            workspace
                .read_file(path, 1)
                .map_err(|error| las_task::LoadError::Unreadable(path.clone(), error))
        };
        let roots: Vec<FileId> = inputs.files.iter().map(read_root).try_collect()?;
        let first = *roots.first().expect("a command line names a file");
        workspace.sync_task_files(roots);
        workspace.files.values_mut().for_each(|file| file.root = first);
        workspace.update_scope(first);
        Ok((workspace, first))
    }

    pub(crate) fn get_task(&self, root: FileId) -> &TaskState {
        &self.tasks[&root]
    }

    /// Returns the file that transitively includes `file` and that no other file includes.
    pub fn get_root(&self, file: FileId) -> FileId {
        self.files[&file].root
    }

    /// Iterates over the roots of the tasks that contain `file`.
    pub fn iter_roots_containing(&self, file: FileId) -> impl Iterator<Item = FileId> {
        self.tasks.iter().filter(move |(_, task)| task.files.contains(&file)).map(|(&root, _)| root)
    }

    /// The root and the files of each task that has an open file.
    pub fn iter_tasks(&self) -> impl Iterator<Item = (FileId, &BTreeSet<FileId>)> {
        self.tasks.iter().map(|(&root, task)| (root, &task.files))
    }

    /// Returns the file at `path`, which need not be canonical.
    pub fn find_file(&self, path: &Path) -> Option<FileId> {
        let file =
            self.ids_by_raw_path.get(path).or_else(|| self.ids.get(&canonicalize_path(path)));
        file.copied().filter(|file| self.contains(*file))
    }

    pub fn contains(&self, file: FileId) -> bool {
        self.files.contains_key(&file)
    }

    pub fn get_path(&self, file: FileId) -> &Path {
        &self.files[&file].path
    }

    /// Returns the path with symlinks and `..` resolved.
    pub fn get_canonical_path(&self, file: FileId) -> &Path {
        &self.files[&file].canonical_path
    }

    pub fn get_document(&self, file: FileId) -> &Document {
        &self.files[&file].document
    }

    /// Iterates over the files that `file` includes, each with the span of the reference.
    pub fn iter_includes(&self, file: FileId) -> impl Iterator<Item = (Span, FileId)> {
        self.iter_resolved_includes(file).flat_map(|(item, includes)| {
            includes
                .iter()
                .flatten()
                .map(move |&(target, span)| (item.to_location(span).span, target))
        })
    }

    pub(crate) fn iter_resolved_includes(
        &self,
        file: FileId,
    ) -> impl Iterator<Item = (StatementRef<'_>, &Vec<ResolvedInclude>)> {
        self.iter_include_statements(file).zip(&self.files[&file].includes)
    }

    fn iter_include_statements(&self, file: FileId) -> impl Iterator<Item = StatementRef<'_>> {
        let document = self.get_document(file);
        StatementRef::iter_category(
            file,
            document,
            EntryKind::Include.into(),
            0..document.entries().len(),
        )
    }

    pub(crate) fn find_workspace_directory(&self, path: &Path) -> Option<&Path> {
        let path = canonicalize_path(path);
        let containing = self.directories.iter().find(|directory| path.starts_with(directory));
        containing.or(self.directories.first()).map(PathBuf::as_path)
    }

    fn get_file_mut(&mut self, file: FileId) -> &mut WorkspaceFile {
        self.files.get_mut(&file).expect("a file in use is not dropped")
    }

    fn set_file_text(
        &mut self,
        path: &Path,
        text: &str,
        source: FileSource,
    ) -> (FileId, Option<TextChange>) {
        let (next_id, canonical_path) = (FileId(self.ids.len() as u32), canonicalize_path(path));
        let id = *self.ids.entry(canonical_path.clone()).or_insert(next_id);
        self.ids_by_raw_path.insert(path.to_owned(), id);
        let file = self.files.entry(id).or_insert_with(|| WorkspaceFile {
            path: path.to_owned(),
            canonical_path,
            root: id,
            document: Document::default(),
            source,
            depth: 1,
            includes: Vec::new(),
        });
        file.source = source;
        (id, self.replace_text(id, 0..self.get_document(id).text().len(), text))
    }

    /// Edits `file`, and updates the index of each task that contains it.
    fn replace_text(
        &mut self,
        file: FileId,
        range: Range<usize>,
        text: &str,
    ) -> Option<TextChange> {
        let linter = self.linter;
        let (change, delta) = self.get_file_mut(file).document.apply_edit(range, text, linter)?;
        let added = &self.files[&file].document.entries()[delta.added];
        for task in self.tasks.values_mut().filter(|task| task.files.contains(&file)) {
            task.index.add_entries(added);
            task.index.remove_entries(&delta.removed);
        }
        Some(change)
    }

    fn read_file(&mut self, path: &Path, depth: usize) -> Result<FileId, ReadError> {
        if let Some(&file) =
            self.ids.get(&canonicalize_path(path)).filter(|file| self.contains(**file))
        {
            return Ok(file);
        }
        let metadata = read_metadata(path);
        let (file, _) =
            self.set_file_text(path, &las_task::read_file(path)?, FileSource::Disk(metadata));
        self.get_file_mut(file).depth = depth;
        self.resolve_includes(file);
        Ok(file)
    }

    fn resolve_includes(&mut self, file: FileId) {
        let path = self.get_path(file);
        let targets = (self.iter_include_statements(file))
            .map(|item| {
                las_task::resolve_includes(
                    &item.parse_statement(),
                    path,
                    self.find_workspace_directory(path),
                )
            })
            .collect_vec();
        let depth = self.files[&file].depth;
        let mut load_include = |(path, span): (PathBuf, Span)| {
            las_task::check_include_depth(depth, span)
                .or_else(|error| self.find_file(&path).map(drop).ok_or(error))?;
            let target = self.read_file(&path, depth + 1).map_err(|error| {
                let message = format!("cannot read `{}`: {error}", path.display());
                StatementError::new(las_task::codes::BAD_INCLUDE, span, message)
            })?;
            Ok((target, span))
        };
        let includes = targets
            .into_iter()
            .map(|it| it.into_iter().map(|include| include.and_then(&mut load_include)).collect());
        self.get_file_mut(file).includes = includes.collect();
    }
}

impl std::fmt::Display for FileId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl WorkspaceFile {
    fn is_stale(&self) -> bool {
        matches!(self.source, FileSource::Disk(cached) if cached.is_none() || cached != read_metadata(&self.path))
    }
}

fn read_metadata(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

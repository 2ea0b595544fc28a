//! Finds the tasks that share a file, open or not, and loads them for the duration of one request.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use las_task::canonicalize_path;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::db::root_discovery::{get_parent_directories, list_candidates, read_links};
use crate::db::{FileId, Workspace};

/// The search depth outside the editor's directories, where a directory may be the user's home.
const MAX_EXTERNAL_DEPTH: usize = 3;

/// The files and tasks that were loaded at some time.
pub struct Checkpoint {
    files: BTreeSet<FileId>,
    roots: BTreeSet<FileId>,
}

/// For each file, the files that reference it. All paths are identities.
pub(crate) struct IncludeGraph(FxHashMap<PathBuf, Vec<PathBuf>>);

impl Workspace {
    pub fn create_checkpoint(&self) -> Checkpoint {
        let files = self.files.keys().copied().collect();
        Checkpoint { files, roots: self.tasks.keys().copied().collect() }
    }

    /// Drops the closed tasks that [`Workspace::rename`] loaded after `checkpoint`.
    pub fn unload_since(&mut self, checkpoint: &Checkpoint) {
        self.files.retain(|file, _| checkpoint.files.contains(file));
        self.tasks.retain(|root, _| checkpoint.roots.contains(root));
    }

    /// Reads the links of every file that could share a file with the task of `root`.
    pub(crate) fn build_include_graph(&self, root: FileId) -> IncludeGraph {
        let directories = self.get_search_directories(root);
        let candidates = directories.iter().flat_map(|&(path, depth)| list_candidates(path, depth));
        let loaded = self.files.values().map(|file| file.canonical_path.clone());
        let mut worklist =
            candidates.map(|path| canonicalize_path(&path)).chain(loaded).collect_vec();
        let (mut visited, mut parents) = (FxHashSet::default(), FxHashMap::<_, Vec<_>>::default());
        while !worklist.is_empty() {
            worklist.retain(|path| visited.insert(path.clone()));
            let inputs = (worklist.drain(..))
                .map(|path| {
                    (self.get_loaded_links(&path), self.find_workspace_directory(&path), path)
                })
                .collect_vec();
            let links: Vec<_> = (inputs.into_par_iter())
                .map(|(loaded, directory, path)| {
                    (loaded.unwrap_or_else(|| read_links(&path, u64::MAX, directory)), path)
                })
                .collect();
            for (targets, path) in links {
                for target in targets.into_iter().filter(|target| *target != path) {
                    parents.entry(target.clone()).or_default().push(path.clone());
                    worklist.push(target);
                }
            }
        }
        IncludeGraph(parents)
    }

    /// Loads the closed tasks that contain `file`.
    pub(crate) fn load_sharing_tasks(&mut self, graph: &IncludeGraph, file: FileId) {
        for path in graph.find_ancestors(self.get_canonical_path(file)) {
            // A file that cannot be read is not a task.
            if let Ok(root) = self.read_file(path, 1)
                && self.iter_roots_containing(root).next().is_none()
            {
                self.sync_task_files(vec![root]);
                self.update_scope(root);
            }
        }
    }

    /// `None` if the file at `path` is not loaded.
    fn get_loaded_links(&self, path: &Path) -> Option<Vec<PathBuf>> {
        let links = self.iter_includes(self.find_file(path)?);
        Some(links.map(|(_, target)| self.get_canonical_path(target).to_owned()).collect())
    }

    /// Each directory to search, with its maximum depth.
    fn get_search_directories(&self, root: FileId) -> BTreeSet<(&Path, usize)> {
        let paths = self.tasks[&root].files.iter().map(|&file| self.get_canonical_path(file));
        let paths = paths.filter(|path| path.is_absolute()).collect_vec();
        let mut directories: BTreeSet<_> =
            self.directories.iter().map(|directory| (directory.as_path(), usize::MAX)).collect();
        let is_external = |path: &Path| !self.directories.iter().any(|it| path.starts_with(it));
        for path in paths.iter().filter(|path| is_external(path)) {
            let parents = get_parent_directories(path, None).collect_vec();
            let common = parents.iter().find(|it| paths.iter().all(|path| path.starts_with(it)));
            let searched_below = parents.first().into_iter().chain(common);
            directories.extend(searched_below.map(|directory| (*directory, MAX_EXTERNAL_DEPTH)));
            directories.extend(parents.iter().map(|directory| (*directory, 1)));
        }
        directories
    }
}

impl IncludeGraph {
    /// The files that reference `path`, transitively. Unreferenced files come first.
    fn find_ancestors(&self, path: &Path) -> Vec<&PathBuf> {
        let mut worklist = self.0.get(path).into_iter().flatten().collect_vec();
        let mut ancestors = BTreeSet::new();
        while let Some(ancestor) = worklist.pop() {
            if ancestors.insert(ancestor) {
                worklist.extend(self.0.get(ancestor).into_iter().flatten());
            }
        }
        ancestors.into_iter().sorted_by_key(|path| self.0.contains_key(*path)).collect()
    }
}

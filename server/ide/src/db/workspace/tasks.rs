//! Groups files into tasks, and maintains each task's state between edits.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use las_syntax::Name;
use las_task::Scope;
use rustc_hash::FxHashMap;

use super::FileSource;
use crate::db::{
    EntryKind, FileId, RoleSet, Symbol, SymbolIndex, SymbolRole, TaskLayout, Workspace,
};

#[derive(Default)]
pub(crate) struct TaskState {
    /// The files that include all the others. Only a command line can specify more than one.
    pub roots: Vec<FileId>,
    /// The files that `index` covers.
    pub files: BTreeSet<FileId>,
    pub index: SymbolIndex,
    pub scope: Arc<Scope>,
}

impl Workspace {
    /// Maintains one task per root of an open file, and drops the files that belong to no such
    /// task.
    pub(super) fn rebuild_tasks(&mut self) {
        let parents = self.build_parent_map();
        let open = self.files.iter().filter(|(_, file)| file.source == FileSource::Editor);
        let roots: BTreeSet<FileId> = open.map(|(&file, _)| find_root(&parents, file)).collect();
        self.tasks.retain(|root, _| roots.contains(root));
        roots.iter().for_each(|&root| self.sync_task_files(vec![root]));
        self.files.retain(|&id, file| {
            let mut containing_tasks =
                self.tasks.iter().filter(|(_, task)| task.files.contains(&id));
            let root = Some(find_root(&parents, id))
                .filter(|candidate_root| roots.contains(candidate_root));
            let root = root.or_else(|| containing_tasks.next().map(|(&root, _)| root));
            root.map(|root| file.root = root).is_some()
        });
        roots.into_iter().for_each(|root| self.update_scope(root));
    }

    /// Maps each included file to a file that includes it, preferring an open file.
    pub(super) fn build_parent_map(&self) -> FxHashMap<FileId, FileId> {
        let files = self.files.iter().filter(|(_, file)| !file.includes.is_empty());
        let by_ascending_priority =
            files.sorted_by_key(|(_, it)| (it.source != FileSource::Editor, &it.path)).rev();
        let pairs = by_ascending_priority.flat_map(|(&parent, file)| {
            file.includes.iter().flatten().flatten().map(move |&(child, _)| (child, parent))
        });
        pairs.filter(|(child, parent)| child != parent).collect()
    }

    /// Updates the task of `roots` to index exactly the files that `roots` transitively include.
    pub(super) fn sync_task_files(&mut self, roots: Vec<FileId>) {
        let files: BTreeSet<FileId> = TaskLayout::new(self, &roots).files.into_iter().collect();
        let task = self.tasks.entry(roots[0]).or_default();
        let get_entries = |file| self.files[file].document.entries();
        files.difference(&task.files).for_each(|file| task.index.add_entries(get_entries(file)));
        task.files.difference(&files).for_each(|file| task.index.remove_entries(get_entries(file)));
        (task.roots, task.files) = (roots, files);
    }

    /// Recomputes the errors that depend on the task's dialect, options or constants.
    pub(super) fn update_scope(&mut self, root: FileId) {
        let scope = self.tasks[&root].compute_scope(self);
        let task = self.tasks.get_mut(&root).expect("it was just read");
        if *task.scope != scope {
            task.scope = Arc::new(scope);
        }
        for file in self.files.values_mut().filter(|file| file.root == root) {
            file.document.apply_scope(&task.scope);
        }
    }
}

fn find_root(parents: &FxHashMap<FileId, FileId>, file: FileId) -> FileId {
    let mut path = vec![file];
    while let Some(&parent) = parents.get(&path[path.len() - 1]) {
        if let Some(start) = path.iter().position(|&file| file == parent) {
            // All files in an include cycle must resolve to the same root.
            return path[start..].iter().copied().min().unwrap_or(parent);
        }
        path.push(parent);
    }
    path[path.len() - 1]
}

impl TaskState {
    /// Computes the scope from the task's current statements.
    fn compute_scope(&self, workspace: &Workspace) -> Scope {
        let is_fact_type = |name: &Name| {
            let head_roles =
                RoleSet::from_slice(&[SymbolRole::Defined, SymbolRole::DefinedInContext]);
            self.index.get_roles(&Symbol::predicate(name.clone(), 1)).intersects(head_roles)
                && !self
                    .index
                    .get_roles(&Symbol::from_type_name(name))
                    .contains(SymbolRole::Defined)
        };
        let layout = TaskLayout::new(workspace, &self.roots);
        let scope_statements = [EntryKind::Options, EntryKind::Directive, EntryKind::Mode]
            .into_iter()
            .flat_map(|kind| layout.iter_items(kind.into()))
            .filter(|item| item.entry().flags.affects_scope)
            .filter_map(|item| item.summary().statement.as_deref());
        Scope::new(scope_statements, self.index.combine_flags(), &workspace.flags, is_fact_type)
    }
}

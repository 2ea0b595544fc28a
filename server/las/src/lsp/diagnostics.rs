//! Publishes the diagnostics of the tasks that have dirty files.

use std::collections::{BTreeMap, BTreeSet};

use las_ide::{Diagnostic, FileId};

use super::GlobalState;

impl GlobalState {
    pub fn publish_diagnostics(&mut self) {
        if self.dirty_files.is_empty() {
            return;
        }
        let dirty_files = std::mem::take(&mut self.dirty_files);
        let tasks = self
            .workspace
            .iter_tasks()
            .filter(|(_, files)| !files.is_disjoint(&dirty_files) && self.has_task_document(files));
        for root in tasks.map(|(root, _)| root).collect::<Vec<_>>() {
            self.publish_task(root, &dirty_files);
        }
        let removed = self.published.extract_if(.., |file, _| !self.workspace.contains(*file));
        removed.for_each(|(_, (uri, _))| self.client.publish_diagnostics(uri, None, Vec::new()));
    }

    pub fn get_published_diagnostics(&self, file: FileId) -> &[Diagnostic] {
        self.published.get(&file).map_or(&[], |(_, diagnostics)| diagnostics)
    }

    fn publish_task(&mut self, root: FileId, dirty_files: &BTreeSet<FileId>) {
        let (analysis, task) = (self.workspace.get_analysis(root), &self.tasks[&root]);
        let disabled = &self.settings.diagnostics.disabled;
        let mut diagnostics = analysis.compute_diagnostics(disabled, task.preview.size());
        if let Some(last_result) =
            task.last_result.as_ref().filter(|last_result| last_result.is_final)
        {
            let uncovered = last_result
                .locate_uncovered(&self.workspace)
                .map(|(location, example)| (location, example.penalty));
            diagnostics.extend(analysis.make_uncovered_diagnostics(
                disabled,
                uncovered,
                last_result.is_outdated(&analysis),
            ));
        }
        self.add_explanations(root, &analysis, &mut diagnostics);
        let mut by_file: BTreeMap<FileId, Vec<Diagnostic>> =
            analysis.iter_files().map(|file| (file, Vec::new())).collect();
        for diagnostic in diagnostics {
            by_file.entry(diagnostic.location.file).or_default().push(diagnostic);
        }
        drop(analysis);
        for (file, diagnostics) in by_file {
            // A file shared by two tasks shows the diagnostics of only one.
            if (dirty_files.contains(&file) || self.get_published_diagnostics(file) != diagnostics)
                && self.workspace.get_root(file) == root
            {
                self.publish_file(file, diagnostics);
            }
        }
    }

    fn publish_file(&mut self, file: FileId, diagnostics: Vec<Diagnostic>) {
        let Some(uri) = self.get_uri(file) else { return };
        let converted =
            diagnostics.iter().map(|diagnostic| self.to_diagnostic(diagnostic)).collect();
        // A file can have a different URI while it is open, for example if it was opened through a
        // symbolic link.
        if let Some((old, _)) = self.published.insert(file, (uri.clone(), diagnostics))
            && old != uri
        {
            self.client.publish_diagnostics(old, None, Vec::new());
        }
        self.client.publish_diagnostics(uri, self.get_version(file), converted);
    }
}

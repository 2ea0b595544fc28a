//! The statements of a task's files, in the order in which the loader reads them.

use std::ops::Range;

use las_syntax::StatementError;
use rustc_hash::FxHashSet;

use super::{Document, FileId, StatementCategory, StatementRef, Workspace};

#[derive(Default)]
pub(crate) struct TaskLayout<'a> {
    pub files: Vec<FileId>,
    pub include_errors: Vec<(StatementRef<'a>, StatementError)>,
    /// The ranges of entry indices between consecutive includes, with included files expanded
    /// inline.
    segments: Vec<(FileId, &'a Document, Range<usize>)>,
    seen: FxHashSet<FileId>,
}

impl<'a> TaskLayout<'a> {
    pub fn new(workspace: &'a Workspace, roots: &[FileId]) -> TaskLayout<'a> {
        let mut layout = TaskLayout::default();
        roots.iter().for_each(|&root| layout.add_file(workspace, root, &[]));
        layout
    }

    pub fn iter_items(
        &self,
        category: StatementCategory,
    ) -> impl Iterator<Item = StatementRef<'a>> {
        let segments = self.segments.iter().cloned();
        segments.flat_map(move |(file, document, range)| {
            StatementRef::iter_category(file, document, category, range)
        })
    }

    pub fn count_items(&self, category: StatementCategory) -> usize {
        let segments = self.segments.iter().cloned();
        segments.map(|(_, document, range)| document.get_indices(category, range).len()).sum()
    }

    /// `include_stack` is the chain of files whose `#include`s lead to `file`.
    fn add_file(&mut self, workspace: &'a Workspace, file: FileId, include_stack: &[FileId]) {
        if !self.seen.insert(file) {
            return;
        }
        self.files.push(file);
        let (document, mut start) = (workspace.get_document(file), 0);
        for (item, includes) in workspace.iter_resolved_includes(file) {
            self.segments.push((file, document, start..item.index));
            start = item.index;
            let is_include = item.text().starts_with('#');
            let include_stack =
                if is_include { [include_stack, &[file]].concat() } else { Vec::new() };
            for include in includes {
                match include {
                    Ok((target, span)) if include_stack.contains(target) => {
                        let message =
                            format!("`{}` includes itself", workspace.get_path(*target).display());
                        let error =
                            StatementError::new(las_task::codes::BAD_INCLUDE, *span, message);
                        self.include_errors.push((item, error));
                    }
                    Ok((target, _)) => self.add_file(workspace, *target, &include_stack),
                    Err(error) => self.include_errors.push((item, error.clone())),
                }
            }
        }
        self.segments.push((file, document, start..document.entries().len()));
    }
}

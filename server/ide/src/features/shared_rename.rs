//! Renaming across the tasks that share a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::navigation::NavigationTarget;
use crate::analysis::Analysis;
use crate::db::{Edit, FileId, Workspace};

pub struct Rename {
    /// The edits, or why the rename is refused.
    pub edits: Result<Vec<Edit>, String>,
    /// The files on whose text the result depends.
    pub paths: BTreeSet<PathBuf>,
}

impl Workspace {
    /// Renames in the task of `file`, and in every task that contains an edited file. Closed tasks
    /// stay loaded until [`Workspace::unload_since`], so that the edits can be located.
    pub fn rename(&mut self, file: FileId, offset: u32, new_name: &str) -> Rename {
        let mut paths = BTreeSet::new();
        let edits = self.collect_rename_edits(file, offset, new_name, &mut paths);
        Rename { edits, paths }
    }

    fn collect_rename_edits(
        &mut self,
        file: FileId,
        offset: u32,
        new_name: &str,
        paths: &mut BTreeSet<PathBuf>,
    ) -> Result<Vec<Edit>, String> {
        let own_root = self.get_root(file);
        let (mut graph, mut edits) = (None, BTreeMap::new());
        let mut visited = FxHashSet::default();
        let mut worklist = vec![(own_root, file, offset)];
        while let Some((root, file, offset)) = worklist.pop() {
            let analysis = Analysis::new(self, root);
            paths
                .extend(analysis.iter_files().map(|file| self.get_canonical_path(file).to_owned()));
            let task_edits = analysis.rename_symbol(file, offset, new_name).map_err(|message| {
                match root == own_root {
                    true => message,
                    false => format!("{message} (in the task `{}`)", self.get_path(root).display()),
                }
            })?;
            // One occurrence of each symbol in each file identifies it to the other tasks.
            let mut occurrences = Vec::new();
            for edit in task_edits {
                let (file, offset) = (edit.location.file, edit.location.span.start);
                if edits.insert(edit.location, edit).is_none()
                    && let Some(NavigationTarget::Symbol(_, occurrence)) =
                        analysis.find_target(file, offset)
                    && visited.insert((file, occurrence.symbol.clone()))
                {
                    occurrences.push((file, offset));
                }
            }
            drop(analysis);
            for (file, offset) in occurrences {
                let graph = graph.get_or_insert_with(|| self.build_include_graph(own_root));
                self.load_sharing_tasks(graph, file);
                let other_roots = self.iter_roots_containing(file).filter(|other| *other != root);
                worklist.extend(other_roots.map(|other| (other, file, offset)));
            }
        }
        Ok(edits.into_values().collect())
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::fixture::Fixture;

    /// The name of the file of each edit.
    fn list_renamed_files(text: &str) -> Result<String, String> {
        let Fixture { mut workspace, file, cursor, directory: _directory, .. } = Fixture::new(text);
        let checkpoint = workspace.create_checkpoint();
        let edits = workspace.rename(file, cursor, "q").edits?;
        let paths = edits.iter().map(|edit| workspace.get_path(edit.location.file));
        let names =
            paths.map(|path| path.file_stem().unwrap().to_str().unwrap()).sorted().join(" ");
        workspace.unload_since(&checkpoint);
        assert_eq!(workspace.iter_tasks().count(), 1);
        Ok(names)
    }

    #[test]
    fn follows_the_name_through_every_shared_file() {
        let text = "#include \"a.lp\". r :- $0p.
//- a.lp\np.
//- b.las\n#include \"middle.asp\". #include \"c.lp\". #modeb(p).
//- middle.asp\n#include \"a.lp\".
//- c.lp\ns :- p.
//- d.txt\n%! with: c.lp\n#bias(\":- body(p).\").
//- unrelated.las\np.";
        assert_eq!(list_renamed_files(text).unwrap(), "a b c d task");
    }

    #[test]
    fn a_name_outside_the_shared_file_is_local_to_its_task() {
        let text = "#include \"a.lp\". $0p.\n//- a.lp\nr.\n//- b.las\n#include \"a.lp\". p. q.";
        assert_eq!(list_renamed_files(text).unwrap(), "task");
    }

    #[test]
    fn a_shared_file_that_is_opened_alone_renames_all_its_tasks() {
        let root_text = "#include \"task.las\". r :- p.";
        assert_eq!(
            list_renamed_files(&format!("$0p.\n//- a.las\n{root_text}\n//- b.las\n{root_text}"))
                .unwrap(),
            "a b task"
        );
    }

    #[test]
    fn a_conflict_in_a_closed_task_refuses_the_rename() {
        let text = "#include \"a.lp\". r :- $0p.\n//- a.lp\np.\n//- b.las\n#include \"a.lp\". q.";
        let message = list_renamed_files(text).unwrap_err();
        assert!(
            message.starts_with("`q` is already in use") && message.contains("b.las"),
            "{message}"
        );
    }
}

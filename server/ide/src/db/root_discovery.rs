//! Finds the root file that includes a file, when that file is opened on its own.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use las_task::canonicalize_path;

const EXTENSIONS: &[&str] = &["las", "lp", "pl", "txt"];
/// The maximum number of parent directories that are searched for an including file.
const MAX_PARENT_LEVELS: usize = 3;
/// Opening one of thousands of generated tasks must not read them all.
const MAX_FILES_PER_DIRECTORY: usize = 200;
/// The number of bytes read from each file. In a large file, includes are at the top.
const PREFIX_BYTES: u64 = 64 * 1024;

/// Returns the nearest file that includes `path`, then the file that includes that file, and so on.
pub(crate) fn find_include_chain(path: &Path, root: Option<&Path>) -> Vec<PathBuf> {
    let mut chain = vec![canonicalize_path(path)];
    while let Some(includer) =
        chain.last().and_then(|path| find_includer(path, root)).filter(|it| !chain.contains(it))
    {
        chain.push(includer);
    }
    chain.split_off(1)
}

fn find_includer(path: &Path, root: Option<&Path>) -> Option<PathBuf> {
    get_parent_directories(path, root).find_map(|directory| {
        let mut candidates =
            list_candidates(directory, 1).into_iter().k_smallest(MAX_FILES_PER_DIRECTORY);
        candidates.find(|candidate| {
            candidate != path
                && read_links(candidate, PREFIX_BYTES, root).iter().any(|it| it == path)
        })
    })
}

/// The directory of `path` and up to [`MAX_PARENT_LEVELS`] above it, not past `root`.
pub(crate) fn get_parent_directories<'a>(
    path: &'a Path,
    root: Option<&Path>,
) -> impl Iterator<Item = &'a Path> {
    let directories = path.ancestors().skip(1).take(MAX_PARENT_LEVELS + 1);
    directories.take_while_inclusive(move |directory| Some(*directory) != root)
}

/// The paths with a task's extension at most `max_depth` levels below `directory`.
pub(crate) fn list_candidates(directory: &Path, max_depth: usize) -> Vec<PathBuf> {
    let mut candidates = Vec::new();
    for entry in directory.read_dir().into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        // `file_type` does not follow symbolic links, so the search cannot cycle.
        if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            let is_skipped = name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
            if max_depth > 1 && !is_skipped {
                candidates.extend(list_candidates(&path, max_depth - 1));
            }
        } else if path.extension().is_some_and(|found| EXTENSIONS.iter().any(|it| found == *it)) {
            candidates.push(path);
        }
    }
    candidates
}

/// The identities of the files that the first `max_bytes` of the file at `path` reference.
pub(crate) fn read_links(path: &Path, max_bytes: u64, root: Option<&Path>) -> Vec<PathBuf> {
    // Opening a named pipe would block.
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let text = file.and_then(|file| las_task::read_text(file.take(max_bytes)).ok());
    let Some(text) = text.filter(|text| text.contains("#include") || text.contains("%!")) else {
        return Vec::new();
    };
    let statements = las_syntax::split_statements(&text, 0).map(|slice| &text[slice.span.range()]);
    statements
        .filter(|statement| statement.starts_with("#include") || statement.starts_with("%!"))
        .flat_map(|statement| {
            las_task::resolve_includes(&las_syntax::parse_statement(statement), path, root)
        })
        .flatten()
        .map(|(target, _)| canonicalize_path(&target))
        .collect()
}

//! Expands the glob patterns of `%! with:`.

use std::path::{Path, PathBuf};

/// The maximum number of directories that the `**` of one pattern may traverse.
pub(crate) const MAX_DIRECTORIES: usize = 10_000;

/// Returns the files that match `pattern`, or `None` if [`MAX_DIRECTORIES`] is exceeded.
pub(crate) fn expand_pattern(directory: &Path, pattern: &str) -> Option<Vec<PathBuf>> {
    search_directory(directory, pattern, &mut { MAX_DIRECTORIES })
}

/// Implements `**` directly, because the `glob` crate follows symlink cycles and cannot be
/// interrupted.
fn search_directory(
    directory: &Path,
    pattern: &str,
    remaining_directories: &mut usize,
) -> Option<Vec<PathBuf>> {
    if directory.join(pattern).is_file() {
        return Some(vec![directory.join(pattern)]);
    }
    let Some((start, rest)) = pattern.split_once("**") else {
        return Some(iter_glob_matches(directory, pattern).filter(|path| path.is_file()).collect());
    };
    let mut worklist: Vec<_> = if start.is_empty() {
        vec![directory.to_owned()]
    } else {
        iter_glob_matches(directory, start).collect()
    };
    let mut files = Vec::new();
    while let Some(directory) = worklist.pop() {
        *remaining_directories = remaining_directories.checked_sub(1)?;
        files.extend(search_directory(
            &directory,
            rest.trim_start_matches(['/', '\\']),
            remaining_directories,
        )?);
        worklist.extend(
            iter_glob_matches(&directory, "*").filter(|path| path.is_dir() && !path.is_symlink()),
        );
    }
    files.sort();
    Some(files)
}

fn iter_glob_matches(directory: &Path, pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let directory = PathBuf::from(glob::Pattern::escape(&directory.to_string_lossy()));
    // An editor's swap and lock files start with a dot.
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(&directory.join(pattern).to_string_lossy(), options);
    paths.into_iter().flatten().flatten()
}

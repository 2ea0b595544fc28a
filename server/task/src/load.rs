//! Finds, reads and parses the files of a task.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use las_syntax::{Directive, Span, Statement, StatementError, StatementKind, StatementSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::decimals::Untranslated;
use crate::flags::{self, FlagError};
use crate::pattern::{MAX_DIRECTORIES, expand_pattern};
use crate::{Origin, ReadError, Scope, Task, build, codes, path_serde, read_file};

/// The name under which standard input is given as an overlay.
pub const STDIN: &str = "<stdin>";

const MAX_INCLUDE_DEPTH: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Inputs {
    #[serde(with = "path_serde")]
    pub files: Vec<PathBuf>,
    /// In-memory contents that override files, such as unsaved buffers. The files need not exist.
    #[serde(with = "path_serde::overlays")]
    pub overlays: Vec<(PathBuf, String)>,
    /// Arguments such as `-ml=4`. They take precedence over `%! options:`.
    pub flags: Vec<String>,
    /// The fallback directory for `#include`. Defaults to the working directory.
    pub root: Option<PathBuf>,
}

pub struct LoadedTask {
    /// Valid only if `errors` is empty.
    pub task: Task,
    pub scope: Scope,
    /// In the order of [`Task::files`].
    pub files: Vec<SourceFile>,
    /// Sorted by file and offset.
    pub errors: Vec<TaskError>,
    statement_order: Vec<(Origin, usize)>,
    pub(crate) untranslated: Untranslated,
}

pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
    pub statements: Vec<(StatementSlice, Statement)>,
}

/// An error and the origin of its statement. The error's spans are relative to the statement's
/// start.
#[derive(Clone, Debug)]
pub struct TaskError {
    pub origin: Origin,
    pub error: StatementError,
}

/// An error that prevents a task from being loaded at all.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, ReadError),
    #[error(transparent)]
    Flag(#[from] FlagError),
}

pub fn load_task(inputs: &Inputs) -> Result<LoadedTask, LoadError> {
    reload_task(inputs, Vec::new())
}

/// Like [`load_task`], but parses only the statements that differ from `previous_files`.
pub fn reload_task(
    inputs: &Inputs,
    previous_files: Vec<SourceFile>,
) -> Result<LoadedTask, LoadError> {
    flags::validate_flags(&inputs.flags)?;
    let overlays = inputs.overlays.iter().map(|overlay| (canonicalize_path(&overlay.0), overlay));
    let mut loader = Loader {
        overlays: overlays.collect(),
        root: inputs.root.as_deref(),
        previous_files: previous_files.into_iter().map(|file| (file.path.clone(), file)).collect(),
        ..Loader::default()
    };
    for path in &inputs.files {
        loader.add_file(path).map_err(|error| LoadError::Unreadable(path.clone(), error))?;
    }
    let Loader { files, statement_order, mut errors, .. } = loader;
    let get_statement = |(origin, index): &(Origin, usize)| {
        (*origin, &files[origin.file as usize].statements[*index].1)
    };
    let statements: Vec<_> = statement_order.iter().map(get_statement).collect();
    let (mut task, scope, build_errors) = build::build_task(&statements, &inputs.flags);
    task.files = files.iter().map(|file| file.path.clone()).collect();
    errors.extend(build_errors);
    errors.sort_by_key(|error| (error.origin, error.error.span));
    // The rest of another system's task would only give errors that follow from this one.
    let foreign = errors.iter().position(|it| it.error.code == las_syntax::codes::OTHER_SYSTEM);
    if let Some(index) = foreign {
        errors = vec![errors.swap_remove(index)];
    }
    let untranslated = Untranslated::default();
    let mut loaded = LoadedTask { task, scope, files, errors, statement_order, untranslated };
    if loaded.errors.is_empty() {
        loaded.errors = loaded.translate_decimals(&mut []);
    }
    Ok(loaded)
}

/// Loads a task from a single text.
pub fn from_text(text: &str) -> Result<Task, Vec<TaskError>> {
    let overlays = vec![(STDIN.into(), text.to_owned())];
    let inputs = Inputs { files: vec![STDIN.into()], overlays, ..Inputs::default() };
    let loaded = load_task(&inputs).expect("there is no file to read and no flag to reject");
    if loaded.errors.is_empty() { Ok(loaded.task) } else { Err(loaded.errors) }
}

/// Resolves the files that a statement in the file `source` references with `#include` or
/// `%! with:`.
pub fn resolve_includes(
    statement: &Statement,
    source: &Path,
    root: Option<&Path>,
) -> Vec<Result<(PathBuf, Span), StatementError>> {
    let directory = source.parent().unwrap_or(Path::new(""));
    let make_error = |span, message| Err(StatementError::new(codes::BAD_INCLUDE, span, message));
    match &statement.kind {
        StatementKind::Directive(directive) => {
            let Directive::Include(name) = &**directive else { return Vec::new() };
            let candidates =
                [directory, root.unwrap_or(Path::new(""))].map(|base| base.join(&name.kind));
            vec![match candidates.into_iter().find(|path| path.is_file()) {
                Some(path) => Ok((path, name.span)),
                None => make_error(name.span, format!("there is no file `{name}`")),
            }]
        }
        StatementKind::With(patterns) => patterns
            .iter()
            .flat_map(|pattern| match expand_pattern(directory, pattern) {
                None => {
                    let message =
                        format!("`{pattern}` traverses more than {MAX_DIRECTORIES} directories");
                    vec![make_error(pattern.span, message)]
                }
                Some(paths) if paths.is_empty() => {
                    vec![make_error(pattern.span, format!("no file matches `{pattern}`"))]
                }
                Some(paths) => paths.into_iter().map(|path| Ok((path, pattern.span))).collect(),
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Checks that a file at include depth `depth` may include another file, at `span`.
pub fn check_include_depth(depth: usize, span: Span) -> Result<(), StatementError> {
    if depth < MAX_INCLUDE_DEPTH {
        return Ok(());
    }
    let message = format!("files are included more than {MAX_INCLUDE_DEPTH} levels deep");
    Err(StatementError::new(codes::BAD_INCLUDE, span, message))
}

/// Returns the canonical form of `path`, or `path` itself if canonicalization fails.
pub fn canonicalize_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

#[derive(Default)]
struct Loader<'a> {
    overlays: FxHashMap<PathBuf, &'a (PathBuf, String)>,
    root: Option<&'a Path>,
    previous_files: FxHashMap<PathBuf, SourceFile>,
    seen: FxHashSet<PathBuf>,
    /// The stack of files being loaded, each with whether it is currently processing an `#include`.
    include_stack: Vec<(PathBuf, bool)>,
    files: Vec<SourceFile>,
    /// Each statement's origin and index in its file, with included files expanded inline.
    statement_order: Vec<(Origin, usize)>,
    errors: Vec<TaskError>,
}

impl Loader<'_> {
    /// Adds a file, unless the task already has it.
    fn add_file(&mut self, path: &Path) -> Result<(), ReadError> {
        let canonical_path = canonicalize_path(path);
        if !self.seen.insert(canonical_path.clone()) {
            return Ok(());
        }
        // An overlay keeps its own path, which the editor uses to match the locations in a
        // response.
        let (path, text): (_, Arc<str>) = match self.overlays.get(&canonical_path) {
            Some(&(path, text)) => (path.as_path(), text.as_str().into()),
            None => (path, read_file(path)?.into()),
        };
        let file_index = self.files.len();
        let mut parsed = match self.previous_files.remove(path) {
            Some(old) => SourceFile {
                statements: las_syntax::reparse_statements(&text, &old.text, old.statements),
                text,
                ..old
            },
            None => SourceFile::new(path.to_owned(), text),
        };
        let origins: Vec<_> = parsed.compute_origins(file_index as u32).collect();
        let statements = std::mem::take(&mut parsed.statements);
        self.files.push(parsed);
        self.include_stack.push((canonical_path, false));
        for (index, (origin, (_, statement))) in origins.into_iter().zip(&statements).enumerate() {
            self.statement_order.push((origin, index));
            for include in resolve_includes(statement, path, self.root) {
                let is_include = !matches!(statement.kind, StatementKind::With(_));
                if let Err(error) = include
                    .and_then(|(target, span)| self.follow_include(&target, span, is_include))
                {
                    self.errors.push(TaskError { origin, error });
                }
            }
        }
        self.include_stack.pop();
        self.files[file_index].statements = statements;
        Ok(())
    }

    fn follow_include(
        &mut self,
        target: &Path,
        span: Span,
        is_include: bool,
    ) -> Result<(), StatementError> {
        if let Some((_, is_in_include)) = self.include_stack.last_mut() {
            *is_in_include = is_include;
        }
        let (canonical_path, name) = (canonicalize_path(target), target.display());
        let mut including =
            self.include_stack.iter().rev().take_while(|(_, is_in_include)| *is_in_include);
        let message = if including.any(|(path, _)| *path == canonical_path) {
            format!("`{name}` includes itself")
        } else if self.seen.contains(&canonical_path) {
            return Ok(());
        } else if let Err(error) = check_include_depth(self.include_stack.len(), span) {
            return Err(error);
        } else if let Err(error) = self.add_file(target) {
            format!("cannot read `{name}`: {error}")
        } else {
            return Ok(());
        };
        Err(StatementError::new(codes::BAD_INCLUDE, span, message))
    }
}

fn count_line_breaks(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
    breaks.filter(|offset| !bytes[*offset..].starts_with(b"\r\n")).count() as u32
}

impl LoadedTask {
    /// Iterates over all statements, with included files expanded inline.
    pub fn iter_statements(&self) -> impl Iterator<Item = (Origin, &Statement)> {
        let get_file_statements = |origin: &Origin| &self.files[origin.file as usize].statements;
        self.statement_order
            .iter()
            .map(move |(origin, index)| (*origin, &get_file_statements(origin)[*index].1))
    }
}

impl SourceFile {
    pub fn new(path: PathBuf, text: Arc<str>) -> SourceFile {
        SourceFile { path, statements: las_syntax::parse_statements(&text), text }
    }

    /// Returns the origin of each statement, for the file index `file`.
    pub(crate) fn compute_origins(&self, file: u32) -> impl Iterator<Item = Origin> {
        let (mut line, mut counted_len) = (1, 0);
        self.statements.iter().map(move |(slice, _)| {
            line += count_line_breaks(&self.text[counted_len..slice.span.start as usize]);
            counted_len = slice.span.start as usize;
            Origin { file, span: slice.span, line }
        })
    }

    /// Returns the line number of the byte at `offset` in the statement at `origin`.
    pub fn compute_line_number(&self, origin: Origin, offset: u32) -> u32 {
        origin.line + count_line_breaks(&self.text[origin.span.start as usize..][..offset as usize])
    }
}

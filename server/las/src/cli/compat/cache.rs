//! The files of `--write-cache` and `--read-cache`, which persist examples between runs.
//!
//! After its header line, a cache is a task file that contains only examples, so it stays valid
//! when the background or the modes change.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use las_syntax::{ExampleKind, Statement, StatementKind};
use las_task::{Inputs, SourceFile};
use las_worker::JobError;

use crate::cli::destination::{self, Destination};
use crate::cli::job;

const HEADER_PREFIX: &str = "% las-analyzer cache, version ";
const VERSION: &str = "1";
/// The prefix of a cache that FastLAS wrote.
const FASTLAS_PREFIX: &str = "#cache";

/// An example's id, if it has one, and its text.
struct CachedExample {
    id: Option<String>,
    text: String,
}

pub struct ExampleCache {
    entries: Vec<CachedExample>,
}

impl ExampleCache {
    /// Creates a cache of the examples of the task in `inputs`.
    pub fn from_inputs(inputs: &Inputs) -> Result<ExampleCache, JobError> {
        let loaded = job::load_task(inputs)?;
        let get_text = |origin: las_task::Origin| {
            &loaded.files[origin.file as usize].text[origin.span.range()]
        };
        Ok(ExampleCache {
            entries: loaded
                .iter_statements()
                .filter_map(|(origin, it)| to_cached_example(it, get_text(origin)))
                .collect(),
        })
    }

    /// Adds the examples that the cache at `path` has and the task lacks, to both `self` and
    /// `inputs`. If an id is in both, the task's example takes precedence. A missing file is
    /// treated as an empty cache.
    pub fn merge_from_file(&mut self, path: &Path, inputs: &mut Inputs) -> Result<(), JobError> {
        if !path.exists() {
            return Ok(());
        }
        let (name, text) = job::read_input_allow_empty(path)?;
        let create_error = |reason: &str| {
            JobError::Usage(format!("cannot use the cache {}: {reason}", path.display()))
        };
        match las_syntax::split_lines(&text)
            .next()
            .filter(|_| !text.is_empty())
            .map(|line| line.trim_end().strip_prefix(HEADER_PREFIX))
        {
            None | Some(Some(VERSION)) => {}
            Some(Some(_)) => return Err(create_error("another version of las wrote it")),
            Some(None) => {
                return Err(create_error(
                    "las did not write it; run the earlier tasks again with --write-cache",
                ));
            }
        }
        let file = SourceFile::new(name.clone(), text.into());
        let ids: HashSet<String> =
            self.entries.iter().filter_map(|entry| entry.id.clone()).collect();
        let mut unnamed_counts: HashMap<String, usize> = HashMap::new();
        self.entries
            .iter()
            .filter(|it| it.id.is_none())
            .for_each(|it| *unnamed_counts.entry(it.text.clone()).or_default() += 1);
        let mut cached = Vec::new();
        for (slice, statement) in
            file.statements.iter().filter(|(_, it)| it.kind != StatementKind::Comment)
        {
            let entry = to_cached_example(statement, &file.text[slice.span.range()])
                .ok_or_else(|| create_error("it is damaged"))?;
            match (&entry.id, unnamed_counts.get_mut(&entry.text)) {
                (Some(id), _) if ids.contains(id) => {}
                (None, Some(count @ 1..)) => *count -= 1,
                _ => cached.push(entry),
            }
        }
        inputs.overlays.push((name.clone(), format_cache(&cached)));
        inputs.files.push(name);
        self.entries.splice(..0, cached);
        Ok(())
    }

    /// Rejects a `path` that is an input file of the task, or an existing file that is not a cache.
    pub fn check_target(path: PathBuf, inputs: &Inputs) -> Result<Destination, JobError> {
        let task_files = destination::list_task_files(inputs)?;
        let [destination] = Destination::validate_paths([Some(path)], &task_files, true)?;
        let destination = destination.expect("a path was given");
        let path = destination.path();
        let is_cache = |text: &str| {
            text.trim().is_empty()
                || text.starts_with(HEADER_PREFIX)
                || text.trim_start().starts_with(FASTLAS_PREFIX)
        };
        if path.exists() && !(path.is_file() && is_cache(&job::read_input(path)?.1)) {
            return Err(JobError::Usage(format!(
                "will not replace {}, which is no cache",
                path.display()
            )));
        }
        Ok(destination)
    }

    pub fn write_to_file(&self, destination: &Destination) -> Result<(), JobError> {
        destination.write(&format_cache(&self.entries))
    }
}

fn to_cached_example(statement: &Statement, text: &str) -> Option<CachedExample> {
    let StatementKind::Example(example) = &statement.kind else { return None };
    let id = example.label.id.as_ref().map(ToString::to_string);
    (example.kind != ExampleKind::Predict).then(|| CachedExample {
        id,
        text: las_syntax::split_lines(text).collect::<Vec<_>>().join("\n"),
    })
}

fn format_cache(entries: &[CachedExample]) -> String {
    entries
        .iter()
        .fold(format!("{HEADER_PREFIX}{VERSION}\n"), |text, entry| text + &entry.text + "\n")
}

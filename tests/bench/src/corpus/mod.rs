//! Checks `las` against all recorded results of a corpus.

mod spaces;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use crate::Filter;
use crate::las::{LasRunner, Status, TaskFile};
use crate::recorded::{self, CorpusCase, ExpectedResult};

/// With `--quick`, tasks for which the original tool took longer than this are skipped.
const QUICK_SECONDS: f64 = 5.0;

#[derive(clap::Args)]
pub struct Arguments {
    corpus: PathBuf,
    /// Leave out the tasks that are slow to learn
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    filter: Filter,
}

/// Returns true if every check passed.
pub fn check_corpus(las: &LasRunner, arguments: &Arguments) -> Result<bool> {
    let Arguments { corpus, quick, filter } = arguments;
    let mut results = CheckResults { filter, passed_count: 0, failures: Vec::new() };
    for row in recorded::read_table(&corpus.join("spaces/RECORDED.tsv"))? {
        let name = format!("spaces/{}", row["name"]);
        let task = TaskFile::new(&corpus.join(format!("{name}.las")), &row["flags"]);
        results.run_check(&name, || spaces::check_space(las, &task));
    }
    for (name, validity) in list_task_files(corpus)? {
        let task = TaskFile::new(&corpus.join(&name), "");
        results.run_check(&format!("check/{name}"), || check_diagnostics(las, &task, validity));
    }
    for table in recorded::CASE_LOADERS {
        for case in table(corpus)?.iter().filter(|case| !quick || is_quick(case)) {
            results.run_check(&case.name, || check_score(las, case));
        }
    }
    println!("\n{} passed, {} failed", results.passed_count, results.failures.len());
    results.failures.iter().for_each(|failure| println!("  {failure}"));
    Ok(results.failures.is_empty())
}

struct CheckResults<'a> {
    filter: &'a Filter,
    passed_count: usize,
    failures: Vec<String>,
}

impl CheckResults<'_> {
    /// On success, `check` returns a summary to print.
    fn run_check(&mut self, name: &str, check: impl FnOnce() -> Result<String>) {
        match self.filter.matches_name(name).then(check) {
            None => {}
            Some(Ok(summary)) => {
                println!("ok    {name:<44} {summary}");
                self.passed_count += 1;
            }
            Some(Err(error)) => {
                println!("FAIL  {name:<44} {error:#}");
                self.failures.push(format!("{name}: {error:#}"));
            }
        }
    }
}

fn is_quick(case: &CorpusCase) -> bool {
    match case.name.split_once('/') {
        Some(("ilasp", _)) => case.seconds.is_none_or(|seconds| seconds < QUICK_SECONDS),
        Some(("classic", name)) => ["hamiltonB", "journey", "schedulingA"].contains(&name),
        Some(("synthetic", name)) => name == "hamilton_listed_5" || name.starts_with("journeys"),
        _ => !case.name.starts_with("fastlas/bench"),
    }
}

/// The learner must reach the expected result, and `las test` must give its rules the same score.
fn check_score(las: &LasRunner, case: &CorpusCase) -> Result<String> {
    let (report, usage) = match (las.learn_task(&case.task), case.expected) {
        (Err(_), ExpectedResult::Error | ExpectedResult::ProofOrError)
            if has_errors(las, &case.task)? =>
        {
            return Ok("rejected with a located error".into());
        }
        (result, _) => result?,
    };
    case.expected.check_report(&report)?;
    if report.status == Status::Optimal && report.prediction.is_none() {
        let tested = las.test_rules(&case.task, &report.rules)?;
        let (reported, actual) = (report.format_score(), tested.format_score());
        ensure!(reported == actual, "the learner says {reported}, but `las test` says {actual}");
    }
    Ok(format!("{} {} in {:.2} s", report.format_status(), report.format_score(), usage.seconds))
}

fn has_errors(las: &LasRunner, task: &TaskFile) -> Result<bool> {
    Ok(las.run_command("learn", task, &[])?.exit_code == Some(1))
}

#[derive(Clone, Copy, PartialEq)]
enum Validity {
    Valid,
    /// The file has a defect, which must be reported but not necessarily as an error.
    Defective,
    /// The file may have errors: it is a probe, or it needs a script.
    Unknown,
}

/// The corpus directories in which every task but the probes must be valid and have a countable
/// space. `wild` has its own table, and other directories may hold tasks that are not supported.
const VALID_DIRECTORIES: [&str; 6] =
    ["chunking", "classic", "fastlas", "ilasp", "spaces", "synthetic"];

/// The task files to check, by their paths within the corpus.
fn list_task_files(corpus: &Path) -> Result<Vec<(String, Validity)>> {
    let mut files = Vec::new();
    let pattern = format!("{}/**/*.las", glob::Pattern::escape(&corpus.to_string_lossy()));
    for path in glob::glob(&pattern)? {
        let name = path?.strip_prefix(corpus)?.to_string_lossy().into_owned();
        match name.split_once('/') {
            Some((directory, _)) if !VALID_DIRECTORIES.contains(&directory) => {}
            _ if name.starts_with("fastlas/probes") => files.push((name, Validity::Unknown)),
            _ => files.push((name, Validity::Valid)),
        }
    }
    for row in recorded::read_table(&corpus.join("wild/FILES.tsv"))? {
        let validity = match row["state"].starts_with("MISTAKE") {
            true => Validity::Defective,
            false if row["file"].contains("sociologic") => Validity::Unknown,
            false => Validity::Valid,
        };
        files.push((format!("wild/{}", row["file"]), validity));
    }
    Ok(files)
}

#[derive(Deserialize)]
struct CheckOutput {
    diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct Diagnostic {
    line: u32,
    severity: String,
    message: String,
}

fn check_diagnostics(las: &LasRunner, task: &TaskFile, validity: Validity) -> Result<String> {
    let checked = las.run_command("check", task, &["--json"])?;
    ensure!(matches!(checked.exit_code, Some(0 | 1)), "las check: {}", checked.format_failure());
    let CheckOutput { diagnostics } = serde_json::from_str(&checked.stdout)?;
    let error = diagnostics.iter().find(|diagnostic| diagnostic.severity == "error");
    match (validity, error) {
        (Validity::Valid, Some(error)) => bail!("line {}: {}", error.line, error.message),
        (Validity::Defective, _) => ensure!(!diagnostics.is_empty(), "its defect is not reported"),
        _ => {}
    }
    let counted = las.run_command("space", task, &["--count"])?;
    let is_rejected = counted.exit_code == Some(1) && validity != Validity::Valid;
    ensure!(counted.exit_code == Some(0) || is_rejected, "las space: {}", counted.format_failure());
    Ok(format!("{} diagnostics", diagnostics.len()))
}

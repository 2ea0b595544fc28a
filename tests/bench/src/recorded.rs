//! The tables of a corpus: its tasks, and the results of other tools on them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::las::{Report, Status, TaskFile};

/// Reads the tasks of one directory, given the corpus path.
type CaseLoader = fn(&Path) -> Result<Vec<CorpusCase>>;

pub const CASE_LOADERS: &[CaseLoader] = &[
    load_ilasp_cases,
    load_chunking_cases,
    load_synthetic_cases,
    load_classic_cases,
    load_fastlas_tests,
    load_fastlas_probes,
    load_fastlas_benchmarks,
];

pub struct CorpusCase {
    /// The directory and the file stem, such as `ilasp/arg-c1`.
    pub name: String,
    pub task: TaskFile,
    pub expected: ExpectedResult,
    /// The run time of the other tool.
    pub seconds: Option<f64>,
    pub megabytes: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExpectedResult {
    Score(i64),
    /// The space may be larger than the other tool's.
    AtMost(i64),
    /// The best scores with and without the example of `#predict`.
    Prediction(i64, i64),
    Unsatisfiable,
    /// Some optimal hypothesis.
    Solution,
    /// An optimal hypothesis, or a proof that there is none.
    Proof,
    /// The task has errors.
    Error,
    ProofOrError,
}

impl ExpectedResult {
    pub fn check_report(self, report: &Report) -> Result<()> {
        if let (ExpectedResult::Prediction(with, without), Some(prediction)) =
            (self, &report.prediction)
        {
            ExpectedResult::Score(with).check_report(&prediction.satisfying)?;
            return ExpectedResult::Score(without).check_report(&prediction.violating);
        }
        ensure!(report.is_proved(), "stopped with the score {}", report.format_score());
        let is_match = match self {
            ExpectedResult::Score(score) => report.score == Some(score),
            ExpectedResult::AtMost(max_score) => {
                report.score.is_some_and(|score| score <= max_score)
            }
            ExpectedResult::Unsatisfiable => report.status == Status::Unsatisfiable,
            ExpectedResult::Solution => report.status == Status::Optimal,
            ExpectedResult::Proof | ExpectedResult::ProofOrError => true,
            ExpectedResult::Prediction(..) | ExpectedResult::Error => false,
        };
        ensure!(
            is_match,
            "expected {self:?}, found {} {}",
            report.format_status(),
            report.format_score()
        );
        Ok(())
    }
}

pub type TableRow = HashMap<String, String>;

pub fn read_table(path: &Path) -> Result<Vec<TableRow>> {
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(path);
    let rows = reader.and_then(|mut reader| reader.deserialize().collect());
    rows.with_context(|| format!("cannot read {}", path.display()))
}

fn create_case(
    corpus: &Path,
    directory: &str,
    file: &str,
    flags: &str,
    expected: ExpectedResult,
) -> CorpusCase {
    let name = format!("{directory}/{}", file.trim_end_matches(".las"));
    let task = TaskFile::new(&corpus.join(format!("{name}.las")), flags);
    CorpusCase { name, task, expected, seconds: None, megabytes: None }
}

/// The output recorded in this task refers to another file, and has more variables than the task's
/// `#maxv`.
const MISATTRIBUTED: &str = "c4b-v708c_opponent";

pub fn load_ilasp_cases(corpus: &Path) -> Result<Vec<CorpusCase>> {
    let cases = read_table(&corpus.join("ilasp/RECORDED.tsv"))?.into_iter().map(|row| {
        let expected = match row["name"].as_str() {
            MISATTRIBUTED => ExpectedResult::Unsatisfiable,
            _ => row["ilasp_score"].parse().map_or(ExpectedResult::Proof, ExpectedResult::AtMost),
        };
        let seconds = row["ilasp_seconds"].parse().ok();
        CorpusCase {
            seconds,
            ..create_case(corpus, "ilasp", &row["name"], &row["flags"], expected)
        }
    });
    Ok(cases.collect())
}

pub fn load_chunking_cases(corpus: &Path) -> Result<Vec<CorpusCase>> {
    let cases = read_table(&corpus.join("chunking/EXPECTED.tsv"))?.into_iter().map(|row| {
        let expected = ExpectedResult::Score(row["optimal_score"].parse()?);
        let seconds = Some(row["ilasp3_seconds_mean_of_11_folds"].parse()?);
        Ok(CorpusCase { seconds, ..create_case(corpus, "chunking", &row["name"], "-nc", expected) })
    });
    cases.collect()
}

pub fn load_synthetic_cases(corpus: &Path) -> Result<Vec<CorpusCase>> {
    let cases = read_table(&corpus.join("synthetic/EXPECTED.tsv"))?.into_iter().map(|row| {
        let expected = if row["standing"] == "proved" {
            ExpectedResult::Score
        } else {
            ExpectedResult::AtMost
        };
        Ok(create_case(corpus, "synthetic", &row["name"], "", expected(row["score"].parse()?)))
    });
    cases.collect()
}

pub fn load_classic_cases(corpus: &Path) -> Result<Vec<CorpusCase>> {
    let mut cases = Vec::new();
    for entry in std::fs::read_dir(corpus.join("classic"))? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let may_be_unsatisfiable = file == "agent_non_observational.las";
        let expected =
            if may_be_unsatisfiable { ExpectedResult::Proof } else { ExpectedResult::Solution };
        cases.push(create_case(corpus, "classic", &file, "", expected));
    }
    cases.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(cases)
}

pub fn load_fastlas_benchmarks(corpus: &Path) -> Result<Vec<CorpusCase>> {
    let cases = read_table(&corpus.join("fastlas/bench/RECORDED.tsv"))?.into_iter().map(|row| {
        let expected =
            row["optimal_score"].parse().map_or(ExpectedResult::Solution, ExpectedResult::Score);
        let flags = if row["flags"].starts_with("--") { &row["flags"] } else { "--opl" };
        // A row without `peak_mb` comes from another FastLAS version, so its time is not
        // comparable.
        let megabytes = row["peak_mb"].parse().ok();
        let seconds = megabytes.and(row["wall_seconds"].parse().ok());
        CorpusCase {
            seconds,
            megabytes,
            ..create_case(corpus, "fastlas/bench", &row["file"], flags, expected)
        }
    });
    Ok(cases.collect())
}

pub fn load_fastlas_tests(corpus: &Path) -> Result<Vec<CorpusCase>> {
    let cases = read_table(&corpus.join("fastlas/small/RECORDED.tsv"))?.into_iter().map(|row| {
        let expected = parse_fastlas_result(&row["fastlas_result"])?;
        Ok(create_case(corpus, "fastlas/small", &row["file"], &row["flag"], expected))
    });
    cases.collect()
}

/// The probes that record a bug or a restriction of FastLAS, with their correct results.
const EXPECTED_OVERRIDES: &[(&str, ExpectedResult)] = &[
    ("bias_comment_swallows.las", ExpectedResult::Score(3)),
    ("bias_syntax_error.las", ExpectedResult::Error),
    ("bias_unsafe.las", ExpectedResult::Error),
    ("classical_negation.las", ExpectedResult::Score(2)),
    ("compound_id.las", ExpectedResult::Score(2)),
    ("crlf.las", ExpectedResult::Score(3)),
    ("neg_weighted.las", ExpectedResult::Score(2)),
    ("neg_weighted_violated.las", ExpectedResult::Score(11)),
    ("negative_penalty.las", ExpectedResult::ProofOrError),
    ("num_var_shared_slot.las", ExpectedResult::ProofOrError),
    ("num_var_symbol.las", ExpectedResult::ProofOrError),
    ("unsafe_background.las", ExpectedResult::Error),
    ("unsafe_background_noisy.las", ExpectedResult::Error),
];

pub fn load_fastlas_probes(corpus: &Path) -> Result<Vec<CorpusCase>> {
    let cases = read_table(&corpus.join("fastlas/probes/RECORDED.tsv"))?.into_iter().map(|row| {
        let recorded = if row["with_nopl"] == "-" { &row["with_opl"] } else { &row["with_nopl"] };
        let expected = match EXPECTED_OVERRIDES.iter().find(|(file, _)| *file == row["file"]) {
            Some((_, expected)) => *expected,
            None => parse_fastlas_result(recorded)?,
        };
        Ok(create_case(corpus, "fastlas/probes", &row["file"], "--nopl", expected))
    });
    cases.collect()
}

fn parse_fastlas_result(text: &str) -> Result<ExpectedResult> {
    Ok(match (text, text.split_once(';')) {
        ("unsat", _) => ExpectedResult::Unsatisfiable,
        ("error" | "timeout", _) => ExpectedResult::ProofOrError,
        (_, Some((with, without))) => ExpectedResult::Prediction(with.parse()?, without.parse()?),
        (_, None) if let Ok(score) = text.parse() => ExpectedResult::Score(score),
        _ => bail!("`{text}` is not a result"),
    })
}

//! Runs `las` commands and parses their output.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use tempfile::TempDir;

use crate::process::{self, ProcessOutput, ResourceUsage};

/// How long `las` may run past its own timeout before it is killed.
const TIMEOUT_GRACE_PERIOD: Duration = Duration::from_secs(15);

pub struct LasRunner {
    pub program: PathBuf,
    pub timeout: u64,
    temp_directory: TempDir,
}

#[derive(Clone)]
pub struct TaskFile {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

/// The output of `las learn --json` or `las test --json`.
#[derive(Deserialize)]
pub struct Report {
    pub status: Status,
    pub score: Option<i64>,
    pub penalty: Option<i64>,
    pub lower_bound: Option<i64>,
    #[serde(default)]
    pub rules: Vec<LearnedRule>,
    #[serde(default)]
    pub uncovered: Vec<serde::de::IgnoredAny>,
    pub prediction: Option<Box<Prediction>>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Optimal,
    Stopped,
    Unsatisfiable,
    Tested,
}

#[derive(Deserialize, PartialEq)]
pub struct LearnedRule {
    pub text: String,
}

#[derive(Deserialize)]
pub struct Prediction {
    pub satisfying: Report,
    pub violating: Report,
}

impl LasRunner {
    pub fn new(program: PathBuf, timeout: u64) -> Result<LasRunner> {
        ensure!(program.is_file(), "{} is not built; see --las", program.display());
        Ok(LasRunner { program, timeout, temp_directory: tempfile::tempdir()? })
    }

    pub fn run_command(
        &self,
        command: &str,
        task: &TaskFile,
        extra: &[&str],
    ) -> Result<ProcessOutput> {
        let mut process = Command::new(&self.program);
        process.arg(command).arg(&task.path).args(&task.flags).args(extra);
        process::run_process(&mut process, Duration::from_secs(self.timeout) + TIMEOUT_GRACE_PERIOD)
            .with_context(|| format!("cannot run {}", self.program.display()))
    }

    pub fn learn_task(&self, task: &TaskFile) -> Result<(Report, ResourceUsage)> {
        self.learn_with_timeout(task, self.timeout)
    }

    pub fn learn_with_timeout(
        &self,
        task: &TaskFile,
        seconds: u64,
    ) -> Result<(Report, ResourceUsage)> {
        let seconds = seconds.min(self.timeout).to_string();
        let output = self.run_command("learn", task, &["--json", "--timeout", &seconds])?;
        Ok((Report::from_output(&output)?, output.usage))
    }

    pub fn test_rules(&self, task: &TaskFile, rules: &[LearnedRule]) -> Result<Report> {
        let hypothesis = self.write_rules(rules)?;
        let hypothesis = hypothesis.to_string_lossy();
        Report::from_output(&self.run_command(
            "test",
            task,
            &["--json", "--hypothesis", &hypothesis],
        )?)
    }

    pub fn write_rules(&self, rules: &[LearnedRule]) -> Result<PathBuf> {
        let program: String = rules.iter().map(|rule| format!("{}\n", rule.text)).collect();
        Ok(self.write_file("hypothesis.lp", &program)?.path)
    }

    /// Writes a generated task to a temporary file.
    pub fn write_file(&self, name: &str, text: &str) -> Result<TaskFile> {
        let path = self.temp_directory.path().join(name);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(&path, text)?;
        Ok(TaskFile::new(&path, ""))
    }
}

impl TaskFile {
    /// `flags` are separated by spaces, and `-` means no flags.
    pub fn new(path: &Path, flags: &str) -> TaskFile {
        let flags = flags.split_whitespace().filter(|flag| *flag != "-").map(String::from);
        TaskFile { path: path.into(), flags: flags.collect() }
    }

    pub fn with_flags(&self, flags: &[&str]) -> TaskFile {
        let mut task = self.clone();
        task.flags.extend(flags.iter().map(|flag| flag.to_string()));
        task
    }
}

impl Report {
    fn from_output(output: &ProcessOutput) -> Result<Report> {
        serde_json::from_str(&output.stdout).map_err(|_| anyhow!(output.format_failure()))
    }

    pub fn is_proved(&self) -> bool {
        matches!(self.status, Status::Optimal | Status::Unsatisfiable)
    }

    /// Returns the score, or `-` if there is none.
    pub fn format_score(&self) -> String {
        self.score.map_or("-".into(), |score| score.to_string())
    }

    pub fn format_status(&self) -> String {
        format!("{:?}", self.status).to_lowercase()
    }
}

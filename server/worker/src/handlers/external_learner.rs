//! Learning with an external executable, whose hypothesis is then scored here.
//!
//! It runs in the worker's process group, so it is killed together with the worker.

use std::io::{self, Seek, Write};
use std::process::{Command, Output};

use las_syntax::{Directive, ExampleKind, StatementKind};
use las_task::{Options, flags};

use super::*;

pub(super) struct ExternalLearner {
    learner: Learner,
    name: &'static str,
    /// Builds the arguments that precede the file name, from the task and the command-line flags.
    build_arguments: fn(&LoadedTask, &[String]) -> Vec<String>,
    /// Whether an output line is not part of the hypothesis.
    is_log_line: fn(&str) -> bool,
}

pub(super) const ILASP: ExternalLearner = ExternalLearner {
    learner: Learner::Ilasp,
    name: "ILASP",
    build_arguments: build_ilasp_arguments,
    is_log_line: |line| {
        // Version 3 prints its times without a `%`.
        let label =
            line.split_once(" : ").filter(|_| line.ends_with('s')).map(|(label, _)| label.trim());
        line.starts_with('%')
            || line.starts_with("Warning:")
            || matches!(label, Some("Pre-processing" | "Solve time" | "Total"))
    },
};

pub(super) const FASTLAS: ExternalLearner = ExternalLearner {
    learner: Learner::FastLas,
    name: "FastLAS",
    build_arguments: build_fastlas_arguments,
    is_log_line: |line| line.starts_with('%'),
};

pub(super) fn run_external_learner(
    job_context: &mut JobContext,
    external_learner: &ExternalLearner,
    flags: &[String],
) -> Result<Report, JobError> {
    let name = external_learner.name;
    (job_context.send)(Event::Phase(Phase::Waiting));
    let output =
        execute_learner(job_context.loaded, external_learner, flags).map_err(
            |error| match error.kind() {
                io::ErrorKind::NotFound => {
                    JobError::Usage(format!("there is no program `{name}` on the PATH"))
                }
                _ => JobError::Usage(format!("cannot run `{name}`: {error}")),
            },
        )?;
    let to_crash_error = |message| JobError::Stopped(StopReason::Crash(message));
    let stdout = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let last_line = stdout.lines().chain(stderr.lines()).rfind(|line| !line.trim().is_empty());
        let detail = last_line.map(|line| format!(": {line:.300}")).unwrap_or_default();
        return Err(to_crash_error(format!("{name} failed ({}){detail}", output.status)));
    }
    let lines: Vec<_> = stdout
        .lines()
        .map(str::trim)
        .filter(|line| !(external_learner.is_log_line)(line))
        .collect();
    if lines.contains(&"UNSATISFIABLE") {
        return Ok(Report {
            learner: external_learner.learner,
            ..job_context.create_report(Status::Unsatisfiable)
        });
    }
    let file = SourceFile::new(format!("<{name}>").into(), lines.join("\n").into());
    let invalid_statement =
        file.statements.iter().find(|(_, statement)| !statement.errors.is_empty());
    if let Some((piece, _)) = invalid_statement {
        let line = file.text[piece.span.range()].lines().next().unwrap_or_default();
        return Err(to_crash_error(format!(
            "{name} printed something other than a hypothesis: {line:.300}"
        )));
    }
    Ok(Report { learner: external_learner.learner, ..test::run_test(job_context, file)? })
}

fn execute_learner(
    loaded: &LoadedTask,
    external_learner: &ExternalLearner,
    flags: &[String],
) -> io::Result<Output> {
    // An unnamed temporary file is deleted even if the process is killed.
    let mut input = tempfile::tempfile()?;
    input.write_all(concatenate_task(loaded).as_bytes())?;
    input.rewind()?;
    let arguments = (external_learner.build_arguments)(loaded, flags);
    Command::new(external_learner.name)
        .args(arguments)
        .arg(platform::STANDARD_INPUT)
        .stdin(input)
        .output()
}

/// Returns the whole task as one text, including unsaved edits, with each `#include` expanded.
fn concatenate_task(loaded: &LoadedTask) -> String {
    let mut text = String::new();
    let mut end_offsets = vec![0; loaded.files.len()];
    let mut current_file = 0;
    for (origin, statement) in loaded.iter_statements() {
        let (file, range) = (origin.file as usize, origin.span.range());
        if std::mem::replace(&mut current_file, file) != file {
            text.push('\n');
        }
        let start = std::mem::replace(&mut end_offsets[file], range.end);
        let is_excluded = match &statement.kind {
            StatementKind::Directive(directive) => matches!(**directive, Directive::Include(_)),
            // With `#predict`, FastLAS would print two hypotheses, and neither need be the optimum.
            StatementKind::Example(example) => example.kind == ExampleKind::Predict,
            _ => false,
        };
        if !is_excluded {
            text += loaded.files[file].text[start..range.end].trim_start_matches('\u{feff}');
        }
    }
    las_syntax::split_lines(&text).flat_map(|line| [line, "\n"]).collect()
}

fn build_ilasp_arguments(loaded: &LoadedTask, command_line: &[String]) -> Vec<String> {
    let (options, default) = (&loaded.task.options, Options::default());
    let limits = [
        ("-ml", options.max_body_literals, default.max_body_literals),
        ("--max-rule-length", options.max_rule_length, default.max_rule_length),
        ("--max-wc-length", options.max_weak_length, default.max_weak_length),
    ];
    let switches = [
        ("-nc", options.no_constraints),
        ("-na", options.no_choice_rules),
        ("--multi-wc", options.many_weak_per_level),
        ("--strict-types", options.strict_types),
        ("--override-default-sm", options.bias_defines_space),
        ("--learn-heuristics", options.learn_heuristics),
    ];
    let changed = limits.into_iter().filter(|(_, value, default)| value != default);
    let mut arguments: Vec<_> = changed.map(|(flag, value, _)| format!("{flag}={value}")).collect();
    arguments.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into()));
    let mut tuning = collect_tuning_flags(loaded, command_line);
    let version = flags::get_ilasp_version(&tuning).unwrap_or("4");
    arguments.insert(0, format!("--version={version}"));
    while let Some(index) = tuning.iter().position(|argument| argument == "-v") {
        tuning.drain(index..tuning.len().min(index + 2));
    }
    arguments.extend(
        tuning.into_iter().filter(|argument| flags::get_ilasp_version(&[argument]).is_none()),
    );
    arguments
}

fn build_fastlas_arguments(loaded: &LoadedTask, command_line: &[String]) -> Vec<String> {
    let (task, default) = (&loaded.task, Options::default());
    let written = loaded.iter_statements().filter_map(|(_, statement)| match &statement.kind {
        StatementKind::Options(options) => Some(options.iter().map(|argument| &argument.kind)),
        _ => None,
    });
    let requested_mode = written
        .flatten()
        .chain(command_line)
        .map(|argument| if argument == "--fl2" { "--nopl" } else { argument })
        .filter(|argument| ["--opl", "--nopl"].contains(argument))
        .last();
    // `--nopl` has the standard semantics, but does not terminate on computed inclusions.
    let needs_opl = || las_learn::desugar_task(task).background.len() > task.background.len();
    let mut arguments = vec![
        requested_mode.unwrap_or_else(|| if needs_opl() { "--opl" } else { "--nopl" }).to_owned(),
    ];
    let limits = [
        ("--num-var-count", task.options.numeric_slots, default.numeric_slots),
        ("--max-conditions", task.options.max_bounded_variables, default.max_bounded_variables),
    ];
    let changed = limits.into_iter().filter(|(_, value, default)| value != default);
    arguments.extend(changed.map(|(flag, value, _)| format!("{flag}={value}")));
    arguments.extend(task.options.force_safety.then(|| "--force-safety".into()));
    arguments.push(format!("--threads={}", rayon::current_num_threads()));
    let is_fastlas_flag = |argument: &String| {
        argument == "--categorical-contexts" || argument == "--delay-generalisation"
    };
    arguments
        .extend(collect_tuning_flags(loaded, command_line).into_iter().filter(is_fastlas_flag));
    arguments
}

/// Returns the flags that only the external learner uses.
fn collect_tuning_flags(loaded: &LoadedTask, command_line: &[String]) -> Vec<String> {
    let mut tuning_flags = Vec::new();
    for (_, statement) in loaded.iter_statements() {
        let StatementKind::Options(written) = &statement.kind else { continue };
        // Options in a task file must not name a program to run or a file to write.
        let is_safe = |argument: &String| {
            flags::get_ilasp_version(&[argument]).is_some()
                || flags::find_flag(argument).is_some_and(|flag| flag.value_name.is_none())
        };
        let written = written.iter().map(|argument| argument.kind.clone());
        tuning_flags.extend(
            written.filter(|argument| flags::is_ignored_flag(argument) && is_safe(argument)),
        );
    }
    let mut is_value = false;
    for argument in command_line {
        if is_value || flags::is_ignored_flag(argument) {
            tuning_flags.push(argument.clone());
            is_value = !is_value
                && flags::find_flag(argument)
                    .is_some_and(|flag| flag.takes_next_argument(argument));
        }
    }
    tuning_flags
}

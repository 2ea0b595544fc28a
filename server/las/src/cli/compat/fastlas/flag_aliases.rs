//! Rewrites the flag aliases that FastLAS accepts to their canonical names.

use std::ffi::{OsStr, OsString};

const VERSION_1_FLAGS: &[&str] =
    &["--debug", "--file_names", "--help", "--output-solve-program", "--threads", "--version"];

const VERSION_2_FLAGS: &[&str] = &[
    "--categorical-contexts",
    "--delay-generalisation",
    "--force-safety",
    "--max-conditions",
    "--nopl",
    "--num-var-count",
    "--opl",
    "--read-cache",
    "--score-only",
    "--space-size",
    "--timeout",
    "--write-cache",
];

/// Each replaces one of FastLAS's own ASP programs, and so may change the result.
const OVERRIDE_FLAGS: &[&str] = &["--override-opt-suff", "--override-sat-suff"];

/// Expands abbreviated flags, and drops a `--timeout` of 0 or less, which FastLAS treats as unlimited.
pub fn normalize_flags(arguments: Vec<OsString>) -> Vec<OsString> {
    let flag_count =
        arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
    let (flags, files) = arguments.split_at(flag_count);
    let is_unlimited = |seconds: &str| seconds.parse::<i32>().is_ok_and(|seconds| seconds <= 0);
    let mut remaining_arguments =
        flags.iter().map(|argument| expand_prefix(argument).unwrap_or(argument.clone())).peekable();
    let mut normalized = Vec::new();
    while let Some(argument) = remaining_arguments.next() {
        let is_dropped = match argument
            .to_str()
            .and_then(|argument| argument.strip_prefix("--timeout"))
        {
            Some("") => remaining_arguments
                .next_if(|next| next.to_str().is_some_and(is_unlimited))
                .is_some(),
            suffix => suffix.and_then(|suffix| suffix.strip_prefix('=')).is_some_and(is_unlimited),
        };
        if !is_dropped {
            normalized.push(argument);
        }
    }
    normalized.extend_from_slice(files);
    normalized
}

pub fn find_override(argument: &OsStr) -> Option<&'static str> {
    let name = argument.to_str()?.split('=').next()?;
    OVERRIDE_FLAGS.iter().copied().find(|flag| *flag == name)
}

/// FastLAS accepts any unambiguous prefix. Version 1 had fewer flags, so its scripts use
/// shorter prefixes, such as `--d`.
fn expand_prefix(argument: &OsStr) -> Option<OsString> {
    let argument = argument.to_str().filter(|argument| argument.starts_with("--"))?;
    let (prefix, value) = argument.split_at(argument.find('=').unwrap_or(argument.len()));
    let find_unique = |flags: &[&'static str]| {
        let mut matches = flags.iter().copied().filter(|flag| flag.starts_with(prefix));
        matches.next().filter(|_| matches.next().is_none())
    };
    let all_flags = [VERSION_1_FLAGS, VERSION_2_FLAGS, OVERRIDE_FLAGS].concat();
    let flag = find_unique(&all_flags).or_else(|| find_unique(VERSION_1_FLAGS))?;
    Some(format!("{flag}{value}").into())
}

//! Mutation fuzzing. Each case is a mutated copy of one of the project's tasks, and is reproducible
//! from its seed.

mod commands;
mod editor;
mod mutate;
mod text;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;

use self::mutate::SeedCorpus;

const MAX_FINDINGS: usize = 10;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum FuzzTarget {
    /// Parsing, printing and building a task
    Parser,
    Formatter,
    /// Edits and requests, sent to the language server
    Editor,
    /// The commands that ground and solve, on the cases that have no errors
    Commands,
}

/// Prints each finding, and fails if there is one.
pub fn run_fuzzer(las: &Path, target: FuzzTarget, seeds: impl Iterator<Item = u64>) -> Result<()> {
    let corpus = SeedCorpus::load_corpus()?;
    // If a case hangs or aborts the process, this file still contains it.
    let case_file = tempfile::Builder::new().prefix("las-fuzz-").suffix(".las").tempfile()?;
    let (mut case_count, mut finding_count) = (0, 0);
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let text = match target {
            FuzzTarget::Commands => corpus.generate_valid_mutant(&mut rng),
            _ => corpus.generate_mutant(&mut rng),
        };
        std::fs::write(&case_file, &text)?;
        let check = |text: &str| {
            let mut rng = rng.clone();
            let outcome = catch_unwind(AssertUnwindSafe(|| match target {
                FuzzTarget::Parser => text::check_parser(text),
                FuzzTarget::Formatter => text::check_formatter(text),
                FuzzTarget::Editor => editor::check_editor(las, &corpus, &mut rng, text),
                FuzzTarget::Commands => commands::check_commands(las, &mut rng, text),
            }));
            outcome.unwrap_or_else(|_| Err(anyhow!("it panicked")))
        };
        case_count += 1;
        if let Err(finding) = check(&text) {
            let text = match target {
                FuzzTarget::Parser | FuzzTarget::Formatter => {
                    shrink_input(text, |it| check(it).is_err())
                }
                FuzzTarget::Editor | FuzzTarget::Commands => text,
            };
            println!("Seed {seed}: {finding:#}\n{text:?}\n");
            finding_count += 1;
        }
        if finding_count == MAX_FINDINGS {
            break;
        }
    }
    println!("{target:?}: {case_count} cases, {finding_count} findings");
    ensure!(finding_count == 0, "the fuzzer found failures");
    Ok(())
}

/// Removes substrings of decreasing length from `text`, as long as `fails` remains true.
fn shrink_input(mut text: String, fails: impl Fn(&str) -> bool) -> String {
    for length in (0..=text.len().max(1).ilog2()).rev().map(|power| 1 << power) {
        let mut start = 0;
        while start < text.len() {
            let end = text.ceil_char_boundary(start + length);
            let shorter = [&text[..start], &text[end..]].concat();
            if fails(&shorter) { text = shorter } else { start = end }
        }
    }
    text
}

//! The seed corpus, which consists of the project's tasks, and the mutation operators.

use std::ops::Range;

use anyhow::{Result, ensure};
use fastrand::Rng;
use las_syntax::{Token, tokenize_text};

const PROJECT_ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const MAX_SAMPLE_BYTES: usize = 4000;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    ".", "..", ",", ";", ":", ":-", ":~", "(", ")", "{", "}", "[", "]", "|", "@", "~", "-", "*", "**",
    "/", "\\", "&", "=", "<", "_", "'", "\"", "\\\"", "%", "%*", "*%", "%!", "#", "#end.", "not ",
    " ", "\t", "\n", "\r", "\r\n", "\0", "\u{b}", "\u{c}", "\u{1b}", "\u{85}", "\u{a0}", "\u{2028}",
    "\u{feff}", "\u{fffd}", "é", "“", "注", "😀", "`", "<b>",
];
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "-1", "64", "65", "1000", "2147483647", "-2147483648", "2147483648", "0x7f",
    "1.5", "1e9", "99999999999999999999", "(1..3)", "(1;2)", "(1/0)", "(2**40)", "#sup", "\"s\"",
];

pub struct SeedCorpus(Vec<String>);

impl SeedCorpus {
    /// The examples, the grammar's tests, and the code in the manual.
    pub fn load_corpus() -> Result<SeedCorpus> {
        let mut samples = Vec::new();
        let project = glob::Pattern::escape(PROJECT_ROOT);
        for pattern in ["examples/*.las", "grammar/test/corpus/*.txt", "docs/*.md"] {
            for path in glob::glob(&format!("{project}/{pattern}"))? {
                let text = std::fs::read_to_string(path?)?;
                let parts = text.split("```").flat_map(|part| part.split("\n==="));
                let parts = parts.flat_map(|part| part.split("\n---"));
                // The first line is a code block's language, or the rest of a `===` separator.
                let parts = parts.filter_map(|part| Some(part.split_once('\n')?.1));
                samples.extend(parts.filter(|part| is_sample(part)).map(str::to_owned));
            }
        }
        ensure!(!samples.is_empty(), "there are no tasks in {PROJECT_ROOT}");
        Ok(SeedCorpus(samples))
    }

    pub fn generate_mutant(&self, rng: &mut Rng) -> String {
        let mut text = self.choose_sample(rng).to_owned();
        for _ in 0..1 << rng.u8(..5) {
            let (range, new) = self.generate_edit(rng, &text);
            text.replace_range(range, &new);
        }
        text
    }

    /// Returns a task with examples, mutated only by edits that keep it free of errors.
    pub fn generate_valid_mutant(&self, rng: &mut Rng) -> String {
        let is_valid = |text: &str| las_task::from_text(text).is_ok();
        let mut text = loop {
            let sample = self.choose_sample(rng);
            if sample.contains("#pos") && is_valid(sample) {
                break sample.to_owned();
            }
        };
        for _ in 0..4 << rng.u8(..5) {
            let (range, new) = self.generate_edit(rng, &text);
            let edited = [&text[..range.start], &new, &text[range.end..]].concat();
            if is_valid(&edited) {
                text = edited;
            }
        }
        text
    }

    /// Returns a range of `text` and its replacement.
    pub fn generate_edit(&self, rng: &mut Rng, text: &str) -> (Range<usize>, String) {
        let other = self.choose_sample(rng);
        let (token, statement) = (choose_token(rng, text), choose_statement(rng, text));
        let offset = text.floor_char_boundary(rng.usize(..=text.len()));
        let fragment = FRAGMENTS[rng.usize(..FRAGMENTS.len())];
        match rng.u8(..24) {
            0..3 => (offset..offset, fragment.into()),
            3..5 => (token, fragment.into()),
            5..7 => (token, String::new()),
            7 => (offset..text.ceil_char_boundary(offset + rng.usize(..80)), String::new()),
            8 => (token.end..token.end, other[choose_token(rng, other)].into()),
            9 => (token, other[choose_token(rng, other)].into()),
            10..13 => (token, NUMBERS[rng.usize(..NUMBERS.len())].into()),
            13..16 => (token.clone(), choose_similar_token(rng, text, &token).into()),
            16..20 => (
                statement.end..statement.end,
                format!("\n{}\n", &other[choose_statement(rng, other)]),
            ),
            20 => (statement, String::new()),
            21 => (token.end..token.end, fragment.into()),
            22 if rng.u8(..8) == 0 => {
                let (open, close) =
                    [("f(", ")"), ("(", ")"), ("-", ""), ("1+", ""), ("|", "|")][rng.usize(..5)];
                let depth = rng.usize(1..600);
                (token.clone(), open.repeat(depth) + &text[token] + &close.repeat(depth))
            }
            _ => {
                let range = token.start..text.ceil_char_boundary(token.end + rng.usize(..12));
                (range.clone(), text[range].repeat(rng.usize(2..6)))
            }
        }
    }

    fn choose_sample(&self, rng: &mut Rng) -> &str {
        &self.0[rng.usize(..self.0.len())]
    }
}

/// Returns true if `text` is short and most of its statements parse. A text with `%! with` is
/// excluded, because it could read any file.
fn is_sample(text: &str) -> bool {
    let statements = las_syntax::parse_statements(text);
    let valid_count =
        statements.iter().filter(|(_, statement)| statement.errors.is_empty()).count();
    text.len() <= MAX_SAMPLE_BYTES
        && valid_count * 2 > statements.len()
        && !text.contains("%! with")
}

fn choose_token(rng: &mut Rng, text: &str) -> Range<usize> {
    rng.choice(tokenize_text(text).collect::<Vec<_>>()).map_or(0..0, |token| token.span.range())
}

fn choose_statement(rng: &mut Rng, text: &str) -> Range<usize> {
    let slices: Vec<_> = las_syntax::split_statements(text, 0).collect();
    rng.choice(slices).map_or(0..0, |slice| slice.span.range())
}

/// Another token of the same kind as the one at `range`.
fn choose_similar_token<'a>(rng: &mut Rng, text: &'a str, range: &Range<usize>) -> &'a str {
    let kind = tokenize_text(&text[range.clone()]).next().map(|token| token.kind);
    let candidates: Vec<Token> =
        tokenize_text(text).filter(|token| Some(token.kind) == kind).collect();
    rng.choice(candidates).map_or("", |token| token.text(text))
}

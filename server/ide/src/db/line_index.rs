//! A text, with conversions between byte offsets and line-column positions.

use std::ops::Range;

use itertools::Itertools;
use las_syntax::Span;
use ropey::Rope;

/// Below this byte length, scanning a line is faster than querying the rope.
const SHORT_LINE_BYTES: usize = 1000;

#[derive(Debug, Default, PartialEq)]
pub struct LineIndex {
    /// Contiguous, because the splitter and the parser read slices.
    text: String,
    /// The same text, for lines and UTF-16 columns.
    rope: Rope,
}

/// A zero-based line and column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// The unit of a [`Position`]'s column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Characters,
}

impl LineIndex {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn replace_range(&mut self, range: Range<usize>, replacement: &str) {
        let first_character = self.rope.byte_to_char(range.start);
        self.rope.remove(first_character..self.rope.byte_to_char(range.end));
        self.rope.insert(first_character, replacement);
        self.text.replace_range(range, replacement);
    }

    pub fn get_line_number(&self, offset: u32) -> u32 {
        self.rope.byte_to_line(offset as usize) as u32
    }

    /// Converts ascending `offsets` to line numbers, in one pass over the text.
    pub fn get_line_numbers(
        &self,
        offsets: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = u32> {
        let bytes = self.text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
        let mut breaks =
            breaks.filter(|&break_offset| !bytes[break_offset..].starts_with(b"\r\n")).peekable();
        offsets.scan(0, move |line, offset| {
            *line += breaks
                .peeking_take_while(|&break_offset| break_offset < offset as usize)
                .count() as u32;
            Some(*line)
        })
    }

    pub fn to_position(&self, offset: u32, encoding: Encoding) -> Position {
        let line = self.get_line_number(offset);
        let start = self.rope.line_to_byte(line as usize);
        let line_prefix = &self.text.as_bytes()[start..offset as usize];
        let column = match line_prefix.len() < SHORT_LINE_BYTES && line_prefix.is_ascii() {
            true => line_prefix.len(),
            false => {
                self.count_code_units(offset as usize, encoding)
                    - self.count_code_units(start, encoding)
            }
        };
        Position { line, column: column as u32 }
    }

    /// Converts `position` to an offset, clamped to the end of its line or of the text.
    pub fn to_offset(&self, position: Position, encoding: Encoding) -> u32 {
        if position.line as usize >= self.rope.len_lines() {
            return self.text.len() as u32;
        }
        let line = self.get_line_span(position.line).range();
        let units = self.count_code_units(line.start, encoding) + position.column as usize;
        let units = units.min(self.count_code_units(line.end, encoding));
        let offset = match encoding {
            Encoding::Utf8 => self.text.floor_char_boundary(units),
            Encoding::Utf16 => self.rope.char_to_byte(self.rope.utf16_cu_to_char(units)),
            Encoding::Characters => self.rope.char_to_byte(units),
        };
        offset as u32
    }

    /// Returns the span of `line`, excluding its line ending.
    pub fn get_line_span(&self, line: u32) -> Span {
        let start = self.rope.line_to_byte(line as usize);
        let text = &self.text[start..self.rope.line_to_byte(line as usize + 1)];
        Span::new(start..start + text.trim_end_matches(['\r', '\n']).len())
    }

    /// Returns the file's line ending, for use in inserted text.
    pub fn get_line_ending(&self) -> &'static str {
        detect_line_ending(&self.text)
    }

    fn count_code_units(&self, offset: usize, encoding: Encoding) -> usize {
        match encoding {
            Encoding::Utf8 => offset,
            Encoding::Utf16 => self.rope.char_to_utf16_cu(self.rope.byte_to_char(offset)),
            Encoding::Characters => self.rope.byte_to_char(offset),
        }
    }
}

pub(crate) fn detect_line_ending(text: &str) -> &'static str {
    // The formatter removes leading blank lines, which must not change the result.
    let text = text.trim_ascii_start();
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}

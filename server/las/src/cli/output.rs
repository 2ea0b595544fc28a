//! Output. Control characters from a task are escaped on a terminal, and a broken pipe ends the
//! process without a message.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use super::exit_status::ExitStatus;
use super::watchdog;

/// Replaces control characters other than tab, and bidirectional formatting characters, with
/// JSON-style `\uXXXX` escapes.
pub fn escape_control_characters(text: &str) -> Cow<'_, str> {
    let needs_escape = |character: char| {
        (character.is_control() && character != '\t')
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(needs_escape) {
        return text.into();
    }
    let escape =
        |it| if needs_escape(it) { format!("\\u{:04x}", u32::from(it)) } else { it.into() };
    text.chars().map(escape).collect()
}

/// Prints `message` to standard error, escaped and prefixed with `las:`.
pub fn print_error(message: impl Display) {
    write_stderr(&format!("las: {}", escape_control_characters(&message.to_string())));
}

/// Prints `lines`, which must already be escaped, to standard error.
pub fn write_stderr(lines: &str) {
    let _ = watchdog::monitor_write(|| writeln!(io::stderr(), "{lines}"));
}

pub fn print_json(value: &serde_json::Value) {
    Output::new().write_line(value);
}

/// Buffered standard output, flushed on drop.
pub struct Output {
    writer: BufWriter<MonitoredStdout>,
    is_terminal: bool,
}

impl Output {
    pub fn new() -> Output {
        Output { writer: BufWriter::new(MonitoredStdout), is_terminal: io::stdout().is_terminal() }
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    pub fn write_line(&mut self, line: impl Display) {
        self.write_unescaped_text(&escape_control_characters(&line.to_string()));
        self.write_unescaped_text("\n");
    }

    /// Writes a line that another program may parse, so it is escaped only on a terminal.
    pub fn write_code(&mut self, line: &str) {
        self.write_unescaped_text(&if self.is_terminal {
            escape_control_characters(line)
        } else {
            line.into()
        });
        self.write_unescaped_text("\n");
    }

    /// Writes `text` unescaped. It must be already escaped or contain no text from the task.
    pub fn write_unescaped_text(&mut self, text: &str) {
        exit_on_write_error(self.writer.write_all(text.as_bytes()));
    }

    pub fn flush(&mut self) {
        exit_on_write_error(self.writer.flush());
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.flush();
    }
}

/// Standard output that reports each write to the watchdog thread.
struct MonitoredStdout;

impl Write for MonitoredStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Writes in chunks, so that a long write to a slow reader is not detected as stalled.
        const CHUNK_SIZE: usize = 8192;
        watchdog::begin_reporting();
        watchdog::monitor_write(|| io::stdout().write(&bytes[..bytes.len().min(CHUNK_SIZE)]))
    }

    fn flush(&mut self) -> io::Result<()> {
        watchdog::monitor_write(|| io::stdout().flush())
    }
}

/// A worker exits when its parent does, so exiting here leaves no orphan process.
fn exit_on_write_error(result: io::Result<()>) {
    match result {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            std::process::exit(ExitStatus::Success as i32)
        }
        Err(error) => {
            print_error(format_args!("cannot write the output: {error}"));
            std::process::exit(ExitStatus::Usage as i32);
        }
    }
}

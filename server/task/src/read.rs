//! Reads and decodes task files.

use std::io::Read;
use std::path::Path;

const MAX_FILE_MEGABYTES: u64 = 128;
const MAX_FILE_SIZE: u64 = MAX_FILE_MEGABYTES << 20;

/// The first and the last line of a task from `las import`. Both are comments, and together they
/// show that the task was written to its end.
pub const IMPORT_HEADER: &str = "% Imported from a table. Keep the end marker, and the `% column` comments: new rows are read by them.";
pub const IMPORT_END_MARKER: &str = "% End of the imported task.";

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("it is larger than the limit of {MAX_FILE_MEGABYTES} MB")]
    TooLarge,
    #[error("it is {0}, not a learning task")]
    ForeignFormat(&'static str),
    #[error(
        "it is truncated: the imported task lacks its last line, `{IMPORT_END_MARKER}`; import the \
         table again, or add that line if you removed it"
    )]
    Truncated,
}

pub fn read_file(path: &Path) -> Result<String, ReadError> {
    let mut file = std::fs::File::open(path)?;
    // A device such as Windows's `NUL` has no metadata.
    if !file.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_SIZE) {
        return read_to_end(file);
    }
    // Point clouds often exceed the limit, and detecting their format gives a more specific error.
    read_text(file.by_ref().take(4096))?;
    Err(ReadError::TooLarge)
}

/// As [`read_text`], where `reader` gives a whole file and not only its start.
pub fn read_to_end(reader: impl Read) -> Result<String, ReadError> {
    let text = read_text(reader)?;
    match memchr::memmem::find_iter(text.as_bytes(), IMPORT_HEADER).last() {
        Some(start) if !text[start..].contains(IMPORT_END_MARKER) => Err(ReadError::Truncated),
        _ => Ok(text),
    }
}

pub fn read_text(reader: impl Read) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_SIZE {
        return Err(ReadError::TooLarge);
    }
    decode_text(&bytes)
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. An invalid byte becomes U+FFFD, which is an
/// error outside comments.
pub fn decode_text(bytes: &[u8]) -> Result<String, ReadError> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    match detect_foreign_format(&text) {
        Some(format) => Err(ReadError::ForeignFormat(format)),
        None => Ok(text.into_owned()),
    }
}

/// Returns a description of the format of `text` if it is clearly not a task. Two other formats use
/// the extension `.las`.
pub fn detect_foreign_format(text: &str) -> Option<&'static str> {
    let start = &text[..text.floor_char_boundary(4096)];
    let mut lines = las_syntax::split_lines(start).map(str::trim_start);
    let first_line = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    if start.contains('\0') && start.starts_with("LASF") {
        Some("a LiDAR point cloud")
    } else if start.contains('\0') {
        Some("binary data, or UTF-16 without a byte-order mark")
    } else if first_line.is_some_and(|line| line.starts_with("~V") || line.starts_with("~v")) {
        Some("a well log (Log ASCII Standard)")
    } else {
        None
    }
}

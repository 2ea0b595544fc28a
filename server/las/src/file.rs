//! Atomic file writes: a failure leaves no partial file, and updates detect concurrent edits.
//! No other module writes files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use atomic_write_file::AtomicWriteFile;

/// Linux's limit on symbolic links in one path resolution.
const MAX_LINK_COUNT: usize = 40;

static WRITE_LOCK: Mutex<()> = Mutex::new(());

pub fn read_for_update(path: &Path) -> io::Result<Vec<u8>> {
    check_not_read_only(path)?;
    fs::read(path)
}

/// Replaces the file atomically. If its content differs from `old`, does nothing and returns false.
pub fn replace_if_unchanged(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    write_atomically(&path.canonicalize()?, new, |_| Ok(read_for_update(path)? == old))
}

/// Atomically creates or replaces the file at `path`. A device or a pipe is written to directly.
pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return File::options().write(true).open(path)?.write_all(bytes);
    }
    write_atomically(&resolve_links(path), bytes, |_| Ok(true)).map(drop)
}

/// Atomically creates the file. If `path` exists, does nothing and returns false.
pub fn create_file(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    let is_absent = || path.symlink_metadata().is_err();
    Ok(is_absent() && write_atomically(path, bytes, |_| Ok(is_absent()))?)
}

/// Atomically creates or replaces a read-only file.
pub fn write_read_only_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let set_read_only = |file: &File| {
        let mut permissions = file.metadata()?.permissions();
        // Windows cannot replace a read-only file. Errors are ignored: `path` may not exist.
        let _ = fs::set_permissions(path, permissions.clone());
        permissions.set_readonly(true);
        file.set_permissions(permissions).map(|()| true)
    };
    write_atomically(path, bytes, set_read_only).map(drop)
}

/// Returns the error that [`write_file`] would return for `path`, without modifying the file.
pub fn check_writable(path: &Path) -> io::Result<()> {
    if is_stream(path) {
        return Ok(());
    }
    let target = resolve_links(path);
    if target.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::other("it is a directory"));
    }
    if target.parent().is_some_and(|directory| !directory.is_dir()) {
        return Err(io::Error::other("its directory does not exist"));
    }
    if target.symlink_metadata().is_ok() {
        check_not_read_only(&target)?;
    }
    let _write_guard = lock_writes();
    AtomicWriteFile::open(target)?.discard()
}

/// Whether `path` is a device or a pipe.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// The canonical path of the file that writing to `path` would write. That file need not exist.
pub fn resolve_links(path: &Path) -> PathBuf {
    let mut path = Path::new(".").join(path);
    for _ in 0..MAX_LINK_COUNT {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    let resolve_parent = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(resolve_parent).unwrap_or(path)
}

/// Acquires the write lock: waits for a write in progress, and blocks new writes.
pub fn lock_writes() -> MutexGuard<'static, ()> {
    WRITE_LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes `bytes` to a temporary file, and renames it to `path` if `pre_commit_hook` returns true.
/// On Linux the temporary file is anonymous until then, so a killed process does not leak it.
fn write_atomically(
    path: &Path,
    bytes: &[u8],
    pre_commit_hook: impl FnOnce(&File) -> io::Result<bool>,
) -> io::Result<bool> {
    let _write_guard = lock_writes();
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    pre_commit_hook(file.as_file())?.then(|| file.commit()).transpose().map(|it| it.is_some())
}

fn check_not_read_only(path: &Path) -> io::Result<()> {
    match path.metadata()?.permissions().readonly() {
        true => Err(io::Error::other("it is read-only")),
        false => Ok(()),
    }
}

/// Encodes `text` with the byte-order mark and encoding of `old`. Each U+FFFD that decoding
/// produced is replaced, in order, by the original invalid bytes of `old`.
pub fn encode_in_original_encoding(old: &[u8], text: &str) -> Vec<u8> {
    let encode_utf16 = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    let mut bytes = match old {
        [0xff, 0xfe, ..] => return encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => return encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => old[..3].to_vec(),
        _ => Vec::new(),
    };
    let mut original_sequences = old.utf8_chunks().flat_map(|chunk| {
        let literal_sequences =
            chunk.valid().matches(char::REPLACEMENT_CHARACTER).map(str::as_bytes);
        literal_sequences.chain([chunk.invalid()])
    });
    for part in text.split(char::REPLACEMENT_CHARACTER) {
        bytes.extend([part.as_bytes(), original_sequences.next().unwrap_or_default()].concat());
    }
    bytes
}

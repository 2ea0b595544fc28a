//! clingo errors.

use std::ffi::{CStr, CString};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// clingo's error message. Source locations have the format `<block>:line:column`.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Converts the status of a C call to a `Result`, using clingo's thread-local error.
pub(crate) fn check_status(succeeded: bool) -> Result<(), Error> {
    if succeeded {
        return Ok(());
    }
    // SAFETY: the call only reads a thread-local integer.
    let code = unsafe { clingo_sys::clingo_error_code() } as clingo_sys::clingo_error_e;
    if code == clingo_sys::clingo_error_e_clingo_error_bad_alloc {
        return Err(Error {
            message: "grounding or solving needs more memory than there is".into(),
        });
    }
    // SAFETY: the message is null, or lives until this thread's next failing call.
    let message = unsafe {
        let message = clingo_sys::clingo_error_message();
        if message.is_null() { c"clingo failed" } else { CStr::from_ptr(message) }
    };
    Err(Error { message: message.to_string_lossy().into_owned() })
}

/// Panics unless `succeeded`. For calls that fail only on allocation failure, which is fatal in
/// Rust too.
pub(crate) fn assert_success(succeeded: bool) {
    if let Err(error) = check_status(succeeded) {
        panic!("clingo: {error}");
    }
}

pub(crate) fn to_c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| Error { message: "the program contains a NUL character".into() })
}

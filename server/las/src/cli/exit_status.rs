//! The exit codes of the command line.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Success = 0,
    Errors = 1,
    Usage = 2,
    Unsatisfiable = 3,
    Stopped = 4,
    /// FastLAS's exit code for a file that cannot be opened.
    OpenFailed = 255,
}

impl From<ExitStatus> for std::process::ExitCode {
    fn from(exit_status: ExitStatus) -> Self {
        Self::from(exit_status as u8)
    }
}

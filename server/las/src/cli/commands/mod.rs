//! One module for each command, with its arguments.

pub mod check;
pub mod completions;
pub mod evaluate;
pub mod explain;
pub mod export;
pub mod format;
pub mod import;
pub mod learn;
pub mod preferences;
pub mod solve;
pub mod space;
pub mod test;

//! Stress tests for `las`. The `las-stress` command runs each for a configurable duration, and the
//! integration tests of `las` run a short, seeded version of each.

pub mod fuzz;
#[cfg(target_os = "linux")]
pub mod kills;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(target_os = "linux")]
pub mod soak;
#[cfg(target_os = "linux")]
pub mod stops;

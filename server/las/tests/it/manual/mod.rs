//! Checks the README and `docs/` against the implementation.

mod examples;
mod page;
mod references;

//! The fraction of test examples that a hypothesis covers.

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Coverage {
    pub tested: usize,
    pub covered: usize,
    pub share: f64,
}

impl Coverage {
    pub fn new(covered: usize, tested: usize) -> Coverage {
        Coverage { tested, covered, share: covered as f64 / tested as f64 }
    }
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} of {} ({:.1}%)", self.covered, self.tested, 100.0 * self.share)
    }
}

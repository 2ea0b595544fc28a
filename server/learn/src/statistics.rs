//! Measurements of a learning run. No search reads them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::method::{DeclineReason, Method};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Space,
    Grounding,
    Search,
}

/// The times vary between runs. So do the counts of a portfolio's solver that another one stops.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    /// The wall-clock time of each phase that ran.
    pub phase_seconds: BTreeMap<Phase, f64>,
    /// The wall-clock time of the reference check of the optimum.
    pub confirmation_seconds: f64,
    /// The number of distinct contexts in the last grounding.
    pub ground_context_count: usize,
    /// The atoms and literals of all contexts in the last grounding.
    pub total_ground_size: usize,
    /// The atoms and literals of the largest context in any grounding.
    pub max_ground_size: usize,
    /// The maximum number of rules that a search selected from.
    pub candidate_count: usize,
    /// The branch-and-bound nodes of the repair and levels searches.
    pub node_count: u64,
    /// The nogoods that the repair search learned.
    pub nogood_count: u64,
    /// The work units of the levels, repair and general searches. The others count none.
    pub work: BTreeMap<Method, u64>,
    /// In the order in which the searches were tried, without duplicates.
    pub declined: Vec<DeclinedSearch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeclinedSearch {
    pub method: Method,
    pub reason: DeclineReason,
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Phase::Space => "space",
            Phase::Grounding => "grounding",
            Phase::Search => "search",
        })
    }
}

/// Writes one `name: value` line for each measurement.
impl fmt::Display for Statistics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (phase, seconds) in &self.phase_seconds {
            writeln!(formatter, "{phase} time: {seconds:.3} s")?;
        }
        writeln!(formatter, "confirmation time: {:.3} s", self.confirmation_seconds)?;
        writeln!(formatter, "ground contexts: {}", self.ground_context_count)?;
        writeln!(formatter, "total ground size: {}", self.total_ground_size)?;
        writeln!(formatter, "maximum ground size: {}", self.max_ground_size)?;
        writeln!(formatter, "candidate rules: {}", self.candidate_count)?;
        writeln!(formatter, "nodes: {}", self.node_count)?;
        writeln!(formatter, "nogoods: {}", self.nogood_count)?;
        for (method, work) in &self.work {
            writeln!(formatter, "{method} search work: {work}")?;
        }
        for DeclinedSearch { method, reason } in &self.declined {
            writeln!(formatter, "{method} search declined: {reason}")?;
        }
        Ok(())
    }
}

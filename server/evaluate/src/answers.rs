//! Queries on the answer sets of one context, and their results.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReasoningMode {
    Some,
    All,
    /// The atoms of at least one answer set.
    Brave,
    /// The atoms of every answer set.
    Cautious,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct AnswerSetQuery {
    pub mode: ReasoningMode,
    /// The maximum number of answer sets to list.
    pub limit: usize,
    /// Whether to consider only the answer sets of minimum cost.
    pub only_optimal: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnswerSets {
    pub mode: ReasoningMode,
    /// Brave and cautious consequences are one set. Empty when there is no answer set.
    pub answer_sets: Vec<AnswerSet>,
    /// False if there are more than the limit.
    pub complete: bool,
}

/// The atoms of an answer set, partitioned into three lists.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnswerSet {
    pub derived: Vec<DerivedAtom>,
    /// The atoms of predicates that learned rules can affect.
    pub affected: Vec<String>,
    pub others: Vec<String>,
    /// By level, the highest first.
    pub costs: Vec<i64>,
}

/// A true atom in the head of learned rules whose bodies hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DerivedAtom {
    pub atom: String,
    pub rules: Vec<String>,
}

impl AnswerSetQuery {
    /// The limit of `All`, since the answer sets are stored in memory.
    const MAX_LISTED: usize = 100_000;
    const DEFAULT_LIMIT: usize = 5;

    pub fn new(mode: ReasoningMode) -> AnswerSetQuery {
        let limit = if mode == ReasoningMode::Some {
            AnswerSetQuery::DEFAULT_LIMIT
        } else {
            AnswerSetQuery::MAX_LISTED
        };
        AnswerSetQuery { mode, limit, only_optimal: false }
    }
}

/// Human-readable output.
impl fmt::Display for AnswerSets {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.answer_sets.is_empty() {
            return writeln!(formatter, "There is no answer set.");
        }
        for (number, set) in (1..).zip(&self.answer_sets) {
            match self.mode {
                ReasoningMode::Brave => writeln!(formatter, "In some answer set")?,
                ReasoningMode::Cautious => writeln!(formatter, "In every answer set")?,
                _ if set.costs.is_empty() => writeln!(formatter, "Answer set {number}")?,
                _ => {
                    writeln!(formatter, "Answer set {number}, cost {}", set.costs.iter().join(" "))?
                }
            }
            let nothing = if set.derived.is_empty() { " nothing" } else { "" };
            writeln!(formatter, "  Derived by learned rules:{nothing}")?;
            for DerivedAtom { atom, rules } in &set.derived {
                let by =
                    if rules.is_empty() { "different rules".into() } else { rules.join("  and  ") };
                writeln!(formatter, "    {atom}  by  {by}")?;
            }
            for (title, atoms) in [("Affected by them", &set.affected), ("Others", &set.others)] {
                if !atoms.is_empty() {
                    writeln!(formatter, "  {title}: {}", atoms.join(" "))?;
                }
            }
        }
        if !self.complete {
            writeln!(formatter, "There are more answer sets.")?;
        }
        Ok(())
    }
}

//! The searches, and the reasons for which one declines a task.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Set-cover reduction, for rules that do not interact.
    Direct,
    /// Branch and bound for tasks that learn only weak constraints.
    Levels,
    /// Bottom-clause search: rules are built from the examples, without enumerating the space.
    BottomUp,
    /// Conflict-driven branch and bound over the rules that can repair an uncovered example.
    Repair,
    /// Counterexample-guided loop, exact for every task.
    General,
}

/// The first precondition of a search that a task does not satisfy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeclineReason {
    Injection,
    NextBest,
    CostComparison,
    NoExamples,
    NoCandidates,
    UnsupportedRule,
    InteractingRules,
    ConstraintsOverChoices,
    SplittingLimit,
    DeepCircuit,
    NotOnlyWeakConstraints,
    NoCostTable,
    TooManyPairs,
    Disjunction,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Method::Direct => "direct",
            Method::Levels => "levels",
            Method::BottomUp => "bottom-up",
            Method::Repair => "repair",
            Method::General => "general",
        })
    }
}

impl fmt::Display for DeclineReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Injection => "the task has an `#inject`",
            Self::NextBest => "`--best` asks for more than one hypothesis",
            Self::CostComparison => "an example compares the costs of answer sets",
            Self::NoExamples => "the task has no examples",
            Self::NoCandidates => "the space has no candidate rules",
            Self::UnsupportedRule => {
                "the space has a form of rule that this search does not support"
            }
            Self::InteractingRules => "a learned body can depend on a learned head",
            Self::ConstraintsOverChoices => {
                "the repair search is faster for constraints over choice rules"
            }
            Self::SplittingLimit => {
                "an example has too many answer sets or too long a positive loop"
            }
            Self::DeepCircuit => "the coverage circuit is too deep",
            Self::NotOnlyWeakConstraints => "the space has rules other than weak constraints",
            Self::NoCostTable => {
                "the costs of the rules are not additive, or there are too many answer sets"
            }
            Self::TooManyPairs => "the orderings compare too many pairs of answer sets",
            Self::Disjunction => "a rule has a disjunctive head",
        })
    }
}

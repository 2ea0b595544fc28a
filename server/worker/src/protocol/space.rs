//! The jobs that query the hypothesis space. Their responses are also the schemas of `--json`.

use serde::{Deserialize, Serialize};

use super::{LearnedRule, RuleStyle, SourceLocation};

/// Sends each rule of an ILASP space as an event, or describes a FastLAS space with some of its
/// candidates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListRulesJob {
    pub style: RuleStyle,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CountRulesJob;

/// Describes a FastLAS space with all its candidates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DescribeSpaceJob;

/// Checks whether `rule` is in the space.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MembershipJob {
    pub rule: String,
}

/// An ILASP space is counted. A FastLAS space is too large for that, and is described.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SpaceSummary {
    Count(RuleCount),
    Description(SpaceDescription),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RuleCount {
    pub count: u64,
    /// False for an estimate.
    pub exact: bool,
}

/// Whether a rule is in the space.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpaceMembership {
    pub rule: String,
    pub in_space: bool,
    pub cost: Option<u64>,
    pub reasons: Vec<ViolationReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ViolationReport {
    pub code: String,
    pub message: String,
    #[serde(rename = "place")]
    pub location: Option<SourceLocation>,
}

/// The space of a task in the FastLAS dialect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpaceDescription {
    #[serde(flatten)]
    pub size: SizeBound,
    pub heads: Vec<ModeUse>,
    pub literals: Vec<ModeUse>,
    /// The number of numeric bounds available to a rule.
    #[serde(rename = "bounds")]
    pub bound_count: usize,
    /// The candidates: rules that the examples support and no other rule dominates.
    pub rules: Vec<LearnedRule>,
    /// Whether `rules` includes every rule that an optimal hypothesis needs.
    pub complete: bool,
    /// The ASP program that selects a hypothesis from `rules`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub program: String,
}

/// An upper bound on the number of rules.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SizeBound {
    /// `None` if the count is 2^40 or more.
    pub count: Option<u64>,
    pub log2_count: Option<f64>,
    pub exact: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModeUse {
    pub text: String,
    /// The number of heads or literals that the mode generates.
    pub count: usize,
    pub sample: Vec<String>,
    /// Whether the mode is excluded because it depends on a learned head.
    #[serde(rename = "left_out")]
    pub is_excluded: bool,
    #[serde(flatten)]
    pub location: SourceLocation,
}

impl SizeBound {
    /// `log2_count` is `None` for an empty space.
    pub fn new(log2_count: Option<f64>) -> SizeBound {
        let count =
            log2_count.map_or(Some(0), |log| (log < 40.0).then(|| log.exp2().round() as u64));
        SizeBound { count, log2_count, exact: log2_count.is_none() }
    }
}

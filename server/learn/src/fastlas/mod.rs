//! The semantics of the FastLAS dialect, without any search: its sugar, modes and costs.

pub(crate) mod desugar;
pub(crate) mod final_bias;
pub(crate) mod incremental_scorer;
pub(crate) mod language;
pub(crate) mod magnitude;
pub(crate) mod mode_match;
pub(crate) mod modes;
pub(crate) mod scoring;
pub(crate) mod scoring_circuit;
pub(crate) mod scoring_program;
pub(crate) mod weights;

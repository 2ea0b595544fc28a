//! What every search uses: the preprocessed problem, the shared bounds and the portfolio.

pub(crate) mod bitset;
pub(crate) mod context;
pub(crate) mod cost_encoding;
pub(crate) mod parameters;
pub(crate) mod portfolio;
pub(crate) mod problem;
pub(crate) mod subproblem;
pub(crate) mod work;

//! The state that the searches keep between incremental calls.

use crate::covering::grounding_cache::GroundingCache;
use crate::search::repair::RepairCache;

/// Per-example groundings and nogoods. Valid only for tasks with the same background, bias and
/// options.
#[derive(Default)]
pub struct SearchCache {
    pub(super) grounding: GroundingCache,
    pub(super) repair: Option<RepairCache>,
}

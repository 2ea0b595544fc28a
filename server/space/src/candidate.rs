//! One rule of a hypothesis space.

use std::sync::Arc;

use las_syntax::Rule;
use las_task::Origin;

#[derive(Clone, Debug)]
pub struct Candidate {
    /// The rule has the same semantics as its text. A generated weak constraint has a unique term
    /// in its tuple wherever it could otherwise merge with another.
    pub rule: Arc<Rule>,
    pub cost: u32,
    /// The statement at which an editor shows the rule: its head's mode, its first body mode if it
    /// has no head, or its own `cost ~ rule` line.
    pub origin: Origin,
    /// A hypothesis contains at most one rule with each exclusive level.
    pub exclusive_level: Option<i32>,
}

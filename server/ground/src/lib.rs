//! Ground programs of contexts, and instances of candidate rules over them.
//!
//! clingo grounds the background with each context once. Every atom that a learned rule might
//! derive stays open, that is, undecided by grounding. There are too many candidate rules to pass
//! to clingo, so this crate matches them against the result with its own join.

mod compiled_rule;
mod context;
mod dependencies;
mod derivable;
mod grounder;
mod import;
mod instance;
mod join;
mod native;
mod pattern;
mod program;
mod scc;
mod table;
mod text;

pub use compiled_rule::{AtomPattern, BodyGoal, CompiledHead, CompiledRule, RuleCompiler};
pub use context::{GroundContext, Truth, WeakInstance};
pub use dependencies::{
    collect_head_predicates, find_dependents, for_each_predicate, retain_needed_rules,
};
pub use derivable::DerivableAtoms;
pub use grounder::{Error, Grounder, SpaceSignature};
pub use instance::RuleInstances;
pub use join::{BodyMatch, JoinPlan};
pub use pattern::{Pattern, Predicate, VariableSet, evaluate_term, symbol_to_term};
pub use program::{Atom, GroundLiteral, GroundRule, PropositionalProgram};
pub use scc::find_sccs;
pub use table::Table;
pub use text::{FreshNames, write_rule};

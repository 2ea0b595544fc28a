//! A narrow safe wrapper of clingo, and the only unsafe code in the server.
//!
//! Grounding cannot be interrupted, symbols are never freed, and some arithmetic kills the
//! process, so only a worker process may use this crate.

mod backend;
mod cancel;
mod control;
mod disjunction;
mod error;
mod load;
mod minimality;
mod observer;
mod propagator;
mod rule_log;
mod solve;
mod symbol;

pub use backend::Backend;
pub use cancel::{CancellationToken, TimeoutGuard};
pub use control::{Control, SymbolicAtom};
pub use error::Error;
pub use observer::{External, GroundBody, GroundProgram, GroundRule, ground_program};
pub use solve::{Model, SolveResult};
pub use symbol::{Identifier, Symbol, SymbolKind};

/// An atom of a ground program, numbered from 1, or its negation as a negative number.
pub type Literal = i32;

/// Runs `call`, which may intern a symbol, under a global lock. clingo 5.6 reads an entry of its
/// symbol tables after releasing their lock, so two concurrent calls can return each other's
/// symbols, or crash.
fn with_symbol_lock<T>(call: impl FnOnce() -> T) -> T {
    static SYMBOL_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _guard = SYMBOL_LOCK.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    call()
}

/// Builds a slice from a C array, whose pointer may be null if `length` is 0.
///
/// # Safety
/// Unless `length` is 0, `start` must point to `length` values that outlive `'a`.
unsafe fn slice_from_c<'a, T>(start: *const T, length: usize) -> &'a [T] {
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

#[cfg(test)]
mod tests;

//! The background work of a task, which runs in worker processes, and its results.

pub mod auto_learn;
pub mod explain;
pub mod last_result;
pub mod preview;
pub mod queue;
pub mod worker_handle;

//! `las recommend` and `las elicit`.

mod context_args;
pub mod elicit;
mod frontend;
pub mod recommend;
mod render;
mod terminal;

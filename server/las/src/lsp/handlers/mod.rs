//! The handlers of the client's requests, notifications and commands.

mod accept;
mod code_actions;
pub mod commands;
mod document_sync;
mod elicit;
pub mod file_sync;
mod rename;
mod requests;
mod solve;

//! The text form of responses, shared by the command line and the language server.

mod explanation;
mod space;

use crate::protocol::SourceLocation;

fn append_location(message: &str, location: &Option<SourceLocation>) -> String {
    location.as_ref().map_or_else(|| message.into(), |location| format!("{message} ({location})"))
}

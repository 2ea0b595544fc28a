//! Editor features. Each file adds its methods to [`Analysis`](crate::Analysis).

mod assists;
mod completion;
mod cursor;
mod examples;
mod formatting;
mod hover;
mod inlay_hints;
mod markup;
mod navigation;
mod outline;
mod ranges;
mod rename;
mod semantic_tokens;
mod shared_rename;
mod signature_help;

pub use completion::{Completion, CompletionKind, Completions};
pub use formatting::format_text;
pub use hover::{Hover, ModeUsage};
pub use inlay_hints::InlayHint;
pub use markup::{format_code_block, to_plain_text};
pub use navigation::Reference;
pub use outline::{OutlineEntry, OutlineKind};
pub use ranges::FoldingRange;
pub use semantic_tokens::{Highlight, SemanticToken};
pub use shared_rename::Rename;
pub use signature_help::SignatureHelp;

//! Parses text into statements with spans, and prints statements as text.

mod arithmetic;
mod asp;
mod bounds;
mod edit;
mod error;
mod error_messages;
mod hybrid;
mod lower;
mod nodes;
mod parse;
mod placeholder;
mod pools;
mod print;
mod safety;
mod scanner;
mod span;
mod split;
mod statement;
#[cfg(test)]
mod tests;
mod text;
mod token;
mod tree;
mod visit;

pub use arithmetic::LinearTerm;
pub use asp::*;
pub use bounds::with_hidden_bounds;
pub use edit::{SliceDelta, measure_common_affixes, resplit_statements};
pub use error::{ErrorCode, Fix, StatementError, codes};
pub use error_messages::find_closest;
pub use parse::{parse_rules, parse_statement, parse_statements, parse_term, reparse_statements};
pub use placeholder::{Placeholder, PlaceholderKind};
pub use pools::expand_pools;
pub use print::{Body, Joined, Quoted};
pub use safety::find_unsafe_variables;
pub use span::{Node, Span, split_lines};
pub use split::{StatementSlice, split_statements};
pub use statement::*;
pub use text::{format_count, format_thousands, format_truncated, truncate_text};
pub use token::{
    Bracket, LexError, Lexer, Token, TokenKind, skip_shebang, starts_with_comment, tokenize_text,
};
pub use visit::TermRole;

//! Runs tree-sitter on one statement, and copies the tree into a flat array that is cheap to
//! traverse.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

use tree_sitter::{Language, LogType, ParseOptions, ParseState, Parser};

use crate::{Span, Token, TokenKind, tokenize_text};

static LANGUAGE: LazyLock<Language> = LazyLock::new(|| tree_sitter_las::LANGUAGE.into());

/// The name of each kind of node, by its id.
static NODE_KINDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let ids = 0..LANGUAGE.node_kind_count() as u16;
    ids.map(|id| LANGUAGE.node_kind_for_id(id).unwrap_or_default()).collect()
});

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(create_parser());
}

fn create_parser() -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&LANGUAGE).expect("the grammar was generated for this tree-sitter");
    parser
}

/// A parse tree without errors or comments, stored in preorder.
pub(crate) struct ParseTree<'a> {
    text: &'a str,
    entries: Vec<NodeEntry>,
    pub(crate) depth: usize,
}

struct NodeEntry {
    kind: &'static str,
    is_named: bool,
    span: Span,
    /// The number of entries in this node's subtree, including the node.
    subtree_size: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct ParseNode<'a> {
    source: &'a str,
    entries: &'a [NodeEntry],
}

impl<'a> ParseTree<'a> {
    pub(crate) fn from_text(text: &'a str) -> Option<ParseTree<'a>> {
        let input = ParserInput::new(text);
        let tree = PARSER
            .with_borrow_mut(|parser| run_parser(parser, &input.text, |state| state.has_error()))?;
        if tree.root_node().has_error() {
            return None;
        }
        let mut entries: Vec<NodeEntry> = Vec::with_capacity(tree.root_node().descendant_count());
        let (mut ancestors, mut depth) = (Vec::new(), 0);
        let mut cursor = tree.walk();
        loop {
            let node = cursor.node();
            if !node.is_extra() {
                let kind = NODE_KINDS[usize::from(node.kind_id())];
                let [start, end] =
                    [node.start_byte(), node.end_byte()].map(|offset| input.restore_offset(offset));
                let span = Span::new(start..end);
                entries.push(NodeEntry { kind, is_named: node.is_named(), span, subtree_size: 1 });
            }
            if cursor.goto_first_child() {
                ancestors.push(entries.len() - 1);
                depth = depth.max(ancestors.len());
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = ancestors.pop() else {
                    return Some(ParseTree { text, entries, depth });
                };
                entries[parent].subtree_size = (entries.len() - parent) as u32;
                cursor.goto_parent();
            }
        }
    }

    /// Maps the spans with `map_offset` into `text`, of which the parsed text is an excerpt.
    pub(crate) fn map_offsets<'b>(
        mut self,
        text: &'b str,
        map_offset: impl Fn(u32) -> u32,
    ) -> ParseTree<'b> {
        for NodeEntry { span, .. } in &mut self.entries {
            *span = Span { start: map_offset(span.start), end: map_offset(span.end) };
        }
        ParseTree { text, entries: self.entries, depth: self.depth }
    }

    pub(crate) fn root(&self) -> ParseNode<'_> {
        ParseNode { source: self.text, entries: &self.entries }
    }
}

/// The source with a space between each integer and a dot token after it. The grammar then reads a
/// decimal only where the lexer does.
struct ParserInput {
    text: String,
    /// The offsets of the inserted spaces in `text`, in ascending order.
    space_offsets: Vec<usize>,
}

impl ParserInput {
    fn new(source: &str) -> ParserInput {
        let mut input = ParserInput { text: String::new(), space_offsets: Vec::new() };
        let (mut copied, mut follows_integer) = (0, false);
        for Token { kind, span } in tokenize_text(source) {
            if follows_integer && kind == TokenKind::Dot {
                input.text.extend([&source[copied..span.start as usize], " "]);
                input.space_offsets.push(input.text.len() - 1);
                copied = span.start as usize;
            }
            follows_integer = kind == TokenKind::Integer;
        }
        input.text += &source[copied..];
        input
    }

    /// Maps an offset in `text` to the offset in the source.
    fn restore_offset(&self, offset: usize) -> usize {
        offset - self.space_offsets.partition_point(|&space| space < offset)
    }
}

/// Parses until `should_stop` returns true, since error recovery is slow and its result is unused.
fn run_parser(
    parser: &mut Parser,
    text: &str,
    should_stop: impl Fn(&ParseState) -> bool,
) -> Option<tree_sitter::Tree> {
    let mut on_progress = |state: &ParseState| match should_stop(state) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    let options = ParseOptions::new().progress_callback(&mut on_progress);
    let mut read_input = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.reset();
    parser.parse_with_options(&mut read_input, None, Some(options))
}

/// The end of the last token that the grammar accepts.
///
/// A recovered tree does not show where parsing first failed, but the parser's log does. The parser
/// forks at a decimal point, and logs `resume version` when every stack version has failed.
pub(crate) fn find_first_error(text: &str) -> usize {
    let input = ParserInput::new(text);
    let state = Arc::new((Mutex::new((0, 0)), AtomicBool::new(false)));
    let logger_state = Arc::clone(&state);
    let mut parser = create_parser();
    parser.set_logger(Some(Box::new(move |kind, message| {
        let (furthest, has_failed) = &*logger_state;
        if kind != LogType::Parse || has_failed.load(Relaxed) {
            return;
        }
        has_failed.store(message.starts_with("resume version"), Relaxed);
        let location = message.strip_prefix("process").and_then(|rest| rest.split_once("row:"));
        if let Some((line, offset)) =
            location.and_then(|(_, location)| location.split_once(", col:"))
        {
            let position = (line.parse().unwrap_or_default(), offset.parse().unwrap_or_default());
            let mut furthest = furthest.lock().expect("the logger does not panic");
            *furthest = position.max(*furthest);
        }
    })));
    let (furthest, has_failed) = &*state;
    run_parser(&mut parser, &input.text, |_| has_failed.load(Relaxed));
    let (row, column): (usize, usize) = *furthest.lock().expect("the logger does not panic");
    let lines_before = input.text.split_inclusive('\n').take(row);
    input.restore_offset(lines_before.map(str::len).sum::<usize>() + column)
}

impl<'a> ParseNode<'a> {
    /// The name of a rule of the grammar, or the text of a token that has no name.
    pub(crate) fn kind(self) -> &'static str {
        self.entries[0].kind
    }

    pub(crate) fn is_named(self) -> bool {
        self.entries[0].is_named
    }

    pub(crate) fn span(self) -> Span {
        self.entries[0].span
    }

    pub(crate) fn text(self) -> &'a str {
        &self.source[self.span().range()]
    }

    pub(crate) fn children(self) -> impl Iterator<Item = ParseNode<'a>> {
        let mut rest = &self.entries[1..];
        std::iter::from_fn(move || {
            let entries = rest.split_off(..rest.first()?.subtree_size as usize)?;
            Some(ParseNode { source: self.source, entries })
        })
    }

    /// The children that are not punctuation.
    pub(crate) fn named_children(self) -> impl Iterator<Item = ParseNode<'a>> {
        self.children().filter(|child| child.is_named())
    }

    /// Returns the named child at `index`, which the grammar must guarantee.
    pub(crate) fn get_named_child(self, index: usize) -> ParseNode<'a> {
        self.named_children().nth(index).expect("the grammar requires this child")
    }

    pub(crate) fn find_child(self, kind: &str) -> Option<ParseNode<'a>> {
        self.children().find(|child| child.kind() == kind)
    }
}

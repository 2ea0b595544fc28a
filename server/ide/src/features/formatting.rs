//! The formatter. It changes only the whitespace between tokens, preserves line breaks, and does
//! not modify unparsable statements, strings or scripts.

use las_syntax::{
    Bracket, Directive, Span, StatementKind, Token, TokenKind, measure_common_affixes,
};
use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::db::{Edit, FileId, Location, detect_line_ending};

const INDENT: &str = "  ";

pub fn format_text(text: &str) -> String {
    let slices: Vec<Span> = las_syntax::split_statements(text, 0).map(|slice| slice.span).collect();
    let mut formatted = String::with_capacity(text.len());
    let mut copied_len = 0;
    for (span, replacement) in compute_edits(text, &slices) {
        formatted.extend([&text[copied_len..span.start as usize], &replacement]);
        copied_len = span.end as usize;
    }
    formatted + &text[copied_len..]
}

impl Analysis<'_> {
    /// Formats the statements of `file` that overlap or touch `range`. No edit spans two
    /// statements, so editor cursors and marks keep their positions in the text.
    pub fn format_range(&self, file: FileId, range: Span) -> Vec<Edit> {
        let document = self.workspace.get_document(file);
        // Include one neighbor on each side, because the gaps depend on them.
        let touched = document.find_entry_range(range);
        let slices =
            document.slices().iter().take(touched.end + 1).skip(touched.start.saturating_sub(1));
        let slices: Vec<Span> = slices.map(|slice| slice.span).collect();
        (compute_edits(document.text(), &slices).into_iter())
            .filter(|(span, _)| span.start <= range.end && range.start <= span.end)
            .map(|(span, text)| Edit { location: Location { file, span }, text })
            .collect()
    }
}

fn compute_edits(text: &str, slices: &[Span]) -> Vec<(Span, String)> {
    let line_ending = detect_line_ending(text);
    let statements: Vec<Option<String>> = slices
        .par_iter()
        .map(|slice| format_statement(&text[slice.range()], line_ending))
        .collect();
    let mut edits = Vec::new();
    let mut add_edit = |span: Span, new: &str| {
        let old = &text[span.range()];
        if old != new {
            let (prefix, suffix) = measure_common_affixes(old, new);
            // An editor cannot address the middle of a CRLF.
            let prefix = prefix - usize::from(old[..prefix].ends_with('\r'));
            let suffix = suffix - usize::from(old[old.len() - suffix..].starts_with('\n'));
            let span = Span { start: span.start + prefix as u32, end: span.end - suffix as u32 };
            edits.push((span, new[prefix..new.len() - suffix].to_owned()));
        }
    };
    let (mut end, mut follows_valid) = (0, true);
    for (slice, statement) in slices.iter().zip(&statements) {
        let gap = Span { start: end, end: slice.start };
        let is_comment = las_syntax::starts_with_comment(&text[slice.range()]);
        // The end of an unparsable statement can depend on the surrounding whitespace, up to the
        // next non-comment statement.
        if follows_valid && statement.is_some() && text[gap.range()].trim_ascii().is_empty() {
            let space = normalize_gap(&text[gap.range()], is_comment, line_ending);
            add_edit(gap, if end == 0 { "" } else { &space });
        }
        if let Some(statement) = statement {
            add_edit(*slice, statement);
        }
        (end, follows_valid) = (slice.end, statement.is_some() && (follows_valid || !is_comment));
    }
    if follows_valid && end > 0 && text[end as usize..].trim_ascii().is_empty() {
        add_edit(Span { start: end, end: text.len() as u32 }, line_ending);
    }
    edits
}

/// Normalizes `gap` to one space, a line break or one blank line. Preserves the alignment of a
/// trailing comment.
fn normalize_gap(gap: &str, is_before_comment: bool, line_ending: &str) -> String {
    match gap.replace("\r\n", "\n").matches(['\n', '\r']).count() {
        0 if is_before_comment && !gap.is_empty() => gap.to_owned(),
        0 => " ".to_owned(),
        break_count => line_ending.repeat(break_count.min(2)),
    }
}

/// `None` for a statement that does not parse.
fn format_statement(text: &str, line_ending: &str) -> Option<String> {
    let statement = las_syntax::parse_statement(text);
    if !statement.errors.is_empty() {
        return None;
    }
    let mut formatter = StatementFormatter { line_ending, ..StatementFormatter::default() };
    match &statement.kind {
        StatementKind::Directive(it)
            if matches!(**it, Directive::Script { .. } | Directive::IncludeLibrary(_)) =>
        {
            return Some(text.to_owned());
        }
        StatementKind::Example(example) => {
            formatter.sets = [example.inclusions.span, example.exclusions.span]
        }
        _ => {}
    }
    let mut previous: Option<Token> = None;
    for token in las_syntax::tokenize_text(text) {
        formatter.push_token(text, previous, token);
        previous = Some(token);
    }
    // Dropping a space can join two tokens, as in `1 . 5`.
    let iter_token_texts =
        |text| las_syntax::tokenize_text(text).map(move |token| token.text(text).trim_end());
    Some(if iter_token_texts(text).eq(iter_token_texts(&formatter.output)) {
        formatter.output.clone()
    } else {
        text.to_owned()
    })
}

#[derive(Default)]
struct StatementFormatter<'a> {
    output: String,
    line_ending: &'a str,
    /// An example's inclusions and exclusions, whose braces get no padding.
    sets: [Span; 2],
    open_brackets: Vec<OpenBracket>,
    /// The indentation level of the current line.
    indent: usize,
    /// Whether the last non-comment token left a rule incomplete.
    is_in_rule: bool,
}

struct OpenBracket {
    /// The indentation level of the line that contains the bracket.
    indent: usize,
    is_context: bool,
}

impl StatementFormatter<'_> {
    fn push_token(&mut self, text: &str, previous: Option<Token>, token: Token) {
        let closed =
            if matches!(token.kind, TokenKind::Close(_)) { self.open_brackets.pop() } else { None };
        if let Some(previous) = previous {
            let gap = &text[previous.span.end as usize..token.span.start as usize];
            let separator = normalize_gap(gap, token.kind == TokenKind::Comment, self.line_ending);
            if separator.ends_with('\n') {
                self.indent =
                    closed.map_or_else(|| self.compute_inner_indent(), |opening| opening.indent);
                self.output.extend([separator, INDENT.repeat(self.indent)]);
            } else if self.needs_space(text, previous, token) {
                self.output += &separator;
            }
        }
        self.output += token.text(text).trim_end();
        if let TokenKind::Open(bracket) = token.kind {
            let is_example = self.sets[1].end > 0;
            let is_context =
                is_example && self.open_brackets.len() == 1 && token.span.start >= self.sets[1].end;
            self.open_brackets.push(OpenBracket {
                indent: self.indent,
                is_context: is_context && bracket == Bracket::Curly,
            });
        }
        if token.kind != TokenKind::Comment {
            self.is_in_rule = !matches!(
                token.kind,
                TokenKind::Dot | TokenKind::Open(_) | TokenKind::Close(Bracket::Square)
            );
        }
    }

    fn compute_inner_indent(&self) -> usize {
        match self.open_brackets.last() {
            Some(opening) => {
                opening.indent + 1 + usize::from(opening.is_context && self.is_in_rule)
            }
            None => 1,
        }
    }

    fn needs_space(&self, text: &str, left: Token, right: Token) -> bool {
        use TokenKind::*;
        let is_set = |brace: Token| {
            self.sets.iter().any(|it| it.start == brace.span.start || it.end == brace.span.end)
        };
        let has_token = |word| left.text(text) == word || right.text(text) == word;
        match (left.kind, right.kind) {
            (Comment, _) | (_, Comment) => true,
            (Open(_), Close(_)) => false,
            (Open(Bracket::Curly), _) => !is_set(left),
            (_, Close(Bracket::Curly)) => !is_set(right),
            (Open(_), _) | (_, Close(_) | Comma | Semicolon | Dot) => false,
            (Comma | Semicolon | Dot | If | WeakIf | Colon | Relation | Not, _) => true,
            (_, If | WeakIf | Colon | Relation) => true,
            (At, _) | (_, At) if left.kind != Keyword => false,
            _ if has_token("..") => false,
            _ if has_token("~") && left.kind == Integer => true,
            // The source's spacing around arithmetic operators is preserved.
            (Operator, _) | (_, Operator) => left.span.end < right.span.start,
            (Keyword, Open(Bracket::Round)) => {
                left.text(text) == "#show" || left.text(text) == "#edge"
            }
            (Name | Variable, Open(Bracket::Round)) => false,
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::format_text;

    fn check_format(text: &str, expected: Expect) {
        let formatted = format_text(text);
        expected.assert_eq(&formatted);
        assert_eq!(format_text(&formatted), formatted, "formatting again changes it");
    }

    #[test]
    fn formats_rules() {
        check_format(
            "\n\np( X,Y ):-q(X) ;not r( Y ),X<Y+1.a.b(1 .. 3, -2).\n\n\n\n0{a;b:c}1:-d.\n:~a.[1@2,X]\n2 ~ :-a.\n#show p/2.",
            expect![[r#"
                p(X, Y) :- q(X); not r(Y), X < Y+1. a. b(1..3, -2).

                0 { a; b : c } 1 :- d.
                :~ a. [1@2, X]
                2 ~ :- a.
                #show p/2.
            "#]],
        );
    }

    #[test]
    fn formats_examples_and_comments() {
        check_format(
            "#pos( e@2,{ a,b },{ },{c.d.}).   % why  \n#neg({a},{},{\n% note\nq(X):-\nr(X).\n      s.\n   }).\n#modeb(1,p(var(t)),( positive )).\n#brave_ordering(a,b,<).",
            expect![[r#"
                #pos(e@2, {a, b}, {}, { c. d. }).   % why
                #neg({a}, {}, {
                  % note
                  q(X) :-
                    r(X).
                  s.
                }).
                #modeb(1, p(var(t)), (positive)).
                #brave_ordering(a, b, <).
            "#]],
        );
    }

    #[test]
    fn unparsable_statements_strings_and_scripts_are_unchanged() {
        check_format(
            "p( a ,.\nq( \"a ,b\" ).\n#bias( \":-a ,b.\" ).\n#script (python)\nx  =  1\n#end.\n",
            expect![[r#"
                p( a ,.
                q("a ,b").
                #bias(":-a ,b.").
                #script (python)
                x  =  1
                #end.
            "#]],
        );
    }

    #[test]
    fn leading_blank_lines_do_not_determine_the_line_ending() {
        assert_eq!(format_text("\r\n%\np."), "%\np.\n");
    }

    #[test]
    fn whitespace_after_an_unparsable_statement_is_preserved_across_comments() {
        assert_eq!(format_text(":- a) %*\n*%b.\n"), ":- a) %*\n*%b.\n");
    }

    #[test]
    fn separates_statements_that_touch_at_digits_and_keeps_shebang_lines() {
        check_format(
            "#!/usr/bin/env las\n0{a}1.0{b}1.   #! why\n#pos({},{},{:-v(X),X>1.5.0{a}1.0{b}1.}).\n#const n=1.[override]",
            expect![[r#"
                #!/usr/bin/env las
                0 { a } 1. 0 { b } 1.   #! why
                #pos({}, {}, { :- v(X), X > 1.5. 0 { a } 1. 0 { b } 1. }).
                #const n = 1. [override]
            "#]],
        );
    }

    #[test]
    fn keeps_crlf() {
        assert_eq!(format_text("p:-\r\nq.\r\n\r\n\r\nr."), "p :-\r\n  q.\r\n\r\nr.\r\n");
    }
}

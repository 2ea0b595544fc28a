//! Hover, as Markdown in which text from the task is always escaped as code.

use itertools::Itertools;
use las_syntax::{Span, StatementKind, TokenKind, format_count, format_thousands, truncate_text};

use super::markup::{self, format_code_block, format_inline_code};
use super::navigation::{NavigationTarget, contains_inclusive};
use crate::analysis::Analysis;
use crate::builtins::{find_directive, find_flag, iter_bias_atoms};
use crate::db::{
    EntryKind, FileId, Location, RoleSet, StatementRef, Suppression, Symbol, SymbolKind, SymbolRole,
};
use crate::diagnostics::{LINTS, SpaceSize};

const MAX_DEFINITIONS: usize = 5;
const MAX_COMMENT_LINES: usize = 8;
const MAX_DEFINITION_LENGTH: usize = 400;

#[derive(Debug, PartialEq, Eq)]
pub struct Hover {
    pub span: Span,
    pub markdown: String,
}

/// The rules of the space that use a mode declaration.
#[derive(Clone, Debug)]
pub struct ModeUsage {
    pub location: Location,
    pub rules: SpaceSize,
    pub sample: Vec<String>,
}

impl Analysis<'_> {
    pub fn compute_hover(&self, file: FileId, offset: u32, modes: &[ModeUsage]) -> Option<Hover> {
        let item = self.find_item_at(file, offset)?;
        let relative_offset = offset - item.span().start;
        let mut sections = Vec::new();
        let mut span = None;
        // An example's id and the symbols in a mode also show the description of the whole
        // statement.
        if let Some(NavigationTarget::Symbol(_, occurrence)) = self.find_target(file, offset) {
            span = Some(occurrence.span);
            if (occurrence.symbol.kind, occurrence.role) != (SymbolKind::Id, SymbolRole::Defined) {
                sections.extend(self.describe_symbol(&occurrence.symbol));
            }
        }
        if sections.is_empty() || item.kind() == EntryKind::Mode {
            let description = self.describe_statement(item, relative_offset, modes);
            span = span.or(description.as_ref().map(|(span, _)| *span));
            sections.splice(0..0, description.map(|(_, markdown)| markdown));
        }
        let markdown = Some(sections.join("\n\n---\n\n")).filter(|it| !it.is_empty())?;
        Some(Hover { span: item.to_location(span?).span, markdown })
    }

    fn describe_statement(
        &self,
        item: StatementRef,
        offset: u32,
        modes: &[ModeUsage],
    ) -> Option<(Span, String)> {
        let text = item.text();
        let first = las_syntax::tokenize_text(text).next()?;
        match item.parse_statement().kind {
            StatementKind::Example(example) => {
                let is_in_context =
                    example.context.as_ref().is_some_and(|it| contains_inclusive(it.span, offset));
                (!is_in_context).then(|| {
                    (
                        first.span.extend_to(example.exclusions.span),
                        markup::describe_example(&example),
                    )
                })
            }
            StatementKind::Ordering(ordering) => {
                Some((item.get_relative_span(), markup::describe_ordering(&ordering)))
            }
            StatementKind::Mode(mode) => {
                let usage =
                    modes.iter().find(|it| it.location == item.location()).map(describe_mode_usage);
                Some((
                    item.get_relative_span(),
                    markup::describe_mode(self, &mode) + &usage.unwrap_or_default(),
                ))
            }
            StatementKind::Options(arguments) => {
                let argument =
                    arguments.iter().find(|argument| contains_inclusive(argument.span, offset))?;
                Some((argument.span, find_flag(argument)?.help.to_owned()))
            }
            StatementKind::Comment => {
                let (code, span) = Suppression::from_comment(text)?
                    .iter_codes()
                    .find(|(_, span)| contains_inclusive(*span, offset))?;
                let lint = LINTS.iter().find(|lint| lint.code == code)?;
                let example = (!lint.example.is_empty())
                    .then(|| format_code_block(&lint.example.replace(['«', '»'], "")));
                Some((
                    span,
                    [Some(lint.summary), Some(lint.explanation), example.as_deref()]
                        .iter()
                        .flatten()
                        .join("\n\n"),
                ))
            }
            StatementKind::Listed(listed) if contains_inclusive(listed.cost.span, offset) => {
                Some((
                    listed.cost.span,
                    format!(
                        "A rule of the hypothesis space, which costs {}.",
                        format_inline_code(&listed.cost)
                    ),
                ))
            }
            _ if first.kind == TokenKind::Keyword && contains_inclusive(first.span, offset) => {
                let directive = find_directive(first.text(text))?;
                Some((
                    first.span,
                    format!("**{}**\n\n{}", directive.keyword, directive.description),
                ))
            }
            _ => None,
        }
    }

    fn describe_symbol(&self, symbol: &Symbol) -> Option<String> {
        if let Some(predicate) = self.resolve_predicate(symbol) {
            return Some(self.describe_predicate(&predicate));
        }
        let format_definitions = || self.format_definitions(symbol, RoleSet::DEFINING);
        match symbol.kind {
            SymbolKind::Id => {
                let (item, _) = self.iter_occurrences(symbol, SymbolRole::Defined).next()?;
                self.describe_statement(item, 0, &[]).map(|(_, markdown)| markdown)
            }
            SymbolKind::Type => {
                let placeholders = format_count(
                    self.count_occurrences(symbol, RoleSet::PLACEHOLDERS),
                    "placeholder",
                );
                Some(format!(
                    "**Type** {}, in {placeholders}{}",
                    format_inline_code(symbol),
                    format_definitions()
                ))
            }
            SymbolKind::Meta => Some(
                match iter_bias_atoms(self.dialect()).find(|atom| atom.matches_symbol(symbol)) {
                    Some(atom) => format!("{}\n\n{}", format_inline_code(symbol), atom.description),
                    None => format!(
                        "**Helper of the bias** {}{}",
                        format_inline_code(symbol),
                        format_definitions()
                    ),
                },
            ),
            _ if self.has_role(symbol, SymbolRole::Declared) => Some(format!(
                "**Constant** {}{}",
                format_inline_code(symbol),
                self.format_definitions(symbol, SymbolRole::Declared.into())
            )),
            _ => None,
        }
    }

    fn describe_predicate(&self, predicate: &Symbol) -> String {
        let title = if self.has_role(predicate, RoleSet::LEARNED) {
            "Learned predicate"
        } else if self.has_role(predicate, RoleSet::GIVEN) {
            "Background predicate"
        } else {
            "Undefined predicate"
        };
        let categories = [
            (SymbolRole::Defined.into(), "the background"),
            (SymbolRole::DefinedInContext.into(), "contexts"),
            (SymbolRole::Listed.into(), "listed rules"),
            (SymbolRole::UsedInBody.into(), "bodies"),
            (RoleSet::from_slice(&[SymbolRole::HeadMode, SymbolRole::BodyMode]), "modes"),
            (RoleSet::IN_EXAMPLE, "inclusions and exclusions"),
        ];
        let counts = categories.iter().map(|&(roles, label): &(RoleSet, &str)| {
            (self.count_occurrences(predicate, roles), label)
        });
        let counts = counts
            .filter(|(count, _)| *count > 0)
            .map(|(count, label)| format!("{} in {label}", format_thousands(count)));
        let definitions = self.format_definitions(
            predicate,
            RoleSet::DEFINING.exclude_roles(SymbolRole::DefinedInContext),
        );
        let format_sample = || {
            let (item, occurrence) =
                self.iter_occurrences(predicate, SymbolRole::DefinedInContext).next()?;
            let StatementKind::Example(example) = item.parse_statement().kind else { return None };
            let spans = &example.context?.rule_spans;
            let rule = spans.iter().find(|span| span.end > occurrence.span.start)?;
            Some(format!(
                "\n\n{}",
                format_code_block(&truncate_text(
                    &item.text()[rule.range()],
                    MAX_DEFINITION_LENGTH
                ))
            ))
        };
        let definitions =
            if definitions.is_empty() { format_sample().unwrap_or_default() } else { definitions };
        format!(
            "**{title}** {}{definitions}\n\n{}",
            format_inline_code(predicate),
            { counts }.join(" · ")
        )
    }

    /// The first statements that define a symbol, with their comments.
    fn format_definitions(&self, symbol: &Symbol, roles: RoleSet) -> String {
        let items = self
            .iter_occurrences(symbol, roles)
            .map(|(item, _)| item)
            .dedup_by(|a, b| a.location() == b.location());
        let mut lines = items.take(MAX_DEFINITIONS + 1).map(format_with_comments).collect_vec();
        if let Some(last) = lines.get_mut(MAX_DEFINITIONS) {
            *last = "% …".to_owned();
        }
        if lines.is_empty() {
            String::new()
        } else {
            format!("\n\n{}", format_code_block(&lines.join("\n")))
        }
    }
}

fn describe_mode_usage(usage: &ModeUsage) -> String {
    let sample = if usage.sample.is_empty() {
        ".".to_owned()
    } else {
        format!(", such as:\n\n{}", format_code_block(&usage.sample.join("\n")))
    };
    format!("\n\nUsed by {}{sample}", usage.rules)
}

/// Formats a statement with the comments directly above it and after it on the same line.
fn format_with_comments(item: StatementRef) -> String {
    let is_comment =
        |item: &StatementRef| item.kind() == EntryKind::Comment && !item.text().starts_with("%!");
    let above = std::iter::successors(Some(item), |below| {
        let is_adjacent = below.count_lines_after_previous() == Some(1);
        below
            .get_previous()
            .filter(|it| is_adjacent && is_comment(it) && !it.shares_line_with_previous())
    });
    let lines = above
        .take(MAX_COMMENT_LINES + 1)
        .map(|it| truncate_text(it.text(), MAX_DEFINITION_LENGTH))
        .collect_vec();
    let after = item.get_next().filter(|it| is_comment(it) && it.shares_line_with_previous());
    let after = after.map(|it| format!(" {}", truncate_text(it.text(), MAX_DEFINITION_LENGTH)));
    lines.iter().rev().join("\n") + &after.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::fixture::Fixture;

    fn check_hover(text: &str, expected: Expect) {
        let fixture = Fixture::new(text);
        let hover = fixture.get_analysis().compute_hover(fixture.file, fixture.cursor, &[]);
        expected.assert_eq(&hover.map(|hover| hover.markdown).unwrap_or_default());
    }

    #[test]
    fn a_predicate_shows_its_definitions_and_comments() {
        check_hover(
            "% Unrelated.\n\n% Has feathers.\nbird(a). % the first\np :- $0bird(X).\n#pos({}, {}, { bird(b). }).",
            expect![[r#"
                **Background predicate** `bird/1`

                ```las
                % Has feathers.
                bird(a). % the first
                ```

                1 in the background · 1 in contexts · 1 in bodies"#]],
        );
    }

    #[test]
    fn a_predicate_of_contexts_shows_a_sample() {
        check_hover(
            "p :- $0wet(X). #pos({}, {}, { dry. wet(b). }).",
            expect![[r#"
            **Background predicate** `wet/1`

            ```las
            wet(b).
            ```

            1 in contexts · 1 in bodies"#]],
        );
    }

    #[test]
    fn an_example_is_described() {
        check_hover(
            "#neg($0e@3, {a, b}, {c}, { d. }).",
            expect![[r#"
            **Negative example** `e`

            Covered when, with the background, the hypothesis and its context of 1 rule, no answer set has `a` and `b`, and lacks `c`.

            Leaving it uncovered costs `3`."#]],
        );
    }

    #[test]
    fn an_ordering_is_described() {
        check_hover(
            "#cautious$0_ordering(a, b).",
            expect![[r#"
            **Cautious ordering**

            Covered when every answer set of `a` is preferred to (costs less than) every answer set of `b`.

            It must be covered."#]],
        );
    }

    #[test]
    fn each_part_of_a_mode_is_described() {
        check_hover(
            "#constant(c, 1). #mod$0eb(2, p(var(t), const(c)), (positive)).",
            expect![[r#"
            **Body mode**

            `p(var(t),const(c))` may occur in the body of a learned rule.

            - Recall 2: a rule uses it at most 2 times.
            - `var(t)`: A variable, shared only with other `var(t)`.
            - `const(c)`: A constant, from 1 `#constant` line.
            - `positive`: The literal is never negated."#]],
        );
    }

    #[test]
    fn directives_and_options_are_described() {
        check_hover(
            "#ma$0xv(2).",
            expect![[r#"
            **#maxv**

            The most distinct variables in a learned rule. The default is 3."#]],
        );
        check_hover("%! options: -m$0l=4", expect!["At most N literals in a body [default: 3]"]);
    }

    #[test]
    fn task_text_is_escaped() {
        check_hover(
            "#p$0os({p(\"` <b>x</b>\")}, {}).",
            expect![[r#"
            **Positive example**

            Covered when, with the background and the hypothesis, some answer set has `` p("` <b>x</b>") ``.

            It must be covered."#]],
        );
        check_hover(
            "% ```\n$0p.",
            expect![[r#"
            **Background predicate** `p/0`

            ````las
            % ```
            p.
            ````

            1 in the background"#]],
        );
    }
}

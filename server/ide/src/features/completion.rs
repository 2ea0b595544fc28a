//! Context-sensitive completion.

use itertools::Itertools;
use las_syntax::{
    Bracket, ExampleKind, OrderingKind, PlaceholderKind, Span, StatementKind, TermKind,
};

use super::cursor::{Cursor, CursorContext};
use crate::analysis::Analysis;
use crate::builtins::{COMMENT_KEYS, DIRECTIVES, MODE_OPTIONS, PLACEHOLDERS, iter_bias_atoms};
use crate::db::{FileId, ModePlaceholder, RoleSet, Symbol, SymbolKind, SymbolRole};
use crate::diagnostics::LINTS;

/// A generated task has tens of thousands of ids and constants.
const MAX_ITEMS_PER_KIND: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub struct Completions {
    /// The text that a chosen item replaces.
    pub span: Span,
    pub items: Vec<Completion>,
    /// Whether a longer prefix may yield other items.
    pub is_incomplete: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    /// The text to insert if the client does not support snippets.
    pub insert_text: String,
    pub snippet: Option<String>,
    pub detail: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Keyword,
    Predicate,
    Constant,
    Variable,
    Type,
    Id,
}

impl Analysis<'_> {
    pub fn compute_completions(&self, file: FileId, offset: u32) -> Completions {
        let cursor = self.analyze_cursor(file, offset);
        let list = Completions { span: cursor.span, items: Vec::new(), is_incomplete: false };
        let mut completer = Completer { analysis: self, cursor: &cursor, list };
        completer.add_completions();
        completer.list
    }

    /// Returns display names for the arguments of `predicate`: their types, if a mode declares
    /// them.
    pub(super) fn list_parameter_names(&self, predicate: &Symbol) -> Vec<String> {
        let mode = self
            .iter_occurrences(
                predicate,
                RoleSet::from_slice(&[SymbolRole::HeadMode, SymbolRole::BodyMode]),
            )
            .next();
        let arguments = match mode.and_then(|(item, _)| item.as_declaration()) {
            Some(StatementKind::Mode(mode)) => {
                match mode.literal.as_symbolic().map(|atom| &atom.kind) {
                    Some(TermKind::Function(_, arguments)) => &arguments[..],
                    _ => &[],
                }
            }
            _ => &[],
        };
        (0..predicate.arity as usize)
            .map(|index| match arguments.get(index).and_then(ModePlaceholder::from_term) {
                Some(placeholder) => placeholder.type_name.to_string(),
                None => format!("arg{}", index + 1),
            })
            .collect()
    }
}

struct Completer<'a, 'b> {
    analysis: &'b Analysis<'a>,
    cursor: &'b Cursor<'a>,
    list: Completions,
}

impl<'a> Completer<'a, '_> {
    fn add_completions(&mut self) {
        let cursor = self.cursor;
        match cursor.context {
            CursorContext::String => {}
            CursorContext::Comment(comment) => self.complete_in_comment(comment),
            CursorContext::StatementStart => {
                self.add_directives();
                if !cursor.prefix.starts_with('#') {
                    self.add_predicates();
                }
            }
            _ if cursor.prefix.starts_with('#') => {
                let aggregates = ["#count", "#sum", "#min", "#max"].map(|it| (it, "An aggregate."));
                self.add_keywords(&aggregates, |word| Some(format!("{word} {{ $1 : $2 }}")));
            }
            CursorContext::EmbeddedProgram => self.complete_in_program(),
            CursorContext::Code => self.complete_in_code(),
        }
    }

    fn complete_in_comment(&mut self, comment: &str) {
        let Some(setting) = comment.strip_prefix("%!") else { return };
        // Flags, codes and keys contain dashes, which the cursor prefix excludes.
        let rest = setting.rsplit([' ', '\t', ':', ',']).next().unwrap_or_default();
        self.list.span.start -= rest.len() as u32;
        match setting.split_once(':').map(|(key, _)| key.trim()) {
            None => self.add_keywords(COMMENT_KEYS, |key| Some(format!("{key}: "))),
            Some("options") => {
                for flag in las_task::flags::FLAGS {
                    for name in flag.names {
                        self.add_item(name, CompletionKind::Keyword, flag.help).insert_text +=
                            flag.value_name.map_or("", |_| "=");
                    }
                }
            }
            Some("allow" | "allow-file") => {
                self.add_keywords(
                    &LINTS.iter().map(|lint| (lint.code, lint.summary)).collect_vec(),
                    |_| None,
                );
            }
            Some(_) => {}
        }
    }

    fn complete_in_program(&mut self) {
        match self.cursor.frames.iter().rev().find_map(|frame| frame.callee) {
            None => {
                let dialect = self.analysis.dialect();
                for atom in iter_bias_atoms(dialect) {
                    self.add_call(
                        atom.name,
                        atom.parameters,
                        CompletionKind::Predicate,
                        atom.description,
                    );
                }
                let helpers =
                    self.find_matching_symbols(SymbolKind::Meta, SymbolRole::Defined.into());
                for symbol in helpers
                    .into_iter()
                    .filter(|it| !iter_bias_atoms(dialect).any(|atom| atom.matches_symbol(it)))
                {
                    self.add_symbol(symbol, CompletionKind::Predicate, "bias helper");
                }
            }
            Some(
                "head" | "body" | "in_head" | "in_body" | "weak_body" | "naf" | "neg" | "condition",
            ) => self.add_predicates(),
            Some(_) => self.add_terms(),
        }
    }

    fn complete_in_code(&mut self) {
        let cursor = self.cursor;
        let Some(frame) = cursor.frames.last() else { return self.add_predicates() };
        let depth = cursor.frames.len();
        match (frame.callee, frame.get_argument_index()) {
            (Some(name), _)
                if cursor.is_in_mode() && PlaceholderKind::from_keyword(name).is_some() =>
            {
                self.add_types()
            }
            (Some("#constant" | "#weight"), 0) => self.add_types(),
            (Some(keyword), _) if OrderingKind::from_keyword(keyword).is_some() => {
                self.add_example_ids()
            }
            _ if cursor.is_in_mode() && depth == 1 => self.add_predicates(),
            (None, _) if cursor.is_in_mode() && depth == 2 => {
                self.add_keywords(MODE_OPTIONS, |_| None)
            }
            _ if cursor.is_in_mode() => {
                self.add_keywords(PLACEHOLDERS, |word| Some(format!("{word}(${{1:type}})")));
                self.add_constants();
            }
            _ if cursor.is_in_example() && depth == 1 => {}
            _ if frame.bracket == Bracket::Curly => self.add_predicates(),
            _ => self.add_terms(),
        }
    }

    fn add_directives(&mut self) {
        for directive in DIRECTIVES {
            let snippet = format!("{}{}", directive.keyword, directive.snippet);
            self.add_item(directive.keyword, CompletionKind::Keyword, directive.description)
                .snippet = Some(snippet);
        }
    }

    fn add_predicates(&mut self) {
        let roles = RoleSet::DEFINING | RoleSet::IN_EXAMPLE | SymbolRole::BodyMode;
        for symbol in self.find_matching_symbols(SymbolKind::Predicate, roles) {
            let detail = if self.analysis.has_role(symbol, RoleSet::LEARNED) {
                "learned"
            } else {
                "background"
            };
            self.add_symbol(symbol, CompletionKind::Predicate, detail);
        }
    }

    fn add_terms(&mut self) {
        for variable in self.cursor.variables.iter().unique() {
            self.add_item(variable, CompletionKind::Variable, "variable");
        }
        self.add_constants();
    }

    fn add_constants(&mut self) {
        for symbol in self.find_matching_symbols(
            SymbolKind::Function,
            RoleSet::ALL.exclude_roles(SymbolRole::Reified),
        ) {
            self.add_symbol(symbol, CompletionKind::Constant, "constant");
        }
    }

    fn add_types(&mut self) {
        let mut types = self.find_matching_symbols(SymbolKind::Type, RoleSet::ALL);
        if self.analysis.has_predicate_types() {
            types.extend(
                self.find_matching_symbols(SymbolKind::Predicate, RoleSet::GIVEN)
                    .into_iter()
                    .filter(|it| it.arity == 1),
            );
        }
        for name in types.into_iter().map(|symbol| &symbol.name).sorted().dedup() {
            self.add_item(name, CompletionKind::Type, "type");
        }
    }

    fn add_example_ids(&mut self) {
        let positives =
            self.analysis.iter_examples().filter(|(_, it)| it.kind == ExampleKind::Positive);
        let ids = positives.filter_map(|(_, example)| example.id.as_ref()?.as_constant());
        let ids = ids.filter(|id| self.matches_prefix(id)).take(MAX_ITEMS_PER_KIND).collect_vec();
        self.list.is_incomplete |= ids.len() == MAX_ITEMS_PER_KIND;
        for id in ids {
            self.add_item(id, CompletionKind::Id, "positive example");
        }
    }

    /// Returns the symbols that match the prefix, excluding the word being typed.
    fn find_matching_symbols(&mut self, kind: SymbolKind, roles: RoleSet) -> Vec<&'a Symbol> {
        let analysis = self.analysis;
        let is_unfinished = |it: &Symbol| {
            it.name == self.cursor.prefix && analysis.count_occurrences(it, RoleSet::ALL) == 1
        };
        let symbols = analysis
            .iter_symbols(kind, roles)
            .filter(|it| self.matches_prefix(&it.name) && !is_unfinished(it));
        let symbols = symbols.k_smallest(MAX_ITEMS_PER_KIND).collect_vec();
        self.list.is_incomplete |= symbols.len() == MAX_ITEMS_PER_KIND;
        symbols
    }

    /// Whether the prefix is a case-insensitive subsequence of `name`, as in editors' fuzzy
    /// matching.
    fn matches_prefix(&self, name: &str) -> bool {
        let mut letters = name.bytes();
        self.cursor
            .prefix
            .bytes()
            .all(|expected| letters.any(|letter| letter.eq_ignore_ascii_case(&expected)))
    }

    fn add_symbol(&mut self, symbol: &Symbol, kind: CompletionKind, detail: &'static str) {
        let name = format!("{}{}", if symbol.negated { "-" } else { "" }, symbol.name);
        let parameters = self.analysis.list_parameter_names(symbol);
        self.add_call(&name, &parameters, kind, detail);
    }

    fn add_call(
        &mut self,
        name: &str,
        parameters: &[impl AsRef<str>],
        kind: CompletionKind,
        detail: &'static str,
    ) {
        let is_in_mode = self.cursor.is_in_mode();
        let item = self.add_item(name, kind, detail);
        if kind == CompletionKind::Predicate || !parameters.is_empty() {
            item.label = format!("{name}/{}", parameters.len());
        }
        if !parameters.is_empty() {
            let mut tab_stops = parameters.iter().zip(1..).map(|(parameter, tab_stop)| {
                let tab_stop = format!("${{{tab_stop}:{}}}", parameter.as_ref());
                if is_in_mode { format!("var({tab_stop})") } else { tab_stop }
            });
            item.snippet = Some(format!("{name}({})", tab_stops.join(", ")));
        }
    }

    fn add_keywords(
        &mut self,
        keywords: &[(&str, &'static str)],
        make_snippet: impl Fn(&str) -> Option<String>,
    ) {
        for (keyword, description) in keywords {
            self.add_item(keyword, CompletionKind::Keyword, description).snippet =
                make_snippet(keyword);
        }
    }

    fn add_item(
        &mut self,
        insert_text: &str,
        kind: CompletionKind,
        detail: &'static str,
    ) -> &mut Completion {
        let item = Completion {
            label: insert_text.to_owned(),
            kind,
            insert_text: insert_text.to_owned(),
            snippet: None,
            detail,
        };
        self.list.items.push_mut(item)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::fixture::Fixture;

    const TASK: &str =
        "bird(tweety). #modeh(flies(var(animal))). #pos(e1, {}, {}). #neg(e2, {}, {}).\n";

    fn list_labels(text: &str) -> String {
        let fixture = Fixture::new(&format!("{TASK}{text}"));
        let completions = fixture.get_analysis().compute_completions(fixture.file, fixture.cursor);
        completions.items.iter().map(|item| &item.label).join(" ")
    }

    #[test]
    fn items_depend_on_the_cursor_context() {
        assert_eq!(list_labels("p :- $0"), "bird/1 flies/1");
        assert_eq!(list_labels("p(X) :- bird($0"), "X tweety");
        assert_eq!(list_labels("#pos({fl$0}, {})."), "flies/1");
        assert_eq!(list_labels("#pos({}, {}, { bird(a). bi$0 })."), "bird/1");
        assert_eq!(list_labels("#modeb(bird($0"), "var const num_var tweety");
        assert_eq!(list_labels("#modeb(bird(var($0)))."), "animal");
        assert_eq!(list_labels("#brave_ordering($0"), "e1");
        assert_eq!(list_labels("#bias(\":- body($0).\")."), "bird/1 flies/1");
        assert!(list_labels("#bias(\"\n:- $0\n\").").starts_with("head/1 body/1"));
        assert!(list_labels("#modeb(1, q, ($0").starts_with("positive negative"));
        assert!(list_labels("#mo$0").contains("#modeb"));
        assert!(list_labels("p :- q(\n#$0").contains("#pos"));
        assert!(list_labels("%! options: -n$0").contains("-nc"));
    }

    #[test]
    fn comments_and_strings_have_no_completions() {
        assert_eq!(list_labels("% b$0"), "");
        assert_eq!(list_labels("p(\"b$0\")."), "");
    }

    #[test]
    fn a_predicate_is_a_snippet_that_names_its_types() {
        let fixture = Fixture::new(&format!("{TASK}p :- «fl$0»"));
        let completions = fixture.get_analysis().compute_completions(fixture.file, fixture.cursor);
        assert_eq!(completions.items[0].snippet.as_deref(), Some("flies(${1:animal})"));
        assert_eq!(completions.span, fixture.marked_locations[0].span);
    }
}

//! The parameters of the directive or atom around the cursor.

use las_syntax::{Bracket, OrderingKind, TokenKind};

use super::cursor::{BracketFrame, Cursor, CursorContext};
use crate::analysis::Analysis;
use crate::builtins::{find_directive, iter_bias_atoms};
use crate::db::FileId;

#[derive(Debug, PartialEq, Eq)]
pub struct SignatureHelp {
    pub name: String,
    pub description: &'static str,
    /// Pairs of a name and a description.
    pub parameters: Vec<(String, &'static str)>,
    pub active_parameter: usize,
}

impl Analysis<'_> {
    pub fn compute_signature_help(&self, file: FileId, offset: u32) -> Option<SignatureHelp> {
        let cursor = self.analyze_cursor(file, offset);
        if matches!(cursor.context, CursorContext::Comment(_)) {
            return None;
        }
        cursor.frames.iter().rev().find_map(|frame| self.build_signature_help(&cursor, frame))
    }

    fn build_signature_help(&self, cursor: &Cursor, frame: &BracketFrame) -> Option<SignatureHelp> {
        let name = frame.callee?;
        let make_help = |description, parameters, active_parameter| SignatureHelp {
            name: name.to_owned(),
            description,
            parameters,
            active_parameter,
        };
        if let Some(directive) = find_directive(name) {
            let parameters = directive
                .parameters
                .iter()
                .map(|&(name, description)| (name.to_owned(), description));
            let active_parameter =
                frame.get_argument_index() + usize::from(omits_first_argument(cursor, frame));
            // Editors treat an out-of-range index as the first parameter.
            let active_parameter =
                active_parameter.min(directive.parameters.len().saturating_sub(1));
            return Some(make_help(directive.description, parameters.collect(), active_parameter));
        }
        let active_parameter = frame.get_argument_index();
        if cursor.context == CursorContext::EmbeddedProgram
            && let Some(atom) = iter_bias_atoms(self.dialect())
                .find(|it| it.name == name && it.parameters.len() > active_parameter)
        {
            return Some(make_help(
                atom.description,
                atom.parameters.iter().map(|it| (it.to_string(), "")).collect(),
                active_parameter,
            ));
        }
        let predicate = self
            .iter_defined_predicates(name)
            .filter(|it| it.arity as usize > active_parameter)
            .min()?;
        Some(make_help(
            "",
            self.list_parameter_names(predicate).into_iter().map(|it| (it, "")).collect(),
            active_parameter,
        ))
    }
}

/// Whether a directive is written without its optional label or recall.
fn omits_first_argument(cursor: &Cursor, frame: &BracketFrame) -> bool {
    let first = frame.arguments[0];
    if cursor.is_in_example() {
        first == Some(TokenKind::Open(Bracket::Curly))
    } else if cursor.is_in_mode() {
        first != Some(TokenKind::Integer)
            && !cursor.prefix.starts_with(|it: char| it.is_ascii_digit())
    } else {
        // `(a, b` may still become `(id, a, b`: only an `@` or a fourth argument implies a label.
        frame.callee.and_then(OrderingKind::from_keyword).is_some()
            && !frame.has_at
            && frame.get_argument_index() < 3
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    fn get_active_parameter(text: &str) -> String {
        let fixture = Fixture::new(text);
        let help =
            fixture.get_analysis().compute_signature_help(fixture.file, fixture.cursor).unwrap();
        format!("{} {}", help.name, help.parameters[help.active_parameter].0)
    }

    #[test]
    fn optional_arguments_are_counted() {
        assert_eq!(get_active_parameter("#pos(e, {a, $0"), "#pos {inclusions}");
        assert_eq!(get_active_parameter("#pos({a, b}, {$0"), "#pos {exclusions}");
        assert_eq!(get_active_parameter("#modeb(1, $0"), "#modeb literal");
        assert_eq!(get_active_parameter("#modeb(p, ($0"), "#modeb (options)");
        assert_eq!(get_active_parameter("#brave_ordering(a, $0"), "#brave_ordering second");
        assert_eq!(get_active_parameter("#brave_ordering(o@1, $0"), "#brave_ordering first");
    }

    #[test]
    fn atoms_take_their_names_from_modes() {
        assert_eq!(
            get_active_parameter("#modeh(at(var(agent), var(cell))). p :- at(f(1, 2), $0"),
            "at cell"
        );
        assert_eq!(get_active_parameter("#modeb(not a). #bias(\"penalty(1, $0\")."), "penalty Id");
    }
}

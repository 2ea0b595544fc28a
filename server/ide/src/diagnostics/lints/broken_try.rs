use las_syntax::StatementError;

use super::prelude::*;
use crate::db::FileId;

pub(super) const LINT: Lint = Lint {
    code: "broken-try",
    severity: Severity::Warning,
    summary: "What follows `%! try:` is not made of whole, safe rules.",
    explanation: "The editor tests these rules as you type, and waits until each line is valid.",
    example: "%! try: flies(«X») :- not penguin(X).",
    check: LintCheck::Statement(None, |text, _, findings| {
        let Some(start) = find_rules_start(text) else { return };
        if let Some(error) = find_first_error(&text[start..]) {
            findings.add_finding(error.span.shift_by(start as u32), error.message);
        }
    }),
};

impl Analysis<'_> {
    /// Returns the text of `file` with everything but the rules after `%! try:` replaced by spaces.
    /// The result is empty if there are no such rules, and `None` if one has an error.
    pub fn extract_try_rules(&self, file: FileId) -> Option<String> {
        let (text, mut rules) = (self.workspace.get_document(file).text(), String::new());
        for comment in
            self.iter_items_in(file, None).filter(|item| item.kind() == EntryKind::Comment)
        {
            let Some(start) = find_rules_start(comment.text()) else { continue };
            let rule_text = &comment.text()[start..];
            if find_first_error(rule_text).is_some() {
                return None;
            }
            let preceding_bytes =
                text[rules.len()..comment.location().span.start as usize + start].bytes();
            rules.extend(
                preceding_bytes
                    .map(|byte| if b"\r\n".contains(&byte) { byte as char } else { ' ' }),
            );
            rules += rule_text;
        }
        Some(rules)
    }
}

fn find_rules_start(comment: &str) -> Option<usize> {
    let (key, rules) = comment.strip_prefix("%!")?.split_once(':')?;
    (key.trim() == "try").then_some(comment.len() - rules.len())
}

fn find_first_error(rules: &str) -> Option<StatementError> {
    las_syntax::parse_statements(rules).into_iter().find_map(|(slice, statement)| {
        let error = las_task::check_statement(&statement).into_iter().next()?;
        Some(StatementError { span: error.span.shift_by(slice.span.start), ..error })
    })
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    #[test]
    fn try_rules_keep_their_offsets() {
        let extract_rules = |text| {
            let fixture = Fixture::new(text);
            fixture.get_analysis().extract_try_rules(fixture.file)
        };
        assert_eq!(
            extract_rules("q. % é\n%! try: p :- q.\nr.").unwrap(),
            "       \n        p :- q."
        );
        assert_eq!(extract_rules("q. % try: p.").unwrap(), "");
        assert_eq!(extract_rules("%! try: p :- "), None);
    }
}

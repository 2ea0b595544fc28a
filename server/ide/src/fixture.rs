//! Tiny tasks for tests. `$0` is the cursor, `«…»` marks an expected range, and a line
//! `//- name.las` starts another file.

use std::cmp::Reverse;

use itertools::Itertools;
use las_syntax::Span;
use tempfile::TempDir;

use crate::diagnostics::Lint;
use crate::{Analysis, Edit, FileId, Location, Workspace};

/// Checks that a diagnostic is reported at the marked ranges, and nowhere else.
#[track_caller]
pub(crate) fn check_lint(lint: &Lint, text: &str) {
    check_code(lint.code, text);
}

#[track_caller]
pub(crate) fn check_code(code: &str, text: &str) {
    let fixture = Fixture::new(text);
    let diagnostics = fixture.get_analysis().compute_diagnostics(&[], None);
    fixture.assert_marked_locations(
        diagnostics.iter().filter(|it| it.code == code).map(|it| it.location),
    );
}

/// Checks the text after a diagnostic's first fix, and that the fix removes the diagnostic.
#[track_caller]
pub(crate) fn check_fix(lint: &Lint, before: &str, after: &str) {
    let mut fixture = Fixture::new(before);
    let diagnostics = fixture.get_analysis().compute_diagnostics(&[], None);
    let diagnostic =
        diagnostics.into_iter().find(|it| it.code == lint.code).expect("no diagnostic");
    assert_eq!(fixture.apply_edits(diagnostic.fixes[0].edits.clone()), after);
    check_lint(lint, after);
}

pub(crate) struct Fixture {
    pub workspace: Workspace,
    /// The first file, which is open.
    pub file: FileId,
    pub cursor: u32,
    pub marked_locations: Vec<Location>,
    pub directory: TempDir,
}

impl Fixture {
    pub fn new(text: &str) -> Fixture {
        let directory = tempfile::tempdir().unwrap();
        let mut files = Vec::new();
        for part in format!("task.las\n{text}").split("\n//- ") {
            let (name, marked) = part.split_once('\n').unwrap();
            let (text, cursor, spans) = strip_markers(marked);
            std::fs::write(directory.path().join(name), &text).unwrap();
            files.push((directory.path().join(name), text, cursor, spans));
        }
        let mut workspace = Workspace::default();
        let (path, text, cursor, _) = &files[0];
        let (file, cursor) = (workspace.open_file(path, text).0, *cursor);
        let marked_locations = files.iter().flat_map(|(path, _, _, spans)| {
            spans.iter().map(|&span| Location { file: workspace.find_file(path).unwrap(), span })
        });
        let marked_locations = marked_locations.collect();
        Fixture { workspace, file, cursor, marked_locations, directory }
    }

    pub fn get_analysis(&self) -> Analysis<'_> {
        self.workspace.get_analysis(self.file)
    }

    #[track_caller]
    pub fn assert_marked_locations(&self, actual: impl IntoIterator<Item = Location>) {
        let with_text =
            |it: Location| (it, &self.workspace.get_document(it.file).text()[it.span.range()]);
        let actual = actual.into_iter().map(with_text).collect_vec();
        let text = self.workspace.get_document(self.file).text();
        assert_eq!(
            actual,
            self.marked_locations.iter().copied().map(with_text).collect_vec(),
            "in {text}"
        );
    }

    /// Applies `edits`, and returns the text of the first file.
    pub fn apply_edits(&mut self, edits: Vec<Edit>) -> String {
        for edit in edits.into_iter().sorted_by_key(|edit| Reverse(edit.location)) {
            self.workspace.edit_file(edit.location.file, edit.location.span.range(), &edit.text);
        }
        self.workspace.get_document(self.file).text().to_owned()
    }
}

fn strip_markers(marked: &str) -> (String, u32, Vec<Span>) {
    let (mut text, mut cursor, mut spans, mut start) = (String::new(), 0, Vec::new(), 0);
    for character in marked.replace("$0", "‸").chars() {
        match character {
            '‸' => cursor = text.len() as u32,
            '«' => start = text.len(),
            '»' => spans.push(Span::new(start..text.len())),
            _ => text.push(character),
        }
    }
    (text, cursor, spans)
}

//! Property tests of the whole crate, and tests of file handling.

use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;
use las_syntax::Span;

use crate::fixture::Fixture;
use crate::{Encoding, FileId, Position, Severity, Workspace, format_text};

const STATEMENTS: &[&str] = &[
    "bird(tweety).",
    "flies(X) :- bird(X),\n  not heavy(X, Y).",
    "0 { a; b } 1 :- c.",
    ":~ a.[1@2]",
    "2 ~ p :- q(\"né 😀\").",
    "mass(2.5).",
    "#const n = 2.",
    "#modeh(flies(var(t))).",
    "#modeb(1, bird(var(t)), (positive)).",
    "#modeb(not heavy(const(t))).",
    "#constant(t, n).",
    "#pos(e1@2, {flies(tweety)}, {a}, {\r\n bird(b). % é\r\n}).",
    "#neg(e2, {}, {flies(b)}, {}).",
    "#brave_ordering(e1, e2, <).",
    "#cautious_ordering(o@1, e2, e1, <=).",
    "#bias(\"\n:- body(bird(X)).\n\").",
    "%! options: -nc --opl\n",
    "%! allow: singleton-variable\n",
    "% 注釈\n",
    "%* block\n😀 *%",
    "#script (python)\nx = 1\n#end.",
];
const FRAGMENTS: &[&str] = &[
    "", "", ".", ",", "(", ")", "{", "}", "[", "\"", "'", "%", "%*", "*%", "#", "#pos(", "#end.",
    ":-", "1", "X", "a", " ", "\n", "\r", "\r\n", "é", "😀", "\u{2028}", "\u{feff}", "\\",
];
const SEPARATORS: &[&str] = &["\n", "\n", "\r\n", "\r", " ", "", "\n\n\n"];

fn choose_element<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn generate_text(rng: &mut Rng, statement_count: usize) -> String {
    (0..statement_count)
        .flat_map(|_| [choose_element(rng, STATEMENTS), choose_element(rng, SEPARATORS)])
        .collect()
}

fn apply_random_edit(rng: &mut Rng, workspace: &mut Workspace, file: FileId) {
    let text = workspace.get_document(file).text();
    let start = text.floor_char_boundary(rng.usize(..=text.len()));
    let length = [0, 0, 1, 3, 60][rng.usize(..5)];
    let end = text.ceil_char_boundary((start + length).min(text.len()));
    let inserted = if rng.u8(..4) == 0 {
        generate_text(rng, 2)
    } else {
        choose_element(rng, FRAGMENTS).to_owned()
    };
    workspace.edit_file(file, start..end, &inserted);
}

fn open_text(text: &str) -> (Workspace, FileId) {
    let mut workspace = Workspace::default();
    let (file, _) = workspace.open_file(Path::new("untitled"), text);
    (workspace, file)
}

#[test]
fn incremental_analysis_matches_full_analysis() {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let (mut workspace, file) = open_text(&generate_text(&mut rng, 12));
        for step in 0..20 {
            apply_random_edit(&mut rng, &mut workspace, file);
            let text = workspace.get_document(file).text();
            let (reloaded, _) = open_text(text);
            assert!(
                workspace.get_document(file) == reloaded.get_document(file),
                "seed {seed}, step {step}: {text:?}"
            );
            let [actual, expected] = [&workspace, &reloaded]
                .map(|it| it.get_analysis(file).compute_diagnostics(&[], None));
            assert_eq!(actual, expected, "seed {seed}, step {step}: {text:?}");
        }
    }
}

#[test]
fn analysis_after_adding_and_removing_files_matches_full_analysis() {
    const NAMES: [&str; 3] = ["a.las", "b.las", "c.las"];
    let directory = tempfile::tempdir().unwrap();
    let paths = NAMES.map(|name| directory.path().join(name));
    let summarize_analysis = |workspace: &Workspace, file| {
        let analysis = workspace.get_analysis(file);
        let diagnostics = analysis.compute_diagnostics(&[], None).into_iter();
        let diagnostics = diagnostics.map(|it| {
            (workspace.get_path(it.location.file).to_owned(), it.location.span, it.message)
        });
        (analysis.dialect(), analysis.example_count(), diagnostics.sorted().collect_vec())
    };
    let mut rng = Rng::with_seed(1);
    let mut workspace = Workspace::default();
    let (root, _) = workspace.open_file(&paths[0], "");
    for step in 0..300 {
        let (file_index, mut text) = (rng.usize(..3), generate_text(&mut rng, 3));
        for name in NAMES[file_index + 1..].iter().filter(|_| rng.u8(..4) > 0) {
            text = format!("#include \"{name}\".\n{text}");
        }
        if file_index == 0 {
            workspace.edit_file(root, 0..workspace.get_document(root).text().len(), &text);
        } else {
            // Vary the file size, so that the change is detected even with a coarse modification
            // time.
            std::fs::write(&paths[file_index], format!("{text:<0$}", 1000 + step)).unwrap();
            if rng.u8(..5) == 0 {
                std::fs::remove_file(&paths[file_index]).unwrap();
            }
            workspace.refresh_files();
        }
        let mut reloaded = Workspace::default();
        let (file, _) = reloaded.open_file(&paths[0], workspace.get_document(root).text());
        assert_eq!(
            summarize_analysis(&workspace, root),
            summarize_analysis(&reloaded, file),
            "step {step}"
        );
    }
}

#[test]
fn range_formatting_yields_the_overlapping_edits_of_full_formatting() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let (workspace, file) = open_text(&generate_text(&mut rng, 6));
        let (analysis, length) =
            (workspace.get_analysis(file), workspace.get_document(file).text().len());
        let start = rng.usize(..=length);
        let range = Span::new(start..rng.usize(start..=length));
        let mut edits = analysis.format_range(file, Span::new(0..length));
        edits.retain(|it| {
            it.location.span.start <= range.end && range.start <= it.location.span.end
        });
        assert_eq!(analysis.format_range(file, range), edits, "seed {seed}");
    }
}

#[test]
fn every_feature_returns_valid_spans_on_any_text() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let (mut workspace, file) = open_text(&generate_text(&mut rng, 8));
        (0..4).for_each(|_| apply_random_edit(&mut rng, &mut workspace, file));
        let (analysis, text) = (workspace.get_analysis(file), workspace.get_document(file).text());
        let full_span = Span::new(0..text.len());
        let mut spans = analysis
            .compute_semantic_tokens(file, full_span)
            .iter()
            .map(|it| it.span)
            .collect_vec();
        spans.extend(analysis.compute_outline(file).iter().map(|it| it.selection_span));
        spans.extend(
            analysis
                .compute_inlay_hints(file, full_span)
                .iter()
                .map(|it| Span { start: it.offset, end: it.offset }),
        );
        for diagnostic in analysis.compute_diagnostics(&[], None) {
            spans.push(diagnostic.location.span);
            spans.extend(
                diagnostic.fixes.iter().flat_map(|fix| &fix.edits).map(|edit| edit.location.span),
            );
        }
        for _ in 0..25 {
            let offset = text.floor_char_boundary(rng.usize(..=text.len())) as u32;
            spans.extend(analysis.compute_hover(file, offset, &[]).map(|it| it.span));
            spans.push(analysis.compute_completions(file, offset).span);
            spans.extend(analysis.find_references(file, offset).iter().map(|it| it.location.span));
            spans.extend(analysis.compute_selection_ranges(file, offset));
            analysis.compute_signature_help(file, offset);
        }
        assert!(spans.iter().all(|span| text.get(span.range()).is_some()), "seed {seed}: {text:?}");
    }
}

#[test]
fn formatting_is_idempotent_and_keeps_every_token() {
    let tokenize_statements = |text: &str| -> Vec<Vec<String>> {
        let slices = las_syntax::split_statements(text, 0).map(|slice| &text[slice.span.range()]);
        slices
            .map(|it| {
                las_syntax::tokenize_text(it)
                    .map(|token| token.text(it).trim_end().to_owned())
                    .collect()
            })
            .collect()
    };
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let (mut workspace, file) = open_text(&generate_text(&mut rng, 6));
        (0..seed % 4).for_each(|_| apply_random_edit(&mut rng, &mut workspace, file));
        let text = workspace.get_document(file).text();
        let formatted = format_text(text);
        assert_eq!(
            tokenize_statements(&formatted),
            tokenize_statements(text),
            "seed {seed}: {text:?}"
        );
        assert_eq!(format_text(&formatted), formatted, "seed {seed}: {text:?}");
    }
}

#[test]
fn positions_count_in_each_encoding() {
    let (workspace, file) = open_text("a\r\n😀é\u{2028}x\rb");
    let document = workspace.get_document(file);
    let offset = document.text().find('x').unwrap() as u32;
    assert_eq!(
        document.get_line_numbers([0, 1, 3, offset + 2].into_iter()).collect_vec(),
        [0, 0, 1, 2]
    );
    for (encoding, column) in [(Encoding::Utf8, 9), (Encoding::Utf16, 4), (Encoding::Characters, 3)]
    {
        assert_eq!(document.to_position(offset, encoding), Position { line: 1, column });
        assert_eq!(document.to_offset(Position { line: 1, column }, encoding), offset);
        assert_eq!(document.to_offset(Position { line: 0, column: 99 }, encoding), 1);
        assert_eq!(document.to_offset(Position { line: 9, column: 0 }, encoding), offset + 3);
    }
}

#[test]
fn repeated_diagnostics_are_capped_and_counted() {
    let (workspace, file) = open_text(&"p(X).\n".repeat(1050));
    let diagnostics = workspace.get_analysis(file).compute_diagnostics(&[], None);
    assert_eq!(diagnostics.len(), 50);
    assert!(diagnostics[49].message.ends_with("(1,000 more like this are not shown)"));
}

#[test]
fn comments_and_settings_suppress_all_but_errors() {
    let list_diagnostic_lines = |text: &str, disabled: &[String]| {
        let (workspace, file) = open_text(text);
        let diagnostics = workspace.get_analysis(file).compute_diagnostics(disabled, None);
        diagnostics
            .iter()
            .map(|it| workspace.get_document(file).get_line_number(it.location.span.start))
            .collect_vec()
    };
    let text = "a :- q(X). %! allow: singleton-variable\nb :- q(X).\n%! allow: singleton-variable\n% why\nc :- q(X).\nd(X).";
    assert_eq!(list_diagnostic_lines(text, &[]), [1, 5]);
    assert_eq!(
        list_diagnostic_lines(text, &["singleton-variable".into(), "unsafe-variable".into()]),
        [5]
    );
    assert_eq!(
        list_diagnostic_lines(&format!("{text} %! allow-file: singleton-variable"), &[]),
        [5]
    );
}

#[test]
fn the_root_of_an_included_file_is_discovered() {
    let fixture =
        Fixture::new("p :- q, «r».\n//- main.las\n%! with: *.las\nq. #modeh(h). #pos({p, h}, {}).");
    fixture.assert_marked_locations(
        fixture.get_analysis().compute_diagnostics(&[], None).iter().map(|it| it.location),
    );
}

#[test]
fn included_files_are_reloaded_from_disk() {
    let mut fixture =
        Fixture::new("#include \"b.las\". p :- q. #modeh(h). #pos({p, h}, {}).\n//- b.las\nq.");
    let included = fixture.directory.path().join("b.las");
    let mut list_severities = || {
        fixture.workspace.refresh_files();
        fixture
            .get_analysis()
            .compute_diagnostics(&[], None)
            .iter()
            .map(|it| it.severity)
            .collect_vec()
    };
    assert_eq!(list_severities(), []);
    std::fs::write(&included, "other.").unwrap();
    assert_eq!(list_severities(), [Severity::Warning]);
    std::fs::remove_file(&included).unwrap();
    assert_eq!(list_severities(), [Severity::Error]);
    std::fs::write(&included, "q.").unwrap();
    assert_eq!(list_severities(), []);
}

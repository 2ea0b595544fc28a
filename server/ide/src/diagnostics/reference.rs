//! Writes `docs/diagnostics.md` from the registry, and checks each example on that page.

use std::fmt::Write;

use expect_test::expect_file;
use itertools::Itertools;

use super::sink::MAX_PER_CODE;
use super::{LINTS, Severity};
use crate::fixture::check_lint;

#[test]
fn the_reference_page_is_up_to_date() {
    expect_file!["../../../../docs/diagnostics.md"].assert_eq(&generate_page());
}

#[test]
fn each_example_triggers_its_diagnostic() {
    for lint in LINTS.iter().filter(|lint| !lint.example.is_empty()) {
        check_lint(lint, lint.example);
    }
}

#[test]
fn codes_are_distinct() {
    let codes = iter_error_codes().map(|code| code.name).chain(LINTS.iter().map(|lint| lint.code));
    assert_eq!(codes.duplicates().collect_vec(), [""; 0]);
}

fn iter_error_codes() -> impl Iterator<Item = &'static las_syntax::ErrorCode> {
    las_syntax::codes::ALL.iter().chain(las_task::codes::ALL).copied()
}

fn generate_page() -> String {
    let mut page = format!(
        "<!-- Generated from server/ide/src/diagnostics by `UPDATE_EXPECT=1 cargo test -p las-ide`. -->

# Diagnostics

`las check` and the editor report the same diagnostics. Only errors block learning. A file shows at
most {MAX_PER_CODE} of each code, and the last one says how many more there are.

A cause that occurs several times, such as one undefined predicate, is reported once, at its first occurrence and with the
number of the others. A quick fix also changes up to {MAX_PER_CODE} of those.

Anything but an error can be silenced, by the editor setting `las.diagnostics.disabled` or by a comment:

```
%! allow-file: unused-constant repeated-example

%! allow: undefined-predicate
alarm :- smoke.

wet :- rain.  %! allow: undefined-predicate
```

A file without examples, or without modes and listed rules, is taken to be part of a task. It gets no
diagnostic about what the other parts may define. Name those parts in `%! with:` to have it checked in full.

## Errors

| Code | Meaning |
| --- | --- |
"
    );
    for code in iter_error_codes().sorted_by_key(|code| code.name) {
        writeln!(page, "| `{}` | {} |", code.name, code.summary.replace('|', "\\|")).unwrap();
    }
    let titles = [
        (Severity::Warning, "Warnings"),
        (Severity::Info, "Information"),
        (Severity::Hint, "Hints"),
    ];
    for (severity, title) in titles {
        writeln!(page, "\n## {title}").unwrap();
        for lint in
            LINTS.iter().filter(|lint| lint.severity == severity).sorted_by_key(|it| it.code)
        {
            writeln!(page, "\n### {}\n\n{} {}", lint.code, lint.summary, lint.explanation).unwrap();
            if !lint.example.is_empty() {
                writeln!(page, "\n```\n{}\n```", lint.example.replace(['«', '»'], "")).unwrap();
            }
        }
    }
    page
}

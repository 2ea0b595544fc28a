//! File encodings, line endings and file names.

use serde_json::json;

use crate::*;

const NON_ASCII_TASK: &str = "\
% Prices in the café
#constant(t, \"né\").
#modeh(p(const(t))).
#bias(\"
  % nothing is ruled out
  :- head(p(1)).
\").
#pos(a, {p(\"né\")}, {}).
#pos(b@2, {q}, {}).
";

/// Returns `text` in different encodings, line endings and whitespace.
fn encode_variants(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
        text.replace('\n', "\r").into(),
        text.replace("\n  ", "\n\t").replace("), ", "),\t").into(),
        text.trim_end().into(),
        [text.as_bytes(), b"% caf\xe9"].concat(),
    ]
}

#[track_caller]
fn check_variants(project: TestProject, name: &str, text: &str, commands: &[&str]) {
    let collect_outputs = |project: &TestProject| -> Vec<_> {
        commands
            .iter()
            .map(|arguments| project.run_las(arguments).assert_exit_code(0).stdout)
            .collect()
    };
    let mut project = project.with_file(name, text);
    let expected = collect_outputs(&project);
    for (index, bytes) in encode_variants(text).into_iter().enumerate() {
        project = project.with_file(name, bytes);
        assert_eq!(collect_outputs(&project), expected, "variant {index}");
    }
}

#[test]
fn task_encoding_does_not_affect_result_even_if_included() {
    let commands = ["learn größe/task.las", "learn task.las", "space task.las"];
    let project = TestProject::new("#include \"größe/task.las\".");
    check_variants(project, "größe/task.las", NON_ASCII_TASK, &commands);
}

#[test]
fn hypothesis_encoding_does_not_affect_result() {
    let rules = "% One rule\np(\"né\").\n";
    check_variants(
        TestProject::new(NON_ASCII_TASK),
        "h.lp",
        rules,
        &["test task.las --hypothesis h.lp"],
    );
}

#[test]
fn cache_encoding_does_not_affect_result() {
    let project =
        TestProject::new("#modeh(p).").with_file("old.las", "#modeh(p).\n#pos(a, {p}, {}).");
    project.run_las("fastlas old.las --write-cache cache").assert_exit_code(0);
    let cache = std::fs::read_to_string(project.path().join("cache")).unwrap();
    check_variants(project, "cache", &cache, &["fastlas task.las --read-cache cache"]);
}

#[test]
fn imported_task_encoding_does_not_affect_columns() {
    let project = TestProject::new("")
        .with_file("t.csv", "size,class\n1,a\n2,a\n9,b\n")
        .with_file("h.lp", "");
    let task = project.run_las("import t.csv --target class").assert_exit_code(0).stdout;
    check_variants(project, "task.las", &task, &["solve task.las --hypothesis h.lp --table t.csv"]);
}

#[cfg(target_os = "linux")]
#[test]
fn accepts_non_utf8_file_name() {
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9");
    let project = TestProject::new("").with_file("rules.lp", "pet(rex).");
    std::fs::write(project.path().join(name), format!("#include \"rules.lp\". {PETS_TASK}"))
        .unwrap();
    let child = project.build_command(LAS, &["learn", "--json"]).arg(name).spawn().unwrap();
    assert_eq!(CommandOutput::from_child(child).assert_exit_code(0).parse_json()["score"], 5);
}

#[cfg(unix)]
#[test]
fn commands_do_not_write_to_task_directory() {
    use std::os::unix::fs::PermissionsExt;
    let project = TestProject::new(PETS_TASK);
    let set_mode = |mode| std::fs::set_permissions(project.path(), PermissionsExt::from_mode(mode));
    set_mode(0o555).unwrap();
    // Permissions do not restrict the superuser, but the directory's modification time reveals any
    // write.
    let get_modified_time = || project.path().metadata().unwrap().modified().unwrap();
    let before = get_modified_time();
    for command in ["check", "space", "learn", "explain", "eval --folds=2", "ilasp"] {
        project.run_las(&format!("{command} task.las")).assert_exit_code(0);
    }
    assert_eq!(get_modified_time(), before);
    set_mode(0o755).unwrap();
}

#[test]
fn invalid_characters_are_reported_with_location() {
    let cases: [(&[u8], _, _); 4] = [
        (b"p(\"caf\xe9\").", 3, "UTF-8"),
        (b"p(caf\xe9).", 6, "UTF-8"),
        ("p(“a”).".as_bytes(), 3, "smart quote"),
        ("p :-\u{a0}q.".as_bytes(), 5, "non-breaking space"),
    ];
    for (line, column, cause) in cases {
        let project = TestProject::new("").with_file("task.las", [b"q.\r\n", line].concat());
        for arguments in ["check task.las --json", "learn task.las --json"] {
            let error = project.run_las(arguments).assert_exit_code(1).parse_json()["diagnostics"]
                [0]
            .take();
            assert_eq!((&error["line"], &error["column"]), (&json!(2), &json!(column)));
            assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
        }
    }
}

#[test]
fn foreign_formats_are_identified() {
    let cases: [(&[u8], _); 3] = [
        (b"LASF\0\0\x01\x02", "LiDAR"),
        (b"# Drilled in May\r~Version Information\rVERS. 2.0\r", "well log"),
        (b"p\0.\0", "UTF-16 without a byte-order mark"),
    ];
    for (bytes, name) in cases {
        let project = TestProject::new("#include \"other.las\".").with_file("other.las", bytes);
        for command in ["check", "learn", "fmt"] {
            assert!(
                project
                    .run_las(&format!("{command} other.las"))
                    .assert_exit_code(2)
                    .stderr
                    .contains(name)
            );
        }
        assert!(project.run_las("learn task.las").assert_exit_code(1).stderr.contains(name));
    }
}

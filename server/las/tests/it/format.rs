use crate::*;

#[test]
fn formatting_preserves_bom_and_line_endings() {
    let project = TestProject::new("\u{feff}p:-q. % why\r\n");
    assert_eq!(
        project.run_las("fmt --check task.las").assert_exit_code(1).stdout,
        "task.las is not formatted\n"
    );
    project.run_las("fmt task.las").assert_exit_code(0);
    assert_eq!(
        std::fs::read_to_string(project.path().join("task.las")).unwrap(),
        "\u{feff}p :- q. % why\r\n"
    );
    project.run_las("fmt --check task.las").assert_exit_code(0);
    assert_eq!(project.run_with_input("fmt -", "p:-q.").assert_exit_code(0).stdout, "p :- q.\n");
}

#[test]
fn formatting_preserves_encoding() {
    let latin1 =
        |text: &str| [b"% \xe9t\xe9 \xef\xbf\xbd\n", text.as_bytes(), b"% caf\xe9\n"].concat();
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [latin1 as fn(&str) -> Vec<u8>, utf16] {
        let project = TestProject::new("").with_file("task.las", encode("p:-q.\n"));
        project.run_las("fmt task.las").assert_exit_code(0);
        assert_eq!(std::fs::read(project.path().join("task.las")).unwrap(), encode("p :- q.\n"));
    }
}

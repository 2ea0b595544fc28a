//! Text from a task is escaped in output, and its predicate names never collide with internal ones.

use crate::*;

/// The predicates that `las` adds to a program, without their underscores.
const INTERNAL_PREDICATES: [&str; 20] = [
    "weak",
    "guard",
    "open",
    "hub",
    "never",
    "extends",
    "demand",
    "met",
    "objection",
    "fired",
    "differs",
    "possible",
    "target",
    "step",
    "fails",
    "wrong",
    "instance",
    "broken",
    "shown",
    "case",
];

/// Checks that each command prints the same tokens when the predicate `mine` is renamed to a
/// variant of each of the `INTERNAL_PREDICATES`.
#[track_caller]
fn check_renaming(task: &str, commands: &[&str]) {
    let collect_outputs = |name: &str| -> Vec<_> {
        let project = TestProject::new(&task.replace("mine", name)).with_file("h.lp", "");
        let get_output = |arguments: &&str| {
            let CommandOutput { exit_code: code, stdout, stderr } =
                project.run_las(&format!("{arguments} task.las"));
            assert!([0, 3].contains(&code), "{name}: {stdout}{stderr}");
            let mut tokens: Vec<_> =
                stdout.replace(name, "mine").split_whitespace().map(String::from).collect();
            tokens.sort();
            tokens
        };
        commands.iter().map(get_output).collect()
    };
    let expected = collect_outputs("mine");
    for (index, name) in INTERNAL_PREDICATES.into_iter().enumerate() {
        let others = [format!("__{name}"), format!("{name}_"), format!("{name}__")];
        let is_special = index >= INTERNAL_PREDICATES.len() - 3;
        for name in
            [format!("_{name}")].into_iter().chain(others.into_iter().filter(|_| is_special))
        {
            assert_eq!(collect_outputs(&name), expected, "{name}");
        }
    }
}

#[test]
fn any_name_may_be_learned_and_explained() {
    let task = "{ mine(0..1) }. mine(1, 1, 1) :- mine(1). :~ mine(0). [1@1]
        1 ~ mine :- #count { X : mine(X) } = 2.
        #pos(a, {mine, mine(1, 1, 1)}, {}). #pos(b@1, {mine}, {mine(0)}). #neg(c@1, {mine(2)}, {}).
        #pos(d, {}, {mine(0)}). #brave_ordering(d, a).";
    check_renaming(task, &["learn", "explain", "test --hypothesis=h.lp"]);
}

#[test]
fn any_name_may_be_used_in_a_bias() {
    let task = "#modeh(p). #modeb(q). #modeb(r).
        #bias(\"1 { mine(0..1) } 1. :- mine(0), body(q). :- mine(1), body(r).\").";
    check_renaming(task, &["space"]);
}

#[test]
fn any_name_may_be_part_of_a_configuration() {
    let task = "1 { mine(0..1) } 1. :~ mine(0). [1@1] #show note(X) : mine(X).";
    check_renaming(task, &["recommend --hypothesis=h.lp"]);
    check_renaming("{ mine(0) }. :- mine(0). :- not mine(0).", &["recommend --hypothesis=h.lp"]);
}

#[test]
fn control_characters_are_never_printed_in_messages() {
    let text = "\"\u{1b}[2J\u{9b}\"";
    let task = format!("{{ p({text}) }}. #pos({text}@1, {{q({text})}}, {{}}). #pos({{}}, {{}}).");
    let project = TestProject::new(&task)
        .with_file("bad.las", format!("p(X). % {text}"))
        .with_file("h.lp", format!(":~ p({text}). [-1@1]"))
        .with_file("t.csv", format!("{text},b\n1,x\n"));
    let commands = [
        "learn task.las",
        "learn task.las --json",
        "learn bad.las",
        "check bad.las",
        "explain task.las",
        "solve task.las --hypothesis h.lp",
        "recommend task.las --hypothesis h.lp",
        "import t.csv --target c",
    ];
    for arguments in commands {
        let run = project.run_las(arguments);
        let printed = run.stdout + &run.stderr;
        assert!(
            printed.contains("\\u001b") && !printed.contains(['\u{1b}', '\u{9b}']),
            "{printed}"
        );
    }
}

#[test]
fn plot_contains_no_task_text() {
    let format_example = |index| format!("#pos(\"<script>{index}\", {{p(\"<script>\")}}, {{}}).\n");
    let task = "1 ~ p(\"<script>\").".to_owned() + &(0..4).map(format_example).collect::<String>();
    let project = TestProject::new(&task);
    project.run_las("eval task.las --folds=2 --points=2 --plot=curve.svg").assert_exit_code(0);
    let plot = std::fs::read_to_string(project.path().join("curve.svg")).unwrap();
    assert!(plot.starts_with("<svg") && !plot.contains("script"), "{plot}");
}

//! Each limit of `docs/limits.md`, and input that could hang or crash a command.

use crate::*;

const SATISFIABLE_TASK: &str = "#modeh(h). #pos({h}, {}).";

#[track_caller]
fn assert_exit_and_message(
    project: &TestProject,
    commands: &[&str],
    expected_code: i32,
    expected_message: &str,
) {
    for command in commands {
        let CommandOutput { stdout, stderr, .. } =
            project.run_las(&format!("{command} task.las")).assert_exit_code(expected_code);
        assert!(
            stdout.contains(expected_message) || stderr.contains(expected_message),
            "{stdout}{stderr}"
        );
    }
}

#[test]
fn file_size_is_limited() {
    let project = TestProject::new(&"p.\n".repeat(2000));
    let file = std::fs::File::options().write(true).open(project.path().join("task.las"));
    file.unwrap().set_len((128 << 20) + 1).unwrap();
    assert_exit_and_message(&project, &["check", "learn", "fmt", "import --target=a"], 2, "128 MB");
}

#[test]
fn nesting_depth_is_limited() {
    let nested =
        |depth| format!("p({}a{}). {SATISFIABLE_TASK}", "f(".repeat(depth), ")".repeat(depth));
    assert_exit_and_message(
        &TestProject::new(&nested(20_000)),
        &["check", "learn"],
        1,
        "500 levels",
    );
    for command in ["check", "learn", "fmt", "explain"] {
        TestProject::new(&nested(490)).run_las(&format!("{command} task.las")).assert_exit_code(0);
    }
}

#[test]
fn deep_and_cyclic_includes_are_rejected() {
    let build_chain = |length: usize, last: &str| {
        let format_include = |number: usize| format!("#include \"{number}.lp\".");
        let project = TestProject::new(&format_include(2)).with_file(&format!("{length}.lp"), last);
        (2..length).fold(project, |project, index| {
            project.with_file(&format!("{index}.lp"), format_include(index + 1))
        })
    };
    build_chain(64, SATISFIABLE_TASK).run_las("learn task.las").assert_exit_code(0);
    build_chain(64, SATISFIABLE_TASK).run_las("check task.las").assert_exit_code(0);
    for length in [65, 3000] {
        assert_exit_and_message(
            &build_chain(length, SATISFIABLE_TASK),
            &["check", "learn"],
            1,
            "64 levels",
        );
    }
    assert_exit_and_message(
        &build_chain(3, "#include \"task.las\"."),
        &["check", "learn"],
        1,
        "includes itself",
    );
}

#[cfg(unix)]
#[test]
fn glob_does_not_follow_symlink_cycles() {
    let project = TestProject::new("%! with: **/*.lp\n").with_file("a/b/c.lp", SATISFIABLE_TASK);
    for name in ["a/up", "a/up_again"] {
        std::os::unix::fs::symlink("..", project.path().join(name)).unwrap();
    }
    assert_eq!(
        project.run_las("learn task.las --json").assert_exit_code(0).parse_json()["rules"][0]["file"],
        "a/b/c.lp"
    );
}

#[test]
fn glob_directory_count_is_limited() {
    // Each `**` searches again below every directory that the previous one matched.
    let project =
        TestProject::new("%! with: **/**/**/**/**/**/x").with_file(&("a/".repeat(14) + "y"), "");
    assert_exit_and_message(&project, &["check", "learn"], 1, "10000 directories");
}

#[test]
fn excessive_expansions_are_rejected() {
    let cases = [
        ("#pos({p(1..2147483647)}, {}).", "10000 atoms"),
        ("#constant(t, 1..2147483647). #modeb(p(const(t))).", "2000000 constants"),
        ("#modeb(p(1..2000, 1..2000)).", "2000000 distinct atoms"),
        ("#const a = f(a). p(a).", "depends on itself"),
        ("p(2147483648).", "2147483647"),
    ];
    for (text, cause) in cases {
        assert_exit_and_message(
            &TestProject::new(&format!("{text} {SATISFIABLE_TASK}")),
            &["learn"],
            1,
            cause,
        );
    }
}

#[test]
fn predicate_variable_expansion_is_limited() {
    let facts: String = (0..50).map(|number| format!("p{number}(a). ")).collect();
    let project = TestProject::new(&format!("{facts} h :- P(a), Q(a), R(a). {SATISFIABLE_TASK}"));
    assert_exit_and_message(&project, &["check", "learn"], 1, "100000 rules");
}

#[test]
fn space_size_is_limited_when_bias_needs_solver() {
    let space = "#constant(c, 1..200). #modeb(p(const(c))). #bias(\"{ x }. :- x, body(p(1)).\").";
    assert_exit_and_message(
        &TestProject::new(&format!("{space} {SATISFIABLE_TASK}")),
        &["space"],
        1,
        "1000000 rules",
    );
}

#[test]
fn memory_limit_stops_grounding() {
    for text in ["n(0). n(s(X,Y)) :- n(X), n(Y).", "n(1..2147483647)."] {
        let project = TestProject::new(&format!("{text} {SATISFIABLE_TASK}"));
        assert_exit_and_message(&project, &["learn --memory-limit 100"], 4, "100 MB");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn address_space_limit_suffices_or_is_reported() {
    let run_with_limit = |threads: &str| {
        let script = format!("ulimit -v 2000000; exec \"$0\" learn task.las --threads={threads}");
        let project = TestProject::new(PETS_TASK);
        CommandOutput::from_child(
            project.build_command("sh", &["-c", &script, LAS]).spawn().unwrap(),
        )
    };
    run_with_limit("2").assert_exit_code(0);
    assert!(run_with_limit("100").assert_exit_code(4).stderr.contains("fewer `--threads`"));
}

#[test]
fn contradictory_comparisons_are_false() {
    let bodies = [
        "q(X), q(Y), 0 < X, X < Y, Y < X",
        "q(X), q(Y), X < 9, X < Y < X",
        "q(X), q(Y), 0 < X, X = Y+1, Y = X",
        "q(X), q(Y), q(Z), 0 < X, not X >= Y, Y < Z, Z < X",
        "#count { X : q(X), q(Y), 0 < X, X < Y, Y < X } > 0",
    ];
    let rules: String = bodies.iter().map(|body| format!("h :- {body}.\n")).collect();
    let project = TestProject::new(&format!("{{ q(1..3) }}. {rules} {SATISFIABLE_TASK}"));
    assert_eq!(
        project.run_las("learn task.las --json --timeout=60").assert_exit_code(0).parse_json()["score"],
        1
    );
}

#[test]
fn large_number_comparisons_preserve_answer_sets() {
    let bodies = [
        "q(X), -2147483647 < X < 2147483647",
        "q(X), q(Y), 0 < X < 2000000000, 0 < Y < 2000000000, X+Y > 1",
        "q(X), q(Y), 0 < X < 10**6, 0 < Y < 10**6, 10000*X + 10000*Y > 5",
        "q(X), q(Y), 0 < Z < 3, 0 < X < 2000000000, 0 < Y < 2000000000, X+Y > Z",
        "q(X), not X <= -2147483648",
        "q(Y), 0 < Z < 4, Z+Y > Y, -3*Y <= Y, Z+Y < 700000000",
        "X = 1..1000000, Y = 1..1000000, X < Y, X+Y < 10",
        "q(X), q(Y), X = 1..2000000000, Y = 1..2000000000, Z = X+Y",
    ];
    for body in bodies {
        let project = TestProject::new(&format!("{{ q(1..3) }}. p :- {body}. #pos({{p}}, {{}})."));
        project.run_las("learn task.las").assert_exit_code(0);
    }
}

#[test]
fn comparisons_are_sound_in_bias_head_and_show() {
    let body = "q(X), q(Y), 0 < X < 2000000000, 0 < Y < 2000000000, X+Y > 1";
    let biased =
        format!("#bias(\"1 {{ q(1..2) }} 1. p :- {body}. :- not p.\"). {SATISFIABLE_TASK}");
    TestProject::new(&biased).run_las("learn task.las").assert_exit_code(0);

    let named = format!("#bias(\"#const n = 2000000000.\"). {}", biased.replace("2000000000", "n"));
    TestProject::new(&named).run_las("learn task.las").assert_exit_code(0);
    assert_exit_and_message(
        &TestProject::new(&named.replace("1..2", "-n..n")),
        &["learn"],
        1,
        "overflow",
    );

    let head = "X+Y < 2 :- q(X), q(Y), 0 < X < 2000000000, 0 < Y < 2000000000.";
    TestProject::new(&format!("q(1). {head} {SATISFIABLE_TASK}"))
        .run_las("learn task.las")
        .assert_exit_code(3);

    let project = TestProject::new(&format!("q(1). #show seen : {body}.")).with_file("h.lp", "");
    assert!(
        project
            .run_las("solve task.las --hypothesis h.lp")
            .assert_exit_code(0)
            .stdout
            .contains("seen")
    );
}

#[test]
fn static_overflow_is_reported_with_location() {
    let statements = [
        "p :- q(X), 0 < X < 2000000000, X <= Y <= 2*X.",
        "p :- #count { Y : 0 < X < 2000000000, X <= Y <= 2*X } > 0.",
        "p :- q(X), X = -2000000000..2000000000.",
        "p(0..-2147483648).",
        "p(0..least).",
        "p(0..2**31).",
        "p(0..(3; least)).",
        "p :- q(X), 0 < X < (9; 2000000000), X <= Y <= 2*X.",
        "p :- q(X), 0 < X < 2**32 + 2000000000, X <= Y <= 2*X.",
        "p(2147483645..2147483647).",
        "p(X) :- 2147483645 <= X <= 2147483647.",
        "p(-2147483648 / -1).",
        "p(least \\ (1-2)).",
        "#pos({p(least / -1)}, {}).",
        "#pos({}, {}, { p(0..least). }).",
        "1 ~ p(0..least).",
        "#bias(\"p(0..-2147483648).\").",
    ];
    for statement in statements {
        let project =
            TestProject::new(&format!("#const least = -2147483647-1. q(1).\n{statement}"));
        for cause in ["overflow", "task.las:2:"] {
            assert_exit_and_message(&project, &["check", "learn"], 1, cause);
        }
    }
    let valid_statements =
        "p(-2147483648..-2147483646). p(-2147483648 / 2). p(X) :- 1999999998 < X < 2000000000.
        q(3). p(X) :- q(X), X = 0..2147483647.";
    TestProject::new(&format!("{valid_statements} {SATISFIABLE_TASK}"))
        .run_las("learn task.las")
        .assert_exit_code(0);
}

/// Other architectures do not trap on division overflow.
#[cfg(target_arch = "x86_64")]
#[test]
fn overflow_during_grounding_is_reported() {
    let text = format!("q(X/Y) :- X = -2147483648, Y = -1. :- q(0). {{ r }}. {SATISFIABLE_TASK}");
    assert_exit_and_message(&TestProject::new(&text), &["learn"], 4, "arithmetic that overflows");
}

#[test]
fn constant_value_size_is_limited_but_chain_length_is_not() {
    let build_chain = |length: usize, value: fn(usize) -> String| {
        let links: String =
            (0..length).map(|index| format!("#const c{index} = {}.\n", value(index + 1))).collect();
        TestProject::new(&format!("{links} #const c{length} = 7. p(c0). #pos({{p(7)}}, {{}})."))
    };
    build_chain(20_000, |next| format!("c{next}")).run_las("learn task.las").assert_exit_code(0);
    assert_exit_and_message(
        &build_chain(60, |next| format!("f(c{next}, c{next})")),
        &["learn"],
        1,
        "500 parts",
    );
}

#[test]
fn scores_do_not_overflow() {
    let format_pair = |index| {
        format!("#pos(a{index}@2147483647, {{h}}, {{}}). #pos(b{index}@2147483647, {{}}, {{h}}).")
    };
    let project =
        TestProject::new(&format!("#modeh(h). {}", (0..5).map(format_pair).collect::<String>()));
    assert_eq!(
        project.run_las("learn task.las --json").parse_json()["score"],
        5 * i64::from(i32::MAX)
    );

    let high_cost_task = "#modeh(h). #modeb(a). #modeb(b).
        #pos(x, {h}, {}, {a. b.}). #pos(y, {}, {h}, {a.}). #pos(z, {}, {h}, {b.}).
        #bias(\"penalty(2147483647, X) :- in_body(X). penalty(9, head) :- in_head(X).\").";
    let report = TestProject::new(high_cost_task).run_las("learn task.las --json").parse_json();
    assert_eq!(report["score"], 2 * i64::from(i32::MAX) + 9);
    assert_eq!(report["rules"][0]["cost"], report["score"]);
}

#[test]
fn check_terminates_with_long_name_and_many_ranges() {
    let (name, ranges) = ("a".repeat(500_000), "#pos({p(1..99, 1..99)}, {}).".repeat(2000));
    TestProject::new(&format!("{name}x. h :- {name}y. {ranges}"))
        .run_las("check task.las")
        .assert_exit_code(0);
}

#[test]
fn check_stops_counting_with_nonterminating_bias() {
    let project = TestProject::new(&format!(
        "#bias(\"n(0). n(X+1) :- n(X). :- n(-1).\"). {SATISFIABLE_TASK}"
    ));
    assert_exit_and_message(&project, &["check --timeout=2"], 0, "could not be counted");
}

#[test]
fn broken_pipe_exits_without_error() {
    let project = TestProject::new(PETS_TASK).with_file("t.csv", "a,b\n1,x\n2,y\n");
    let commands =
        ["check", "space", "space --json", "learn", "explain", "eval --folds=2", "ilasp"];
    for arguments in commands.map(|it| format!("{it} task.las")) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.build_command(LAS, &arguments.split(' ').collect::<Vec<_>>());
        assert_eq!(
            CommandOutput::from_child(command.stdout(writer).spawn().unwrap())
                .assert_exit_code(0)
                .stderr,
            "",
            "{arguments}"
        );
    }
}

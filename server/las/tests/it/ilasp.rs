use expect_test::expect;

use crate::*;

#[test]
fn output_format_matches_ilasp() {
    let run = TestProject::new(PETS_TASK)
        .run_las("ilasp --version=4 --restarts -ml=2 task.las")
        .assert_exit_code(0);
    let without_times = run.stdout.lines().map(|line| match line.split_once(": ") {
        Some((label, time)) if time.trim_end_matches('s').parse::<f64>().is_ok() => {
            format!("{label}:\n")
        }
        _ => format!("{line}\n"),
    });
    expect![[r#"
        barks(V1) :- pet(V1); not cat(V1).

        %%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%
        %% Pre-processing                          :
        %% Hypothesis Space Generation             :
        %% Conflict analysis                       :
        %% Counterexample search                   :
        %%   - CDOEs                               :
        %%   - CDPIs                               :
        %% Hypothesis Search                       :
        %% Total                                   :
        %%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%%
    "#]]
    .assert_eq(&without_times.collect::<String>());
}

#[test]
fn rule_syntax_matches_ilasp() {
    let task = "#modeha(a). #modeha(b). #minhl(2). #modeo(1, w(var(n)), (positive)). #weight(n). #maxp(1).
        #bias(':- lb(0). :- lb(2). :- ub(2).'). 2 ~ :- p, not q. 2 ~ p ; q. 3 ~ 0 { p : q, r } 1 :- s.";
    expect![[r#"
        2 ~  :- p; not q.
        2 ~ p; q.
        3 ~ 0 {p : q, r } 1 :- s.
        1 ~ :~ w(V1).[V1@1, V1]
        1 ~ :~ w(V1).[-V1@1, V1]
        4 ~ 1 {a;b } 1.
    "#]]
    .assert_eq(&TestProject::new(task).run_las("ilasp -s task.las").assert_exit_code(0).stdout);
}

#[test]
fn exit_codes_match_ilasp() {
    let project = TestProject::new("#pos({q}, {}).").with_file("bad.las", "p(");
    assert_eq!(
        project.run_las("ilasp --version=2i -q task.las").assert_exit_code(0).stdout,
        "UNSATISFIABLE\n"
    );
    assert!(
        project
            .run_las("ilasp --help")
            .assert_exit_code(1)
            .stdout
            .starts_with("Unknown option: \"--help\".\n")
    );
    project.run_las("ilasp --version=4 bad.las").assert_exit_code(1);
    project.run_las("ilasp --version=4 missing.las").assert_exit_code(1);
}

#[cfg(unix)]
#[test]
fn binary_named_ilasp_runs_ilasp_command() {
    let project = TestProject::new(PETS_TASK);
    std::os::unix::fs::symlink(LAS, project.path().join("ILASP")).unwrap();
    let mut command =
        project.build_command(project.path().join("ILASP"), &["--version=4", "-q", "task.las"]);
    assert_eq!(
        CommandOutput::from_child(command.spawn().unwrap()).assert_exit_code(0).stdout,
        "barks(V1) :- pet(V1); not cat(V1).\n\n"
    );
}

/// Automata learners list the space, insert it into the task, and exclude hypotheses by rule index.
#[test]
fn listed_space_round_trips_and_supports_inject() {
    let traces = "at(0, s0). at(T+1, Y) :- at(T, X), read(T, C), edge(X, C, Y).
        accept :- at(T, s2), length(T).
        #pos({accept}, {}, { read(0, a). read(1, b). length(2). }).\n";
    let modes = "#modeh(edge(const(state), const(letter), const(state))).
        #constant(state, s0). #constant(state, s1). #constant(state, s2).
        #constant(letter, a). #constant(letter, b).";
    let space = TestProject::new(modes).run_las("ilasp -s task.las").assert_exit_code(0).stdout;
    let find_rule_index = |rule: &str| space.lines().position(|line| line.ends_with(rule)).unwrap();
    let loops = ["edge(s0,a,s0).", "edge(s2,b,s2)."];
    let inject =
        loops.map(|rule| format!("#inject(\":- active({}).\").\n", find_rule_index(rule))).concat();
    let learned =
        TestProject::new(&format!("{traces}{space}{inject}")).run_las("ilasp -q task.las");
    let mut rules: Vec<_> = learned.stdout.split_whitespace().collect();
    rules.sort_unstable();
    assert_eq!(rules, ["edge(s0,a,s1).", "edge(s1,b,s2)."]);
}

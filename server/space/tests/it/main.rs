mod bias;
mod canonical;
mod counting;
mod listing;
mod membership;
mod naive;
mod properties;

use std::ops::ControlFlow;

use las_space::{Candidate, Space};
use las_syntax::Rule;
use las_task::Task;

fn parse_task(text: &str) -> Task {
    las_task::from_text(text).unwrap_or_else(|errors| panic!("{text}\n{errors:?}"))
}

fn build_space(text: &str) -> Space {
    Space::new(&parse_task(text)).unwrap_or_else(|error| panic!("{text}\n{error}"))
}

fn parse_rule(text: &str) -> Rule {
    las_syntax::parse_rules(text).unwrap_or_else(|error| panic!("{text}\n{error:?}")).remove(0)
}

fn list_rules(space: &Space) -> Vec<Candidate> {
    let mut rules = Vec::new();
    let flow = space.enumerate_rules(|candidate| {
        rules.push(candidate);
        ControlFlow::Continue(())
    });
    assert!(flow.is_continue());
    rules
}

fn format_candidate(candidate: &Candidate) -> String {
    format!("{} ~ {}\n", candidate.cost, candidate.rule)
}

/// Compares the listed space of a task with a snapshot.
fn check_space(text: &str, expected: expect_test::Expect) {
    expected.assert_eq(
        &list_rules(&build_space(text)).iter().map(format_candidate).collect::<String>(),
    );
}

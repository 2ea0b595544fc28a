use fastrand::Rng;
use las_space::{CountEffort, Membership, Space};

use super::relations::Relation;
use super::{features, hamilton, journeys, sample_noise_flags};

fn build_space(text: &str) -> Space {
    Space::new(&las_task::from_text(text).unwrap()).unwrap()
}

/// The cost of a hypothesis, which must be in the task's space.
fn compute_cost(task: &str, hypothesis: &str) -> i64 {
    let space = build_space(task);
    let rules = las_syntax::parse_rules(hypothesis).unwrap();
    let costs = rules.iter().map(|rule| match space.check_membership(rule) {
        Membership::In(candidate) => i64::from(candidate.cost),
        Membership::Out(violations) => panic!("{rule}: {violations:?}"),
    });
    costs.sum()
}

#[test]
fn noise_percentage_is_exact() {
    let flags = sample_noise_flags(&mut Rng::with_seed(1), 60, 20);
    assert_eq!(flags.iter().filter(|is_mislabeled| **is_mislabeled).count(), 12);
}

#[test]
fn hamilton_space_contains_planted_hypothesis() {
    let planted = hamilton::generate_task(&mut Rng::with_seed(1), 20, 10);
    let hypothesis = "0 { in(X,Y) } 1 :- edge(X,Y).
        reach(X) :- in(1,X). reach(Y) :- reach(X), in(X,Y).
        :- node(X), not reach(X). :- in(X,Y), in(X,Z), Y != Z.";
    assert_eq!(compute_cost(&planted.text, hypothesis) + 2, planted.score);
}

#[test]
fn journey_space_contains_each_cost_criterion() {
    let rng = &mut Rng::with_seed(1);
    let task = journeys::Preferences::new(rng).generate_task(rng, 5, 20);
    let hypothesis = ":~ mode(L,cycle). [1@1, L]  :~ mode(L,bus), distance(L,D). [D@2, L, D]
        :~ mode(L,walk), crime(L,C), C > 4. [1@3, L, C]";
    assert_eq!(compute_cost(&task, hypothesis), 6);
}

#[test]
fn each_relation_can_be_defined_in_its_space() {
    let definitions = [
        ("target(X,Y) :- succ(Y,X).", 2),
        ("target(X,Y) :- succ(X,Y). target(X,Y) :- succ(X,Z), target(Z,Y).", 5),
        ("target(X,L) :- value(L,X). target(X,L) :- next(L,M), target(X,M).", 5),
        ("target(X,Y) :- father(Y,X), father(X,Z). target(X,Y) :- father(Y,X), brother(X,Z).", 6),
        ("target(X,Y) :- edge(X,Y). target(X,Y) :- edge(X,Z), target(Z,Y).", 5),
        ("target(X,Y) :- edge(X,Y). target(X,Y) :- edge(Y,X).", 4),
    ];
    for ((relation, name), (definition, expected)) in Relation::ALL.into_iter().zip(definitions) {
        assert_eq!(
            compute_cost(&relation.generate_task(&mut Rng::with_seed(1), 0), definition),
            expected,
            "{name}"
        );
    }
}

#[test]
fn large_space_task_has_a_million_rules() {
    let count = build_space(&features::generate_large_space_task(&mut Rng::with_seed(1)).text)
        .count_rules(CountEffort::Thorough);
    assert_eq!((count.rule_count, count.is_exact), (1_091_059, true));
}

//! Noisy tasks with chained rules, too large for brute force.

use std::sync::Mutex;

use fastrand::Rng;
use itertools::Itertools;
use las_learn::{CancellationToken, Event, Method, Status};
use rayon::prelude::*;

use crate::framework::assert_reported_coverage;
use crate::random::TaskGenerator;
use crate::{definition, get_score, learn_task, list_seeds, parse_task};

const MODES: &str = "#modeha(in(var(node), var(node))). #modeh(used(var(node))). #maxhl(1).
    #modeb(1, edge(var(node), var(node)), (positive)). #modeb(1, node(var(node)), (positive)).
    #modeb(2, in(var(node), var(node)), (positive)). #modeb(1, used(var(node))).
    #modeb(1, var(node) != var(node), (positive, symmetric, anti_reflexive)).\n";
/// The cost of a choice rule for edges, a rule for `used`, and constraints on unused nodes and on
/// branching.
const CYCLE_COVER_COST: u64 = 3 + 2 + 2 + 3;

/// Generates graphs labeled by whether they have a vertex-disjoint cycle cover. Every twentieth
/// label is flipped.
pub fn generate_cycle_cover_examples(rng: &mut Rng, count: usize) -> Vec<String> {
    let generate_example = |index: usize| loop {
        let node_count = rng.usize(2..=4);
        let edges =
            (1..=node_count).cartesian_product(1..=node_count).filter(|_| rng.bool()).collect_vec();
        let is_cover = |next: Vec<usize>| (1..).zip(next).all(|edge| edges.contains(&edge));
        let is_covered = (1..=node_count).permutations(node_count).any(is_cover);
        if is_covered == index.is_multiple_of(2) {
            let label = if is_covered != (index % 20 == 19) { "pos" } else { "neg" };
            let edges = edges.iter().map(|(from, to)| format!("edge({from},{to}).")).join(" ");
            break format!(
                "#{label}(g{index}@1, {{}}, {{}}, {{node(1..{node_count}). {edges}}}).\n"
            );
        }
    };
    (0..count).map(generate_example).collect()
}

#[test]
fn four_rules_that_are_useless_alone_are_found_among_thousands() {
    // Each seed occupies a thread of the pool, which must not starve the local search.
    list_seeds(4).into_par_iter().for_each(|seed| {
        let text = MODES.to_owned()
            + &generate_cycle_cover_examples(&mut Rng::with_seed(seed), 160).concat();
        let (mut task, planted_score, cancel) =
            (parse_task(&text), CYCLE_COVER_COST + 8, CancellationToken::default());
        // A proof would take too long, so the timeout ends a failing run.
        task.options.timeout = Some(std::time::Duration::from_secs(300));
        let stop_at_planted = |event| match event {
            Event::Improved(found) if found.score() <= planted_score => cancel.cancel(),
            _ => {}
        };
        let outcome =
            las_learn::learn(&task, Default::default(), &cancel, &stop_at_planted).unwrap();
        assert!(get_score(&outcome).is_some_and(|score| score <= planted_score), "seed {seed}");
        assert_eq!(
            (outcome.status, &outcome.methods[..]),
            (Status::Stopped, &[Method::Repair][..])
        );
        assert_reported_coverage(&task, &outcome, &text);
    });
}

/// Formats the cycle-cover task with a listed space that is small enough for a proof.
pub fn format_listed_task(examples: &[String]) -> String {
    let bodies = ["edge(X,Y)", "edge(Y,X)", "in(X,Y)", "in(Y,X)", "in(X,X)", "edge(X,X)"];
    let used = bodies.iter().map(|body| format!("2 ~ used(X) :- {body}.\n"));
    let pairs = ["in(X,Y), in(X,Z), Y != Z", "in(Y,X), in(Z,X), Y != Z", "in(X,Y), in(Y,X)"];
    let constraints = bodies.iter().chain(&pairs).map(|body| format!("3 ~ :- {body}.\n"));
    let rest = "2 ~ :- node(X), not used(X). 3 ~ 0 {in(X,Y)} 1 :- edge(X,Y).
        2 ~ 1 {in(X,Y)} 1 :- edge(X,Y). 3 ~ used(X) :- in(Y,X), X != Y.\n";
    used.chain(constraints).join("") + rest + &examples.concat()
}

#[test]
fn parallel_local_search_does_not_depend_on_the_thread_count() {
    let pools = [1, 3].map(|thread_count| {
        rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap()
    });
    for seed in list_seeds(4) {
        let task = parse_task(&format_listed_task(&generate_cycle_cover_examples(
            &mut Rng::with_seed(seed),
            200,
        )));
        let [one, three] = pools.each_ref().map(|pool| {
            let found = pool.install(|| learn_task(&task, None)).hypotheses.remove(0);
            assert!(found.score() <= CYCLE_COVER_COST + 10, "seed {seed}");
            found.rules.iter().map(|rule| rule.rule.to_string()).collect_vec()
        });
        assert_eq!(one, three, "seed {seed}");
    }
}

#[test]
fn contradictory_examples_raise_the_bound_for_remaining_rules() {
    // `q` requires a rule of cost 2, which is generated after a full layer of cheaper rules.
    let cheap: String = (0..400).map(|index| format!("1 ~ p({index}).\n")).collect();
    let text = format!(
        "{cheap} 2 ~ q :- p(7). #pos(a@9, {{r}}, {{}}). #neg(b@5, {{r}}, {{}}). r :- p(0).
         #pos(c@PENALTY, {{q}}, {{}})."
    );
    for (penalty, min_score) in [("2", 1 + 5 + 2), ("3", 1 + 5 + 3), ("4", 1 + 5 + 3)] {
        let (task, bounds) =
            (parse_task(&text.replace("PENALTY", penalty)), Mutex::new(Vec::new()));
        let record_bound = |event| {
            if let Event::LowerBound(bound) = event {
                bounds.lock().unwrap().push(bound);
            }
        };
        let outcome = las_learn::learn(
            &task,
            Default::default(),
            &CancellationToken::default(),
            &record_bound,
        )
        .unwrap();
        assert_eq!((outcome.status, get_score(&outcome)), (Status::Optimal, Some(min_score)));
        let bounds = bounds.into_inner().unwrap();
        assert!(bounds.iter().all(|bound| *bound <= min_score) && bounds[0] >= 5, "{bounds:?}");
    }
}

#[test]
fn generating_rules_in_cost_layers_gives_the_minimum_score() {
    // These rules fill the first layer, so that a task's more expensive rules are in a second
    // layer.
    let padding_rules: String = (0..400).map(|index| format!("1 ~ :- never({index}).\n")).collect();
    let contradictory_examples = "#pos(yes@3, {}, {}, {twin.}). #neg(no@2, {}, {}, {twin.}).";
    list_seeds(80).into_par_iter().for_each(|seed| {
        let text = TaskGenerator::new(seed).generate_task() + contradictory_examples;
        let min_score = definition::compute_min_score(&parse_task(&text));
        let layered = parse_task(&format!("{text}{padding_rules}"));
        for method in [Method::Repair, Method::General] {
            assert_eq!(
                get_score(&learn_task(&layered, Some(method))),
                min_score,
                "seed {seed}:\n{text}"
            );
        }
    });
}

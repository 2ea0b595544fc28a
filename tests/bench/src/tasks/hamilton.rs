//! Graphs of up to four nodes, half of them Hamiltonian.

use fastrand::Rng;
use itertools::Itertools;

use super::{PlantedTask, TestSet, count_mislabeled, sample_noise_flags};

const BIAS: &str = r#"#modeha(in(var(node), var(node))).
#modeh(reach(var(node))).
#modeb(1, edge(var(node), var(node)), (positive, anti_reflexive)).
#modeb(1, in(1, var(node)), (positive)).
#modeb(2, in(var(node), var(node)), (positive, anti_reflexive)).
#modeb(1, node(var(node)), (positive)).
#modeb(1, reach(var(node))).
#modeb(1, var(node) != var(node)).
#maxhl(1).
#bias("
  :- choice_rule, not body(edge(_,_)).
  :- body(edge(_,_)), not choice_rule.
  :- choice_rule, #count { B : body(B) } > 1.
  :- normal_rule, #count { B : body(B) } > 2.
  :- body(bin_exp(_,_,_)), not constraint.
  :- body(node(X)), not body(naf(reach(X))).
  :- body(naf(reach(X))), not body(node(X)).
").
"#;

/// The costs of a choice of edges, two rules for `reach`, and constraints on unreachable nodes and
/// on out-degree.
const TARGET_COST: usize = 3 + 2 + 3 + 2 + 3;

pub fn generate_task(rng: &mut Rng, graph_count: usize, noise_percent: usize) -> PlantedTask {
    let text = BIAS.to_string() + &generate_examples(rng, graph_count, noise_percent);
    PlantedTask { text, score: (TARGET_COST + count_mislabeled(graph_count, noise_percent)) as i64 }
}

pub fn generate_test_set(rng: &mut Rng, graph_count: usize) -> TestSet {
    TestSet { text: generate_examples(rng, graph_count, 0), weight: graph_count as i64 }
}

fn generate_examples(rng: &mut Rng, graph_count: usize, noise_percent: usize) -> String {
    let labels = sample_noise_flags(rng, graph_count, noise_percent).into_iter().enumerate();
    let lines = labels.map(|(index, is_mislabeled)| {
        let is_hamiltonian = index % 2 == 0;
        let directive = if is_hamiltonian != is_mislabeled { "#pos" } else { "#neg" };
        format!(
            "{directive}(g{index}@1, {{}}, {{}}, {{ {} }}).\n",
            generate_graph(rng, is_hamiltonian)
        )
    });
    lines.collect()
}

fn generate_graph(rng: &mut Rng, is_hamiltonian: bool) -> String {
    loop {
        let node_count = rng.usize(1..=4);
        let pairs = (1..=node_count).cartesian_product(1..=node_count);
        let edges = pairs.filter(|_| rng.bool()).collect_vec();
        let is_cycle = |order: Vec<usize>| {
            order.into_iter().circular_tuple_windows().all(|edge| edges.contains(&edge))
        };
        if (1..=node_count).permutations(node_count).any(is_cycle) == is_hamiltonian {
            let edges = edges.iter().map(|(from, to)| format!(" edge({from},{to}).")).join("");
            return format!("node(1..{node_count}).{edges}");
        }
    }
}

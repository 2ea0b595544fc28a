//! A brute-force implementation of coverage that enumerates every answer set. It shares no code
//! with the learner.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;

use las_clingo::{CancellationToken, Control};
use las_learn::ExampleIndex;
use las_task::{Comparand, Polarity, Quantifier, Task};

/// The tasks evaluated here use only these priority levels.
const LEVELS: [i32; 4] = [3, 2, 1, 0];

pub struct AnswerSet {
    pub atoms: BTreeSet<String>,
    pub costs: Vec<i64>,
}

pub fn enumerate_answer_sets(program: &str) -> Vec<AnswerSet> {
    let levels: String = LEVELS.iter().map(|level| format!(":~ . [0@{level},level]")).collect();
    let mut control =
        Control::from_program(&["--models=0", "--opt-mode=enum"], &format!("{program}\n{levels}"))
            .unwrap();
    let mut found = Vec::new();
    let result = control.for_each_model(&CancellationToken::default(), &[], |model| {
        found.push(AnswerSet {
            atoms: model.list_atoms().iter().map(ToString::to_string).collect(),
            costs: model.get_costs(),
        });
        ControlFlow::Continue(())
    });
    result.unwrap();
    found
}

pub fn list_uncovered_examples(task: &Task, hypothesis: &str) -> Vec<ExampleIndex> {
    let background: String =
        task.background.iter().map(|rule| format!("{}\n", rule.value)).collect();
    let format_context = |example: usize| {
        task.examples[example].context.iter().map(|rule| format!("{rule}\n")).collect::<String>()
    };
    let mut by_context = HashMap::new();
    for context in (0..task.examples.len()).map(format_context) {
        by_context.entry(context).or_insert_with_key(|context| {
            enumerate_answer_sets(&format!("{background}{context}{hypothesis}"))
        });
    }
    let list_extension_costs = |index: usize| {
        let example = &task.examples[index];
        let extends = |set: &&AnswerSet| {
            let has_atom = |atom: &las_syntax::Term| match atom.to_string().strip_suffix("(_)") {
                Some(name) => set.atoms.iter().any(|it| it.starts_with(&format!("{name}("))),
                None => set.atoms.contains(&atom.to_string()),
            };
            example.inclusions.iter().all(has_atom) && !example.exclusions.iter().any(has_atom)
        };
        by_context[&format_context(index)]
            .iter()
            .filter(extends)
            .map(|set| set.costs.clone())
            .collect::<BTreeSet<_>>()
    };
    let examples =
        task.examples.iter().enumerate().filter(|(index, example)| match example.polarity {
            Polarity::Positive => list_extension_costs(*index).is_empty(),
            Polarity::Negative => !list_extension_costs(*index).is_empty(),
            Polarity::Best => {
                let min_costs =
                    by_context[&format_context(*index)].iter().map(|set| &set.costs).min();
                !min_costs.is_some_and(|min_costs| list_extension_costs(*index).contains(min_costs))
            }
        });
    let orderings = task.orderings.iter().enumerate().filter(|(_, ordering)| {
        let right = match &ordering.right {
            Comparand::Example(index) => list_extension_costs(*index),
            Comparand::Costs(costs) => [LEVELS
                .map(|level| costs.iter().filter(|it| it.0 == level).map(|it| it.1).sum())
                .to_vec()]
            .into(),
        };
        let left = list_extension_costs(ordering.left);
        let mut pairs = left.iter().flat_map(|left| {
            right.iter().map(|right| ordering.relation.is_satisfied_by(left.cmp(right)))
        });
        match ordering.quantifier {
            Quantifier::Brave => !pairs.any(|holds| holds),
            Quantifier::Cautious => !pairs.all(|holds| holds),
        }
    });
    let examples = examples.map(|(index, _)| ExampleIndex::Example(index));
    examples.chain(orderings.map(|(index, _)| ExampleIndex::Ordering(index))).collect()
}

/// Returns the score and bit mask of each subset of the listed rules that covers the hard examples.
pub fn compute_all_scores(task: &Task) -> Vec<(u64, u32)> {
    let listed = &task.bias.listed;
    let compute_score = |subset: u32| {
        let rules = || {
            listed
                .iter()
                .enumerate()
                .filter(move |(index, _)| subset >> index & 1 == 1)
                .map(|(_, rule)| rule)
        };
        let cost: u32 = rules().map(|rule| rule.cost).sum();
        if task.bias.max_cost.as_ref().is_some_and(|limit| cost > limit.value) {
            return None;
        }
        let text: String = rules().map(|rule| format!("{}\n", rule.rule)).collect();
        let penalty: u32 = list_uncovered_examples(task, &text)
            .iter()
            .map(|example_index| example_index.penalty(task))
            .sum::<Option<_>>()?;
        Some((u64::from(cost + penalty), subset))
    };
    let mut scores: Vec<_> = (0..1 << listed.len()).filter_map(compute_score).collect();
    scores.sort_unstable();
    scores
}

/// Returns the minimum score, by brute force over a listed space.
pub fn compute_min_score(task: &Task) -> Option<u64> {
    compute_all_scores(task).first().map(|(score, _)| *score)
}

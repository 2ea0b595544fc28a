//! Checks each claim of an explanation by editing the task's text and learning it from scratch.

use las_explain::{ExplainedProgram, LearningAttempt};
use las_learn::IncrementalLearner;
use las_learn::{CancellationToken, ExampleIndex, Status, evaluate_hypothesis};

use crate::random::TaskGenerator;
use crate::*;

fn generate_tasks(count: u64) -> impl Iterator<Item = String> {
    (0..count).map(|seed| TaskGenerator::new(seed).generate_task().join("\n"))
}

/// Returns whether some hypothesis covers `required`, when every other example has a penalty.
fn can_cover(task: &Task, required: &[ExampleIndex]) -> bool {
    let mut task = task.clone();
    for example_index in las_explain::iter_example_indices(&task) {
        let penalty = (!required.contains(&example_index)).then_some(1);
        match example_index {
            ExampleIndex::Example(index) => task.examples[index].penalty = penalty,
            ExampleIndex::Ordering(index) => task.orderings[index].penalty = penalty,
        }
    }
    learn_optimum(&task).is_some()
}

#[test]
fn a_mus_is_unsatisfiable_and_minimal_and_each_relaxation_is_satisfiable() {
    let (mut large_mus_count, mut space_relaxation_count) = (0, 0);
    for text in generate_tasks(150).filter(|text| learn_score(text).is_none()) {
        let (loaded, budget) = (load_task(&text), create_budget());
        let mus = las_explain::compute_mus(&loaded.task, &budget).unwrap();
        assert!(mus.is_minimal && !can_cover(&loaded.task, &mus.example_indices), "{text}");
        for (index, example_index) in mus.example_indices.iter().enumerate() {
            let mut others = mus.example_indices.clone();
            others.remove(index);
            assert!(
                example_index.penalty(&loaded.task).is_none() && can_cover(&loaded.task, &others),
                "{text}"
            );
        }
        large_mus_count += usize::from(mus.example_indices.len() > 1);
        assert_ne!(las_explain::explain_mus(&loaded.task, &mus, &budget).unwrap(), [], "{text}");

        let mut relaxations = Vec::new();
        las_explain::find_relaxations(&create_inputs(&text), &loaded, &mus, &budget, |it| {
            relaxations.push(it)
        })
        .unwrap();
        assert!(!relaxations.is_empty() && budget.is_complete(), "{text}");
        for relaxation in relaxations {
            let relaxed_text = apply_edits(&text, &relaxation.edits);
            assert_eq!(
                learn_score(&relaxed_text),
                Some(relaxation.hypothesis.score()),
                "{relaxed_text}"
            );
            space_relaxation_count += usize::from(!relaxation.makes_example_soft);
        }
    }
    assert!(
        large_mus_count >= 5 && space_relaxation_count >= 10,
        "{large_mus_count}, {space_relaxation_count}"
    );
}

#[test]
fn dependent_examples_and_covering_scores_agree_with_the_reference_check() {
    let mut explained_count = 0;
    for text in generate_tasks(150) {
        let (task, budget) = (load_task(&text).task, create_budget());
        let Some(best) = learn_optimum(&task) else { continue };
        let program = ExplainedProgram::new(&task, &best.rules);
        for index in 0..best.rules.len() {
            let mut others = best.rules.clone();
            others.remove(index);
            let mut uncovered = evaluate_hypothesis(&task, others).unwrap().uncovered;
            uncovered.retain(|example_index| !best.uncovered.contains(example_index));
            assert_eq!(
                program.list_dependent_examples(&best, index, &budget).unwrap(),
                uncovered,
                "{text}"
            );
        }
        for example_index in &best.uncovered {
            assert_ne!(
                program.explain_uncovered(*example_index, &budget).unwrap(),
                [],
                "{example_index:?} in\n{text}"
            );
            explained_count += 1;
            if let LearningAttempt::Solved { hypothesis, .. } =
                las_explain::find_covering_optimum(&task, *example_index, &budget).unwrap()
            {
                let evaluated = evaluate_hypothesis(&task, hypothesis.rules.clone()).unwrap();
                assert!(
                    !evaluated.uncovered.contains(example_index)
                        && evaluated.score() == hypothesis.score(),
                    "{text}"
                );
            }
        }
    }
    assert!(explained_count >= 50, "{explained_count}");
}

#[test]
fn an_alternative_is_optimal_and_its_example_distinguishes_it() {
    let mut distinguished_count = 0;
    for text in generate_tasks(300) {
        let task = load_task(&text).task;
        let Some(best) = learn_optimum(&task) else { continue };
        for other in las_explain::find_alternatives(&task, &best, 3, &create_budget()).unwrap() {
            assert_eq!(
                evaluate_hypothesis(&task, other.hypothesis.rules.clone()).unwrap().score(),
                best.score(),
                "{text}"
            );
            let Some(distinguishing) = other.distinguishing_example else { continue };
            distinguished_count += 1;
            for (example, is_covered_by_best) in [
                (&distinguishing.positive, distinguishing.optimum_covers_positive),
                (&distinguishing.negative, !distinguishing.optimum_covers_positive),
            ] {
                let extended_task = load_task(&format!("{text}\n{example}")).task;
                let is_solution = |it: &Hypothesis| {
                    evaluate_hypothesis(&extended_task, it.rules.clone())
                        .unwrap()
                        .is_solution(&extended_task)
                };
                assert_eq!(
                    [is_solution(&best), is_solution(&other.hypothesis)],
                    [is_covered_by_best, !is_covered_by_best],
                    "{text}\n{example}"
                );
            }
        }
    }
    assert!(distinguished_count >= 4, "{distinguished_count}");
}

#[test]
fn incremental_learning_after_any_edit_gives_the_score_of_a_cold_start() {
    let mut cache_hit_count = 0;
    for seed in 0..60 {
        let (mut generator, mut learner) =
            (TaskGenerator::new(seed), IncrementalLearner::default());
        let mut lines = generator.generate_task();
        for _ in 0..10 {
            let text = lines.join("\n");
            let loaded = load_task(&text);
            let outcome =
                learner.learn_task(&loaded, &CancellationToken::default(), &|_| {}).unwrap();
            assert_eq!(
                outcome.hypotheses.first().map(Hypothesis::score),
                learn_score(&text),
                "{text}"
            );
            assert_eq!(outcome.status == Status::Optimal, !outcome.hypotheses.is_empty());
            for found in &outcome.hypotheses {
                assert_eq!(
                    evaluate_hypothesis(&loaded.task, found.rules.clone()).unwrap().uncovered,
                    found.uncovered,
                    "{text}"
                );
                let mut origins = found.rules.iter().map(|rule| &text[rule.origin.span.range()]);
                assert!(origins.all(|statement| statement.starts_with("#mode")), "{text}");
                cache_hit_count += usize::from(outcome.methods.is_empty());
            }
            apply_random_edit(&mut generator, &mut lines);
        }
    }
    assert!(cache_hit_count >= 50, "{cache_hit_count}");
}

fn apply_random_edit(generator: &mut TaskGenerator, lines: &mut Vec<String>) {
    let index = generator.rng.usize(3..lines.len());
    let is_ordered =
        ["#pos(left", "#pos(right"].iter().any(|start| lines[index].starts_with(start));
    match generator.rng.u8(..8) {
        0..=2 => lines.insert(index, generator.generate_example()),
        3 => lines.insert(1, "% A comment moves every statement.".into()),
        4 => lines.insert(index, generator.generate_declaration()),
        _ if is_ordered => lines[index] = lines[index].replace("{a(1).", "{"),
        5 if lines[index].starts_with("#pos") => {
            lines[index] = lines[index].replace("#pos", "#neg")
        }
        _ if lines.len() > 5 => _ = lines.remove(index),
        _ => {}
    }
}

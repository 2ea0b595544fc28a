//! Regret as a function of the number of questions, on the house and phone plan tasks.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;
use las_clingo::CancellationToken;
use las_prefer::{ElicitOptions, QuestionKind, Reply};

use super::plot::{self, RegretCurve};
use super::user::{self, SimulatedUser};
use super::{compute_median, parse_task, report_target};

const TASKS: [(&str, &str); 2] = [
    ("house", include_str!("../../../../examples/house.las")),
    ("phone plan", include_str!("../../../../examples/phone-plan.las")),
];
const QUESTION_COUNT: usize = 25;
const NOISE: f64 = 0.5;
/// The target regret, as a percentage of the initial regret.
const TARGET_REGRET: f64 = 5.0;
const POOL_SIZE: usize = 1_000;
/// The number of features with a nonzero true weight: if the task declares them all, and if it
/// declares only a fifth.
const FEATURE_COUNT: usize = 10;
const PARTIALLY_KNOWN_FEATURE_COUNT: usize = 15;

#[derive(Clone, Copy)]
struct DialogueConfig {
    ask: QuestionKind,
    noise: f64,
    has_critiques: bool,
    /// Whether the task starts with a fifth of the user's features instead of its own.
    has_partial_features: bool,
}

#[derive(Default)]
struct DialogueResult {
    /// The regret after each number of answers, as a percentage of `first_regret`.
    regrets: Vec<f64>,
    first_regret: f64,
    milliseconds: Vec<f64>,
}

pub fn benchmark_elicitation(seed_count: u64, plot: &Path) -> Result<bool> {
    let (mut has_passed, mut panels) = (true, Vec::new());
    for (name, text) in TASKS {
        let count = user::count_configurations(&parse_task(text)?, 1_000_000)?;
        has_passed &=
            report_target(count == 1_000_000, format!("{name}: at least {count} configurations"));
        let mut lines = Vec::new();
        for ((ask, label), noise) in
            [(QuestionKind::Choice, "choice"), (QuestionKind::Improvement, "improvement")]
                .into_iter()
                .cartesian_product([0.0, NOISE])
        {
            let config =
                DialogueConfig { ask, noise, has_critiques: false, has_partial_features: false };
            let label = format!("{label}{}", if noise > 0.0 { ", noisy" } else { "" });
            let dialogues = config.run_dialogues(text, seed_count)?;
            let times = || dialogues.iter().flat_map(|it| it.milliseconds.iter().copied());
            let (median_time, max_time) = (compute_median(times()), times().fold(0.0, f64::max));
            let line = build_regret_curve(label, &dialogues);
            let times = format!("a question takes {median_time:.0} ms, at most {max_time:.0}");
            let is_met = find_convergence_point(&line).is_some() && max_time < 300.0;
            has_passed &=
                report_target(is_met, format!("{name}: {}; {times}", format_summary(&line)));
            lines.push(line);
        }
        panels.push((name, lines));
    }
    plot::draw_plot(plot, panels)?;
    Ok(has_passed)
}

pub fn benchmark_critiquing(seed_count: u64, plot: &Path) -> Result<bool> {
    let (mut has_passed, mut panels) = (true, Vec::new());
    for (name, text) in TASKS {
        let mut lines = Vec::new();
        let mut first_regrets = Vec::new();
        for (label, critiques, noise) in [
            ("critiquing", true, 0.0),
            ("critiquing, noisy", true, NOISE),
            ("no critiques", false, 0.0),
        ] {
            let config = DialogueConfig {
                ask: QuestionKind::Improvement,
                noise,
                has_critiques: critiques,
                has_partial_features: true,
            };
            let dialogues = config.run_dialogues(text, seed_count)?;
            let line = build_regret_curve(label.into(), &dialogues);
            let is_met = find_convergence_point(&line).is_some() == critiques;
            has_passed &= report_target(is_met, format!("{name}: {}", format_summary(&line)));
            first_regrets = dialogues.iter().map(|it| it.first_regret).collect();
            lines.push(line);
        }
        // The best configuration of a pool bounds the regret of any method that chooses from that
        // pool.
        let pooled = first_regrets.iter().zip(0..).map(|(first, seed)| {
            let mut user =
                SimulatedUser::new(&parse_task(text)?, seed, PARTIALLY_KNOWN_FEATURE_COUNT, 0.0)?;
            Ok(100.0 * f64::from(user.sample_min_cost(POOL_SIZE)? - user.compute_optimal_cost()?)
                / first)
        });
        let pooled = compute_median(pooled.collect::<Result<Vec<_>>>()?.into_iter());
        let report = format!("{name}: the best of a pool of {POOL_SIZE} leaves {pooled:.1}%");
        has_passed &= report_target(lines[0].points[QUESTION_COUNT].1 < pooled, report);
        let points = vec![(0.0, pooled), (QUESTION_COUNT as f64, pooled)];
        lines.push(RegretCurve { label: "best of a pool".into(), points });
        panels.push((name, lines));
    }
    plot::draw_plot(plot, panels)?;
    Ok(has_passed)
}

impl DialogueConfig {
    fn run_dialogues(self, text: &str, seed_count: u64) -> Result<Vec<DialogueResult>> {
        (0..seed_count).map(|seed| self.run_dialogue(text, seed)).collect()
    }

    /// Parses the task again for each question, as `las elicit` does.
    fn run_dialogue(self, text: &str, seed: u64) -> Result<DialogueResult> {
        let feature_count =
            if self.has_partial_features { PARTIALLY_KNOWN_FEATURE_COUNT } else { FEATURE_COUNT };
        let mut user = SimulatedUser::new(&parse_task(text)?, seed, feature_count, self.noise)?;
        let (mut text, mut known_features) = (text.to_owned(), Vec::new());
        if self.has_partial_features {
            known_features.extend(0..user.conditions.len() / 5);
            let listed = known_features
                .iter()
                .map(|index| format!("1 ~ :~ {}. [1@1,{index}]\n", user.conditions[*index].0));
            text = user::format_background(&parse_task(&text)?) + &listed.collect::<String>();
        }
        let (optimal_cost, cancel) = (user.compute_optimal_cost()?, CancellationToken::default());
        let mut setup = ElicitOptions { ask: self.ask, choices: 3, critiques: self.has_critiques };
        let mut dialogue = DialogueResult::default();
        loop {
            let started = Instant::now();
            let task = parse_task(&text)?;
            let question = las_prefer::build_question(&task, &[], setup, &cancel)?;
            dialogue.milliseconds.push(1000.0 * started.elapsed().as_secs_f64());
            setup.critiques = self.has_critiques;
            let shown = question.configurations.iter().map(|it| &it.atoms).collect_vec();
            let reply = if question.ask == QuestionKind::Critique {
                let Some(condition) = user.choose_critique(shown[0], shown[1], &known_features)?
                else {
                    setup.critiques = false;
                    continue;
                };
                known_features.push(condition);
                Reply::Critique(user.conditions[condition].0.clone())
            } else {
                dialogue.record_regret(f64::from(user.compute_cost(shown[0])? - optimal_cost));
                user.resample_noise();
                if dialogue.regrets.len() > QUESTION_COUNT || user.is_satisfied(shown[0])? {
                    return Ok(dialogue);
                }
                match question.ask {
                    QuestionKind::Choice => Reply::Choose(user.choose_option(shown.into_iter())?),
                    _ => Reply::Edit(user.suggest_edit(shown[0], &question.atoms)?),
                }
            };
            text += &las_prefer::record_reply(&task, &[], &question, &reply, &cancel)?;
        }
    }
}

impl DialogueResult {
    fn record_regret(&mut self, regret: f64) {
        if self.regrets.is_empty() {
            self.first_regret = regret.max(1.0);
        }
        self.regrets.push(100.0 * regret / self.first_regret);
    }
}

/// A dialogue that ended early keeps its last regret for the remaining questions.
fn build_regret_curve(label: String, dialogues: &[DialogueResult]) -> RegretCurve {
    let point = |answers: usize| {
        let regrets = dialogues.iter().map(|it| it.regrets[answers.min(it.regrets.len() - 1)]);
        (answers as f64, compute_median(regrets))
    };
    RegretCurve { label, points: (0..=QUESTION_COUNT).map(point).collect() }
}

/// Returns the number of answers from which the regret stays below `TARGET_REGRET`.
fn find_convergence_point(line: &RegretCurve) -> Option<usize> {
    let high = line.points.iter().rposition(|(_, regret)| *regret >= TARGET_REGRET);
    Some(high.map_or(0, |last| last + 1)).filter(|answers| *answers <= QUESTION_COUNT)
}

fn format_summary(line: &RegretCurve) -> String {
    let low = find_convergence_point(line)
        .map(|answers| format!(", under {TARGET_REGRET}% from {answers} on"));
    let (label, last) = (&line.label, line.points[QUESTION_COUNT].1);
    format!(
        "{label}: median regret {last:.1}% after {QUESTION_COUNT} answers{}",
        low.unwrap_or_default()
    )
}

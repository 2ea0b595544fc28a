//! The learning curve: coverage of test examples against the number of training examples.

use las_worker::Status;
use serde::Serialize;

use super::coverage::Coverage;
use super::folds::FoldResult;
use crate::cli::output::Output;
use crate::cli::tables;

/// The results of all folds at one training set size. `trained_on` and `seconds` are means over the
/// folds.
#[derive(Serialize)]
pub struct LearningCurvePoint {
    trained_on: f64,
    #[serde(flatten)]
    coverage: Coverage,
    seconds: f64,
    stopped_folds: usize,
}

/// Returns the points in order of increasing training set size. Each size is tested on all
/// `test_count` examples.
pub fn compute_points(fold_results: &[FoldResult], test_count: usize) -> Vec<LearningCurvePoint> {
    let to_point = |folds: &[FoldResult]| {
        let compute_mean = |get_value: fn(&FoldResult) -> f64| {
            folds.iter().map(get_value).sum::<f64>() / folds.len() as f64
        };
        let covered =
            folds.iter().flat_map(FoldResult::iter_example_results).filter(|result| result.covered);
        LearningCurvePoint {
            trained_on: compute_mean(|fold_result| fold_result.training_size as f64),
            coverage: Coverage::new(covered.count(), test_count),
            seconds: compute_mean(|fold_result| fold_result.seconds),
            stopped_folds: folds.iter().filter(|it| it.report.status == Status::Stopped).count(),
        }
    };
    fold_results.chunk_by(|first, second| first.parts == second.parts).rev().map(to_point).collect()
}

pub fn print_curve(points: &[LearningCurvePoint], output: &mut Output) {
    if !points.is_empty() {
        output.write_line("");
    }
    for LearningCurvePoint { trained_on, coverage, stopped_folds, .. } in points {
        let stopped = (*stopped_folds > 0)
            .then(|| format!(", with {} stopped", las_syntax::format_count(stopped_folds, "fold")));
        output.write_line(format_args!(
            "From {trained_on:.1} examples: {coverage}{}",
            stopped.unwrap_or_default()
        ));
    }
}

pub fn format_csv(points: &[LearningCurvePoint]) -> String {
    let header = ["trained_on", "tested", "covered", "share", "seconds", "stopped_folds"];
    let to_row = |LearningCurvePoint { trained_on, coverage, seconds, stopped_folds }: &LearningCurvePoint| {
        [
            format!("{trained_on:.1}"),
            coverage.tested.to_string(),
            coverage.covered.to_string(),
            format!("{:.4}", coverage.share),
            format!("{seconds:.3}"),
            stopped_folds.to_string(),
        ]
    };
    tables::format_csv([header.map(String::from)].into_iter().chain(points.iter().map(to_row)))
}

pub fn render_svg(points: &[LearningCurvePoint]) -> String {
    let to_plot_point = |point: &LearningCurvePoint| las_plot::CurvePoint {
        parameter_value: point.trained_on,
        accuracy: 100.0 * point.coverage.share,
        seconds: point.seconds,
        is_proved: point.stopped_folds == 0,
    };
    let curve = las_plot::Curve {
        label: "all folds".into(),
        points: points.iter().map(to_plot_point).collect(),
    };
    las_plot::render_svg(
        ["examples learned from", "unseen examples covered (%)"],
        "Means over the folds",
        &[curve],
    )
}

//! The aggregated results of all folds. These types also define the `--json` output.

use las_syntax::format_count;
use las_task::Dialect;
use las_worker::{
    ConfusionCounts, EvaluationPlan, ExampleResult, FoldScheme, LearnedRule, Metrics, Status,
    StopReason, TestCase,
};
use serde::Serialize;

use super::coverage::Coverage;
use super::curve::{self, LearningCurvePoint};
use super::folds::FoldResult;
use crate::cli::exit_status::ExitStatus;
use crate::cli::output::Output;

#[derive(Serialize)]
pub struct EvaluationSummary<'a> {
    /// The worst status of any fold.
    status: Status,
    dialect: Dialect,
    seed: u64,
    #[serde(flatten)]
    coverage: Coverage,
    /// The coverage of the orderings only.
    orderings: Option<Coverage>,
    predicates: Vec<Metrics>,
    folds: Vec<FoldSummary<'a>>,
    examples: Vec<EvaluatedExample<'a>>,
    pub curve: Vec<LearningCurvePoint>,
    #[serde(skip)]
    fold_results: &'a [FoldResult],
}

#[derive(Serialize)]
struct FoldSummary<'a> {
    fold: usize,
    status: Status,
    cause: Option<String>,
    seconds: f64,
    trained_on: usize,
    #[serde(flatten)]
    coverage: Coverage,
    score: Option<u64>,
    cost: Option<u64>,
    lower_bound: Option<u64>,
    rules: &'a [LearnedRule],
}

#[derive(Serialize)]
struct EvaluatedExample<'a> {
    id: Option<&'a str>,
    kind: &'static str,
    file: &'a str,
    line: u32,
    fold: usize,
    /// `None` if the fold has no hypothesis to evaluate.
    covered: Option<bool>,
    false_negatives: &'a [String],
    false_positives: &'a [String],
}

impl<'a> EvaluationSummary<'a> {
    pub fn new(
        plan: &'a EvaluationPlan,
        scheme: &FoldScheme,
        fold_results: &'a [FoldResult],
    ) -> EvaluationSummary<'a> {
        let full_size_results = &fold_results[..scheme.folds];
        let mut confusion_counts = ConfusionCounts::default();
        full_size_results
            .iter()
            .flat_map(|fold_result| &fold_result.test_results)
            .for_each(|it| confusion_counts.merge_counts(&it.confusion_counts));
        let mut example_results: Vec<_> =
            full_size_results.iter().map(FoldResult::iter_example_results).collect();
        let examples: Vec<_> = plan
            .test_cases
            .iter()
            .map(|example| EvaluatedExample::new(example, example_results[example.fold].next()))
            .collect();
        let compute_coverage = |is_counted: &dyn Fn(&TestCase) -> bool| {
            let counted =
                plan.test_cases.iter().zip(&examples).filter(|(example, _)| is_counted(example));
            Coverage::new(
                counted.clone().filter(|(_, it)| it.covered == Some(true)).count(),
                counted.count(),
            )
        };
        let has_status =
            |status| fold_results.iter().any(|fold_result| fold_result.report.status == status);
        EvaluationSummary {
            status: [Status::Unsatisfiable, Status::Stopped, Status::Tested]
                .into_iter()
                .find(|it| has_status(*it))
                .unwrap_or(Status::Optimal),
            dialect: plan.dialect,
            seed: scheme.seed,
            coverage: compute_coverage(&|_| true),
            orderings: Some(compute_coverage(&|example| example.is_ordering))
                .filter(|it| it.tested > 0),
            predicates: confusion_counts.compute_metrics(),
            folds: full_size_results
                .iter()
                .map(|it| {
                    FoldSummary::new(it, compute_coverage(&|example| example.fold == it.fold))
                })
                .collect(),
            curve: if scheme.parts > 1 {
                curve::compute_points(fold_results, plan.test_cases.len())
            } else {
                Vec::new()
            },
            examples,
            fold_results,
        }
    }

    pub fn get_exit_code(&self) -> ExitStatus {
        let is_interrupted = |fold_result: &FoldResult| {
            fold_result.report.cause.as_ref().is_some_and(|it| *it != StopReason::Gap)
        };
        match self.status {
            Status::Unsatisfiable => ExitStatus::Unsatisfiable,
            _ if self.fold_results.iter().any(is_interrupted) => ExitStatus::Stopped,
            _ => ExitStatus::Success,
        }
    }

    pub fn print_summary(&self) {
        let mut output = Output::new();
        for fold in &self.folds {
            output.write_line(fold.format_headline());
            fold.rules.iter().for_each(|rule| output.write_line(format_args!("  {}", rule.text)));
        }
        output.write_line("");
        output.write_line(format_args!("Unseen examples covered: {}", self.coverage));
        if let Some(orderings) = self.orderings {
            output.write_line(format_args!("Of these, orderings: {orderings}"));
        }
        let unevaluated_count = self.examples.iter().filter(|it| it.covered.is_none()).count();
        if unevaluated_count > 0 {
            let unevaluated = format_count(unevaluated_count, "example");
            output
                .write_line(format_args!("Not evaluated, and counted as uncovered: {unevaluated}"));
        }
        self.print_metrics(&mut output);
        curve::print_curve(&self.curve, &mut output);
    }

    fn print_metrics(&self, output: &mut Output) {
        let rows = self.predicates.iter().flat_map(|predicate| {
            let atoms = predicate.atoms.iter().map(|atom| (format!("  {}", atom.name), atom));
            [(predicate.name.clone(), predicate)].into_iter().chain(atoms)
        });
        let Some(width) = rows.clone().map(|(name, _)| name.chars().count()).max() else { return };
        let mut print_row =
            |name: &str,
             [tp, fp, fn_, tn]: [String; 4],
             [precision, recall, f1, mcc]: [String; 4]| {
                output.write_line(format_args!(
                "{name:width$} {tp:>6} {fp:>6} {fn_:>6} {tn:>6} {precision:>10} {recall:>7} {f1:>6} {mcc:>6}"
            ));
            };
        print_row(
            "",
            ["TP", "FP", "FN", "TN"].map(From::from),
            ["Precision", "Recall", "F1", "MCC"].map(From::from),
        );
        for (name, Metrics { confusion, precision, recall, f1, mcc, .. }) in rows {
            let ratios = [precision, recall, f1, mcc]
                .map(|it| it.map_or("-".into(), |it| format!("{it:.3}")));
            print_row(&name, confusion.to_array().map(|count| count.to_string()), ratios);
        }
    }
}

impl FoldResult {
    pub fn iter_example_results(&self) -> impl Iterator<Item = &ExampleResult> {
        self.test_results.iter().flat_map(|test_results| &test_results.example_results)
    }
}

impl<'a> FoldSummary<'a> {
    fn new(fold_result: &'a FoldResult, coverage: Coverage) -> FoldSummary<'a> {
        let report = &fold_result.report;
        FoldSummary {
            fold: fold_result.fold + 1,
            status: report.status,
            cause: report.cause.as_ref().map(StopReason::to_string),
            seconds: fold_result.seconds,
            trained_on: fold_result.training_size,
            coverage,
            score: report.solution.score,
            cost: report.solution.cost,
            lower_bound: report.lower_bound,
            rules: &report.solution.rules,
        }
    }

    fn format_headline(&self) -> String {
        let FoldSummary { fold, coverage, trained_on, .. } = self;
        let outcome = match (&self.cause, self.status) {
            (Some(cause), _) => format!("stopped ({cause})"),
            (_, Status::Unsatisfiable) => "unsatisfiable".into(),
            (_, Status::Tested) => "fitted weights".into(),
            _ => "optimal".into(),
        };
        let training = format_count(trained_on, "example");
        match self.score {
            Some(score) => format!(
                "Fold {fold}: {outcome}, score {score} on {training}; covers {coverage} unseen"
            ),
            None if self.status == Status::Tested => {
                format!("Fold {fold}: {outcome} on {training}; covers {coverage} unseen")
            }
            None => format!("Fold {fold}: {outcome}, no hypothesis on {training}"),
        }
    }
}

impl<'a> EvaluatedExample<'a> {
    fn new(example: &'a TestCase, result: Option<&'a ExampleResult>) -> EvaluatedExample<'a> {
        EvaluatedExample {
            id: example.id.as_deref(),
            kind: if example.is_ordering { "ordering" } else { "example" },
            file: &example.location.file,
            line: example.location.line,
            fold: example.fold + 1,
            covered: result.map(|result| result.covered),
            false_negatives: result.map_or(&[], |result| &result.false_negatives),
            false_positives: result.map_or(&[], |result| &result.false_positives),
        }
    }
}

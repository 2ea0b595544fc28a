//! The `las/result` notifications and messages about a job.

use las_syntax::{format_count, format_thousands};
use las_worker::{JobError, Phase, Report, Solution, SourceLocation, Status};
use tower_lsp_server::ls_types::{Location, MessageType, Position, Range};

use super::RunningJob;
use crate::lsp::GlobalState;
use crate::lsp::extensions::{JobStatus, Located, ResultNotification, ResultParams};
use crate::lsp::jobs::last_result::map_location;

const MAX_RULES_IN_MESSAGE: usize = 5;

impl GlobalState {
    pub(super) fn send_result(&self, job: &RunningJob, status: JobStatus, cause: Option<String>) {
        let result = job.build_result(status, cause, |source_location| {
            self.to_location(map_location(&self.workspace, &job.anchors, source_location)?)
        });
        self.client.send_notification::<ResultNotification>(result);
    }
}

impl RunningJob {
    /// `find_location` maps a statement to the current text, or returns `None` if it was deleted.
    pub fn build_result(
        &self,
        status: JobStatus,
        cause: Option<String>,
        find_location: impl Fn(&SourceLocation) -> Option<Location>,
    ) -> ResultParams {
        let Solution { rules, uncovered, .. } = &self.report.solution;
        let rules = rules
            .iter()
            .map(|rule| Located { entry: rule.clone(), location: find_location(&rule.location) });
        let uncovered = uncovered.iter().map(|example| {
            // A deleted example keeps its original line.
            let location = find_location(&example.location).unwrap_or_else(|| {
                let start = Position::new(example.location.line - 1, 0);
                Location::new(self.uri.clone(), Range::new(start, start))
            });
            Located { entry: example.clone(), location: Some(location) }
        });
        ResultParams {
            uri: self.uri.clone(),
            version: self.version,
            job_id: self.id,
            kind: self.kind,
            is_automatic: self.is_automatic,
            is_running: status == JobStatus::Running,
            elapsed_seconds: self.started.elapsed().as_secs_f64(),
            phase: self.phase.map(|phase| phase.to_string()),
            status,
            cause,
            rules: rules.collect(),
            uncovered: uncovered.collect(),
            report_fields: (&self.report).into(),
        }
    }

    pub fn format_status(&self) -> String {
        let bound = format_thousands(self.report.lower_bound.unwrap_or(0));
        match (self.report.solution.score, self.phase) {
            (Some(score), _) => format!("best {}, at least {bound}", format_thousands(score)),
            (None, Some(Phase::Search)) => format!("no hypothesis yet, at least {bound}"),
            (None, Some(phase)) => phase.to_string().to_lowercase(),
            (None, None) => "starting".into(),
        }
    }

    /// Returns the status and cause of the final result, and a message for a client that does not
    /// display results.
    pub fn build_final_status(
        &self,
        failure: Option<JobError>,
    ) -> (JobStatus, Option<String>, MessageType, String) {
        let status = JobStatus::Finished(self.report.status);
        match failure {
            None => {
                let cause = self.report.cause.as_ref().map(ToString::to_string);
                // Not every editor handles an inlay hint refresh request.
                let rules = self.report.solution.rules.iter().take(MAX_RULES_IN_MESSAGE);
                let rules: String = rules.map(|rule| format!("  ⇒ {}", rule.text)).collect();
                let cause_suffix =
                    cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
                let message = format!("las: {}{cause_suffix}{rules}", format_outcome(&self.report));
                (status, cause, MessageType::INFO, message)
            }
            Some(JobError::Stopped(cause)) => {
                let message = format!("las: stopped ({cause})");
                (status, Some(cause.to_string()), MessageType::WARNING, message)
            }
            Some(failure) => {
                let message = format!("las: {failure}");
                (JobStatus::Error, Some(failure.to_string()), MessageType::ERROR, message)
            }
        }
    }
}

/// Returns a short description of the outcome of a job.
pub fn format_outcome(report: &Report) -> String {
    let uncovered = format_count(report.solution.uncovered.len(), "example");
    match (report.status, report.solution.score.map(format_thousands)) {
        (Status::Unsatisfiable, _) => "no solution".into(),
        (Status::Optimal, Some(score)) => format!("optimal score {score}, {uncovered} uncovered"),
        (Status::Tested, Some(score)) => format!("score {score}, {uncovered} uncovered"),
        (Status::Tested, None) => format!("not a solution, {uncovered} uncovered"),
        (_, Some(score)) => format!("stopped at score {score}, {uncovered} uncovered"),
        (_, None) => "stopped without a hypothesis".into(),
    }
}

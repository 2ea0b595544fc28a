//! Reports a command that has failed.

use las_worker::{INFEASIBLE, JobError};

use super::exit_status::ExitStatus;
use super::{diagnostics, output};

pub fn report_failure(failure: &JobError, json: bool) -> ExitStatus {
    let (status, exit_status) = match failure {
        JobError::Errors(errors) if errors[0].code == INFEASIBLE => {
            ("error", ExitStatus::Unsatisfiable)
        }
        JobError::Errors(_) => ("error", ExitStatus::Errors),
        JobError::Usage(_) => ("error", ExitStatus::Usage),
        JobError::Stopped(_) => ("stopped", ExitStatus::Stopped),
    };
    match failure {
        JobError::Errors(errors) => diagnostics::print_diagnostics(errors),
        _ => output::print_error(failure),
    }
    if json {
        let errors = if let JobError::Errors(errors) = failure { &errors[..] } else { &[] };
        let diagnostics = diagnostics::to_json(errors);
        output::print_json(
            &serde_json::json!({ "status": status, "cause": failure.to_string(), "diagnostics": diagnostics }),
        );
    }
    exit_status
}

//! `las space`.

use las_worker::{
    CountRulesJob, Event, JobError, ListRulesJob, MembershipJob, RuleCount, RuleStyle,
    SpaceDescription, SpaceMembership, SpaceSummary,
};
use serde_json::json;

use crate::cli::common_args::WorkerArgs;
use crate::cli::exit_status::ExitStatus;
use crate::cli::failure::report_failure;
use crate::cli::job;
use crate::cli::output::{self, Output, escape_control_characters};
use crate::cli::progress::ProgressDisplay;

#[derive(clap::Args)]
pub struct SpaceArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    /// Print only the number of rules
    #[arg(long)]
    count: bool,
    /// Say whether this rule is in the space, and if not, why
    #[arg(long, value_name = "RULE", conflicts_with = "count", allow_hyphen_values = true)]
    why: Option<String>,
}

pub fn run_space(space: SpaceArgs, flags: Vec<String>, json: bool) -> Result<ExitStatus, JobError> {
    match space.why {
        Some(rule) => {
            let progress = Some(ProgressDisplay::new());
            let job = MembershipJob { rule };
            let membership = job::run_job(space.worker_args, flags, job, progress, |_| {})?;
            if json {
                output::print_json(&json!(membership));
            } else {
                print_membership(&membership);
            }
        }
        None if space.count => {
            let progress = Some(ProgressDisplay::new());
            print_size(
                job::run_job(space.worker_args, flags, CountRulesJob, progress, |_| {})?,
                json,
            );
        }
        None if json => return list_rules_as_json(space.worker_args, flags),
        None => return list_rules(space.worker_args, flags, RuleStyle::Clingo),
    }
    Ok(ExitStatus::Success)
}

pub fn list_rules(
    worker_args: WorkerArgs,
    flags: Vec<String>,
    style: RuleStyle,
) -> Result<ExitStatus, JobError> {
    let print =
        |output: &mut Output, cost, text: &str| output.write_code(&format!("{cost} ~ {text}"));
    if let SpaceSummary::Description(description) = stream_rules(worker_args, flags, style, print)?
    {
        let mut output = Output::new();
        description.to_text().lines().for_each(|line| output.write_code(line));
    }
    Ok(ExitStatus::Success)
}

/// Streams the rules as one JSON object, which is closed even if the job is stopped.
fn list_rules_as_json(worker_args: WorkerArgs, flags: Vec<String>) -> Result<ExitStatus, JobError> {
    const JSON_PREFIX: &str = "{\"rules\":[\n";
    let mut count = 0_u64;
    let result = stream_rules(worker_args, flags, RuleStyle::Clingo, |output, cost, text| {
        output.write_unescaped_text(if count == 0 { JSON_PREFIX } else { ",\n" });
        output.write_unescaped_text(&escape_control_characters(
            &json!({ "text": text, "cost": cost }).to_string(),
        ));
        count += 1;
    });
    if let Ok(SpaceSummary::Description(description)) = result {
        output::print_json(&json!(SpaceDescription { program: String::new(), ..description }));
        return Ok(ExitStatus::Success);
    }
    if count == 0 {
        result.clone()?;
        Output::new().write_unescaped_text(JSON_PREFIX);
    }
    Output::new()
        .write_unescaped_text(&format!("\n],\"count\":{count},\"exact\":{}}}\n", result.is_ok()));
    Ok(result.map_or_else(|failure| report_failure(&failure, false), |_| ExitStatus::Success))
}

fn stream_rules(
    worker_args: WorkerArgs,
    flags: Vec<String>,
    style: RuleStyle,
    mut print: impl FnMut(&mut Output, u32, &str),
) -> Result<SpaceSummary, JobError> {
    let mut output = Output::new();
    let progress = (!output.is_terminal()).then(ProgressDisplay::new);
    let on_event = |event: &Event| match event {
        Event::Rule { cost, text } => print(&mut output, *cost, text),
        _ => output.flush(),
    };
    job::run_job(worker_args, flags, ListRulesJob { style }, progress, on_event)
}

fn print_size(summary: SpaceSummary, json: bool) {
    match summary {
        SpaceSummary::Count(count) if json => output::print_json(&json!(count)),
        SpaceSummary::Count(RuleCount { count, exact: true }) => Output::new().write_line(count),
        SpaceSummary::Count(RuleCount { count, .. }) => {
            Output::new().write_line(format_args!("{count} (estimate)"))
        }
        SpaceSummary::Description(description) if json => {
            output::print_json(&json!(description.size))
        }
        SpaceSummary::Description(description) => Output::new().write_line(description.size),
    }
}

fn print_membership(membership: &SpaceMembership) {
    let mut output = Output::new();
    membership.format_lines().into_iter().for_each(|line| output.write_line(line));
}

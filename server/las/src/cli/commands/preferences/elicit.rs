//! `las elicit`. Each question is generated from the current file content, and each reply
//! is appended to the file.

use std::io;
use std::path::Path;

use las_worker::{
    CancellationToken, ElicitOptions, ElicitQuestion, Job, JobError, QuestionJob, QuestionKind,
    RecommendJob, RecommendResponse, RecordReplyJob, RecordReplyResponse, Request, Worker,
};
use serde_json::json;

use super::context_args::ContextArgs;
use super::frontend::{DialogueFrontend, UserInput};
use super::terminal::TerminalFrontend;
use crate::cli::common_args::WorkerArgs;
use crate::cli::exit_status::ExitStatus;
use crate::cli::{job, output};
use crate::file;

#[derive(clap::Args)]
pub struct ElicitArgs {
    #[command(flatten)]
    worker_args: WorkerArgs,
    #[command(flatten)]
    context_args: ContextArgs,
    /// What to ask for
    #[arg(long, value_enum, default_value_t = FeedbackKind::Choice)]
    ask: FeedbackKind,
    /// How many configurations a choice offers
    #[arg(long, value_name = "K", default_value_t = 3, value_parser = clap::value_parser!(u8).range(2..=9))]
    choices: u8,
    /// Never ask for a critique
    #[arg(long)]
    no_critique: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FeedbackKind {
    /// The best of a few configurations
    Choice,
    /// An edit of the suggestion, or more or less of a feature
    Improvement,
}

impl From<FeedbackKind> for QuestionKind {
    fn from(feedback: FeedbackKind) -> QuestionKind {
        match feedback {
            FeedbackKind::Choice => QuestionKind::Choice,
            FeedbackKind::Improvement => QuestionKind::Improvement,
        }
    }
}

pub fn run_elicit(
    arguments: ElicitArgs,
    flags: Vec<String>,
    json: bool,
) -> Result<ExitStatus, JobError> {
    let files = &arguments.worker_args.task.files;
    if files.iter().chain(&arguments.context_args.context).any(|it| job::is_standard_input(it)) {
        let message = "`las elicit` reads its replies from standard input, so it needs real files";
        return Err(JobError::Usage(message.into()));
    }
    let path = files[0].clone();
    let worker = Worker::new(crate::get_executable_path(), arguments.worker_args.get_limits());
    let inputs = job::collect_inputs(arguments.worker_args.task, flags)?;
    let context_source = arguments.context_args.read_context()?;
    let mut runner = DialogueRunner { worker, inputs };
    let frontend: &mut dyn DialogueFrontend =
        if json { &mut JsonFrontend } else { &mut TerminalFrontend };
    let mut options = ElicitOptions {
        ask: arguments.ask.into(),
        choices: arguments.choices.into(),
        critiques: !arguments.no_critique,
    };
    let preferred_atoms = 'questions: loop {
        let bytes =
            file::read_for_update(&path).map_err(|error| create_write_error(&path, &error))?;
        let question = Box::new(
            runner.run_job(QuestionJob { context_source: context_source.clone(), options })?,
        );
        options.critiques = !arguments.no_critique;
        frontend.show_question(&question);
        let text = loop {
            let reply = match read_user_input(frontend, &question) {
                UserInput::Done => break 'questions Some(question.configurations[0].atoms.clone()),
                UserInput::Skip => {
                    options.critiques = false;
                    continue 'questions;
                }
                UserInput::Reply(reply) => reply,
            };
            let (context_source, question) = (context_source.clone(), question.clone());
            match runner.run_job(RecordReplyJob { context_source, question, reply })? {
                RecordReplyResponse::Accepted(text) => break Some(text),
                _ if std::fs::read(&path).is_ok_and(|current_bytes| current_bytes != bytes) => {
                    break None;
                }
                RecordReplyResponse::Rejected(message) => frontend.show_error(&message),
            }
        };
        let saved = text
            .map(|text| file::replace_if_unchanged(&path, &bytes, &append_lines(&bytes, &text)));
        if !saved.transpose().map_err(|error| create_write_error(&path, &error))?.unwrap_or(false) {
            frontend.show_error(&format!(
                "{} was changed meanwhile, so that reply is not saved",
                path.display()
            ));
        }
    };
    let response =
        runner.run_job(RecommendJob { context_source, hypothesis: None, preferred_atoms })?;
    frontend.show_result(&response);
    Ok(ExitStatus::Success)
}

/// Runs the jobs of a dialogue in one worker, each under its own timeout.
struct DialogueRunner {
    worker: Worker,
    inputs: las_task::Inputs,
}

impl DialogueRunner {
    fn run_job<J: Job>(&mut self, job: J) -> Result<J::Response, JobError> {
        let request = Request { inputs: self.inputs.clone(), job };
        self.worker
            .run_job(request, &CancellationToken::default(), |event| job::show_event(event, None))
    }
}

/// Reads lines until one parses. Returns `UserInput::Done` at end of input.
fn read_user_input(frontend: &mut dyn DialogueFrontend, question: &ElicitQuestion) -> UserInput {
    loop {
        let mut line = Vec::new();
        if !io::BufRead::read_until(&mut io::stdin().lock(), b'\n', &mut line)
            .is_ok_and(|it| it > 0)
        {
            return UserInput::Done;
        }
        match frontend.parse_input(question, String::from_utf8_lossy(&line).trim()) {
            Ok(input) => return input,
            Err(message) => frontend.show_error(&message),
        }
    }
}

fn create_write_error(path: &Path, error: &io::Error) -> JobError {
    JobError::Usage(format!("cannot save answers in {}: {error}", path.display()))
}

/// Returns `bytes` with `lines` appended, in the encoding and line endings of `bytes`.
fn append_lines(bytes: &[u8], lines: &str) -> Vec<u8> {
    let text = las_task::decode_text(bytes).unwrap_or_default();
    let separator = if text.ends_with('\n') { "" } else { "\n" };
    let lines = (separator.to_owned() + lines)
        .replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" });
    let encoded: Vec<u8> = match bytes {
        [0xff, 0xfe, ..] => lines.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => lines.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => lines.into_bytes(),
    };
    [bytes, &encoded].concat()
}

/// The JSON Lines front end.
struct JsonFrontend;

impl DialogueFrontend for JsonFrontend {
    fn show_question(&mut self, question: &ElicitQuestion) {
        print_event("question", json!(question));
    }

    fn parse_input(&mut self, _: &ElicitQuestion, line: &str) -> Result<UserInput, String> {
        serde_json::from_str(line).map_err(|_| {
            r#"expected "done", "skip", or an object with one of choose, edit, more, less and critique"#.into()
        })
    }

    fn show_error(&mut self, message: &str) {
        print_event("refused", json!({ "message": message }));
    }

    fn show_result(&mut self, response: &RecommendResponse) {
        print_event("done", json!(response));
    }
}

fn print_event(event: &str, mut fields: serde_json::Value) {
    fields["event"] = event.into();
    output::print_json(&fields);
}

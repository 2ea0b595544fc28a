//! `workspace/executeCommand`. A new command needs an entry in [`ALL`] and a match arm below.

use std::path::PathBuf;

use las_ide::FileId;
use las_worker::{LearnJob, Learner, ReportJob, RuleStyle, TestJob};
use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::ls_types::request::ApplyWorkspaceEdit;
use tower_lsp_server::ls_types::*;

use crate::lsp::GlobalState;
use crate::lsp::convert::to_file_path;
use crate::lsp::extensions::JobKind;
use crate::lsp::jobs::auto_learn::HypothesisSource;
use crate::lsp::jobs::queue::PendingJob;
use crate::lsp::main_loop::Reply;

pub const LEARN: &str = "las.learn";
pub const CANCEL: &str = "las.cancel";
pub const TEST: &str = "las.test";
pub const ACCEPT: &str = "las.accept";
pub const CLEAR: &str = "las.clear";
pub const PREVIEW: &str = "las.previewSpace";
pub const CLOSE_PREVIEW: &str = "las.closePreview";
pub const ELICIT: &str = "las.elicit";
pub const EXPLAIN: &str = "las.explain";
pub const WHY_RULE: &str = "las.whyRule";
pub const SOLVE: &str = "las.solve";
pub const APPLY_EDIT: &str = "las.applyEdit";
pub const ALL: &[&str] = &[
    LEARN,
    CANCEL,
    TEST,
    ACCEPT,
    CLEAR,
    PREVIEW,
    CLOSE_PREVIEW,
    ELICIT,
    EXPLAIN,
    WHY_RULE,
    SOLVE,
    APPLY_EDIT,
];

#[derive(Deserialize)]
#[serde(untagged)]
enum HypothesisArgument {
    File { uri: Uri },
    Text { text: String },
}

impl GlobalState {
    pub fn execute_command(&mut self, parameters: ExecuteCommandParams, reply: Reply<Value>) {
        if !ALL.contains(&parameters.command.as_str()) {
            return reply.reject_params(format!("There is no command `{}`.", parameters.command));
        }
        let argument = parameters.arguments.get(1).filter(|_| parameters.command == TEST);
        let hypothesis_path =
            match argument.and_then(|value| HypothesisArgument::deserialize(value).ok()) {
                Some(HypothesisArgument::File { uri }) => to_file_path(&uri),
                _ => None,
            };
        // A file that was missing may exist now, and then it must be synchronized too.
        self.reload_from_disk();
        self.run_after_sync(hypothesis_path, |state| state.run_command(parameters, reply));
    }

    fn run_command(&mut self, parameters: ExecuteCommandParams, reply: Reply<Value>) {
        let mut arguments = parameters.arguments.into_iter();
        let uri = arguments.next().and_then(|uri| serde_json::from_value::<Uri>(uri).ok());
        let Some(file) = uri.and_then(|uri| self.find_open_file(&uri)) else {
            return reply.send_response(Err("Open a learning task first.".into()));
        };
        let (root, argument) =
            (self.workspace.get_root(file), arguments.next().unwrap_or_default());
        match parameters.command.as_str() {
            LEARN if argument == "weights" => self.start_learning(file, Learner::Weights),
            LEARN => self.start_learning(file, self.settings.learner),
            CANCEL => {
                self.task_mut(root).jobs.cancel_jobs();
                self.tasks[&root].explain_state.cancel_request();
            }
            CLEAR => self.clear_last_result(root),
            CLOSE_PREVIEW => self.task_mut(root).preview.close_preview(),
            TEST => match serde_json::from_value(argument) {
                Ok(rules) => {
                    return reply.send_response(self.start_test(file, rules).map(|()| Value::Null));
                }
                Err(_) => {
                    return reply
                        .reject_params("Name the hypothesis to test, as `{ uri }` or `{ text }`.");
                }
            },
            PREVIEW => return self.open_preview(file, reply),
            EXPLAIN => return self.handle_explain(file, argument, reply),
            WHY_RULE => return self.handle_why_rule(root, argument, reply),
            SOLVE => return self.handle_solve(file, argument, reply),
            ACCEPT => return self.accept_rules(root, &argument, reply),
            ELICIT => return self.run_elicit_step(file, argument, reply),
            APPLY_EDIT => match serde_json::from_value(argument) {
                Ok(edit) => return self.apply_edit(edit, Value::Null, reply),
                Err(error) => {
                    return reply.reject_params(format!("Invalid workspace edit: {error}"));
                }
            },
            other => unreachable!("`{other}` is listed, and has no arm"),
        }
        reply.send_response(Ok(Value::Null));
    }

    fn start_learning(&mut self, file: FileId, learner: Learner) {
        let job = ReportJob::Learn(LearnJob { learner, search: None, style: RuleStyle::Clingo });
        self.record_user_request(file, None);
        self.submit_job(PendingJob {
            file,
            job,
            kind: JobKind::Learn,
            title: "Learning",
            is_automatic: false,
        });
    }

    fn start_test(&mut self, file: FileId, hypothesis: HypothesisArgument) -> Result<(), String> {
        let ((path, text), source) = match hypothesis {
            HypothesisArgument::Text { text } => (("hypothesis".into(), text), None),
            HypothesisArgument::File { uri } => {
                (self.read_hypothesis(&uri)?, self.find_open_file(&uri))
            }
        };
        // A `las-part` document is closed after this command, so its edits cannot be tracked.
        let source = source.filter(|&source| self.is_task_document(source));
        self.record_user_request(file, source.map(HypothesisSource::File));
        self.submit_job(PendingJob {
            file,
            job: ReportJob::Test(TestJob { path, text }),
            kind: JobKind::Test,
            title: "Testing a hypothesis",
            is_automatic: false,
        });
        Ok(())
    }

    fn read_hypothesis(&self, uri: &Uri) -> Result<(PathBuf, String), String> {
        if let Some(file) = self.find_open_file(uri) {
            return Ok((
                self.workspace.get_path(file).into(),
                self.workspace.get_document(file).text().into(),
            ));
        }
        let path = to_file_path(uri).ok_or("The hypothesis is not a file.")?;
        let text = las_task::read_file(&path)
            .map_err(|error| format!("Cannot read {}: {error}", path.display()))?;
        Ok((path, text))
    }

    /// Falls back to the path, because clients may encode a URI differently in a command argument
    /// and in `didOpen`.
    fn find_open_file(&self, uri: &Uri) -> Option<FileId> {
        let find_by_path = || {
            self.workspace
                .find_file(&to_file_path(uri)?)
                .filter(|file| self.open_documents.contains_key(file))
        };
        self.files_by_uri.get(uri).copied().or_else(find_by_path)
    }

    pub fn apply_edit(&self, edit: WorkspaceEdit, result: Value, reply: Reply<Value>) {
        if !self.capabilities.has_apply_edit {
            return reply
                .send_response(Err("This editor does not let a server edit files.".into()));
        }
        let parameters = ApplyWorkspaceEditParams { label: None, edit };
        self.client.send_request::<ApplyWorkspaceEdit>(parameters, |response| match response {
            Some(response) if response.applied => reply.send_response(Ok(result)),
            rejection => {
                let reason = rejection.and_then(|it| it.failure_reason).map(|it| format!(" {it}"));
                reply.send_response(Err(format!(
                    "The editor did not apply the edit.{}",
                    reason.unwrap_or_default()
                )));
            }
        });
    }
}

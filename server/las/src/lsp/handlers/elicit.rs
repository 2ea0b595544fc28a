//! Preference elicitation. The client stores the current question, and the task file stores the
//! replies.

use las_ide::FileId;
use las_worker::{ContextSource, Job, JobError, QuestionJob, RecordReplyJob, RecordReplyResponse};
use serde_json::{Value, json};

use crate::lsp::GlobalState;
use crate::lsp::extensions::ElicitStep;
use crate::lsp::main_loop::Reply;

impl GlobalState {
    pub fn run_elicit_step(&mut self, file: FileId, step: Value, reply: Reply<Value>) {
        let context_source = ContextSource::Plain;
        match serde_json::from_value(step) {
            Ok(ElicitStep::Ask(options)) if (2..=9).contains(&options.choices) => {
                let job = QuestionJob { context_source, options };
                self.run_dialogue_job(file, job, reply, |_, question, reply| {
                    reply.send_response(Ok(json!(question)))
                });
            }
            Ok(ElicitStep::Record { question, reply: user_reply }) => {
                let job = RecordReplyJob { context_source, question, reply: user_reply };
                let version = self.get_version(file);
                self.run_dialogue_job(
                    file,
                    job,
                    reply,
                    move |state, response, reply| match response {
                        RecordReplyResponse::Accepted(_) if state.get_version(file) != version => {
                            let message =
                                "The task was edited meanwhile, so that reply is not saved.";
                            reply.send_response(Err(message.into()));
                        }
                        RecordReplyResponse::Accepted(text) => {
                            let edit =
                                state.workspace.get_analysis(file).append_lines(file, text.lines());
                            state.apply_edit(
                                state.to_workspace_edit(vec![edit]),
                                Value::Null,
                                reply,
                            );
                        }
                        RecordReplyResponse::Rejected(message) => reply.send_response(Err(message)),
                    },
                );
            }
            _ => {
                reply.reject_params("Pass `{ ask, choices, critiques }` or `{ question, reply }`.")
            }
        }
    }

    /// Passes the response of `job` to `on_response`, or sends its error to the client.
    fn run_dialogue_job<J: Job>(
        &mut self,
        file: FileId,
        job: J,
        reply: Reply<Value>,
        on_response: impl FnOnce(&mut GlobalState, J::Response, Reply<Value>) + Send + 'static,
    ) {
        let root = self.workspace.get_root(file);
        let inputs = self.workspace.get_analysis(root).build_inputs();
        let request = self
            .build_worker_request(inputs, job, self.settings.time_limit)
            .with_cancellation(&reply);
        let on_finish =
            move |state: &mut GlobalState, result: Result<J::Response, JobError>| match result {
                Ok(response) => on_response(state, response, reply),
                Err(error) => reply.send_response(Err(error.to_string())),
            };
        self.task_mut(root).dialogue_worker.run_request(request, on_finish);
    }
}

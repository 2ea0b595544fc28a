//! Explanations: a quick one runs automatically after each job, and a thorough one on request.
//!
//! Each runs in a separate worker, so that killing it does not discard the learner's cache.

mod diagnostics;

use las_ide::{Anchors, FileId};
use las_worker::{
    Event, ExampleSelector, ExplainJob, ExplainSubject, Explanation, JobError, Learner,
    MembershipJob, Report, ReportJob, SpaceMembership, Status, TestJob,
};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{MessageType, Position, ProgressToken};

use super::worker_handle::{CancelGuard, WorkerHandle, WorkerRequest};
use crate::lsp::GlobalState;
use crate::lsp::extensions::TextResponse;
use crate::lsp::main_loop::Reply;

#[derive(Default)]
pub struct ExplainState {
    cached: Option<CachedExplanation>,
    /// The pending user request.
    pending_request: Option<CancelGuard>,
    /// The progress token through which the client can cancel `pending_request`.
    progress_token: Option<ProgressToken>,
}

/// The explanation of the result for one version of a task.
struct CachedExplanation {
    id: u64,
    anchors: Anchors,
    subject: ExplainSubject,
    explanation: Option<Explanation>,
    cancel_guard: Option<CancelGuard>,
}

impl ExplainState {
    pub fn anchors_mut(&mut self) -> Option<&mut Anchors> {
        self.cached.as_mut().map(|cached| &mut cached.anchors)
    }

    /// Cancels the automatic explanation if the text was edited.
    pub fn cancel_if_outdated(&mut self) {
        self.cached
            .iter_mut()
            .filter(|it| it.anchors.is_edited())
            .for_each(|it| it.cancel_guard = None);
    }

    pub fn cancel_request(&self) {
        self.pending_request.iter().for_each(CancelGuard::cancel);
    }

    pub fn clear(&mut self) {
        self.cached = None;
    }
}

impl GlobalState {
    /// `report` is the result of `job` on the text from which `anchors` were created.
    pub fn explain_outcome(
        &mut self,
        root: FileId,
        job: ReportJob,
        report: &Report,
        anchors: &Anchors,
    ) {
        let status = report.status;
        let subject = match (job, status) {
            (ReportJob::Test(TestJob { path, text }), Status::Tested) => {
                ExplainSubject::Rules { path, text, status }
            }
            _ if report.learner == Learner::Weights => return,
            (_, Status::Unsatisfiable) if report.learner == Learner::Las => {
                ExplainSubject::NoSolution
            }
            (ReportJob::Learn(_), _) if report.solution.score.is_some() => {
                let text =
                    report.solution.rules.iter().map(|it| format!("{}\n", it.text)).collect();
                ExplainSubject::Rules { path: "hypothesis".into(), text, status }
            }
            _ => return,
        };
        let id = self.create_cache_entry(root, subject.clone(), anchors.clone());
        if self.settings.explain.automatic && !anchors.is_edited() {
            let job = ExplainJob { subject, focus: None, is_thorough: false };
            let request = self.build_explain_request(root, job);
            let cancel_guard = self.start_explanation(root, request, Some(id), |_, _| {});
            if let Some(cached) = &mut self.task_mut(root).explain_state.cached {
                cached.cancel_guard = Some(cancel_guard);
            }
        }
    }

    /// `las.explain`: explains the example at `position` if there is one, and otherwise the task.
    pub fn handle_explain(&mut self, file: FileId, position: Value, reply: Reply<Value>) {
        let root = self.workspace.get_root(file);
        let analysis = self.workspace.get_analysis(root);
        let (anchors, is_current) =
            (Anchors::new(&analysis), self.get_current_explanation(root).is_some());
        drop(analysis);
        let offset =
            serde_json::from_value::<Position>(position).ok().map(|it| self.to_offset(file, it));
        let offset = offset.filter(|cursor| {
            anchors.iter_example_spans(file).any(|it| (it.start..it.end).contains(cursor))
        });
        let focus = offset.map(|offset| ExampleSelector::At {
            file: self.workspace.get_path(file).into(),
            offset,
        });
        let current = self.tasks[&root].explain_state.cached.as_ref().filter(|_| is_current);
        let subject = current.map_or(ExplainSubject::Outcome, |cached| cached.subject.clone());
        let id = focus.is_none().then(|| self.create_cache_entry(root, subject.clone(), anchors));

        let token = ProgressToken::String(format!("las/explain/{}", self.next_id()));
        let progress = self
            .capabilities
            .has_progress
            .then(|| self.client.begin_progress(token.clone(), "Explaining"));
        let job = ExplainJob { subject, focus, is_thorough: true };
        let request = self.build_explain_request(root, job).with_cancellation(&reply);
        let cancel_guard = self.start_explanation(root, request, id, move |state, result| {
            drop(progress);
            if reply.is_pending() {
                reply.send_response(
                    result.and_then(|explanation| state.show_explanation(root, &explanation)),
                );
            }
        });
        let explain_state = &mut self.task_mut(root).explain_state;
        (explain_state.pending_request, explain_state.progress_token) =
            (Some(cancel_guard), Some(token));
    }

    /// `las.whyRule`
    pub fn handle_why_rule(&mut self, root: FileId, rule: Value, reply: Reply<Value>) {
        let Value::String(rule) = rule else {
            return reply.reject_params("Name the rule to ask about.");
        };
        let request =
            self.build_explain_request(root, MembershipJob { rule }).with_cancellation(&reply);
        let on_finish = move |state: &mut GlobalState,
                              result: Result<SpaceMembership, JobError>| {
            reply.send_response(result.map_err(|failure| failure.to_string()).map(|membership| {
                let text = membership.format_lines().join("\n");
                if !state.capabilities.renders_preview {
                    state.client.show_message(MessageType::INFO, text.clone());
                }
                json!(TextResponse { text })
            }));
        };
        self.task_mut(root).explain_state.pending_request =
            Some(WorkerHandle::default().run_request(request, |_| {}, on_finish));
    }

    pub fn cancel_explanation(&self, token: &ProgressToken) {
        let states = self.tasks.values().map(|task| &task.explain_state);
        states
            .filter(|it| it.progress_token.as_ref() == Some(token))
            .for_each(ExplainState::cancel_request);
    }

    fn create_cache_entry(
        &mut self,
        root: FileId,
        subject: ExplainSubject,
        anchors: Anchors,
    ) -> u64 {
        let id = self.next_id();
        let cached =
            CachedExplanation { id, anchors, subject, explanation: None, cancel_guard: None };
        self.task_mut(root).explain_state.cached = Some(cached);
        self.dirty_files.insert(root);
        id
    }

    fn get_current_explanation(&self, root: FileId) -> Option<&CachedExplanation> {
        let cached = self.tasks.get(&root)?.explain_state.cached.as_ref()?;
        cached.anchors.is_current(&self.workspace.get_analysis(root)).then_some(cached)
    }

    /// Stores each partial explanation in the cache entry `id`, and passes the last one to
    /// `finish`.
    fn start_explanation(
        &self,
        root: FileId,
        request: WorkerRequest<ExplainJob>,
        id: Option<u64>,
        on_finish: impl FnOnce(&mut GlobalState, Result<Explanation, String>) + Send + 'static,
    ) -> CancelGuard {
        let (sender, stages) = std::sync::mpsc::channel();
        let actor = self.actor.clone();
        let on_event = move |event: &Event| {
            if let Event::Explained(stage) = event {
                let _ = sender.send(stage.clone());
                let stage = stage.clone();
                actor.post_message(move |state| state.store_explanation(root, id, *stage));
            }
        };
        let on_finish = move |state: &mut GlobalState, result| {
            let last = match (result, stages.try_iter().last()) {
                (Ok(last), _) => last,
                (Err(JobError::Stopped(_)), Some(last)) => *last,
                (Err(failure), _) => return on_finish(state, Err(failure.to_string())),
            };
            state.store_explanation(root, id, last.clone());
            on_finish(state, Ok(last));
        };
        WorkerHandle::default().run_request(request, on_event, on_finish)
    }

    fn build_explain_request<J>(&self, root: FileId, job: J) -> WorkerRequest<J> {
        self.build_worker_request(
            self.workspace.get_analysis(root).build_inputs(),
            job,
            self.settings.explain.time_limit,
        )
    }

    fn store_explanation(&mut self, root: FileId, id: Option<u64>, explanation: Explanation) {
        let cached = self.tasks.get_mut(&root).and_then(|task| task.explain_state.cached.as_mut());
        if let Some(cached) = cached.filter(|cached| Some(cached.id) == id) {
            cached.explanation = Some(explanation);
            self.dirty_files.insert(root);
        }
    }

    /// An editor plug-in displays the text itself. Any other client is asked to open it as a file.
    fn show_explanation(
        &mut self,
        root: FileId,
        explanation: &Explanation,
    ) -> Result<Value, String> {
        let text = explanation.format_lines().join("\n");
        if !self.capabilities.renders_preview {
            self.show_temp_document(root, "explanation", &format!("{text}\n"))?;
        }
        Ok(json!(TextResponse { text }))
    }
}

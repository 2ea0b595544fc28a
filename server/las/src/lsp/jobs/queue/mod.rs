//! The long-running jobs of a task, such as learning. They run one at a time, and report progress
//! and a result.
//!
//! Each is a [`ReportJob`].

mod progress;
mod result;

use std::time::Instant;

use las_ide::{Anchors, FileId};
use las_worker::{JobError, Phase, Report, ReportJob, Solution, Status};
use tower_lsp_server::ls_types::{ProgressToken, Uri};

use self::progress::{ProgressUpdate, create_event_handler};
pub use self::result::format_outcome;
use super::last_result::LastResult;
use super::worker_handle::{CancelGuard, WorkerHandle};
use crate::lsp::GlobalState;
use crate::lsp::client::{ClientHandle, ProgressHandle};
use crate::lsp::extensions::{JobKind, JobStatus, ResultNotification};

#[derive(Default)]
pub struct JobQueue {
    worker: WorkerHandle,
    running: Option<RunningJob>,
    /// Starts when the running job, which has been cancelled, ends.
    next: Option<PendingJob>,
}

pub struct PendingJob {
    /// The open file that was passed to the command.
    pub file: FileId,
    pub job: ReportJob,
    pub kind: JobKind,
    pub title: &'static str,
    /// Whether the job was started automatically. Such a job shows no message when it ends.
    pub is_automatic: bool,
}

struct RunningJob {
    id: u64,
    job: ReportJob,
    kind: JobKind,
    is_automatic: bool,
    uri: Uri,
    version: i32,
    started: Instant,
    anchors: Anchors,
    /// The best result so far.
    report: Report,
    phase: Option<Phase>,
    progress: Option<ProgressHandle>,
    cancel_guard: CancelGuard,
}

impl GlobalState {
    pub fn submit_job(&mut self, pending_job: PendingJob) {
        let root = self.workspace.get_root(pending_job.file);
        let jobs = &mut self.task_mut(root).jobs;
        jobs.cancel_jobs();
        jobs.next = Some(pending_job);
        self.start_next_job(root);
    }

    pub fn cancel_progress(&mut self, token: &ProgressToken) {
        self.cancel_explanation(token);
        let jobs = self.tasks.values_mut().map(|task| &mut task.jobs);
        jobs.filter(|jobs| {
            jobs.running.as_ref().is_some_and(|job| create_progress_token(job.id) == *token)
        })
        .for_each(JobQueue::cancel_jobs);
    }

    fn start_next_job(&mut self, root: FileId) {
        let jobs = &mut self.task_mut(root).jobs;
        let is_idle = !jobs.is_running();
        let Some(PendingJob { file, job, kind, title, is_automatic }) =
            jobs.next.take_if(|_| is_idle)
        else {
            return;
        };
        let Some(open) = self.open_documents.get(&file) else { return };
        let (uri, version) = (open.uri.clone(), open.version);
        let id = self.next_id();

        let analysis = self.workspace.get_analysis(root);
        let anchors = Anchors::new(&analysis);
        let report = Report::new(Status::Stopped, analysis.dialect(), analysis.example_count());
        let request = self.build_worker_request(
            analysis.build_inputs(),
            job.clone(),
            self.settings.time_limit,
        );
        drop(analysis);
        let progress = self
            .capabilities
            .has_progress
            .then(|| self.client.begin_progress(create_progress_token(id), title));

        let on_event = create_event_handler(self.actor.clone(), root, id, is_automatic);
        let jobs = &mut self.task_mut(root).jobs;
        let on_finish = move |state: &mut GlobalState, result| state.finish_job(root, id, result);
        let cancel_guard = jobs.worker.run_request(request, on_event, on_finish);
        let started = Instant::now();
        jobs.running = Some(RunningJob {
            id,
            job,
            kind,
            is_automatic,
            uri,
            version,
            started,
            anchors,
            report,
            phase: None,
            progress,
            cancel_guard,
        });
        self.apply_progress_update(root, id, ProgressUpdate::default());
        self.publish_last_result(root);
    }

    fn apply_progress_update(&mut self, root: FileId, id: u64, update: ProgressUpdate) {
        let Some(task) = self.tasks.get_mut(&root) else { return };
        let Some(job) = task.jobs.running.as_mut().filter(|job| job.id == id) else { return };
        job.phase = update.phase.or(job.phase);
        job.report.lower_bound = update.lower_bound.or(job.report.lower_bound);
        let is_better = update.solution.is_some();
        if let Some(solution) = update.solution {
            job.report.solution = solution;
            task.last_result = Some(job.to_last_result(false));
            task.explain_state.clear();
        }
        job.progress.as_ref().inspect(|progress| progress.report_message(job.format_status()));
        self.tasks[&root]
            .jobs
            .running
            .as_ref()
            .inspect(|job| self.send_result(job, JobStatus::Running, None));
        if is_better {
            self.dirty_files.insert(root);
            self.publish_last_result(root);
        }
    }

    fn finish_job(&mut self, root: FileId, id: u64, result: Result<Report, JobError>) {
        let Some(task) = self.tasks.get_mut(&root) else { return };
        let Some(mut job) = task.jobs.running.take_if(|job| job.id == id) else { return };
        job.phase = None;
        let failure = match result {
            Ok(report) => {
                job.report = report;
                // `las/result` has no statistics.
                job.report.remove_statistics();
                task.explain_state.clear();
                if job.report.status == Status::Unsatisfiable {
                    task.last_result = None;
                } else if job.report.status == Status::Tested || job.report.solution.score.is_some()
                {
                    task.last_result = Some(job.to_last_result(true));
                }
                None
            }
            Err(failure) => Some(failure),
        };
        // If the job fails after finding a hypothesis, that hypothesis is kept.
        task.last_result.iter_mut().for_each(|last_result| last_result.is_final = true);
        let is_replaced = task.jobs.next.is_some();
        if failure.is_none() && !is_replaced {
            let is_current = job.anchors.is_current(&self.workspace.get_analysis(root));
            task.live.record_outcome(&job.report, job.started.elapsed(), is_current);
            self.explain_outcome(root, job.job.clone(), &job.report, &job.anchors);
        }
        // Sends diagnostics and decorations first, so that a client has them when it receives the
        // final result.
        self.dirty_files.insert(root);
        self.publish_diagnostics();
        self.publish_last_result(root);
        let (status, cause, severity, message) = job.build_final_status(failure);
        self.send_result(&job, status, cause);
        if !self.capabilities.renders_decorations && !is_replaced && !job.is_automatic {
            self.client.show_message(severity, message);
        }
        self.start_next_job(root);
        self.start_automatic_job(root);
    }
}

impl JobQueue {
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn has_user_job(&self) -> bool {
        let running = self.running.iter().map(|job| job.is_automatic);
        running
            .chain(self.next.iter().map(|pending_job| pending_job.is_automatic))
            .any(|is_automatic| !is_automatic)
    }

    /// Returns a short status text for the running job.
    pub fn format_status(&self) -> Option<String> {
        self.running.as_ref().map(RunningJob::format_status)
    }

    pub fn uri(&self) -> Option<&Uri> {
        self.running.as_ref().map(|job| &job.uri)
    }

    pub fn anchors_mut(&mut self) -> Option<&mut Anchors> {
        self.running.as_mut().map(|job| &mut job.anchors)
    }

    pub fn cancel_jobs(&mut self) {
        self.next = None;
        self.running.iter().for_each(|job| job.cancel_guard.cancel());
    }

    /// Cancels the running job without waiting for its response, because its task was closed.
    pub fn abort_job(self, client: &ClientHandle) {
        if let Some(mut job) = self.running {
            job.report.solution = Solution::default();
            let (status, cause) = (JobStatus::Finished(job.report.status), "the task was closed");
            let result = job.build_result(status, Some(cause.into()), |_| None);
            client.send_notification::<ResultNotification>(result);
        }
    }
}

impl RunningJob {
    fn to_last_result(&self, is_final: bool) -> LastResult {
        LastResult {
            uri: self.uri.clone(),
            anchors: self.anchors.clone(),
            report: self.report.clone(),
            is_final,
        }
    }
}

fn create_progress_token(job_id: u64) -> ProgressToken {
    ProgressToken::String(format!("las/job/{job_id}"))
}

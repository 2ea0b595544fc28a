//! Automatic jobs: learning after an edit or a save, and testing rules while they are typed.

use std::time::Duration;

use las_ide::{FileId, Severity};
use las_worker::{LearnJob, Learner, Report, ReportJob, RuleStyle, Status, TestJob};
use serde::Deserialize;

use super::queue::PendingJob;
use crate::lsp::GlobalState;
use crate::lsp::extensions::JobKind;

/// With `LearnTrigger::Auto`, a task that was learned in less than this is relearned on save.
const FAST_TASK_THRESHOLD: Duration = Duration::from_secs(1);

/// When a task is learned automatically.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum LearnTrigger {
    /// On save, if the last run took less than `FAST_TASK_THRESHOLD`.
    #[default]
    Auto,
    /// Never.
    Request,
    Save,
    Type,
}

#[derive(Default)]
pub struct AutoLearnState {
    /// The file of the last edit for which no job has started.
    edited_file: Option<FileId>,
    /// Whether the task has been learned since the last edit.
    is_learned: bool,
    is_fast: bool,
    /// The source of the hypothesis that is retested after each edit, until the user requests
    /// learning.
    hypothesis_source: Option<HypothesisSource>,
    /// The tokens of the `%! try:` comments at the last check.
    try_tokens: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HypothesisSource {
    /// The `%! try:` comments of a file of the task.
    Comments(FileId),
    /// An open file of rules.
    File(FileId),
}

impl AutoLearnState {
    pub fn record_outcome(&mut self, report: &Report, elapsed: Duration, is_current: bool) {
        if report.learner != Learner::Las {
            self.is_fast = false;
        } else if report.status != Status::Tested {
            self.is_fast =
                elapsed < FAST_TASK_THRESHOLD && (report.status != Status::Stopped || self.is_fast);
            self.is_learned = is_current && report.status != Status::Stopped;
        }
    }

    pub fn reset_state(&mut self) {
        (self.is_fast, self.hypothesis_source) = (false, None);
    }

    fn should_learn_on_save(&self, trigger: LearnTrigger, learner: Learner) -> bool {
        let is_enabled = match trigger {
            LearnTrigger::Auto => self.is_fast && learner == Learner::Las,
            LearnTrigger::Save => true,
            LearnTrigger::Request | LearnTrigger::Type => false,
        };
        is_enabled && !self.is_learned && self.hypothesis_source.is_none()
    }
}

impl GlobalState {
    pub fn record_edit(&mut self, file: FileId) {
        for (&root, task) in &mut self.tasks {
            let is_task_file =
                self.workspace.iter_roots_containing(file).any(|task_root| task_root == root);
            if is_task_file || task.live.hypothesis_source == Some(HypothesisSource::File(file)) {
                task.live.edited_file = Some(file);
                task.live.is_learned &= !is_task_file;
                task.explain_state.cancel_if_outdated();
                task.restart_debounce();
            }
        }
    }

    /// Records a job that the user requested, whose result then determines the decorations.
    pub fn record_user_request(
        &mut self,
        file: FileId,
        hypothesis_source: Option<HypothesisSource>,
    ) {
        let try_rules =
            self.workspace.get_analysis(file).extract_try_rules(file).unwrap_or_default();
        let live = &mut self.task_mut(self.workspace.get_root(file)).live;
        (live.edited_file, live.hypothesis_source, live.try_tokens) =
            (None, hypothesis_source, split_tokens(&try_rules));
    }

    /// Runs after the debounce delay, and after each job.
    pub fn start_automatic_job(&mut self, root: FileId) {
        let Some(edited) = self.tasks.get(&root).and_then(|task| task.live.edited_file) else {
            return;
        };
        let Some(file) = self.find_automatic_job_file(root) else { return };
        self.task_mut(root).live.edited_file = None;
        if self.open_documents.contains_key(&edited) && self.workspace.get_root(edited) == root {
            self.update_hypothesis_source(root, edited);
        }
        let (source, text) = match self.tasks[&root].live.hypothesis_source {
            Some(HypothesisSource::Comments(source))
                if self.open_documents.contains_key(&source) =>
            {
                (source, self.workspace.get_analysis(root).extract_try_rules(source))
            }
            Some(HypothesisSource::File(source)) if self.open_documents.contains_key(&source) => {
                let text = self.workspace.get_document(source).text();
                (source, Some(text.to_owned()).filter(|_| !self.has_errors(source)))
            }
            _ if self.settings.live == LearnTrigger::Type => return self.start_relearning(file),
            _ => return,
        };
        let Some(text) = text else { return };
        let job = ReportJob::Test(TestJob { path: self.workspace.get_path(source).into(), text });
        self.submit_job(PendingJob {
            file,
            job,
            kind: JobKind::Test,
            title: "Testing a hypothesis",
            is_automatic: true,
        });
    }

    pub fn relearn_saved_task(&mut self, file: FileId) {
        let root = self.workspace.get_root(file);
        if self.tasks[&root].live.should_learn_on_save(self.settings.live, self.settings.learner)
            && let Some(file) = self.find_automatic_job_file(root)
        {
            self.start_relearning(file);
        }
    }

    fn update_hypothesis_source(&mut self, root: FileId, file: FileId) {
        let Some(try_rules) = self.workspace.get_analysis(root).extract_try_rules(file) else {
            return;
        };
        let (try_rules, live) = (split_tokens(&try_rules), &mut self.task_mut(root).live);
        if try_rules.is_empty() && live.hypothesis_source == Some(HypothesisSource::Comments(file))
        {
            live.try_tokens.clear();
            self.clear_last_result(root);
        } else if !try_rules.is_empty() && try_rules != live.try_tokens {
            (live.hypothesis_source, live.try_tokens) =
                (Some(HypothesisSource::Comments(file)), try_rules);
        }
    }

    fn start_relearning(&mut self, file: FileId) {
        let analysis = self.workspace.get_analysis(file);
        let is_task = analysis.has_space() && analysis.example_count() > 0;
        drop(analysis);
        if is_task {
            let job = ReportJob::Learn(LearnJob {
                learner: self.settings.learner,
                search: None,
                style: RuleStyle::Clingo,
            });
            self.submit_job(PendingJob {
                file,
                job,
                kind: JobKind::Learn,
                title: "Learning",
                is_automatic: true,
            });
        }
    }

    /// Returns the open file for which an automatic job can start, or `None` if the task has errors
    /// or a user-requested job.
    fn find_automatic_job_file(&mut self, root: FileId) -> Option<FileId> {
        let task = self.tasks.get(&root).filter(|task| !task.jobs.has_user_job())?;
        let previous_file =
            task.last_result.as_ref().and_then(|it| self.files_by_uri.get(&it.uri).copied());
        let files = self.workspace.get_analysis(root).iter_files().collect::<Vec<_>>();
        let file =
            previous_file.or(files.iter().copied().find(|&file| self.is_task_document(file)));
        self.publish_diagnostics();
        file.filter(|_| !files.iter().any(|file| self.has_errors(*file)))
    }

    fn has_errors(&self, file: FileId) -> bool {
        self.get_published_diagnostics(file)
            .iter()
            .any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

fn split_tokens(rules: &str) -> Vec<String> {
    rules.split_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use las_task::Dialect;

    use super::*;

    #[test]
    fn auto_trigger_relearns_only_fast_modified_task_on_save() {
        let should_learn = |status, elapsed, is_current| {
            let mut live = AutoLearnState::default();
            live.record_outcome(&Report::new(status, Dialect::Ilasp, 1), elapsed, is_current);
            live.should_learn_on_save(LearnTrigger::default(), Learner::Las)
        };
        assert!(should_learn(Status::Optimal, FAST_TASK_THRESHOLD / 2, false));
        assert!(should_learn(Status::Unsatisfiable, FAST_TASK_THRESHOLD / 2, false));
        assert!(!should_learn(Status::Optimal, FAST_TASK_THRESHOLD / 2, true));
        assert!(!should_learn(Status::Optimal, FAST_TASK_THRESHOLD * 2, false));
        assert!(!should_learn(Status::Stopped, FAST_TASK_THRESHOLD / 2, false));
    }
}

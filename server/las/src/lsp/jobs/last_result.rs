//! The last result of a task, mapped to the current text.

use std::path::Path;

use las_ide::{Analysis, Anchors, FileId, Location, Workspace};
use las_syntax::Span;
use las_worker::{ExampleInfo, LearnedRule, Report, SourceLocation};
use rustc_hash::FxHashSet;
use tower_lsp_server::ls_types::Uri;

use crate::lsp::GlobalState;
use crate::lsp::extensions::{
    Decorations, ExampleDecoration, MarksNotification, MarksParams, RuleDecoration,
};

pub struct LastResult {
    /// The URI that was passed to the command that started the job.
    pub uri: Uri,
    pub anchors: Anchors,
    pub report: Report,
    /// False while the job may still find a better hypothesis.
    pub is_final: bool,
}

/// Maps `source_location`, as reported by a worker, to the current text. Returns `None` if the
/// statement was deleted.
pub fn map_location(
    workspace: &Workspace,
    anchors: &Anchors,
    source_location: &SourceLocation,
) -> Option<Location> {
    anchors.find_location(
        workspace.find_file(Path::new(&source_location.file))?,
        source_location.bytes.start as u32,
    )
}

impl LastResult {
    pub fn is_outdated(&self, analysis: &Analysis) -> bool {
        !self.anchors.is_current(analysis)
    }

    pub fn locate_rules(
        &self,
        workspace: &Workspace,
    ) -> impl Iterator<Item = (Location, &LearnedRule)> {
        self.report.solution.rules.iter().filter_map(move |rule| {
            Some((map_location(workspace, &self.anchors, &rule.location)?, rule))
        })
    }

    pub fn locate_uncovered(
        &self,
        workspace: &Workspace,
    ) -> impl Iterator<Item = (Location, &ExampleInfo)> {
        self.report
            .solution
            .uncovered
            .iter()
            .filter_map(move |it| Some((map_location(workspace, &self.anchors, &it.location)?, it)))
    }
}

impl GlobalState {
    /// Sends `las/marks` for each open file of the task, and requests a refresh of code lenses and
    /// inlay hints.
    pub fn publish_last_result(&self, root: FileId) {
        self.refresh_views();
        if !self.capabilities.renders_decorations {
            return;
        }
        let (analysis, task) = (self.workspace.get_analysis(root), &self.tasks[&root]);
        let last_result = task.last_result.as_ref();
        for file in analysis.iter_files().filter(|&file| self.workspace.get_root(file) == root) {
            let Some(open) = self.open_documents.get(&file) else { continue };
            let decorations = last_result
                .map(|last_result| self.build_decorations(last_result, file))
                .unwrap_or_default();
            let task_uri = last_result.map(|it| &it.uri).or(task.jobs.uri()).unwrap_or(&open.uri);
            self.client.send_notification::<MarksNotification>(MarksParams {
                uri: open.uri.clone(),
                version: open.version,
                task_uri: task_uri.clone(),
                is_running: task.jobs.is_running(),
                is_outdated: last_result.is_some_and(|it| it.is_outdated(&analysis)),
                decorations,
            });
        }
    }

    pub fn clear_last_result(&mut self, root: FileId) {
        let task = self.task_mut(root);
        task.last_result = None;
        task.explain_state.clear();
        task.live.reset_state();
        self.dirty_files.insert(root);
        self.publish_last_result(root);
    }

    fn build_decorations(&self, last_result: &LastResult, file: FileId) -> Decorations {
        let document = self.workspace.get_document(file);
        let get_line = |offset| document.get_line_number(offset);
        let rules =
            last_result.locate_rules(&self.workspace).filter(|(location, _)| location.file == file);
        let rules = rules.map(|(Location { span, .. }, rule)| RuleDecoration {
            line: get_line(span.start),
            end_line: get_line(span.end),
            text: rule.text.clone(),
            cost: rule.cost,
        });
        let uncovered: Vec<_> = last_result
            .locate_uncovered(&self.workspace)
            .filter(|(location, _)| location.file == file)
            .collect();
        let spans: FxHashSet<Span> = uncovered.iter().map(|(location, _)| location.span).collect();
        let covered =
            last_result.anchors.iter_example_spans(file).filter(|span| !spans.contains(span));
        let uncovered = uncovered.iter().map(|(location, example)| ExampleDecoration {
            line: get_line(location.span.start),
            id: example.id.clone(),
            penalty: example.penalty,
        });
        Decorations {
            rules: rules.collect(),
            covered_lines: document.get_line_numbers(covered.map(|span| span.start)).collect(),
            uncovered: uncovered.collect(),
        }
    }

    /// Returns a label for each learned rule at its declaration, for a client without `drawsMarks`.
    pub fn build_rule_labels(&self, file: FileId) -> Vec<(Span, String)> {
        let last_result = self
            .get_task(file)
            .last_result
            .as_ref()
            .filter(|_| !self.capabilities.renders_decorations);
        let Some(last_result) = last_result else { return Vec::new() };
        let outdated_suffix = if last_result.is_outdated(&self.workspace.get_analysis(file)) {
            " (outdated)"
        } else {
            ""
        };
        let rules =
            last_result.locate_rules(&self.workspace).filter(|(location, _)| location.file == file);
        rules
            .map(|(location, rule)| (location.span, format!("⇒ {}{outdated_suffix}", rule.text)))
            .collect()
    }
}

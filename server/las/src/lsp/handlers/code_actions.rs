//! Code lenses and code actions, which expose the commands to any client.

use las_ide::{FileId, Fix};
use las_syntax::{Span, format_count};
use serde_json::json;
use tower_lsp_server::ls_types::*;

use super::commands::{ACCEPT, CANCEL, CLEAR, EXPLAIN, LEARN, PREVIEW, TEST};
use crate::lsp::GlobalState;
use crate::lsp::main_loop::Reply;

/// Limits the size of the menu, since a selection can contain thousands of diagnostics.
const MAX_DIAGNOSTICS: usize = 10;

impl GlobalState {
    pub fn code_lens(&self, parameters: CodeLensParams) -> Option<Vec<CodeLens>> {
        let file = self.get_file_id(&parameters.text_document)?;
        let build_lens = |range, command| CodeLens { range, command: Some(command), data: None };
        let mut lenses: Vec<_> = self
            .build_task_commands(file)
            .into_iter()
            .map(|it| build_lens(Range::default(), it))
            .collect();
        for usage in self
            .get_task(file)
            .preview
            .locate_modes(&self.workspace)
            .iter()
            .filter(|it| it.location.file == file)
        {
            let command = self.build_command(file, usage.rules.to_string(), PREVIEW);
            lenses.push(build_lens(self.to_range(file, usage.location.span), command));
        }
        for (span, label) in self.build_rule_labels(file) {
            lenses.push(build_lens(
                self.to_range(file, span),
                self.build_command(file, label, EXPLAIN),
            ));
        }
        Some(lenses)
    }

    pub fn code_action(
        &mut self,
        parameters: CodeActionParams,
        reply: Reply<Option<CodeActionResponse>>,
    ) {
        let Some(file) = self.get_file_id(&parameters.text_document) else {
            return reply.send_response(Ok(None));
        };
        // A fix may edit any file of the task. With one file, waiting would only add latency.
        if self.workspace.get_analysis(file).iter_files().count() == 1 {
            return reply.send_response(Ok(Some(self.collect_actions(file, parameters))));
        }
        let version = self.get_version(file);
        self.run_after_sync([], move |state| {
            let is_current = state.get_version(file) == version && reply.is_pending();
            reply.send_response(Ok(is_current.then(|| state.collect_actions(file, parameters))));
        });
    }

    fn collect_actions(
        &mut self,
        file: FileId,
        parameters: CodeActionParams,
    ) -> CodeActionResponse {
        // The fixes come from the published diagnostics, so those must match the current document
        // version.
        self.reread_stale_files();
        self.publish_diagnostics();
        let (span, analysis) =
            (self.to_span(file, parameters.range), self.workspace.get_analysis(file));
        let (mut actions, mut silencers) = (Vec::new(), Vec::new());
        for diagnostic in self.find_published_diagnostics(file, span).take(MAX_DIAGNOSTICS) {
            let to_action = |fix: Fix, is_preferred| CodeAction {
                diagnostics: Some(vec![self.to_diagnostic(diagnostic)]),
                is_preferred: self.capabilities.has_preferred_actions.then_some(is_preferred),
                ..self.build_edit_action(fix, CodeActionKind::QUICKFIX)
            };
            actions.extend(
                diagnostic
                    .fixes
                    .iter()
                    .map(|it| to_action(it.clone(), diagnostic.fixes.len() == 1)),
            );
            silencers.extend(
                analysis
                    .list_suppression_fixes(diagnostic)
                    .into_iter()
                    .map(|it| to_action(it, false)),
            );
        }
        actions.extend(
            analysis
                .list_assists(file, span)
                .into_iter()
                .map(|it| self.build_edit_action(it, CodeActionKind::REFACTOR_REWRITE)),
        );
        actions.extend(self.build_explain_action(file, span, parameters.range.start));
        actions.append(&mut silencers);
        actions.extend(self.build_solve_actions(file, parameters.range.start));
        actions.extend(self.build_source_commands(file).into_iter().map(|command| CodeAction {
            title: command.title.clone(),
            kind: Some(CodeActionKind::SOURCE),
            command: Some(command),
            ..CodeAction::default()
        }));

        let is_requested = |action: &CodeAction| {
            let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
            parameters.context.only.as_ref().is_none_or(|only| {
                only.iter().any(|requested| is_subkind(kind, requested.as_str()))
            })
        };
        actions
            .into_iter()
            .filter(is_requested)
            .map(|action| self.to_action_or_command(file, action))
            .collect()
    }

    /// Returns the action that requests a full explanation of a diagnostic in `span`.
    fn build_explain_action(
        &self,
        file: FileId,
        span: Span,
        position: Position,
    ) -> Option<CodeAction> {
        let title = self.find_published_diagnostics(file, span).find_map(|it| match it.code {
            "uncovered-example" => Some("Explain, and compute the best score that covers it"),
            "no-solution" => Some("Explain why there is no solution"),
            _ => None,
        })?;
        let arguments = vec![json!(self.get_uri(file)), json!(position)];
        Some(CodeAction {
            title: title.into(),
            kind: Some(CodeActionKind::QUICKFIX),
            command: Some(Command::new(title.into(), EXPLAIN.into(), Some(arguments))),
            ..CodeAction::default()
        })
    }

    fn find_published_diagnostics(
        &self,
        file: FileId,
        span: Span,
    ) -> impl Iterator<Item = &las_ide::Diagnostic> {
        self.get_published_diagnostics(file).iter().filter(move |it| {
            it.location.span.start <= span.end && span.start <= it.location.span.end
        })
    }

    fn build_edit_action(&self, fix: Fix, kind: CodeActionKind) -> CodeAction {
        CodeAction {
            title: fix.title,
            kind: Some(kind),
            edit: Some(self.to_workspace_edit(fix.edits)),
            ..CodeAction::default()
        }
    }

    /// For a client without code action literals, converts an edit to a command that applies it.
    fn to_action_or_command(&self, file: FileId, action: CodeAction) -> CodeActionOrCommand {
        if self.capabilities.has_action_literals {
            return action.into();
        }
        let arguments = vec![json!(self.get_uri(file)), json!(action.edit)];
        let apply =
            || Command::new(action.title, super::commands::APPLY_EDIT.into(), Some(arguments));
        action.command.unwrap_or_else(apply).into()
    }

    /// Returns the commands shown at the top of `file`.
    fn build_task_commands(&self, file: FileId) -> Vec<Command> {
        let (analysis, task) = (self.workspace.get_analysis(file), self.get_task(file));
        if !analysis.has_space() && analysis.example_count() == 0 {
            return Vec::new();
        }
        let size = task.preview.size().map(|size| format!(" · {size}")).unwrap_or_default();
        let (examples, dialect) =
            (format_count(analysis.example_count(), "example"), analysis.dialect().name());
        let mut commands = vec![
            match task.jobs.format_status() {
                Some(summary) => (format!("Cancel · {summary}"), CANCEL),
                None => (format!("Learn{size} · {examples} · {dialect} dialect"), LEARN),
            },
            ("Preview space".into(), PREVIEW),
        ];
        // Only an editor plug-in can prompt for the hypothesis to test.
        if self.capabilities.renders_decorations {
            commands.push(("Test a hypothesis".into(), TEST));
        }
        if let Some(last_result) =
            task.last_result.as_ref().filter(|last_result| last_result.is_final)
        {
            let rule_count = last_result.report.solution.rules.len();
            if rule_count > 0 {
                commands.push((format!("Accept {}", format_count(rule_count, "rule")), ACCEPT));
            }
            let outdated_suffix =
                if last_result.is_outdated(&analysis) { ", outdated" } else { "" };
            commands.push((
                format!(
                    "Clear ({}{outdated_suffix})",
                    crate::lsp::jobs::queue::format_outcome(&last_result.report)
                ),
                CLEAR,
            ));
        }
        commands.into_iter().map(|(title, name)| self.build_command(file, title, name)).collect()
    }

    /// Returns the task commands as source actions, with one Accept command per destination.
    fn build_source_commands(&self, file: FileId) -> Vec<Command> {
        let expand_destinations = |command: Command| match command.command.as_str() {
            ACCEPT => [("into the background", "background"), ("into a file of their own", "file")]
                .map(|(title_suffix, destination)| {
                    let arguments = vec![json!(self.get_uri(file)), json!(destination)];
                    Command::new(
                        format!("{} {title_suffix}", command.title),
                        ACCEPT.into(),
                        Some(arguments),
                    )
                })
                .into(),
            _ => vec![command],
        };
        let mut commands = self.build_task_commands(file);
        if !commands.is_empty() {
            commands.push(self.build_command(file, "Explain the outcome".into(), EXPLAIN));
        }
        commands.into_iter().flat_map(expand_destinations).collect()
    }

    fn build_command(&self, file: FileId, title: String, name: &str) -> Command {
        Command::new(title, name.into(), Some(vec![json!(self.get_uri(file))]))
    }
}

/// Returns true if `kind` equals `parent_kind` or is below it in the dot-separated hierarchy.
fn is_subkind(kind: &str, parent_kind: &str) -> bool {
    let rest = kind.strip_prefix(parent_kind);
    rest.is_some_and(|rest| parent_kind.is_empty() || rest.is_empty() || rest.starts_with('.'))
}

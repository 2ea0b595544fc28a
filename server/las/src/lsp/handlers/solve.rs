//! The answer sets of an example under the last result, shown as a read-only file.

use las_ide::FileId;
use las_syntax::format_count;
use las_worker::{AnswerSetQuery, AnswerSets, ReasoningMode, SolveContext, SolveJob, SourceText};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{CodeAction, Command, Position};

use super::commands::SOLVE;
use crate::lsp::GlobalState;
use crate::lsp::extensions::{SolveArguments, SolveResponse};
use crate::lsp::main_loop::Reply;

/// The command cannot be cancelled from the UI, so it needs a timeout.
const TIMEOUT_SECONDS: f64 = 30.0;

const ACTIONS: [(ReasoningMode, &str); 4] = [
    (ReasoningMode::Some, "Solve this example"),
    (ReasoningMode::All, "Solve this example: all answer sets"),
    (ReasoningMode::Brave, "Solve this example: brave consequences"),
    (ReasoningMode::Cautious, "Solve this example: cautious consequences"),
];

impl GlobalState {
    pub fn build_solve_actions(&self, file: FileId, position: Position) -> Vec<CodeAction> {
        let build_action = |(mode, title): (ReasoningMode, &str)| {
            let arguments = vec![
                json!(self.get_uri(file)),
                json!(SolveArguments { position, mode: Some(mode) }),
            ];
            let command = Some(Command::new(title.into(), SOLVE.into(), Some(arguments)));
            CodeAction { title: title.into(), command, ..CodeAction::default() }
        };
        self.find_example_start(file, position)
            .map(|_| ACTIONS.map(build_action).into())
            .unwrap_or_default()
    }

    pub fn handle_solve(&mut self, file: FileId, argument: Value, reply: Reply<Value>) {
        let Ok(SolveArguments { position, mode }) = serde_json::from_value(argument) else {
            return reply.reject_params("Name the example to solve, as `{ position, mode }`.");
        };
        let Some(offset) = self.find_example_start(file, position) else {
            return reply.send_response(Err("Put the cursor on an example first.".into()));
        };
        let (root, path) =
            (self.workspace.get_root(file), self.workspace.get_path(file).to_owned());
        let (text, rules) = self.get_last_rules(root);
        let line = self.workspace.get_document(file).get_line_number(offset) + 1;
        let name = path.file_name().unwrap_or_default().display();
        let heading = format!("The example at {name}:{line}, with {rules}");
        let job = SolveJob {
            hypothesis: SourceText { path: "hypothesis".into(), text },
            context: SolveContext::At { file: path, offset },
            query: AnswerSetQuery::new(mode.unwrap_or(ReasoningMode::Some)),
        };
        let inputs = self.workspace.get_analysis(root).build_inputs();
        let request =
            self.build_worker_request(inputs, job, TIMEOUT_SECONDS).with_cancellation(&reply);
        let on_finish = move |state: &mut GlobalState, result: Result<AnswerSets, _>| {
            reply.send_response(match result {
                Ok(sets) => state
                    .show_temp_document(root, "answers", &format!("{heading}\n\n{sets}"))
                    .map(|file| json!(SolveResponse { answer_sets: sets, file })),
                Err(failure) => Err(format!("The example was not solved: {failure}")),
            });
        };
        self.solve_worker.run_request(request, on_finish);
    }

    fn find_example_start(&self, file: FileId, position: Position) -> Option<u32> {
        self.workspace.get_analysis(file).find_example_start(file, self.to_offset(file, position))
    }

    /// Returns the text of the rules of the last result, and a description for the heading.
    fn get_last_rules(&self, root: FileId) -> (String, String) {
        let Some(last_result) = &self.get_task(root).last_result else {
            return (String::new(), "no learned rules yet".into());
        };
        let rules = &last_result.report.solution.rules;
        let outdated_suffix = if last_result.is_outdated(&self.workspace.get_analysis(root)) {
            " (outdated)"
        } else {
            ""
        };
        let text = rules.iter().flat_map(|rule| [rule.text.as_str(), "\n"]).collect();
        (
            text,
            format!(
                "the {} of the last result{outdated_suffix}",
                format_count(rules.len(), "rule")
            ),
        )
    }
}

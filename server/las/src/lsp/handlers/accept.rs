//! `las.accept`: saves the rules of the last result, in the task or in a sibling file.

use std::io;
use std::path::{Path, PathBuf};

use las_ide::FileId;
use serde_json::{Value, json};

use crate::file;
use crate::lsp::GlobalState;
use crate::lsp::extensions::AcceptResponse;
use crate::lsp::main_loop::Reply;

impl GlobalState {
    pub fn accept_rules(&self, root: FileId, destination: &Value, reply: Reply<Value>) {
        let rules = self.tasks[&root]
            .last_result
            .iter()
            .flat_map(|last_result| &last_result.report.solution.rules);
        let rules: Vec<&str> = rules.map(|rule| rule.text.as_str()).collect();
        match destination.as_str().unwrap_or("background") {
            _ if rules.is_empty() => {
                reply.send_response(Err("There are no learned rules to accept.".into()))
            }
            "background" => {
                let edit = self.workspace.get_analysis(root).append_rules(root, rules.into_iter());
                self.apply_edit(
                    self.to_workspace_edit(vec![edit]),
                    json!(AcceptResponse { uri: self.get_uri(root) }),
                    reply,
                );
            }
            "file" if self.workspace.get_path(root).is_relative() => {
                reply.send_response(Err(
                    "Save the task first, so that its rules can be saved in the same directory."
                        .into(),
                ));
            }
            "file" => {
                reply.send_response(match write_rules_file(self.workspace.get_path(root), &rules) {
                    Ok(path) => Ok(json!(AcceptResponse { uri: self.show_file(&path) })),
                    Err(error) => Err(format!("The rules could not be saved: {error}")),
                })
            }
            other => reply
                .reject_params(format!("Rules go to \"background\" or \"file\", not \"{other}\".")),
        }
    }
}

/// Writes `NAME.rules.lp`, or if that exists, the first free name of the form `NAME.rules-N.lp`.
fn write_rules_file(task_path: &Path, rules: &[&str]) -> io::Result<PathBuf> {
    let mut path = task_path.with_extension("rules.lp");
    let text = rules.join("\n") + "\n";
    for suffix in 2.. {
        if file::create_file(&path, text.as_bytes())? {
            break;
        }
        path = task_path.with_extension(format!("rules-{suffix}.lp"));
    }
    Ok(path)
}

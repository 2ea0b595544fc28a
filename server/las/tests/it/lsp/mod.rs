//! The language server over stdio. The features themselves are tested in `las-ide`.

mod capabilities;
mod explain;
mod files;
mod jobs;
mod lifecycle;
mod limits;
mod parts;
mod preview;
mod protocol;
mod solve;

use las_lsp_client::{Buffer, Client, to_uri};
use serde_json::{Value, json};

use crate::{LAS, TestProject};

/// A client connected to a server, with `task.las` open.
pub struct TestEditor {
    pub client: Client,
    pub buffer: Buffer,
    project: TestProject,
}

/// Returns the `initialize` parameters of a client without optional capabilities.
fn build_minimal_params() -> Value {
    json!({ "capabilities": {} })
}

/// Returns the `initialize` parameters of a client with the standard capabilities that the commands
/// use, and no plug-in.
fn build_standard_params() -> Value {
    json!({ "capabilities": {
        "window": { "workDoneProgress": true, "showDocument": { "support": true } },
        "workspace": { "applyEdit": true },
    } })
}

pub fn build_plugin_params(settings: Value) -> Value {
    let mut parameters = build_standard_params();
    parameters["initializationOptions"] =
        json!({ "drawsMarks": true, "drawsPreview": true, "settings": settings });
    parameters
}

impl TestEditor {
    pub fn new(parameters: Value, text: &str) -> TestEditor {
        TestEditor::with_project(parameters, TestProject::new(text), text)
    }

    fn with_project(parameters: Value, project: TestProject, text: &str) -> TestEditor {
        let mut client = Client::start_server(LAS.as_ref(), parameters).unwrap();
        let buffer = Buffer::new(to_uri(&project.path().join("task.las")), text);
        client.open_document(&buffer).unwrap();
        TestEditor { client, buffer, project }
    }

    pub fn replace_text(&mut self, old: &str, new: &str) {
        let start = self.buffer.text.find(old).unwrap();
        self.client.send_change(self.buffer.replace_range(start..start + old.len(), new)).unwrap();
    }

    /// Waits until the diagnostics of the current document version have exactly `codes`.
    #[track_caller]
    fn wait_for_diagnostic_codes(&mut self, codes: &[&str]) -> Vec<Value> {
        loop {
            let diagnostics = self.client.wait_for_diagnostics(&self.buffer).unwrap();
            if diagnostics.iter().map(|it| &it["code"]).eq(codes) {
                return diagnostics;
            }
        }
    }

    pub fn execute_command(&mut self, command: &str) -> Value {
        self.client.execute_command(command, json!([self.buffer.uri])).unwrap()
    }

    pub fn wait_for_result(&mut self) -> Value {
        self.client.wait_for_message("las/result", |it| it["running"] == false).unwrap()
    }

    fn request_code_lenses(&mut self) -> Vec<(u64, String)> {
        let lenses = self
            .client
            .send_request("textDocument/codeLens", self.buffer.build_document_params())
            .unwrap();
        let describe_lens = |it: &Value| {
            (
                it["range"]["start"]["line"].as_u64().unwrap(),
                it["command"]["title"].as_str().unwrap().into(),
            )
        };
        lenses.as_array().unwrap().iter().map(describe_lens).collect()
    }
}

//! A small LSP client, for the tests and benchmarks that communicate with `las lsp` over stdio.

mod buffer;

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Context, Result, bail};
pub use buffer::{Buffer, to_uri};
use serde_json::{Value, json};

/// The requests about a document, each without its `textDocument/`.
pub const REQUESTS: &[&str] = &[
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "references",
    "documentHighlight",
    "prepareRename",
    "rename",
    "documentSymbol",
    "documentLink",
    "foldingRange",
    "selectionRange",
    "semanticTokens/full",
    "semanticTokens/range",
    "inlayHint",
    "formatting",
    "rangeFormatting",
    "codeAction",
    "codeLens",
];

/// Long enough that only a hung server exceeds it.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Client {
    server: Child,
    messages: Receiver<Value>,
    /// Messages from the server that no caller has consumed yet, oldest first.
    pub unread: VecDeque<Value>,
    last_id: u64,
    pub capabilities: Value,
}

impl Client {
    /// `parameters` are those of `initialize`.
    pub fn start_server(program: &Path, parameters: Value) -> Result<Client> {
        Client::spawn_server(&mut Command::new(program), parameters)
    }

    /// Like [`Client::start_server`], for a command with its own environment or standard error.
    pub fn spawn_server(program: &mut Command, parameters: Value) -> Result<Client> {
        let mut server = program.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut output = BufReader::new(server.stdout.take().context("stdout is piped")?);
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it).ok())
        });
        let mut client = Client {
            server,
            messages,
            unread: VecDeque::new(),
            last_id: 0,
            capabilities: Value::Null,
        };
        client.capabilities = client.send_request("initialize", parameters)?["capabilities"].take();
        client.send_notification("initialized", json!({}))?;
        Ok(client)
    }

    pub fn process_id(&self) -> u32 {
        self.server.id()
    }

    pub fn open_document(&mut self, buffer: &Buffer) -> Result<()> {
        let document = json!({ "uri": buffer.uri, "languageId": "las", "version": buffer.version, "text": buffer.text });
        self.send_notification("textDocument/didOpen", json!({ "textDocument": document }))
    }

    /// Sends the parameters that [`Buffer::replace_range`] returned.
    pub fn send_change(&mut self, parameters: Value) -> Result<()> {
        self.send_notification("textDocument/didChange", parameters)
    }

    /// Waits for the next diagnostics for the current version of `buffer`.
    pub fn wait_for_diagnostics(&mut self, buffer: &Buffer) -> Result<Vec<Value>> {
        let is_current = |it: &Value| it["uri"] == buffer.uri && it["version"] == buffer.version;
        let mut published = self.wait_for_message("textDocument/publishDiagnostics", is_current)?;
        Ok(serde_json::from_value(published["diagnostics"].take())?)
    }

    pub fn execute_command(&mut self, name: &str, arguments: Value) -> Result<Value> {
        self.send_request(
            "workspace/executeCommand",
            json!({ "command": name, "arguments": arguments }),
        )
    }

    /// Waits for the response. An error response becomes an `Err` with its message.
    pub fn send_request(&mut self, method: &str, parameters: Value) -> Result<Value> {
        let id = self.start_request(method, parameters)?;
        let mut response = self.wait_for_response(id)?;
        match response["error"]["message"].as_str() {
            Some(message) => bail!("{message}"),
            None => Ok(response["result"].take()),
        }
    }

    /// Sends a request, and returns its id without waiting.
    pub fn start_request(&mut self, method: &str, parameters: Value) -> Result<u64> {
        self.last_id += 1;
        self.send_message(json!({ "id": self.last_id, "method": method, "params": parameters }))?;
        Ok(self.last_id)
    }

    pub fn wait_for_response(&mut self, id: u64) -> Result<Value> {
        self.take_message(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn send_notification(&mut self, method: &str, parameters: Value) -> Result<()> {
        self.send_message(json!({ "method": method, "params": parameters }))
    }

    /// Returns the parameters of the oldest unread notification or request that has `method` and
    /// satisfies `predicate`.
    pub fn wait_for_message(
        &mut self,
        method: &str,
        predicate: impl Fn(&Value) -> bool,
    ) -> Result<Value> {
        let message = self
            .take_message(|message| message["method"] == method && predicate(&message["params"]));
        Ok(message.with_context(|| format!("waiting for {method}"))?["params"].take())
    }

    /// Sends `shutdown` and `exit`, and waits with the server's input still open.
    pub fn stop_server(mut self) -> Result<ExitStatus> {
        self.send_request("shutdown", Value::Null)?;
        self.send_notification("exit", Value::Null)?;
        self.wait_for_exit()
    }

    /// Closes the server's input without `shutdown`, as when an editor is killed.
    pub fn close_input(mut self) -> Result<ExitStatus> {
        drop(self.server.stdin.take());
        self.wait_for_exit()
    }

    /// Waits for the server to exit, without responding to its requests.
    pub fn wait_for_exit(&mut self) -> Result<ExitStatus> {
        loop {
            match self.messages.recv_timeout(TIMEOUT) {
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(self.server.wait()?),
                Err(RecvTimeoutError::Timeout) => bail!("the server did not exit"),
            }
        }
    }

    fn take_message(&mut self, predicate: impl Fn(&Value) -> bool) -> Result<Value> {
        if let Some(index) = self.unread.iter().position(&predicate) {
            return self.unread.remove(index).context("`index` is within `unread`");
        }
        loop {
            let message = self.messages.recv_timeout(TIMEOUT)?;
            if let (Some(method), Some(id)) = (message["method"].as_str(), message.get("id")) {
                let result = match method {
                    "workspace/applyEdit" => json!({ "applied": true }),
                    "window/showDocument" => json!({ "success": true }),
                    _ => Value::Null,
                };
                self.write_message(
                    json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string().as_bytes(),
                )?;
            }
            if predicate(&message) {
                return Ok(message);
            }
            self.unread.push_back(message);
        }
    }

    fn send_message(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = json!("2.0");
        message
            .as_object_mut()
            .context("a message is an object")?
            .retain(|_, value| !value.is_null());
        self.write_message(message.to_string().as_bytes())
    }

    /// Sends `body` unchanged, with a `Content-Length` header.
    pub fn write_message(&mut self, body: &[u8]) -> Result<()> {
        let input = self.server.stdin.as_mut().context("stdin is closed")?;
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        Ok(input.write_all(&[header.as_bytes(), body].concat())?)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Both calls fail only if the server has already exited.
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let mut headers = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = headers.find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?;
    headers.for_each(drop);
    let mut body = vec![0; length];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

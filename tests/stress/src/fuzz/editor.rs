//! Fuzzes one language server session. After any edits, the server must have the editor's text,
//! report the same diagnostics as for a newly opened copy, and respond to every request.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use las_lsp_client::{Buffer, Client};
use serde_json::{Value, json};

use super::SeedCorpus;

const ROUND_COUNT: usize = 12;
const INTERNAL_ERROR: i64 = -32603;
#[rustfmt::skip]
const REQUESTS: &[&str] = &[
    "hover", "completion", "signatureHelp", "definition", "references", "documentHighlight",
    "documentSymbol", "documentLink", "foldingRange", "selectionRange", "semanticTokens/full",
    "semanticTokens/range", "inlayHint", "rangeFormatting", "codeAction", "codeLens",
    "prepareRename", "rename",
];

pub fn check_editor(las: &Path, corpus: &SeedCorpus, rng: &mut Rng, text: &str) -> Result<()> {
    let encoding = ["utf-8", "utf-16", "utf-32"][rng.usize(..3)];
    let parameters = json!({
        "capabilities": { "general": { "positionEncodings": [encoding] } },
        // Diagnostics about the space come from a worker, so their timing is nondeterministic.
        "initializationOptions": { "settings": { "diagnostics": { "disabled": ["empty-space", "large-space", "space-unavailable"] } } },
    });
    let mut log = tempfile::tempfile()?;
    let mut client = Client::spawn_server(Command::new(las).stderr(log.try_clone()?), parameters)?;
    let buffer = Buffer::new("untitled:edited", remove_nul(text));
    client.open_document(&buffer)?;
    let encoding = client.capabilities["positionEncoding"].as_str().unwrap_or("utf-16").to_owned();
    let mut session = FuzzSession { client, buffer, encoding };
    for round in 0..ROUND_COUNT {
        session.send_random_edits(corpus, rng)?;
        let outcome = session.send_all_requests(rng).and_then(|()| session.compare_with_copy());
        outcome.with_context(|| format!("in round {round}, on {:?}", session.buffer.text))?;
    }
    ensure!(session.client.stop_server()?.success(), "the server exited with an error");
    let mut stderr = String::new();
    log.rewind().and_then(|()| log.read_to_string(&mut stderr))?;
    ensure!(stderr.is_empty(), "{stderr} on {:?}", session.buffer.text);
    Ok(())
}

/// With a NUL, the server would reject the text as binary data.
fn remove_nul(text: &str) -> String {
    text.replace('\0', "")
}

struct FuzzSession {
    client: Client,
    buffer: Buffer,
    encoding: String,
}

impl FuzzSession {
    /// Sends one notification with several changes.
    fn send_random_edits(&mut self, corpus: &SeedCorpus, rng: &mut Rng) -> Result<()> {
        let mut changes = Vec::new();
        for _ in 0..rng.usize(1..4) {
            let (range, new) = corpus.generate_edit(rng, &self.buffer.text);
            let new = remove_nul(&new);
            let range = match rng.u8(..8) {
                0 => self.sample_range(rng),
                _ => {
                    json!({ "start": self.to_lsp_position(range.start), "end": self.to_lsp_position(range.end) })
                }
            };
            self.apply_edit(&range, &new);
            changes.push(match rng.u8(..16) {
                0 => json!({ "text": self.buffer.text }),
                _ => json!({ "range": range, "text": new }),
            });
        }
        self.buffer.version += 1;
        let document = json!({ "uri": self.buffer.uri, "version": self.buffer.version });
        self.client.send_change(json!({ "textDocument": document, "contentChanges": changes }))
    }

    fn send_all_requests(&mut self, rng: &mut Rng) -> Result<()> {
        for method in REQUESTS {
            let range = self.sample_range(rng);
            let parameters = json!({
                "textDocument": { "uri": self.buffer.uri },
                "position": range["start"],
                "positions": [range["start"]],
                "range": range,
                "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
                "options": { "tabSize": 2, "insertSpaces": true },
                "newName": "renamed",
            });
            let id = self.client.start_request(&format!("textDocument/{method}"), parameters)?;
            let code = self.client.wait_for_response(id)?["error"]["code"].take();
            ensure!(code != INTERNAL_ERROR, "{method} failed at {range}");
        }
        Ok(())
    }

    fn compare_with_copy(&mut self) -> Result<()> {
        let copy = Buffer::new("untitled:fresh", &self.buffer.text);
        self.client.open_document(&copy)?;
        let actual = json!(self.client.wait_for_diagnostics(&self.buffer)?).to_string();
        let expected = json!(self.client.wait_for_diagnostics(&copy)?).to_string();
        let expected = expected.replace(&copy.uri, &self.buffer.uri);
        ensure!(actual == expected, "the diagnostics are {actual}, not {expected}");
        self.client.send_notification("textDocument/didClose", copy.build_document_params())?;

        let mut parameters = self.buffer.build_document_params();
        parameters["options"] = json!({ "tabSize": 2, "insertSpaces": true });
        let edits = self.client.send_request("textDocument/formatting", parameters)?;
        self.client.unread.clear();
        for edit in edits.as_array().into_iter().flatten().rev() {
            self.apply_edit(&edit["range"], edit["newText"].as_str().unwrap_or_default());
        }
        let formatted = std::mem::replace(&mut self.buffer.text, copy.text);
        ensure!(
            formatted == las_ide::format_text(&self.buffer.text),
            "the formatting edits produce unexpected text: {formatted:?}"
        );
        Ok(())
    }

    fn apply_edit(&mut self, range: &Value, new: &str) {
        let range = self.to_offset(&range["start"])..self.to_offset(&range["end"]);
        self.buffer.text.replace_range(range, new);
    }

    /// Returns a range whose ends may be inside a character, or past the end of their line or of
    /// the text.
    fn sample_range(&self, rng: &mut Rng) -> Value {
        let start = (rng.usize(..=self.split_lines().len()), rng.usize(..50));
        let end = (start.0 + rng.usize(..2), start.1 + rng.usize(..9));
        let [start, end] = [start, end].map(|it| json!({ "line": it.0, "character": it.1 }));
        json!({ "start": start, "end": end })
    }

    fn to_lsp_position(&self, offset: usize) -> Value {
        let lines = self.split_lines();
        let line = lines.partition_point(|(start, _)| *start <= offset) - 1;
        let before = self.buffer.text[lines[line].0..offset].chars();
        json!({ "line": line, "character": before.map(|it| self.count_code_units(it)).sum::<usize>() })
    }

    fn to_offset(&self, position: &Value) -> usize {
        let get_number = |key: &str| position[key].as_u64().unwrap_or_default() as usize;
        let Some(&(start, line)) = self.split_lines().get(get_number("line")) else {
            return self.buffer.text.len();
        };
        let mut units = 0;
        let before = line.chars().take_while(|character| {
            units += self.count_code_units(*character);
            units <= get_number("character")
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }

    /// Returns the offset of each line, and its text without the line ending.
    fn split_lines(&self) -> Vec<(usize, &str)> {
        let text = &self.buffer.text;
        let (mut lines, mut start) = (Vec::new(), 0);
        while let Some(end) = text[start..].find(['\r', '\n']).map(|length| start + length) {
            lines.push((start, &text[start..end]));
            start = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
        }
        lines.push((start, &text[start..]));
        lines
    }

    fn count_code_units(&self, character: char) -> usize {
        match self.encoding.as_str() {
            "utf-8" => character.len_utf8(),
            "utf-16" => character.len_utf16(),
            _ => 1,
        }
    }
}

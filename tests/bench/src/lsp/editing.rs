//! Formats each task of a corpus and renames its symbols through the server, and checks that its
//! optimal score is unchanged.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use las_lsp_client::{Buffer, Client};
use serde_json::{Value, json};

use crate::Filter;
use crate::las::{LasRunner, TaskFile};
use crate::recorded;

/// Each rename sends the whole text again.
const MAX_RENAMES_PER_KIND: usize = 12;

#[derive(clap::Args)]
pub struct Arguments {
    corpus: PathBuf,
    #[command(flatten)]
    filter: Filter,
}

/// Returns true if every score that was proved within the timeout is unchanged.
pub fn check_editing(las: &LasRunner, arguments: &Arguments) -> Result<bool> {
    let (mut unchanged_count, mut skipped_count, mut failed_count) = (0, 0, 0);
    for table in recorded::CASE_LOADERS {
        for case in table(&arguments.corpus)?
            .iter()
            .filter(|case| arguments.filter.matches_name(&case.name))
        {
            let (count, label, summary) = match compare_scores(las, &case.task) {
                Ok(Some(summary)) => (&mut unchanged_count, "ok", summary),
                Ok(None) => (&mut skipped_count, "skip", "no result was proved".into()),
                Err(error) => (&mut failed_count, "FAIL", format!("{error:#}")),
            };
            *count += 1;
            println!("{label:<5} {:<44} {summary}", case.name);
        }
    }
    println!("\n{unchanged_count} unchanged, {skipped_count} skipped, {failed_count} failed");
    Ok(failed_count == 0)
}

fn compare_scores(las: &LasRunner, task: &TaskFile) -> Result<Option<String>> {
    let Some((before, _)) = las.learn_task(task).ok().filter(|(report, _)| report.is_proved())
    else {
        return Ok(None);
    };
    let mut client = Client::start_server(&las.program, json!({ "capabilities": {} }))?;
    // The flags determine the dialect, and so which names must be renamed together.
    let text = String::from_utf8_lossy(&std::fs::read(&task.path)?).into_owned();
    let (flags, _) = las_task::flags::partition_arguments(task.flags.clone());
    let mut buffer =
        Buffer::new("untitled:task", format!("%! options: {}\n{text}", flags.join(" ")));
    client.open_document(&buffer)?;
    let rename_count = rename_symbols(&mut client, &mut buffer)?;
    let edits = request_formatting(&mut client, &buffer)?;
    client.send_change(buffer.apply_edits(&edits))?;
    ensure!(request_formatting(&mut client, &buffer)? == json!([]), "formatting again changes it");

    let (after, _) = las.learn_task(&las.write_file("edited.las", &buffer.text)?)?;
    if !after.is_proved() {
        return Ok(None);
    }
    let [before, after] =
        [before, after].map(|it| format!("{} {}", it.format_status(), it.format_score()));
    ensure!(before == after, "{before} became {after}");
    Ok(Some(format!(
        "{before}, after {rename_count} renames and {} edits of layout",
        edits.as_array().map_or(0, Vec::len)
    )))
}

fn request_formatting(client: &mut Client, buffer: &Buffer) -> Result<Value> {
    let mut parameters = buffer.build_document_params();
    parameters["options"] = json!({ "tabSize": 2, "insertSpaces": true });
    client.send_request("textDocument/formatting", parameters)
}

/// Renames the first few predicates, types and ids, and one variable. Returns the number of
/// renames.
fn rename_symbols(client: &mut Client, buffer: &mut Buffer) -> Result<usize> {
    let mut rename_count = 0;
    let mut rename = |client: &mut Client, buffer: &mut Buffer, position: &Value, name: String| {
        let mut parameters = buffer.build_document_params();
        (parameters["position"], parameters["newName"]) = (position.clone(), json!(name));
        // The server rejects renames of reserved names.
        let Ok(edit) = client.send_request("textDocument/rename", parameters) else {
            return Ok(());
        };
        rename_count += 1;
        let edits = edit["changes"][&buffer.uri].clone();
        client.send_change(buffer.apply_edits(&edits))
    };
    // The LSP `SymbolKind` values of predicates, types and ids.
    for kind in [12, 10, 14] {
        for index in 0..MAX_RENAMES_PER_KIND {
            let symbols = client.send_request("workspace/symbol", json!({ "query": "" }))?;
            let mut symbols =
                symbols.as_array().context("no symbols")?.iter().filter(|it| it["kind"] == kind);
            let Some(symbol) = symbols.nth(index) else { break };
            rename(
                client,
                buffer,
                &symbol["location"]["range"]["start"],
                format!("renamed_{kind}_{index}"),
            )?;
        }
    }
    let variable = las_syntax::tokenize_text(&buffer.text)
        .find(|token| token.kind == las_syntax::TokenKind::Variable);
    if let Some(position) = variable
        .map(|token| buffer.build_position_params(token.span.start as usize)["position"].take())
    {
        rename(client, buffer, &position, "Renamed".into())?;
    }
    Ok(rename_count)
}

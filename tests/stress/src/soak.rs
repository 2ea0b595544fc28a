//! A soak test: a long editing session over several tasks, with learning and cancellation. Memory
//! use must not grow.

use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;
use las_lsp_client::{Buffer, Client, to_uri};
use serde_json::json;

use crate::sandbox::{Process, Sandbox};

const TASKS: [&str; 4] = [
    include_str!("../../../examples/birds.las"),
    include_str!("../../../examples/hamilton.las"),
    include_str!("../../../examples/journeys.las"),
    include_str!("../../../examples/tables.las"),
];
const SAMPLE_COUNT: usize = 20;
/// The tolerance for memory that the allocators retain.
const TOLERANCE_MEGABYTES: f64 = 8.0;

struct MemorySample {
    server_megabytes: f64,
    worker_megabytes: f64,
}

pub fn run_soak_test(las: &Path, seed: u64, edit_count: usize) -> Result<()> {
    let (mut sandbox, mut rng) = (Sandbox::new()?, Rng::with_seed(seed));
    let parameters = json!({
        "capabilities": { "window": { "workDoneProgress": true } },
        "initializationOptions": { "drawsMarks": true, "settings": { "timeLimit": 2 } },
    });
    let mut client = Client::spawn_server(&mut sandbox.build_command(las), parameters)?;
    let mut buffers = Vec::new();
    for (index, text) in TASKS.into_iter().enumerate() {
        buffers
            .push(Buffer::new(to_uri(&sandbox.write_file(&format!("{index}.las"), text)?), text));
        client.open_document(&buffers[index])?;
    }
    let (mut samples, mut job_count) = (Vec::new(), 0);
    println!("{:>8} {:>10} {:>10} {:>8}", "edits", "server MB", "workers MB", "workers");
    for index in 1..=edit_count {
        let task_index = rng.usize(..TASKS.len());
        let buffer = &mut buffers[task_index];
        // Each edit introduces a new name, and one in four has a syntax error.
        let line = format!("seen{index}(c{index}){}", if rng.u8(..4) == 0 { "" } else { "." });
        client
            .send_change(buffer.replace_range(TASKS[task_index].len()..buffer.text.len(), &line))?;
        client.wait_for_diagnostics(buffer)?;
        job_count += usize::from(perform_random_action(&mut client, buffer, &mut rng)?);
        client.unread.clear();
        if index % (edit_count / SAMPLE_COUNT).max(1) == 0 {
            let (server_megabytes, worker_processes) =
                (Process(client.process_id()).read_megabytes(), sandbox.list_workers());
            let worker_megabytes =
                worker_processes.iter().map(|worker| worker.read_megabytes()).sum();
            println!(
                "{index:>8} {server_megabytes:>10.1} {worker_megabytes:>10.1} {:>8}",
                worker_processes.len()
            );
            samples.push(MemorySample { server_megabytes, worker_megabytes });
        }
    }
    println!("Learning was asked for {job_count} times");
    ensure!(client.stop_server()?.success(), "the server exited with an error");
    sandbox.check_no_leaks()?;
    ensure!(is_memory_stable(&samples, |it| it.server_megabytes), "the server's memory grows");
    ensure!(
        samples.len() < SAMPLE_COUNT
            || edit_count < 5000
            || is_memory_stable(&samples, |it| it.worker_megabytes),
        "the workers' memory grows"
    );
    Ok(())
}

/// Performs a random user action, and returns true if it started learning.
fn perform_random_action(client: &mut Client, buffer: &Buffer, rng: &mut Rng) -> Result<bool> {
    let (task, choice) = (json!([buffer.uri]), rng.u8(..100));
    let position_params = buffer
        .build_position_params(buffer.text.floor_char_boundary(rng.usize(..buffer.text.len())));
    match choice {
        0..4 => drop(client.execute_command("las.learn", task)?),
        4..7 => {
            client.unread.clear();
            client.execute_command("las.learn", task)?;
            let version = buffer.version;
            client.wait_for_message("las/result", |it| {
                it["running"] == false && it["uri"] == buffer.uri && it["version"] == version
            })?;
        }
        7..12 => drop(client.execute_command("las.cancel", task)?),
        12 => drop(client.execute_command("las.previewSpace", task)?),
        13..15 => drop(client.execute_command("las.closePreview", task)?),
        15 if rng.u8(..10) == 0 => {
            client.send_notification("textDocument/didClose", buffer.build_document_params())?;
            client.open_document(buffer)?;
        }
        16..30 => drop(client.send_request("textDocument/hover", position_params)?),
        30..45 => drop(client.send_request("textDocument/completion", position_params)?),
        45..60 => {
            drop(client.send_request("textDocument/codeLens", buffer.build_document_params())?)
        }
        _ => {}
    }
    Ok(choice < 7)
}

/// Returns true if the peak of the second half of `samples` is close to the peak of the first half.
fn is_memory_stable(samples: &[MemorySample], megabytes: impl Fn(&MemorySample) -> f64) -> bool {
    let peak = |samples: &[MemorySample]| samples.iter().map(&megabytes).fold(0.0, f64::max);
    let (early, late) = samples.split_at(samples.len() / 2);
    peak(late) <= peak(early) * 1.25 + TOLERANCE_MEGABYTES
}

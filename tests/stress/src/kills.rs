//! Kills a worker, the server, the editor or a command at a random time. No process or file may
//! leak, no stale result may be reported as current, and no task file may be corrupted.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use las_lsp_client::{Buffer, Client, to_uri};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::sandbox::{Process, Sandbox};

/// The two `cat` processes simulate the editor, and hold the server's pipes.
const EDITOR_SCRIPT: &str = r#"cat | "$0" "$1" | cat"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum KillTarget {
    Worker,
    Server,
    Editor,
    Learning,
    Formatting,
}

/// Any five consecutive seeds cover every `KillTarget`.
pub fn run_kill_test(las: &Path, seeds: impl Iterator<Item = u64>) -> Result<()> {
    use KillTarget::*;
    let mut round_count = 0;
    for seed in seeds {
        let target = [Worker, Server, Editor, Learning, Formatting][(seed % 5) as usize];
        let (mut sandbox, rng) = (Sandbox::new()?, &mut Rng::with_seed(seed));
        let outcome = match target {
            Learning => kill_learner_process(las, &mut sandbox, rng),
            Formatting => interrupt_formatting(las, &mut sandbox, rng),
            _ => kill_in_editor(las, &mut sandbox, rng, target),
        };
        outcome
            .and_then(|()| sandbox.check_no_leaks())
            .context(format!("seed {seed}, {target:?}"))?;
        round_count += 1;
    }
    println!("{round_count} rounds leaked no process or file");
    Ok(())
}

/// Returns a task whose only solution contains `version`, and whose grounding takes measurable
/// time.
fn generate_task(version: i64) -> String {
    format!(
        "{{ n(1..14) }}.\n:- n(A), n(B), n(C), n(D), A*B+C*D < 0.\n#constant(t, {version}).\n\
         #modeh(p(const(t))).\n#pos({{p({version})}}, {{}}).\n"
    )
}

fn sleep_random_duration(rng: &mut Rng) {
    let max_microseconds = 1000 << rng.u8(..9);
    std::thread::sleep(Duration::from_micros(rng.u64(..max_microseconds)));
}

fn kill_in_editor(
    las: &Path,
    sandbox: &mut Sandbox,
    rng: &mut Rng,
    target: KillTarget,
) -> Result<()> {
    let path = sandbox.write_file("task.las", &generate_task(1))?;
    let parameters = json!({
        "capabilities": {},
        "initializationOptions": { "drawsMarks": true, "settings": { "live": "request" } },
    });
    let mut client = match target {
        KillTarget::Editor => Client::spawn_server(
            sandbox.build_command("sh").args(["-c", EDITOR_SCRIPT]).arg(las).stderr(Stdio::null()),
            parameters,
        ),
        _ => Client::spawn_server(&mut sandbox.build_command(las), parameters),
    }?;
    let mut buffer = Buffer::new(to_uri(&path), generate_task(1));
    client.open_document(&buffer)?;
    // The preview writes a temporary file.
    client.execute_command("las.previewSpace", json!([buffer.uri]))?;
    let mut learn = |client: &mut Client| {
        client.send_change(
            buffer.replace_range(0..buffer.text.len(), &generate_task(buffer.version + 1)),
        )?;
        client.execute_command("las.learn", json!([buffer.uri])).map(|_| buffer.version)
    };
    let version = learn(&mut client)?;
    sleep_random_duration(rng);
    match target {
        KillTarget::Worker => {
            wait_for_result(&mut client, version)?;
            for _ in 0..3 {
                let version = learn(&mut client)?;
                sleep_random_duration(rng);
                rng.choice(sandbox.list_workers())
                    .inspect(|worker| worker.send_signal(Signal::SIGKILL));
                wait_for_result(&mut client, version)?;
            }
            // The first job may be sent to a worker that has not finished exiting.
            let mut statuses = Vec::new();
            for _ in 0..2 {
                let version = learn(&mut client)?;
                statuses.push(wait_for_result(&mut client, version)?["status"].take());
            }
            ensure!(statuses[1] == "optimal", "learning does not recover: {statuses:?}");
            ensure!(client.stop_server()?.success(), "the server exited with an error");
        }
        KillTarget::Server => {
            let signal = [Signal::SIGKILL, Signal::SIGKILL, Signal::SIGTERM, Signal::SIGHUP];
            Process(client.process_id()).send_signal(signal[rng.usize(..signal.len())]);
            sandbox.check_no_leaks()?;
        }
        _ => {
            let processes = sandbox.list_processes().into_iter();
            processes
                .filter(|it| it.read_proc_file("comm") == "cat\n")
                .for_each(|it| it.send_signal(Signal::SIGKILL));
            sandbox.check_no_leaks()?;
        }
    }
    ensure!(std::fs::read_to_string(path)? == generate_task(1), "the task is corrupted");
    Ok(())
}

/// Waits for the result of `version`. Checks that each message that is not marked outdated has the
/// rules of its own version.
fn wait_for_result(client: &mut Client, version: i64) -> Result<Value> {
    let result = client
        .wait_for_message("las/result", |it| it["running"] == false && it["version"] == version)?;
    let previous = client.unread.drain(..).map(|mut message| message["params"].take());
    for parameters in previous.chain([result.clone()]).filter(|it| it["outdated"] != true) {
        let expected_rule = format!("p({}).", parameters["version"]);
        let mut rules = parameters["rules"].as_array().into_iter().flatten();
        ensure!(rules.all(|rule| rule["text"] == expected_rule), "this is stale: {parameters}");
    }
    Ok(result)
}

fn kill_learner_process(las: &Path, sandbox: &mut Sandbox, rng: &mut Rng) -> Result<()> {
    sandbox.write_file(
        "task.las",
        &(generate_task(1) + "#pos({}, {}). #pos({}, {}, { n(15..30). })."),
    )?;
    let arguments = [&["learn"][..], &["explain"], &["eval", "--folds=2"]][rng.usize(..3)];
    let mut command = sandbox.build_command(las);
    command.args(arguments).arg("task.las").stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    sleep_random_duration(rng);
    rng.choice(sandbox.list_processes()).inspect(|process| process.send_signal(Signal::SIGKILL));
    child.wait()?;
    Ok(())
}

fn interrupt_formatting(las: &Path, sandbox: &mut Sandbox, rng: &mut Rng) -> Result<()> {
    let [old, new] = ["p:-q.\n", "p :- q.\n"].map(|line| line.repeat(300));
    let paths = (0..40).map(|index| sandbox.write_file(&format!("{index}.las"), &old));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    let mut child =
        sandbox.build_command(las).arg("fmt").args(&paths).stderr(Stdio::null()).spawn()?;
    sleep_random_duration(rng);
    Process(child.id()).send_signal(if rng.bool() { Signal::SIGINT } else { Signal::SIGTERM });
    child.wait()?;
    for path in paths {
        let text = std::fs::read_to_string(&path)?;
        ensure!(text == old || text == new, "{} is corrupted", path.display());
    }
    Ok(())
}

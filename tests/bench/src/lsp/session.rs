//! An editing session whose steps are timed, in milliseconds.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use las_lsp_client::{Buffer, Client, to_uri};
use serde_json::{Value, json};

use crate::las::{LasRunner, TaskFile};
use crate::process::Clock;

const REQUEST_COUNT: usize = 200;
/// The delay between requests, so that they are spread over the phases of learning.
const REQUEST_INTERVAL: Duration = Duration::from_millis(5);
/// A pause in typing that exceeds the server's debounce delay.
const TYPING_PAUSE: Duration = Duration::from_millis(150);

pub struct TimedSession {
    pub client: Client,
    pub buffer: Buffer,
    rng: Rng,
    clock: Clock,
}

impl TimedSession {
    pub fn start_server(las: &LasRunner, task: &TaskFile, clock: Clock) -> Result<TimedSession> {
        let settings = json!({ "timeLimit": las.timeout });
        let options = json!({ "drawsMarks": true, "drawsPreview": true, "settings": settings });
        let parameters = json!({ "capabilities": {}, "initializationOptions": options });
        Ok(TimedSession {
            client: Client::start_server(&las.program, parameters)?,
            buffer: Buffer::new(to_uri(&task.path), std::fs::read_to_string(&task.path)?),
            rng: Rng::with_seed(1),
            clock,
        })
    }

    pub fn time_open(&mut self) -> Result<f64> {
        self.time_step(|session| {
            session.client.open_document(&session.buffer)?;
            session.client.wait_for_diagnostics(&session.buffer).map(drop)
        })
    }

    /// Types into a context, the background and the bias, opens a comment and a string, and deletes
    /// each again. Returns the 95th percentile of the latency.
    pub fn time_keystrokes(&mut self) -> Result<f64> {
        let text = &self.buffer.text;
        let middle = text.floor_char_boundary(text.len() / 2);
        let in_context = text[middle..].find("}).").map(|index| middle + index);
        let in_context = in_context.or(text.rfind("}).")).context("the task has no context")?;
        let phrases = [
            (in_context, " seen(newcomer, 12)."),
            (0, "near(X, Y) :- edge(X, Z), edge(Z, Y).\n"),
            (text.len(), "\n#modeb(near(var(node), var(node)))."),
            (0, "%* a note *%\n"),
            (in_context, " said(\"hello\")."),
        ];
        let mut times = Vec::new();
        for (start, phrase) in phrases {
            let typed = (0..phrase.len())
                .map(|index| (start + index..start + index, &phrase[index..=index]));
            let deleted =
                (0..phrase.len()).rev().map(|index| (start + index..start + index + 1, ""));
            for (range, character) in typed.chain(deleted) {
                let change = self.buffer.replace_range(range, character);
                times.push(self.time_step(|session| {
                    session.client.send_change(change)?;
                    session.client.wait_for_diagnostics(&session.buffer).map(drop)
                })?);
                if character == " " {
                    std::thread::sleep(TYPING_PAUSE);
                }
            }
        }
        Ok(compute_percentile(times, 95))
    }

    /// Returns the 95th percentile of the latency of the request `name` at the ends of random
    /// identifiers. A learning job that ends is restarted, and `is_learning` adds
    /// `REQUEST_INTERVAL` between requests.
    pub fn time_requests(&mut self, name: &str, is_learning: bool) -> Result<f64> {
        let mut times = Vec::new();
        for _ in 0..REQUEST_COUNT {
            let text = &self.buffer.text;
            let from = text.floor_char_boundary(self.rng.usize(..text.len()));
            let parameters = self.buffer.build_position_params(
                text[from..].find(['(', ',']).map_or(1, |index| from + index),
            );
            times.push(self.time_request(&format!("textDocument/{name}"), parameters)?);
            let is_end =
                |it: &Value| it["method"] == "las/result" && it["params"]["running"] == false;
            if let Some(end) = std::mem::take(&mut self.client.unread).into_iter().find(is_end) {
                check_result(&end["params"])?;
                self.client.execute_command("las.learn", json!([self.buffer.uri]))?;
            }
            std::thread::sleep(if is_learning { REQUEST_INTERVAL } else { Duration::ZERO });
        }
        Ok(compute_percentile(times, 95))
    }

    pub fn time_request(&mut self, method: &str, parameters: Value) -> Result<f64> {
        self.time_step(|session| session.client.send_request(method, parameters).map(drop))
    }

    pub fn wait_for_result(&mut self) -> Result<()> {
        check_result(&self.client.wait_for_message("las/result", |it| it["running"] == false)?)
    }

    pub fn time_step(&mut self, step: impl FnOnce(&mut TimedSession) -> Result<()>) -> Result<f64> {
        let before = match self.clock {
            Clock::Wall => None,
            Clock::Processor => Some(self.read_cpu_time()?),
        };
        let started = Instant::now();
        step(self)?;
        let time = match before {
            None => started.elapsed(),
            Some(before) => self.read_cpu_time()?.saturating_sub(before),
        };
        Ok(time.as_secs_f64() * 1e3)
    }

    pub fn read_peak_megabytes(&self) -> Result<f64> {
        crate::process::read_peak_megabytes(self.client.process_id())
            .context("memory is read from Linux's /proc")
    }

    /// Returns the CPU time of the server's threads that are still running.
    fn read_cpu_time(&self) -> Result<Duration> {
        let threads = glob::glob(&format!("/proc/{}/task/*/schedstat", self.client.process_id()))?;
        let nanoseconds = threads.flatten().filter_map(|path| {
            std::fs::read_to_string(path).ok()?.split(' ').next()?.parse::<u64>().ok()
        });
        Ok(Duration::from_nanos(nanoseconds.sum()))
    }
}

pub fn compute_percentile(mut times: Vec<f64>, percent: usize) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() * percent).div_ceil(100) - 1]
}

fn check_result(result: &Value) -> Result<()> {
    ensure!(result["status"] != "error", "the job failed: {}", result["cause"]);
    Ok(())
}

//! Times incremental relearning in the editor after one example changes, against a cold run on the
//! same text.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use las_lsp_client::{Buffer, Client, to_uri};
use las_syntax::StatementKind;
use serde_json::json;

use crate::Filter;
use crate::las::LasRunner;

/// Task names with their flags.
const TASKS: [(&str, &str); 2] =
    [("chunking/headlines_sent1_500", "-nc"), ("synthetic/hamilton_listed_5", "")];
const EDITS: [&str; 3] = ["remove", "add", "relabel"];
const MIN_SPEEDUP: f64 = 3.0;
const TARGET_SECONDS: f64 = 0.1;

#[derive(clap::Args)]
pub struct Arguments {
    corpus: PathBuf,
    /// How many examples of each task are edited, evenly spread over it
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    examples: u16,
    #[command(flatten)]
    filter: Filter,
}

struct Timing {
    warm_seconds: f64,
    cold_seconds: f64,
    has_searched: bool,
}

/// Returns true if the median time of each kind of edit meets the target.
pub fn run_benchmark(las: &LasRunner, arguments: &Arguments) -> Result<bool> {
    println!(
        "{:<30} {:<8} {:>8} {:>8} {:>8} {:>9}",
        "task", "edit", "warm ms", "worst ms", "cold ms", "searched"
    );
    let mut has_passed = true;
    for (name, flags) in TASKS.into_iter().filter(|(name, _)| arguments.filter.matches_name(name)) {
        let path = arguments.corpus.join(name).with_extension("las");
        for (edit, timings) in
            EDITS.iter().zip(measure_edits(las, &path, flags, arguments.examples.into())?)
        {
            let get_median_and_max = |seconds: fn(&Timing) -> f64| {
                let mut times: Vec<f64> = timings.iter().map(seconds).collect();
                times.sort_by(f64::total_cmp);
                (times[times.len() / 2], times[times.len() - 1])
            };
            let ((warm, worst), (cold, _)) = (
                get_median_and_max(|it| it.warm_seconds),
                get_median_and_max(|it| it.cold_seconds),
            );
            let is_met = warm <= TARGET_SECONDS || warm * MIN_SPEEDUP <= cold;
            has_passed &= is_met;
            let search_count = timings.iter().filter(|it| it.has_searched).count();
            println!(
                "{name:<30} {edit:<8} {:>8.0} {:>8.0} {:>8.0} {search_count:>4} of {}  {}",
                warm * 1e3,
                worst * 1e3,
                cold * 1e3,
                timings.len(),
                if is_met { "held" } else { "MISSED" }
            );
        }
    }
    Ok(has_passed)
}

/// Returns the timings of each of the [`EDITS`].
fn measure_edits(
    las: &LasRunner,
    path: &Path,
    flags: &str,
    count: usize,
) -> Result<[Vec<Timing>; 3]> {
    let text = format!("%! options: {flags}\n{}", std::fs::read_to_string(path)?);
    let statements = las_syntax::parse_statements(&text).into_iter();
    let examples = statements.filter(|(_, it)| matches!(it.kind, StatementKind::Example(_)));
    let examples: Vec<Range<usize>> = examples.map(|(slice, _)| slice.span.range()).collect();
    let settings = json!({ "explain": { "automatic": false } });
    let options = json!({ "drawsMarks": true, "drawsPreview": true, "settings": settings });
    let mut editor = RelearnSession {
        las,
        client: Client::start_server(
            &las.program,
            json!({ "capabilities": {}, "initializationOptions": options }),
        )?,
        buffer: Buffer::new(to_uri(&las.write_file("edited.las", &text)?.path), &text),
    };
    editor.client.open_document(&editor.buffer)?;
    editor.time_edit(0..0, "")?;
    let mut timings = [(); 3].map(|()| Vec::new());
    for range in
        (0..count).map(|step| examples[(2 * step + 1) * examples.len() / (2 * count)].clone())
    {
        let (example, keyword) = (&text[range.clone()], range.start..range.start + "#pos".len());
        let label = &text[keyword.clone()];
        timings[0].push(editor.time_edit(range.clone(), "")?);
        timings[1].push(editor.time_edit(range.start..range.start, example)?);
        timings[2].push(
            editor.time_edit(keyword.clone(), if label == "#pos" { "#neg" } else { "#pos" })?,
        );
        editor.time_edit(keyword, label)?;
    }
    Ok(timings)
}

struct RelearnSession<'a> {
    las: &'a LasRunner,
    client: Client,
    buffer: Buffer,
}

impl RelearnSession<'_> {
    /// Measures the time from sending the edit to the proved optimum, whose score must equal that
    /// of a cold run.
    fn time_edit(&mut self, range: Range<usize>, text: &str) -> Result<Timing> {
        let change = self.buffer.replace_range(range, text);
        let start = Instant::now();
        self.client.send_change(change)?;
        self.client.execute_command("las.learn", json!([self.buffer.uri]))?;
        let result = self.client.wait_for_message("las/result", |it| it["running"] == false)?;
        let warm = start.elapsed().as_secs_f64();
        self.client.unread.clear();
        let (report, usage) =
            self.las.learn_task(&self.las.write_file("cold.las", &self.buffer.text)?)?;
        ensure!(
            result["status"] == "optimal"
                && report.is_proved()
                && result["score"] == json!(report.score),
            "relearning gave the score {}, and a cold run {}",
            result["score"],
            report.format_score()
        );
        Ok(Timing {
            warm_seconds: warm,
            cold_seconds: usage.seconds,
            has_searched: result["methods"] != json!([]),
        })
    }
}

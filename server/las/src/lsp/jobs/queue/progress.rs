//! Throttles the events of a running job to a rate that a client can process.

use std::time::{Duration, Instant};

use las_ide::FileId;
use las_worker::{Event, Phase, Solution};
use tower_lsp_server::ls_types::MessageType;

use crate::lsp::main_loop::Actor;

/// The minimum interval between two progress updates.
const REPORT_INTERVAL: Duration = Duration::from_millis(100);
/// Added to `REPORT_INTERVAL` per uncovered example, so that large updates do not delay requests.
const INTERVAL_PER_EXAMPLE: Duration = Duration::from_micros(300);

/// The changes since the last update.
#[derive(Default)]
pub struct ProgressUpdate {
    pub phase: Option<Phase>,
    pub solution: Option<Solution>,
    pub lower_bound: Option<u64>,
}

/// Returns a callback that accumulates a job's events on the waiting thread, and posts them to the
/// actor at intervals.
pub fn create_event_handler(
    actor: Actor,
    root: FileId,
    id: u64,
    is_automatic: bool,
) -> impl FnMut(&Event) + Send + 'static {
    let (mut update, mut next_update_time, mut uncovered_count) =
        (None::<ProgressUpdate>, Instant::now(), 0);
    move |event| {
        match event {
            Event::Phase(phase) => update.get_or_insert_default().phase = Some(*phase),
            Event::LowerBound(bound) => update.get_or_insert_default().lower_bound = Some(*bound),
            Event::Improved(solution) => {
                update.get_or_insert_default().solution = Some(solution.clone());
                uncovered_count = solution.uncovered.len() as u32;
            }
            Event::Warning(warning) if !is_automatic => {
                let message = format!("las: {warning}");
                actor
                    .post_message(|state| state.client.show_message(MessageType::WARNING, message));
            }
            _ => {}
        }
        let is_small_update = INTERVAL_PER_EXAMPLE * uncovered_count < REPORT_INTERVAL;
        let is_due = Instant::now() >= next_update_time
            || (is_small_update && matches!(event, Event::Improved(_)));
        if let Some(update) = update.take_if(|_| is_due) {
            next_update_time =
                Instant::now() + REPORT_INTERVAL + INTERVAL_PER_EXAMPLE * uncovered_count;
            actor.post_message(move |state| state.apply_progress_update(root, id, update));
        }
    }
}

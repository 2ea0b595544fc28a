//! Every request and command of the language server, in one session.

use anyhow::{Context, Result};
use las_lsp_client::REQUESTS;
use serde_json::{Value, json};

use super::Measurement;
use super::shapes::TaskShape;
use crate::las::{LasRunner, TaskFile};
use crate::lsp::session::{TimedSession, compute_percentile};
use crate::process::Clock;

/// The time of a request is the median of this many runs.
const REPEAT_COUNT: usize = 3;
/// The approximate size of an editor's visible range.
const SCREEN_BYTES: usize = 3000;

struct Recorder {
    session: TimedSession,
    measurements: Vec<Measurement>,
}

pub fn measure_session(
    las: &LasRunner,
    shape: &TaskShape,
    task: &TaskFile,
    clock: Clock,
) -> Result<Vec<Measurement>> {
    let mut recorder = Recorder {
        session: TimedSession::start_server(las, task, clock)?,
        measurements: Vec::new(),
    };
    recorder.record_measurement("open", TimedSession::time_open)?;
    recorder.record_measurement("keystroke, p95", TimedSession::time_keystrokes)?;
    recorder.measure_requests(shape)?;
    recorder.measure_commands(shape)?;
    recorder.record_measurement("keystroke after learning, p95", TimedSession::time_keystrokes)?;
    recorder.session.client.stop_server()?;
    Ok(recorder.measurements)
}

impl Recorder {
    /// Times each request at the last occurrence of the shape's most frequent predicate.
    fn measure_requests(&mut self, shape: &TaskShape) -> Result<()> {
        let buffer = &self.session.buffer;
        let name_offset =
            buffer.text.rfind(shape.predicate).context("the predicate is not used")?;
        let (argument_offset, screen_start) =
            (name_offset + shape.predicate.len(), name_offset.saturating_sub(SCREEN_BYTES));
        let parameters = |method: &str| {
            let is_inside = ["completion", "signatureHelp"].contains(&method);
            buffer.build_generic_params(
                if is_inside { argument_offset } else { name_offset },
                screen_start..argument_offset,
            )
        };
        let mut requests: Vec<_> =
            REQUESTS.iter().map(|it| (format!("textDocument/{it}"), parameters(it))).collect();
        requests.push(("workspace/symbol".into(), json!({ "query": "e" })));
        for (method, parameters) in requests {
            self.record_measurement(method.trim_start_matches("textDocument/"), |session| {
                let times =
                    (0..REPEAT_COUNT).map(|_| session.time_request(&method, parameters.clone()));
                Ok(compute_percentile(times.collect::<Result<_>>()?, 50))
            })?;
        }
        Ok(())
    }

    fn measure_commands(&mut self, shape: &TaskShape) -> Result<()> {
        let buffer = &self.session.buffer;
        let example = buffer.text.find("#pos(e1").context("there is no example `e1`")?;
        let position = buffer.build_position_params(example)["position"].take();
        for (name, argument, is_job) in [
            ("las.previewSpace", Value::Null, false),
            ("las.closePreview", Value::Null, false),
            ("las.whyRule", json!(shape.rule), false),
            ("las.test", json!({ "text": shape.rule }), true),
            ("las.learn", Value::Null, true),
            ("las.solve", json!({ "position": position }), false),
            ("las.explain", position, false),
        ] {
            self.record_measurement(name, |session| {
                session.time_step(|session| {
                    session.client.execute_command(name, json!([session.buffer.uri, argument]))?;
                    if is_job { session.wait_for_result() } else { Ok(()) }
                })
            })?;
        }
        Ok(())
    }

    fn record_measurement(
        &mut self,
        label: &str,
        measure: impl FnOnce(&mut TimedSession) -> Result<f64>,
    ) -> Result<()> {
        let time = measure(&mut self.session);
        self.session.client.unread.clear();
        self.measurements.push(Measurement {
            label: label.into(),
            megabytes: self.session.read_peak_megabytes()?,
            failure: time.as_ref().err().map(ToString::to_string),
            milliseconds: time.unwrap_or(f64::NAN),
        });
        Ok(())
    }
}

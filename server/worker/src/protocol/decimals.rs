//! Replaces the terms that encode decimals for clingo with literals such as `2.5` in all messages.

use las_task::{DECIMAL_FUNCTION, decode_decimals};
use serde_json::Value;

use super::WorkerMessage;

/// A field with this name is input for clingo, and is not decoded.
const PROGRAM_FIELD: &str = "program";

/// Serializes `message` as one line of JSON.
pub(crate) fn serialize_message(message: &WorkerMessage) -> serde_json::Result<String> {
    let line = serde_json::to_string(message)?;
    if !line.contains(DECIMAL_FUNCTION) {
        return Ok(line);
    }
    let mut value = serde_json::to_value(message)?;
    decode_strings(&mut value);
    Ok(value.to_string())
}

fn decode_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = decode_decimals(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(decode_strings),
        Value::Object(fields) => {
            let fields = fields.iter_mut().filter(|(name, _)| *name != PROGRAM_FIELD);
            fields.for_each(|(_, field)| decode_strings(field));
        }
        _ => {}
    }
}

//! The event log: one JSON object per line.

use super::Destination;
use crate::backend::Kind;
use crate::error::Who;
use crate::sys::clock::{FOR_EVER, Nanos, SECOND};
use crate::text::printable;
use serde_json::{Map, Value, json};
use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

/// No destination needs a line to be shorter than this.
const SHORT_LINE: usize = 1024;

/// How many of this process's lines found no room since the last that did.
static DROPPED: AtomicU64 = AtomicU64::new(0);

#[derive(Clone)]
pub struct Log {
    pub destination: Option<Destination>,
    /// Every acquire and release too.
    pub debug: bool,
    pub long_hold: Nanos,
}

impl Default for Log {
    fn default() -> Self {
        Self { destination: None, debug: false, long_hold: SECOND }
    }
}

/// JSON has only Unicode, so other bytes become escapes.
pub fn text(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| printable(bytes), str::to_owned).into()
}

pub fn who(who: &Who) -> Value {
    let [host, script, trace] = [&who.host, &who.script, &who.trace].map(|field| field.as_deref().map(text));
    json!({ "pid": who.pid, "host": host, "script": script, "trace": trace, "age": who.age, "remaining": who.remaining })
}

impl Log {
    /// Whether long holds are logged while they last.
    pub fn watches_holds(&self) -> bool {
        self.destination.is_some() && self.long_hold != FOR_EVER
    }

    /// A line that finds no room is dropped, and the next one says so. An error would go to PHP's log, which may be the
    /// same full pipe.
    pub fn write(&self, event: &str, kind: Kind, name: &[u8], trace: &[u8], details: Value) -> io::Result<()> {
        let Some(destination) = &self.destination else { return Ok(()) };
        let common = json!({
            "time": humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
            "event": event,
            "backend": kind.name(),
            "mutex": (!name.is_empty()).then(|| text(name)),
            "pid": std::process::id(),
            "trace": (!trace.is_empty()).then(|| text(trace)),
        });
        let mut fields: Map<_, _> = [common, details]
            .iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        let dropped = DROPPED.swap(0, Relaxed);
        if dropped > 0 {
            fields.insert("dropped".to_owned(), dropped.into());
        }
        let is_debug = matches!(event, "acquire" | "release");
        match destination.write(&line(Value::Object(fields), destination), is_debug) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => _ = DROPPED.fetch_add(dropped + 1, Relaxed),
            written => written?,
        }
        Ok(())
    }
}

/// Shortens the texts and lists until the destination can take the line in one piece.
fn line(mut fields: Value, destination: &Destination) -> String {
    let mut most = SHORT_LINE;
    loop {
        let line = format!("{fields}\n");
        if line.len() <= SHORT_LINE || line.len() <= destination.longest_line() {
            return line;
        }
        shorten(&mut fields, most);
        fields["truncated"] = true.into();
        most /= 2;
    }
}

fn shorten(value: &mut Value, most_chars: usize) {
    match value {
        Value::String(text) => *text = text.chars().take(most_chars).collect(),
        Value::Array(items) => {
            items.truncate(most_chars / 16);
            items.iter_mut().for_each(|item| shorten(item, most_chars));
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| shorten(field, most_chars)),
        _ => {}
    }
}

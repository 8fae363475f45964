//! The event log: one JSON object per line.

use crate::backend::Kind;
use crate::error::Who;
use crate::sys::clock::{Nanos, SECOND};
use crate::sys::descriptor;
use crate::text::printable;
use serde_json::{Map, Value, json};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Clone)]
pub struct Log {
    pub path: Option<PathBuf>,
    /// Every acquire and release too.
    pub debug: bool,
    pub long_hold: Nanos,
}

impl Default for Log {
    fn default() -> Self {
        Self { path: None, debug: false, long_hold: SECOND }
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
    /// Opens the file for each line, so that it can be rotated. One appending write keeps processes' lines apart.
    pub fn write(&self, event: &str, kind: Kind, name: &[u8], trace: &[u8], details: Value) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let common = json!({
            "time": humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
            "event": event,
            "backend": kind.name(),
            "mutex": text(name),
            "pid": std::process::id(),
            "trace": (!trace.is_empty()).then(|| text(trace)),
        });
        let fields: Map<_, _> = [common, details]
            .iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        let mut file =
            descriptor::open(|| File::options().append(true).create(true).custom_flags(libc::O_NONBLOCK).open(path))?;
        file.write_all(format!("{}\n", Value::Object(fields)).as_bytes())
    }
}

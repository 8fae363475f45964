//! Counts and logs what happens to locks.

use super::Host;
use super::session::State;
use crate::backend::Kind;
use crate::error::Error;
use crate::stats::{Event, Row, log};
use crate::sys::clock::{Nanos, seconds};
use crate::text::quoted;
use serde_json::{Value, json};

impl State {
    pub(super) fn kind(&self, name: u32) -> Kind {
        self.spaces.links[self.names[name].link as usize].kind
    }

    #[inline(always)]
    pub(super) fn row(&mut self, name: u32) -> Row {
        self.names[name].row.unwrap_or_else(|| self.find_row(name))
    }

    #[inline(never)]
    fn find_row(&mut self, name: u32) -> Row {
        let row = self.counters.row(self.kind(name), self.names[name].key.name());
        *self.names[name].row.insert(row)
    }

    #[cold]
    pub(super) fn count(&mut self, name: u32, event: Event) {
        let row = self.row(name);
        self.counters.count(row, event);
    }

    #[cold]
    fn log(&mut self, host: &impl Host, event: &str, name: u32, details: impl FnOnce() -> Value) {
        let Some(path) = &self.settings.log.path else { return };
        let written =
            self.settings.log.write(event, self.kind(name), self.names[name].key.name(), &self.caller.trace, details());
        if let Err(error) = written
            && !std::mem::replace(&mut self.log_failed, true)
        {
            host.warn(&format!("slock.log {} can't be written: {error}.", quoted(path.as_os_str().as_encoded_bytes())));
        }
    }

    #[inline(always)]
    pub(super) fn note_acquired(
        &mut self,
        host: &impl Host,
        (name, row): (u32, Row),
        shared: bool,
        waited: Option<Nanos>,
    ) {
        self.counters.acquired(row, waited);
        if self.settings.log.debug {
            let mode = if shared { "shared" } else { "exclusive" };
            self.log(host, "acquire", name, || json!({ "mode": mode, "waited": seconds(waited.unwrap_or(0)) }));
        }
    }

    #[inline(always)]
    pub(super) fn note_released(&mut self, host: &impl Host, name: u32, held: Nanos) {
        let row = self.row(name);
        self.counters.released(row, held);
        if held >= self.settings.log.long_hold {
            self.log(host, "long_hold", name, || json!({ "held": seconds(held) }));
        }
        if self.settings.log.debug {
            self.log(host, "release", name, || json!({ "held": seconds(held) }));
        }
    }

    /// Notes a loss once for each hold.
    pub(super) fn note_lost(&mut self, host: &impl Host, name: u32, held: Nanos) {
        self.count(name, Event::Lost);
        self.log(host, "lost", name, || json!({ "held": seconds(held) }));
    }

    pub(super) fn note_failed_wait(&mut self, host: &impl Host, name: u32, waited: Nanos, error: &Error) {
        let waited = seconds(waited);
        match error {
            Error::Timeout { holder, .. } => {
                self.count(name, Event::TimedOut);
                self.log(
                    host,
                    "timeout",
                    name,
                    || json!({ "waited": waited, "holder": holder.as_ref().map(log::who) }),
                );
            }
            Error::Deadlock { cycle } => {
                self.count(name, Event::Deadlock);
                let cycle: Vec<_> = cycle.iter().map(|name| log::text(name)).collect();
                self.log(host, "deadlock", name, || json!({ "waited": waited, "cycle": cycle }));
            }
            _ => {}
        }
    }
}

//! The Lua scripts, one for each operation. Each may be run again with the same token, in case its reply was lost.
//!
//! A line `--include NAME` stands for a file in `shared/`, which uses the script's locals `records` and `notes`. `$NAME`
//! stands for a time in `timing`, in milliseconds. The scripts run on Lua 5.1 and 5.4.

use super::timing;
use crate::sys::clock::{MILLI, Nanos};
use crate::sys::fork;
use redis::Cmd;
use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub enum Script {
    Acquire,
    AcquireAll,
    Release,
    Renew,
    RenewApart,
    Move,
    Fence,
    Force,
    Inspect,
    Announce,
    Sweep,
    Probe,
    Scan,
    Epoch,
}

const COUNT: usize = Script::Epoch as usize + 1;

impl Script {
    /// The start of a call to it. The number of keys comes next.
    pub fn command(self, with_source: bool) -> Cmd {
        let mut command = Cmd::with_capacity(12, 400);
        let (name, script) = if with_source { ("EVAL", self.text()) } else { ("EVALSHA", self.sha1()) };
        command.arg(name).arg(script);
        command
    }

    fn text(self) -> &'static str {
        static TEXTS: [OnceLock<String>; COUNT] = [const { OnceLock::new() }; COUNT];
        fork::get_or_init(&TEXTS[self as usize], || {
            let mut text = "local call, try = redis.call, redis.pcall\n".to_owned();
            expand(self.file(), &mut text);
            text
        })
        .as_str()
    }

    /// A process that calls a script only once sends its text, and never needs this.
    fn sha1(self) -> &'static str {
        static DIGESTS: [OnceLock<String>; COUNT] = [const { OnceLock::new() }; COUNT];
        let text = self.text();
        fork::get_or_init(&DIGESTS[self as usize], || redis::Script::new(text).get_hash().to_owned()).as_str()
    }

    fn file(self) -> &'static str {
        match self {
            Self::Acquire => include_str!("acquire.lua"),
            Self::AcquireAll => include_str!("acquire_all.lua"),
            Self::Release => include_str!("release.lua"),
            Self::Renew => include_str!("renew.lua"),
            Self::RenewApart => include_str!("renew_apart.lua"),
            Self::Move => include_str!("move.lua"),
            Self::Fence => include_str!("fence.lua"),
            Self::Force => include_str!("force.lua"),
            Self::Inspect => include_str!("inspect.lua"),
            Self::Announce => include_str!("announce.lua"),
            Self::Sweep => include_str!("sweep.lua"),
            Self::Probe => include_str!("probe.lua"),
            Self::Scan => include_str!("scan.lua"),
            Self::Epoch => include_str!("epoch.lua"),
        }
    }
}

/// Comments are left out, so that rewording one doesn't make it another script to the server.
fn expand(file: &str, text: &mut String) {
    for line in file.lines().map(str::trim) {
        match line {
            "--include clock" => expand(include_str!("shared/clock.lua"), text),
            "--include gate" => expand(include_str!("shared/gate.lua"), text),
            "--include lock" => expand(include_str!("shared/lock.lua"), text),
            "--include named" => expand(include_str!("shared/named.lua"), text),
            "--include queue" => expand(include_str!("shared/queue.lua"), text),
            "--include record" => expand(include_str!("shared/record.lua"), text),
            "--include upgrade" => expand(include_str!("shared/upgrade.lua"), text),
            _ if line.is_empty() || line.starts_with("--") => {}
            _ if line.contains('$') => text.extend([&with_times(line), "\n"]),
            _ => text.extend([line, "\n"]),
        }
    }
}

fn with_times(line: &str) -> String {
    let times = [
        ("$GRACE", timing::GRACE),
        ("$MOVING_TIME", timing::MOVING_TIME),
        ("$QUIET", timing::QUIET),
        ("$LONGEST_STEP", timing::LONGEST_STEP),
    ];
    times.iter().fold(line.to_owned(), |line, &(name, time)| line.replace(name, &millis(time).to_string()))
}

/// A time as the scripts take it. It is rounded up, so that the server never ends a lease before its holder expects.
pub fn millis(time: Nanos) -> u64 {
    time.div_ceil(MILLI)
}

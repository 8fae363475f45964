//! The INI settings, and the limits that they share with the constructor's arguments.

use crate::backend::TableOptions;
use crate::dsn::Dsn;
use crate::error::{Result, fail};
use crate::stats::log::Log;
use crate::stats::{Destination, Patterns};
use crate::sys::clock::{self, FOR_EVER, Nanos, SECOND};
use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub const DEFAULT_PREFIX: &[u8] = b"sl:";
/// A `max_waiters` that is no limit.
pub const ANY_NUMBER: u32 = u32::MAX;
const LONGEST_PREFIX: usize = 4096;
/// Of any setting. What is parsed from one takes many times its size, outside PHP's `memory_limit`.
const LONGEST_VALUE: usize = 64 << 10;

/// Each setting's name and default.
pub const INI: [(&CStr, &CStr); 12] = [
    (c"slock.dsn", c"shm://"),
    (c"slock.timeout", c"6"),
    (c"slock.ttl", c"5"),
    (c"slock.max_hold", c"INF"),
    (c"slock.max_waiters", c""),
    (c"slock.prefix", c"sl:"),
    (c"slock.shm_size", c"16M"),
    (c"slock.group", c"www-data"),
    (c"slock.log", c""),
    (c"slock.log_level", c"warning"),
    (c"slock.long_hold", c"1"),
    (c"slock.patterns", c""),
];

#[derive(Clone)]
pub struct Settings {
    pub dsn_text: String,
    pub dsn: Dsn,
    pub timeout: Nanos,
    pub ttl: Nanos,
    pub max_hold: Nanos,
    pub max_waiters: u32,
    pub prefix: Vec<u8>,
    pub table: TableOptions,
    pub log: Log,
    pub patterns: Patterns,
    /// Settings that a configuration file gave a bad value, and what is wrong with it. No object can be made meanwhile.
    pub broken: BTreeMap<String, String>,
}

pub fn timeout(seconds: f64) -> Result<Nanos> {
    if seconds >= 0.0 {
        Ok(clock::from_seconds(seconds))
    } else {
        Err(fail!(Invalid, "must be 0 or more seconds, or INF"))
    }
}

pub fn ttl(seconds: f64) -> Result<Nanos> {
    const YEAR: f64 = 366.0 * 86_400.0;
    if (0.001..=YEAR).contains(&seconds) {
        Ok(clock::from_seconds(seconds))
    } else {
        Err(fail!(Invalid, "must be from 0.001 seconds to a year"))
    }
}

pub fn max_hold(seconds: f64) -> Result<Nanos> {
    if seconds == f64::INFINITY {
        return Ok(FOR_EVER);
    }
    ttl(seconds).map_err(|error| fail!(Invalid, "{}, or INF for no limit", error.cause()))
}

pub fn max_waiters(count: i64) -> Result<u32> {
    u32::try_from(count.min(ANY_NUMBER.into())).map_err(|_| fail!(Invalid, "must be 0 or more"))
}

pub fn prefix(bytes: &[u8]) -> Result<&[u8]> {
    if bytes.len() <= LONGEST_PREFIX {
        Ok(bytes)
    } else {
        Err(fail!(Invalid, "must be at most {LONGEST_PREFIX} bytes"))
    }
}

fn seconds(text: &str) -> Result<f64> {
    crate::text::seconds(text).ok_or_else(|| fail!(Invalid, "must be a number of seconds, such as 2.5 or 250ms"))
}

fn size(text: &str) -> Result<u64> {
    let upper = text.to_ascii_uppercase();
    let (number, unit) = upper.split_at(upper.find(|c: char| !c.is_ascii_digit()).unwrap_or(upper.len()));
    let shift =
        ["", "K", "M", "G"].iter().position(|known| *known == unit.trim().trim_end_matches('B').trim_end_matches('I'));
    let bytes = number.parse::<u64>().ok().zip(shift).and_then(|(number, shift)| number.checked_mul(1 << (10 * shift)));
    bytes
        .filter(|bytes| (1 << 20..=1 << 30).contains(bytes))
        .ok_or_else(|| fail!(Invalid, "must be a size from 1M to 1G"))
}

impl Default for Settings {
    fn default() -> Self {
        let dsn_text = "shm://".to_owned();
        Self {
            dsn: Dsn::parse(&dsn_text).expect("the default DSN is valid"),
            dsn_text,
            timeout: 6 * SECOND,
            ttl: 5 * SECOND,
            max_hold: FOR_EVER,
            max_waiters: ANY_NUMBER,
            prefix: DEFAULT_PREFIX.to_vec(),
            table: TableOptions::default(),
            log: Log::default(),
            patterns: Patterns::default(),
            broken: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Changes nothing if the value is bad, or if it names a path that `may_open` forbids.
    pub fn set(&mut self, name: &str, value: &[u8], may_open: impl Fn(&Path) -> bool) -> Result<()> {
        if value.len() > LONGEST_VALUE {
            return Err(fail!(Invalid, "is too long: no setting takes more than {LONGEST_VALUE} bytes"));
        }
        let text = String::from_utf8_lossy(value);
        let text = text.trim();
        let allow = |path: Option<&Path>| {
            if path.is_none_or(&may_open) { Ok(()) } else { Err(fail!(Invalid, "must be within open_basedir")) }
        };
        match name {
            "slock.dsn" => {
                let dsn = Dsn::parse(text)
                    .map_err(|error| fail!(Invalid, "is invalid: {}", error.cause().trim_end_matches('.')))?;
                allow(dsn.chosen_path())?;
                (self.dsn, self.dsn_text) = (dsn, text.to_owned());
            }
            "slock.timeout" => self.timeout = timeout(seconds(text)?)?,
            "slock.ttl" => self.ttl = ttl(seconds(text)?)?,
            "slock.max_hold" if text.is_empty() => self.max_hold = FOR_EVER,
            "slock.max_hold" => self.max_hold = max_hold(seconds(text)?)?,
            "slock.max_waiters" if text.is_empty() || text.eq_ignore_ascii_case("inf") => self.max_waiters = ANY_NUMBER,
            "slock.max_waiters" => {
                let count = text.parse().ok().and_then(|count| max_waiters(count).ok());
                self.max_waiters =
                    count.ok_or_else(|| fail!(Invalid, "must be a whole number from 0, or empty for no limit"))?;
            }
            "slock.prefix" => self.prefix = prefix(value)?.to_vec(),
            "slock.shm_size" => self.table.size = size(text)?,
            "slock.group" => self.table.group = text.to_owned(),
            // PHP turns an unquoted On into 1.
            "slock.log" if ["1", "on", "yes", "true", "0", "off", "no", "false"].contains(&&*text.to_lowercase()) => {
                return Err(fail!(
                    Invalid,
                    "must be the path of a file, php://stderr, syslog or empty; it is not a switch"
                ));
            }
            "slock.log" => {
                self.log.destination = match Destination::named(text) {
                    None if !text.is_empty() => {
                        let path = Path::new(OsStr::from_bytes(value.trim_ascii()));
                        allow(Some(path))?;
                        // Fixed now, so that a later chdir() doesn't move the log.
                        let path = std::path::absolute(path).map_err(|error| fail!(Invalid, "is no path: {error}"))?;
                        Some(Destination::File(path))
                    }
                    named => named,
                }
            }
            "slock.log_level" => {
                self.log.debug = match text.to_ascii_lowercase().as_str() {
                    "debug" => true,
                    "warning" => false,
                    _ => return Err(fail!(Invalid, "must be warning or debug")),
                }
            }
            "slock.long_hold" => self.log.long_hold = timeout(seconds(text)?)?,
            "slock.patterns" => self.patterns = Patterns::parse(value)?,
            _ => unreachable!("only the settings in INI are registered"),
        }
        self.broken.remove(name);
        Ok(())
    }
}

//! DSNs, as people type them. No error here repeats text that could be a password.

mod aliases;
mod display;
pub mod ini;
mod options;
mod parts;
mod password;
mod redis;
mod single;
mod sql;
#[cfg(test)]
mod tests;
mod tls;

pub use tls::Tls;
#[cfg(feature = "tls")]
pub use tls::Verify;

use crate::error::{Result, fail};
use crate::sys::clock::Nanos;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const DEFAULT_TABLE: &str = "/dev/shm/slock";
const LONGEST: usize = 16 << 10;

#[derive(Clone, PartialEq, Eq)]
pub enum Dsn {
    Shm(PathBuf),
    Redis(Redis),
    RedLock(Vec<Redis>),
    Flock(PathBuf),
    /// Like every variant it has one part, which is what opening it takes.
    Memory(()),
    MySql(SqlDsn),
    PostgreSql(SqlDsn),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Redis {
    pub route: Route,
    pub db: i64,
    pub login: Login,
    pub tls: Option<Tls>,
    pub timeout: Nanos,
    /// How long newcomers wait after the server may have forgotten its locks; `None` leaves that to the back end.
    pub grace: Option<Nanos>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Tcp(Address),
    Unix(PathBuf),
    Sentinel { sentinels: Vec<Address>, master: String, login: Login },
    Cluster(Vec<Address>),
}

#[derive(Clone, PartialEq, Eq)]
pub struct SqlDsn {
    /// `mysql` or `postgresql`.
    pub scheme: &'static str,
    pub address: Address,
    /// The socket file to use instead of the address.
    pub socket: Option<String>,
    pub database: Option<String>,
    pub login: Login,
    /// `None` on a socket.
    pub tls: Option<Tls>,
    pub timeout: Nanos,
    /// The user says that all clients connect to this one node of a cluster.
    pub single_node: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    /// Without brackets.
    pub host: String,
    pub port: u16,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Login {
    pub user: Option<String>,
    pub password: Option<String>,
}

impl Dsn {
    /// One DSN, or several with spaces between them.
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > LONGEST {
            return Err(fail!(Invalid, "The DSN is longer than {LONGEST} bytes."));
        }
        match split_list(unquoted(text)).as_slice() {
            [] => Err(fail!(
                Invalid,
                "The DSN is empty. Check the setting or variable that it comes from; for shared memory, write shm://."
            )),
            [one] => single::parse(one),
            several => Self::red_lock(several.iter().copied()),
        }
    }

    pub fn red_lock<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Self> {
        const MOST_NODES: usize = 32;
        let mut nodes: Vec<Redis> = Vec::new();
        for text in texts {
            let Self::Redis(node) = Self::parse(text)? else {
                return Err(fail!(Invalid, "A list of DSNs is RedLock, so each must name one Redis."));
            };
            if matches!(node.route, Route::Cluster(_)) {
                return Err(fail!(Invalid, "A RedLock node can't be a cluster; use the cluster's DSN alone."));
            }
            if nodes.iter().any(|other| other.route == node.route) {
                return Err(fail!(Invalid, "RedLock needs distinct servers, but {node} is listed twice."));
            }
            if nodes.len() == MOST_NODES {
                return Err(fail!(Invalid, "RedLock takes at most {MOST_NODES} servers."));
            }
            nodes.push(node);
        }
        if nodes.is_empty() {
            return Err(fail!(Invalid, "The list of DSNs is empty; RedLock needs Redis DSNs, usually five."));
        }
        nodes.sort();
        Ok(Self::RedLock(nodes))
    }

    /// The table that has the statistics when this is `slock.dsn`.
    pub fn table(&self) -> &Path {
        match self {
            Self::Shm(path) => path,
            _ => Path::new(DEFAULT_TABLE),
        }
    }

    /// The file or folder that the DSN chooses freely, which PHP's `open_basedir` restricts.
    pub fn chosen_path(&self) -> Option<&Path> {
        match self {
            Self::Shm(path) if !is_named_table(path) => Some(path),
            Self::Flock(path) => Some(path),
            _ => None,
        }
    }
}

/// Docker's `--env-file` passes on the quotes that other readers of a `.env` file remove.
fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    inside('"').or_else(|| inside('\'')).unwrap_or(text).trim()
}

/// Cuts before each `SCHEME://` that follows a space or a comma. An unknown scheme may be part of a password.
fn split_list(text: &str) -> Vec<&str> {
    let is_gap = |c: char| c == ',' || c.is_ascii_whitespace();
    let starts = text.match_indices("://").filter_map(|(at, _)| {
        let start = text[..at].rfind(is_gap)? + 1;
        aliases::scheme(text[start..at].trim_start_matches(['"', '\''])).map(|_| start)
    });
    let cuts: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    let parts = cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]);
    // A lone DSN may end in a password, and that in a comma.
    let parts = parts.map(|part| if cuts.len() > 2 { unquoted(part.trim_end_matches(is_gap)) } else { part });
    parts.filter(|part| !part.is_empty()).collect()
}

fn is_table_name(name: &str) -> bool {
    (1..=200).contains(&name.len()) && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-".contains(&c))
}

/// Whether the path is one that `shm://` or `shm://NAME` stands for.
pub fn is_named_table(path: &Path) -> bool {
    let rest = path.as_os_str().as_bytes().strip_prefix(DEFAULT_TABLE.as_bytes());
    rest.is_some_and(|rest| rest.is_empty() || (rest[0] == b'.' && !rest.contains(&b'/')))
}

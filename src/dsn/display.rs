//! Shows where the locks are, without credentials.

use super::{Address, DEFAULT_TABLE, Dsn, Login, Redis, Route, SqlDsn, Tls, is_table_name};
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;

/// What would make a path read differently when it is parsed again.
const IN_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'?').add(b'#').add(b'&').add(b'@').add(b',');
const IN_SEGMENT: &AsciiSet = &IN_PATH.add(b'/');

impl Dsn {
    /// Two DSNs with the same text here lead to the same locks. It has the user and the TLS name, since a proxy may
    /// choose a server by those.
    pub fn place(&self) -> String {
        let routing = |login: &Login, tls: &Option<Tls>| {
            format!(" {:?} {:?}", login.user, tls.as_ref().and_then(|tls| tls.peer_name.as_ref()))
        };
        let routing: String = match self {
            Self::Shm(_) | Self::Memory(()) | Self::Flock(_) => String::new(),
            Self::Redis(redis) => routing(&redis.login, &redis.tls),
            Self::RedLock(nodes) => nodes.iter().map(|node| routing(&node.login, &node.tls)).collect(),
            Self::MySql(sql) | Self::PostgreSql(sql) => routing(&sql.login, &sql.tls),
        };
        format!("{self}{routing}")
    }
}

impl fmt::Display for Dsn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shm(path) => match path.to_str().and_then(|path| path.strip_prefix(DEFAULT_TABLE)) {
                Some("") => out.write_str("shm://"),
                Some(rest) if rest.strip_prefix('.').is_some_and(is_table_name) => write!(out, "shm://{}", &rest[1..]),
                _ => write!(out, "shm://{}", escaped(path, IN_PATH)),
            },
            Self::Memory(()) => out.write_str("memory://"),
            Self::Flock(path) => write!(out, "flock://{}", escaped(path, IN_PATH)),
            Self::Redis(redis) => redis.fmt(out),
            Self::RedLock(nodes) => out.write_str(&joined(nodes, " ")),
            Self::MySql(sql) | Self::PostgreSql(sql) => sql.fmt(out),
        }
    }
}

impl fmt::Display for Redis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if self.tls.is_some() { "rediss" } else { "redis" })?;
        match &self.route {
            Route::Tcp(address) => write!(out, "://{address}")?,
            Route::Unix(path) if self.db == 0 => write!(out, "+unix://{}", escaped(path, IN_PATH))?,
            Route::Unix(path) => return write!(out, "+unix://{}?db={}", escaped(path, IN_PATH), self.db),
            Route::Sentinel { sentinels, master, .. } => {
                write!(out, "+sentinel://{}/{}", joined(sentinels, ","), escaped(master, IN_SEGMENT))?
            }
            Route::Cluster(nodes) => write!(out, "+cluster://{}", joined(nodes, ","))?,
        }
        if self.db == 0 { Ok(()) } else { write!(out, "/{}", self.db) }
    }
}

impl fmt::Display for SqlDsn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}://{}", self.scheme, self.address)?;
        // MySQL's locks belong to the server, and PostgreSQL's to one database.
        if let ("postgresql", Some(database)) = (self.scheme, &self.database) {
            write!(out, "/{}", escaped(database, IN_SEGMENT))?;
        }
        self.socket.iter().try_for_each(|socket| write!(out, "?socket={}", escaped(socket, IN_PATH)))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(out, "[{host}]:{port}") } else { write!(out, "{host}:{port}") }
    }
}

fn escaped(text: &impl AsRef<OsStr>, set: &'static AsciiSet) -> impl fmt::Display {
    percent_encode(text.as_ref().as_bytes(), set)
}

fn joined(items: &[impl ToString], between: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(between)
}

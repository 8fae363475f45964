//! Shows where the locks are, without credentials.

use super::{Address, DEFAULT_TABLE, Dsn, Redis, Route, Sql, is_named_table};
use std::fmt;

impl fmt::Display for Dsn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shm(path) if is_named_table(path) => {
                write!(out, "shm://{}", path.to_string_lossy().get(DEFAULT_TABLE.len() + 1..).unwrap_or_default())
            }
            Self::Shm(path) => write!(out, "shm://{}", path.display()),
            Self::Memory(()) => out.write_str("memory://"),
            Self::Flock(path) => write!(out, "flock://{}", path.display()),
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
            Route::Unix(path) if self.db == 0 => write!(out, "+unix://{}", path.display())?,
            Route::Unix(path) => return write!(out, "+unix://{}?db={}", path.display(), self.db),
            Route::Sentinel { sentinels, master, .. } => {
                write!(out, "+sentinel://{}/{master}", joined(sentinels, ","))?
            }
            Route::Cluster(nodes) => write!(out, "+cluster://{}", joined(nodes, ","))?,
        }
        if self.db == 0 { Ok(()) } else { write!(out, "/{}", self.db) }
    }
}

impl fmt::Display for Sql {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}://{}", self.scheme, self.address)?;
        // MySQL's locks belong to the server, and PostgreSQL's to one database.
        if let ("postgresql", Some(database)) = (self.scheme, &self.database) {
            write!(out, "/{database}")?;
        }
        self.socket.iter().try_for_each(|socket| write!(out, "?socket={socket}"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(out, "[{host}]:{port}") } else { write!(out, "{host}:{port}") }
    }
}

fn joined(items: &[impl ToString], between: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(between)
}

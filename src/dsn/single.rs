//! Parses one DSN.

use super::parts::Parts;
use super::{DEFAULT_TABLE, Dsn, is_table_name, redis, sql};
use crate::error::{Result, fail};
use std::path::PathBuf;

pub fn parse(text: &str) -> Result<Dsn> {
    let mut parts = Parts::split(text)?;
    let dsn = match parts.scheme {
        "shm" => Dsn::Shm(table(&parts)?),
        "memory" if parts.hosts.is_empty() && parts.segments().is_empty() => Dsn::Memory(()),
        "memory" => return Err(fail!(Invalid, "memory:// takes no name or path; use a prefix to keep locks apart.")),
        "flock" if text.eq_ignore_ascii_case("flock") => Dsn::Flock(temporary_folder()?),
        "flock" => Dsn::Flock(parts.local_path("flock:///DIR")?),
        "mysql" => Dsn::MySql(sql::parse(&mut parts)?),
        "postgresql" => Dsn::PostgreSql(sql::parse(&mut parts)?),
        _ => Dsn::Redis(redis::parse(&mut parts)?),
    };
    parts.options.finish(parts.scheme)?;
    Ok(dsn)
}

fn table(parts: &Parts) -> Result<PathBuf> {
    let name = parts.hosts;
    if !parts.segments().is_empty() {
        parts.local_path("shm:///PATH")
    } else if name.is_empty() {
        Ok(DEFAULT_TABLE.into())
    } else if is_table_name(name) {
        Ok(format!("{DEFAULT_TABLE}.{name}").into())
    } else {
        Err(fail!(Invalid, "In shm://NAME, the name is at most 200 letters, digits, dots, dashes and underscores."))
    }
}

/// What Symfony means by `flock` alone. `TMPDIR` doesn't move it, since cron and FPM seldom agree on that.
fn temporary_folder() -> Result<PathBuf> {
    let mounts = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    let is_private = |mount: &str| mount.contains("/systemd-private-") && mount.split(' ').nth(4) == Some("/tmp");
    if String::from_utf8_lossy(&mounts).lines().any(is_private) {
        return Err(fail!(
            Invalid,
            "The DSN flock means /tmp, but this service has its own (systemd's PrivateTmp), where locks would keep \
             nobody else out. Use shm://, or name a shared folder with flock:///DIR."
        ));
    }
    Ok("/tmp".into())
}

//! The parts of a MySQL or PostgreSQL DSN.

use super::options::agreed;
use super::parts::{self, Parts};
use super::{Sql, tls};
use crate::error::{Result, fail};
use std::net::Ipv6Addr;

/// Where libpq looks for the socket on Debian, on Red Hat and in PostgreSQL's Docker image.
const POSTGRESQL_FOLDER: &str = "/var/run/postgresql";

pub fn parse(parts: &mut Parts) -> Result<Sql> {
    let (scheme, is_postgresql) = (parts.scheme, parts.scheme == "postgresql");
    let in_url = Some(parts::decode(parts.hosts.trim_end_matches(','))).filter(|host| !host.is_empty());
    let in_option =
        parts.options.take("host")?.map(|host| host.parse::<Ipv6Addr>().map_or(host, |ip| format!("[{ip}]")));
    // To libpq, a host that starts with a slash is the folder of the socket.
    let (mut folders, mut hosts): (Vec<_>, Vec<_>) =
        in_url.into_iter().chain(in_option).partition(|host| is_postgresql && host.starts_with('/'));
    let folder = agreed("the host", folders.pop(), folders.pop())?;
    let (host, socket) = (agreed("the host", hosts.pop(), hosts.pop())?, parts.options.take("socket")?);
    let folder = folder.or((is_postgresql && host.is_none() && socket.is_none()).then(|| POSTGRESQL_FOLDER.to_owned()));
    if host.as_ref().is_some_and(|host| host.contains(',')) {
        return Err(fail!(
            Invalid,
            "A {scheme}:// DSN can't have several hosts, as each has its own locks. Name the primary."
        ));
    }
    // A folder may have the port after it, as a host may.
    let (folder, port) =
        match folder.as_ref().map(|folder| folder.split_once(':').filter(|(_, port)| port.parse::<u16>().is_ok())) {
            Some(Some((folder, port))) => (Some(folder), format!(":{port}")),
            _ => (folder.as_deref(), String::new()),
        };
    let host = host.or((socket.is_some() || folder.is_some()).then(|| format!("localhost{port}")));
    let address = parts.addresses(host.as_slice(), if is_postgresql { 5432 } else { 3306 })?.remove(0);
    let in_folder = folder.map(|folder| format!("{}/.s.PGSQL.{}", folder.trim_end_matches('/'), address.port));
    let socket = agreed("the socket", socket, in_folder)?;
    let login = parts.login()?;
    let database = database(parts)?.or(login.user.as_deref().filter(|_| is_postgresql).and_then(parts::name));
    let tls = tls::for_sql(parts)?.filter(|_| socket.is_none());
    Ok(Sql { scheme, address, socket, database, login, tls, timeout: parts.options.timeout()? })
}

fn database(parts: &mut Parts) -> Result<Option<String>> {
    let mut segments = parts.segments();
    if segments.len() > 1 {
        let scheme = parts.scheme;
        return Err(fail!(
            Invalid,
            "The DSN names one database, as in {scheme}://HOST/DB, and a socket as ?socket=PATH."
        ));
    }
    agreed("the database (db)", segments.pop(), parts.options.take_as("db", "a database's name", parts::name)?)
}

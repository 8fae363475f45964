//! The parts of a MySQL or PostgreSQL DSN.

use super::options::agreed;
use super::parts::{self, Parts};
use super::{Address, Login, SqlDsn, password, tls};
use crate::error::{Result, fail};
use std::net::Ipv6Addr;

/// Where libpq looks for the socket on Debian, on Red Hat and in PostgreSQL's Docker image.
const POSTGRESQL_FOLDER: &str = "/var/run/postgresql";

pub fn parse(parts: &mut Parts) -> Result<SqlDsn> {
    let (address, socket) = server(parts)?;
    let login = login(parts)?;
    let of_user = login.user.as_deref().filter(|_| parts.scheme == "postgresql").and_then(parts::name);
    let database = database(parts)?.or(of_user);
    let tls = tls::for_sql(parts)?.filter(|_| socket.is_none());
    let (timeout, single_node) = (parts.options.timeout()?, parts.options.flag("single_node")?.unwrap_or(false));
    Ok(SqlDsn { scheme: parts.scheme, address, socket, database, login, tls, timeout, single_node })
}

/// The address, and the socket to use instead if there is one.
fn server(parts: &mut Parts) -> Result<(Address, Option<String>)> {
    let (scheme, is_postgresql) = (parts.scheme, parts.scheme == "postgresql");
    let in_url = Some(parts::decode(parts.hosts.trim_end_matches(','))).filter(|host| !host.is_empty());
    let in_brackets = |host: String| if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host };
    let given = in_url.into_iter().chain(parts.options.take("host")?.map(in_brackets));
    // To libpq, a host that starts with a slash is the folder of the socket.
    let (mut folders, mut hosts): (Vec<_>, Vec<_>) = given.partition(|host| is_postgresql && host.starts_with('/'));
    if folders.iter().chain(&hosts).any(|host| host.contains(',')) {
        return Err(fail!(
            Invalid,
            "A {scheme}:// DSN can't have several hosts, as each has its own locks. Name the primary."
        ));
    }
    let (host, socket) = (agreed("the host", hosts.pop(), hosts.pop())?, parts.options.take("socket")?);
    let default_folder = (is_postgresql && host.is_none() && socket.is_none()).then(|| POSTGRESQL_FOLDER.to_owned());
    let mut folder = agreed("the host", folders.pop(), folders.pop())?.or(default_folder);
    // A folder may have the port after it, as a host may.
    let port = folder.as_mut().and_then(|folder| {
        let colon = folder.rfind(':').filter(|&at| folder[at + 1..].parse::<u16>().is_ok())?;
        Some(folder.split_off(colon))
    });
    let local = (socket.is_some() || folder.is_some()).then(|| format!("localhost{}", port.unwrap_or_default()));
    let address = parts.addresses(host.or(local).as_slice(), if is_postgresql { 5432 } else { 3306 })?.remove(0);
    let in_folder = folder.map(|folder| format!("{}/.s.PGSQL.{}", folder.trim_end_matches('/'), address.port));
    Ok((address, agreed("the socket", socket, in_folder)?))
}

/// The server repeats the user's name when it refuses a login.
fn login(parts: &mut Parts) -> Result<Login> {
    let login = parts.login()?;
    let user = login.user.as_deref().unwrap_or_default();
    password::refuse_in("the user's name", user)?;
    if user.contains(':') && login.password.is_none() {
        return Err(fail!(
            Invalid,
            "The DSN has a colon in the user's name, and no password. Write USER:PASSWORD@HOST with a plain colon, not %3A."
        ));
    }
    Ok(login)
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

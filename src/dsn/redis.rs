//! The parts of a Redis DSN.

use super::options::agreed;
use super::parts::{self, ESCAPE, Parts};
use super::{Login, Redis, Route, tls};
use crate::error::{Error, Result, fail};
use std::path::{Path, PathBuf};

pub fn parse(parts: &mut Parts) -> Result<Redis> {
    let (mut route, db_in_path) = route(parts)?;
    let number = |text: String| text.trim().parse::<u32>().map_err(|_| not_a_database());
    let (in_path, in_option) = (db_in_path.map(number), parts.options.take("db")?.map(number));
    let db = agreed("the database (db)", in_path.transpose()?, in_option.transpose()?)?.unwrap_or(0);
    if db != 0 && matches!(route, Route::Cluster(_)) {
        return Err(fail!(Invalid, "Redis Cluster has only database 0; leave it out of the DSN."));
    }
    let login = login(parts, &mut route)?;
    let tls = tls::for_redis(parts, &route)?;
    let (timeout, grace) = (parts.options.timeout()?, parts.options.seconds("grace")?);
    Ok(Redis { route, db: db.into(), login, tls, timeout, grace })
}

fn not_a_database() -> Box<Error> {
    fail!(Invalid, "The database in a Redis DSN is a number, as in redis://HOST/2; {ESCAPE}.")
}

/// Also returns the database, if the path has one.
fn route(parts: &mut Parts) -> Result<(Route, Option<String>)> {
    let routing = parts.scheme.split_once('+').map(|(_, routing)| routing);
    let mut hosts = [parts.host_list(), parts.options.take_host_list()].concat();
    if hosts.is_empty() {
        hosts.extend(parts.options.take("host")?);
    }
    if let Some((path, db)) = socket(parts, &hosts)? {
        return Ok((Route::Unix(parts::absolute(&path, "redis+unix:///PATH")?), db));
    }
    let mut segments = parts.segments().into_iter();
    let in_path = if routing == Some("sentinel") { segments.next() } else { None };
    let master = agreed("the master", in_path, parts.options.take_as("sentinel", "a master's name", parts::name)?)?;
    let in_option = parts.options.choice("cluster", &[("1 true on yes redis", true), ("0 false off no", false)])?;
    let is_cluster = agreed("cluster", in_option, routing.map(|routing| routing == "cluster"))?.unwrap_or(false);
    let route = match master {
        Some(_) if is_cluster => {
            return Err(fail!(Invalid, "The DSN asks for a cluster and for Sentinel; remove one."));
        }
        Some(master) => Route::Sentinel {
            // Symfony assumes Redis's own port for a Sentinel too.
            sentinels: parts.addresses(&hosts, if routing.is_some() { 26379 } else { 6379 })?,
            master,
            login: Login {
                user: parts.options.take("sentinel_user")?,
                password: parts.options.take("sentinel_password")?,
            },
        },
        None if routing == Some("sentinel") => {
            return Err(fail!(Invalid, "The DSN must name the master: {}://HOST/MASTER.", parts.scheme));
        }
        None if is_cluster => Route::Cluster(parts.addresses(&hosts, 6379)?),
        None => {
            let [one] = parts.addresses(&hosts, 6379)?.try_into().map_err(|_| several_hosts())?;
            Route::Tcp(one)
        }
    };
    let db = segments.next();
    if segments.len() > 0 { Err(not_a_database()) } else { Ok((route, db)) }
}

fn several_hosts() -> Box<Error> {
    fail!(
        Invalid,
        "Only redis+sentinel:// and redis+cluster:// take several hosts, as do the options redis_sentinel=MASTER and \
         redis_cluster=1. RedLock is a list of DSNs."
    )
}

/// The socket's path if the DSN names one, and the database that Symfony puts after it, as in `redis:///PATH/2`.
fn socket(parts: &mut Parts, hosts: &[String]) -> Result<Option<(PathBuf, Option<String>)>> {
    let path = parts.path();
    let is_number = |name: &&str| name.bytes().all(|c| c.is_ascii_digit());
    let db = path.file_name().and_then(|name| name.to_str()).filter(is_number).map(str::to_owned);
    let before_db = path.parent().filter(|_| db.is_some()).unwrap_or(&path);
    let in_path = before_db.parent().map(|_| before_db.to_owned());
    let found = match (parts.scheme, hosts) {
        ("redis+unix", []) => return Ok(Some((path, None))),
        ("redis+unix", _) => return Ok(Some((PathBuf::new(), None))),
        ("redis" | "rediss", []) => agreed("the socket", in_path, parts.options.take("socket")?.map(Into::into))?,
        ("redis" | "rediss", [one]) if one.starts_with('/') && in_path.is_none() => {
            Some(Path::new(one.trim_end_matches(':')).to_owned())
        }
        _ if hosts.len() > 1 && hosts.iter().any(|host| host.starts_with('/')) => {
            return Err(fail!(Invalid, "A socket can't be one of several hosts in a DSN; give its HOST:PORT instead."));
        }
        _ => None,
    };
    Ok(found.map(|path| (path, db)))
}

fn login(parts: &mut Parts, route: &mut Route) -> Result<Login> {
    let mut auth = parts.options.take_all("auth")?;
    let auth = match (auth.pop(), auth.pop(), auth.is_empty()) {
        (password, user, true) => Login { user, password },
        _ => return Err(fail!(Invalid, "The DSN option auth is a password, or a user and a password.")),
    };
    let mut login = parts.login()?;
    let has_password =
        login.password.is_some() || (auth.password.is_some() && !matches!(route, Route::Sentinel { .. }));
    if parts.has_one_credential && !has_password {
        // This is Symfony's `redis://PASSWORD@HOST`.
        login.password = login.user.take();
    }
    match route {
        // Symfony gives `auth` to the Sentinels, and to a master that has no password of its own.
        Route::Sentinel { login: sentinel_login, .. } => {
            *sentinel_login = complete(merged(sentinel_login, &auth)?)?;
            complete(if login.password.is_some() { login } else { merged(&login, &auth)? })
        }
        _ => complete(merged(&login, &auth)?),
    }
}

fn merged(one: &Login, other: &Login) -> Result<Login> {
    Ok(Login {
        user: agreed("user", one.user.clone(), other.user.clone())?,
        password: agreed("password", one.password.clone(), other.password.clone())?,
    })
}

fn complete(login: Login) -> Result<Login> {
    match (login.user.as_deref(), &login.password) {
        (Some("default"), None) => Ok(Login { user: None, password: None }),
        (Some(_), None) => Err(fail!(
            Invalid,
            "The DSN has a user but no password; write redis://:PASSWORD@HOST or redis://USER:PASSWORD@HOST."
        )),
        _ => Ok(login),
    }
}

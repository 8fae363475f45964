//! Parses one DSN.

use super::options::{Options, agreed};
use super::{Address, DEFAULT_TABLE, Dsn, Login, Redis, Route, Sql, Tls, Verify};
use crate::error::{Result, fail};
use crate::sys::clock::{self, Nanos, SECOND};
use crate::text::quoted;
use percent_encoding::percent_decode_str;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use url::{Host, Url};

const ESCAPE: &str = "percent-encode any / ? # % or space in the password";
/// Without quotes, php.ini cuts a value at `;`, `=`, `!`, `~` or `(`, and makes a number of one with `&`, `|` or `^`.
const QUOTE: &str = "in php.ini, put the DSN in double quotes";

pub fn parse(text: &str) -> Result<Dsn> {
    let mut parts = Parts::split(text)?;
    let scheme = parts.url.scheme().to_owned();
    let dsn = match scheme.as_str() {
        "shm" => Dsn::Shm(parts.table()?),
        "memory" if parts.hosts.is_empty() && parts.segments().is_empty() => Dsn::Memory(()),
        "memory" => return Err(fail!(Invalid, "memory:// takes no name or path; use a prefix to keep locks apart.")),
        "flock" => Dsn::Flock(parts.local_path("flock:///DIR")?),
        "mysql" => Dsn::MySql(parts.sql("mysql")?),
        "postgresql" => Dsn::PostgreSql(parts.sql("postgresql")?),
        "redis" | "rediss" | "redis+unix" | "redis+sentinel" | "rediss+sentinel" | "redis+cluster"
        | "rediss+cluster" => Dsn::Redis(parts.redis()?),
        _ => {
            return Err(fail!(
                Invalid,
                "Unknown DSN scheme {}; use shm, memory, redis, rediss, redis+unix, redis+sentinel, redis+cluster, flock \
                     or mysql.",
                quoted(scheme.as_bytes())
            ));
        }
    };
    parts.options.finish(&scheme)?;
    Ok(dsn)
}

/// A URL whose list of hosts, which no URL parser takes, is set aside.
struct Parts<'a> {
    url: Url,
    hosts: &'a str,
    options: Options,
}

impl<'a> Parts<'a> {
    fn split(text: &'a str) -> Result<Self> {
        let malformed = || {
            fail!(
                Invalid,
                "The DSN is malformed: write it as SCHEME://…, such as shm:// or redis://HOST; {ESCAPE}; {QUOTE}."
            )
        };
        let (scheme, rest) = text.split_once("://").ok_or_else(malformed)?;
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (login, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let url = Url::parse(&format!("{scheme}://{login}host{tail}")).map_err(|_| malformed())?;
        let options = Options::parse(url.query().unwrap_or_default());
        // An @ after the host means that an unescaped character cut the password short, and its rest would be shown.
        let is_path = hosts.is_empty() && ["shm", "flock", "redis+unix"].contains(&url.scheme());
        let password_cut_short = options.have_stray_at() || (url.path().contains('@') && !is_path);
        if url.fragment().is_some() || password_cut_short || url.host_str() != Some("host") {
            return Err(malformed());
        }
        Ok(Self { url, hosts: hosts.trim(), options })
    }

    fn path(&self) -> PathBuf {
        let bytes = percent_decode_str(self.url.path()).collect();
        Path::new(&OsString::from_vec(bytes)).components().collect()
    }

    fn segments(&self) -> Vec<String> {
        self.url
            .path()
            .split('/')
            .map(decode)
            .map(|part| part.trim().to_owned())
            .filter(|part| !part.is_empty())
            .collect()
    }

    fn local_path(&self, form: &str) -> Result<PathBuf> {
        let path = self.path();
        if !self.hosts.is_empty() || path.parent().is_none() || path.as_os_str().as_bytes().contains(&0) {
            return Err(fail!(Invalid, "The DSN needs an absolute path, so three slashes: {form}."));
        }
        Ok(path)
    }

    fn table(&self) -> Result<PathBuf> {
        let name = self.hosts;
        if !self.segments().is_empty() {
            self.local_path("shm:///PATH")
        } else if name.is_empty() {
            Ok(DEFAULT_TABLE.into())
        } else if name.len() <= 200 && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-".contains(&c)) {
            Ok(format!("{DEFAULT_TABLE}.{name}").into())
        } else {
            Err(fail!(Invalid, "In shm://NAME, the name is at most 200 letters, digits, dots, dashes and underscores."))
        }
    }

    fn addresses(&self, default_port: u16) -> Result<Vec<Address>> {
        let address = |text: &str| {
            let url = Url::parse(&format!("tcp://{}", text.trim())).ok()?;
            let host = match url.host()? {
                Host::Ipv6(ip) => ip.to_string(),
                other => other.to_string().to_lowercase(),
            };
            // What is left of `USER:PASSWORD@HOST` after a cut mustn't pass for a host, nor must `HOST;db=1`.
            let is_host =
                !text.trim().ends_with(':') && host.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-:".contains(&c));
            (is_host && url.port() != Some(0)).then(|| Address { host, port: url.port().unwrap_or(default_port) })
        };
        let mut all =
            self.hosts.trim_end_matches(',').split(',').map(address).collect::<Option<Vec<_>>>().ok_or_else(|| {
                fail!(
                    Invalid,
                    "The DSN needs HOST or HOST:PORT, with IPv6 in brackets and a port up to 65535; {ESCAPE}; {QUOTE}. \
                     A Redis socket is redis+unix:///PATH, and RedLock's DSNs have spaces between them."
                )
            })?;
        all.sort();
        all.dedup();
        Ok(all)
    }

    fn address(&self, default_port: u16) -> Result<Address> {
        let [one] = self.addresses(default_port)?.try_into().map_err(|_| {
            fail!(Invalid, "Only redis+sentinel:// and redis+cluster:// take several hosts; RedLock is a list of DSNs.")
        })?;
        Ok(one)
    }

    fn login(&mut self) -> Result<Login> {
        let given = |text: &str| (!text.is_empty()).then(|| decode(text));
        Ok(Login {
            user: agreed("user", self.options.take("user")?, given(self.url.username()))?,
            password: agreed("password", self.options.take("password")?, self.url.password().and_then(given))?,
        })
    }

    fn seconds(&mut self, name: &'static str, least: f64) -> Result<Option<Nanos>> {
        let Some(text) = self.options.take(name)? else { return Ok(None) };
        match text.trim().parse() {
            Ok(seconds) if (least..=3600.0).contains(&seconds) => Ok(Some(clock::from_seconds(seconds))),
            _ => Err(fail!(Invalid, "The DSN option {name} is in seconds, from {least} to 3600.")),
        }
    }

    fn timeout(&mut self) -> Result<Nanos> {
        Ok(self.seconds("timeout", 0.001)?.unwrap_or(SECOND))
    }

    fn tls(&mut self) -> Result<Tls> {
        let identity = match (self.options.take("cert")?, self.options.take("key")?) {
            (Some(cert), Some(key)) => Some((cert.into(), key.into())),
            (None, None) => None,
            _ => return Err(fail!(Invalid, "The DSN options cert and key go together.")),
        };
        Ok(Tls { ca: self.options.take("ca")?.map(Into::into), identity, verify: Verify::Host, optional: false })
    }

    fn redis(&mut self) -> Result<Redis> {
        let scheme = self.url.scheme().to_owned();
        let (protocol, routing) = scheme.split_once('+').unwrap_or((&scheme, ""));
        let mut segments = self.segments().into_iter();
        let route = match routing {
            "unix" => {
                segments = Vec::new().into_iter();
                Route::Unix(self.local_path("redis+unix:///PATH")?)
            }
            "sentinel" => Route::Sentinel {
                sentinels: self.addresses(26379)?,
                master: segments
                    .next()
                    .ok_or_else(|| fail!(Invalid, "The DSN must name the master: {scheme}://HOST/MASTER."))?,
                login: Login {
                    user: self.options.take("sentinel_user")?,
                    password: self.options.take("sentinel_password")?,
                },
            },
            "cluster" => Route::Cluster(self.addresses(6379)?),
            _ => Route::Tcp(self.address(6379)?),
        };
        let not_a_number =
            || fail!(Invalid, "The database in a Redis DSN is a number, as in redis://HOST/2; {ESCAPE}.");
        let number = |text: String| text.trim().parse::<u32>().map_err(|_| not_a_number());
        let in_path = segments.next().map(number).transpose()?;
        if segments.len() > 0 {
            return Err(not_a_number());
        }
        let db = agreed("the database (db)", in_path, self.options.take("db")?.map(number).transpose()?)?.unwrap_or(0);
        if db != 0 && routing == "cluster" {
            return Err(fail!(Invalid, "Redis Cluster has only database 0; leave it out of the DSN."));
        }
        let login = self.login()?;
        if login.user.is_some() && login.password.is_none() {
            return Err(fail!(
                Invalid,
                "The DSN has a user but no password; write redis://:PASSWORD@HOST or redis://USER:PASSWORD@HOST."
            ));
        }
        let tls = (protocol == "rediss").then(|| self.tls()).transpose()?;
        Ok(Redis { route, db: db.into(), login, tls, timeout: self.timeout()?, grace: self.seconds("grace", 0.0)? })
    }

    fn sql(&mut self, scheme: &'static str) -> Result<Sql> {
        let is_postgresql = scheme == "postgresql";
        let mut socket = self.options.take("socket")?;
        let folder = if is_postgresql { self.options.take("host")? } else { None };
        if (socket.is_some() || folder.is_some()) && self.hosts.is_empty() {
            self.hosts = "localhost";
        }
        let (address, mut segments) = (self.address(if is_postgresql { 5432 } else { 3306 })?, self.segments());
        socket = socket.or(folder.map(|folder| format!("{folder}/.s.PGSQL.{}", address.port)));
        if segments.len() > 1 {
            return Err(fail!(
                Invalid,
                "The DSN names one database, as in {scheme}://HOST/DB, and a socket as ?socket=PATH."
            ));
        }
        let login = self.login()?;
        let database = segments.pop().or(login.user.clone().filter(|_| is_postgresql));
        let mut tls = self.tls()?;
        tls.ca = agreed("ca", tls.ca, self.options.take("sslrootcert")?.map(Into::into))?;
        let default = match (&tls.ca, is_postgresql) {
            (Some(_), _) => "verify-full",
            (None, true) => "prefer",
            (None, false) => "disable",
        };
        let tls = match self.options.take("sslmode")?.as_deref().unwrap_or(default) {
            "disable" => None,
            "allow" | "prefer" => Some(Tls { verify: Verify::Nothing, optional: true, ..tls }),
            "require" => Some(Tls { verify: Verify::Nothing, ..tls }),
            "verify-ca" => Some(Tls { verify: Verify::Authority, ..tls }),
            "verify-full" => Some(tls),
            _ => {
                return Err(fail!(
                    Invalid,
                    "The DSN option sslmode is disable, prefer, require, verify-ca or verify-full."
                ));
            }
        };
        let tls = tls.filter(|_| socket.is_none());
        Ok(Sql { scheme, address, socket, database, login, tls, timeout: self.timeout()? })
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

//! DSNs, as people type them. No error here repeats text that could be a password.

use crate::error::{Result, fail};
use crate::sys::clock::{self, Nanos, SECOND};
use crate::text::quoted;
use percent_encoding::percent_decode_str;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use url::{Host, Url};

const DEFAULT_TABLE: &str = "/dev/shm/slock";
const LONGEST: usize = 16 << 10;
const ESCAPE: &str = "percent-encode any / ? # % or space in the password";

#[derive(Clone, PartialEq, Eq)]
pub enum Dsn {
    Shm(PathBuf),
    Redis(Redis),
    RedLock(Vec<Redis>),
    Flock(PathBuf),
    MySql(MySql),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Redis {
    pub route: Route,
    pub db: i64,
    pub login: Login,
    pub tls: Option<Tls>,
    pub timeout: Nanos,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Tcp(Address),
    Unix(PathBuf),
    Sentinel { sentinels: Vec<Address>, master: String, login: Login },
    Cluster(Vec<Address>),
}

#[derive(Clone, PartialEq, Eq)]
pub struct MySql {
    pub address: Address,
    pub socket: Option<String>,
    pub database: Option<String>,
    pub login: Login,
    pub ca: Option<PathBuf>,
    pub timeout: Nanos,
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

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tls {
    pub ca: Option<PathBuf>,
    /// The client's certificate and key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl Dsn {
    /// One DSN, or several with spaces between them.
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > LONGEST {
            return Err(fail!(Invalid, "The DSN is longer than {LONGEST} bytes."));
        }
        let starts =
            text.match_indices("://").filter_map(|(at, _)| text[..at].rfind(|c: char| c.is_ascii_whitespace()));
        let cuts: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
        let parts = cuts.windows(2).map(|cut| text[cut[0]..cut[1]].trim()).filter(|part| !part.is_empty());
        match parts.collect::<Vec<_>>().as_slice() {
            [] => Err(fail!(Invalid, "The DSN is empty; the default is shm://.")),
            [one] => Self::single(one),
            several => Self::red_lock(several.iter().map(|part| part.trim_end_matches(','))),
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
            Self::Shm(path) | Self::Flock(path) => Some(path.as_path()).filter(|path| !is_named_table(path)),
            _ => None,
        }
    }

    fn single(text: &str) -> Result<Self> {
        let mut parts = Parts::split(text)?;
        let scheme = parts.url.scheme().to_owned();
        let dsn = match scheme.as_str() {
            "shm" => Self::Shm(parts.table()?),
            "flock" => Self::Flock(parts.local_path("flock:///DIR")?),
            "mysql" => Self::MySql(parts.mysql()?),
            "redis" | "rediss" | "redis+unix" | "redis+sentinel" | "rediss+sentinel" | "redis+cluster"
            | "rediss+cluster" => Self::Redis(parts.redis()?),
            _ => {
                return Err(fail!(
                    Invalid,
                    "Unknown DSN scheme {}; use shm, redis, rediss, redis+unix, redis+sentinel, redis+cluster, flock \
                     or mysql.",
                    quoted(scheme.as_bytes())
                ));
            }
        };
        match parts.options.into_keys().next() {
            None => Ok(dsn),
            Some(name) => Err(fail!(Invalid, "Unknown option {} in a {scheme}:// DSN.", quoted(name.as_bytes()))),
        }
    }
}

/// Whether the path is one that `shm://` or `shm://NAME` stands for.
pub fn is_named_table(path: &Path) -> bool {
    let rest = path.as_os_str().as_bytes().strip_prefix(DEFAULT_TABLE.as_bytes());
    rest.is_some_and(|rest| rest.is_empty() || (rest[0] == b'.' && !rest.contains(&b'/')))
}

/// A URL whose list of hosts, which no URL parser takes, is set aside.
struct Parts<'a> {
    url: Url,
    hosts: &'a str,
    options: BTreeMap<String, String>,
}

impl<'a> Parts<'a> {
    fn split(text: &'a str) -> Result<Self> {
        let malformed = || {
            fail!(Invalid, "The DSN is malformed: write it as SCHEME://…, such as shm:// or redis://HOST; {ESCAPE}.")
        };
        let (scheme, rest) = text.split_once("://").ok_or_else(malformed)?;
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (login, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let url = Url::parse(&format!("{scheme}://{login}host{tail}")).map_err(|_| malformed())?;
        // Unlike in a form, a plus sign in a password or path is itself.
        let query = url.query().unwrap_or_default().replace('+', "%2B");
        let options: BTreeMap<String, String> = url::form_urlencoded::parse(query.as_bytes())
            .map(|(name, value)| (name.trim().to_lowercase(), value.into_owned()))
            .collect();
        // An @ after the host means that an unescaped character cut the password short, and its rest would be shown.
        let is_path = hosts.is_empty() && ["shm", "flock", "redis+unix"].contains(&url.scheme());
        let may_have_at = |name: &str| {
            ["user", "password", "sentinel_user", "sentinel_password", "ca", "cert", "key", "socket"].contains(&name)
        };
        let password_cut_short =
            options.iter().any(|(name, value)| name.contains('@') || (value.contains('@') && !may_have_at(name)))
                || (url.path().contains('@') && !is_path);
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
            (url.port() != Some(0)).then(|| Address { host, port: url.port().unwrap_or(default_port) })
        };
        let mut all =
            self.hosts.trim_end_matches(',').split(',').map(address).collect::<Option<Vec<_>>>().ok_or_else(|| {
                fail!(
                    Invalid,
                    "The DSN needs HOST or HOST:PORT, with IPv6 in brackets and a port up to 65535; {ESCAPE}."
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

    fn option(&mut self, name: &str) -> Option<String> {
        self.options.remove(name).filter(|value| !value.is_empty())
    }

    fn login(&mut self) -> Login {
        let given = |text: &str| (!text.is_empty()).then(|| decode(text));
        Login {
            user: self.option("user").or(given(self.url.username())),
            password: self.option("password").or(self.url.password().and_then(given)),
        }
    }

    fn timeout(&mut self) -> Result<Nanos> {
        let Some(text) = self.option("timeout") else { return Ok(SECOND) };
        let seconds = text.trim().parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
        seconds
            .map(clock::from_seconds)
            .ok_or_else(|| fail!(Invalid, "The DSN option timeout is in seconds, from 0.001 to 3600."))
    }

    fn tls(&mut self) -> Result<Tls> {
        let identity = match (self.option("cert"), self.option("key")) {
            (Some(cert), Some(key)) => Some((cert.into(), key.into())),
            (None, None) => None,
            _ => return Err(fail!(Invalid, "The DSN options cert and key go together.")),
        };
        Ok(Tls { ca: self.option("ca").map(Into::into), identity })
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
                login: Login { user: self.option("sentinel_user"), password: self.option("sentinel_password") },
            },
            "cluster" => Route::Cluster(self.addresses(6379)?),
            _ => Route::Tcp(self.address(6379)?),
        };
        let in_path = segments.next();
        let db = self.option("db").or(in_path).map_or(Some(0), |text| text.trim().parse::<u32>().ok());
        let Some(db) = db.filter(|_| segments.len() == 0) else {
            return Err(fail!(Invalid, "The database in a Redis DSN is a number, as in redis://HOST/2; {ESCAPE}."));
        };
        if db != 0 && routing == "cluster" {
            return Err(fail!(Invalid, "Redis Cluster has only database 0; leave it out of the DSN."));
        }
        let login = self.login();
        if login.user.is_some() && login.password.is_none() {
            return Err(fail!(
                Invalid,
                "The DSN has a user but no password; write redis://:PASSWORD@HOST or redis://USER:PASSWORD@HOST."
            ));
        }
        let tls = (protocol == "rediss").then(|| self.tls()).transpose()?;
        Ok(Redis { route, db: db.into(), login, tls, timeout: self.timeout()? })
    }

    fn mysql(&mut self) -> Result<MySql> {
        let socket = self.option("socket");
        if socket.is_some() && self.hosts.is_empty() {
            self.hosts = "localhost";
        }
        Ok(MySql {
            address: self.address(3306)?,
            socket,
            database: self.segments().into_iter().next(),
            login: self.login(),
            ca: self.option("ca").map(Into::into),
            timeout: self.timeout()?,
        })
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Where the locks are, without credentials or options.
impl fmt::Display for Dsn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shm(path) if is_named_table(path) => {
                write!(out, "shm://{}", path.to_string_lossy().get(DEFAULT_TABLE.len() + 1..).unwrap_or_default())
            }
            Self::Shm(path) => write!(out, "shm://{}", path.display()),
            Self::Flock(path) => write!(out, "flock://{}", path.display()),
            Self::Redis(redis) => redis.fmt(out),
            Self::RedLock(nodes) => out.write_str(&joined(nodes, " ")),
            Self::MySql(mysql) => mysql.fmt(out),
        }
    }
}

impl fmt::Display for Redis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if self.tls.is_some() { "rediss" } else { "redis" })?;
        match &self.route {
            Route::Tcp(address) => write!(out, "://{address}")?,
            Route::Unix(path) => return write!(out, "+unix://{}", path.display()),
            Route::Sentinel { sentinels, master, .. } => {
                write!(out, "+sentinel://{}/{master}", joined(sentinels, ","))?
            }
            Route::Cluster(nodes) => write!(out, "+cluster://{}", joined(nodes, ","))?,
        }
        if self.db == 0 { Ok(()) } else { write!(out, "/{}", self.db) }
    }
}

impl fmt::Display for MySql {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "mysql://{}", self.address)?;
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

#[cfg(test)]
mod tests;

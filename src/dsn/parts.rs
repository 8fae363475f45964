//! Splits one DSN into the parts that all back ends have.

use super::options::{DsnOptions, agreed};
use super::{Address, Login, aliases, password};
use crate::error::{Error, Result, fail};
use crate::text::quoted;
use percent_encoding::percent_decode_str;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};
use url::{Host, Url};

pub const ESCAPE: &str = "percent-encode any / ? # % or space in the password";
/// Without quotes, php.ini cuts a value at `;`, `=`, `!`, `~` or `(`, and makes a number of one with `&`, `|` or `^`.
const QUOTE: &str = "in php.ini, put the DSN in double quotes";

/// A URL whose list of hosts, which no URL parser takes, is set aside.
pub struct Parts<'a> {
    /// Ours, if what is written is an alias.
    pub scheme: &'static str,
    url: Url,
    pub hosts: &'a str,
    pub options: DsnOptions,
    /// Whether one word stands before the `@`, with no colon.
    pub has_one_credential: bool,
}

fn malformed() -> Box<Error> {
    fail!(Invalid, "The DSN is malformed: write it as SCHEME://…, such as shm:// or redis://HOST; {ESCAPE}; {QUOTE}.")
}

/// Returns our name for the scheme, and what follows its colon.
fn split_scheme(text: &str) -> Result<(&'static str, &str)> {
    // This is phpredis's `session.save_path` for a cluster.
    if text.starts_with("seed[") {
        return Ok(("redis+cluster", text));
    }
    let (written, rest) = text.split_once(':').unwrap_or((text, ""));
    if let Some(scheme) = aliases::scheme(written) {
        return Ok((scheme, rest));
    }
    // Anything else before a colon may be a password.
    let is_word = written.bytes().all(|c| c.is_ascii_alphanumeric() || b"+-._".contains(&c));
    if !(is_word && rest.starts_with("//") || aliases::has(aliases::FOREIGN_SCHEMES, written)) {
        return Err(malformed());
    }
    let known = aliases::schemes().join(", ");
    Err(fail!(Invalid, "Unknown DSN scheme {}; use one of {known}.", quoted(written.as_bytes())))
}

impl<'a> Parts<'a> {
    pub fn split(text: &'a str) -> Result<Self> {
        let (scheme, rest) = split_scheme(text)?;
        let has_slashes = rest.starts_with("//");
        // Symfony and Predis leave the slashes out before a path or options, and PDO has no URL at all.
        let (rest, listed) = match (rest.strip_prefix("//"), scheme) {
            (Some(rest), _) => (rest, None),
            (None, "mysql") => ("", Some(DsnOptions::of_pdo_mysql(rest).ok_or_else(malformed)?)),
            (None, "postgresql") => ("", Some(DsnOptions::of_pdo_pgsql(rest).ok_or_else(malformed)?)),
            (None, _) if rest.starts_with("seed[") => ("", Some(DsnOptions::of_query(rest))),
            (None, _) => (rest, None),
        };
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (login, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let url = Url::parse(&format!("dsn://{login}host{tail}")).map_err(|_| malformed())?;
        let options = listed.unwrap_or_else(|| DsnOptions::of_query(url.query().unwrap_or_default()));
        // An @ after the host means that an unescaped character cut the password short, and its rest would be shown.
        let is_path = hosts.is_empty() && ["shm", "flock", "redis+unix"].contains(&scheme);
        let end_of_login = if is_path { "@/" } else { "@" };
        let takes_no_login = is_path && login.is_empty() && scheme != "redis+unix";
        let path_has_login = url.path().contains(end_of_login) && !takes_no_login;
        let password_cut_short = options.have_stray_at() || path_has_login;
        // `redis:6379` is a host and a port.
        let lacks_slashes = !has_slashes && login.is_empty() && !hosts.is_empty();
        if url.fragment().is_some() || password_cut_short || lacks_slashes || url.host_str() != Some("host") {
            return Err(malformed());
        }
        password::refuse_in("its host", &decode(hosts))?;
        password::refuse_in("its path", &decode(url.path()))?;
        options.refuse_misplaced_password()?;
        let has_one_credential = login.len() > 1 && !login.contains(':');
        Ok(Self { scheme, url, hosts: hosts.trim(), options, has_one_credential })
    }

    pub fn path(&self) -> PathBuf {
        OsString::from_vec(percent_decode_str(self.url.path()).collect()).into()
    }

    pub fn segments(&self) -> Vec<String> {
        self.url.path().split('/').filter_map(|segment| name(&decode(segment))).collect()
    }

    pub fn local_path(&self, form: &str) -> Result<PathBuf> {
        absolute(&if self.hosts.is_empty() { self.path() } else { PathBuf::new() }, form)
    }

    pub fn host_list(&self) -> Vec<String> {
        self.hosts.trim_end_matches(',').split_terminator(',').map(str::to_owned).collect()
    }

    /// The option `port` counts for each host that has no port of its own.
    pub fn addresses(&mut self, hosts: &[String], default_port: u16) -> Result<Vec<Address>> {
        let refusal = || {
            fail!(
                Invalid,
                "The DSN needs HOST or HOST:PORT, with IPv6 in brackets and a port up to 65535; {ESCAPE}; {QUOTE}. \
                 A Redis socket is redis+unix:///PATH, and RedLock's DSNs have spaces between them."
            )
        };
        let port = self
            .options
            .take_as("port", "a number from 1 to 65535", |text| text.trim().parse().ok().filter(|&port| port > 0))?;
        let address = |text: &String| {
            let (host, own_port) = host_and_port(text.trim()).ok_or_else(refusal)?;
            Ok(Address { host, port: agreed("the port", own_port, port)?.unwrap_or(default_port) })
        };
        let mut all = hosts.iter().map(address).collect::<Result<Vec<_>>>()?;
        all.sort();
        all.dedup();
        if all.is_empty() { Err(refusal()) } else { Ok(all) }
    }

    pub fn login(&mut self) -> Result<Login> {
        let given = |text: &str| (!text.is_empty()).then(|| decode(text));
        Ok(Login {
            user: agreed("user", self.options.take("user")?, given(self.url.username()))?,
            password: agreed("password", self.options.take("password")?, self.url.password().and_then(given))?,
        })
    }
}

fn host_and_port(text: &str) -> Option<(String, Option<u16>)> {
    let url = Url::parse(&format!("tcp://{text}")).ok()?;
    let host = match url.host()? {
        Host::Ipv6(ip) => ip.to_string(),
        other => other.to_string().to_lowercase(),
    };
    // What is left of `USER:PASSWORD@HOST` after a cut mustn't pass for a host, nor must `HOST;db=1`.
    let is_host = !text.ends_with(':') && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-:[]".contains(&c));
    (is_host && url.port() != Some(0)).then_some((host, url.port()))
}

/// Without doubled or trailing slashes, so that one file has one spelling.
pub fn absolute(path: &Path, form: &str) -> Result<PathBuf> {
    let is_plain = !path.as_os_str().as_bytes().contains(&0) && path.components().all(|c| c != Component::ParentDir);
    if !(path.is_absolute() && path.parent().is_some() && is_plain) {
        return Err(fail!(Invalid, "The DSN needs an absolute path, so three slashes: {form}."));
    }
    Ok(path.components().collect())
}

/// The name of a database or a master, if a URL's path could hold it.
pub fn name(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|name| !["", ".", ".."].contains(&name.as_str()))
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

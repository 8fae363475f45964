//! A DSN's TLS options. Every back end takes those of PHP's streams, of libpq and of the mysql client.

use super::Route;
use super::options::{Options, agreed};
use super::parts::Parts;
use crate::error::{Result, fail};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tls {
    /// The authorities to trust instead of the system's.
    pub ca: Option<PathBuf>,
    /// The client's certificate and key.
    pub identity: Option<(PathBuf, PathBuf)>,
    pub verify: Verify,
    /// The name that the certificate must have, if not the host's.
    pub peer_name: Option<String>,
    /// The DSN's Sentinels or cluster nodes. A server that they name by IP address may have one of their names.
    pub seeds: Vec<String>,
    /// Whether to go on in plain text with an SQL server that offers no TLS.
    pub optional: bool,
    /// Whether a message should speak of `sslmode` or of `verify_peer`.
    pub is_sql: bool,
}

/// What the server's certificate must prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verify {
    Nothing,
    /// That a trusted authority signed it, for whatever name.
    Authority,
    /// As `Name`, except for the certificate that MySQL generates: that has no name, but an authority of its own.
    NameUnlessGenerated,
    /// That a trusted authority signed it for this server's name.
    Name,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Disable,
    Prefer,
    Require,
    Verify(Verify),
}

const MODES: [(&str, Mode); 5] = [
    ("disable disabled", Mode::Disable),
    ("prefer preferred allow", Mode::Prefer),
    ("require required", Mode::Require),
    ("verify-ca verify_ca", Mode::Verify(Verify::Authority)),
    ("verify-full verify_full verify_identity verify-identity", Mode::Verify(Verify::Name)),
];

/// What the options say, before the back end's defaults.
struct Asked {
    on: Option<bool>,
    mode: Option<Mode>,
    verify: Option<Verify>,
    ca: Option<PathBuf>,
    identity: Option<(PathBuf, PathBuf)>,
    peer_name: Option<String>,
}

impl Asked {
    fn take(options: &mut Options) -> Result<Self> {
        let (mode, mut ca) = (options.choice("sslmode", &MODES)?, options.take("ca")?);
        let on = agreed("tls or sslmode", options.flag("tls")?, mode.map(|mode| mode != Mode::Disable))?;
        let identity = match (options.take("cert")?, options.take("key")?) {
            (Some(cert), key) => Some((cert.clone().into(), key.unwrap_or(cert).into())),
            (None, None) => None,
            (None, Some(_)) => return Err(fail!(Invalid, "The DSN option key needs the option cert.")),
        };
        let peer_name = options.take("peer_name")?.map(|name| name.trim().to_lowercase());
        let by_flags = match (options.flag("verify_peer")?, options.flag("verify_peer_name")?) {
            (Some(false), Some(true)) => {
                return Err(fail!(Invalid, "The DSN option verify_peer_name=1 proves nothing with verify_peer=0."));
            }
            (Some(false), _) => Some(Verify::Nothing),
            (_, Some(false)) => Some(Verify::Authority),
            (None, None) => None,
            _ => Some(Verify::Name),
        };
        let by_mode = if let Some(Mode::Verify(verify)) = mode { Some(verify) } else { None };
        // `system` is libpq's word for the system's authorities.
        let wants_name = ca.take_if(|ca| ca == "system").is_some() || peer_name.is_some();
        let verify = agreed("what to verify (sslmode, verify_peer)", by_flags, by_mode)?;
        let verify = verify.or(wants_name.then_some(Verify::Name));
        Ok(Self { on, mode, verify, ca: ca.map(Into::into), identity, peer_name })
    }

    fn has_details(&self) -> bool {
        self.verify.is_some() || self.ca.is_some() || self.identity.is_some()
    }

    fn into_tls(self, default: Verify, is_sql: bool, seeds: Vec<String>) -> Tls {
        let verify = self.verify.unwrap_or(match self.mode {
            // As in libpq, these modes verify the authority if one is given.
            Some(Mode::Prefer | Mode::Require) if self.ca.is_some() => Verify::Authority,
            Some(Mode::Prefer | Mode::Require) => Verify::Nothing,
            _ => default,
        });
        let optional = self.mode == Some(Mode::Prefer) && self.verify.is_none();
        Tls { ca: self.ca, identity: self.identity, verify, peer_name: self.peer_name, seeds, optional, is_sql }
    }
}

pub fn for_redis(parts: &mut Parts, route: &Route) -> Result<Option<Tls>> {
    let asked = Asked::take(&mut parts.options)?;
    // Laravel and Predis have this option.
    let by_option = parts.options.choice("scheme", &[("tcp redis unix", false), ("tls rediss ssl", true)])?;
    let by_scheme = parts.scheme.starts_with("rediss").then_some(true);
    let on = agreed("whether to use TLS", agreed("whether to use TLS", by_scheme, by_option)?, asked.on)?;
    let seeds = match (on, route) {
        (None | Some(false), _) if asked.has_details() => {
            return Err(fail!(
                Invalid,
                "The DSN has TLS options, such as ca or verify_peer, but no TLS. Use rediss://."
            ));
        }
        (None | Some(false), _) => return Ok(None),
        (_, Route::Unix(_)) => return Err(fail!(Invalid, "A Redis socket has no TLS; use redis+unix:///PATH.")),
        (_, Route::Tcp(_)) => Vec::new(),
        (_, Route::Sentinel { sentinels: seeds, .. } | Route::Cluster(seeds)) => {
            seeds.iter().map(|seed| seed.host.clone()).collect()
        }
    };
    Ok(Some(asked.into_tls(Verify::Name, false, seeds)))
}

pub fn for_sql(parts: &mut Parts) -> Result<Option<Tls>> {
    let mut asked = Asked::take(&mut parts.options)?;
    let is_postgresql = parts.scheme == "postgresql";
    if is_postgresql {
        parts.options.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        // Channel binding keeps out a server in the middle. We have none, so the certificate must do that.
        let binding =
            parts.options.choice("channel_binding", &[("disable", false), ("prefer", false), ("require", true)])?;
        if binding == Some(true) {
            asked.verify.get_or_insert(if asked.ca.is_some() { Verify::Authority } else { Verify::Name });
        }
    }
    match asked.on {
        Some(false) => return Ok(None),
        // These are the defaults of libpq and of PDO's MySQL driver.
        None if !asked.has_details() && is_postgresql && cfg!(feature = "tls") => asked.mode = Some(Mode::Prefer),
        None if !asked.has_details() => return Ok(None),
        _ => {}
    }
    let default = if !is_postgresql && asked.ca.is_some() { Verify::NameUnlessGenerated } else { Verify::Name };
    Ok(Some(asked.into_tls(default, true, Vec::new())))
}

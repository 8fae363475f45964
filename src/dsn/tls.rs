//! A DSN's TLS options. Every back end takes those of PHP's streams, of libpq and of the mysql client.

use super::Route;
use super::options::agreed;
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

const BINDINGS: [(&str, bool); 3] = [("disable", false), ("prefer", false), ("require", true)];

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
    fn take(parts: &mut Parts) -> Result<Self> {
        let options = &mut parts.options;
        let (mode, mut ca, tls) = (options.choice("sslmode", &MODES)?, options.take("ca")?, options.flag("tls")?);
        let on = agreed("tls or sslmode", tls, mode.map(|mode| mode != Mode::Disable))?;
        let identity = match (options.take("cert")?, options.take("key")?) {
            (Some(cert), key) => Some((cert.clone().into(), key.unwrap_or(cert).into())),
            (None, None) => None,
            (None, Some(_)) => return Err(fail!(Invalid, "The DSN option key needs the option cert.")),
        };
        let peer_name = options.take("peer_name")?.map(|name| name.trim().to_lowercase());
        let (verify_peer, verify_peer_name) = (options.flag("verify_peer")?, options.flag("verify_peer_name")?);
        // `system` is libpq's word for the system's authorities.
        let trusts_system = ca.take_if(|ca| ca == "system").is_some();
        // Channel binding keeps out a server in the middle. We have none, so the certificate must do that.
        let binds = parts.scheme == "postgresql" && options.choice("channel_binding", &BINDINGS)? == Some(true);
        let for_binding = if ca.is_some() { Verify::Authority } else { Verify::Name };
        let by_mode = if let Some(Mode::Verify(verify)) = mode { Some(verify) } else { None };
        refuse_contradiction(
            &[
                (tls == Some(true), "tls=1", Verify::Nothing),
                (verify_peer == Some(true), "verify_peer=1", Verify::Authority),
                (verify_peer_name == Some(true), "verify_peer_name=1", Verify::Name),
                (by_mode == Some(Verify::Authority), "sslmode=verify-ca", Verify::Authority),
                (by_mode == Some(Verify::Name), "sslmode=verify-full", Verify::Name),
                (peer_name.is_some(), "peer_name", Verify::Name),
                (trusts_system, "sslrootcert=system", Verify::Name),
                (binds, "channel_binding=require", for_binding),
            ],
            &[
                (tls == Some(false), "tls=0", None),
                (mode == Some(Mode::Disable), "sslmode=disable", None),
                (mode == Some(Mode::Prefer) && tls == Some(true), "sslmode=prefer", None),
                (verify_peer == Some(false), "verify_peer=0", Some(Verify::Nothing)),
                (verify_peer_name == Some(false), "verify_peer_name=0", Some(Verify::Authority)),
                (by_mode == Some(Verify::Authority), "sslmode=verify-ca", Some(Verify::Authority)),
            ],
        )?;
        let by_flags = match (verify_peer, verify_peer_name) {
            (Some(false), _) => Some(Verify::Nothing),
            (_, Some(false)) => Some(Verify::Authority),
            (None, None) => None,
            _ => Some(Verify::Name),
        };
        let verify = agreed("what to verify (sslmode, verify_peer)", by_flags, by_mode)?
            .or((trusts_system || peer_name.is_some()).then_some(Verify::Name))
            .or(binds.then_some(for_binding));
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

/// Each row says whether the DSN has an option, its name, and the least that it demands or the most that it allows.
/// `None` is plain text.
fn refuse_contradiction(demands: &[(bool, &str, Verify)], limits: &[(bool, &str, Option<Verify>)]) -> Result<()> {
    for &(has_demand, demand, least) in demands {
        if let Some((_, limit, _)) =
            limits.iter().find(|&&(has_limit, _, most)| has_demand && has_limit && most < Some(least))
        {
            return Err(fail!(Invalid, "The DSN option {demand} asks for more than {limit} allows; remove one."));
        }
    }
    Ok(())
}

pub fn for_redis(parts: &mut Parts, route: &Route) -> Result<Option<Tls>> {
    let asked = Asked::take(parts)?;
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
    let mut asked = Asked::take(parts)?;
    let is_postgresql = parts.scheme == "postgresql";
    if is_postgresql {
        parts.options.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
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

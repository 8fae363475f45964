//! A DSN's TLS options. Every back end takes those of PHP's streams, of libpq and of the mysql client.

use super::Route;
use super::options::{DsnOptions, agreed};
use super::parts::Parts;
use crate::error::{Result, fail};
use std::path::PathBuf;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tls {
    /// The authorities to trust instead of the system's.
    pub ca: Option<PathBuf>,
    /// A folder of such authorities, named as by `openssl rehash`.
    pub capath: Option<PathBuf>,
    /// A self-signed certificate needs no authority.
    pub allow_self_signed: bool,
    /// Digests that the certificate must have, whatever else is verified: the algorithm, and lower-case hex.
    pub fingerprints: Vec<(&'static str, String)>,
    /// The client's certificate and key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// That of the client's key.
    pub passphrase: Option<String>,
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
enum SslMode {
    Disable,
    Prefer,
    Require,
    Verify(Verify),
}

const MODES: [(&str, SslMode); 5] = [
    ("disable disabled", SslMode::Disable),
    ("prefer preferred allow", SslMode::Prefer),
    ("require required", SslMode::Require),
    ("verify-ca verify_ca", SslMode::Verify(Verify::Authority)),
    ("verify-full verify_full verify_identity verify-identity", SslMode::Verify(Verify::Name)),
];

const BINDINGS: [(&str, bool); 3] = [("disable", false), ("prefer", false), ("require", true)];

/// Each row has an algorithm, the option that names it, and the hex digits in its digest.
const DIGESTS: [(&str, &str, usize); 6] = [
    ("md5", "peer_fingerprint[md5]", 32),
    ("sha1", "peer_fingerprint[sha1]", 40),
    ("sha224", "peer_fingerprint[sha224]", 56),
    ("sha256", "peer_fingerprint[sha256]", 64),
    ("sha384", "peer_fingerprint[sha384]", 96),
    ("sha512", "peer_fingerprint[sha512]", 128),
];

/// What the options say, before the back end's defaults.
struct Asked {
    on: Option<bool>,
    mode: Option<SslMode>,
    verify: Option<Verify>,
    ca: Option<PathBuf>,
    capath: Option<PathBuf>,
    allow_self_signed: bool,
    fingerprints: Vec<(&'static str, String)>,
    identity: Option<(PathBuf, PathBuf)>,
    passphrase: Option<String>,
    peer_name: Option<String>,
}

impl Asked {
    fn take(parts: &mut Parts) -> Result<Self> {
        let options = &mut parts.options;
        let (mode, mut ca, tls) = (options.choice("sslmode", &MODES)?, options.take("ca")?, options.flag("tls")?);
        let on = agreed("tls or sslmode", tls, mode.map(|mode| mode != SslMode::Disable))?;
        let identity = match (options.take("cert")?, options.take("key")?) {
            (Some(cert), key) => Some((cert.clone().into(), key.unwrap_or(cert).into())),
            (None, None) => None,
            (None, Some(_)) => return Err(fail!(Invalid, "The DSN option key needs the option cert.")),
        };
        let (capath, passphrase) = (options.take("capath")?.map(PathBuf::from), options.take("passphrase")?);
        let (allow_self_signed, fingerprints) =
            (options.flag("allow_self_signed")? == Some(true), take_fingerprints(options)?);
        let peer_name = options.take("peer_name")?.map(|name| name.trim().to_lowercase());
        let (verify_peer, verify_peer_name) = (options.flag("verify_peer")?, options.flag("verify_peer_name")?);
        // `system` is libpq's word for the system's authorities.
        let trusts_system = ca.take_if(|ca| ca == "system").is_some();
        // Channel binding keeps out a server in the middle. We have none, so the certificate must do that.
        let binds = parts.scheme == "postgresql" && options.choice("channel_binding", &BINDINGS)? == Some(true);
        let for_binding = if ca.is_some() || capath.is_some() { Verify::Authority } else { Verify::Name };
        let by_mode = if let Some(SslMode::Verify(verify)) = mode { Some(verify) } else { None };
        refuse_contradiction(
            &[
                (tls == Some(true), "tls=1", Verify::Nothing),
                (!fingerprints.is_empty(), "peer_fingerprint", Verify::Nothing),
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
                (mode == Some(SslMode::Disable), "sslmode=disable", None),
                (mode == Some(SslMode::Prefer) && tls == Some(true), "sslmode=prefer", None),
                (verify_peer == Some(false), "verify_peer=0", Some(Verify::Nothing)),
                (verify_peer_name == Some(false), "verify_peer_name=0", Some(Verify::Authority)),
                (by_mode == Some(Verify::Authority), "sslmode=verify-ca", Some(Verify::Authority)),
            ],
        )?;
        if binds && allow_self_signed {
            return Err(fail!(
                Invalid,
                "The DSN option channel_binding=require asks for more than allow_self_signed=1 allows; remove one."
            ));
        }
        let by_flags = match (verify_peer, verify_peer_name) {
            (Some(false), _) => Some(Verify::Nothing),
            (_, Some(false)) => Some(Verify::Authority),
            (None, None) => None,
            _ => Some(Verify::Name),
        };
        let verify = agreed("what to verify (sslmode, verify_peer)", by_flags, by_mode)?
            .or((trusts_system || peer_name.is_some()).then_some(Verify::Name))
            .or(binds.then_some(for_binding));
        Ok(Self {
            on,
            mode,
            verify,
            ca: ca.map(Into::into),
            capath,
            allow_self_signed,
            fingerprints,
            identity,
            passphrase,
            peer_name,
        })
    }

    fn has_authorities(&self) -> bool {
        self.ca.is_some() || self.capath.is_some()
    }

    fn has_details(&self) -> bool {
        self.verify.is_some() || self.has_authorities() || self.identity.is_some() || !self.fingerprints.is_empty()
    }

    fn into_tls(self, default: Verify, is_sql: bool, seeds: Vec<String>) -> Tls {
        let verify = self.verify.unwrap_or(match self.mode {
            // As in libpq, these modes verify the authority if one is given.
            Some(SslMode::Prefer | SslMode::Require) if self.has_authorities() => Verify::Authority,
            Some(SslMode::Prefer | SslMode::Require) => Verify::Nothing,
            _ => default,
        });
        let optional = self.mode == Some(SslMode::Prefer) && self.verify.is_none() && self.fingerprints.is_empty();
        let Self { ca, capath, allow_self_signed, fingerprints, identity, passphrase, peer_name, .. } = self;
        Tls {
            ca,
            capath,
            allow_self_signed,
            fingerprints,
            identity,
            passphrase,
            verify,
            peer_name,
            seeds,
            optional,
            is_sql,
        }
    }
}

/// A digest's length tells its algorithm, unless the option names one.
fn take_fingerprints(options: &mut DsnOptions) -> Result<Vec<(&'static str, String)>> {
    let parse = |text: &str| {
        let hex = text.trim().replace(':', "").to_ascii_lowercase();
        let &(algorithm, ..) = DIGESTS.iter().find(|&&(.., digits)| digits == hex.len())?;
        hex.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some((algorithm, hex))
    };
    let mut fingerprints =
        Vec::from_iter(options.take_as("peer_fingerprint", "an MD5, SHA-1 or SHA-2 digest in hex", parse)?);
    for (algorithm, option, digits) in DIGESTS {
        if options.has(option) {
            let of_algorithm = |text: &str| parse(text).filter(|&(found, _)| found == algorithm);
            fingerprints.extend(options.take_as(option, &format!("{digits} hex digits"), of_algorithm)?);
        }
    }
    Ok(fingerprints)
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
        None if !asked.has_details() && is_postgresql && cfg!(feature = "tls") => asked.mode = Some(SslMode::Prefer),
        None if !asked.has_details() && !asked.allow_self_signed => return Ok(None),
        _ => {}
    }
    let default = if !is_postgresql && asked.has_authorities() { Verify::NameUnlessGenerated } else { Verify::Name };
    Ok(Some(asked.into_tls(default, true, Vec::new())))
}

//! Asks OpenSSL whether a server is the one that the DSN means.

use super::errors::{self, unusable};
use super::names::is_generated_by_mysql;
use crate::dsn::{Tls, Verify};
use crate::sys::openssl::is_for;
use openssl::hash::MessageDigest;
use openssl::ssl::{SslRef, SslVerifyMode};
use openssl_sys::X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT;
use std::io;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

pub struct ExpectedPeer {
    tls: Tls,
    /// The certificate must be for one of these. The first is the server's own.
    names: Vec<String>,
    /// Why OpenSSL refused the chain of certificates.
    refusal: Arc<OnceLock<String>>,
}

impl ExpectedPeer {
    pub fn new(tls: &Tls, host: &str) -> io::Result<Self> {
        let is_discovered = is_address(host) && !tls.seeds.iter().any(|seed| seed == host);
        let seeds = tls.seeds.iter().map(String::as_str).filter(|_| is_discovered && tls.peer_name.is_none());
        let names = [tls.peer_name.as_deref().unwrap_or(host)].into_iter().chain(seeds);
        let names: Vec<_> = names.map(|name| name.trim_end_matches('.').to_owned()).collect();
        // To OpenSSL, a name that begins with a dot stands for every name below it.
        let is_label =
            |label: &str| !label.is_empty() && label.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c));
        if !names.iter().all(|name| is_address(name) || name.split('.').all(is_label)) {
            return Err(unusable("TLS needs a valid DNS name or IP address. Give one in the DSN option peer_name"));
        }
        Ok(Self { tls: tls.clone(), names, refusal: Arc::default() })
    }

    /// Has the handshake name the server, and verify its chain.
    pub fn prepare(&self, ssl: &mut SslRef) -> io::Result<()> {
        if !is_address(&self.names[0]) {
            ssl.set_hostname(&self.names[0])?;
        }
        if self.tls.verify == Verify::Nothing {
            return Ok(());
        }
        let (tls, refusal) = (self.tls.clone(), Arc::clone(&self.refusal));
        ssl.set_verify_callback(SslVerifyMode::PEER, move |is_valid, chain| {
            let is_self_signed = chain.error().as_raw() == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT;
            let is_accepted = is_valid || (is_self_signed && tls.allow_self_signed);
            if !is_accepted {
                refusal.get_or_init(|| errors::explain_chain(&tls, chain));
            }
            is_accepted
        });
        Ok(())
    }

    /// The error for a handshake that failed on the chain.
    pub fn refusal(&self) -> Option<io::Error> {
        self.refusal.get().map(unusable)
    }

    /// What is left to check once the handshake has succeeded.
    pub fn check(&self, ssl: &SslRef) -> io::Result<()> {
        let certificate = ssl.peer_certificate().ok_or_else(|| unusable("it shows no certificate"))?;
        for (algorithm, expected) in &self.tls.fingerprints {
            let digest = MessageDigest::from_name(algorithm).and_then(|digest| certificate.digest(digest).ok());
            let digest = digest.ok_or_else(|| {
                unusable(format!("OpenSSL here has no {algorithm} for the DSN option peer_fingerprint"))
            })?;
            let found: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
            if found != *expected {
                return Err(unusable(format!(
                    "its certificate has the {algorithm} fingerprint {found}, not the one in the DSN option peer_fingerprint"
                )));
            }
        }
        let is_excused = match self.tls.verify {
            Verify::Nothing | Verify::Authority => true,
            Verify::NameUnlessGenerated => is_generated_by_mysql(&certificate),
            Verify::Name => false,
        };
        if is_excused || self.names.iter().any(|name| is_for(&certificate, name)) {
            return Ok(());
        }
        Err(errors::wrong_name(&self.tls, &certificate, &self.names[0]))
    }
}

fn is_address(host: &str) -> bool {
    host.parse::<IpAddr>().is_ok()
}

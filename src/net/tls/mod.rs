//! TLS on a non-blocking socket. A fault in the DSN's files or in the server's certificate is an error of the
//! kind `InvalidInput`, since trying again can't mend it.

mod certificate;
#[cfg(test)]
mod tests;
mod verifier;

use super::stream::{Socket, closed, unless_blocked};
use crate::dsn::{Tls, Verify};
use crate::sys::{descriptor, fork};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{AlertDescription, CertificateError, ClientConfig, ClientConnection, Error};
use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};
use std::net::IpAddr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use verifier::Verifier;

pub struct Session(ClientConnection);

impl Session {
    pub fn new(tls: &Tls, host: &str) -> io::Result<Self> {
        let names = expected_names(tls, host)?;
        let own_name = names[0].clone();
        ClientConnection::new(Arc::new(config(tls, names)?), own_name).map(Self).map_err(unusable)
    }

    /// As `Stream::send`. During the handshake, rustls keeps the first part of the output and refuses the rest.
    pub fn send(&mut self, socket: &mut Socket, output: &mut Vec<u8>) -> io::Result<bool> {
        loop {
            output.drain(..self.0.writer().write(output)?);
            if !self.0.wants_write() {
                return Ok(true);
            }
            if unless_blocked(self.0.write_tls(socket))?.is_none() {
                return Ok(false);
            }
        }
    }

    pub fn receive(&mut self, socket: &mut Socket, input: &mut Vec<u8>) -> io::Result<()> {
        if unless_blocked(self.0.read_tls(socket))? == Some(0) {
            return Err(closed());
        }
        self.0.process_new_packets().map_err(explain)?;
        unless_blocked(self.0.reader().read_to_end(input))?.map_or(Ok(()), |_| Err(closed()))
    }
}

fn unusable(cause: impl Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, cause.to_string())
}

fn explain(error: Error) -> io::Error {
    use AlertDescription::{BadCertificate, CertificateExpired, CertificateRequired, HandshakeFailure, UnknownCA};
    match error {
        Error::InvalidCertificate(CertificateError::Other(refusal)) => unusable(refusal),
        Error::AlertReceived(CertificateRequired) => {
            unusable("it asks for a client certificate. Name one in the DSN options cert and key")
        }
        Error::AlertReceived(alert @ (BadCertificate | CertificateExpired | UnknownCA)) => unusable(format!(
            "it refuses the client certificate ({alert:?}). Name one that it trusts in the DSN options cert and key"
        )),
        Error::AlertReceived(HandshakeFailure | AlertDescription::ProtocolVersion) | Error::PeerIncompatible(_) => {
            unusable(format!(
                "the TLS handshake failed ({error}). It must offer TLS 1.3, or 1.2 with ECDHE. If it wants a client \
                 certificate, name one in the DSN options cert and key"
            ))
        }
        Error::InvalidMessage(_) => io::Error::other("its answer is not TLS, so the DSN may name a port without TLS"),
        _ => io::Error::other(error),
    }
}

/// The names of which the certificate must have one. The first is sent to the server.
fn expected_names(tls: &Tls, host: &str) -> io::Result<Vec<ServerName<'static>>> {
    let is_discovered = host.parse::<IpAddr>().is_ok() && !tls.seeds.iter().any(|seed| seed == host);
    let seeds = tls.seeds.iter().map(String::as_str).filter(|_| is_discovered && tls.peer_name.is_none());
    let parse = |name: &str| {
        ServerName::try_from(name.to_owned())
            .map_err(|_| unusable("TLS needs a valid DNS name or IP address. Give one in the DSN option peer_name"))
    };
    [tls.peer_name.as_deref().unwrap_or(host)].into_iter().chain(seeds).map(parse).collect()
}

fn config(tls: &Tls, names: Vec<ServerName<'static>>) -> io::Result<ClientConfig> {
    let trusted = match &tls.ca {
        _ if tls.verify == Verify::Nothing => Arc::default(),
        Some(ca) => read_all(ca)?.into(),
        None => system_roots(),
    };
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but aws-lc-rs is a far larger C build")]
    let provider = rustls::crypto::ring::default_provider();
    let identity = tls.identity.as_ref().map(|(cert, key)| identity(cert, key, &provider)).transpose()?;
    let verifier =
        Verifier { tls: tls.clone(), trusted, names, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(unusable)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    Ok(match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    })
}

/// As rustls's `CertifiedKey::from_der`, which can't read a certificate of version 1.
fn identity(cert: &Path, key: &Path, provider: &CryptoProvider) -> io::Result<CertifiedKey> {
    let chain: Vec<CertificateDer> = read_all(cert)?;
    let signer = provider.key_provider.load_private_key(read_all::<PrivateKeyDer>(key)?.remove(0));
    let signer = signer.map_err(|error| unusable(format!("{} can't be used: {error}", key.display())))?;
    let certified = certificate::Certificate::parse(&chain[0]).and_then(|parsed| parsed.public_key());
    if signer.public_key().is_some_and(|public| certified.as_deref() != Ok(&public)) {
        return Err(unusable(format!("{} is not the key of {}. Correct the DSN", key.display(), cert.display())));
    }
    Ok(CertifiedKey::new(chain, signer))
}

fn system_roots() -> Arc<[CertificateDer<'static>]> {
    static ROOTS: OnceLock<Arc<[CertificateDer]>> = OnceLock::new();
    Arc::clone(fork::get_or_init(&ROOTS, || {
        let _guard = descriptor::StdioGuard::new();
        rustls_native_certs::load_native_certs().certs.into()
    }))
}

/// The items of one kind in a PEM file; at least one.
fn read_all<T: PemObject>(path: &Path) -> io::Result<Vec<T>> {
    let refuse = |cause: &dyn Display| unusable(format!("{} can't be read: {cause}. Correct the DSN", path.display()));
    let text = descriptor::read(path).map_err(|error| refuse(&error))?;
    let items = T::pem_slice_iter(&text).collect::<Result<Vec<_>, _>>().map_err(|error| refuse(&error))?;
    if items.is_empty() { Err(refuse(&"it has no certificate or unencrypted key in PEM form")) } else { Ok(items) }
}

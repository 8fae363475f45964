//! Decides whether a server is the one that the DSN means, and says how to mend it if not.
//!
//! rustls verifies the chain of any certificate that follows the rules for public web sites. Those rules refuse the
//! certificates that people make with `openssl` for a database, so we follow the chain of such a one ourselves.

use super::certificate::{Certificate, is_among};
use crate::dsn::{Tls, Verify};
use crate::text::printable;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme};
use std::io;
use std::sync::Arc;

const MOST_INTERMEDIATES: usize = 8;
const SUPPORTED: &str =
    "Issue one with SHA-256 or better, and with RSA keys of 2048 bits or more, P-256, P-384 or Ed25519";

#[derive(Debug)]
pub struct Verifier {
    pub tls: Tls,
    pub trusted: Arc<[CertificateDer<'static>]>,
    /// The certificate must have one of these. The first is the server's own.
    pub names: Vec<ServerName<'static>>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

fn refusal(text: &str) -> Error {
    CertificateError::Other(OtherError(Arc::new(io::Error::other(printable(text.as_bytes()))))).into()
}

fn unproven() -> Error {
    refusal(&format!("it doesn't have its certificate's key, or that key is too weak. {SUPPORTED}"))
}

fn parse<'a>(der: &'a CertificateDer<'a>) -> Result<Certificate<'a>, Error> {
    Certificate::parse(der)
        .map_err(|error| refusal(&format!("its certificate is malformed ({error}). Issue a new one")))
}

fn parse_all<'a>(ders: &'a [CertificateDer<'a>]) -> impl Iterator<Item = Certificate<'a>> {
    ders.iter().filter_map(|der| Certificate::parse(der).ok())
}

impl Verifier {
    fn check_chain(&self, server: &Certificate, sent: &[CertificateDer], now: UnixTime) -> Result<(), String> {
        server.check_as_server(now).map_err(|fault| format!("its certificate {fault}"))?;
        if server.names_as_issuer(server) && self.trusted.iter().any(|trusted| trusted == server.der) {
            return Ok(());
        }
        let mut sent: Vec<_> = parse_all(sent).take(MOST_INTERMEDIATES).collect();
        let is_wanted = |trusted: &Certificate| sent.iter().chain([server]).any(|it| it.names_as_issuer(trusted));
        let mut roots: Vec<_> = parse_all(&self.trusted).filter(is_wanted).collect();
        // A root that merely has the issuer's name, as a system's own certificate for localhost may, is not to blame.
        let has_namesake = !roots.is_empty();
        roots.retain(|root| sent.iter().chain([server]).any(|it| it.is_signed_by(root, self.algorithms.all)));
        let mut unfit = None;
        for (authorities, are_trusted) in [(&mut roots, true), (&mut sent, false)] {
            authorities.retain(|authority| {
                let checked = authority.check_as_authority(now, are_trusted);
                let explain = |fault| format!("its certificate's authority, {}, {fault}", authority.subject());
                checked.map_err(|fault| unfit.get_or_insert(explain(fault))).is_ok()
            });
        }
        let chain = self.chain(server, &sent, &roots);
        let is_verified = match &chain {
            Some(chain) if !chain[1..].iter().enumerate().all(|(below, link)| link.allows_below(below)) => false,
            // rustls applies an authority's name constraints, which we don't, but not to a common name.
            Some(chain) if server.is_home_made() && !chain.iter().any(|link| link.has_other_limits()) => true,
            _ => !self.relies_on_common_name(server) && self.is_verified_by_rustls(server, &sent, &roots, now),
        };
        match (is_verified, chain) {
            (true, _) => Ok(()),
            (false, Some(_)) => {
                Err("its certificate breaks a limit of its authority, or has one that can't be checked. \
                                     Issue one with an allowed subjectAltName and basicConstraints=CA:FALSE"
                    .to_owned())
            }
            (false, None) => Err(unfit.unwrap_or_else(|| self.explain_distrust(server, has_namesake))),
        }
    }

    /// The certificates from the server's up to a root, each signed by the next.
    fn chain<'a, 'der>(
        &self,
        server: &'a Certificate<'der>,
        sent: &'a [Certificate<'der>],
        roots: &'a [Certificate<'der>],
    ) -> Option<Vec<&'a Certificate<'der>>> {
        let mut chain = vec![server];
        for index in 0..=sent.len() {
            let last = chain[index];
            let is_issuer = |it: &&Certificate| last.is_signed_by(it, self.algorithms.all);
            if let Some(root) = roots.iter().find(is_issuer) {
                chain.push(root);
                return Some(chain);
            }
            chain.push(sent.iter().find(is_issuer)?);
        }
        None
    }

    fn relies_on_common_name(&self, server: &Certificate) -> bool {
        self.tls.verify != Verify::Authority
            && !self.names.iter().any(|name| is_among(name, &server.alt_names()))
            && self.names.iter().any(|name| is_among(name, &server.names()))
    }

    fn is_verified_by_rustls(
        &self,
        server: &Certificate,
        sent: &[Certificate],
        roots: &[Certificate],
        now: UnixTime,
    ) -> bool {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().map(|root| root.der.clone()));
        let sent: Vec<_> = sent.iter().map(|certificate| certificate.der.clone()).collect();
        ParsedCertificate::try_from(server.der)
            .and_then(|server| {
                verify_server_cert_signed_by_trust_anchor(&server, &store, &sent, now, self.algorithms.all)
            })
            .is_ok()
    }

    fn explain_distrust(&self, server: &Certificate, is_issuer_known: bool) -> String {
        let source = self.tls.ca.as_ref().map_or("the system's authorities".into(), |ca| ca.to_string_lossy());
        let skip = if self.tls.is_sql { "sslmode=require and no ca" } else { "verify_peer=0" };
        let cause = if server.is_generated_by_mysql() {
            format!(
                "is one that MySQL generated, whose authority is not in {source}. Name the ca.pem of its data folder in the DSN option ca"
            )
        } else if server.names_as_issuer(server) {
            format!("is self-signed, and not in {source}. Name a copy of it in the DSN option ca")
        } else if is_issuer_known {
            return format!(
                "its certificate's signature by {} doesn't verify with {source}. Name the authority that signed it in \
                 the DSN option ca. If that is done, the signature is too weak. {SUPPORTED}",
                server.issuer()
            );
        } else {
            format!("is from {}, which is not in {source}. Name that authority in the DSN option ca", server.issuer())
        };
        format!("its certificate {cause}, or go without verification with {skip}")
    }

    fn check_name(&self, server: &Certificate) -> Result<(), String> {
        let is_excused = match self.tls.verify {
            Verify::Nothing | Verify::Authority => true,
            Verify::NameUnlessGenerated => server.is_generated_by_mysql(),
            Verify::Name => false,
        };
        if is_excused || self.names.iter().any(|name| is_among(name, &server.names())) {
            return Ok(());
        }
        let mut names = server.names();
        names.truncate(5);
        let names = if names.is_empty() { "no host".to_owned() } else { names.join(", ") };
        let skip = if self.tls.is_sql { "sslmode=verify-ca" } else { "verify_peer_name=0" };
        Err(format!(
            "its certificate is for {names}, not for {}. Give the expected name in the DSN option peer_name, or verify \
             only the authority with {skip}",
            self.names[0].to_str()
        ))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer,
        intermediates: &[CertificateDer],
        _: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.tls.verify != Verify::Nothing {
            let server = parse(server)?;
            let checked = self.check_chain(&server, intermediates, now).and_then(|()| self.check_name(&server));
            checked.map_err(|text| refusal(&text))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        // rustls's own function for this can't read a certificate of version 1.
        let of_scheme = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = of_scheme.flat_map(|(_, algorithms)| algorithms.iter().copied());
        let is_proven = parse(server)?.has_signed(message, signed.signature(), algorithms);
        is_proven.then(HandshakeSignatureValid::assertion).ok_or_else(unproven)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(server)?.public_key().map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms).map_err(|_| unproven())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

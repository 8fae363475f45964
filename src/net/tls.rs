//! Verified TLS on a non-blocking socket. A fault in the DSN's files or in the server's certificate is an error of the
//! kind `InvalidInput`, since trying again can't mend it.

use super::stream::{Socket, closed, unless_blocked};
use crate::dsn::Tls;
use crate::sys::{descriptor, fork};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore};
use std::fmt::Display;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub struct Session(ClientConnection);

impl Session {
    pub fn new(tls: &Tls, host: &str) -> io::Result<Self> {
        let name = ServerName::try_from(host.to_owned()).map_err(unusable)?;
        ClientConnection::new(Arc::new(config(tls)?), name).map(Self).map_err(unusable)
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
        self.0.process_new_packets().map_err(|error| match error {
            rustls::Error::InvalidCertificate(_) => {
                unusable(format!("{error}. Check the host name, and name its authority in the DSN option ca"))
            }
            _ => io::Error::other(error),
        })?;
        unless_blocked(self.0.reader().read_to_end(input))?.map_or(Ok(()), |_| Err(closed()))
    }
}

fn unusable(cause: impl Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, cause.to_string())
}

fn config(tls: &Tls) -> io::Result<ClientConfig> {
    let roots = match &tls.ca {
        Some(ca) => Arc::new(roots(read_all(ca)?)),
        None => system_roots(),
    };
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but aws-lc-rs is a far larger C build")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(unusable)?
        .with_root_certificates(roots);
    match &tls.identity {
        Some((cert, key)) => {
            builder.with_client_auth_cert(read_all(cert)?, read_all::<PrivateKeyDer>(key)?.remove(0)).map_err(unusable)
        }
        None => Ok(builder.with_no_client_auth()),
    }
}

fn system_roots() -> Arc<RootCertStore> {
    static ROOTS: OnceLock<Arc<RootCertStore>> = OnceLock::new();
    Arc::clone(fork::get_or_init(&ROOTS, || {
        let _guard = descriptor::StdioGuard::new();
        Arc::new(roots(rustls_native_certs::load_native_certs().certs))
    }))
}

fn roots(certificates: Vec<CertificateDer>) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    roots
}

/// The items of one kind in a PEM file; at least one.
fn read_all<T: PemObject>(path: &Path) -> io::Result<Vec<T>> {
    let refuse = |cause: &dyn Display| unusable(format!("{} can't be read: {cause}. Correct the DSN", path.display()));
    let text = descriptor::read(path).map_err(|error| refuse(&error))?;
    let items = T::pem_slice_iter(&text).collect::<Result<Vec<_>, _>>().map_err(|error| refuse(&error))?;
    if items.is_empty() { Err(refuse(&"it has no certificate or key in PEM form")) } else { Ok(items) }
}

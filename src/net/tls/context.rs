//! Gives OpenSSL the DSN's files: the authorities to trust, and the client's certificate.

use super::errors::unusable;
use crate::dsn::{Tls, Verify};
use openssl::error::ErrorStack;
use openssl::pkey::{PKey, Private};
use openssl::ssl::{Ssl, SslContext, SslContextBuilder, SslMethod, SslOptions, SslVersion};
use openssl::x509::X509;
use openssl::x509::verify::X509VerifyFlags;
use std::fmt::Display;
use std::path::Path;
use std::sync::OnceLock;
use std::{fs, io};

/// The DSN's files are read for each connection, so renewed ones need no restart.
pub fn new_client(tls: &Tls) -> io::Result<Ssl> {
    let context = match tls.verify {
        Verify::Nothing => builder()?.build(),
        _ if tls.ca.is_none() && tls.capath.is_none() => trusting_the_system()?,
        _ => trusting(tls.ca.as_deref(), tls.capath.as_deref())?,
    };
    let mut ssl = Ssl::new(&context)?;
    if let Some((cert, key)) = &tls.identity {
        identify(&mut ssl, cert, key, tls.passphrase.as_deref().unwrap_or_default())?;
    }
    Ok(ssl)
}

fn builder() -> Result<SslContextBuilder, ErrorStack> {
    let mut builder = SslContext::builder(SslMethod::tls_client())?;
    builder.set_min_proto_version(Some(SslVersion::TLS1_2))?;
    // A second handshake could bring another certificate, after the first one's name was checked.
    builder.set_options(SslOptions::NO_RENEGOTIATION);
    // A trusted certificate need not be a root.
    builder.verify_param_mut().set_flags(X509VerifyFlags::PARTIAL_CHAIN)?;
    Ok(builder)
}

/// The system's authorities are slow to read, so a process does that once.
fn trusting_the_system() -> Result<SslContext, ErrorStack> {
    static CONTEXT: OnceLock<SslContext> = OnceLock::new();
    if let Some(context) = CONTEXT.get() {
        return Ok(context.clone());
    }
    let mut builder = builder()?;
    builder.set_default_verify_paths()?;
    Ok(CONTEXT.get_or_init(|| builder.build()).clone())
}

fn trusting(file: Option<&Path>, folder: Option<&Path>) -> io::Result<SslContext> {
    let mut builder = builder()?;
    for certificate in file.map(read_certificates).transpose()?.into_iter().flatten() {
        builder.cert_store_mut().add_cert(certificate)?;
    }
    if let Some(folder) = folder {
        // OpenSSL would take a missing folder for an empty one.
        fs::metadata(folder.join(".")).map_err(|error| unreadable(folder, error))?;
        builder.load_verify_locations(None, Some(folder))?;
    }
    Ok(builder.build())
}

fn identify(ssl: &mut Ssl, cert: &Path, key: &Path, passphrase: &str) -> io::Result<()> {
    let (mut chain, private_key) = (read_certificates(cert)?, read_key(key, passphrase)?);
    let own = chain.remove(0);
    if !own.public_key().is_ok_and(|public_key| public_key.public_eq(&private_key)) {
        return Err(unusable(format!("{} is not the key of {}. Correct the DSN", key.display(), cert.display())));
    }
    let refuse = |error| unusable(format!("{} can't be used: {}", cert.display(), super::errors::reason(&error)));
    ssl.set_certificate(&own).and_then(|()| ssl.set_private_key(&private_key)).map_err(refuse)?;
    chain.into_iter().try_for_each(|authority| ssl.add_chain_cert(authority)).map_err(refuse)
}

/// At least one.
fn read_certificates(path: &Path) -> io::Result<Vec<X509>> {
    let certificates = X509::stack_from_pem(&read(path)?).ok().filter(|found| !found.is_empty());
    certificates.ok_or_else(|| unreadable(path, "it has no certificate in PEM form, or a malformed one"))
}

fn read_key(path: &Path, passphrase: &str) -> io::Result<PKey<Private>> {
    let mut is_encrypted = false;
    // Without a callback, OpenSSL would ask at the terminal.
    let key = PKey::private_key_from_pem_callback(&read(path)?, |mut room| {
        is_encrypted = true;
        Ok(io::Write::write(&mut room, passphrase.as_bytes()).unwrap_or(0))
    });
    key.map_err(|_| match is_encrypted {
        true => {
            unusable(format!("{} is encrypted. Give the right passphrase in the DSN option passphrase", path.display()))
        }
        false => unreadable(path, "it has no key in PEM form"),
    })
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path).map_err(|error| unreadable(path, error))
}

fn unreadable(path: &Path, cause: impl Display) -> io::Error {
    unusable(format!("{} can't be read: {cause}. Correct the DSN", path.display()))
}

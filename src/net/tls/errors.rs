//! Turns OpenSSL's refusals into messages that say how to mend them.

use super::names::{common_name, hosts, is_mysql_name};
use crate::dsn::Tls;
use crate::net::socket::closed;
use crate::text::printable;
use openssl::error::ErrorStack;
use openssl::ssl::{self, ErrorCode};
use openssl::x509::{X509Ref, X509StoreContextRef};
use openssl_sys as ffi;
use std::fmt::Display;
use std::io::{self, ErrorKind};

pub fn unusable(cause: impl Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, printable(cause.to_string().as_bytes()))
}

/// OpenSSL's words for the first error, which is the cause of the others.
pub fn reason(errors: &ErrorStack) -> &'static str {
    errors.errors().iter().find_map(|error| error.reason()).unwrap_or("unknown error")
}

/// For a failure of the protocol.
pub fn explain(error: ssl::Error) -> io::Error {
    let Some(reason) = error.ssl_error().map(reason).filter(|_| error.code() != ErrorCode::ZERO_RETURN) else {
        return closed();
    };
    // The words before "alert" differ between versions of OpenSSL.
    match reason.split_once("alert ").map_or(reason, |(_, alert)| alert) {
        "certificate required" => {
            unusable("it asks for a client certificate. Name one in the DSN options cert and key")
        }
        alert @ ("bad certificate" | "certificate expired" | "unknown ca") => unusable(format!(
            "it refuses the client certificate ({alert}). Name one that it trusts in the DSN options cert and key"
        )),
        "handshake failure" | "protocol version" | "unsupported protocol" | "dh key too small" => unusable(format!(
            "the TLS handshake failed ({reason}). It must offer TLS 1.2 or later, with a cipher that OpenSSL here \
             allows. If it wants a client certificate, name one in the DSN options cert and key"
        )),
        "bad signature" => unusable("it doesn't have its certificate's key"),
        "wrong version number" | "packet length too long" => {
            io::Error::other("its answer is not TLS, so the DSN may name a port without TLS")
        }
        _ => io::Error::other(format!("TLS failed: {reason}")),
    }
}

/// For a chain of certificates that OpenSSL has just found a fault in.
pub fn explain_chain(tls: &Tls, chain: &X509StoreContextRef) -> String {
    let fault = chain.error().error_string();
    let Some(certificate) = chain.current_cert() else { return format!("its certificate is refused: {fault}") };
    let source = tls
        .ca
        .as_ref()
        .or(tls.capath.as_ref())
        .map_or("the system's authorities".into(), |path| path.to_string_lossy());
    let cause = match chain.error().as_raw() {
        ffi::X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT => {
            format!("is self-signed, and not in {source}. Name a copy of it in the DSN option ca")
        }
        ffi::X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN
        | ffi::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT
        | ffi::X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY
        | ffi::X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE
        | ffi::X509_V_ERR_CERT_SIGNATURE_FAILURE => match common_name(certificate.issuer_name()) {
            issuer if is_mysql_name(&issuer, "CA") => format!(
                "is one that MySQL generated, whose authority is not in {source}. Name the ca.pem of its data folder in \
                 the DSN option ca"
            ),
            issuer => format!(
                "is from CN={issuer}, which is not in {source} ({fault}). Name that authority in the DSN option ca"
            ),
        },
        code => {
            let mend = match code {
                ffi::X509_V_ERR_CERT_HAS_EXPIRED => {
                    format!("It expired at {}. Renew it, or correct this host's clock", certificate.not_after())
                }
                ffi::X509_V_ERR_CERT_NOT_YET_VALID => {
                    format!("It is valid from {}. Correct this host's clock", certificate.not_before())
                }
                _ => "Issue one that passes openssl verify -purpose sslserver".to_owned(),
            };
            let whose = if chain.error_depth() == 0 { "its certificate" } else { "its certificate's authority" };
            return format!("OpenSSL refuses {whose}, CN={}: {fault}. {mend}", common_name(certificate.subject_name()));
        }
    };
    let skip = if tls.is_sql { "sslmode=require and no ca" } else { "verify_peer=0" };
    format!("its certificate {cause}, or go without verification with {skip}")
}

pub fn wrong_name(tls: &Tls, certificate: &X509Ref, expected: &str) -> io::Error {
    let skip = if tls.is_sql { "sslmode=verify-ca" } else { "verify_peer_name=0" };
    unusable(format!(
        "its certificate is for {}, not for {expected}. Give the expected name in the DSN option peer_name, or verify \
         only the authority with {skip}",
        hosts(certificate)
    ))
}

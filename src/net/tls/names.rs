//! Reads the names in a certificate.

use openssl::nid::Nid;
use openssl::x509::{GeneralNameRef, X509NameRef, X509Ref};
use std::net::IpAddr;

/// The first few hosts that the certificate is for.
pub fn hosts(certificate: &X509Ref) -> String {
    let names: Vec<_> = certificate.subject_alt_names().iter().flatten().filter_map(host_in).take(5).collect();
    if names.is_empty() { common_name(certificate.subject_name()) } else { names.join(", ") }
}

fn host_in(name: &GeneralNameRef) -> Option<String> {
    let Some(octets) = name.ipaddress() else { return name.dnsname().map(str::to_owned) };
    let v4 = <[u8; 4]>::try_from(octets).map(IpAddr::from);
    v4.or(<[u8; 16]>::try_from(octets).map(IpAddr::from)).ok().map(|address| address.to_string())
}

pub fn common_name(name: &X509NameRef) -> String {
    let entry = name.entries_by_nid(Nid::COMMONNAME).last();
    entry.and_then(|entry| entry.data().to_string().ok()).unwrap_or_else(|| "(no name)".to_owned())
}

/// Whether MySQL gives this common name to a certificate that it generates. `role` is `CA` or `Server`.
pub fn is_mysql_name(name: &str, role: &str) -> bool {
    name.starts_with("MySQL_Server_") && name.ends_with(&format!("_Auto_Generated_{role}_Certificate"))
}

pub fn is_generated_by_mysql(certificate: &X509Ref) -> bool {
    is_mysql_name(&common_name(certificate.subject_name()), "Server")
        && is_mysql_name(&common_name(certificate.issuer_name()), "CA")
}

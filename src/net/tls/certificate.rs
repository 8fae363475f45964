//! What one certificate says of itself, read as OpenSSL reads it.

use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use std::net::IpAddr;
use x509_cert::der::asn1::{AnyRef, BitStringRef};
use x509_cert::der::oid::db::rfc5280::{self, ID_KP_SERVER_AUTH};
use x509_cert::der::oid::{AssociatedOid, ObjectIdentifier};
use x509_cert::der::{self, Decode, Encode, Reader, SliceReader};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, CertificatePolicies, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{TbsCertificate, Version};

/// `nsCertType`, which is older than `extendedKeyUsage`, and its bit for servers.
const NETSCAPE_TYPE: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.113730.1.1");
const NETSCAPE_SERVER: u8 = 0x40;
/// The extensions that need no check beyond those here.
const CHECKED: [ObjectIdentifier; 6] = [
    BasicConstraints::OID,
    KeyUsage::OID,
    ExtendedKeyUsage::OID,
    SubjectAltName::OID,
    CertificatePolicies::OID,
    NETSCAPE_TYPE,
];
/// The others that OpenSSL allows to be critical. A chain that has one is left to rustls.
const LEFT_TO_RUSTLS: [ObjectIdentifier; 5] = [
    NameConstraints::OID,
    rfc5280::ID_CE_CRL_DISTRIBUTION_POINTS,
    rfc5280::ID_CE_POLICY_CONSTRAINTS,
    rfc5280::ID_CE_POLICY_MAPPINGS,
    rfc5280::ID_CE_INHIBIT_ANY_POLICY,
];

pub type Algorithm = &'static dyn SignatureVerificationAlgorithm;

pub struct Certificate<'a> {
    pub der: &'a CertificateDer<'a>,
    /// The part of `der` that its authority signed.
    signed: &'a [u8],
    whole: x509_cert::Certificate,
    constraints: Option<BasicConstraints>,
    key_usage: Option<KeyUsage>,
    purposes: Option<ExtendedKeyUsage>,
    alt_names: Vec<GeneralName>,
}

impl<'a> Certificate<'a> {
    pub fn parse(der: &'a CertificateDer<'a>) -> der::Result<Self> {
        let whole = x509_cert::Certificate::from_der(der)?;
        let fields = whole.tbs_certificate();
        Ok(Self {
            der,
            signed: SliceReader::new(AnyRef::from_der(der)?.value())?.tlv_bytes()?,
            constraints: fields.get_extension()?.map(|(_, extension)| extension),
            key_usage: fields.get_extension()?.map(|(_, extension)| extension),
            purposes: fields.get_extension()?.map(|(_, extension)| extension),
            alt_names: fields.get_extension()?.map_or_else(Vec::new, |(_, SubjectAltName(names))| names),
            whole,
        })
    }

    fn fields(&self) -> &TbsCertificate {
        self.whole.tbs_certificate()
    }

    fn extensions(&self) -> impl Iterator<Item = &Extension> {
        self.fields().extensions().into_iter().flatten()
    }

    fn unchecked_critical_extensions(&self) -> impl Iterator<Item = ObjectIdentifier> {
        self.extensions().filter(|it| it.critical && !CHECKED.contains(&it.extn_id)).map(|it| it.extn_id)
    }

    pub fn subject(&self) -> String {
        self.fields().subject().to_string()
    }

    pub fn issuer(&self) -> String {
        self.fields().issuer().to_string()
    }

    /// Whether it claims to be signed by that one.
    pub fn names_as_issuer(&self, other: &Self) -> bool {
        self.fields().issuer() == other.fields().subject()
    }

    pub fn is_signed_by(&self, issuer: &Self, algorithms: &[Algorithm]) -> bool {
        let fitting =
            algorithms.iter().filter(|algorithm| is(self.fields().signature(), &algorithm.signature_alg_id()));
        let signature = self.whole.signature().raw_bytes();
        self.names_as_issuer(issuer) && issuer.has_signed(self.signed, signature, fitting.copied())
    }

    /// Whether the signature is that of this certificate's key, by one of these algorithms.
    pub fn has_signed(&self, message: &[u8], signature: &[u8], algorithms: impl Iterator<Item = Algorithm>) -> bool {
        let key = self.fields().subject_public_key_info();
        algorithms
            .filter(|algorithm| is(&key.algorithm, &algorithm.public_key_alg_id()))
            .any(|algorithm| algorithm.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok())
    }

    /// Whether the rules for public web sites refuse it as a server's, although OpenSSL doesn't. `openssl req -x509`
    /// makes certificates that are authorities too, and `openssl x509 -req` makes ones of version 1.
    pub fn is_home_made(&self) -> bool {
        self.is_marked_as_authority() || self.names_as_issuer(self) || !self.has_dns_name()
    }

    fn is_marked_as_authority(&self) -> bool {
        self.constraints.as_ref().is_some_and(|constraints| constraints.ca)
    }

    /// The error completes a sentence about this certificate, as do those of the other checks.
    fn check_in_any_role(&self, now: UnixTime) -> Result<(), String> {
        let (validity, now) = (self.fields().validity(), now.as_secs());
        if now > validity.not_after.to_unix_duration().as_secs() {
            Err(format!("expired at {}. Renew it, or correct this host's clock", validity.not_after))
        } else if now < validity.not_before.to_unix_duration().as_secs() {
            Err(format!("is not valid before {}. Correct this host's clock", validity.not_before))
        } else if self.purposes.as_ref().is_some_and(|purposes| !purposes.0.contains(&ID_KP_SERVER_AUTH)) {
            Err("is not meant for servers. Issue one with extendedKeyUsage=serverAuth".to_owned())
        } else if let Some(id) = self.unchecked_critical_extensions().find(|id| !LEFT_TO_RUSTLS.contains(id)) {
            Err(format!("has a critical extension that can't be checked, {id}. Issue one without it"))
        } else {
            Ok(())
        }
    }

    pub fn check_as_server(&self, now: UnixTime) -> Result<(), String> {
        let serves = |usage: KeyUsage| usage.digital_signature() || usage.key_encipherment() || usage.key_agreement();
        if !self.key_usage.is_none_or(serves) {
            return Err("is not meant for servers. Issue one with keyUsage=digitalSignature".to_owned());
        }
        let has_server_bit = |types: &Extension| {
            BitStringRef::from_der(types.extn_value.as_bytes())
                .is_ok_and(|bits| bits.raw_bytes().first().is_some_and(|byte| byte & NETSCAPE_SERVER != 0))
        };
        if !self.extensions().filter(|it| it.extn_id == NETSCAPE_TYPE).all(has_server_bit) {
            return Err("is not meant for servers. Issue one with nsCertType=server, or with no nsCertType".to_owned());
        }
        self.check_in_any_role(now)
    }

    pub fn check_as_authority(&self, now: UnixTime, is_trusted: bool) -> Result<(), String> {
        // A root that is older than basicConstraints may do without.
        let is_old_root = is_trusted
            && self.constraints.is_none()
            && self.names_as_issuer(self)
            && (self.fields().version() == Version::V1 || self.key_usage.is_some());
        if !(self.is_marked_as_authority() || is_old_root) || self.key_usage.is_some_and(|usage| !usage.key_cert_sign())
        {
            return Err("may not sign certificates. Have one with basicConstraints=CA:TRUE sign it".to_owned());
        }
        self.check_in_any_role(now)
    }

    /// Whether this authority may have that many others between it and a server.
    pub fn allows_below(&self, authorities: usize) -> bool {
        let most = self.constraints.as_ref().and_then(|constraints| constraints.path_len_constraint);
        most.is_none_or(|most| authorities <= most.into())
    }

    /// Whether it limits the names below it, or has a critical extension that this type doesn't look at.
    pub fn has_other_limits(&self) -> bool {
        self.extensions().any(|it| it.extn_id == NameConstraints::OID)
            || self.unchecked_critical_extensions().next().is_some()
    }

    fn has_dns_name(&self) -> bool {
        self.alt_names.iter().any(|name| matches!(name, GeneralName::DnsName(_)))
    }

    fn common_name(&self) -> Option<String> {
        Some(self.fields().subject().common_name().ok()??.value().into_owned())
    }

    /// The DNS names and IP addresses in `subjectAltName`.
    pub fn alt_names(&self) -> Vec<String> {
        let text = |name: &GeneralName| match name {
            // An address in the place of a DNS name counts as neither.
            GeneralName::DnsName(name) => Some(name.to_string()).filter(|name| name.parse::<IpAddr>().is_err()),
            GeneralName::IpAddress(bytes) => {
                let v4 = <[u8; 4]>::try_from(bytes.as_bytes()).map(IpAddr::from);
                v4.or(<[u8; 16]>::try_from(bytes.as_bytes()).map(IpAddr::from)).ok().map(|ip| ip.to_string())
            }
            _ => None,
        };
        self.alt_names.iter().filter_map(text).collect()
    }

    /// The alternative names, and the common name unless they overrule it: a DNS name overrules any common name, and
    /// an IP address overrules another.
    pub fn names(&self) -> Vec<String> {
        let mut names = self.alt_names();
        let counts = |name: &String| !self.has_dns_name() && (names.is_empty() || name.parse::<IpAddr>().is_err());
        names.extend(self.common_name().filter(counts));
        names
    }

    pub fn public_key(&self) -> der::Result<Vec<u8>> {
        self.fields().subject_public_key_info().to_der()
    }

    pub fn is_generated_by_mysql(&self) -> bool {
        let is = |name: Option<String>, role| {
            name.is_some_and(|name| name.starts_with("MySQL_Server_") && name.ends_with(role))
        };
        let issuer = self.fields().issuer().common_name().ok().flatten().map(|name| name.value().into_owned());
        is(self.common_name(), "_Auto_Generated_Server_Certificate") && is(issuer, "_Auto_Generated_CA_Certificate")
    }
}

pub fn is_among(wanted: &ServerName, names: &[String]) -> bool {
    names.iter().any(|name| match wanted {
        ServerName::IpAddress(ip) => name.parse() == Ok(IpAddr::from(*ip)),
        _ => matches(name, wanted.to_str().trim_end_matches('.')),
    })
}

/// A star stands for the whole first label, and only below a domain of two labels or more.
fn matches(name: &str, host: &str) -> bool {
    match name.strip_prefix("*.").filter(|domain| domain.contains('.')) {
        Some(domain) => host.split_once('.').is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(domain)),
        None => name.eq_ignore_ascii_case(host),
    }
}

/// rustls has an algorithm's identifier without the outer tag and length.
fn is(algorithm: &AlgorithmIdentifierOwned, id: &[u8]) -> bool {
    algorithm.to_der().is_ok_and(|der| AnyRef::from_der(&der).is_ok_and(|any| any.value() == id))
}

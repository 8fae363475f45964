//! What no real server can be set up to do. The certificates themselves are tested in `php-tests/tls`.

use super::*;
use crate::dsn::Dsn;
use rustls::version::{TLS12, TLS13};
use rustls::{ServerConfig, ServerConnection, SupportedProtocolVersion};
use std::process::Command;

/// Shakes hands in memory with a server that shows the trusted certificate and signs with that key.
fn shake_hands(cert: &Path, key: &Path, version: &'static SupportedProtocolVersion) -> io::Result<()> {
    let Ok(Dsn::Redis(redis)) = Dsn::parse(&format!("rediss://db?ca={}", cert.display())) else { unreachable!() };
    let Session(mut client) = Session::new(&redis.tls.unwrap(), "db")?;
    #[expect(deprecated, reason = "as in config")]
    let provider = rustls::crypto::ring::default_provider();
    let signer = provider.key_provider.load_private_key(read_all(key)?.remove(0)).unwrap();
    let config = ServerConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(&[version])
        .unwrap()
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(CertifiedKey::new(read_all(cert)?, signer))));
    let mut server = ServerConnection::new(Arc::new(config)).unwrap();
    for _ in 0..4 {
        let (mut request, mut reply) = (Vec::new(), Vec::new());
        while client.write_tls(&mut request)? > 0 {}
        if !request.is_empty() {
            server.read_tls(&mut &request[..])?;
        }
        server.process_new_packets().unwrap();
        while server.write_tls(&mut reply)? > 0 {}
        if !reply.is_empty() {
            client.read_tls(&mut &reply[..])?;
        }
        client.process_new_packets().map_err(explain)?;
    }
    assert!(!client.is_handshaking());
    Ok(())
}

#[test]
fn a_server_with_a_copy_of_the_certificate_but_not_its_key_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["own", "other"] {
        let request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=db";
        let arguments = format!("{request} -keyout {name}.key -out {name}.pem");
        let made = Command::new("openssl").args(arguments.split(' ')).current_dir(&folder).output().unwrap();
        assert!(made.status.success());
    }
    let file = |name| folder.path().join(name);
    for version in [&TLS12, &TLS13] {
        shake_hands(&file("own.pem"), &file("own.key"), version).unwrap();
        let refusal = shake_hands(&file("own.pem"), &file("other.key"), version).unwrap_err();
        assert!(refusal.to_string().contains("doesn't have its certificate's key"), "{refusal}");
    }
}

//! The exchange that opens a MySQL session: greeting, TLS and password.

use super::protocol::{EOF, LONGEST_PACKET, MySqlFault, OK, Packets, garbled};
use super::variables::refuse_unsupported;
use crate::backend::sql::failure::SqlFailure;
use crate::dsn;
use crate::net::Reactor;
use crate::sys::clock;
use crate::text::printable;
use mysql_common::collations::CollationId;
use mysql_common::constants::CapabilityFlags;
use mysql_common::io::ParseBuf;
use mysql_common::packets::{AuthPlugin, AuthSwitchRequest, HandshakePacket, HandshakeResponse, SslRequest};
use mysql_common::proto::MySerialize;
use std::panic::catch_unwind;

const NEEDED: CapabilityFlags = CapabilityFlags::CLIENT_PROTOCOL_41
    .union(CapabilityFlags::CLIENT_SECURE_CONNECTION)
    .union(CapabilityFlags::CLIENT_PLUGIN_AUTH);
const OLDEST_SERVER: (u16, u16, u16) = (5, 7, 0);
const NONCE_LENGTH: usize = 20;
/// The steps of `caching_sha2_password`.
const MORE: u8 = 1;
const SEND_KEY: u8 = 2;
const CACHED: u8 = 3;
const SEND_PASSWORD: u8 = 4;
/// The server's error codes.
const ACCESS_DENIED: u16 = 1045;
const TLS_REQUIRED: u16 = 3159;
const USE_TLS: &str = "name its authority in the DSN option ca (on a stock MySQL, ca.pem in the data folder), or add \
                       sslmode=verify-full for the system's authorities, or sslmode=require to go without verification";

pub struct MySqlLogin<'a> {
    pub server: &'a dsn::SqlDsn,
    pub reactor: &'a Reactor,
    pub packets: &'a mut Packets,
}

impl MySqlLogin<'_> {
    pub async fn run(mut self) -> Result<(), MySqlFault> {
        let greeting = self.receive().await?;
        let greeting: HandshakePacket = ParseBuf(&greeting).parse(()).map_err(|_| garbled())?;
        if greeting.protocol_version() != 10 || !greeting.capabilities().contains(NEEDED) {
            return Err(garbled());
        }
        refuse_unsupported(&greeting.server_version_str())?;
        let mut flags = NEEDED | CapabilityFlags::CLIENT_LONG_PASSWORD | CapabilityFlags::CLIENT_TRANSACTIONS;
        flags.set(CapabilityFlags::CLIENT_CONNECT_WITH_DB, self.server.database.is_some());
        let offered = greeting.capabilities().contains(CapabilityFlags::CLIENT_SSL);
        if offered && self.server.tls.is_some() {
            flags |= CapabilityFlags::CLIENT_SSL;
            self.send(&SslRequest::new(flags, LONGEST_PACKET as u32, CollationId::UTF8MB4_GENERAL_CI as u8));
        }
        let encrypted = self.packets.wire.start_tls(self.server, offered)?;
        let plugin = greeting.auth_plugin().filter(|plugin| *plugin == AuthPlugin::CachingSha2Password);
        let (plugin, mut nonce) = (plugin.unwrap_or(AuthPlugin::MysqlNativePassword), greeting.nonce());
        self.send(&HandshakeResponse::new(
            Some(self.scramble(&plugin, &nonce)?),
            OLDEST_SERVER,
            self.server.login.user.as_deref().map(str::as_bytes),
            self.server.database.as_deref().map(str::as_bytes),
            Some(plugin),
            flags,
            None,
            LONGEST_PACKET as u32,
        ));
        let mut reply = self.receive().await?;
        if reply[0] == EOF {
            let switch: AuthSwitchRequest = ParseBuf(&reply).parse(()).map_err(|_| garbled())?;
            nonce = switch.plugin_data().to_vec();
            nonce.resize(NONCE_LENGTH, 0);
            self.packets.send(&self.scramble(&switch.auth_plugin(), &nonce)?);
            reply = self.receive().await?;
        }
        if reply[..] == [MORE, SEND_PASSWORD] {
            self.send_password(&nonce, encrypted).await?;
        }
        if let [MORE, CACHED | SEND_PASSWORD] = reply[..] {
            reply = self.receive().await?;
        }
        if reply[0] == OK { Ok(()) } else { Err(garbled()) }
    }

    fn scramble(&self, plugin: &AuthPlugin, nonce: &[u8]) -> Result<Vec<u8>, SqlFailure> {
        if !matches!(plugin, AuthPlugin::CachingSha2Password | AuthPlugin::MysqlNativePassword) {
            return Err(SqlFailure::Refused(format!(
                "it asks for {}. Give the user caching_sha2_password or mysql_native_password",
                printable(plugin.as_bytes())
            )));
        }
        Ok(plugin.gen_data(self.server.login.password.as_deref(), nonce).map_or_else(Vec::new, |data| data.to_vec()))
    }

    /// Over plain TCP the password is encrypted with the server's RSA key.
    async fn send_password(&mut self, nonce: &[u8], encrypted: bool) -> Result<(), MySqlFault> {
        let mut password = [self.server.login.password.as_deref().unwrap_or_default().as_bytes(), b"\0"].concat();
        if !encrypted && self.server.socket.is_none() {
            self.packets.send(&[SEND_KEY]);
            let key = &self.receive().await?[1..];
            password.iter_mut().zip(nonce.iter().cycle()).for_each(|(byte, mask)| *byte ^= mask);
            // It panics on a malformed key, and on a password that is too long for the key.
            password = catch_unwind(|| mysql_common::crypto::encrypt(&password, key)).map_err(|_| {
                SqlFailure::Refused(
                    "its RSA key can't encrypt the password. Use TLS, with the DSN option ca".to_owned(),
                )
            })?;
        }
        self.packets.send(&password);
        Ok(())
    }

    fn send(&mut self, packet: &impl MySerialize) {
        let mut bytes = Vec::new();
        packet.serialize(&mut bytes);
        self.packets.send(&bytes);
    }

    async fn receive(&mut self) -> Result<Vec<u8>, MySqlFault> {
        let reply = self.reactor.within(clock::now() + self.server.timeout, self.packets.receive()).await;
        let is_plain = self.server.tls.is_none() && self.server.socket.is_none();
        match reply.ok_or(SqlFailure::Silent)? {
            Err(MySqlFault::Server { code: TLS_REQUIRED, .. }) => {
                Err(SqlFailure::Refused(format!("it requires TLS. To use that, {USE_TLS}")).into())
            }
            // This is also the answer to a user who must use TLS.
            Err(MySqlFault::Server { code: ACCESS_DENIED, message }) if is_plain => Err(SqlFailure::Refused(format!(
                "{message} (error {ACCESS_DENIED}). Check the DSN's user and password. If TLS is required, {USE_TLS}"
            ))
            .into()),
            reply => reply,
        }
    }
}

//! The exchange that opens a PostgreSQL session.

use super::protocol::{Messages, PgFault, garbled};
use crate::backend::sql::failure::SqlFailure;
use crate::dsn;
use crate::net::Reactor;
use crate::sys::clock;
use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use std::io;

pub struct PgLogin<'a> {
    pub server: &'a dsn::SqlDsn,
    pub reactor: &'a Reactor,
    pub messages: &'a mut Messages,
}

/// What the server says of a new session.
#[derive(Default)]
pub struct Welcome {
    pub major_version: u32,
    /// These two cancel the session's statement. A pooler makes them up.
    pub pid: i32,
    pub secret: i32,
}

fn refusal(text: &str) -> PgFault {
    SqlFailure::Refused(text.to_owned()).into()
}

fn unsupported(product: &str) -> PgFault {
    SqlFailure::unsupported(product, "whose advisory locks may exclude nobody, depending on its version").into()
}

impl<'a> PgLogin<'a> {
    pub async fn run(mut self) -> Result<Welcome, PgFault> {
        let user = self.server.login.user.as_deref().ok_or_else(|| refusal("it needs a user. Add one to the DSN"))?;
        let database = self.server.database.as_deref().unwrap_or(user);
        let parameters = [("user", user), ("database", database), ("application_name", "SLock")];
        self.send(|output| frontend::startup_message(parameters, output))?;
        let mut welcome = Welcome::default();
        loop {
            match self.receive().await? {
                Message::AuthenticationCleartextPassword => self.send_password(self.password()?)?,
                Message::AuthenticationMd5Password(challenge) => {
                    self.send_password(md5_hash(user.as_bytes(), self.password()?, challenge.salt()).as_bytes())?;
                }
                Message::AuthenticationSasl(offer) if offer.mechanisms().any(|name| Ok(name == SCRAM_SHA_256))? => {
                    self.scram().await?;
                }
                Message::AuthenticationSasl(_) | Message::AuthenticationGss | Message::AuthenticationSspi => {
                    return Err(refusal("it asks for GSSAPI, SSPI or OAuth. Allow scram-sha-256 in pg_hba.conf"));
                }
                Message::AuthenticationOk => {}
                Message::ParameterStatus(status) if status.name()? == "server_version" => {
                    if status.value()?.contains("-YB-") {
                        return Err(unsupported("YugabyteDB"));
                    }
                    let major = status.value()?.split(|c: char| !c.is_ascii_digit()).next();
                    welcome.major_version = major.and_then(|digits| digits.parse().ok()).ok_or_else(garbled)?;
                }
                Message::ParameterStatus(status) if status.name()? == "crdb_version" => {
                    return Err(unsupported("CockroachDB"));
                }
                Message::ParameterStatus(_) => {}
                Message::BackendKeyData(key) => (welcome.pid, welcome.secret) = (key.process_id(), key.secret_key()),
                Message::ReadyForQuery(_) => return Ok(welcome),
                _ => return Err(garbled()),
            }
        }
    }

    fn password(&self) -> Result<&'a [u8], PgFault> {
        let password = self.server.login.password.as_deref().map(str::as_bytes);
        password.ok_or_else(|| refusal("it asks for a password. Add one to the DSN"))
    }

    fn send_password(&mut self, password: &[u8]) -> Result<(), PgFault> {
        self.send(|output| frontend::password_message(password, output))
    }

    async fn scram(&mut self) -> Result<(), PgFault> {
        let failed = |error: io::Error| refusal(&format!("SCRAM failed: {error}. Check that the DSN names the server"));
        // A forked child would otherwise repeat its parent's nonces.
        rand::rng().reseed().map_err(io::Error::other).map_err(failed)?;
        let mut scram = ScramSha256::new(self.password()?, ChannelBinding::unsupported());
        self.send(|output| frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), output))?;
        let Message::AuthenticationSaslContinue(challenge) = self.receive().await? else { return Err(garbled()) };
        scram.update(challenge.data()).map_err(failed)?;
        self.send(|output| frontend::sasl_response(scram.message(), output))?;
        let Message::AuthenticationSaslFinal(proof) = self.receive().await? else { return Err(garbled()) };
        scram.finish(proof.data()).map_err(failed)
    }

    fn send(&mut self, encode: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Result<(), PgFault> {
        let sent = self.messages.send(|output| encode(output).inspect_err(|_| output.clear()));
        sent.map_err(|_| refusal("its user, password and database can't have a NUL byte. Correct the DSN"))
    }

    async fn receive(&mut self) -> Result<Message, PgFault> {
        let incoming = self.reactor.within(clock::now() + self.server.timeout, self.messages.receive()).await;
        incoming.ok_or(SqlFailure::Silent)?
    }
}

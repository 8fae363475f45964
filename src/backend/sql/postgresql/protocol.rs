//! PostgreSQL's messages on a wire. The `postgres` and `tokio-postgres` crates run only on tokio.

use crate::backend::sql::failure::SqlFailure;
use crate::backend::sql::wire::Wire;
use crate::dsn;
use crate::net::Reactor;
use crate::text::printable;
use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DataRowBody, ErrorResponseBody, Header, Message};
use postgres_protocol::message::frontend;
use std::future::poll_fn;
use std::io;
use std::str::FromStr;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

/// The longest row that we ask for has another session's statement, of at most a megabyte.
const LONGEST_MESSAGE: usize = 2 << 20;

/// The server's error codes.
pub mod code {
    pub const DEADLOCK: &str = "40P01";
    pub const CANCELLED: &str = "57014";
    pub const LOCK_TIMEOUT: &str = "55P03";
    pub const OUT_OF_MEMORY: &str = "53200";
    pub const INVALID_VALUE: &str = "22023";
}

/// The answer to a query, which may have several statements.
#[derive(Default)]
pub struct PgResponse {
    pub rows: Vec<PgRow>,
    /// It came after those rows, and the session has survived it. The statements after it were not run.
    pub error: Option<ServerError>,
}

impl PgResponse {
    pub fn into_rows(self) -> Result<Vec<PgRow>, PgFault> {
        self.error.map_or(Ok(self.rows), |error| Err(PgFault::Server(error)))
    }
}

/// Its values as text. NULL is empty.
pub type PgRow = Vec<Vec<u8>>;

pub enum PgFault {
    Server(ServerError),
    /// The connection can't be used any more.
    Other(SqlFailure),
}

#[derive(Default)]
pub struct ServerError {
    pub code: String,
    pub message: String,
    /// The server ends the session after it.
    pub is_fatal: bool,
}

impl From<SqlFailure> for PgFault {
    fn from(failure: SqlFailure) -> Self {
        Self::Other(failure)
    }
}

impl From<io::Error> for PgFault {
    fn from(_: io::Error) -> Self {
        garbled()
    }
}

pub fn garbled() -> PgFault {
    SqlFailure::Closed("its answer is not in PostgreSQL's protocol".to_owned()).into()
}

impl PgFault {
    pub fn has_code(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Server(error) if codes.contains(&&error.code[..]))
    }

    /// For a fault that the session doesn't survive, whatever the server says.
    pub fn into_closed(self) -> SqlFailure {
        match self {
            Self::Server(error) => SqlFailure::Closed(error.cause()),
            Self::Other(failure) => failure,
        }
    }
}

impl ServerError {
    fn read(body: &ErrorResponseBody) -> io::Result<Self> {
        let (mut error, mut fields) = (Self::default(), body.fields());
        while let Some(field) = fields.next()? {
            match field.type_() {
                b'C' => error.code = printable(field.value_bytes()),
                b'M' => error.message = printable(field.value_bytes()),
                // PgBouncer sends only the first of these, which PostgreSQL may translate.
                b'S' | b'V' => error.is_fatal |= matches!(field.value_bytes(), b"FATAL" | b"PANIC"),
                _ => {}
            }
        }
        Ok(error)
    }

    pub fn cause(&self) -> String {
        format!("{} (error {})", self.message.trim_end_matches('.'), self.code)
    }
}

pub struct Messages {
    wire: Wire,
    input: BytesMut,
    output: BytesMut,
    /// After the last response: `I` outside a transaction, `T` in one, and `E` in one that an error has aborted.
    pub status: u8,
}

impl Messages {
    /// Connects, and turns on TLS as the DSN asks.
    pub async fn connect(server: &dsn::SqlDsn, reactor: &Arc<Reactor>) -> Result<Self, PgFault> {
        let wire = Wire::connect(reactor, server).await?;
        let mut messages = Self { wire, input: BytesMut::new(), output: BytesMut::new(), status: b'I' };
        if server.tls.is_some() {
            messages.send(frontend::ssl_request);
            let take = |input: &mut Vec<u8>| (!input.is_empty()).then(|| input.remove(0));
            let answer = poll_fn(|context| messages.wire.poll_read(context, take));
            let deadline = crate::sys::clock::now() + server.timeout;
            match reactor.within(deadline, answer).await.ok_or(SqlFailure::Silent)?? {
                answer @ (b'S' | b'N') => messages.wire.start_tls(server, answer == b'S')?,
                _ => return Err(garbled()),
            };
        }
        Ok(messages)
    }

    /// Sends what `encode` appends.
    pub fn send<T>(&mut self, encode: impl FnOnce(&mut BytesMut) -> T) -> T {
        let outcome = encode(&mut self.output);
        self.wire.write(|output| output.extend_from_slice(&self.output));
        self.output.clear();
        outcome
    }

    /// The next message but for notices. An error message is a `PgFault::Server`.
    pub fn poll_receive(&mut self, context: &Context) -> Poll<Result<Message, PgFault>> {
        loop {
            match self.parse()? {
                Some(Message::NoticeResponse(_) | Message::NotificationResponse(_)) => {}
                Some(Message::ErrorResponse(body)) => {
                    return Poll::Ready(Err(PgFault::Server(ServerError::read(&body)?)));
                }
                Some(message) => return Poll::Ready(Ok(message)),
                None => ready!(self.wire.poll_read(context, |arrived| {
                    self.input.extend_from_slice(arrived);
                    (arrived.drain(..).len() > 0).then_some(())
                }))?,
            }
        }
    }

    pub async fn receive(&mut self) -> Result<Message, PgFault> {
        poll_fn(|context| self.poll_receive(context)).await
    }

    fn parse(&mut self) -> Result<Option<Message>, PgFault> {
        if Header::parse(&self.input)?.is_some_and(|header| header.len() as usize > LONGEST_MESSAGE) {
            return Err(garbled());
        }
        Ok(Message::parse(&mut self.input)?)
    }

    /// Reads the answer to one query, to its end. Fails if the session has ended.
    pub async fn response(&mut self) -> Result<PgResponse, PgFault> {
        let mut response = PgResponse::default();
        loop {
            match self.receive().await {
                Ok(Message::DataRow(row)) => response.rows.push(values(&row)?),
                Ok(Message::ReadyForQuery(ready)) => {
                    self.status = ready.status();
                    return Ok(response);
                }
                Ok(_) => {}
                Err(PgFault::Server(passing)) if !passing.is_fatal => response.error = Some(passing),
                // Some poolers hang up after an error that they don't call fatal.
                Err(fault) => {
                    let fatal = |error| PgFault::Server(ServerError { is_fatal: true, ..error });
                    return Err(response.error.map_or(fault, fatal));
                }
            }
        }
    }
}

pub fn number<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn values(row: &DataRowBody) -> io::Result<PgRow> {
    row.ranges().map(|range| Ok(range.map_or_else(Vec::new, |range| row.buffer()[range].to_vec()))).collect()
}

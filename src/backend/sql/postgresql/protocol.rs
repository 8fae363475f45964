//! PostgreSQL's messages on a wire. The `postgres` and `tokio-postgres` crates run only on tokio.

use crate::backend::sql::failure::SqlFailure;
use crate::backend::sql::wire::Wire;
use crate::dsn;
use crate::net::Reactor;
use crate::text::printable;
use bytes::{Buf, BufMut, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DataRowBody, ErrorResponseBody, Header, Message};
use postgres_protocol::message::frontend;
use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

/// The longest row that we ask for has another session's statement, of at most a megabyte.
const LONGEST_MESSAGE: usize = 2 << 20;
/// Two messages that `postgres_protocol` lacks.
const FUNCTION_CALL: u8 = b'F';
const FUNCTION_RESULT: u8 = b'V';
const BINARY: u16 = 1;

/// The server's error codes.
pub mod code {
    pub const DEADLOCK: &str = "40P01";
    pub const CANCELLED: &str = "57014";
    pub const LOCK_TIMEOUT: &str = "55P03";
    pub const OUT_OF_MEMORY: &str = "53200";
    /// An earlier error has aborted the transaction, so the statement was not run.
    pub const NOT_RUN: &str = "25P02";
}

/// A call of a built-in function by its OID. The server neither parses nor plans it, and keeps showing the last
/// statement in `pg_stat_activity`.
#[derive(Clone, Copy)]
pub struct Call {
    pub oid: u32,
    pub arguments: Arguments,
}

#[derive(Clone, Copy)]
pub enum Arguments {
    None,
    BigInteger(i64),
    Integers([i32; 2]),
}

impl Call {
    pub const BACKEND_PID: Self = Self { oid: 2026, arguments: Arguments::None };
    pub const CLOCK_TIMESTAMP: Self = Self { oid: 2649, arguments: Arguments::None };
    pub const IS_IN_RECOVERY: Self = Self { oid: 3810, arguments: Arguments::None };
}

/// The answer to a call or a query.
#[derive(Default)]
pub struct Response {
    /// A call's result. True is 1.
    pub number: i64,
    pub rows: Vec<PgRow>,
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

pub enum Incoming {
    Message(Message),
    FunctionResult(i64),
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

    pub fn send_call(&mut self, call: Call) {
        fn encode<const N: usize>(output: &mut BytesMut, oid: u32, arguments: &[[u8; N]]) {
            output.put_u8(FUNCTION_CALL);
            output.put_u32((16 + arguments.len() * (4 + N)) as u32);
            output.put_u32(oid);
            // One format for all arguments.
            output.put_u16(1);
            output.put_u16(BINARY);
            output.put_u16(arguments.len() as u16);
            for argument in arguments {
                output.put_u32(N as u32);
                output.put_slice(argument);
            }
            output.put_u16(BINARY);
        }
        self.send(|output| match call.arguments {
            Arguments::None => encode::<0>(output, call.oid, &[]),
            Arguments::BigInteger(number) => encode(output, call.oid, &[number.to_be_bytes()]),
            Arguments::Integers(numbers) => encode(output, call.oid, &numbers.map(i32::to_be_bytes)),
        });
    }

    /// The next message but for notices. An error message is a `PgFault::Server`.
    pub fn poll_receive(&mut self, context: &Context) -> Poll<Result<Incoming, PgFault>> {
        loop {
            match self.parse()? {
                Some(Incoming::Message(Message::NoticeResponse(_) | Message::NotificationResponse(_))) => {}
                Some(Incoming::Message(Message::ErrorResponse(body))) => {
                    return Poll::Ready(Err(PgFault::Server(ServerError::read(&body)?)));
                }
                Some(incoming) => return Poll::Ready(Ok(incoming)),
                None => ready!(self.wire.poll_read(context, |arrived| {
                    self.input.extend_from_slice(arrived);
                    (arrived.drain(..).len() > 0).then_some(())
                }))?,
            }
        }
    }

    pub async fn receive(&mut self) -> Result<Incoming, PgFault> {
        poll_fn(|context| self.poll_receive(context)).await
    }

    fn parse(&mut self) -> Result<Option<Incoming>, PgFault> {
        let Some(header) = Header::parse(&self.input)? else { return Ok(None) };
        let length = 1 + header.len() as usize;
        if length > LONGEST_MESSAGE {
            return Err(garbled());
        }
        if header.tag() != FUNCTION_RESULT || self.input.len() < length {
            return Ok(Message::parse(&mut self.input)?.map(Incoming::Message));
        }
        // The tag and two lengths come first.
        let value = self.input.get(9..length).filter(|value| value.len() <= 8).ok_or_else(garbled)?;
        let number = value.iter().fold(0, |number, &byte| number << 8 | i64::from(byte));
        self.input.advance(length);
        Ok(Some(Incoming::FunctionResult(number)))
    }

    /// Reads the answer to one call or query, to its end.
    pub async fn response(&mut self) -> Result<Response, PgFault> {
        let (mut response, mut error) = (Response::default(), None);
        loop {
            match self.receive().await {
                Ok(Incoming::FunctionResult(number)) => response.number = number,
                Ok(Incoming::Message(Message::DataRow(row))) => response.rows.push(values(&row)?),
                Ok(Incoming::Message(Message::ReadyForQuery(ready))) => {
                    self.status = ready.status();
                    return error.map_or(Ok(response), |error| Err(PgFault::Server(error)));
                }
                Ok(Incoming::Message(_)) => {}
                Err(PgFault::Server(passing)) if !passing.is_fatal => error = Some(passing),
                // Some poolers hang up after an error that they don't call fatal.
                Err(fault) => {
                    return Err(error.map_or(fault, |error| PgFault::Server(ServerError { is_fatal: true, ..error })));
                }
            }
        }
    }
}

fn values(row: &DataRowBody) -> io::Result<PgRow> {
    row.ranges().map(|range| Ok(range.map_or_else(Vec::new, |range| row.buffer()[range].to_vec()))).collect()
}

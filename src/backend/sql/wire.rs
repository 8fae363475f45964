//! A stream for one task to write requests to and read replies from.

use super::failure::SqlFailure;
use super::wake::wake;
use crate::dsn;
use crate::net::{BufferedStream, Endpoint, Reactor, Receiver, Source, Stream};
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

/// Dropping it closes the connection.
pub struct Wire(Arc<BufferedStream<WaitingReader>>);

#[derive(Default)]
struct WaitingReader {
    waker: Option<Waker>,
    /// Why no more will come.
    failure: Option<SqlFailure>,
}

impl Receiver for WaitingReader {
    fn on_input(&mut self, _: &mut Vec<u8>) -> io::Result<()> {
        wake(&mut self.waker);
        Ok(())
    }

    fn on_end(&mut self, cause: io::Error) {
        self.failure = Some(failure(&cause));
        wake(&mut self.waker);
    }
}

fn failure(error: &io::Error) -> SqlFailure {
    match error.kind() {
        ErrorKind::InvalidInput => SqlFailure::Refused(error.to_string()),
        _ => SqlFailure::Closed(error.to_string()),
    }
}

impl Wire {
    pub async fn connect(reactor: &Arc<Reactor>, server: &dsn::SqlDsn) -> Result<Self, SqlFailure> {
        let to = match &server.socket {
            Some(path) => Endpoint::Unix(path.into()),
            None => Endpoint::Tcp(server.address.clone()),
        };
        let stream = Stream::connect(reactor, &to, None, server.timeout).await.map_err(|error| failure(&error))?;
        Ok(Self(BufferedStream::new(reactor, stream, WaitingReader::default())))
    }

    /// Encrypts all that follows, if the DSN asks for TLS and the server has `offered` it, and returns whether it does.
    /// What has been written before must fit the socket's buffer.
    pub fn start_tls(&self, server: &dsn::SqlDsn, offered: bool) -> Result<bool, SqlFailure> {
        let Some(tls) = server.tls.as_ref().filter(|tls| offered || !tls.optional) else { return Ok(false) };
        if !offered {
            return Err(SqlFailure::Refused(
                "it offers no TLS. Turn that on, or remove the DSN's TLS options".to_owned(),
            ));
        }
        self.0.flush();
        self.0.with(|stream, _| stream.start_tls(tls, &server.address.host)).map_err(|error| failure(&error))?;
        Ok(true)
    }

    /// The reactor sends what `write` appends.
    pub fn write(&self, write: impl FnOnce(&mut Vec<u8>)) {
        self.0.with(|stream, _| write(&mut stream.output));
    }

    /// Ready once `take` has found what it needs in the input, and removed that.
    pub fn poll_read<T>(
        &self,
        context: &Context,
        take: impl FnOnce(&mut Vec<u8>) -> Option<T>,
    ) -> Poll<Result<T, SqlFailure>> {
        self.0.with(|stream, reader| match (take(&mut stream.input), &reader.failure) {
            (Some(taken), _) => Poll::Ready(Ok(taken)),
            (None, Some(failure)) => Poll::Ready(Err(failure.clone())),
            (None, None) => {
                reader.waker = Some(context.waker().clone());
                Poll::Pending
            }
        })
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.0.flush();
        self.0.close(ErrorKind::ConnectionAborted.into());
    }
}

//! A buffered stream for one task to write requests to and read replies from.

use super::failure::Failure;
use super::wake;
use crate::dsn;
use crate::net::{Endpoint, Reactor, Socket, Source, Stream};
use crate::sys::locked;
use rustix::event::PollFlags;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

/// Dropping it closes the connection.
pub struct Wire(Arc<Shared>);

struct Shared {
    socket: Socket,
    buffers: Mutex<Buffers>,
}

struct Buffers {
    stream: Stream,
    input: Vec<u8>,
    output: Vec<u8>,
    /// The socket must become writable before more can be sent.
    blocked: bool,
    failure: Option<Failure>,
    reader: Option<Waker>,
}

fn failure(error: &io::Error) -> Failure {
    match error.kind() {
        ErrorKind::InvalidInput => Failure::Refused(error.to_string()),
        _ => Failure::Closed(error.to_string()),
    }
}

impl Wire {
    pub async fn connect(reactor: &Arc<Reactor>, server: &dsn::Sql) -> Result<Self, Failure> {
        let to = match &server.socket {
            Some(path) => Endpoint::Unix(path.into()),
            None => Endpoint::Tcp(server.address.clone()),
        };
        let stream = Stream::connect(reactor, &to, None, server.timeout).await.map_err(|error| failure(&error))?;
        let socket = stream.socket().clone();
        let buffers =
            Buffers { stream, input: Vec::new(), output: Vec::new(), blocked: false, failure: None, reader: None };
        let shared = Arc::new(Shared { socket, buffers: Mutex::new(buffers) });
        reactor.watch(Arc::<Shared>::downgrade(&shared));
        Ok(Self(shared))
    }

    /// Encrypts all that follows, if the DSN asks for TLS and the server has `offered` it, and returns whether it does.
    /// What has been written before must fit the socket's buffer.
    pub fn start_tls(&self, server: &dsn::Sql, offered: bool) -> Result<bool, Failure> {
        let Some(tls) = server.tls.as_ref().filter(|tls| offered || !tls.optional) else { return Ok(false) };
        if !offered {
            return Err(Failure::Refused("it offers no TLS. Turn that on, or remove the DSN's TLS options".to_owned()));
        }
        let mut buffers = locked(&self.0.buffers);
        buffers.send();
        // Anything that came early came unencrypted, and must not pass for the server's answer.
        buffers.input.clear();
        buffers.stream.start_tls(tls, &server.address.host).map_err(|error| failure(&error))?;
        Ok(true)
    }

    /// The reactor sends what `write` appends.
    pub fn write(&self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut locked(&self.0.buffers).output);
    }

    /// Ready once `take` has found what it needs in the input, and removed that.
    pub fn poll_read<T>(
        &self,
        context: &Context,
        take: impl FnOnce(&mut Vec<u8>) -> Option<T>,
    ) -> Poll<Result<T, Failure>> {
        let mut buffers = locked(&self.0.buffers);
        match (take(&mut buffers.input), &buffers.failure) {
            (Some(taken), _) => Poll::Ready(Ok(taken)),
            (None, Some(failure)) => Poll::Ready(Err(failure.clone())),
            (None, None) => {
                buffers.reader = Some(context.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.0.flush();
        self.0.socket.shut_down();
    }
}

impl Buffers {
    fn send(&mut self) {
        if self.failure.is_none() {
            match self.stream.send(&mut self.output) {
                Ok(all_sent) => self.blocked = !all_sent,
                Err(error) => self.fail(&error),
            }
        }
    }

    fn fail(&mut self, error: &io::Error) {
        self.blocked = false;
        self.failure.get_or_insert_with(|| failure(error));
        wake(&mut self.reader);
    }
}

impl Source for Shared {
    fn fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    fn interest(&self) -> PollFlags {
        match &*locked(&self.buffers) {
            Buffers { failure: Some(_), .. } => PollFlags::empty(),
            Buffers { blocked: true, .. } => PollFlags::IN | PollFlags::OUT,
            _ => PollFlags::IN,
        }
    }

    fn on_ready(&self) {
        let buffers = &mut *locked(&self.buffers);
        match buffers.stream.receive(&mut buffers.input) {
            Ok(()) => wake(&mut buffers.reader),
            Err(error) => buffers.fail(&error),
        }
        buffers.send();
    }

    fn flush(&self) -> bool {
        let mut buffers = locked(&self.buffers);
        buffers.send();
        !buffers.blocked
    }
}

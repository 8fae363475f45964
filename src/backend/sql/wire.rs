//! A stream for one task to write requests to and read replies from.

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
    state: Mutex<State>,
}

struct State {
    stream: Stream,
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
        let state = State { stream, blocked: false, failure: None, reader: None };
        let shared = Arc::new(Shared { socket, state: Mutex::new(state) });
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
        let mut state = locked(&self.0.state);
        state.send();
        state.stream.start_tls(tls, &server.address.host).map_err(|error| failure(&error))?;
        Ok(true)
    }

    /// The reactor sends what `write` appends.
    pub fn write(&self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut locked(&self.0.state).stream.output);
    }

    /// Ready once `take` has found what it needs in the input, and removed that.
    pub fn poll_read<T>(
        &self,
        context: &Context,
        take: impl FnOnce(&mut Vec<u8>) -> Option<T>,
    ) -> Poll<Result<T, Failure>> {
        let mut state = locked(&self.0.state);
        match (take(&mut state.stream.input), &state.failure) {
            (Some(taken), _) => Poll::Ready(Ok(taken)),
            (None, Some(failure)) => Poll::Ready(Err(failure.clone())),
            (None, None) => {
                state.reader = Some(context.waker().clone());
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

impl State {
    fn send(&mut self) {
        if self.failure.is_none() {
            match self.stream.send() {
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
        match &*locked(&self.state) {
            State { failure: Some(_), .. } => PollFlags::empty(),
            State { blocked: true, .. } => PollFlags::IN | PollFlags::OUT,
            _ => PollFlags::IN,
        }
    }

    fn on_ready(&self) {
        let state = &mut *locked(&self.state);
        match state.stream.receive() {
            Ok(()) => wake(&mut state.reader),
            Err(error) => state.fail(&error),
        }
        state.send();
    }

    fn flush(&self) -> bool {
        let mut state = locked(&self.state);
        state.send();
        !state.blocked
    }
}

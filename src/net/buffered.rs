//! A stream that the reactor serves: it sends what has been written, and hands what arrives to a receiver.

use super::reactor::{Reactor, Source};
use super::socket::Socket;
use super::stream::Stream;
use crate::sys::locked;
use rustix::event::PollFlags;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Mutex};

/// A protocol's side of a `BufferedStream`. Its methods run under the stream's mutex.
pub trait Receiver: Send + 'static {
    /// More may have arrived. It removes from `input` what it has used. An error ends the connection.
    fn on_input(&mut self, input: &mut Vec<u8>) -> io::Result<()>;

    /// Called once, after the last input.
    fn on_end(&mut self, cause: io::Error);
}

pub struct BufferedStream<R> {
    socket: Socket,
    buffers: Mutex<Buffers<R>>,
}

struct Buffers<R> {
    stream: Stream,
    receiver: R,
    /// The socket must become writable before more can be sent.
    is_blocked: bool,
    has_ended: bool,
}

impl<R: Receiver> BufferedStream<R> {
    pub fn new(reactor: &Reactor, stream: Stream, receiver: R) -> Arc<Self> {
        let socket = stream.socket().clone();
        let buffers = Buffers { stream, receiver, is_blocked: false, has_ended: false };
        let buffered = Arc::new(Self { socket, buffers: Mutex::new(buffers) });
        reactor.watch(Arc::<Self>::downgrade(&buffered));
        buffered
    }

    /// What `act` appends to the stream's output is sent once the tasks that can run have had their turn.
    pub fn with<T>(&self, act: impl FnOnce(&mut Stream, &mut R) -> T) -> T {
        let buffers = &mut *locked(&self.buffers);
        act(&mut buffers.stream, &mut buffers.receiver)
    }

    /// Ends the connection without sending the rest of the output.
    pub fn close(&self, cause: io::Error) {
        locked(&self.buffers).end(cause);
    }
}

impl<R: Receiver> Buffers<R> {
    fn receive(&mut self) {
        let received = self.stream.receive();
        if let Err(error) = self.receiver.on_input(&mut self.stream.input).and(received) {
            self.end(error);
        }
    }

    fn send(&mut self) {
        if !self.has_ended {
            match self.stream.send() {
                Ok(all_sent) => self.is_blocked = !all_sent,
                Err(error) => self.end(error),
            }
        }
    }

    fn end(&mut self, cause: io::Error) {
        if !self.has_ended {
            (self.has_ended, self.is_blocked) = (true, false);
            self.stream.socket().shut_down();
            self.stream.output = Vec::new();
            self.receiver.on_end(cause);
        }
    }
}

impl<R: Receiver> Source for BufferedStream<R> {
    fn fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    fn interest(&self) -> PollFlags {
        match &*locked(&self.buffers) {
            Buffers { has_ended: true, .. } => PollFlags::empty(),
            Buffers { is_blocked: true, .. } => PollFlags::IN | PollFlags::OUT,
            _ => PollFlags::IN,
        }
    }

    fn on_ready(&self) {
        let mut buffers = locked(&self.buffers);
        if !buffers.has_ended {
            buffers.receive();
            // What came may be a step of the TLS handshake, which needs an answer.
            buffers.send();
        }
    }

    fn flush(&self) -> bool {
        let mut buffers = locked(&self.buffers);
        buffers.send();
        !buffers.is_blocked
    }
}

//! One connection, shared by all of a thread's tasks and by the renewer. Commands are pipelined, replies come in their
//! order, and under RESP3 pushed messages come in between.

use super::failure::Failure;
use super::inbox::Inbox;
use crate::net::{Reactor, Socket, Source, Stream, locked};
use crate::sys::clock::{self, Nanos};
use futures_channel::oneshot;
use redis::{Cmd, Parser, PushKind, Value};
use rustix::event::PollFlags;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// A server that has taken in nothing while this much piled up is given up, so that memory stays bounded.
const MOST_UNSENT: usize = 1 << 30;

pub struct Connection {
    pub id: u64,
    /// The server has announced a new epoch that we have yet to read.
    pub epoch_changed: AtomicBool,
    reactor: Arc<Reactor>,
    inbox: Arc<Inbox>,
    socket: Socket,
    open: AtomicBool,
    must_flush: AtomicBool,
    /// Since when the server has owed a reply without giving any; zero if it owes none.
    silent_since: AtomicU64,
    state: Mutex<State>,
}

struct State {
    stream: Stream,
    output: Vec<u8>,
    input: Vec<u8>,
    parser: Parser,
    awaited: VecDeque<oneshot::Sender<Reply>>,
    /// How many replies and messages have come.
    sequence: u64,
    /// Why it ended.
    failure: Option<Failure>,
}

pub struct Reply {
    pub value: Value,
    pub at: Nanos,
    pub sequence: u64,
}

/// A command that has been sent.
pub struct Sent(oneshot::Receiver<Reply>);

impl Connection {
    pub fn new(reactor: &Arc<Reactor>, inbox: &Arc<Inbox>, stream: Stream) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let connection = Arc::new(Self {
            id: COUNT.fetch_add(1, SeqCst),
            epoch_changed: AtomicBool::new(false),
            reactor: Arc::clone(reactor),
            inbox: Arc::clone(inbox),
            socket: stream.socket().clone(),
            open: AtomicBool::new(true),
            must_flush: AtomicBool::new(false),
            silent_since: AtomicU64::new(0),
            state: Mutex::new(State {
                stream,
                output: Vec::new(),
                input: Vec::new(),
                parser: Parser::new(),
                awaited: VecDeque::new(),
                sequence: 0,
                failure: None,
            }),
        });
        reactor.watch(Arc::<Self>::downgrade(&connection));
        connection
    }

    pub fn is_open(&self) -> bool {
        self.open.load(SeqCst)
    }

    pub fn silent_since(&self) -> Option<Nanos> {
        Some(self.silent_since.load(SeqCst)).filter(|&since| since != 0)
    }

    /// Buffers commands, with no other's in between. They go out once the tasks that can run have had their turn.
    pub fn send<const N: usize>(&self, commands: [&Cmd; N]) -> [Sent; N] {
        let state = &mut *locked(&self.state);
        if state.output.len() > MOST_UNSENT {
            self.end(state, Failure::Closed("it has stopped reading".into()));
        }
        self.must_flush.store(true, SeqCst);
        commands.map(|command| {
            let (sender, receiver) = oneshot::channel();
            if state.failure.is_none() {
                if state.awaited.is_empty() {
                    self.silent_since.store(clock::now(), SeqCst);
                }
                command.write_packed_command(&mut state.output);
                state.awaited.push_back(sender);
            }
            Sent(receiver)
        })
    }

    /// Waits for a reply until the server has been silent for `timeout`, so a long pipeline gets all the time that it
    /// needs. An error reply is a failure.
    pub async fn reply(&self, Sent(mut receiver): Sent, timeout: Nanos) -> Result<Reply, Failure> {
        let mut deadline = clock::now() + timeout;
        loop {
            match self.reactor.within(deadline, &mut receiver).await {
                Some(Ok(Reply { value: Value::ServerError(error), .. })) => return Err(error.into()),
                Some(Ok(reply)) => return Ok(reply),
                Some(Err(_)) => return Err(locked(&self.state).failure.clone().expect("only the end drops a sender")),
                None => deadline = self.silent_since().unwrap_or_else(clock::now) + timeout,
            }
            if deadline <= clock::now() {
                return Err(Failure::Timeout(timeout));
            }
        }
    }

    pub async fn request(&self, command: &Cmd, timeout: Nanos) -> Result<Reply, Failure> {
        let [sent] = self.send([command]);
        self.reply(sent, timeout).await
    }

    pub fn close(&self, cause: &str) {
        self.end(&mut locked(&self.state), Failure::Closed(cause.into()));
    }

    fn end(&self, state: &mut State, failure: Failure) {
        self.open.store(false, SeqCst);
        self.socket.shut_down();
        state.failure.get_or_insert(failure);
        state.output = Vec::new();
        state.awaited.clear();
        self.inbox.attention.raise();
    }

    fn receive(&self, state: &mut State) -> Result<(), Failure> {
        state.input.clear();
        let received = state.stream.receive(&mut state.input);
        let (mut unread, at) = (Unread(&state.input), clock::now());
        loop {
            let value = match state.parser.parse_value(&mut unread) {
                Ok(value) => value,
                Err(error) if error.is_io_error() => return Ok(received?),
                Err(_) => return Err(Failure::Closed("it doesn't speak Redis's protocol".into())),
            };
            state.sequence += 1;
            if let Value::Push { kind: PushKind::Message, data } = &value {
                self.deliver(state.sequence, data);
                continue;
            }
            // The reply to SUBSCRIBE is a push too. Only a server that is about to hang up speaks unasked.
            match (state.awaited.pop_front(), value) {
                (Some(sender), value) => drop(sender.send(Reply { value, at, sequence: state.sequence })),
                (None, Value::ServerError(error)) => return Err(error.into()),
                (None, _) => return Err(Failure::Closed("it sent a reply to no request".into())),
            }
            self.silent_since.store(if state.awaited.is_empty() { 0 } else { at }, SeqCst);
        }
    }

    fn deliver(&self, sequence: u64, channel_and_message: &[Value]) {
        match channel_and_message {
            [_, Value::BulkString(message)] if !message.is_empty() => {
                _ = self.inbox.deliver(self.id, sequence, message)
            }
            // The roll call has no text.
            _ => {
                self.epoch_changed.store(true, SeqCst);
                self.inbox.attention.raise();
            }
        }
    }

    fn write(&self, state: &mut State) -> bool {
        let sent = state.stream.send(&mut state.output);
        let done = sent.map_err(|error| self.end(state, error.into())).unwrap_or(true);
        self.must_flush.store(!done, SeqCst);
        if state.output.is_empty() {
            state.output.shrink_to(64 << 10);
        }
        done
    }
}

impl Source for Connection {
    fn fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    fn interest(&self) -> PollFlags {
        match (self.is_open(), self.must_flush.load(SeqCst)) {
            (false, _) => PollFlags::empty(),
            (true, false) => PollFlags::IN,
            (true, true) => PollFlags::IN | PollFlags::OUT,
        }
    }

    fn on_ready(&self) {
        let state = &mut *locked(&self.state);
        match self.receive(state) {
            Err(failure) => self.end(state, failure),
            // What came may be a step of the TLS handshake, which needs an answer.
            Ok(()) => _ = self.write(state),
        }
    }

    fn flush(&self) -> bool {
        !self.must_flush.load(SeqCst) || !self.is_open() || self.write(&mut locked(&self.state))
    }
}

/// Bytes that have arrived. At their end the parser is told to wait, and keeps what it has of a value.
struct Unread<'a>(&'a [u8]);

impl Read for Unread<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.is_empty() { Err(io::ErrorKind::WouldBlock.into()) } else { self.0.read(buffer) }
    }
}

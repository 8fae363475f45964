//! One connection, shared by all of a thread's tasks and by the renewer. Commands are pipelined, replies come in their
//! order, and under RESP3 pushed messages come in between.

use super::failure::Failure;
use super::inbox::Inbox;
use super::resp::{self, Stop};
use crate::net::{Reactor, Socket, Source, Stream};
use crate::sys::clock::{self, Nanos};
use crate::sys::locked;
use futures_channel::oneshot;
use redis::{Cmd, Value};
use rustix::event::PollFlags;
use std::collections::VecDeque;
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// A server that has taken in nothing while this much piled up is given up, so that memory stays bounded.
const MOST_UNSENT: usize = 1 << 30;

pub struct Connection {
    pub id: u64,
    pub opened_at: Nanos,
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
    awaited: VecDeque<oneshot::Sender<Result<Reply, Failure>>>,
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
pub struct Sent(oneshot::Receiver<Result<Reply, Failure>>);

impl Connection {
    pub fn new(reactor: &Arc<Reactor>, inbox: &Arc<Inbox>, stream: Stream) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let connection = Arc::new(Self {
            id: COUNT.fetch_add(1, SeqCst),
            opened_at: clock::now(),
            epoch_changed: AtomicBool::new(false),
            reactor: Arc::clone(reactor),
            inbox: Arc::clone(inbox),
            socket: stream.socket().clone(),
            open: AtomicBool::new(true),
            must_flush: AtomicBool::new(false),
            silent_since: AtomicU64::new(0),
            state: Mutex::new(State { stream, awaited: VecDeque::new(), sequence: 0, failure: None }),
        });
        reactor.watch(Arc::<Self>::downgrade(&connection));
        connection
    }

    pub fn is_open(&self) -> bool {
        self.open.load(SeqCst)
    }

    /// `None` on a unix socket.
    pub fn peer(&self) -> Option<SocketAddr> {
        self.socket.peer()
    }

    pub fn silent_since(&self) -> Option<Nanos> {
        Some(self.silent_since.load(SeqCst)).filter(|&since| since != 0)
    }

    pub fn is_silent_for(&self, time: Nanos) -> bool {
        self.silent_since().is_some_and(|since| since + time <= clock::now())
    }

    /// Buffers commands, with no other's in between. They go out once the tasks that can run have had their turn.
    pub fn send<const N: usize>(&self, commands: [&Cmd; N]) -> [Sent; N] {
        let state = &mut *locked(&self.state);
        if state.stream.output.len() > MOST_UNSENT {
            self.end(state, Failure::Closed("it has stopped reading".into()));
        }
        self.must_flush.store(true, SeqCst);
        commands.map(|command| {
            let (sender, receiver) = oneshot::channel();
            if state.failure.is_none() {
                if state.awaited.is_empty() {
                    self.silent_since.store(clock::now(), SeqCst);
                }
                command.write_packed_command(&mut state.stream.output);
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
                Some(Ok(reply)) => return reply,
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
        state.stream.output = Vec::new();
        state.awaited.clear();
        self.inbox.attention.raise();
    }

    fn receive(&self, state: &mut State) -> Result<(), Failure> {
        let received = state.stream.receive();
        let (mut unread, at) = (&state.stream.input[..], clock::now());
        while !unread.is_empty() {
            let reply = match resp::read(&mut unread) {
                Ok(reply) => reply,
                Err(Stop::Incomplete) => break,
                Err(Stop::Malformed) => return Err(Failure::Closed("it doesn't speak Redis's protocol".into())),
            };
            state.sequence += 1;
            let sequence = state.sequence;
            if let Ok(Value::Push { data, .. }) = &reply {
                self.deliver(sequence, data);
                continue;
            }
            // Only a server that is about to hang up speaks unasked.
            let Some(sender) = state.awaited.pop_front() else {
                return Err(reply.err().unwrap_or_else(|| Failure::Closed("it sent a reply to no request".into())));
            };
            self.silent_since.store(if state.awaited.is_empty() { 0 } else { at }, SeqCst);
            let _ = sender.send(reply.map(|value| Reply { value, at, sequence }));
        }
        let read = state.stream.input.len() - unread.len();
        state.stream.input.drain(..read);
        Ok(received?)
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
        let sent = state.stream.send();
        let done = sent.map_err(|error| self.end(state, error.into())).unwrap_or(true);
        self.must_flush.store(!done, SeqCst);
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

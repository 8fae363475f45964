//! One connection, shared by all of a thread's tasks and by the renewer. Commands are pipelined, replies come in their
//! order, and under RESP3 pushed messages come in between.

use super::failure::Failure;
use crate::net::{BufferedStream, Reactor, Receiver, Stream};
use crate::sys::clock::{self, Nanos};
use futures_channel::oneshot;
use redis::{Cmd, Parser, PushKind, Value};
use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read};
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// A server that has taken in nothing while this much piled up is given up, so that memory stays bounded.
const MOST_UNSENT: usize = 1 << 30;

/// Hears what no request waits for. It is called under the connection's mutex.
pub trait Listener: Send + Sync {
    /// `sequence` orders the message among the connection's replies.
    fn on_message(&self, connection: u64, sequence: u64, message: &[u8]);
    fn on_close(&self);
}

pub struct Connection {
    pub id: u64,
    pub opened_at: Nanos,
    /// `None` on a unix socket.
    pub peer: Option<SocketAddr>,
    reactor: Arc<Reactor>,
    pulse: Arc<Pulse>,
    stream: Arc<BufferedStream<Replies>>,
}

/// What can be read without the connection's mutex.
#[derive(Default)]
struct Pulse {
    has_ended: AtomicBool,
    /// Since when the server has owed a reply without giving any; zero if it owes none.
    silent_since: AtomicU64,
}

struct Replies {
    connection: u64,
    listener: Arc<dyn Listener>,
    pulse: Arc<Pulse>,
    parser: Parser,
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
    pub fn new(reactor: &Arc<Reactor>, listener: &Arc<dyn Listener>, stream: Stream) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (id, pulse) = (COUNT.fetch_add(1, SeqCst), Arc::<Pulse>::default());
        let replies = Replies {
            connection: id,
            listener: Arc::clone(listener),
            pulse: Arc::clone(&pulse),
            parser: Parser::new(),
            awaited: VecDeque::new(),
            sequence: 0,
            failure: None,
        };
        let peer = stream.socket().peer();
        let stream = BufferedStream::new(reactor, stream, replies);
        Arc::new(Self { id, opened_at: clock::now(), peer, reactor: Arc::clone(reactor), pulse, stream })
    }

    pub fn is_open(&self) -> bool {
        !self.pulse.has_ended.load(SeqCst)
    }

    pub fn silent_since(&self) -> Option<Nanos> {
        Some(self.pulse.silent_since.load(SeqCst)).filter(|&since| since != 0)
    }

    pub fn is_silent_for(&self, time: Nanos) -> bool {
        self.silent_since().is_some_and(|since| since + time <= clock::now())
    }

    /// Buffers commands, with no other's in between. They go out once the tasks that can run have had their turn.
    pub fn send<const N: usize>(&self, commands: [&Cmd; N]) -> [Sent; N] {
        let (sent, unsent) = self.stream.with(|stream, replies| {
            let sent = commands.map(|command| {
                let (sender, receiver) = oneshot::channel();
                if replies.failure.is_none() {
                    if replies.awaited.is_empty() {
                        self.pulse.silent_since.store(clock::now(), SeqCst);
                    }
                    command.write_packed_command(&mut stream.output);
                    replies.awaited.push_back(sender);
                }
                Sent(receiver)
            });
            (sent, stream.output.len())
        });
        if unsent > MOST_UNSENT {
            self.close("it has stopped reading");
        }
        sent
    }

    /// Waits for a reply until the server has been silent for `timeout`, so a long pipeline gets all the time that it
    /// needs. An error reply is a failure.
    pub async fn reply(&self, Sent(mut receiver): Sent, timeout: Nanos) -> Result<Reply, Failure> {
        let mut deadline = clock::now() + timeout;
        loop {
            match self.reactor.within(deadline, &mut receiver).await {
                Some(Ok(reply)) => return reply,
                Some(Err(_)) => {
                    let failure = self.stream.with(|_, replies| replies.failure.clone());
                    return Err(failure.expect("only the end drops a sender"));
                }
                None => deadline = self.silent_since().unwrap_or_else(clock::now) + timeout,
            }
            if deadline <= clock::now() {
                return Err(Failure::Timeout(timeout));
            }
        }
    }

    /// The command is sent even if the future is never polled.
    pub fn request(&self, command: &Cmd, timeout: Nanos) -> impl Future<Output = Result<Reply, Failure>> + use<'_> {
        let [sent] = self.send([command]);
        self.reply(sent, timeout)
    }

    /// Closes it, and returns the failure for the request that found out why.
    pub fn give_up(&self, cause: &str) -> Failure {
        self.close(cause);
        Failure::Closed(cause.into())
    }

    pub fn close(&self, cause: &str) {
        self.stream.close(io::Error::other(cause));
    }
}

impl Receiver for Replies {
    fn on_input(&mut self, input: &mut Vec<u8>) -> io::Result<()> {
        let (mut unread, at) = (Lines(input), clock::now());
        while !unread.0.is_empty() {
            match self.parser.parse_value(&mut unread) {
                Ok(value) => self.on_value(value, at)?,
                // The parser keeps what it has read of a reply that is not whole yet.
                Err(error) if error.is_timeout() => break,
                Err(_) => return Err(io::Error::other("it doesn't speak Redis's protocol")),
            }
        }
        input.clear();
        Ok(())
    }

    fn on_end(&mut self, cause: io::Error) {
        self.pulse.has_ended.store(true, SeqCst);
        self.failure.get_or_insert_with(|| cause.into());
        self.awaited.clear();
        self.listener.on_close();
    }
}

impl Replies {
    fn on_value(&mut self, value: Value, at: Nanos) -> io::Result<()> {
        self.sequence += 1;
        if let Some(message) = pushed_message(&value) {
            self.listener.on_message(self.connection, self.sequence, message);
            return Ok(());
        }
        let reply = match value {
            Value::ServerError(error) => Err(Failure::refusal(error.code(), error.details().unwrap_or_default())),
            value => Ok(Reply { value, at, sequence: self.sequence }),
        };
        // Only a server that is about to hang up speaks unasked.
        let Some(sender) = self.awaited.pop_front() else {
            self.failure = reply.err();
            return Err(io::Error::other("it sent a reply to no request"));
        };
        self.pulse.silent_since.store(if self.awaited.is_empty() { 0 } else { at }, SeqCst);
        let _ = sender.send(reply);
        Ok(())
    }
}

/// Kvrocks sends a message as a plain array, even under RESP3.
fn pushed_message(value: &Value) -> Option<&[u8]> {
    let channel_and_message = match value {
        Value::Push { kind: PushKind::Message, data } => &data[..],
        Value::Array(items) => match items.split_first()? {
            (Value::BulkString(kind), rest) if kind == b"message" => rest,
            _ => return None,
        },
        _ => return None,
    };
    if let [_, Value::BulkString(message)] = channel_and_message { Some(message) } else { None }
}

/// Gives the parser a line at a time. It then never reads past a reply, and needn't be asked whether it has another.
struct Lines<'a>(&'a [u8]);

impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.is_empty() {
            return Err(ErrorKind::WouldBlock.into());
        }
        let line = memchr::memchr(b'\n', self.0).map_or(self.0.len(), |end| end + 1).min(buffer.len());
        self.0.read(&mut buffer[..line])
    }
}

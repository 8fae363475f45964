//! A buffered, non-blocking connection, over TCP or a unix socket, with or without TLS.

use super::{Reactor, Source};
use crate::dsn::{Address, Tls};
use crate::sys::clock::{self, Nanos, SECOND};
use crate::sys::descriptor::StdioGuard;
use crate::sys::fork::{self, Private};
use crate::sys::locked;
use futures_channel::oneshot;
use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::net::addr::SocketAddrArg;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketAddrUnix, SocketFlags, SocketType, sockopt};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Keeps a firewall from forgetting an idle connection, and shows a server that has vanished.
const KEEPALIVE: Duration = Duration::from_secs(60);
/// A resolver asks again after 5 s if its first packet is lost.
const LEAST_LOOK_UP_TIME: Nanos = 6 * SECOND;
/// A buffer that a long request or reply has grown shrinks back to this size.
const KEPT_BUFFER: usize = 64 << 10;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Endpoint {
    Tcp(Address),
    Unix(PathBuf),
}

pub struct Stream {
    /// What has been received. The reader removes what it has used.
    pub input: Vec<u8>,
    /// What has yet to be sent.
    pub output: Vec<u8>,
    socket: Socket,
    #[cfg(feature = "tls")]
    tls: Option<Box<super::tls::TlsSession>>,
}

/// Its reads and writes fail with `WouldBlock` instead of waiting, and never raise SIGPIPE.
#[derive(Clone)]
pub struct Socket(Arc<Private<OwnedFd>>);

impl Stream {
    /// Each step gets `timeout`. The TLS handshake follows with the first reads and writes.
    pub async fn connect(reactor: &Arc<Reactor>, to: &Endpoint, tls: Option<&Tls>, timeout: Nanos) -> io::Result<Self> {
        let address = match to {
            Endpoint::Tcp(address) => address,
            Endpoint::Unix(path) => {
                let socket =
                    Socket::connect(reactor, AddressFamily::UNIX, &SocketAddrUnix::new(path)?, timeout).await?;
                return Self::new(socket, None);
            }
        };
        let mut failure = io::Error::other("the host has no address");
        for to in resolve(reactor, address, timeout).await? {
            let family = if to.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
            match Socket::connect(reactor, family, &to, timeout).await {
                Ok(socket) => {
                    sockopt::set_tcp_nodelay(&socket, true)?;
                    sockopt::set_socket_keepalive(&socket, true)?;
                    sockopt::set_tcp_keepidle(&socket, KEEPALIVE)?;
                    return Self::new(socket, tls.map(|tls| (tls, &address.host[..])));
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    #[cfg(feature = "tls")]
    fn new(socket: Socket, tls: Option<(&Tls, &str)>) -> io::Result<Self> {
        let tls = tls.map(|(tls, host)| super::tls::TlsSession::new(tls, host).map(Box::new)).transpose()?;
        Ok(Self { input: Vec::new(), output: Vec::new(), socket, tls })
    }

    #[cfg(not(feature = "tls"))]
    fn new(socket: Socket, tls: Option<(&Tls, &str)>) -> io::Result<Self> {
        match tls {
            None => Ok(Self { input: Vec::new(), output: Vec::new(), socket }),
            Some(_) => Err(io::Error::new(ErrorKind::InvalidInput, "this build of SLock lacks the Cargo feature tls")),
        }
    }

    /// For protocols that begin in plain text. It empties both buffers: input that came early came unencrypted, and
    /// must not pass for the server's answer.
    pub fn start_tls(&mut self, tls: &Tls, host: &str) -> io::Result<()> {
        *self = Self::new(self.socket.clone(), Some((tls, host)))?;
        Ok(())
    }

    pub fn socket(&self) -> &Socket {
        &self.socket
    }

    /// Sends as much of `output` as it can. False if the socket must become writable first.
    pub fn send(&mut self) -> io::Result<bool> {
        let all_sent = self.write_output();
        shrink_if_empty(&mut self.output);
        all_sent
    }

    fn write_output(&mut self) -> io::Result<bool> {
        #[cfg(feature = "tls")]
        if let Some(tls) = &mut self.tls {
            return tls.send(&mut self.socket, &mut self.output);
        }
        if !self.output.is_empty() {
            self.output.drain(..unless_blocked(self.socket.write(&self.output))?.unwrap_or(0));
        }
        Ok(self.output.is_empty())
    }

    /// Appends some of what has arrived to `input`. The connection's end is an error.
    pub fn receive(&mut self) -> io::Result<()> {
        shrink_if_empty(&mut self.input);
        #[cfg(feature = "tls")]
        if let Some(tls) = &mut self.tls {
            return tls.receive(&mut self.socket, &mut self.input);
        }
        self.input.reserve(16 << 10);
        let received = net::recv(&self.socket, rustix::buffer::spare_capacity(&mut self.input), RecvFlags::empty());
        match unless_blocked(received.map_err(Into::into))? {
            Some((0, _)) => Err(closed()),
            _ => Ok(()),
        }
    }
}

fn shrink_if_empty(buffer: &mut Vec<u8>) {
    if buffer.is_empty() {
        buffer.shrink_to(KEPT_BUFFER);
    }
}

pub(super) fn closed() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "it closed the connection")
}

pub(super) fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        other => other.map(Some),
    }
}

async fn resolve(reactor: &Arc<Reactor>, address: &Address, timeout: Nanos) -> io::Result<Vec<SocketAddr>> {
    if let Ok(ip) = address.host.parse::<IpAddr>() {
        return Ok(vec![(ip, address.port).into()]);
    }
    let Address { host, port } = address.clone();
    let look_up = move || {
        let _guard = StdioGuard::new();
        // A child that is forked during a look-up could inherit the resolver's lock.
        fork::postponed(|| (host, port).to_socket_addrs().map(Iterator::collect))
    };
    let late = || io::Error::new(ErrorKind::TimedOut, "its name could not be looked up in time");
    reactor
        .within(clock::now() + timeout.max(LEAST_LOOK_UP_TIME), reactor.unblock(look_up))
        .await
        .ok_or_else(late)??
}

impl Socket {
    async fn connect(
        reactor: &Reactor,
        family: AddressFamily,
        to: &impl SocketAddrArg,
        timeout: Nanos,
    ) -> io::Result<Self> {
        let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
        let socket = Self(Arc::new(Private::open(|| net::socket_with(family, SocketType::STREAM, flags, None))?));
        match net::connect(&socket, to) {
            Err(Errno::INPROGRESS) => {}
            done => return Ok(done.map(|()| socket)?),
        }
        let (sender, settled) = oneshot::channel();
        let connecting = Arc::new(Connecting { socket: socket.clone(), settled: Mutex::new(Some(sender)) });
        reactor.watch(Arc::<Connecting>::downgrade(&connecting));
        let _ = reactor.within(clock::now() + timeout, settled).await.ok_or(ErrorKind::TimedOut)?;
        sockopt::socket_error(&socket)??;
        Ok(socket)
    }

    /// Ends the connection now, though others may still have the descriptor.
    pub fn shut_down(&self) {
        let _ = net::shutdown(self, net::Shutdown::Both);
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(net::recv(self, buffer, RecvFlags::empty())?.0)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(net::send(self, bytes, SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Tells when a socket has connected, or failed to.
struct Connecting {
    socket: Socket,
    settled: Mutex<Option<oneshot::Sender<()>>>,
}

impl Source for Connecting {
    fn fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    fn interest(&self) -> PollFlags {
        if locked(&self.settled).is_some() { PollFlags::OUT } else { PollFlags::empty() }
    }

    fn on_ready(&self) {
        if let Some(settled) = locked(&self.settled).take() {
            let _ = settled.send(());
        }
    }
}

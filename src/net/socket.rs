//! A non-blocking socket.

use super::reactor::{Reactor, Source};
#[cfg(test)]
use super::simulated::{self, Pipe};
use crate::sys::clock::{self, Nanos};
use crate::sys::fork::Private;
use crate::sys::locked;
use futures_channel::oneshot;
use rustix::event::PollFlags;
use rustix::io::Errno;
use rustix::net::addr::SocketAddrArg;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketAddrUnix, SocketFlags, SocketType, sockopt};
use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Keeps a firewall from forgetting an idle connection, and shows a server that has vanished.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// Its reads and writes fail with `WouldBlock` instead of waiting, and never raise SIGPIPE.
#[derive(Clone)]
pub enum Socket {
    Kernel(Arc<Private<OwnedFd>>),
    #[cfg(test)]
    Simulated(Arc<Pipe>),
}

impl Socket {
    pub(super) async fn connect_tcp(reactor: &Reactor, to: SocketAddr, timeout: Nanos) -> io::Result<Self> {
        #[cfg(test)]
        if simulated::is_on() {
            let pipe = reactor.within(clock::now() + timeout, Pipe::connect(to)).await.ok_or(ErrorKind::TimedOut)?;
            return Ok(Self::Simulated(Arc::new(pipe?)));
        }
        let family = if to.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
        let socket = Self::connect(reactor, family, &to, timeout).await?;
        // The kernel may give us the very port that we want, if that is closed and on this host.
        if net::getsockname(&socket)?.try_into().ok() == Some(to) {
            return Err(Errno::CONNREFUSED.into());
        }
        sockopt::set_tcp_nodelay(&socket, true)?;
        sockopt::set_socket_keepalive(&socket, true)?;
        sockopt::set_tcp_keepidle(&socket, KEEPALIVE)?;
        Ok(socket)
    }

    pub(super) async fn connect_unix(reactor: &Reactor, path: &Path, timeout: Nanos) -> io::Result<Self> {
        Self::connect(reactor, AddressFamily::UNIX, &SocketAddrUnix::new(path)?, timeout).await
    }

    async fn connect(
        reactor: &Reactor,
        family: AddressFamily,
        to: &impl SocketAddrArg,
        timeout: Nanos,
    ) -> io::Result<Self> {
        let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
        let descriptor = Private::open(|| net::socket_with(family, SocketType::STREAM, flags, None))?;
        let socket = Self::Kernel(Arc::new(descriptor));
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

    /// `None` on a unix socket.
    pub fn peer(&self) -> Option<SocketAddr> {
        #[cfg(test)]
        if let Self::Simulated(pipe) = self {
            return Some(pipe.peer);
        }
        net::getpeername(self).ok()??.try_into().ok()
    }

    /// Appends some of what has arrived, and returns how much: zero at the connection's end.
    pub(super) fn receive(&self, input: &mut Vec<u8>) -> io::Result<usize> {
        #[cfg(test)]
        if let Self::Simulated(pipe) = self {
            return pipe.receive(input);
        }
        input.reserve(16 << 10);
        Ok(net::recv(self, rustix::buffer::spare_capacity(input), RecvFlags::empty())?.0)
    }

    /// Ends the connection now, though others may still have the descriptor.
    pub fn shut_down(&self) {
        #[cfg(test)]
        if let Self::Simulated(pipe) = self {
            return pipe.shut_down();
        }
        let _ = net::shutdown(self, net::Shutdown::Both);
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Self::Kernel(descriptor) => descriptor.as_fd(),
            #[cfg(test)]
            Self::Simulated(_) => panic!("a simulated socket has no descriptor: use the methods of Socket"),
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(net::recv(self, buffer, RecvFlags::empty())?.0)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(test)]
        if let Self::Simulated(pipe) = self {
            return Ok(pipe.send(bytes));
        }
        Ok(net::send(self, bytes, SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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

//! A buffered, non-blocking connection, over TCP or a unix socket, with or without TLS.

use super::reactor::Reactor;
use super::socket::{Socket, closed, unless_blocked};
use crate::dsn::{Address, Tls};
use crate::sys::clock::{self, Nanos, SECOND};
use crate::sys::descriptor::StdioGuard;
use crate::sys::fork;
use std::io::{self, ErrorKind, Write};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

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

impl Stream {
    /// Each step gets `timeout`. The TLS handshake follows with the first reads and writes.
    pub async fn connect(reactor: &Arc<Reactor>, to: &Endpoint, tls: Option<&Tls>, timeout: Nanos) -> io::Result<Self> {
        let address = match to {
            Endpoint::Tcp(address) => address,
            Endpoint::Unix(path) => return Self::new(Socket::connect_unix(reactor, path, timeout).await?, None),
        };
        let mut failure = io::Error::other("the host has no address");
        for to in resolve(reactor, address, timeout).await? {
            match Socket::connect_tcp(reactor, to, timeout).await {
                Ok(socket) => return Self::new(socket, tls.map(|tls| (tls, &address.host[..]))),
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
        match unless_blocked(self.socket.receive(&mut self.input))? {
            Some(0) => Err(closed()),
            _ => Ok(()),
        }
    }
}

fn shrink_if_empty(buffer: &mut Vec<u8>) {
    if buffer.is_empty() {
        buffer.shrink_to(KEPT_BUFFER);
    }
}

async fn resolve(reactor: &Arc<Reactor>, address: &Address, timeout: Nanos) -> io::Result<Vec<SocketAddr>> {
    if let Ok(ip) = address.host.parse::<IpAddr>() {
        return Ok(vec![(ip, address.port).into()]);
    }
    #[cfg(test)]
    if super::simulated::is_on() {
        return Ok(vec![(super::simulated::look_up(&address.host).await?, address.port).into()]);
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

//! What a simulated process has in place of the kernel's sockets, the resolver and a background thread. Tests only.
//!
//! The process leaves requests here, and the simulator carries them out.

use crate::sys::clock::Nanos;
use crate::sys::locked;
use futures_channel::oneshot;
use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

pub enum Request {
    /// Do the background thread's work, by calling this.
    Drive(Step),
    LookUp(String, oneshot::Sender<IpAddr>),
    /// Dropping the sender refuses the connection.
    Connect(SocketAddr, Arc<Inbox>, oneshot::Sender<()>),
    Send(Arc<Inbox>, Vec<u8>),
    Close(Arc<Inbox>),
}

/// It is told whether a socket has input, runs all that can run, and returns when the next timer is due.
pub type Step = Box<dyn Fn(bool) -> Nanos>;

/// The receiving side of a socket.
pub type Inbox = Mutex<Received>;

#[derive(Default)]
pub struct Received {
    /// The simulator's number for the connection.
    pub link: usize,
    pub bytes: Vec<u8>,
    pub has_ended: bool,
}

thread_local! {
    static REQUESTS: RefCell<Vec<Request>> = const { RefCell::new(Vec::new()) };
}

pub fn take_requests() -> Vec<Request> {
    REQUESTS.take()
}

pub(super) fn is_on() -> bool {
    crate::sys::simulated::machine().is_some()
}

pub(super) fn request(request: Request) {
    REQUESTS.with_borrow_mut(|requests| requests.push(request));
}

pub(super) async fn look_up(host: &str) -> io::Result<IpAddr> {
    let (sender, address) = oneshot::channel();
    request(Request::LookUp(host.to_owned(), sender));
    address.await.map_err(|_| io::Error::other("the name is unknown"))
}

pub struct Pipe {
    pub(super) peer: SocketAddr,
    inbox: Arc<Inbox>,
}

impl Pipe {
    pub(super) async fn connect(peer: SocketAddr) -> io::Result<Self> {
        let (pipe, (sender, accepted)) = (Self { peer, inbox: Arc::default() }, oneshot::channel());
        request(Request::Connect(peer, Arc::clone(&pipe.inbox), sender));
        accepted.await.map_err(|_| ErrorKind::ConnectionRefused)?;
        Ok(pipe)
    }

    pub(super) fn send(&self, bytes: &[u8]) -> usize {
        request(Request::Send(Arc::clone(&self.inbox), bytes.to_vec()));
        bytes.len()
    }

    /// Appends all that has arrived, and returns how much that is: zero at the connection's end.
    pub(super) fn receive(&self, input: &mut Vec<u8>) -> io::Result<usize> {
        let mut received = locked(&self.inbox);
        let count = received.bytes.len();
        input.append(&mut received.bytes);
        if count > 0 || received.has_ended { Ok(count) } else { Err(ErrorKind::WouldBlock.into()) }
    }

    pub(super) fn shut_down(&self) {
        request(Request::Close(Arc::clone(&self.inbox)));
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.shut_down();
    }
}

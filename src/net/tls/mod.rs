//! TLS on a non-blocking socket, by the system's OpenSSL. A fault in the DSN's files or in the server's certificate is
//! an error of the kind `InvalidInput`, since trying again can't mend it.
//!
//! OpenSSL reads and writes only buffers. So it never waits, raises no SIGPIPE, and closes no descriptor.

mod context;
mod errors;
mod names;
mod peer;

use super::socket::{Socket, closed, unless_blocked};
use crate::dsn::Tls;
use crate::sys::descriptor::StdioGuard;
use crate::sys::openssl::guarded;
use openssl::ssl::{self, ErrorCode, SslStream};
use peer::ExpectedPeer;
use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::mem::ManuallyDrop;

/// The most that one TLS record carries.
const RECORD: usize = 16 << 10;

pub struct TlsSession {
    /// `None` only while the session is dropped.
    stream: Option<SslStream<Ciphertext>>,
    /// `None` once the handshake is over and the server has been accepted. No output is taken before that.
    expected: Option<ExpectedPeer>,
}

#[derive(Default)]
struct Ciphertext {
    received: VecDeque<u8>,
    unsent: Vec<u8>,
}

impl TlsSession {
    pub fn new(tls: &Tls, host: &str) -> io::Result<Self> {
        let (expected, _files) = (ExpectedPeer::new(tls, host)?, StdioGuard::new());
        let stream = guarded(|| {
            let mut ssl = context::new_client(tls)?;
            expected.prepare(&mut ssl)?;
            Ok(SslStream::new(ssl, Ciphertext::default())?)
        })?;
        Ok(Self { stream: Some(stream), expected: Some(expected) })
    }

    /// As `Stream::send`. During the handshake, the output stays where it is.
    pub fn send(&mut self, socket: &mut Socket, output: &mut Vec<u8>) -> io::Result<bool> {
        let may_write = self.shake_hands()?;
        let stream = self.stream();
        if may_write && !output.is_empty() {
            guarded(|| {
                output.chunks(RECORD).try_for_each(|part| stream.ssl_write(part).map(drop).map_err(errors::explain))
            })?;
            output.clear();
        }
        let unsent = &mut stream.get_mut().unsent;
        if !unsent.is_empty() {
            unsent.drain(..unless_blocked(socket.write(unsent))?.unwrap_or(0));
        }
        if unsent.is_empty() {
            unsent.shrink_to(RECORD);
        }
        Ok(unsent.is_empty())
    }

    /// As `Stream::receive`. Nothing that could be decrypted stays behind, since the socket would not show it.
    pub fn receive(&mut self, socket: &mut Socket, input: &mut Vec<u8>) -> io::Result<()> {
        let mut buffer = [0; RECORD];
        match unless_blocked(socket.read(&mut buffer))? {
            None => return Ok(()),
            Some(0) => return Err(closed()),
            Some(len) => self.stream().get_mut().received.extend(&buffer[..len]),
        }
        if !self.shake_hands()? {
            return Ok(());
        }
        let stream = self.stream();
        guarded(|| {
            while let Some(len) = unless_starved(stream.ssl_read(&mut buffer)).map_err(errors::explain)? {
                input.extend_from_slice(&buffer[..len]);
            }
            Ok(())
        })
    }

    /// Takes the handshake as far as it can go. True if it is over.
    fn shake_hands(&mut self) -> io::Result<bool> {
        let (Some(stream), Some(expected)) = (&mut self.stream, &self.expected) else { return Ok(true) };
        // The authorities in a folder are read when they are needed.
        let _files = StdioGuard::new();
        let is_over = guarded(|| match unless_starved(stream.connect()) {
            Ok(Some(())) => expected.check(stream.ssl()).map(|()| true),
            Ok(None) => Ok(false),
            Err(error) => Err(expected.refusal().unwrap_or_else(|| errors::explain(error))),
        })?;
        if is_over {
            self.expected = None;
        }
        Ok(is_over)
    }

    fn stream(&mut self) -> &mut SslStream<Ciphertext> {
        self.stream.as_mut().expect("the session is not being dropped")
    }
}

impl Drop for TlsSession {
    fn drop(&mut self) {
        // It leaks if the process is exiting.
        let stream = ManuallyDrop::new(self.stream.take());
        let _ = guarded(|| {
            drop(ManuallyDrop::into_inner(stream));
            Ok(())
        });
    }
}

/// `None` if more must be received first.
fn unless_starved<T>(outcome: Result<T, ssl::Error>) -> Result<Option<T>, ssl::Error> {
    match outcome {
        Err(error) if error.code() == ErrorCode::WANT_READ => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Read for Ciphertext {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.received.is_empty() { Err(ErrorKind::WouldBlock.into()) } else { self.received.read(buffer) }
    }
}

impl Write for Ciphertext {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unsent.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! Makes sure that an address behind a TCP proxy still leads to the server that our connection has.
//!
//! A proxy that turns to another master may leave open connections with the old one. Only a new connection shows that.
//! It leaves a marker on the server that it reaches, and the old connection looks for it. A recent marker serves for all
//! clients, so they open about two such connections a second between them.

use super::connection::Connection;
use super::failure::Failure;
use super::greeting::Info;
use super::server::Server;
use crate::backend::redis::keys;
use crate::net::{Endpoint, Flight, Reactor, SingleFlight};
use crate::sys::clock::{self, MILLI, Nanos, SECOND};
use redis::Value;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// For how long after a new connection reached it a server may grant locks. It is half the shortest default grace period.
const TRUST: Nanos = SECOND;
/// A marker's age is this, less the time that it has left.
const MARKER_MS: u64 = 10_000;

pub struct Forwarding {
    connection: Arc<Connection>,
    marker: Vec<u8>,
    trust: Nanos,
    timeout: Nanos,
    reached_at: AtomicU64,
    checking: SingleFlight<()>,
}

impl Forwarding {
    pub fn new(server: &Server, connection: &Arc<Connection>, scope: &[u8]) -> Arc<Self> {
        let address = match &server.endpoint {
            Endpoint::Tcp(address) => address.to_string(),
            Endpoint::Unix(path) => path.display().to_string(),
        };
        Arc::new(Self {
            connection: Arc::clone(connection),
            marker: keys::global(scope, format!("reached:{address}").as_bytes(), None),
            trust: server.dsn.grace.map_or(TRUST, |grace| TRUST.min(grace / 2)),
            timeout: server.dsn.timeout,
            reached_at: AtomicU64::new(connection.opened_at),
            checking: SingleFlight::default(),
        })
    }

    /// Starts a check if one is due. Returns it if a grant must wait for it; it closes the connection if the check fails.
    pub fn check(self: &Arc<Self>, reactor: &Reactor, server: &Arc<Server>) -> Option<Flight<()>> {
        let age = clock::now().saturating_sub(self.reached_at.load(SeqCst));
        if age < self.trust / 2 {
            return None;
        }
        let (this, server) = (Arc::clone(self), Arc::clone(server));
        let check = async move {
            match this.last_reached_at(&server).await {
                Ok(Some(time)) => _ = this.reached_at.fetch_max(time, SeqCst),
                Ok(None) => this.connection.close("its address leads to another server now"),
                // If new connections reach no server, nobody is granted locks on another.
                Err(_) => _ = this.reached_at.fetch_max(clock::now(), SeqCst),
            }
        };
        Some(self.checking.join(reactor, 0, || check)).filter(|_| age >= self.trust)
    }

    /// `None` if a new connection has reached another server.
    async fn last_reached_at(&self, server: &Server) -> Result<Option<Nanos>, Failure> {
        let began = clock::now();
        if let Some(marked_at) = self.marked_at().await?.filter(|&time| time + self.trust / 2 > began) {
            return Ok(Some(marked_at));
        }
        // The server must answer first. Otherwise one that has stalled would take the marker long after it was deposed.
        let ping = redis::cmd("PING");
        let new = match server.connect(Some(&ping)).await {
            // Some server is full. It is ours if ours counts the next connection among those that it has turned away.
            Err(failure) if failure.is_too_many_clients() => {
                let before = self.rejected_connections().await.ok_or(failure)?;
                match server.connect(Some(&ping)).await {
                    Err(failure) if failure.is_too_many_clients() => {
                        return Ok((self.rejected_connections().await.ok_or(failure)? > before).then_some(began));
                    }
                    new => new?,
                }
            }
            new => new?,
        };
        let sent = clock::now();
        new.request(redis::cmd("SET").arg(&self.marker).arg(1).arg("PX").arg(MARKER_MS), self.timeout).await?;
        drop(new);
        // `marked_at` errs towards the past by the time that its request took, which the margin makes up for.
        let asked = clock::now();
        let marked_at = self.marked_at().await?;
        let margin = clock::now() - asked + 2 * MILLI;
        Ok(marked_at.filter(|&time| time + margin >= sent).map(|_| began))
    }

    async fn rejected_connections(&self) -> Option<u64> {
        Info::of(&self.connection.request(redis::cmd("INFO").arg("stats"), self.timeout).await)
            .get("rejected_connections")
    }

    /// The marker was set at this time or a little later.
    async fn marked_at(&self) -> Result<Option<Nanos>, Failure> {
        let sent = clock::now();
        Ok(match self.connection.request(redis::cmd("PTTL").arg(&self.marker), self.timeout).await?.value {
            Value::Int(left @ 0..) => Some(sent.saturating_sub(MARKER_MS.saturating_sub(left as u64) * MILLI)),
            _ => None,
        })
    }
}

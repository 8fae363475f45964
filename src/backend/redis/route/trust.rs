//! The one rule for all routes: an answer counts only if its server was confirmed as the master a moment ago.

use super::address;
use super::router::Router;
use crate::backend::redis::keys;
use crate::backend::redis::timing::TRUST;
use crate::backend::redis::wire::{Connection, Failure, Profile, Reach, Role, Server};
use crate::net::{Flight, SingleFlight};
use crate::sys::clock::{self, FOR_EVER, Nanos};
use futures_util::future::try_join;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// How one connection's server is confirmed, besides saying itself that it has been the master all along.
enum Proof {
    /// Sentinels or the cluster name it.
    Peers,
    /// A new connection to its address reaches it.
    Address,
    /// Its address can't lead anywhere else.
    None,
}

pub struct Trust {
    router: Arc<Router>,
    server: Arc<Server>,
    connection: Arc<Connection>,
    proof: Proof,
    role: Role,
    marker: Vec<u8>,
    /// For how long a confirmation lasts.
    span: Nanos,
    confirmed_at: AtomicU64,
    checking: SingleFlight<Result<(), Failure>>,
}

impl Trust {
    /// On a cluster, `slot` is one that this server has.
    pub fn new(
        router: &Arc<Router>,
        server: &Arc<Server>,
        connection: &Arc<Connection>,
        profile: &Profile,
        slot: Option<u16>,
    ) -> Arc<Self> {
        let proof = match profile.reach {
            _ if router.discovers() => Proof::Peers,
            Reach::Straight if !address::is_host_name(&server.endpoint) => Proof::None,
            _ => Proof::Address,
        };
        // A client that shortens its own grace period needs its masters confirmed sooner.
        let span = match server.dsn.grace {
            // A pool is checked in its own way.
            _ if profile.reach == Reach::Pool => FOR_EVER,
            Some(0) if !router.discovers() => FOR_EVER,
            grace => grace.map_or(TRUST, |grace| TRUST.min(grace / 2)),
        };
        Arc::new(Self {
            router: Arc::clone(router),
            server: Arc::clone(server),
            connection: Arc::clone(connection),
            proof,
            role: Role::of(profile),
            marker: keys::global(&profile.scope, &address::marker_name(&server.endpoint), slot),
            span,
            confirmed_at: AtomicU64::new(if router.discovers() { 0 } else { connection.opened_at }),
            checking: SingleFlight::default(),
        })
    }

    /// Whether the route may have led elsewhere until a moment ago, however long the server has been running.
    pub fn may_have_moved(&self) -> bool {
        matches!(self.proof, Proof::Address)
    }

    pub fn holds_at(&self, time: Nanos) -> bool {
        self.span == FOR_EVER || self.confirmed_at.load(SeqCst) >= time.saturating_sub(self.span).max(1)
    }

    /// Starts a check in the background if one is due, so that an answer seldom has to wait for it.
    pub fn renew(self: &Arc<Self>, now: Nanos) {
        if self.span > 0 && !self.holds_at(now.saturating_add(self.span / 2)) {
            self.check(now.saturating_sub(self.span / 2));
        }
    }

    /// A new connection to an address reaches its master. But one Sentinel or node may name a server too early.
    pub async fn require_agreement(self: &Arc<Self>) -> Result<(), Failure> {
        if matches!(self.proof, Proof::Peers) { self.require(clock::now()).await } else { Ok(()) }
    }

    /// Succeeds if an answer that came at this time counts.
    pub async fn require(self: &Arc<Self>, time: Nanos) -> Result<(), Failure> {
        if self.holds_at(time) { Ok(()) } else { self.check(time.saturating_sub(self.span / 2)).outcome().await }
    }

    /// Joins or starts a check that began at `since` or later.
    fn check(self: &Arc<Self>, since: Nanos) -> Flight<Result<(), Failure>> {
        let this = Arc::clone(self);
        let check = async move {
            let confirmed_at = this.confirm().await.inspect_err(|failure| this.server.after(failure))?;
            this.confirmed_at.fetch_max(confirmed_at, SeqCst);
            Ok(())
        };
        self.checking.join(&self.server.reactor, since, || check)
    }

    /// A confirmation that someone else got lately will do.
    async fn confirm(&self) -> Result<Nanos, Failure> {
        let (Self { server, connection, marker, .. }, began) = (self, clock::now());
        let (role, since) = (self.role.confirm(connection, server.dsn.timeout), began.saturating_sub(self.span / 2));
        match self.proof {
            Proof::Peers => Ok(try_join(role, self.router.confirm((server, connection), marker, since)).await?.1),
            Proof::Address => Ok(try_join(role, address::confirm(server, connection, marker, since)).await?.1),
            Proof::None => role.await.map(|()| began),
        }
    }
}

//! Locks on one Redis, behind Sentinels or in a cluster, or on a majority of independent servers.
//!
//! This file turns each request of the locker into a future. Each module calls only those listed after it.
//!
//! - `ops`: taking, keeping, moving and ending holds.
//! - `client`: the nodes of one back end, and how their answers are counted.
//! - `node`: one DSN, with the epoch of each of its servers.
//! - `route`: which server is the master.
//! - `wire`: connections.
//! - `lease`: what a holder knows of its hold.
//! - `scripts`, `keys`, `value`, `timing`: what all clients must agree on.

mod client;
mod keys;
mod lease;
mod node;
mod ops;
mod route;
mod scripts;
#[cfg(test)]
mod sim;
mod timing;
mod value;
mod wire;

use super::call::{Call, Released, no_thread};
use super::operation::Operation;
use super::traits::{Backend, Batches, Claim, Context, DetachedAction, Detail, Facts, Key, Leases, Notice};
use super::{Grant, Mode, View};
use crate::dsn;
use crate::error::Result;
use crate::net::Driver;
use crate::sys::clock::{self, Nanos, SECOND};
use client::{Algorithm, Client};
use futures_util::FutureExt;
use futures_util::future::join_all;
use lease::{Lease, OwnedKey};
use ops::{acquire, detached, facts, force, hold, inspect, release, renewer, transfer};
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use timing::LEAST_IO_TIME;
use value::Signer;

pub fn open(dsn: &dsn::Redis, context: Rc<Context>) -> Box<dyn Backend> {
    Box::new(RedisBackend { dsns: vec![dsn.clone()], algorithm: Algorithm::Single, context, opened: None })
}

pub fn open_redlock(dsns: &[dsn::Redis], context: Rc<Context>) -> Box<dyn Backend> {
    Box::new(RedisBackend { dsns: dsns.to_vec(), algorithm: Algorithm::RedLock, context, opened: None })
}

struct RedisBackend {
    dsns: Vec<dsn::Redis>,
    algorithm: Algorithm,
    context: Rc<Context>,
    opened: Option<Opened>,
}

/// What exists once the back end has been used.
struct Opened {
    driver: Rc<Driver>,
    client: Arc<Client>,
    signer: Signer,
    /// The `Context::revision` that the signer knows.
    revision: Option<u64>,
}

impl RedisBackend {
    /// Starts an operation, and before the first one the background thread.
    fn start<T>(&mut self, start: impl FnOnce(&mut Opened) -> Result<Operation<T>>) -> Operation<T> {
        self.opened(None).and_then(start).unwrap_or_else(|error| Err(error).into())
    }

    fn opened(&mut self, wanted: Option<Key>) -> Result<&mut Opened> {
        let opened = match &mut self.opened {
            Some(opened) => opened,
            none => none.insert(Opened::new(&self.dsns, self.algorithm, &self.context, wanted)?),
        };
        let revision = self.context.revision.get();
        if opened.revision.replace(revision) != Some(revision) {
            opened.signer.introduce(&self.context.caller.borrow());
        }
        Ok(opened)
    }

    /// An operation on a hold, which a drop cancels.
    fn on_hold<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &mut self,
        grant: Grant,
        work: impl FnOnce(Arc<Client>, Arc<Lease>) -> F,
    ) -> Operation<T> {
        self.start(|opened| Ok(opened.call(work(Arc::clone(&opened.client), opened.client.lease(grant)?))))
    }

    /// An operation that needs no hold.
    fn on_client<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &mut self,
        work: impl FnOnce(Arc<Client>) -> F,
    ) -> Operation<T> {
        self.start(|opened| Ok(opened.call(work(Arc::clone(&opened.client)))))
    }
}

impl Opened {
    /// If it is known which lock is `wanted` first, its servers are greeted before the thread starts, so that the two overlap.
    fn new(dsns: &[dsn::Redis], algorithm: Algorithm, context: &Context, wanted: Option<Key>) -> Result<Self> {
        let mut driver = Driver::new().map_err(no_thread)?;
        let owner = crate::sys::random();
        let observer = context.observer.borrow().clone();
        let client = Arc::new(Client::new(driver.reactor(), dsns, algorithm, owner, observer));
        driver.reactor().spawn(renewer::run(Arc::clone(&client)));
        if let Some(key) = wanted {
            let greetings = client.nodes.iter().map(|node| node.session(key));
            let _ = driver.block_on(pin!(join_all(greetings)), 0);
        }
        driver.start_thread().map_err(no_thread)?;
        Ok(Self { driver: Rc::new(driver), client, signer: Signer::new(owner), revision: None })
    }

    fn call<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Operation<T> {
        Call::new(&self.driver, work).start()
    }

    /// A value for this claim. `LeaseTable::add` gives it its token.
    fn sign(&self, claim: &Claim) -> Vec<u8> {
        let mut value = self.signer.sign(claim.task);
        value::add_weight(&mut value, claim.weight);
        value
    }

    fn new_lease(&self, key: Key, claim: &Claim) -> Arc<Lease> {
        self.client.leases().add(key, claim.mode, self.sign(claim), claim.ttl)
    }

    fn release<T: Released>(&self, leases: Arc<[Arc<Lease>]>) -> Operation<T> {
        let (work, client) = (release::release(&self.client, Arc::clone(&leases)), Arc::clone(&self.client));
        let notify =
            move |at: usize, error| client.notify(Notice::Release { name: leases[at].key().name().to_vec(), error });
        Call::release(&self.driver, work, notify).start()
    }
}

impl Backend for RedisBackend {
    fn acquire(&mut self, key: Key, claim: &Claim) -> Operation<Option<Grant>> {
        match self.opened(Some(key)) {
            Ok(opened) => acquire::start(&opened.driver, &opened.client, opened.new_lease(key, claim), claim),
            Err(error) => Err(error).into(),
        }
    }

    fn release(&mut self, _: Key, grant: Grant) -> Operation<()> {
        self.start(|opened| {
            let leases = Arc::new([opened.client.lease(grant)?]);
            Ok(opened.release(leases))
        })
    }

    fn remaining(&mut self, _: Key, grant: Grant) -> Operation<Nanos> {
        self.on_hold(grant, hold::remaining)
    }

    fn known_remaining(&mut self, _: Key, grant: Grant) -> Result<Nanos> {
        let opened = self.opened(None)?;
        opened.driver.watch_sockets();
        opened.client.lease(grant)?.standing().left(clock::now())
    }

    fn inspect(&mut self, key: Key, detail: Detail) -> Operation<View> {
        let key = OwnedKey::new(key);
        self.on_client(async move |client| Ok(inspect::view(&client, key.get(), detail).await?.0))
    }

    fn awaited(&mut self, owner: u128) -> Operation<Vec<View>> {
        self.on_client(async move |client| inspect::awaited(&client, owner).await)
    }

    fn fence(&mut self, _: Key, grant: Grant) -> Operation<u64> {
        self.on_hold(grant, hold::fence)
    }

    fn list(&mut self, prefix: &[u8]) -> Operation<Vec<View>> {
        let prefix = prefix.to_vec();
        self.on_client(async move |client| inspect::list(&client, &prefix).await)
    }

    fn facts(&mut self, key: Key) -> Operation<Vec<Facts>> {
        let key = OwnedKey::new(key);
        self.on_client(async move |client| Ok(facts::of_nodes(&client, key.get()).await))
    }

    fn leases(&mut self) -> Option<&mut dyn Leases> {
        Some(self)
    }

    fn batches(&mut self) -> Option<&mut dyn Batches> {
        Some(self)
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.opened.as_ref().map(|opened| opened.client.take_notices()).unwrap_or_default()
    }

    fn finish(&mut self) {
        let Some(Opened { driver, client, .. }) = &self.opened else { return };
        // One timeout shows that a connection is dead, and a moment more gets the release through on a new one.
        let end = clock::now() + client.nodes[0].dsn.timeout.min(SECOND) + LEAST_IO_TIME;
        let mut released = pin!(async {
            while client.releasing.load(SeqCst) > 0 {
                client.released.wait().await;
            }
        });
        while driver.block_on(released.as_mut(), end.saturating_sub(clock::now())).is_pending() && clock::now() < end {}
    }
}

impl Leases for RedisBackend {
    fn extend(&mut self, _: Key, grant: Grant, ttl: Nanos) -> Operation<()> {
        self.on_hold(grant, |client, lease| hold::extend(client, lease, ttl))
    }

    fn change_mode(&mut self, _: Key, grant: Grant, claim: &Claim) -> Operation<Option<Grant>> {
        self.start(|opened| {
            let (client, old) = (Arc::clone(&opened.client), opened.client.lease(grant)?);
            Ok(opened.call(transfer::change_mode(client, old, claim.mode, opened.sign(claim))))
        })
    }

    fn detach(&mut self, _: Key, grant: Grant, chosen: Option<u128>, ttl: Nanos) -> Operation<u128> {
        self.start(|opened| {
            let (secret, lease) = (chosen.unwrap_or_else(crate::sys::random), opened.client.lease(grant)?);
            let mut detached = opened.signer.detached(secret);
            value::add_weight(&mut detached, value::weight(&lease.value));
            let detach = transfer::detach(Arc::clone(&opened.client), lease, detached, ttl);
            Ok(opened.call(detach.map(move |detached| detached.map(|()| secret))))
        })
    }

    fn adopt(&mut self, key: Key, secret: u128, claim: &Claim) -> Operation<Option<(Grant, Mode)>> {
        self.start(|opened| {
            let mut detached = opened.signer.detached(secret);
            // A failed adoption puts this value back.
            value::add_weight(&mut detached, claim.weight);
            let (client, values) = (Arc::clone(&opened.client), (detached, opened.sign(claim)));
            Ok(opened.call(transfer::adopt(client, OwnedKey::new(key), values, *claim)))
        })
    }

    fn on_detached(&mut self, key: Key, secret: u128, action: DetachedAction) -> Operation<Option<Nanos>> {
        self.on_client(|client| detached::act(client, OwnedKey::new(key), secret, action))
    }

    fn force(&mut self, key: Key) -> Operation<bool> {
        self.start(|opened| {
            Ok(opened.call(force::force(Arc::clone(&opened.client), OwnedKey::new(key), opened.signer.sign(0))))
        })
    }
}

impl Batches for RedisBackend {
    fn try_acquire_all(&mut self, keys: &[Key], claim: &Claim) -> Operation<Vec<Option<Grant>>> {
        self.start(|opened| {
            let leases = keys.iter().map(|&key| opened.new_lease(key, claim)).collect();
            Ok(opened.call(acquire::try_all(&opened.client, leases, claim)))
        })
    }

    fn release_all(&mut self, holds: &[(Key, Grant)]) -> Operation<Vec<Result<()>>> {
        self.start(|opened| {
            let leases = holds.iter().map(|&(_, grant)| opened.client.lease(grant)).collect::<Result<_>>()?;
            Ok(opened.release(leases))
        })
    }
}

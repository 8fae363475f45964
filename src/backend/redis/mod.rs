//! Locks on one Redis, behind Sentinels or in a cluster, or on a majority of independent servers.
//!
//! This file turns each request of the locker into a future. `single` and `redlock` take locks, `renewal` and `reclaim`
//! keep them, `release` ends them, and all go through `transport`.

mod acquiring;
mod attempt;
mod batch;
mod client;
mod detached;
mod hold;
mod inspect;
mod keys;
mod modes;
mod reclaim;
mod redlock;
mod release;
mod renewal;
mod scripts;
#[cfg(test)]
mod sim;
mod single;
mod transfer;
mod transport;
mod value;

use super::call::{Call, Released, no_thread};
use super::lease::{Lease, State};
use super::operation::Operation;
use super::traits::{Backend, Batches, Claim, Context, DetachedAction, Detail, Key, Leases, Notice};
use super::{Grant, Mode, Party, View};
use crate::dsn;
use crate::error::Result;
use crate::net::Driver;
use crate::sys::clock::{self, Nanos, SECOND};
use acquiring::Acquiring;
use attempt::Attempt;
use client::{Algorithm, Client, LEAST_IO_TIME};
use futures_util::FutureExt;
use futures_util::future::join_all;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use value::Signer;

pub fn open(dsn: &dsn::Redis, context: Rc<Context>) -> Box<dyn Backend> {
    Box::new(Redis { dsns: vec![dsn.clone()], algorithm: Algorithm::Single, context, running: None })
}

pub fn open_redlock(dsns: &[dsn::Redis], context: Rc<Context>) -> Box<dyn Backend> {
    Box::new(Redis { dsns: dsns.to_vec(), algorithm: Algorithm::RedLock, context, running: None })
}

struct Redis {
    dsns: Vec<dsn::Redis>,
    algorithm: Algorithm,
    context: Rc<Context>,
    running: Option<Running>,
}

/// What exists once the back end has been used.
struct Running {
    driver: Rc<Driver>,
    client: Arc<Client>,
    signer: Signer,
    /// The `Context::revision` that the signer knows.
    revision: Option<u64>,
}

impl Redis {
    /// Starts an operation, and before the first one the background thread.
    fn start<T>(&mut self, start: impl FnOnce(&mut Running) -> Result<Operation<T>>) -> Operation<T> {
        self.running(None).and_then(start).unwrap_or_else(|error| Err(error).into())
    }

    fn running(&mut self, wanted: Option<(Key, &Claim)>) -> Result<&mut Running> {
        let running = match &mut self.running {
            Some(running) => running,
            none => none.insert(Running::new(&self.dsns, self.algorithm, &self.context, wanted)?),
        };
        let revision = self.context.revision.get();
        if running.revision.replace(revision) != Some(revision) {
            running.signer.introduce(&self.context.caller.borrow());
        }
        Ok(running)
    }

    /// An operation on a hold, which a drop cancels.
    fn on_hold<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &mut self,
        grant: Grant,
        work: impl FnOnce(Arc<Client>, Arc<Lease>) -> F,
    ) -> Operation<T> {
        self.start(|running| Ok(running.call(work(Arc::clone(&running.client), running.client.lease(grant)?))))
    }

    /// An operation that needs no hold.
    fn on_client<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &mut self,
        work: impl FnOnce(Arc<Client>) -> F,
    ) -> Operation<T> {
        self.start(|running| Ok(running.call(work(Arc::clone(&running.client)))))
    }
}

impl Running {
    /// If it is known which lock is `wanted` first, its servers are greeted before the thread starts, so that the two overlap.
    fn new(
        dsns: &[dsn::Redis],
        algorithm: Algorithm,
        context: &Context,
        wanted: Option<(Key, &Claim)>,
    ) -> Result<Self> {
        let mut driver = Driver::new().map_err(no_thread)?;
        let signer = Signer::new();
        let observer = context.observer.borrow().clone();
        let client = Arc::new(Client::new(driver.reactor(), dsns, algorithm, signer.owner, observer));
        driver.reactor().spawn(renewal::run(Arc::clone(&client)));
        if let Some((key, claim)) = wanted {
            client.environment.latest_ttl.store(claim.ttl, SeqCst);
            let greetings = client.nodes.iter().map(|node| node.open_session(key));
            let _ = driver.block_on(pin!(join_all(greetings)), 0);
        }
        driver.start_thread().map_err(no_thread)?;
        Ok(Self { driver: Rc::new(driver), client, signer, revision: None })
    }

    fn call<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Operation<T> {
        Call::new(&self.driver, work).start()
    }

    fn new_lease(&mut self, key: Key, claim: &Claim) -> Lease {
        self.client.environment.latest_ttl.store(claim.ttl, SeqCst);
        let (serial, mut value) = self.signer.sign(claim.task);
        value::add_weight(&mut value, claim.weight);
        Lease::new(key, claim.mode, (serial, value), State::new(claim.ttl, self.client.nodes.len()))
    }

    /// A new lease is in the table before it is asked for, so that it hears of a force that follows its grant at once.
    fn track(&mut self, key: Key, claim: &Claim) -> Arc<Lease> {
        let lease = Arc::new(self.new_lease(key, claim));
        self.client.leases().insert(&lease);
        lease
    }

    fn release<T: Released>(&self, leases: Arc<[Arc<Lease>]>) -> Operation<T> {
        let (work, client) = (release::release(&self.client, Arc::clone(&leases)), Arc::clone(&self.client));
        let notify =
            move |at: usize, error| client.notify(Notice::Release { name: leases[at].key().name().to_vec(), error });
        Call::release(&self.driver, work, notify).start()
    }
}

impl Backend for Redis {
    fn acquire(&mut self, key: Key, claim: &Claim) -> Operation<Option<Grant>> {
        let running = match self.running(Some((key, claim))) {
            Ok(running) => running,
            Err(error) => return Err(error).into(),
        };
        let lease = running.track(key, claim);
        let party = Party { owner: running.signer.owner, task: claim.task };
        let attempt = Attempt::new(&running.client, Arc::clone(&lease), claim);
        let call = match running.client.algorithm {
            Algorithm::Single => Call::new(&running.driver, single::acquire(attempt)),
            Algorithm::RedLock => Call::new(&running.driver, redlock::acquire(attempt)),
        };
        Operation::Pending(Box::new(Acquiring { call, party, lease }))
    }

    fn release(&mut self, _: Key, grant: Grant) -> Operation<()> {
        self.start(|running| {
            let leases = Arc::new([running.client.lease(grant)?]);
            Ok(running.release(leases))
        })
    }

    fn remaining(&mut self, _: Key, grant: Grant) -> Operation<Nanos> {
        self.on_hold(grant, hold::remaining)
    }

    fn known_remaining(&mut self, _: Key, grant: Grant) -> Result<Nanos> {
        let running = self.running(None)?;
        running.driver.watch_sockets();
        running.client.lease(grant)?.state().left(clock::now())
    }

    fn inspect(&mut self, key: Key, detail: Detail) -> Operation<View> {
        let (identity, prefix_len) = (key.identity.to_vec(), key.prefix_len);
        self.on_client(async move |client| {
            Ok(inspect::view(&client, Key { identity: &identity, prefix_len }, detail).await?.0)
        })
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

    fn leases(&mut self) -> Option<&mut dyn Leases> {
        Some(self)
    }

    fn batches(&mut self) -> Option<&mut dyn Batches> {
        Some(self)
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.running.as_ref().map(|running| running.client.take_notices()).unwrap_or_default()
    }

    fn finish(&mut self) {
        let Some(Running { driver, client, .. }) = &self.running else { return };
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

impl Leases for Redis {
    fn extend(&mut self, _: Key, grant: Grant, ttl: Nanos) -> Operation<()> {
        self.on_hold(grant, |client, lease| hold::extend(client, lease, ttl))
    }

    fn change_mode(&mut self, key: Key, grant: Grant, claim: &Claim) -> Operation<Option<Grant>> {
        self.start(|running| {
            let candidates = (0..modes::TRIES).map(|_| running.new_lease(key, claim)).collect();
            Ok(running.call(modes::change(Arc::clone(&running.client), running.client.lease(grant)?, candidates)))
        })
    }

    fn detach(&mut self, _: Key, grant: Grant, chosen: Option<u128>, ttl: Nanos) -> Operation<u128> {
        self.start(|running| {
            let (secret, lease) = (chosen.unwrap_or_else(crate::sys::random), running.client.lease(grant)?);
            let mut detached = running.signer.detached(secret);
            value::add_weight(&mut detached, value::weight(&lease.value));
            let detach = transfer::detach(Arc::clone(&running.client), lease, detached, ttl);
            Ok(running.call(detach.map(move |detached| detached.map(|()| secret))))
        })
    }

    fn adopt(&mut self, key: Key, secret: u128, claim: &Claim) -> Operation<Option<(Grant, Mode)>> {
        self.start(|running| {
            let tries = if running.client.nodes.len() == 1 { 1 } else { transfer::ADOPT_TRIES };
            let candidates = (0..tries).map(|_| running.new_lease(key, claim)).collect();
            let mut detached = running.signer.detached(secret);
            // A failed adoption puts this value back.
            value::add_weight(&mut detached, claim.weight);
            Ok(running.call(transfer::adopt(Arc::clone(&running.client), candidates, detached, *claim)))
        })
    }

    fn on_detached(&mut self, key: Key, secret: u128, action: DetachedAction) -> Operation<Option<Nanos>> {
        let hold = detached::Hold::new(key, secret);
        self.on_client(|client| detached::act(client, hold, action))
    }

    fn force(&mut self, key: Key) -> Operation<bool> {
        let (identity, prefix_len) = (key.identity.to_vec(), key.prefix_len);
        self.on_client(async move |client| inspect::force(&client, Key { identity: &identity, prefix_len }).await)
    }
}

impl Batches for Redis {
    fn try_acquire_all(&mut self, keys: &[Key], claim: &Claim) -> Operation<Vec<Option<Grant>>> {
        self.start(|running| {
            let leases = keys.iter().map(|&key| running.track(key, claim)).collect();
            Ok(running.call(batch::try_acquire_all(&running.client, leases, claim)))
        })
    }

    fn release_all(&mut self, holds: &[(Key, Grant)]) -> Operation<Vec<Result<()>>> {
        self.start(|running| {
            let leases = holds.iter().map(|&(_, grant)| running.client.lease(grant)).collect::<Result<_>>()?;
            Ok(running.release(leases))
        })
    }
}

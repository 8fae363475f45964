//! Locks on one Redis, or on a quorum of them. Both run the same script and the same code.

mod ballot;
mod call;
mod connection;
mod errors;
mod holding;
mod keys;
mod node;
mod orphans;
mod quorum;
mod renewal;
mod replicas;
mod target;
mod views;
mod waiting;

use super::keeper::Keeper;
use super::{Backend, Caller, Claim, Effort, Grant, Holder, Key, Leases, Ticket, View};
use crate::dsn;
use crate::error::{Error, Result};
use crate::sys::clock::{Nanos, SECOND};
use crate::table::TableOptions;
use call::Call;
use keys::Signer;
use orphans::Orphans;
use quorum::Quorum;
use redis::Value;
use slab::Slab;
use std::sync::Arc;
use waiting::{HURRY, Wait};

pub struct Redis {
    dsns: Vec<dsn::Redis>,
    red_lock: bool,
    caller: Caller,
    connected: Option<Connected>,
    waits: Slab<(bool, Option<Wait>)>,
    /// What the sets of announced waits start with: nothing, so that cycles may span prefixes, unless an ACL forbids it.
    scope: Vec<u8>,
}

/// What exists once the back end has been used.
struct Connected {
    keeper: Keeper,
    quorum: Quorum,
    signer: Signer,
    leases: renewal::Leases,
    orphans: Arc<Orphans>,
    /// Until then, RedLock's nodes needn't update their memory.
    plain_until: Nanos,
}

impl Drop for Connected {
    fn drop(&mut self) {
        if !self.orphans.is_empty() {
            self.orphans.release_all(&self.quorum);
        }
    }
}

impl Connected {
    fn plain(&self, command: &mut redis::Cmd, patience: Nanos) -> Result<Value> {
        Ok(self.quorum.run(self.quorum.nodes[0].call(&Call::plain(command), patience))?.value)
    }
}

impl Redis {
    pub fn new(dsns: &[dsn::Redis], red_lock: bool) -> Self {
        Self {
            dsns: dsns.to_vec(),
            red_lock,
            caller: Caller::default(),
            connected: None,
            waits: Slab::new(),
            scope: Vec::new(),
        }
    }

    fn connected(&mut self) -> Result<&mut Connected> {
        Ok(match &mut self.connected {
            Some(connected) => connected,
            none => {
                let (quorum, mut signer) = (Quorum::new(&self.dsns, self.red_lock)?, Signer::new());
                signer.introduce(&self.caller);
                let (leases, orphans) = (renewal::Leases::default(), Arc::default());
                let chore = renewal::chore(Arc::clone(&leases), Arc::clone(&orphans), self.dsns.clone(), self.red_lock);
                none.insert(Connected {
                    keeper: Keeper::start(chore)?,
                    quorum,
                    signer,
                    leases,
                    orphans,
                    plain_until: 0,
                })
            }
        })
    }

    fn end_wait(&mut self, ticket: Ticket) -> Option<Wait> {
        let wait = self.waits.remove(ticket.0 as usize).1?;
        if let Some(((set, member), connected)) = wait.announced.as_ref().zip(self.connected.as_ref()) {
            let _ = connected.plain(redis::cmd("SREM").arg(set).arg(member), HURRY);
        }
        Some(wait)
    }
}

impl Backend for Redis {
    fn attempt(&mut self, key: &Key, claim: &Claim, effort: Effort) -> Result<Option<Grant>> {
        self.connected()?.attempt(key, claim, effort)
    }

    fn enqueue(&mut self, _: &Key, _: &Claim, blocking: bool) -> Ticket {
        Ticket(self.waits.insert((blocking, None)) as u64)
    }

    fn wait(&mut self, key: &Key, claim: &Claim, ticket: Ticket, block: Nanos) -> Result<Option<Grant>> {
        self.connected()?;
        let Some(connected) = &mut self.connected else { return Ok(None) };
        let (blocking, wait) = &mut self.waits[ticket.0 as usize];
        let wait = wait.get_or_insert_with(|| Wait::new(connected.signer.next_serial(), Some(*blocking)));
        Ok(connected.wait(key, claim, wait, block)?.inspect(|_| drop(self.end_wait(ticket))))
    }

    fn leave(&mut self, _: &Key, ticket: Ticket) {
        if let Some(((target, _), connected)) =
            self.end_wait(ticket).and_then(|wait| wait.polled).zip(self.connected.as_mut())
        {
            connected.undo(target, SECOND);
        }
    }

    fn tick(&self) -> Nanos {
        waiting::POLL
    }

    fn release(&mut self, key: &Key, grant: Grant) -> Result<bool> {
        self.connected()?.release(key, grant)
    }

    fn abandon(&mut self, _: &Key, grant: Grant) -> Result<bool> {
        self.connected()?.abandon(grant)
    }

    fn remaining(&mut self, _: &Key, grant: Grant) -> Result<Option<Nanos>> {
        self.connected()?.remaining(grant)
    }

    fn view(&mut self, key: &Key, patience: Nanos) -> Result<View> {
        let quorum = &self.connected()?.quorum;
        Ok(quorum.run(views::view(quorum, "view", &key.identity, patience))?.0)
    }

    fn holders(&mut self, key: &Key, patience: Nanos) -> Result<Vec<Holder>> {
        let quorum = &self.connected()?.quorum;
        Ok(quorum.run(views::view(quorum, "holders", &key.identity, patience))?.0.holders)
    }

    fn announce(&mut self, key: &Key, ticket: Ticket) -> Option<(u128, Ticket)> {
        const ADD: &str = "redis.call('SADD', KEYS[1], ARGV[1]) return redis.call('PEXPIRE', KEYS[1], 3000)";
        let (connected, wait) = (self.connected.as_ref()?, self.waits[ticket.0 as usize].1.as_mut()?);
        let (owner, member) = (connected.signer.owner, [&ticket.0.to_le_bytes(), &key.identity[..]].concat());
        let add = |scope: &[u8]| {
            let set = keys::waits(scope, owner);
            connected.plain(redis::cmd("EVAL").arg(ADD).arg(1).arg(&set).arg(&member), 4 * HURRY).map(|_| set)
        };
        let set = add(&self.scope).or_else(|error| match *error {
            Error::Unusable(_) => add(key.prefix()).inspect(|_| self.scope = key.prefix().to_vec()),
            _ => Err(error),
        });
        wait.announced = Some((set.ok()?, member));
        Some((owner, Ticket(wait.serial)))
    }

    fn awaited(&mut self, owner: u128, patience: Nanos) -> Result<Vec<View>> {
        let set = keys::waits(&self.scope, owner);
        let connected = self.connected()?;
        let members: Vec<Vec<u8>> =
            connection::parse(connected.plain(redis::cmd("SMEMBERS").arg(set), patience)?).unwrap_or_default();
        let identities: std::collections::BTreeSet<_> =
            members.iter().filter_map(|member| member.get(size_of::<u64>()..)).collect();
        let quorum = &connected.quorum;
        identities
            .into_iter()
            .map(|identity| Ok(quorum.run(views::view(quorum, "view", identity, patience))?.0))
            .collect()
    }

    fn leases(&mut self) -> Option<&mut dyn Leases> {
        Some(self)
    }

    fn introduce(&mut self, caller: &Caller, _: &TableOptions) {
        self.caller.clone_from(caller);
        self.connected.iter_mut().for_each(|connected| connected.signer.introduce(caller));
    }
}

impl Leases for Redis {
    fn extend(&mut self, _: &Key, grant: Grant, ttl: Nanos) -> Result<bool> {
        self.connected()?.extend(grant, ttl)
    }

    fn fence(&mut self, _: &Key, grant: Grant) -> Result<Option<u64>> {
        self.connected()?.fence(grant)
    }

    fn detach(&mut self, key: &Key, grant: Grant, ttl: Nanos) -> Result<Option<u128>> {
        self.connected()?.detach(key, grant, ttl)
    }

    fn adopt(&mut self, key: &Key, secret: u128, claim: &Claim) -> Result<Option<(Grant, bool)>> {
        self.connected()?.adopt(key, secret, claim)
    }

    fn list(&mut self, prefix: &[u8]) -> Result<Vec<View>> {
        let quorum = &self.connected()?.quorum;
        quorum.run(views::list(quorum, prefix))
    }

    fn force(&mut self, key: &Key) -> Result<bool> {
        self.connected()?.force(key)
    }
}

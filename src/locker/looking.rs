//! Looking at anyone's locks, and breaking them.

use super::{Host, Locker};
use crate::backend::{Feature, View};
use crate::error::{Result, Who};
use crate::sys::clock::{self, FOR_EVER};

pub struct Lock {
    pub name: Vec<u8>,
    pub shared: bool,
    pub holders: Vec<Who>,
    pub waiters: Vec<Who>,
}

impl Lock {
    fn of(mut view: View, prefix_len: usize) -> Self {
        Self {
            name: view.identity.split_off(prefix_len),
            shared: view.shared,
            holders: view.holders.into_iter().map(|holder| holder.who).collect(),
            waiters: view.waiters.into_iter().map(|waiter| waiter.who).collect(),
        }
    }
}

impl Locker {
    /// `None` if the name is free.
    pub fn inspect(&self, host: &impl Host, name: &[u8]) -> Result<Option<Lock>> {
        let state = &mut *self.session.state();
        let name = self.intern(state, host, name, clock::coarse())?;
        let (backend, key) = state.backend(name);
        Ok(Some(Lock::of(backend.view(key, FOR_EVER)?, key.prefix_len)).filter(|lock| !lock.holders.is_empty()))
    }

    pub fn locks(&self, host: &impl Host) -> Result<Vec<Lock>> {
        self.kind.require(Feature::Leases, "locks()")?;
        let state = &mut *self.session.state();
        state.prepare(host, clock::coarse());
        let space = &state.spaces.all[self.space as usize];
        let leases = state.spaces.links[space.link as usize].backend.leases().expect("the back end's kind has leases");
        let mut locks: Vec<_> =
            leases.list(&space.prefix)?.into_iter().map(|view| Lock::of(view, space.prefix.len())).collect();
        locks.retain(|lock| !lock.name.is_empty());
        locks.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(locks)
    }

    pub fn force_release(&self, host: &impl Host, name: &[u8]) -> Result<bool> {
        self.kind.require(Feature::Leases, "forceRelease()")?;
        let state = &mut *self.session.state();
        let name = self.intern(state, host, name, clock::coarse())?;
        let (leases, key) = state.leases(name);
        leases.force(key)
    }
}

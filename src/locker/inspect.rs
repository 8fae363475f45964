//! Shows anyone's locks, and breaks them.

use super::host::Host;
use super::object::Locker;
use super::wait::Awaiter;
use crate::backend::operation::Operation;
use crate::backend::traits::{Detail, Facts};
use crate::backend::{Feature, View};
use crate::error::{Result, Who};

pub struct LockInfo {
    pub name: Vec<u8>,
    pub shared: bool,
    pub holders: Vec<Who>,
    pub waiters: Vec<Who>,
}

pub struct Inspector<'a, H> {
    locker: &'a Locker,
    host: &'a H,
}

impl<'a, H: Host> Inspector<'a, H> {
    pub fn new(locker: &'a Locker, host: &'a H) -> Self {
        locker.thread.notice_fork().enter_request(host);
        Self { locker, host }
    }

    /// `None` if the name is free.
    pub fn inspect(&self, name: &[u8]) -> Result<Option<LockInfo>> {
        let identity = self.locker.identity(name)?;
        let key = self.locker.namespace.key(&identity);
        let operation = self.locker.handle().backend().inspect(key, Detail::HoldersAndWaiters);
        Ok(Some(self.lock(self.run(name, operation)?)).filter(|lock| !lock.holders.is_empty()))
    }

    pub fn locks(&self) -> Result<Vec<LockInfo>> {
        self.locker.kind().require(Feature::Listing, "locks()")?;
        let operation = self.locker.handle().backend().list(&self.locker.namespace.prefix);
        let mut locks: Vec<_> = self.run(b"", operation)?.into_iter().map(|view| self.lock(view)).collect();
        locks.retain(|lock| !lock.name.is_empty());
        locks.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(locks)
    }

    pub fn force_release(&self, name: &[u8]) -> Result<bool> {
        self.locker.kind().require(Feature::Leases, "forceRelease()")?;
        let identity = self.locker.identity(name)?;
        self.run(name, self.locker.handle().with_leases(|leases| leases.force(self.locker.namespace.key(&identity))))
    }

    pub fn facts(&self) -> Result<Vec<Facts>> {
        let identity = self.locker.identity(b"slock:doctor")?;
        let operation = self.locker.handle().backend().facts(self.locker.namespace.key(&identity));
        self.run(b"", operation)
    }

    fn run<T: 'static>(&self, name: &[u8], operation: Operation<T>) -> Result<T> {
        Awaiter::run(self.locker.thread, self.host, (self.locker.handle(), name), operation)
    }

    fn lock(&self, view: View) -> LockInfo {
        LockInfo {
            name: view.identity.get(self.locker.namespace.prefix.len()..).unwrap_or_default().to_vec(),
            shared: view.shared,
            holders: view.holders.into_iter().map(|holder| holder.who).collect(),
            waiters: view.waiters.into_iter().map(|waiter| waiter.who).collect(),
        }
    }
}

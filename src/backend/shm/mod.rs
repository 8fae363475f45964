//! Locks in a shared-memory table: keeps this thread attached to the right table, and paces its waits.

mod attachment;
#[cfg(test)]
mod crash_tests;
mod protocol;

use super::{Backend, Caller, Claim, Effort, Grant, Holder, Key, Leases, Ticket, View};
use crate::error::{Error, Result, fail};
use crate::sys::clock::{self, MICRO, MILLI, Nanos};
use crate::table::{Presence, TableOptions};
use crate::text::printable;
use attachment::{Linux, attach};
use protocol::{Hold, Machine, Outcome, Place, Probe, TICK, Table, Taker};
use slab::Slab;
use std::path::{Path, PathBuf};

/// How often a busy thread checks that the path still leads to its table.
const RECHECK: Nanos = 100 * MILLI;
/// Rounds of spinning, each twice as long as the last, before a waiter sleeps.
const SPINS: u32 = 7;

pub struct Shm {
    attached: Option<Attached>,
    /// The coarse clock until which `attached` is taken on trust.
    trusted_until: Nanos,
    holds: usize,
    waits: Slab<Wait>,
    caller: Caller,
    path: PathBuf,
    options: TableOptions,
}

struct Attached {
    table: Table<Linux>,
    presence: Presence,
    pid: u32,
    host: Vec<u8>,
}

struct Wait {
    place: Option<Place>,
    blocking: bool,
    /// When it first found the lock busy, and when it last probed.
    times: Option<(Nanos, Nanos)>,
}

impl From<Grant> for Hold {
    #[inline(always)]
    fn from(grant: Grant) -> Self {
        Self { index: grant.place(), word: grant.id, recovered: false }
    }
}

impl Shm {
    pub fn new(path: &Path) -> Self {
        Self {
            attached: None,
            trusted_until: 0,
            holds: 0,
            waits: Slab::new(),
            caller: Caller::default(),
            path: path.to_owned(),
            options: TableOptions::default(),
        }
    }

    /// The table that our holds are in, unless it has been written over.
    #[inline(always)]
    fn table(&self) -> Option<&Table<Linux>> {
        self.attached.as_ref().map(|attached| &attached.table).filter(|table| table.machine.file.intact())
    }

    /// Whether anything of ours is in the table.
    fn in_use(&self) -> bool {
        self.holds > 0 || self.waits.iter().any(|(_, wait)| wait.place.is_some())
    }

    /// Makes sure that `table` is the one that everyone else uses.
    fn check(&mut self, at: Nanos) -> Result<()> {
        if at < self.trusted_until && self.table().is_some() {
            return Ok(());
        }
        // A thread with holds stays with its table, even a deleted one: its presence keeps any other from serving.
        if !self.in_use() && self.attached.as_ref().is_some_and(|attached| !attached.table.machine.file.current()) {
            self.attached = None;
        }
        self.trusted_until = 0;
        let attached = match &mut self.attached {
            Some(attached) => attached,
            none => {
                let table = attach(&self.path, &self.options)?;
                let presence = Presence::new(&table.machine.file)?;
                none.insert(Attached { table, presence, pid: std::process::id(), host: crate::sys::host_name() })
            }
        };
        attached.presence.enter(&attached.table.machine.file)?;
        attached.table.introduce(attached.pid, &attached.host, &self.caller);
        self.trusted_until = at + RECHECK;
        Ok(())
    }

    fn checked(&mut self, at: Nanos) -> Result<(&Table<Linux>, &[u8])> {
        self.check(at)?;
        Ok((self.table().ok_or_else(|| self.damaged())?, &self.caller.trace))
    }

    fn current(&mut self) -> Result<&Table<Linux>> {
        Ok(self.checked(clock::coarse())?.0)
    }

    #[cold]
    fn damaged(&self) -> Box<Error> {
        fail!(
            Down,
            "The lock table {} was truncated or written over, and its locks are lost. Locking resumes once their \
             holders have released them.",
            printable(self.path.as_os_str().as_encoded_bytes())
        )
    }

    #[inline(always)]
    fn granted(&mut self, hold: Hold) -> Grant {
        self.holds += 1;
        Grant::new(hold.word, hold.index, hold.recovered)
    }

    fn conclude(&mut self, outcome: Outcome) -> Result<Option<Grant>> {
        match outcome {
            // A table that was cut short meanwhile reads as private zeros, where any lock is free.
            _ if self.table().is_none() => Err(self.damaged()),
            Outcome::Taken(hold) => Ok(Some(self.granted(hold))),
            Outcome::Busy => Ok(None),
            Outcome::Full => Err(fail!(
                Unusable,
                "The lock table {} is full. Hold fewer locks at once, or raise slock.shm_size and delete the table \
                 while no lock is held.",
                printable(self.path.as_os_str().as_encoded_bytes())
            )),
        }
    }

    #[inline(never)]
    fn attempt_slowly(&mut self, key: &Key, claim: &Claim, effort: Effort) -> Result<Option<Grant>> {
        let (table, trace) = self.checked(claim.at)?;
        let probe = if effort == Effort::Full { Probe::Yes } else { Probe::No };
        let outcome = table.acquire(key, &Taker { claim, trace }, None, probe);
        self.conclude(outcome)
    }
}

/// Most holds are short, and end sooner than a sleep could begin.
fn spin(table: &Table<Linux>, key: &Key, taker: &Taker) -> Outcome {
    for round in 0..SPINS {
        (0..2 << round).for_each(|_| std::hint::spin_loop());
        if !table.worth_spinning(key) {
            break;
        }
        match table.acquire(key, taker, None, Probe::No) {
            Outcome::Busy => {}
            outcome => return outcome,
        }
    }
    Outcome::Busy
}

impl Backend for Shm {
    #[inline]
    fn attempt(&mut self, key: &Key, claim: &Claim, effort: Effort) -> Result<Option<Grant>> {
        if claim.at < self.trusted_until
            && let Some(attached) = &self.attached
            && let Some(hold) = attached.table.acquire_known(key, &Taker { claim, trace: &self.caller.trace })
        {
            return if attached.table.machine.file.intact() {
                Ok(Some(self.granted(hold)))
            } else {
                Err(self.damaged())
            };
        }
        self.attempt_slowly(key, claim, effort)
    }

    fn enqueue(&mut self, _: &Key, _: &Claim, blocking: bool) -> Ticket {
        Ticket(self.waits.insert(Wait { place: None, blocking, times: None }) as u64)
    }

    fn wait(&mut self, key: &Key, claim: &Claim, ticket: Ticket, block: Nanos) -> Result<Option<Grant>> {
        let slot = ticket.0 as usize;
        if self.table().is_none() {
            self.waits[slot].place = None;
        }
        self.check(claim.at)?;
        let Some(Attached { table, .. }) = &self.attached else { return Err(self.damaged()) };
        let (wait, taker) = (&mut self.waits[slot], Taker { claim, trace: &self.caller.trace });
        let mut outcome = if wait.times.is_none() && block > 0 { spin(table, key, &taker) } else { Outcome::Busy };
        if matches!(outcome, Outcome::Busy) {
            let now = table.machine.now();
            // The first probe comes early, for a holder that died long ago.
            let (since, probed) = wait.times.get_or_insert((now, now.saturating_sub(TICK - MILLI)));
            let probe = if now >= *probed + TICK { Probe::Yes } else { Probe::No };
            if probe == Probe::Yes {
                *probed = now;
            }
            let block = block.min(*probed + TICK - now);
            wait.place = wait.place.take().or_else(|| table.enqueue(key, claim, wait.blocking, *since));
            outcome = match &wait.place {
                Some(place) => table.wait(key, &taker, place, probe, block),
                None => {
                    crate::sys::nap(block.min(MILLI));
                    table.acquire(key, &taker, None, probe)
                }
            };
        }
        if matches!(outcome, Outcome::Taken(_)) {
            wait.place = None;
        }
        Ok(self.conclude(outcome)?.inspect(|_| _ = self.waits.remove(slot)))
    }

    fn leave(&mut self, key: &Key, ticket: Ticket) {
        if let (Some(place), Some(table)) = (self.waits.remove(ticket.0 as usize).place, self.table()) {
            table.leave(key, &place);
        }
    }

    fn tick(&self) -> Nanos {
        TICK
    }

    #[inline]
    fn release(&mut self, _: &Key, grant: Grant) -> Result<bool> {
        self.holds -= 1;
        Ok(self.table().is_some_and(|table| table.release(grant.into())))
    }

    fn remaining(&mut self, _: &Key, grant: Grant) -> Result<Option<Nanos>> {
        Ok(self.table().and_then(|table| table.remaining(grant.into())))
    }

    fn view(&mut self, key: &Key, _: Nanos) -> Result<View> {
        Ok(self.current()?.view(key))
    }

    fn holders(&mut self, key: &Key, _: Nanos) -> Result<Vec<Holder>> {
        Ok(self.current()?.holders(key))
    }

    fn announce(&mut self, _: &Key, ticket: Ticket) -> Option<(u128, Ticket)> {
        Some((self.table()?.me.into(), Ticket(self.waits[ticket.0 as usize].place.as_ref()?.record.into())))
    }

    fn awaited(&mut self, owner: u128, _: Nanos) -> Result<Vec<View>> {
        Ok(self.current()?.awaited(owner as u16))
    }

    fn leases(&mut self) -> Option<&mut dyn Leases> {
        Some(self)
    }

    fn introduce(&mut self, caller: &Caller, options: &TableOptions) {
        self.caller.script.clone_from(&caller.script);
        self.caller.trace.clone_from(&caller.trace);
        self.options.size = options.size;
        self.options.group.clone_from(&options.group);
        if let Some(attached) = self.attached.as_ref().filter(|_| self.trusted_until > 0) {
            attached.table.introduce(attached.pid, &attached.host, caller);
        }
    }

    fn end_request(&mut self) {
        self.trusted_until = 0;
        if let Some(attached) = &mut self.attached {
            attached.presence.leave();
        }
    }
}

impl Leases for Shm {
    fn extend(&mut self, _: &Key, grant: Grant, ttl: Nanos) -> Result<bool> {
        Ok(self.table().is_some_and(|table| table.extend(grant.into(), ttl)))
    }

    fn fence(&mut self, _: &Key, grant: Grant) -> Result<Option<u64>> {
        Ok(self.table().and_then(|table| table.fence(grant.into(), clock::wall() / MICRO)))
    }

    fn detach(&mut self, _: &Key, grant: Grant, ttl: Nanos) -> Result<Option<u128>> {
        let secret = self.table().and_then(|table| table.detach(grant.into(), ttl));
        self.holds -= usize::from(secret.is_some());
        Ok(secret)
    }

    fn adopt(&mut self, key: &Key, secret: u128, claim: &Claim) -> Result<Option<(Grant, bool)>> {
        let (table, trace) = self.checked(claim.at)?;
        Ok(table.adopt(key, secret, &Taker { claim, trace }).map(|(hold, shared)| (self.granted(hold), shared)))
    }

    fn list(&mut self, prefix: &[u8]) -> Result<Vec<View>> {
        Ok(self.current()?.list(prefix))
    }

    fn force(&mut self, key: &Key) -> Result<bool> {
        Ok(self.current()?.force(key))
    }
}

impl Drop for Shm {
    fn drop(&mut self) {
        if let Some(table) = self.table().filter(|_| !self.in_use()) {
            table.move_out();
        }
    }
}

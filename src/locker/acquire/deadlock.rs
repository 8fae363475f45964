//! Finds a deadlock between processes, from "who holds this" and "what does that owner wait for".
//!
//! A waiter considers only waits that began no later than its own, so of a cycle's members only the youngest sees it.
//! The views are read one after another, so a cycle counts only if a second reading finds the very same waits stuck:
//! each of them then lasted from one reading to the other, and its party could not have released anything.

use crate::backend::operation::Operation;
use crate::backend::traits::{Detail, Key};
use crate::backend::{Mode, Party, Ticket, View, Waiter};
use crate::error::{Error, Result};
use crate::locker::host::Host;
use crate::locker::thread::namespace::Handle;
use crate::locker::wait::{Awaiter, Deadline};
use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

/// Names one wait, and orders all waits.
type WaitId = (u64, Party, Ticket);

fn id(waiter: &Waiter) -> WaitId {
    (waiter.since, waiter.party, waiter.ticket)
}

/// One search for a cycle. A back end that doesn't answer by the deadline shows none.
pub struct Detector<'a, 'w, H> {
    handle: &'a Handle,
    awaiter: &'a mut Awaiter<'w, H>,
    deadline: Deadline,
    interruption: Option<Box<Error>>,
}

impl<'a, 'w, H: Host> Detector<'a, 'w, H> {
    pub fn new(handle: &'a Handle, awaiter: &'a mut Awaiter<'w, H>, deadline: Deadline) -> Self {
        Self { handle, awaiter, deadline, interruption: None }
    }

    /// Fails with `Error::Deadlock` if this wait is on a cycle.
    pub fn check(mut self, key: Key, wait: (Party, Ticket)) -> Result<()> {
        let Some(identities) = self.find(key, wait) else { return self.interruption.map_or(Ok(()), Err) };
        let name = |identity: Vec<u8>| identity.strip_prefix(key.prefix()).map(<[u8]>::to_vec).unwrap_or(identity);
        Err(Box::new(Error::Deadlock { cycle: identities.into_iter().map(name).collect() }))
    }

    /// The identities on a cycle through this wait, starting with its own.
    fn find(&mut self, key: Key, (party, ticket): (Party, Ticket)) -> Option<Vec<Vec<u8>>> {
        // Mostly the holders are running, and then the queue needn't be read.
        let holders = self.inspect(key, Detail::Holders)?.holders;
        let owners: BTreeSet<_> = holders.iter().filter_map(|holder| Some(holder.party?.owner)).collect();
        let mut awaited = owners.into_iter().map_while(|owner| self.awaited(owner));
        awaited.find(|locks| !locks.is_empty())?;
        let mut read = || {
            let start = self.inspect(key, Detail::HoldersAndWaiters)?;
            let is_mine = |waiter: &&Waiter| waiter.party.owner == party.owner && waiter.ticket == ticket;
            let me = id(start.waiters.iter().find(is_mine)?);
            let views = gather(start, me, |owner| self.awaited(owner))?;
            Some((cycle(&views, me)?, stuck(&views).into_keys().collect::<Vec<_>>()))
        };
        let first = read()?;
        (read()? == first).then_some(first.0)
    }

    fn inspect(&mut self, key: Key, detail: Detail) -> Option<View> {
        let operation = self.handle.backend().inspect(key, detail);
        self.finish(operation)
    }

    fn awaited(&mut self, owner: u128) -> Option<Vec<View>> {
        let operation = self.handle.backend().awaited(owner);
        self.finish(operation)
    }

    fn finish<T: 'static>(&mut self, operation: Operation<T>) -> Option<T> {
        let outcome = self.awaiter.finish_by(operation, self.deadline)?;
        outcome.map_err(|error| self.interruption = Some(error).filter(|error| error.is_interruption())).ok()
    }
}

/// The locks that the wait `me` depends on, with only the waits up to it.
fn gather(start: View, me: WaitId, mut awaited: impl FnMut(u128) -> Option<Vec<View>>) -> Option<Vec<View>> {
    let (mut views, mut found) = (Vec::new(), vec![start]);
    let (mut seen_locks, mut seen_owners) = (HashSet::new(), HashSet::new());
    while let Some(mut view) = found.pop() {
        // A waiter that shows as a holder too has just been served, unless it waits to be promoted.
        let holders: HashSet<_> = view.holders.iter().filter_map(|holder| holder.party).collect();
        let mut waiters = std::mem::take(&mut view.waiters);
        waiters.retain(|waiter| id(waiter) <= me && (!holders.contains(&waiter.party) || is_promoting(&view, waiter)));
        view.waiters = waiters;
        if !view.waiters.is_empty() && seen_locks.insert(view.identity.clone()) {
            for owner in holders.iter().map(|party| party.owner).collect::<BTreeSet<_>>() {
                if seen_owners.insert(owner) {
                    found.extend(awaited(owner)?);
                }
            }
            views.push(view);
        }
    }
    Some(views)
}

/// Whether a wait keeps a holder from running.
fn stalls(waiter: &Waiter, holder: Party) -> bool {
    waiter.party == holder || (waiter.blocking && waiter.party.owner == holder.owner)
}

/// Whether the waiter is one of the lock's readers. It then waits only for the other readers, not for the queue.
fn is_promoting(view: &View, waiter: &Waiter) -> bool {
    let mut parties = view.holders.iter().filter_map(|holder| holder.party);
    view.shared && waiter.mode == Mode::Exclusive && parties.any(|holder| stalls(waiter, holder))
}

/// The waits that only each other could end, with their locks: start from all, and drop those that can end.
fn stuck(views: &[View]) -> BTreeMap<WaitId, (&View, &Waiter)> {
    let mut stuck: BTreeMap<_, _> =
        views.iter().flat_map(|view| view.waiters.iter().map(move |waiter| (id(waiter), (view, waiter)))).collect();
    loop {
        let before = stuck.len();
        let parties: HashSet<_> = stuck.values().map(|(_, waiter)| waiter.party).collect();
        let owners: HashSet<_> =
            stuck.values().filter(|(_, waiter)| waiter.blocking).map(|(_, waiter)| waiter.party.owner).collect();
        for view in views {
            let stalled = view
                .holders
                .iter()
                .filter_map(|holder| holder.party)
                .filter(|party| parties.contains(party) || owners.contains(&party.owner))
                .count();
            // Whether a stuck waiter further ahead keeps out all behind it.
            let mut barred = false;
            for waiter in &view.waiters {
                let promoting = is_promoting(view, waiter);
                // How many stalled holders keep this waiter out. A promoting waiter is one of them itself.
                let enough = match waiter.mode {
                    _ if promoting => 2,
                    Mode::Shared(limit) if view.shared => limit as usize,
                    _ => 1,
                };
                if stalled >= enough || (barred && !promoting) {
                    barred |= waiter.mode.bars_readers() && stuck.contains_key(&id(waiter));
                } else {
                    stuck.remove(&id(waiter));
                }
            }
        }
        if stuck.len() == before {
            return stuck;
        }
    }
}

/// The locks on a shortest way from `me` back to `me` through stuck waits.
fn cycle(views: &[View], me: WaitId) -> Option<Vec<Vec<u8>>> {
    let stuck = stuck(views);
    let mut came_from = BTreeMap::new();
    let mut frontier = VecDeque::from([me]);
    while !came_from.contains_key(&me) {
        let at = frontier.pop_front()?;
        let &(view, waiter) = stuck.get(&at)?;
        let only_queued = view.shared && waiter.mode == Mode::READ;
        for (&next, &(other_view, other)) in &stuck {
            let ahead = other_view.identity == view.identity
                && next < at
                && other.mode.bars_readers()
                && waiter.mode.is_shared();
            let is_own_hold = next == at && is_promoting(view, waiter);
            let holds = !only_queued
                && !is_own_hold
                && view.holders.iter().filter_map(|holder| holder.party).any(|holder| stalls(other, holder));
            if (ahead || holds) && !came_from.contains_key(&next) {
                came_from.insert(next, at);
                frontier.push_back(next);
            }
        }
    }
    let mut way = vec![came_from[&me]];
    while let Some(&last) = way.last().filter(|&&last| last != me) {
        way.push(came_from[&last]);
    }
    let mut identities: Vec<_> = way.iter().rev().map(|wait| stuck[wait].0.identity.clone()).collect();
    identities.dedup();
    Some(identities)
}

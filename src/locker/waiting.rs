//! Waiting for a lock: until when, how, and when it is hopeless.

use super::session::State;
use super::{Host, Locker, cycles};
use crate::backend::{Claim, Effort, Feature, Ticket};
use crate::error::{Error, Result};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND};

/// Even a wait that is nearly over allows this much for one network step.
const LEAST_PATIENCE: Nanos = 250 * MILLI;
/// The most by which the coarse clock can overstate a time.
const COARSE_STEP: Nanos = 10 * MILLI;
const RETRY: Nanos = 20 * MILLI;

pub struct Wait {
    name: u32,
    ticket: Ticket,
    /// How many of this thread's waits for the name began earlier and are still going.
    ahead: u32,
}

pub struct Deadline {
    end: Nanos,
    timeout: Nanos,
}

impl Deadline {
    /// `began` is the coarse clock, which is all that the hot path reads. The deadline is never early.
    pub fn after(timeout: Nanos, began: Nanos) -> Self {
        let spent = clock::coarse().saturating_sub(began + COARSE_STEP);
        Self { end: clock::now().saturating_add(timeout.saturating_sub(spent)), timeout }
    }

    /// A single try gets all the time that the back end allows: zero wraps round to `FOR_EVER`.
    #[inline(always)]
    pub fn patience_for(timeout: Nanos) -> Nanos {
        timeout.wrapping_sub(1).max(LEAST_PATIENCE)
    }

    pub fn patience(&self) -> Nanos {
        Self::patience_for(self.left(clock::now()).max(self.timeout.min(1)))
    }

    fn left(&self, now: Nanos) -> Nanos {
        self.end.saturating_sub(now)
    }
}

/// How a wait goes on after one step.
enum Next {
    Done,
    Go,
    Sleep(Nanos),
}

/// One call's wait.
struct Waiting<'a> {
    locker: &'a Locker,
    name: u32,
    id: usize,
    claim: Claim,
    deadline: &'a Deadline,
    began: Nanos,
    yields: bool,
    /// Why the last step got no answer.
    trouble: Option<Box<Error>>,
    look_for_cycle_at: Nanos,
}

impl Locker {
    /// Goes on from a first try that found the name busy, or that failed with `trouble`.
    #[inline(never)]
    pub(super) fn wait(
        &self,
        host: &impl Host,
        name: &[u8],
        claim: Claim,
        deadline: &Deadline,
        trouble: Option<Box<Error>>,
    ) -> Result<()> {
        let trouble = match trouble {
            Some(error) if !matches!(*error, Error::Down(_)) => return Err(error),
            passing => passing,
        };
        let mut state = self.session.state();
        let (epoch, began, yields) = (state.epoch, clock::now(), host.yields());
        let name_id = self.intern(&mut state, host, name, claim.at)?;
        if trouble.is_none() && state.held_by_waiter(name_id, claim.task, yields) {
            return self.take_or_deadlock(&mut state, host, name_id, &claim);
        }
        let (id, first_look) = state.begin_wait(name_id, &claim, !yields);
        let mut waiting = Waiting {
            locker: self,
            name: name_id,
            id,
            claim,
            deadline,
            began,
            yields,
            trouble,
            look_for_cycle_at: began + first_look,
        };
        let error = loop {
            let next = match waiting.step(&mut state, host) {
                Ok(Next::Done) => return Ok(()),
                Ok(next) => next,
                Err(error) => break error,
            };
            drop(state);
            let paused = match next {
                Next::Sleep(time) if yields => host.sleep(time).and_then(|()| host.interrupt()),
                Next::Sleep(time) => {
                    crate::sys::nap(time);
                    host.interrupt()
                }
                _ => host.interrupt(),
            };
            state = self.session.state();
            if state.epoch != epoch {
                // PHP code forked, and this is the child: the wait was the parent's.
                drop(state);
                return paused.and_then(|()| self.wait(host, name, claim, deadline, None));
            }
            if let Err(error) = paused {
                break error;
            }
        };
        Err(waiting.give_up(&mut state, host, error))
    }

    /// The waiter's own hold is in the way, unless a thorough try shows that something else was.
    #[cold]
    fn take_or_deadlock(&self, state: &mut State, host: &impl Host, name: u32, claim: &Claim) -> Result<()> {
        let may_fit = claim.mode.is_shared() && self.own_hold(state, name, claim.task).is_none();
        let (backend, key) = state.backend(name);
        if may_fit && let Some(grant) = backend.attempt(key, claim, Effort::Full)? {
            self.record(state, host, name, claim, grant, None);
            return Ok(());
        }
        let error = Error::Deadlock { cycle: vec![key.name().to_vec()] };
        state.note_failed_wait(host, name, 0, &error);
        Err(Box::new(error))
    }
}

impl Waiting<'_> {
    fn step(&mut self, state: &mut State, host: &impl Host) -> Result<Next> {
        let now = clock::now();
        let left = self.deadline.left(now);
        // A task that slept through its deadline still gets a last try.
        if left == 0 && (!self.yields || self.deadline.timeout == 0) {
            return Err(self.timeout());
        }
        (self.claim.at, self.claim.patience) = (clock::coarse(), left.max(LEAST_PATIENCE));
        let Wait { ticket, ahead, .. } = state.waits[self.id];
        // Whoever waits last on a cycle holds something, or nobody could be waiting for it.
        let may_close_cycle = self.locker.kind.can(Feature::Cycles) && !state.holds.is_empty();
        let (backend, key) = state.backend(self.name);
        if may_close_cycle && now >= self.look_for_cycle_at && self.trouble.is_none() {
            if let Some(cycle) = cycles::find(backend, key, ticket, self.claim.patience) {
                let name =
                    |identity: Vec<u8>| identity.strip_prefix(key.prefix()).map(<[u8]>::to_vec).unwrap_or(identity);
                return Err(Box::new(Error::Deadlock { cycle: cycle.into_iter().map(name).collect() }));
            }
            self.look_for_cycle_at = clock::now() + (now - self.began).min(SECOND);
        }
        let until_look = if may_close_cycle { self.look_for_cycle_at.saturating_sub(now).max(MILLI) } else { FOR_EVER };
        let block = if self.yields { 0 } else { left.min(until_look) };
        let pause = match backend.wait(key, &self.claim, ticket, block) {
            Ok(Some(grant)) => {
                self.claim.at = clock::coarse();
                self.locker.record(state, host, self.name, &self.claim, grant, Some(clock::now() - self.began));
                state.end_wait(self.id, true);
                return Ok(Next::Done);
            }
            Ok(None) => {
                self.trouble = None;
                // The first of a thread's waiters polls most often, and all slow down as the wait gets long.
                self.yields.then(|| {
                    (((now - self.began) / 16).clamp(MILLI, 8 * MILLI) + u64::from(ahead) * MILLI).min(backend.tick())
                })
            }
            Err(error) if matches!(*error, Error::Down(_)) => {
                self.trouble = Some(error);
                Some(RETRY)
            }
            Err(error) => return Err(error),
        };
        match pause {
            _ if left == 0 => Err(self.timeout()),
            Some(time) => Ok(Next::Sleep(time.min(self.deadline.left(clock::now())))),
            None => Ok(Next::Go),
        }
    }

    /// Busy is not down: a wait that ends without an answer isn't a timeout.
    fn timeout(&mut self) -> Box<Error> {
        self.trouble.take().unwrap_or_else(|| Box::new(Error::Timeout { name: Vec::new(), holder: None }))
    }

    /// Leaves the queue, and fills in the error.
    fn give_up(&self, state: &mut State, host: &impl Host, mut error: Box<Error>) -> Box<Error> {
        let waited = clock::now() - self.began;
        state.end_wait(self.id, false);
        let (backend, key) = state.backend(self.name);
        match &mut *error {
            Error::Timeout { name, holder } => {
                *name = key.name().to_vec();
                *holder =
                    backend.holders(key, LEAST_PATIENCE).ok().and_then(|holders| Some(holders.into_iter().next()?.who));
            }
            Error::Deadlock { cycle } if cycle.is_empty() => cycle.push(key.name().to_vec()),
            _ => {}
        }
        state.note_failed_wait(host, self.name, waited, &error);
        error
    }
}

impl State {
    /// Whether the identity is held by the waiting task, or by any task that can't run while that one waits.
    fn held_by_waiter(&mut self, name: u32, task: u64, yields: bool) -> bool {
        if self.holds.is_empty() {
            return false;
        }
        let wanted = &self.names[name];
        // Another prefix and name may spell the same identity.
        let spaces = self.spaces.all.iter().filter(|(_, space)| space.link == wanted.link);
        let names = spaces
            .filter_map(|(id, space)| self.names.find(id as u32, wanted.key.identity.strip_prefix(&space.prefix[..])?));
        let holds: Vec<_> = names
            .flat_map(|name| self.holds.on(&self.names, name))
            .filter(|&id| !yields || self.holds[id].task == task)
            .collect();
        holds.into_iter().any(|hold| self.stands(hold))
    }

    /// Returns the wait's id, and how long it should wait before looking for a cycle.
    fn begin_wait(&mut self, name: u32, claim: &Claim, blocking: bool) -> (usize, Nanos) {
        let waits = &mut self.names.pin(name).waits;
        let ahead = std::mem::replace(waits, *waits + 1);
        let (backend, key) = self.backend(name);
        let (ticket, tick) = (backend.enqueue(key, claim, blocking), backend.tick());
        (self.waits.insert(Wait { name, ticket, ahead }), tick / 3)
    }

    pub(super) fn end_wait(&mut self, id: usize, granted: bool) {
        let ended = self.waits.remove(id);
        if !granted {
            let (backend, key) = self.backend(ended.name);
            backend.leave(key, ended.ticket);
        }
        self.names.unpin(ended.name).waits -= 1;
        if self.names[ended.name].waits > ended.ahead {
            let behind = self.waits.iter_mut().filter(|(_, wait)| wait.name == ended.name && wait.ahead > ended.ahead);
            behind.for_each(|(_, wait)| wait.ahead -= 1);
        }
    }
}

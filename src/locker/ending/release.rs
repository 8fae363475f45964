//! Ends holds, and tells the holder if one had ended before.

use super::verify::Verifier;
use crate::backend::Grant;
use crate::backend::operation::Operation;
use crate::backend::traits::{BATCH, Key};
use crate::error::{Error, Result};
use crate::locker::host::Host;
use crate::locker::object::Locker;
use crate::locker::thread::ThreadState;
use crate::locker::thread::namespace::Handle;
use crate::locker::thread::registry::{Hold, HoldId, HoldIds, ObjectId, Registry, Tenure};
use crate::locker::thread::running::Started;
use crate::locker::wait::{Awaiter, Deadline};
use crate::stats::Event;
use crate::sys::clock::{MILLI, Nanos};
use std::cell::RefMut;
use std::rc::Rc;

/// How long a `lockAll` that failed waits to hear that its releases were done.
const ROLLBACK_WAIT: Nanos = 100 * MILLI;

/// Who hears how a release went.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tell {
    /// The caller waits, and is thrown the first loss.
    Throw,
    /// The caller waits, and losses are logged.
    Log,
    /// Nobody waits: the back end will give a notice of a loss.
    Later,
    /// Nothing has relied on the holds, so their loss is no news.
    Never,
}

pub struct Releaser<'a, H> {
    thread: &'a ThreadState,
    host: &'a H,
}

impl<'a, H: Host> Releaser<'a, H> {
    #[inline]
    pub fn new(thread: &'a ThreadState, host: &'a H) -> Self {
        Self { thread: thread.notice_fork(), host }
    }

    /// Undoes one `lock`. False if the name isn't held.
    #[inline(always)]
    pub fn release(&self, locker: &Locker, name: &[u8]) -> Result<bool> {
        let task = self.host.task();
        let Some(hold) =
            self.thread.registry.try_release_fast(locker.id, |held, holder| holder == task && held == name)
        else {
            return self.release_registered(locker, name);
        };
        if let Some(held) = self.thread.monitor.count_release(hold.row, hold.since) {
            self.thread.monitor.log_release(self.host, (locker.kind(), name), held);
        }
        Ok(true)
    }

    #[inline(never)]
    fn release_registered(&self, locker: &Locker, name: &[u8]) -> Result<bool> {
        let Some(id) = locker.find_hold(self.host, name)? else { return Ok(false) };
        let registry = self.thread.registry.borrow_mut();
        if registry.get(id).is_some_and(Hold::is_simple) {
            return self.end(registry, id, Tell::Throw).map(|()| true);
        }
        drop(registry);
        self.undo_locks(&[id], Tell::Throw).map(|()| true)
    }

    /// Releases all the names, and then reports the first loss.
    pub fn release_each(&self, locker: &Locker, names: &[&[u8]]) -> Result<()> {
        if let [name] = names {
            return self.release(locker, name).map(drop);
        }
        let ids = names.iter().filter_map(|name| locker.find_hold(self.host, name).transpose());
        self.undo_locks(&ids.collect::<Result<HoldIds>>()?, Tell::Throw)
    }

    /// Undoes one `lock` of each hold, for a caller whose work stands even if a hold was lost.
    pub fn release_logging_losses(&self, ids: &[HoldId]) -> Result<()> {
        self.undo_locks(ids, Tell::Log)
    }

    /// Undoes one `lock`, and leaves the server's reply to come later.
    pub fn release_without_waiting(&self, id: HoldId) -> Result<()> {
        self.undo_locks(&[id], Tell::Later)
    }

    /// Ends the object's holds, but for those of other tasks that are still running.
    pub fn clean(&self, locker: &Locker) -> Result<()> {
        let task = self.host.task();
        let registry = self.thread.registry.borrow();
        let ids = registry.of(locker.id).filter(|(_, hold)| self.may_clean(task, hold)).map(|(id, _)| id);
        let ids: HoldIds = ids.collect();
        drop(registry);
        self.end_all(&ids, Tell::Log)
    }

    /// `clean` on every object.
    pub fn release_all(&self) -> Result<()> {
        let task = self.host.task();
        let registry = self.thread.registry.borrow();
        let ids = registry
            .all()
            .filter(|&(id, hold)| registry.object_of(id) != Some(ObjectId::REQUEST) && self.may_clean(task, hold));
        let ids: HoldIds = ids.map(|(id, _)| id).collect();
        drop(registry);
        self.end_all(&ids, Tell::Log)
    }

    fn may_clean(&self, task: u64, hold: &Hold) -> bool {
        hold.task == task || self.host.finished(hold.task)
    }

    /// Ends all of the object's holds without waiting. If `is_request_ending`, they linger instead.
    #[inline(always)]
    pub fn destruct(&self, locker: &Locker, is_request_ending: impl FnOnce() -> bool) {
        if !self.thread.registry.is_empty() {
            self.destruct_holder(locker.id, is_request_ending);
        }
    }

    #[inline(never)]
    fn destruct_holder(&self, object: ObjectId, is_request_ending: impl FnOnce() -> bool) {
        let (is_request_ending, monitor) = (is_request_ending(), &self.thread.monitor);
        let needs_no_name = |_: &[u8], _| !is_request_ending && !monitor.logs_every_hold();
        if let Some(hold) = self.thread.registry.try_release_fast(object, needs_no_name) {
            let _ = monitor.count_release(hold.row, hold.since);
            return;
        }
        if !self.thread.registry.borrow().object_holds_any(object) {
            return;
        }
        let registry = self.thread.registry.borrow_mut();
        // The usual case: the thread has one hold.
        let only = registry.newest_of(object).filter(|(_, hold)| registry.len() == 1 && hold.is_simple());
        if let Some((id, _)) = only.filter(|_| !is_request_ending) {
            let _ = self.end(registry, id, Tell::Later);
            return;
        }
        let ids = registry.of(object).filter(|(_, hold)| hold.tenure != Tenure::Lingering);
        let ids: HoldIds = ids.map(|(id, _)| id).collect();
        drop(registry);
        if is_request_ending {
            self.linger(&ids);
        } else {
            let _ = self.end_all(&ids, Tell::Later);
        }
    }

    pub fn linger(&self, ids: &[HoldId]) {
        let mut registry = self.thread.registry.borrow_mut();
        for &id in ids {
            let Some(hold) = registry.get_mut(id) else { continue };
            if let Tenure::Borrowed { was_shared } = hold.tenure {
                hold.shared = was_shared;
            }
            hold.tenure = Tenure::Lingering;
        }
    }

    /// Ends every hold of the thread without waiting.
    pub fn end_request(&self) {
        let ids: HoldIds = self.thread.registry.borrow().all().map(|(id, _)| id).collect();
        self.linger(&ids);
        for (_, hold) in self.thread.registry.borrow().all() {
            self.thread.monitor.count(hold.row, Event::Abandoned);
        }
        let _ = self.end_all(&ids, Tell::Later);
    }

    /// Undoes the locks of a `lockAll` that failed.
    pub fn roll_back(&self, ids: &[HoldId]) -> Result<()> {
        self.undo_locks(ids, Tell::Never)
    }

    /// Ends a hold that is in a new one's way, and logs it if it was lost.
    pub fn discard(&self, id: HoldId) -> Result<()> {
        self.linger(&[id]);
        self.end_all(&[id], Tell::Log)
    }

    /// Gives back exclusive grants that never became holds.
    pub fn decline(&self, handle: &Handle, grants: &[(Key, Grant)]) {
        drop(self.start(handle, grants, Tell::Never));
    }

    /// Undoes one `lock` of each hold.
    #[inline(never)]
    fn undo_locks(&self, ids: &[HoldId], tell: Tell) -> Result<()> {
        let (mut ending, mut lasting) = (HoldIds::new(), Vec::new());
        for &id in ids.iter().rev() {
            let mut registry = self.thread.registry.borrow_mut();
            let Some(hold) = registry.get_mut(id) else { continue };
            if hold.depth > 1 || matches!(hold.tenure, Tenure::Borrowed { .. }) {
                lasting.push((id, hold.key().name().to_vec()));
            }
            match hold.depth {
                1 => ending.push(id),
                _ => hold.depth -= 1,
            }
        }
        self.end_all(&ending, tell)?;
        let verifier = Verifier::new(self.thread, self.host);
        for (id, name) in lasting.iter().filter(|_| tell == Tell::Throw) {
            match verifier.remaining(*id).map_err(|error| *error) {
                Ok(_) => {}
                Err(Error::Ended(cause)) => return Err(verifier.lost(*id, name, &cause)),
                Err(error) if error.is_interruption() => return Err(Box::new(error)),
                // A back end that is down costs one deadline, not one for each name.
                Err(_) => break,
            }
        }
        Ok(())
    }

    /// Ends the holds, however often they were locked. A borrowed one goes back to the request.
    fn end_all(&self, ids: &[HoldId], tell: Tell) -> Result<()> {
        let mut outcome = Ok(());
        let mut remote: Vec<Vec<Hold>> = Vec::new();
        for &id in ids {
            let mut registry = self.thread.registry.borrow_mut();
            let Some(hold) = registry.get(id) else { continue };
            if matches!(hold.tenure, Tenure::Borrowed { .. }) {
                registry.transfer(id, ObjectId::REQUEST, 0);
                drop(registry);
                self.linger(&[id]);
                continue;
            }
            if !hold.handle().kind.is_remote() {
                outcome = outcome.and(self.end(registry, id, tell));
                continue;
            }
            let hold = registry.remove(id).clone();
            match remote.iter_mut().find(|holds| Rc::ptr_eq(&holds[0].namespace.handle, &hold.namespace.handle)) {
                Some(holds) => holds.push(hold),
                None => remote.push(vec![hold]),
            }
        }
        self.thread.registry.borrow_mut().shrink();
        if remote.is_empty() { outcome } else { self.end_remote(&remote, tell).and(outcome) }
    }

    /// Each group is one back end's. Every release is started before any is waited for, so that no interruption can
    /// keep one from being sent.
    fn end_remote(&self, groups: &[Vec<Hold>], tell: Tell) -> Result<()> {
        let start = |holds: &Vec<Hold>| {
            let grants: Vec<_> = holds.iter().map(|hold| (hold.key(), hold.grant)).collect();
            self.start(holds[0].handle(), &grants, tell)
        };
        let started: Vec<_> = groups.iter().map(start).collect();
        for hold in groups.iter().flatten() {
            self.thread.monitor.released(self.host, hold.subject(), hold.since);
        }
        let mut awaiter = (tell != Tell::Later).then(|| Awaiter::new(self.thread, self.host));
        let deadline = if tell == Tell::Never { Deadline::after(ROLLBACK_WAIT) } else { Deadline::NEVER };
        let mut outcome = Ok(());
        for (holds, parts) in groups.iter().zip(started) {
            let parts: Vec<_> = parts.into_iter().map(|part| part.sent(awaiter.as_ref())).collect();
            let mut is_down = false;
            for (holds, part) in holds.chunks(parts.first().map_or(1, ReleasePart::most_holds)).zip(parts) {
                // A back end that is down costs one deadline: the releases after that are only sent.
                let answers = part.answers(awaiter.as_mut().filter(|_| !is_down), deadline);
                for (hold, error) in holds.iter().zip(answers).filter_map(|(hold, answer)| Some((hold, answer.err()?)))
                {
                    if error.is_interruption() {
                        return Err(error);
                    }
                    is_down |= !matches!(*error, Error::Ended(_));
                    outcome = outcome.and(self.failed(hold, error, tell));
                }
            }
            self.thread.monitor.drain_notices(self.host, holds[0].handle());
        }
        outcome
    }

    fn start(&self, handle: &Handle, grants: &[(Key, Grant)], tell: Tell) -> Vec<ReleasePart<'a>> {
        let mut backend = handle.backend();
        if let Some(batches) = backend.batches().filter(|_| grants.len() > 1) {
            return grants
                .chunks(BATCH)
                .map(|batch| ReleasePart::Batch(self.track(batches.release_all(batch), tell)))
                .collect();
        }
        grants.iter().map(|&(key, grant)| ReleasePart::One(self.track(backend.release(key, grant), tell))).collect()
    }

    fn track<T: 'static>(&self, mut release: Operation<T>, tell: Tell) -> Started<'a, T> {
        if let (Operation::Pending(pending), Tell::Never) = (&mut release, tell) {
            pending.mute();
        }
        self.thread.operations.track(release)
    }

    /// Ends one hold. It takes over the caller's borrow, and gives it up before anything can wait or log.
    #[inline(always)]
    fn end(&self, mut registry: RefMut<Registry>, id: HoldId, tell: Tell) -> Result<()> {
        let hold = registry.remove(id);
        let operation = hold.handle().backend().release(hold.key(), hold.grant);
        let to_log = self.thread.monitor.count_release(hold.row, hold.since);
        if to_log.is_none() && matches!(operation, Operation::Done(Ok(()))) && !hold.handle().kind.is_remote() {
            return Ok(());
        }
        let hold = hold.clone();
        drop(registry);
        let hold = &hold;
        if let Some(held) = to_log {
            self.thread.monitor.log_release(self.host, hold.subject().label(), held);
        }
        if tell == Tell::Later && matches!(operation, Operation::Pending(_)) {
            return Ok(());
        }
        Awaiter::run_unreported(self.thread, self.host, hold.handle(), operation)
            .or_else(|error| self.failed(hold, error, tell))
    }

    #[cold]
    fn failed(&self, hold: &Hold, error: Box<Error>, tell: Tell) -> Result<()> {
        let Error::Ended(cause) = &*error else {
            if error.is_interruption() {
                return Err(error);
            }
            self.thread.monitor.unconfirmed(self.host, hold.subject().label(), &error);
            return Ok(());
        };
        if !hold.loss_counted {
            self.thread.monitor.lost(self.host, hold.subject(), hold.since);
        }
        let lost = Error::lost(hold.key().name(), hold.cause_of_loss(cause));
        match tell {
            Tell::Throw => return Err(lost),
            Tell::Log | Tell::Later => self.host.warn(lost.cause()),
            Tell::Never => {}
        }
        Ok(())
    }
}

/// One operation's share of the releases on one back end.
enum ReleasePart<'a> {
    One(Started<'a, ()>),
    Batch(Started<'a, Vec<Result<()>>>),
}

impl ReleasePart<'_> {
    fn most_holds(&self) -> usize {
        if matches!(self, Self::One(_)) { 1 } else { BATCH }
    }

    /// Batches go one after another, so that each has the back end's whole timeout.
    fn sent(self, awaiter: Option<&Awaiter<impl Host>>) -> Self {
        match (self, awaiter) {
            (Self::One(one), Some(awaiter)) => Self::One(awaiter.send(one)),
            (part, _) => part,
        }
    }

    /// An answer for each hold, one error for all, or nothing if no answer came in time.
    fn answers(self, awaiter: Option<&mut Awaiter<impl Host>>, deadline: Deadline) -> Vec<Result<()>> {
        let of_batch = |outcome: Result<_>| outcome.unwrap_or_else(|error| vec![Err(error)]);
        let answers = match self {
            Self::One(Started::Done(outcome)) => Some(vec![outcome]),
            Self::Batch(Started::Done(outcome)) => Some(of_batch(outcome)),
            Self::One(one) => awaiter.and_then(|it| it.finish_started_by(one, deadline)).map(|outcome| vec![outcome]),
            Self::Batch(batch) => awaiter.and_then(|it| it.finish_started_by(batch, deadline)).map(of_batch),
        };
        answers.unwrap_or_default()
    }
}

//! The fast path: a thread's only hold, on shared memory, is kept here and not in the registry.
//!
//! Most requests hold one name at a time. As in PostgreSQL, such a hold moves to the general structure as soon as
//! anything else looks there, so no other code needs to know of it.

use super::ids::ObjectId;
use super::names::{check_len, is_plainly_valid};
use super::store::Registry;
use crate::backend::traits::Claim;
use crate::backend::{FastLocks, Grant, LongIdentity};
use crate::locker::thread::namespace::Namespace;
use crate::stats::StatsRow;
use crate::sys::clock::{self, Nanos};
use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;

/// The registry, behind the fast path. What the fast path uses comes first.
#[derive(Default)]
#[repr(C)]
pub struct Holds {
    fast: RefCell<Option<FastPath>>,
    registry: RefCell<Registry>,
}

#[repr(C)]
struct FastPath {
    namespace: Rc<Namespace>,
    locks: FastLocks,
    hold: Option<FastHold>,
    prefix_len: usize,
    /// The prefix, and then the latest name.
    identity: [u8; FastLocks::LONGEST_IDENTITY],
    /// The latest identity that did not fit there.
    long: Option<Rc<LongIdentity>>,
}

/// Exclusive, renewed and locked once.
#[derive(Clone, Copy)]
pub struct FastHold {
    object: ObjectId,
    task: u64,
    name_len: usize,
    pub grant: Grant,
    pub since: Nanos,
    pub row: StatsRow,
}

impl Holds {
    #[inline(always)]
    pub fn borrow(&self) -> Ref<'_, Registry> {
        self.register_fast_hold();
        self.registry.borrow()
    }

    #[inline(always)]
    pub fn borrow_mut(&self) -> RefMut<'_, Registry> {
        self.register_fast_hold();
        self.registry.borrow_mut()
    }

    /// `None` while SLock's own code is at work on the holds.
    pub fn try_borrow_mut(&self) -> Option<RefMut<'_, Registry>> {
        (self.fast.try_borrow_mut().is_ok() && self.registry.try_borrow_mut().is_ok()).then(|| self.borrow_mut())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fast.borrow().as_ref().is_none_or(|fast| fast.hold.is_none()) && self.registry.borrow().is_empty()
    }

    #[inline]
    fn register_fast_hold(&self) {
        if let Some(fast) = self.fast.borrow_mut().as_mut().filter(|fast| fast.hold.is_some()) {
            fast.move_hold(&mut self.registry.borrow_mut());
        }
    }

    /// Lets the namespace's next locks take the fast path, in place of another's.
    pub fn prefer(&self, namespace: &Rc<Namespace>) {
        if self.fast.borrow().as_ref().is_some_and(|fast| Rc::ptr_eq(&fast.namespace, namespace)) {
            return;
        }
        let (mut identity, prefix_len) = ([0; FastLocks::LONGEST_IDENTITY], namespace.prefix.len());
        let (Some(locks), Some(prefix)) = (namespace.handle.backend().fast_locks(), identity.get_mut(..prefix_len))
        else {
            return;
        };
        prefix.copy_from_slice(&namespace.prefix);
        self.register_fast_hold();
        let namespace = Rc::clone(namespace);
        self.fast.replace(Some(FastPath { namespace, locks, hold: None, prefix_len, identity, long: None }));
    }

    /// Drops all holds without ending them, and lets go of their back ends.
    pub fn forget(&self) {
        self.fast.take();
        self.registry.borrow_mut().forget_holds();
    }

    /// Takes a name if it is free and the thread holds nothing. `None` says nothing about the lock or the name. `row` is
    /// given the coarse clock. `LONG` tries only identities over `FastLocks::LONGEST_IDENTITY`, and its opposite only the others.
    #[inline(always)]
    pub fn try_lock_fast<const LONG: bool>(
        &self,
        (object, namespace): (ObjectId, &Rc<Namespace>),
        name: &[u8],
        task: u64,
        row: impl FnOnce(Nanos) -> StatsRow,
    ) -> Option<FastHold> {
        let mut fast = self.fast.borrow_mut();
        let fast = fast.as_mut().filter(|fast| fast.hold.is_none() && Rc::ptr_eq(&fast.namespace, namespace))?;
        self.registry.borrow().is_empty().then_some(())?;
        let mut hold = FastHold {
            object,
            task,
            name_len: name.len(),
            grant: Grant::default(),
            since: 0,
            row: StatsRow::default(),
        };
        let claim = std::convert::identity(
            #[inline(always)]
            || {
                hold.since = clock::coarse();
                hold.row = row(hold.since);
                Claim::usual(task, hold.since)
            },
        );
        hold.grant = if LONG {
            check_len(name).ok()?;
            let identity = fast.long.insert(fast.locks.recall(&namespace.prefix, name)?);
            fast.locks.try_lock_long(identity, claim)?
        } else {
            let identity = fast.identity.get_mut(..fast.prefix_len + name.len())?;
            is_plainly_valid(namespace, name).then_some(())?;
            identity.get_mut(fast.prefix_len..)?.copy_from_slice(name);
            fast.locks.try_lock(identity, claim)?
        };
        Some(*fast.hold.insert(hold))
    }

    /// Ends the object's hold if it is on the fast path, nobody waits for it, and `is_it` accepts its name and task.
    /// `None` says nothing about the hold.
    #[inline(always)]
    pub fn try_release_fast(&self, object: ObjectId, is_it: impl FnOnce(&[u8], u64) -> bool) -> Option<FastHold> {
        let mut fast = self.fast.borrow_mut();
        let fast = fast.as_mut()?;
        let hold = fast.hold.filter(|hold| hold.object == object && is_it(fast.name(hold), hold.task))?;
        fast.locks.try_release(hold.grant).then(|| fast.hold.take())?
    }
}

impl FastPath {
    #[inline]
    fn name(&self, hold: &FastHold) -> &[u8] {
        let long = || &self.long.as_ref().expect("the hold's identity is kept").text[self.prefix_len..];
        self.identity.get(self.prefix_len..self.prefix_len + hold.name_len).unwrap_or_else(long)
    }

    #[inline(never)]
    fn move_hold(&mut self, registry: &mut Registry) {
        let Some(hold) = self.hold.take() else { return };
        let draft = registry.draft(&self.namespace, self.name(&hold));
        registry.drafted(&draft).begin(&Claim::usual(hold.task, hold.since), hold.grant, hold.row);
        registry.commit(draft, hold.object);
    }
}

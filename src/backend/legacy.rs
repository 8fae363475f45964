//! Presents a back end with the blocking interface as one with operations.

use super::operation::{Operation, Pending, Step, Wait};
use super::traits::{self, Context, Detail};
use super::{Backend, Claim, Effort, Grant, Key, Mode, Party, Ticket, View};
use crate::error::{Error, Result};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use std::cell::{RefCell, RefMut};
use std::rc::Rc;

pub fn open(backend: impl Backend + 'static, context: Rc<Context>) -> Box<dyn traits::Backend> {
    Box::new(Legacy(Rc::new(RefCell::new(backend)), context))
}

struct Legacy(Rc<RefCell<dyn Backend>>, Rc<Context>);

fn old_key(key: traits::Key) -> Key {
    Key { identity: key.identity.to_vec(), prefix_len: key.prefix_len, ..Key::default() }
}

fn old_claim(claim: &traits::Claim) -> Claim {
    let patience = claim.timeout.wrapping_sub(1).max(250 * MILLI);
    Claim { mode: claim.mode, ttl: claim.ttl, renew: claim.renew, task: claim.task, at: claim.at, patience }
}

fn valid<T>(outcome: Result<Option<T>>) -> Operation<T> {
    outcome.and_then(|value| value.ok_or_else(|| Box::new(Error::Ended(String::new())))).into()
}

impl Legacy {
    fn get(&self) -> RefMut<'_, dyn Backend> {
        let mut backend = self.0.borrow_mut();
        backend.introduce(&self.1.caller.borrow(), &self.1.files.borrow());
        backend
    }
}

struct Acquire {
    backend: Rc<RefCell<dyn Backend>>,
    key: Key,
    claim: Claim,
    ticket: Option<Ticket>,
    end: Nanos,
}

impl Pending<Option<Grant>> for Acquire {
    fn advance(&mut self, wait: Wait<'_>) -> Step<Option<Grant>> {
        let left = self.end.saturating_sub(clock::now());
        let block = if let Wait::Block(time) = wait { time.min(left) } else { 0 };
        (self.claim.at, self.claim.patience) = (clock::coarse(), left.max(250 * MILLI));
        match self.backend.borrow_mut().wait(&self.key, &self.claim, self.ticket.unwrap(), block) {
            Ok(None) if left > 0 => Step::Pending(left.min(2 * MILLI)),
            Ok(Some(grant)) => {
                self.ticket = None;
                Step::Done(Ok(Some(grant.after_wait())))
            }
            outcome => Step::Done(outcome),
        }
    }

    fn waiter(&self) -> Option<(Party, Ticket)> {
        let (owner, ticket) = self.backend.borrow_mut().announce(&self.key, self.ticket?)?;
        Some((Party { owner, task: self.claim.task }, ticket))
    }
}

impl Drop for Acquire {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            self.backend.borrow_mut().leave(&self.key, ticket);
        }
    }
}

impl traits::Backend for Legacy {
    fn acquire(&mut self, key: traits::Key, new: &traits::Claim) -> Operation<Option<Grant>> {
        let (key, claim, end) = (old_key(key), old_claim(new), clock::now().saturating_add(new.timeout));
        let mut backend = self.get();
        match backend.attempt(&key, &claim, if new.timeout < 20 * MILLI { Effort::Full } else { Effort::Quick }) {
            Ok(None) if new.timeout > 0 => {
                let ticket = Some(backend.enqueue(&key, &claim, new.blocking));
                Operation::Pending(Box::new(Acquire { backend: Rc::clone(&self.0), key, claim, ticket, end }))
            }
            outcome => outcome.into(),
        }
    }

    fn release(&mut self, key: traits::Key, grant: Grant) -> Operation<()> {
        valid(self.get().release(&old_key(key), grant).map(|held| held.then_some(())))
    }

    fn remaining(&mut self, key: traits::Key, grant: Grant) -> Operation<Nanos> {
        valid(self.get().remaining(&old_key(key), grant))
    }

    fn inspect(&mut self, key: traits::Key, detail: Detail) -> Operation<View> {
        match detail {
            Detail::Holders => {
                self.get().holders(&old_key(key), 250 * MILLI).map(|holders| View { holders, ..View::default() })
            }
            Detail::HoldersAndWaiters => self.get().view(&old_key(key), FOR_EVER),
        }
        .into()
    }

    fn awaited(&mut self, owner: u128) -> Operation<Vec<View>> {
        self.get().awaited(owner, 250 * MILLI).into()
    }

    fn leases(&mut self) -> Option<&mut dyn traits::Leases> {
        Some(self)
    }

    fn end_request(&mut self) {
        self.get().end_request();
    }
}

impl traits::Leases for Legacy {
    fn extend(&mut self, key: traits::Key, grant: Grant, ttl: Nanos) -> Operation<()> {
        valid(self.get().leases().unwrap().extend(&old_key(key), grant, ttl).map(|held| held.then_some(())))
    }

    fn fence(&mut self, key: traits::Key, grant: Grant) -> Operation<u64> {
        valid(self.get().leases().unwrap().fence(&old_key(key), grant))
    }

    fn detach(&mut self, key: traits::Key, grant: Grant, ttl: Nanos) -> Operation<u128> {
        valid(self.get().leases().unwrap().detach(&old_key(key), grant, ttl))
    }

    fn adopt(&mut self, key: traits::Key, secret: u128, claim: &traits::Claim) -> Operation<Option<(Grant, Mode)>> {
        let adopted = self.get().leases().unwrap().adopt(&old_key(key), secret, &old_claim(claim));
        adopted
            .map(|hold| hold.map(|(grant, shared)| (grant, if shared { Mode::READ } else { Mode::Exclusive })))
            .into()
    }

    fn list(&mut self, prefix: &[u8]) -> Operation<Vec<View>> {
        self.get().leases().unwrap().list(prefix).into()
    }

    fn force(&mut self, key: traits::Key) -> Operation<bool> {
        self.get().leases().unwrap().force(&old_key(key)).into()
    }
}

//! Finds lost holds while their holders run, for objects that have an `onLost` callback.
//!
//! While there is such a hold, a timer interrupts PHP every few milliseconds. PHP's own thread then looks at what each
//! back end knows already, so no other thread touches the holds, and nothing waits for a server.

use crate::error::{Error, Result};
use crate::locker::ending::verify::Verifier;
use crate::locker::host::Host;
use crate::locker::thread::ThreadState;
use crate::locker::thread::loss_timer::LOOK_INTERVAL;
use crate::locker::thread::registry::{HoldId, ObjectId, Tenure};
use crate::sys::clock::{self, MILLI, Nanos};

/// The interval while a loss waits for its holder's task to run.
const HOLDER_INTERVAL: Nanos = MILLI;

pub struct LossReporter<'a, H> {
    thread: &'a ThreadState,
    host: &'a H,
}

impl<'a, H: Host> LossReporter<'a, H> {
    pub fn new(thread: &'a ThreadState, host: &'a H) -> Self {
        Self { thread: thread.notice_fork(), host }
    }

    /// Calls `tell` once for each lost hold of the running task, and stops when that fails. Returns whether another task
    /// has yet to be told of a loss. Unless `may_tell`, it only has the next look come soon.
    pub fn report(&self, may_tell: bool, tell: impl Fn(ObjectId, Box<Error>) -> Result<()>) -> bool {
        if !self.thread.loss_timer.is_set() {
            return false;
        }
        let ((lost, others_wait), task) = (self.look(), self.host.task());
        let busy_tasks = &self.thread.loss_timer.busy_tasks;
        if !may_tell || busy_tasks.borrow().contains(&task) {
            return others_wait;
        }
        busy_tasks.borrow_mut().push(task);
        let _ = lost.into_iter().try_for_each(|(id, cause)| {
            let mut registry = self.thread.registry.borrow_mut();
            let object = registry.object_of(id);
            // An earlier callback may have ended the hold.
            let Some((object, hold)) = object.zip(registry.get_mut(id).filter(|hold| hold.watched)) else {
                return Ok(());
            };
            hold.watched = false;
            let name = hold.key().name().to_vec();
            drop(registry);
            tell(object, Verifier::new(self.thread, self.host).lost(id, &name, &cause))
        });
        busy_tasks.borrow_mut().retain(|&busy| busy != task);
        others_wait
    }

    /// The running task's lost holds with their causes, and whether other tasks have any. It sets the timer for the
    /// next look.
    fn look(&self) -> (Vec<(HoldId, String)>, bool) {
        let (task, began) = (self.host.task(), clock::now());
        let (mut lost, mut others_wait, mut next) = (Vec::new(), false, None::<Nanos>);
        let registry = self.thread.registry.borrow();
        for (id, hold) in registry.all().filter(|(_, hold)| hold.watched && hold.tenure != Tenure::Lingering) {
            let is_changing = registry.object_of(id) == Some(ObjectId::REQUEST);
            let known = if is_changing {
                Ok(LOOK_INTERVAL)
            } else {
                hold.handle().backend().known_remaining(hold.key(), hold.grant)
            };
            let wait = match known {
                // The look after this one comes just as a lease runs out.
                Ok(left) => left.clamp(MILLI, LOOK_INTERVAL),
                Err(error) if hold.task == task || self.host.finished(hold.task) => {
                    lost.push((id, error.cause().to_owned()));
                    HOLDER_INTERVAL
                }
                Err(_) => {
                    others_wait = true;
                    HOLDER_INTERVAL
                }
            };
            next = Some(next.map_or(wait, |next| next.min(wait)));
        }
        // With very many holds, looking must not take more than a fifth of the time.
        self.thread.loss_timer.set(next.map(|next| next.max(4 * (clock::now() - began))));
        (lost, others_wait)
    }
}

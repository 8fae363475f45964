//! The end of a request, and of a thread.

use super::release::Releaser;
use crate::locker::host::Host;
use crate::locker::thread::ThreadState;
use crate::locker::thread::namespace::Handle;
use crate::locker::thread::registry::HoldIds;
use std::rc::Rc;

pub struct Teardown<'a, H> {
    thread: &'a ThreadState,
    host: &'a H,
}

impl<'a, H: Host> Teardown<'a, H> {
    pub fn new(thread: &'a ThreadState, host: &'a H) -> Self {
        Self { thread: thread.notice_fork(), host }
    }

    /// After a fatal error no destructor runs, but a session handler still does, and must not be blocked either.
    pub fn after_destructors(&self) {
        if !self.thread.registry.is_empty() {
            let ids: HoldIds = self.thread.registry.borrow().all().map(|(id, _)| id).collect();
            Releaser::new(self.thread, self.host).linger(&ids);
        }
    }

    /// Ends every hold and wait, and waits for no server.
    pub fn end(&self) {
        let thread = self.thread;
        let was_used = thread.in_request.replace(false);
        if was_used {
            // These belong to tasks that a fatal error left suspended.
            thread.operations.cancel_all();
            thread.loss_timer.end_request();
            thread.queues.clear();
            thread.unqueued.clear();
            if !thread.registry.is_empty() {
                Releaser::new(thread, self.host).end_request();
            }
            thread.registry.borrow_mut().shrink();
        }
        for handle in self.handles() {
            if was_used {
                handle.backend().end_request();
            }
            thread.monitor.drain_notices(self.host, &handle);
        }
        thread.update_caller(|caller| &mut caller.trace, b"");
        thread.monitor.end_request();
    }

    /// Lets the last releases arrive, stops threads, and closes connections and files.
    pub fn end_thread(&self) {
        self.end();
        for handle in self.handles() {
            handle.backend().finish();
            self.thread.monitor.drain_notices(self.host, &handle);
        }
        self.thread.registry.forget();
        self.thread.loss_timer.stop();
        self.thread.defaults.take();
        self.thread.namespaces.take();
        self.thread.monitor.close();
    }

    fn handles(&self) -> impl Iterator<Item = Rc<Handle>> {
        (0..).map_while(|index| self.thread.namespaces.borrow().handles.get(index).cloned())
    }
}

//! The end of a request, and of a thread.

use super::host::Host;
use super::namespace::Handle;
use super::registry::HoldIds;
use super::release::Releaser;
use super::session::Session;
use std::rc::Rc;

pub struct Request<'a, H> {
    session: &'a Session,
    host: &'a H,
}

impl<'a, H: Host> Request<'a, H> {
    pub fn new(session: &'a Session, host: &'a H) -> Self {
        Self { session: session.notice_fork(), host }
    }

    /// After a fatal error no destructor runs, but a session handler still does, and must not be blocked either.
    pub fn after_destructors(&self) {
        if !self.session.registry.is_empty() {
            let ids: HoldIds = self.session.registry.borrow().all().map(|(id, _)| id).collect();
            Releaser::new(self.session, self.host).linger(&ids);
        }
    }

    /// Ends every hold and wait, and waits for no server.
    pub fn end(&self) {
        let session = self.session;
        let was_used = session.in_request.replace(false);
        if was_used {
            // These belong to tasks that a fatal error left suspended.
            session.operations.cancel_all();
            session.loss_timer.end_request();
            session.queues.clear();
            session.unqueued.clear();
            if !session.registry.is_empty() {
                Releaser::new(session, self.host).end_request();
            }
            session.registry.borrow_mut().shrink();
        }
        for handle in self.handles() {
            if was_used {
                handle.backend().end_request();
            }
            session.monitor.drain_notices(self.host, &handle);
        }
        session.update_caller(|caller| &mut caller.trace, b"");
        session.monitor.end_request();
    }

    /// Lets the last releases arrive, stops threads, and closes connections and files.
    pub fn end_thread(&self) {
        self.end();
        for handle in self.handles() {
            handle.backend().finish();
            self.session.monitor.drain_notices(self.host, &handle);
        }
        self.session.registry.forget();
        self.session.loss_timer.stop();
        self.session.defaults.take();
        self.session.namespaces.take();
        self.session.monitor.close();
    }

    fn handles(&self) -> impl Iterator<Item = Rc<Handle>> {
        (0..).map_while(|index| self.session.namespaces.borrow().handles.get(index).cloned())
    }
}

//! An operation without a timeout of its own, which waits for idle processes to leave a deleted table.

use super::client::TableClient;
use crate::backend::operation::{Operation, Pending, Step, Wait};
use crate::error::Result;
use crate::sys;
use crate::sys::clock::{MILLI, Nanos};
use std::cell::RefCell;
use std::rc::Rc;

const INTERVAL: Nanos = 20 * MILLI;

pub struct Retry<F> {
    client: Rc<RefCell<TableClient>>,
    work: F,
}

impl<T, F: FnMut(&TableClient) -> Result<T> + 'static> Retry<F> {
    /// Pins the table and runs `work`, which must unpin it unless a grant takes the pin over.
    pub fn start(client: &Rc<RefCell<TableClient>>, work: F) -> Operation<T> {
        let mut retry = Self { client: Rc::clone(client), work };
        retry.attempt().map_or_else(|| Operation::Pending(Box::new(retry)), Operation::Done)
    }

    fn attempt(&mut self) -> Option<Result<T>> {
        let client = &mut *self.client.borrow_mut();
        match client.pin() {
            Ok(()) => Some((self.work)(client)),
            Err(error) => (!client.may_be_unblocked_soon()).then_some(Err(error)),
        }
    }
}

impl<T, F: FnMut(&TableClient) -> Result<T> + 'static> Pending<T> for Retry<F> {
    fn advance(&mut self, wait: Wait<'_>) -> Step<T> {
        if let Wait::Block(time) = wait {
            sys::nap(time.min(INTERVAL));
        }
        self.attempt().map_or(Step::Pending(INTERVAL), Step::Done)
    }
}

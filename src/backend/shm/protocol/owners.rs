//! Owner records: who a number stands for, and what its last owner may have left behind.

use super::queue::WaitQueue;
use super::release::Release;
use super::table::{Liveness, Machine, Table};
use super::word::ORPHANED;
use crate::backend::Caller;
use crate::backend::shm::file::layout::{header, owner};
use crate::error::Who;
use crate::sys::cell::{Cell, read_bytes, write_bytes};

/// The values of `owner::STATE`. An `ACTIVE` owner may have holds and waits; an `IDLE` one has none.
const UNUSED: u64 = 0;
const ACTIVE: u64 = 1;
const IDLE: u64 = 2;

/// A newcomer first tries a few used numbers, so that those of dead processes don't pile up. The kernel's time for
/// each try grows with the number of owners, so among many it tries only one.
const TRIES_AMONG_FEW: usize = 4;
const FEW: u16 = 256;

pub struct Owners<'a, M>(pub &'a Table<M>);

impl<'a, M: Machine> Owners<'a, M> {
    /// A whole record or an extra owner's short one. It is empty if there is no such number.
    fn record(&self, number: u16) -> &'a [M::Cell] {
        let (cells, layout) = (self.0.machine.cells(), self.0.machine.layout());
        let whole = cells[layout.owners.clone()].chunks(owner::CELLS);
        let found = match usize::from(number).checked_sub(whole.len()) {
            None => { whole }.nth(number.into()),
            Some(extra) => cells[layout.extra_owners.clone()].chunks(owner::EXTRA_CELLS).nth(extra),
        };
        found.unwrap_or_default()
    }

    fn state(&self, number: u16) -> &'a M::Cell {
        &self.record(number)[owner::STATE]
    }

    /// The numbers that a newcomer should try to claim, best first.
    pub fn candidates(&self) -> impl Iterator<Item = u16> {
        let (count, hint) = (self.0.machine.layout().owner_count(), self.0.header(header::OWNER_HINT));
        let is_unused = |&number: &u16| self.state(number).get() == UNUSED;
        let first_unused = (hint.get().min(count.into()) as u16..count).find(is_unused).unwrap_or(count);
        hint.set(first_unused.into());
        let tries = if first_unused < FEW { TRIES_AMONG_FEW } else { 1 };
        let cursor = (self.0.header(header::OWNER_CURSOR).add(tries as u64) % u64::from(first_unused.max(1))) as u16;
        let some_used = (cursor..first_unused).chain(0..cursor).take(tries);
        some_used.chain((first_unused..count).filter(is_unused)).chain((cursor..count).chain(0..cursor))
    }

    /// Whether the number's last owner may have left holds or waits in the table.
    pub fn needs_cleaning(&self, number: u16) -> bool {
        ![UNUSED, IDLE].contains(&self.state(number).get())
    }

    /// Ends what our number's last owner left. We must not look alive yet, or its holds would too.
    pub fn clean(&self) {
        let (table, queue) = (self.0, WaitQueue(self.0));
        for record in queue.records_of(table.me, usize::MAX) {
            queue.vacate(record);
        }
        for index in 0..table.machine.layout().entry_count {
            loop {
                let word = table.word(index);
                let ours = word.is_owned() && word.who() == table.me;
                if !ours || Release(table).end(index, word, ORPHANED, Liveness::Check) {
                    break;
                }
            }
        }
    }

    /// Comes before we take a lock or wait for one.
    pub fn set_active(&self) {
        self.state(self.0.me).set(ACTIVE);
    }

    /// Spares our number's next owner the cleaning. Nothing of ours may be in the table.
    pub fn set_idle(&self) {
        self.state(self.0.me).set(IDLE);
    }

    /// As `set_idle`, when we are about to give the number up.
    pub fn set_unused(&self) {
        self.state(self.0.me).set(UNUSED);
        let hint = self.0.header(header::OWNER_HINT);
        hint.set(hint.get().min(self.0.me.into()));
    }

    pub fn describe(&self, pid: u32, host: &[u8], caller: &Caller) {
        let cells = self.record(self.0.me);
        let script_end = &caller.script[caller.script.len().saturating_sub(owner::SCRIPT.len() * 8)..];
        let mut about = u64::from(pid);
        for (field, text) in [(owner::SCRIPT, script_end), (owner::TRACE, &caller.trace), (owner::HOST, host)] {
            about = about << 8 | write_bytes(cells.get(field).unwrap_or_default(), text) as u64;
        }
        cells[owner::ABOUT].set(about);
    }

    pub(super) fn who(&self, number: u16) -> Who {
        let cells = self.record(number);
        let Some(about) = cells.get(owner::ABOUT).map(Cell::get) else { return Who::default() };
        let text = |field, shift: u32| {
            Some(read_bytes(cells.get(field)?, usize::from((about >> shift) as u8))).filter(|text| !text.is_empty())
        };
        Who {
            pid: Some((about >> 24) as u32),
            script: text(owner::SCRIPT, 16),
            trace: text(owner::TRACE, 8),
            host: text(owner::HOST, 0),
            ..Who::default()
        }
    }
}

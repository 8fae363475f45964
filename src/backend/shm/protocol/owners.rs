//! Owner records: who a number stands for, and what its last owner left behind.

use super::word::{Kind, ORPHANED};
use super::{Machine, Probe, Table};
use crate::backend::Caller;
use crate::error::Who;
use crate::sys::cell::{Cell, read_bytes, write_bytes};
use crate::table::layout::{header, owner};

/// How many used numbers a newcomer tries first, so that those of dead processes don't pile up.
const TRIES_OF_USED: usize = 4;

impl<M: Machine> Table<M> {
    fn owner(&self, number: u16) -> &[M::Cell; owner::CELLS] {
        self.record(self.machine.layout().owners.start, number.into())
    }

    /// The numbers that a newcomer should try to claim, best first.
    pub fn numbers_to_try(&self) -> impl Iterator<Item = u16> {
        let all = 0..self.machine.layout().owner_count();
        let used = |number: &u16| self.owner(*number)[owner::USED].get() != 0;
        let first_unused = all.clone().find(|number| !used(number)).unwrap_or(all.end);
        let cursor = self.header(header::OWNER_CURSOR).add(TRIES_OF_USED as u64) % u64::from(first_unused.max(1));
        let some_used = (cursor as u16..first_unused).chain(0..cursor as u16).take(TRIES_OF_USED);
        some_used.chain(all.clone().filter(move |number| !used(number))).chain(all)
    }

    /// Makes a claimed number ours. It must not look alive yet, or its last owner's holds would too.
    pub fn move_in(&self) {
        let used = &self.owner(self.me)[owner::USED];
        if used.get() != 0 {
            self.records_of(self.me).for_each(|record| self.vacate(record));
            for index in 0..self.machine.layout().entry_count {
                loop {
                    let word = self.word(index);
                    let owned = matches!(word.kind(), Kind::Held | Kind::Seat | Kind::Writing | Kind::Cancelled);
                    if !owned || word.who() != self.me || self.end(index, word, ORPHANED, Probe::Yes) {
                        break;
                    }
                }
            }
        }
        used.set(1);
    }

    /// Spares the next owner the search. Nothing of ours may be left in the table.
    pub fn move_out(&self) {
        self.owner(self.me)[owner::USED].set(0);
    }

    pub fn introduce(&self, pid: u32, host: &[u8], caller: &Caller) {
        let cells = self.owner(self.me);
        let script_end = &caller.script[caller.script.len().saturating_sub(owner::SCRIPT.len() * 8)..];
        let texts = [(owner::SCRIPT, script_end), (owner::TRACE, &caller.trace), (owner::HOST, host)];
        let about = texts
            .into_iter()
            .fold(u64::from(pid), |about, (at, text)| about << 8 | write_bytes(&cells[at], text) as u64);
        cells[owner::ABOUT].set(about);
    }

    pub(super) fn who(&self, number: u16) -> Who {
        if number >= self.machine.layout().owner_count() {
            return Who::default();
        }
        let cells = self.owner(number);
        let about = cells[owner::ABOUT].get();
        let text = |at, shift: u32| {
            Some(read_bytes(&cells[at], (about >> shift) as u8 as usize)).filter(|text| !text.is_empty())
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

//! Promotion and demotion, against those who come and go meanwhile.

use super::super::Modes;
use super::*;

impl Actor {
    fn change(&self, hold: HeldEntry, mode: Mode) -> Option<TryOutcome> {
        Modes(&self.table).change(hold, request(&claim(mode)))
    }

    /// Writes if it can be promoted, and releases either way.
    fn promote_and_release(&self, reader: HeldEntry) {
        match acquired(self.change(reader, Mode::Exclusive).unwrap()) {
            Some(writer) => self.write_and_release(writer),
            None => self.read_and_release(reader),
        }
    }
}

#[test]
fn no_writer_gets_in_during_a_promotion_or_a_demotion() {
    for renew in [true, false] {
        check(2, move |first| {
            let reader = first.try_claim(&Claim { renew, ..claim(Mode::READ) }).unwrap();
            let rival = first.other(1).spawn(|rival| assert!(rival.try_lock(Mode::Exclusive).is_none()));
            let writer = acquired(first.change(reader, Mode::Exclusive).unwrap()).unwrap();
            let reader = acquired(first.change(writer, Mode::READ).unwrap()).unwrap();
            rival.join().unwrap();
            assert_eq!(EntryLeases(&first.table).remaining(reader).map(|left| left == FOR_EVER), Some(renew));
            first.read_and_release(reader);
        });
    }
}

#[test]
fn a_promotion_and_a_new_reader_exclude_each_other() {
    check(3, |first| {
        let reader = first.try_lock(Mode::READ).unwrap();
        let second = first.other(1).spawn(|second| {
            if let Some(hold) = second.try_lock(Mode::READ) {
                second.promote_and_release(hold);
            }
        });
        first.promote_and_release(reader);
        second.join().unwrap();
    });
}

#[test]
fn a_reader_that_is_forced_is_not_promoted_beside_the_next_reader() {
    check(2, |first| {
        let reader = first.try_lock(Mode::READ).unwrap();
        let next = first.other(1).spawn(|next| (Acquire(&next.table).force(&next.name()), next.try_lock(Mode::READ)));
        let writer = first.change(reader, Mode::Exclusive).and_then(acquired);
        let (forced, next) = next.join().unwrap();
        let writer = writer.filter(|&writer| EntryLeases(&first.table).remaining(writer).is_some());
        assert!(writer.is_none() || (!forced && next.is_none()));
        [writer, next].into_iter().flatten().for_each(|hold| first.read_and_release(hold));
        Release(&first.table).release(reader);
    });
}

#[test]
fn a_demotion_wakes_the_reader_that_waits() {
    check(3, |first| {
        let writer = first.try_lock(Mode::Exclusive).unwrap();
        let waiter = first.other(1).spawn(|waiter| waiter.read_and_release(waiter.lock(Mode::READ, JUST_NOW)));
        first.table.machine.0.guarded.set(1);
        let reader = acquired(first.change(writer, Mode::READ).unwrap()).unwrap();
        waiter.join().unwrap();
        first.read_and_release(reader);
    });
}

#[test]
fn a_writer_that_waits_through_both_changes_is_woken() {
    check(2, |first| {
        let reader = first.try_lock(Mode::READ).unwrap();
        let waiter = first.other(1).spawn(|waiter| waiter.write_and_release(waiter.lock(Mode::Exclusive, LONG_AGO)));
        let writer = acquired(first.change(reader, Mode::Exclusive).unwrap()).unwrap();
        let reader = acquired(first.change(writer, Mode::READ).unwrap()).unwrap();
        assert_eq!(first.writes(), 0);
        first.read_and_release(reader);
        waiter.join().unwrap();
    });
}

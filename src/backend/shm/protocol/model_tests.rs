//! The protocol under loom, which tries every interleaving up to a number of preemptions, and every stale read that
//! the memory model allows. Sleeps here have no timeout, so a lost wake-up is a deadlock, which loom reports.

use super::{Hold, Machine, Outcome, Place, Probe, Table, Taker};
use crate::backend::{Claim, Key, Mode};
use crate::sys::cell::Cell;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos, SECOND};
use crate::table::layout::{BUCKET, Layout};
use loom::sync::atomic::{AtomicU64, Ordering, fence};
use loom::sync::{Condvar, Mutex};
use loom::thread::{self, JoinHandle};
use std::rc::Rc;

const NOW: Nanos = 10 * SECOND;
/// When a waiter began who is handed the lock, and one who is only woken.
const LONG_AGO: Nanos = SECOND;
const JUST_NOW: Nanos = NOW;
const DEAD: u16 = 3;
/// Alive until `World::exited` is set.
const EXITING: u16 = 4;

struct World {
    cells: Vec<AtomicU64>,
    layout: Layout,
    futex: (Mutex<()>, Condvar),
    exited: AtomicU64,
    /// What the lock guards: loom fails a write that isn't ordered with every other access.
    guarded: loom::cell::Cell<u32>,
}

#[derive(Clone)]
struct Model(Rc<World>, Nanos);

impl Machine for Model {
    type Cell = AtomicU64;

    fn cells(&self) -> &[AtomicU64] {
        &self.0.cells
    }

    fn layout(&self) -> &Layout {
        &self.0.layout
    }

    fn id(&self) -> u64 {
        0x5eed_0000_0000_0001
    }

    fn fence(&self) {
        fence(Ordering::SeqCst);
    }

    fn alive(&self, owner: u16) -> bool {
        owner != DEAD && (owner != EXITING || self.0.exited.get() == 0)
    }

    fn now(&self) -> Nanos {
        self.1
    }

    fn sleep(&self, bell: &AtomicU64, seen: u64, _: Nanos) {
        let mut queue = self.0.futex.0.lock().unwrap();
        while bell.get() == seen {
            queue = self.0.futex.1.wait(queue).unwrap();
        }
    }

    fn wake(&self, _: &AtomicU64) {
        let _queue = self.0.futex.0.lock().unwrap();
        self.0.futex.1.notify_all();
    }
}

/// One process.
struct Actor {
    table: Table<Model>,
    key: Key,
}

fn claim(mode: Mode) -> Claim {
    Claim { mode, ttl: SECOND, renew: true, task: 0, at: 0, patience: FOR_EVER }
}

impl Actor {
    fn other(&self, me: u16) -> Self {
        let key = Key { identity: self.key.identity.clone(), ..Key::default() };
        Self { table: Table { machine: self.table.machine.clone(), me }, key }
    }

    fn spawn<T: 'static>(self, work: impl FnOnce(Self) -> T + 'static) -> JoinHandle<T> {
        thread::spawn(move || work(self))
    }

    fn try_claim(&self, claim: &Claim) -> Option<Hold> {
        let taker = Taker { claim, trace: b"" };
        self.table
            .acquire_known(&self.key, &taker)
            .or_else(|| taken(self.table.acquire(&self.key, &taker, None, Probe::Yes)))
    }

    fn try_lock(&self, mode: Mode) -> Option<Hold> {
        self.try_claim(&claim(mode))
    }

    fn enqueue(&self, mode: Mode, since: Nanos) -> Place {
        self.table.enqueue(&self.key, &claim(mode), true, since).unwrap()
    }

    fn step(&self, mode: Mode, place: &Place, timeout: Nanos) -> Option<Hold> {
        taken(self.table.wait(&self.key, &Taker { claim: &claim(mode), trace: b"" }, place, Probe::No, timeout))
    }

    fn wait(&self, mode: Mode, place: &Place) -> Hold {
        std::iter::repeat_with(|| self.step(mode, place, FOR_EVER)).flatten().next().unwrap()
    }

    fn lock(&self, mode: Mode, since: Nanos) -> Hold {
        self.wait(mode, &self.enqueue(mode, since))
    }

    fn write_and_release(&self, hold: Hold) {
        let guarded = &self.table.machine.0.guarded;
        guarded.set(guarded.get() + 1);
        assert!(self.table.release(hold));
    }

    fn read_and_release(&self, hold: Hold) {
        self.table.machine.0.guarded.get();
        assert!(self.table.release(hold));
    }

    fn writes(&self) -> u32 {
        self.table.machine.0.guarded.get()
    }
}

fn taken(outcome: Outcome) -> Option<Hold> {
    match outcome {
        Outcome::Taken(hold) => Some(hold),
        Outcome::Busy => None,
        Outcome::Full => panic!("the table has room"),
    }
}

/// Runs the scenario as owner 0; the lock must be free afterwards. `LOOM_MAX_PREEMPTIONS` searches deeper.
fn check(preemptions: usize, scenario: impl Fn(&Actor) + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = model.preemption_bound.or(Some(preemptions));
    model.max_branches = 20_000;
    let scenario = std::sync::Arc::new(scenario);
    model.check(move || {
        let layout = Layout::new(BUCKET);
        let cells = (0..layout.owners.start).map(|_| AtomicU64::new(0)).collect();
        let world = Rc::new(World {
            cells,
            layout,
            futex: Default::default(),
            exited: AtomicU64::new(0),
            guarded: loom::cell::Cell::new(0),
        });
        let first = Actor {
            table: Table { machine: Model(world, NOW), me: 0 },
            key: Key { identity: b"name".to_vec(), ..Key::default() },
        };
        let scenario = std::sync::Arc::clone(&scenario);
        let finished = first.spawn(move |first| {
            scenario(&first);
            assert!(first.try_lock(Mode::Exclusive).is_some(), "the lock is stuck");
        });
        finished.join().unwrap();
    });
}

#[test]
fn two_who_bind_one_name_exclude_each_other() {
    check(3, |first| {
        let second = first.other(1).spawn(|second| second.try_lock(Mode::Exclusive));
        let holds: Vec<_> = [first.try_lock(Mode::Exclusive), second.join().unwrap()].into_iter().flatten().collect();
        assert_eq!(holds.len(), 1);
        first.write_and_release(holds[0]);
    });
}

#[test]
fn an_entry_that_is_reused_meanwhile_is_not_taken_for_the_old_name() {
    check(3, |first| {
        first.write_and_release(first.try_lock(Mode::Exclusive).unwrap());
        let (index, _) = first.table.recall(&first.key).unwrap();
        let evictor = first.other(1).spawn(move |evictor| {
            evictor.table.start_writing(index).into_iter().for_each(|_| evictor.table.give_up(index));
            evictor.try_lock(Mode::Exclusive).into_iter().for_each(|hold| evictor.write_and_release(hold));
        });
        first.try_lock(Mode::Exclusive).into_iter().for_each(|hold| first.write_and_release(hold));
        evictor.join().unwrap();
    });
}

#[test]
fn a_search_that_meets_a_rebinding_does_not_remember_the_new_name() {
    check(2, |first| {
        let named = |name: String| Actor { key: Key { identity: name.into(), ..Key::default() }, ..first.other(1) };
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        // With all other entries held, a new name can only take this one's.
        let fillers: Vec<_> =
            (1..BUCKET).map(|number| named(number.to_string()).try_lock(Mode::Exclusive).unwrap()).collect();
        first.write_and_release(hold);
        let searcher = first.other(2).spawn(|searcher| (searcher.table.find(&searcher.key), searcher).1);
        let evictor = named("same".into());
        let (rebound, _) = evictor.table.find_or_bind(&evictor.key).unwrap();
        let searcher = searcher.join().unwrap();
        assert!(searcher.table.recall(&searcher.key).is_none_or(|(index, _)| index != rebound));
        fillers.into_iter().for_each(|hold| assert!(first.table.release(hold)));
    });
}

#[test]
fn a_reader_that_detaches_and_exits_still_keeps_a_writer_out() {
    check(3, |first| {
        let reader = first.other(EXITING);
        let hold = reader.try_lock(Mode::READ).unwrap();
        let reader = reader.spawn(move |reader| {
            reader.table.detach(hold, SECOND).unwrap();
            reader.table.machine.0.exited.set(1);
        });
        assert!(first.try_lock(Mode::Exclusive).is_none());
        reader.join().unwrap();
        assert!(first.table.force(&first.key));
    });
}

#[test]
fn a_rival_cannot_spoil_an_adoption() {
    check(3, |first| {
        let secret = first.table.detach(first.try_lock(Mode::Exclusive).unwrap(), SECOND).unwrap();
        let rival = first.other(1).spawn(|rival| assert!(rival.try_lock(Mode::Exclusive).is_none()));
        let claim = Claim { renew: false, ..claim(Mode::Exclusive) };
        let (hold, _) = first.table.adopt(&first.key, secret, &Taker { claim: &claim, trace: b"" }).unwrap();
        rival.join().unwrap();
        first.write_and_release(hold);
    });
}

#[test]
fn no_wake_up_is_lost_whether_the_lock_is_freed_or_handed_over() {
    for since in [LONG_AGO, JUST_NOW] {
        check(3, move |first| {
            let hold = first.try_lock(Mode::Exclusive).unwrap();
            let waiter =
                first.other(1).spawn(move |waiter| waiter.write_and_release(waiter.lock(Mode::Exclusive, since)));
            first.write_and_release(hold);
            first.try_lock(Mode::Exclusive).into_iter().for_each(|hold| first.write_and_release(hold));
            waiter.join().unwrap();
        });
    }
}

#[test]
fn a_woken_waiter_wakes_the_next() {
    for since in [LONG_AGO, JUST_NOW] {
        check(2, move |first| {
            let hold = first.try_lock(Mode::Exclusive).unwrap();
            let wait = move |waiter: Actor| waiter.write_and_release(waiter.lock(Mode::Exclusive, since));
            let waiters = [1, 2].map(|me| first.other(me).spawn(wait));
            first.write_and_release(hold);
            waiters.into_iter().for_each(|waiter| waiter.join().unwrap());
            assert_eq!(first.writes(), 3);
        });
    }
}

#[test]
fn a_lock_that_is_handed_over_cannot_be_taken_back() {
    check(3, |first| {
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        let waiter = first.other(1);
        let place = waiter.enqueue(Mode::Exclusive, LONG_AGO);
        assert!(waiter.step(Mode::Exclusive, &place, 0).is_none());
        let waiter = waiter.spawn(move |waiter| waiter.wait(Mode::Exclusive, &place));
        first.write_and_release(hold);
        assert!(first.try_lock(Mode::Exclusive).is_none());
        first.write_and_release(waiter.join().unwrap());
    });
}

#[test]
fn a_waiter_that_times_out_passes_on_its_offer_or_wake_up() {
    for since in [LONG_AGO, JUST_NOW] {
        check(2, move |first| {
            let hold = first.try_lock(Mode::Exclusive).unwrap();
            let quitter = first.other(1);
            let place = quitter.enqueue(Mode::Exclusive, since - 1);
            assert!(quitter.step(Mode::Exclusive, &place, 0).is_none());
            let quitter = quitter.spawn(move |quitter| quitter.table.leave(&quitter.key, &place));
            let next = first.other(2).spawn(move |next| next.write_and_release(next.lock(Mode::Exclusive, since)));
            first.write_and_release(hold);
            [quitter, next].into_iter().for_each(|thread| thread.join().unwrap());
        });
    }
}

#[test]
fn a_writer_and_a_reader_exclude_and_wake_each_other() {
    check(2, |first| {
        let hold = first.try_lock(Mode::READ).unwrap();
        let writer = first.other(1).spawn(|writer| writer.write_and_release(writer.lock(Mode::Exclusive, LONG_AGO)));
        let reader = first.other(2).spawn(|reader| reader.read_and_release(reader.lock(Mode::READ, JUST_NOW)));
        first.read_and_release(hold);
        [writer, reader].into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_semaphore_gives_its_last_place_once() {
    check(3, |first| {
        let held = first.try_lock(Mode::Shared(2)).unwrap();
        let rival = first.other(1).spawn(|rival| rival.try_lock(Mode::Shared(2)));
        let won: Vec<_> =
            [first.other(2).try_lock(Mode::Shared(2)), rival.join().unwrap()].into_iter().flatten().collect();
        assert_eq!(won.len(), 1);
        [held, won[0]].into_iter().for_each(|hold| first.read_and_release(hold));
    });
}

#[test]
fn a_reader_who_leaves_wakes_the_semaphores_waiter() {
    check(3, |first| {
        let [stays, leaves] = [(); 2].map(|()| first.try_lock(Mode::Shared(2)).unwrap());
        let waiter = first.other(1).spawn(|waiter| waiter.read_and_release(waiter.lock(Mode::Shared(2), LONG_AGO)));
        first.read_and_release(leaves);
        waiter.join().unwrap();
        first.read_and_release(stays);
    });
}

#[test]
fn a_dead_holders_lock_goes_to_one_of_two() {
    for mode in [Mode::Exclusive, Mode::READ] {
        check(3, move |first| {
            first.other(DEAD).try_lock(mode).unwrap();
            let rival = first.other(1).spawn(|rival| rival.try_lock(Mode::Exclusive));
            let won: Vec<_> = [first.try_lock(Mode::Exclusive), rival.join().unwrap()].into_iter().flatten().collect();
            assert_eq!(won.len(), 1);
            first.write_and_release(won[0]);
        });
    }
}

#[test]
fn a_lease_is_either_extended_or_taken_over() {
    check(3, |first| {
        let hold = first.try_claim(&Claim { renew: false, ..claim(Mode::Exclusive) }).unwrap();
        // The holder read its clock just before the lease ended, and the rival reads it just after.
        let mut rival = first.other(1);
        rival.table.machine.1 = NOW + SECOND + MILLI;
        let rival = rival.spawn(|rival| rival.try_lock(Mode::Exclusive));
        let extended = first.table.extend(hold, 5 * SECOND);
        let taken_over = rival.join().unwrap();
        assert_ne!(extended, taken_over.is_some());
        first.write_and_release(taken_over.unwrap_or(hold));
    });
}

#[test]
fn a_detached_hold_is_adopted_once() {
    check(3, |first| {
        let secret = first.table.detach(first.try_lock(Mode::Exclusive).unwrap(), SECOND).unwrap();
        let adopt = move |heir: Actor| {
            heir.table.adopt(&heir.key, secret, &Taker { claim: &claim(Mode::Exclusive), trace: b"" })
        };
        let rival = first.other(1).spawn(adopt);
        let won: Vec<_> = [adopt(first.other(2)), rival.join().unwrap()].into_iter().flatten().collect();
        assert_eq!(won.len(), 1);
        first.write_and_release(won[0].0);
    });
}

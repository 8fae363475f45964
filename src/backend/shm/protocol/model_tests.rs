//! The protocol under loom, which tries every interleaving up to a number of preemptions, and every stale read that
//! the memory model allows. Sleeps here have no timeout, so a lost wake-up is a deadlock, which loom reports.

mod modes;

use super::heartbeat::Heartbeat;
use super::names::{Bind, Names};
use super::release::TURN;
use super::word::WordKind;
use super::{
    Acquire, EntryLeases, HashedName, HeldEntry, Liveness, Machine, QueuePlace, Release, Table, Tokens, TracedClaim,
    TryOutcome, WaitQueue,
};
use crate::backend::Mode;
use crate::backend::shm::file::layout::{BUCKET, TableLayout, entry, waiter};
use crate::backend::traits::{Claim, DetachedAction};
use crate::sys::cell::Cell;
use crate::sys::clock::{FOR_EVER, MILLI, Nanos, SECOND};
use loom::sync::atomic::{AtomicU64, Ordering, fence};
use loom::sync::{Condvar, Mutex};
use loom::thread::{self, JoinHandle};
use std::rc::Rc;

const NOW: Nanos = 10 * SECOND;
/// When a waiter began who is handed the lock, and one who is only woken.
const LONG_AGO: Nanos = SECOND;
const JUST_NOW: Nanos = NOW;
const DEAD: u16 = 3;
/// Alive until `ModelWorld::exited` is set.
const EXITING: u16 = 4;

struct ModelWorld {
    cells: Vec<AtomicU64>,
    layout: TableLayout,
    /// The addresses of the futexes that have a sleeper.
    sleepers: (Mutex<Vec<usize>>, Condvar),
    /// Makes each reading of the clock differ, as a real clock's nanoseconds do.
    ticks: std::cell::Cell<Nanos>,
    /// By default no queue is a crowd, which keeps the search small.
    crowd: std::cell::Cell<usize>,
    exited: AtomicU64,
    /// What the lock guards: loom fails a write that isn't ordered with every other access.
    guarded: loom::cell::Cell<u32>,
}

#[derive(Clone)]
struct ModelMachine(Rc<ModelWorld>, Nanos);

impl Machine for ModelMachine {
    type Cell = AtomicU64;

    fn cells(&self) -> &[AtomicU64] {
        &self.0.cells
    }

    fn layout(&self) -> &TableLayout {
        &self.0.layout
    }

    fn id(&self) -> u64 {
        0x5eed_0000_0000_0001
    }

    fn crowd(&self) -> usize {
        self.0.crowd.get()
    }

    fn barrier(&self) {
        fence(Ordering::SeqCst);
    }

    fn is_alive(&self, owner: u16) -> bool {
        owner != DEAD && (owner != EXITING || self.0.exited.get() == 0)
    }

    fn while_dead(&self, owner: u16, work: impl FnOnce()) {
        if owner == DEAD {
            work();
        }
    }

    fn now(&self) -> Nanos {
        self.1 + self.0.ticks.replace(self.0.ticks.get() + 2)
    }

    fn futex_wait(&self, futex: &AtomicU64, expected: u64, _: Nanos) {
        let (mut sleepers, address) = (self.0.sleepers.0.lock().unwrap(), std::ptr::from_ref(futex).addr());
        if futex.get() == expected {
            sleepers.push(address);
            while sleepers.contains(&address) {
                sleepers = self.0.sleepers.1.wait(sleepers).unwrap();
            }
        }
    }

    fn futex_wake(&self, futex: &AtomicU64) -> bool {
        let mut sleepers = self.0.sleepers.0.lock().unwrap();
        let Some(at) = sleepers.iter().position(|&address| address == std::ptr::from_ref(futex).addr()) else {
            return false;
        };
        sleepers.remove(at);
        self.0.sleepers.1.notify_all();
        true
    }
}

/// One process.
struct Actor {
    table: Table<ModelMachine>,
    identity: Vec<u8>,
}

fn claim(mode: Mode) -> Claim {
    Claim {
        mode,
        ttl: SECOND,
        renew: true,
        max_hold: FOR_EVER,
        timeout: FOR_EVER,
        task: 0,
        blocking: true,
        holds_others: false,
        weight: 0,
        at: 0,
    }
}

fn request(claim: &Claim) -> TracedClaim<'_> {
    TracedClaim { claim, trace: b"" }
}

impl Actor {
    fn other(&self, me: u16) -> Self {
        Self { table: Table { machine: self.table.machine.clone(), me }, identity: self.identity.clone() }
    }

    fn name(&self) -> HashedName<'_> {
        HashedName::inline(&self.identity).unwrap()
    }

    fn spawn<T: 'static>(self, work: impl FnOnce(Self) -> T + 'static) -> JoinHandle<T> {
        thread::spawn(move || work(self))
    }

    fn try_lock_fast(&self) -> Option<HeldEntry> {
        let (acquire, name, claim) = (Acquire(&self.table), self.name(), claim(Mode::Exclusive));
        match acquire.guess(&name) {
            Some(index) => acquire.try_lock_known(index, &name, request(&claim)),
            None => acquire.try_lock_new(&name, request(&claim)),
        }
    }

    fn try_claim(&self, claim: &Claim) -> Option<HeldEntry> {
        let (acquire, usual) = (Acquire(&self.table), claim.mode == Mode::Exclusive && claim.renew);
        let fast = usual.then(|| self.try_lock_fast()).flatten();
        fast.or_else(|| acquired(acquire.try_lock(&self.name(), request(claim), Liveness::Check)))
    }

    fn try_lock(&self, mode: Mode) -> Option<HeldEntry> {
        self.try_claim(&claim(mode))
    }

    fn enqueue(&self, mode: Mode, since: Nanos) -> QueuePlace {
        WaitQueue(&self.table).enqueue(self.name().tag, &claim(mode), since).unwrap()
    }

    /// Joins the queue of a busy lock, without sleeping.
    fn queue_up(&self, since: Nanos) -> QueuePlace {
        let waiter = self.enqueue(Mode::Exclusive, since);
        assert!(self.step(Mode::Exclusive, &waiter, 0).is_none());
        waiter
    }

    fn step(&self, mode: Mode, waiter: &QueuePlace, timeout: Nanos) -> Option<HeldEntry> {
        acquired(Acquire(&self.table).wait(&self.name(), request(&claim(mode)), waiter, Liveness::Assume, timeout, NOW))
    }

    fn wait(&self, mode: Mode, waiter: &QueuePlace) -> HeldEntry {
        std::iter::repeat_with(|| self.step(mode, waiter, FOR_EVER)).flatten().next().unwrap()
    }

    fn lock(&self, mode: Mode, since: Nanos) -> HeldEntry {
        self.wait(mode, &self.enqueue(mode, since))
    }

    fn cancel_wait(&self, waiter: &QueuePlace) {
        Acquire(&self.table).cancel_wait(&self.name(), waiter);
    }

    fn heartbeat(&self, record: u16) -> &AtomicU64 {
        &WaitQueue(&self.table).record(record)[waiter::HEARTBEAT]
    }

    fn write_and_release(&self, hold: HeldEntry) {
        let guarded = &self.table.machine.0.guarded;
        guarded.set(guarded.get() + 1);
        assert!(Release(&self.table).try_release_fast(hold) || Release(&self.table).release(hold));
    }

    fn try_write(&self) {
        if let Some(hold) = self.try_lock(Mode::Exclusive) {
            self.write_and_release(hold);
        }
    }

    fn read_and_release(&self, hold: HeldEntry) {
        self.table.machine.0.guarded.get();
        assert!(Release(&self.table).try_release_fast(hold) || Release(&self.table).release(hold));
    }

    fn writes(&self) -> u32 {
        self.table.machine.0.guarded.get()
    }
}

fn acquired(outcome: TryOutcome) -> Option<HeldEntry> {
    match outcome {
        TryOutcome::Acquired(hold) => Some(hold),
        TryOutcome::Busy => None,
        TryOutcome::Full => panic!("the table has room"),
    }
}

/// Runs the scenario as owner 0; the lock must be free afterwards. `LOOM_MAX_PREEMPTIONS` searches deeper.
fn check(preemptions: usize, scenario: impl Fn(&Actor) + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = model.preemption_bound.or(Some(preemptions));
    model.max_branches = 20_000;
    let scenario = std::sync::Arc::new(scenario);
    model.check(move || {
        let layout = TableLayout::new(BUCKET);
        let world = Rc::new(ModelWorld {
            cells: (0..layout.owners.start).map(|_| AtomicU64::new(0)).collect(),
            layout,
            sleepers: Default::default(),
            ticks: 0.into(),
            crowd: usize::MAX.into(),
            exited: AtomicU64::new(0),
            guarded: loom::cell::Cell::new(0),
        });
        let first = Actor { table: Table { machine: ModelMachine(world, NOW), me: 0 }, identity: b"name".to_vec() };
        let scenario = std::sync::Arc::clone(&scenario);
        let finished = first.spawn(move |first| {
            scenario(&first);
            assert!(first.try_lock(Mode::Exclusive).is_some(), "the lock is stuck");
        });
        finished.join().unwrap();
    });
}

/// As `check`, where two waiters are a crowd.
fn check_crowd(preemptions: usize, scenario: impl Fn(&Actor) + Send + Sync + 'static) {
    check(preemptions, move |first| {
        first.table.machine.0.crowd.set(1);
        scenario(first);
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
        let (index, _) = Names(&first.table).find(&first.name()).unwrap();
        let evictor = first.other(1).spawn(move |evictor| {
            if evictor.table.start_writing(evictor.table.entry(index)).is_some() {
                evictor.table.abort_writing(index);
            }
            evictor.try_write();
        });
        first.try_write();
        evictor.join().unwrap();
    });
}

#[test]
fn a_lock_that_meets_a_rebinding_does_not_take_the_new_name() {
    check(2, |first| {
        let named = |name: String| Actor { identity: name.into(), ..first.other(1) };
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        // With all other entries held, a new name can only take this one's.
        let fillers: Vec<_> =
            (1..BUCKET).map(|number| named(number.to_string()).try_lock(Mode::Exclusive).unwrap()).collect();
        first.write_and_release(hold);
        let locker = first.other(2).spawn(|locker| locker.try_lock_fast());
        let bound = Names(&first.table).bind(&named("same".into()).name(), WordKind::Free, 0);
        if let Some(hold) = locker.join().unwrap() {
            assert_eq!(Names(&first.table).read_name(hold.index, b""), first.identity);
            first.write_and_release(hold);
        } else {
            assert!(matches!(bound, Bind::Bound(..)));
        }
        for hold in fillers {
            assert!(Release(&first.table).release(hold));
        }
    });
}

#[test]
fn a_reader_that_detaches_and_exits_still_keeps_a_writer_out() {
    check(3, |first| {
        let reader = first.other(EXITING);
        let hold = reader.try_lock(Mode::READ).unwrap();
        let reader = reader.spawn(move |reader| {
            Tokens(&reader.table).detach(hold, None, SECOND).unwrap();
            reader.table.machine.0.exited.set(1);
        });
        assert!(first.try_lock(Mode::Exclusive).is_none());
        reader.join().unwrap();
        assert!(Acquire(&first.table).force(&first.name()));
    });
}

#[test]
fn a_rival_cannot_spoil_an_adoption() {
    check(3, |first| {
        let secret = Tokens(&first.table).detach(first.try_lock(Mode::Exclusive).unwrap(), None, SECOND).unwrap();
        let rival = first.other(1).spawn(|rival| assert!(rival.try_lock(Mode::Exclusive).is_none()));
        let claim = Claim { renew: false, ..claim(Mode::Exclusive) };
        let (hold, _) = Tokens(&first.table).adopt(&first.name(), secret, request(&claim)).unwrap();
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
            first.try_write();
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
        let queued = waiter.queue_up(LONG_AGO);
        let waiter = waiter.spawn(move |waiter| waiter.wait(Mode::Exclusive, &queued));
        first.write_and_release(hold);
        assert!(first.try_lock(Mode::Exclusive).is_none());
        first.write_and_release(waiter.join().unwrap());
    });
}

#[test]
fn a_waiter_that_is_awake_leaves_a_free_lock_to_an_older_one() {
    check(2, |first| {
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        let (older, younger) = (first.other(1), first.other(2));
        let queued = older.queue_up(LONG_AGO);
        first.table.entry(hold.index)[entry::BARGING_UNTIL].set(NOW + TURN);
        let older = older.spawn(move |older| older.write_and_release(older.wait(Mode::Exclusive, &queued)));
        let younger = younger.spawn(|younger| {
            let hold = younger.lock(Mode::Exclusive, LONG_AGO + 1);
            assert_eq!(younger.writes(), 2);
            younger.write_and_release(hold);
        });
        first.write_and_release(hold);
        [older, younger].into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_waiter_that_times_out_passes_on_its_offer_or_wake_up() {
    for since in [LONG_AGO, JUST_NOW] {
        check(2, move |first| {
            let hold = first.try_lock(Mode::Exclusive).unwrap();
            let quitter = first.other(1);
            let queued = quitter.queue_up(since - 1);
            let quitter = quitter.spawn(move |quitter| quitter.cancel_wait(&queued));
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
        let extended = EntryLeases(&first.table).extend(hold, 5 * SECOND);
        let taken_over = rival.join().unwrap();
        assert_ne!(extended, taken_over.is_some());
        first.write_and_release(taken_over.unwrap_or(hold));
    });
}

#[test]
fn a_detached_hold_is_adopted_once() {
    check(3, |first| {
        let secret = Tokens(&first.table).detach(first.try_lock(Mode::Exclusive).unwrap(), None, SECOND).unwrap();
        let adopt = move |adopter: Actor| {
            Tokens(&adopter.table).adopt(&adopter.name(), secret, request(&claim(Mode::Exclusive)))
        };
        let rival = first.other(1).spawn(adopt);
        let won: Vec<_> = [adopt(first.other(2)), rival.join().unwrap()].into_iter().flatten().collect();
        assert_eq!(won.len(), 1);
        first.write_and_release(won[0].0);
    });
}

#[test]
fn a_token_either_releases_a_hold_or_adopts_it() {
    check(3, |first| {
        Tokens(&first.table).detach(first.try_lock(Mode::Exclusive).unwrap(), Some(7), SECOND).unwrap();
        let releaser =
            first.other(1).spawn(|other| Tokens(&other.table).act(&other.name(), 7, DetachedAction::Release));
        let adopted = Tokens(&first.table).adopt(&first.name(), 7, request(&claim(Mode::Exclusive)));
        assert_ne!(releaser.join().unwrap().is_some(), adopted.is_some());
        first.write_and_release(adopted.map_or_else(|| first.try_lock(Mode::Exclusive).unwrap(), |(hold, _)| hold));
    });
}

#[test]
fn a_force_ends_a_hold_that_is_being_adopted() {
    check(3, |first| {
        Tokens(&first.table).detach(first.try_lock(Mode::Exclusive).unwrap(), Some(7), SECOND).unwrap();
        let operator = first.other(1).spawn(|operator| Acquire(&operator.table).force(&operator.name()));
        Tokens(&first.table).adopt(&first.name(), 7, request(&claim(Mode::Exclusive)));
        assert!(operator.join().unwrap());
        first.write_and_release(first.try_lock(Mode::Exclusive).unwrap());
    });
}

#[test]
fn a_holder_that_was_forced_cannot_spoil_its_successors_token() {
    check(3, |first| {
        let (hold, successor) = (first.try_lock(Mode::Exclusive).unwrap(), first.other(1));
        let late = first.other(0).spawn(move |first| Tokens(&first.table).detach(hold, Some(1), SECOND));
        assert!(Acquire(&successor.table).force(&successor.name()));
        let tokens = Tokens(&successor.table);
        tokens.detach(successor.try_lock(Mode::Exclusive).unwrap(), Some(2), SECOND).unwrap();
        late.join().unwrap();
        let stands = |secret| tokens.act(&successor.name(), secret, DetachedAction::Ask).is_some();
        assert_eq!((stands(1), stands(2)), (false, true));
        tokens.act(&successor.name(), 2, DetachedAction::Release).unwrap();
    });
}

#[test]
fn no_waiter_stays_dormant_when_the_watcher_leaves() {
    check_crowd(3, |first| {
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        let (watcher, next) = (first.other(1), first.other(2));
        let (watching, queued) = (watcher.queue_up(LONG_AGO), next.queue_up(JUST_NOW));
        let record = queued.record;
        let next = next.spawn(move |next| next.write_and_release(next.wait(Mode::Exclusive, &queued)));
        // As a watcher does that gets the lock: unlike `cancel_wait`, this unparks only dormant waiters.
        WaitQueue(&watcher.table).dequeue(&watching);
        let sleepers = first.table.machine.0.sleepers.0.lock().unwrap();
        assert!(sleepers.is_empty() || !Heartbeat(first.heartbeat(record).get()).is_dormant());
        drop(sleepers);
        first.write_and_release(hold);
        next.join().unwrap();
    });
}

#[test]
fn a_dormant_waiter_that_is_stopped_is_passed_over() {
    for since in [LONG_AGO, JUST_NOW] {
        check_crowd(3, move |first| {
            let hold = first.try_lock(Mode::Exclusive).unwrap();
            let stopped = first.other(1).queue_up(since - 1);
            first.heartbeat(stopped.record).set(Heartbeat::dormant(NOW + SECOND).0);
            let next = first.other(2).spawn(move |next| next.write_and_release(next.lock(Mode::Exclusive, since)));
            first.write_and_release(hold);
            next.join().unwrap();
        });
    }
}

#[test]
fn lowering_the_count_of_records_hides_no_waiter() {
    check_crowd(2, |first| {
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        let quitter = Actor { identity: b"other".to_vec(), ..first.other(1) };
        let [low, high] = [(); 2].map(|()| quitter.enqueue(Mode::Exclusive, JUST_NOW));
        WaitQueue(&quitter.table).publish(&high);
        WaitQueue(&quitter.table).vacate(low.record);
        let quitter = quitter.spawn(move |quitter| WaitQueue(&quitter.table).dequeue(&high));
        let waiter = first.other(2).spawn(|waiter| waiter.write_and_release(waiter.lock(Mode::Exclusive, JUST_NOW)));
        first.write_and_release(hold);
        [quitter, waiter].into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_waiter_that_moves_to_a_lower_record_still_gets_the_lock() {
    check_crowd(3, |first| {
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        let (quitter, straggler) = (first.other(1), first.other(2));
        let (low, mut high) = (quitter.queue_up(JUST_NOW), straggler.queue_up(LONG_AGO));
        quitter.cancel_wait(&low);
        let straggler = straggler.spawn(move |straggler| {
            Acquire(&straggler.table).compact(&straggler.name(), request(&claim(Mode::Exclusive)), &mut high);
            assert_eq!(high.record, low.record);
            straggler.write_and_release(straggler.wait(Mode::Exclusive, &high));
        });
        first.write_and_release(hold);
        straggler.join().unwrap();
    });
}

#[test]
fn the_records_of_dead_waiters_are_cleared_and_those_of_stopped_ones_kept() {
    check_crowd(0, |first| {
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        let [quitter, stopped, dead, also_dead] = [1, 2, DEAD, DEAD].map(|me| first.other(me).queue_up(JUST_NOW));
        for silent in [stopped, dead, also_dead] {
            first.heartbeat(silent.record).set(Heartbeat::parked(LONG_AGO).0);
        }
        first.other(1).cancel_wait(&quitter);
        assert_eq!(WaitQueue(&first.table).used(), 2);
        first.write_and_release(hold);
    });
}

#[test]
fn a_dormant_waiter_gets_the_lock_after_the_watcher() {
    check_crowd(2, |first| {
        let hold = first.try_lock(Mode::Exclusive).unwrap();
        let (watcher, next) = (first.other(1), first.other(2));
        let (watching, queued) = (watcher.queue_up(LONG_AGO), next.queue_up(LONG_AGO + 1));
        let next = next.spawn(move |next| next.write_and_release(next.wait(Mode::Exclusive, &queued)));
        first.write_and_release(hold);
        watcher.write_and_release(watcher.wait(Mode::Exclusive, &watching));
        next.join().unwrap();
    });
}

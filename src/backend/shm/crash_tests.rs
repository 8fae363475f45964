//! Real processes on a real table, killed or stopped before each of their writes to it.

#![allow(unsafe_code)]

use super::file::TableFile;
use super::file::layout::{FORMAT, TableLayout, header};
use crate::backend::operation::{Operation, Pending, Step, Wait};
use crate::backend::traits::{Backend, Claim, Context, DetachedAction, Key, Leases};
use crate::backend::{Caller, Grant, Mode, TableOptions};
use crate::error::Result;
use crate::sys::cell::{Cell, interruption};
use crate::sys::clock::{self, FOR_EVER, MILLI, SECOND};
use crate::sys::{fork, nap};
use std::cell::RefCell;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const ENTRIES: usize = 16;
const NAME: &str = "contested";

type OpenBackend = Box<dyn Backend>;
type PendingAcquire = Box<dyn Pending<Option<Grant>>>;

fn options() -> TableOptions {
    TableOptions { size: TableLayout::new(ENTRIES).bytes(), group: String::new() }
}

fn key(name: &str) -> Key<'_> {
    Key { identity: name.as_bytes(), prefix_len: 0 }
}

fn claim(mode: Mode) -> Claim {
    Claim {
        mode,
        ttl: MILLI,
        renew: true,
        max_hold: clock::FOR_EVER,
        timeout: 0,
        task: 0,
        blocking: true,
        holds_others: false,
        weight: 0,
        at: clock::coarse(),
    }
}

fn leased(mode: Mode, ttl: u64) -> Claim {
    Claim { renew: false, ttl, ..claim(mode) }
}

fn join(path: &Path) -> OpenBackend {
    let caller = Caller { script: b"job.php".to_vec(), trace: b"trace".to_vec() };
    super::open(path, Rc::new(Context { caller: caller.into(), files: options().into(), ..Context::default() }))
}

/// One that has a watchdog, and so takes the fast path.
fn join_watched(path: &Path) -> OpenBackend {
    let mut shm = join(path);
    for _ in 0..2 {
        done(shm.awaited(0)).unwrap();
        shm.end_request();
    }
    shm
}

fn done<T>(operation: Operation<T>) -> Result<T> {
    match operation {
        Operation::Done(result) => result,
        Operation::Pending(_) => panic!("it has to wait"),
    }
}

fn leases(shm: &mut OpenBackend) -> &mut dyn Leases {
    shm.leases().unwrap()
}

fn take(shm: &mut OpenBackend, name: &str, claim: Claim) -> Option<Grant> {
    done(shm.acquire(key(name), &claim)).unwrap()
}

/// False if the hold was lost.
fn release(shm: &mut OpenBackend, name: &str, grant: Grant) -> bool {
    done(shm.release(key(name), grant)).is_ok()
}

fn cycle(shm: &mut OpenBackend, name: &str, claim: Claim) {
    if let Some(grant) = take(shm, name, claim) {
        release(shm, name, grant);
    }
}

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let path = folder.path().join("table");
    (folder, path)
}

fn step(waiting: &mut PendingAcquire, block: u64) -> Option<Grant> {
    match waiting.advance(Wait::Block(block)) {
        Step::Done(result) => result.unwrap(),
        Step::Pending(_) => None,
    }
}

/// Joins the queue and parks for a moment. `None` if the lock is free.
fn queue_up(shm: &mut OpenBackend, mode: Mode) -> Option<PendingAcquire> {
    let Operation::Pending(mut waiting) = shm.acquire(key(NAME), &Claim { timeout: FOR_EVER, ..claim(mode) }) else {
        return None;
    };
    step(&mut waiting, 1).is_none().then_some(waiting)
}

/// Releases the lock to a waiter who is queued in another attachment.
fn hand_over(path: &Path, held: Mode, wanted: Mode, collect: bool) -> Option<bool> {
    let (mut holder, mut waiter) = (join(path), join(path));
    let grant = take(&mut holder, NAME, claim(held))?;
    let mut waiting = queue_up(&mut waiter, wanted)?;
    nap(MILLI);
    release(&mut holder, NAME, grant);
    let grant = collect.then(|| step(&mut waiting, 0))??;
    Some(release(&mut waiter, NAME, grant))
}

/// One waiter lies dormant behind another, moves to its record when that one quits, and gets the lock.
fn crowd(path: &Path) -> Option<bool> {
    let (mut holder, mut waiter) = (join(path), join(path));
    let grant = take(&mut holder, NAME, claim(Mode::Exclusive))?;
    let (watcher, mut waiting) = (queue_up(&mut waiter, Mode::Exclusive)?, queue_up(&mut waiter, Mode::Exclusive)?);
    drop(watcher);
    nap(2 * MILLI);
    if step(&mut waiting, 0).is_some() {
        return None;
    }
    release(&mut holder, NAME, grant);
    let grant = step(&mut waiting, 0)?;
    Some(release(&mut waiter, NAME, grant))
}

fn detach_and_adopt(shm: &mut OpenBackend, mode: Mode) -> Option<bool> {
    let grant = take(shm, NAME, claim(mode))?;
    done(shm.fence(key(NAME), grant)).ok()?;
    let secret = done(leases(shm).detach(key(NAME), grant, None, 2 * MILLI)).ok()?;
    let (grant, _) = done(leases(shm).adopt(key(NAME), secret, &leased(mode, SECOND))).unwrap()?;
    let _ = done(leases(shm).extend(key(NAME), grant, SECOND));
    Some(release(shm, NAME, grant))
}

fn act_by_chosen_token(shm: &mut OpenBackend) -> Option<()> {
    let grant = take(shm, NAME, claim(Mode::Exclusive))?;
    done(leases(shm).detach(key(NAME), grant, Some(7), 2 * MILLI)).ok()?;
    for action in [DetachedAction::Extend(2 * MILLI), DetachedAction::Release] {
        done(leases(shm).on_detached(key(NAME), 7, action)).unwrap()?;
    }
    Some(())
}

fn promote_and_demote(shm: &mut OpenBackend, first: Claim) -> Option<bool> {
    let mut grant = take(shm, NAME, first)?;
    for mode in [Mode::Exclusive, Mode::READ] {
        grant = done(leases(shm).change_mode(key(NAME), grant, &claim(mode))).ok()??;
    }
    Some(release(shm, NAME, grant))
}

type Update = fn(&Path);

/// Between them, these make every kind of write to the table's locks.
const UPDATES: [(&str, Update); 15] = [
    ("lock", |path| cycle(&mut join(path), NAME, claim(Mode::Exclusive))),
    ("lock on the fast path", |path| {
        let mut shm = join_watched(path);
        (0..2).for_each(|_| cycle(&mut shm, NAME, claim(Mode::Exclusive)));
    }),
    ("crowd", |path| _ = crowd(path)),
    ("long name", |path| cycle(&mut join(path), &"x".repeat(100), claim(Mode::Exclusive))),
    ("lease", |path| cycle(&mut join(path), NAME, leased(Mode::Exclusive, SECOND))),
    ("read", |path| cycle(&mut join(path), NAME, leased(Mode::Shared(3), SECOND))),
    ("hand over", |path| _ = hand_over(path, Mode::Exclusive, Mode::Exclusive, true)),
    ("hand over to a reader", |path| _ = hand_over(path, Mode::Exclusive, Mode::READ, true)),
    ("hand over to a quitter", |path| _ = hand_over(path, Mode::READ, Mode::Exclusive, false)),
    ("detach", |path| _ = detach_and_adopt(&mut join(path), Mode::Exclusive)),
    ("detach a reader", |path| _ = detach_and_adopt(&mut join(path), Mode::READ)),
    ("chosen token", |path| _ = act_by_chosen_token(&mut join(path))),
    ("change mode", |path| _ = promote_and_demote(&mut join(path), leased(Mode::READ, SECOND))),
    ("force", |path| {
        let mut shm = join(path);
        (0..2).for_each(|_| _ = take(&mut shm, NAME, claim(Mode::READ)));
        done(leases(&mut shm).force(key(NAME))).unwrap();
    }),
    ("evict", |path| {
        let mut shm = join(path);
        (0..ENTRIES + 1).for_each(|number| cycle(&mut shm, &number.to_string(), claim(Mode::Exclusive)));
    }),
];

/// Runs `work` in a child that gets SIGKILL after that many writes. False if it finished first.
fn killed_after(writes: usize, work: impl FnOnce()) -> bool {
    fork::watch();
    // SAFETY: the child runs only `work`, on its own files, and never returns to the test harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            interruption::plan(writes, || _ = libc::raise(libc::SIGKILL));
            libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err().into());
        }
        let mut status = 0;
        assert_eq!(libc::waitpid(child, &raw mut status, 0), child);
        assert!(status == 0 || libc::WTERMSIG(status) == libc::SIGKILL, "the child failed");
        status != 0
    }
}

/// The bystander still holds its lock alone, the name can be taken once, and no entry has leaked.
fn assert_whole(bystander: &mut OpenBackend, kept: Grant, path: &Path, context: &str) {
    let busy_for_a_while =
        || (0..200).all(|_| (nap(MILLI / 10), take(bystander, NAME, claim(Mode::Exclusive))).1.is_none());
    assert!(!{ busy_for_a_while }(), "{context}: the name is stuck");
    assert_eq!(done(bystander.remaining(key("kept"), kept)).unwrap(), FOR_EVER, "{context}");
    for name in 2..ENTRIES {
        let grant = done(bystander.acquire(key(&format!("filler {name}")), &claim(Mode::Exclusive)));
        assert!(matches!(grant, Ok(Some(_))), "{context}: an entry leaked");
    }
    let mut newcomer = join(path);
    for name in [NAME, "kept"] {
        assert!(take(&mut newcomer, name, claim(Mode::Exclusive)).is_none(), "{context}: two holders");
    }
    assert_eq!(done(newcomer.list(b"")).unwrap().len(), ENTRIES, "{context}");
}

/// Kills the update after `writes`, and then, if asked to, the process that clears up after it. Returns who was killed.
fn crash(update: (&str, Update), writes: usize, recovery_writes: Option<usize>) -> (bool, bool) {
    let (_folder, path) = scratch();
    let mut bystander = join(&path);
    let kept = take(&mut bystander, "kept", claim(Mode::Exclusive)).unwrap();
    let first = killed_after(writes, || update.1(&path));
    let second = recovery_writes
        .is_some_and(|writes| killed_after(writes, || cycle(&mut join(&path), NAME, claim(Mode::Exclusive))));
    assert_whole(
        &mut bystander,
        kept,
        &path,
        &format!("{} killed after {writes}, then after {recovery_writes:?}", update.0),
    );
    (first, second)
}

#[test]
fn a_kill_before_any_write_leaves_the_table_whole() {
    for update in UPDATES {
        let kills = (0..).take_while(|&writes| crash(update, writes, None).0).count();
        assert!(kills > 10, "{} was killed only {kills} times", update.0);
        println!("{}: {kills} kills", update.0);
    }
}

fn crash_twice_everywhere(update: (&str, Update)) {
    let mut pairs = 0;
    for writes in (0..).take_while(|&writes| crash(update, writes, None).0) {
        pairs += (0..).take_while(|&recovery| crash(update, writes, Some(recovery)).1).count();
    }
    assert!(pairs > 100, "{} had only {pairs} pairs of kills", update.0);
    println!("{}: {pairs} pairs of kills", update.0);
}

#[test]
fn a_second_kill_during_recovery_leaves_the_table_whole() {
    // Evicting repeats the first update seventeen times.
    let updates = UPDATES.into_iter().filter(|update| update.0 != "evict");
    // A crash is mostly waiting, so the updates run side by side.
    std::thread::scope(|scope| updates.for_each(|update| _ = scope.spawn(move || crash_twice_everywhere(update))));
}

/// To the others, a process that is interrupted while they run is as good as stopped.
#[test]
fn a_process_stopped_before_any_write_can_be_forced_and_then_disturbs_nobody() {
    for (name, update) in UPDATES {
        for writes in 0.. {
            let (_folder, path) = scratch();
            let rescuer = Rc::new(RefCell::new((join(&path), None)));
            cycle(&mut rescuer.borrow_mut().0, "another name", claim(Mode::Exclusive));
            let meanwhile = Rc::clone(&rescuer);
            interruption::plan(writes, move || {
                let (shm, grant) = &mut *meanwhile.borrow_mut();
                // A stopped waiter keeps a hand-off until its heartbeat is old.
                *grant = (0..200).find_map(|_| {
                    done(leases(shm).force(key(NAME))).unwrap();
                    take(shm, NAME, leased(Mode::Exclusive, 1000 * SECOND)).or_else(|| (nap(MILLI), None).1)
                });
            });
            update(&path);
            if interruption::cancel() {
                break;
            }
            let (shm, grant) = &mut *rescuer.borrow_mut();
            let grant = grant.unwrap_or_else(|| panic!("{name} stopped after {writes}: stuck"));
            let left = done(shm.remaining(key(NAME), grant)).ok();
            assert!(
                name == "force" || left > Some(900 * SECOND),
                "{name} stopped after {writes}: the next lease is {left:?}"
            );
        }
    }
}

#[test]
fn a_table_of_another_format_is_replaced_only_when_nothing_holds_it() {
    let (_folder, path) = scratch();
    let mut old = join(&path);
    let grant = take(&mut old, NAME, claim(Mode::Exclusive)).unwrap();
    TableFile::open(&path, &options()).unwrap().cells()[header::FORMAT].set(FORMAT + 1);
    let refusal = || done(join(&path).acquire(key(NAME), &claim(Mode::Exclusive))).err();
    assert!(refusal().unwrap().cause().contains("has format 2"));
    done(leases(&mut old).detach(key(NAME), grant, None, 2 * SECOND)).unwrap();
    drop(old);
    assert!(refusal().is_some(), "a detached hold is still there");
    nap(2 * SECOND + 50 * MILLI);
    assert!(refusal().is_none());
}

#[test]
fn garbage_between_good_seals_causes_no_crash_or_hang() {
    for seed in 0..200u64 {
        let (_folder, path) = scratch();
        cycle(&mut join(&path), NAME, claim(Mode::Exclusive));
        let (layout, file) = (TableLayout::new(ENTRIES), std::fs::File::options().write(true).open(&path).unwrap());
        let mut random = blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof();
        let TableLayout { entries, tags, probe_distances, waiter_keys, waiters, owners, ring, .. } = layout;
        for region in [header::FENCE..header::CELLS, entries, tags, probe_distances, waiter_keys, waiters, owners, ring]
        {
            let mut garbage = vec![0; region.len() * 8];
            random.fill(&mut garbage);
            file.write_all_at(&garbage, region.start as u64 * 8).unwrap();
        }
        let (mut first, mut second) = (join(&path), join(&path));
        for mode in [Mode::READ, Mode::Exclusive] {
            let name = format!("{mode:?}");
            let grant = take(&mut first, &name, claim(mode)).expect("a new name is free");
            assert!(take(&mut second, &name, claim(Mode::Exclusive)).is_none());
            assert!(done(second.list(b"")).unwrap().iter().any(|view| view.identity == name.as_bytes()));
            assert!(release(&mut first, &name, grant));
        }
    }
}

/// The watchdog and a newcomer both act between any two of the worker's writes.
#[test]
fn a_table_deleted_at_any_point_of_the_fast_path_gives_no_second_holder() {
    for writes in 0.. {
        let (_folder, path) = scratch();
        let mut worker = join_watched(&path);
        cycle(&mut worker, NAME, claim(Mode::Exclusive));
        let newcomer = Rc::new(RefCell::new((join(&path), false)));
        let (meanwhile, deleted) = (Rc::clone(&newcomer), path.clone());
        interruption::plan(writes, move || {
            std::fs::remove_file(deleted).unwrap();
            nap(crate::sys::watchdog::INTERVAL + 100 * MILLI);
            let (shm, holds) = &mut *meanwhile.borrow_mut();
            *holds = matches!(shm.acquire(key(NAME), &claim(Mode::Exclusive)), Operation::Done(Ok(Some(_))));
        });
        let grant = take(&mut worker, NAME, claim(Mode::Exclusive));
        if interruption::cancel() {
            return assert!(writes > 1);
        }
        assert_ne!(grant.is_some(), newcomer.borrow().1, "deleted after {writes}");
    }
}

#[test]
fn a_waiter_in_a_deleted_table_gets_no_lock_that_is_held_in_the_new_one() {
    let (_folder, path) = scratch();
    let [mut holder, mut first, mut second, mut third, mut newcomer] = [(); 5].map(|()| join(&path));
    let grant = take(&mut holder, NAME, claim(Mode::Exclusive)).unwrap();
    // The third finds a crowd, and so leaves the folder while it waits.
    let ahead = [&mut first, &mut second].map(|shm| queue_up(shm, Mode::Exclusive).unwrap());
    let mut waiting = queue_up(&mut third, Mode::Exclusive).unwrap();
    drop(ahead);
    std::fs::remove_file(&path).unwrap();
    assert!(release(&mut holder, NAME, grant));
    let grant = take(&mut newcomer, NAME, claim(Mode::Exclusive)).unwrap();
    done(leases(&mut newcomer).detach(key(NAME), grant, None, 60 * SECOND)).unwrap();
    assert!(matches!(waiting.advance(Wait::Block(0)), Step::Done(Err(_))));
    drop(waiting);
    assert!(take(&mut third, NAME, claim(Mode::Exclusive)).is_none());
}

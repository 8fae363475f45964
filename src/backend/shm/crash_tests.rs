//! Real processes on a real table, killed or stopped before each of their writes to it.

#![allow(unsafe_code)]

use super::Shm;
use crate::backend::{Backend, Caller, Claim, Effort, Grant, Key, Leases, Mode};
use crate::sys::cell::{Cell, interruption};
use crate::sys::clock::{self, FOR_EVER, MILLI, SECOND};
use crate::sys::{fork, nap};
use crate::table::layout::{FORMAT, Layout, header};
use crate::table::{TableFile, TableOptions};
use std::cell::RefCell;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const ENTRIES: usize = 16;
const NAME: &str = "contested";

fn options() -> TableOptions {
    TableOptions { size: Layout::new(ENTRIES).bytes(), group: String::new() }
}

fn key(name: &str) -> Key {
    Key { identity: name.into(), ..Key::default() }
}

fn claim(mode: Mode) -> Claim {
    Claim { mode, ttl: MILLI, renew: true, task: 0, at: clock::coarse(), patience: FOR_EVER }
}

fn leased(mode: Mode, ttl: u64) -> Claim {
    Claim { renew: false, ttl, ..claim(mode) }
}

fn join(path: &Path) -> Shm {
    let mut shm = Shm::new(path);
    shm.introduce(&Caller { script: b"job.php".to_vec(), trace: b"trace".to_vec() }, &options());
    shm
}

fn take(shm: &mut Shm, name: &str, claim: Claim) -> Option<Grant> {
    shm.attempt(&key(name), &claim, Effort::Full).unwrap()
}

fn cycle(shm: &mut Shm, name: &str, claim: Claim) {
    if let Some(grant) = take(shm, name, claim) {
        shm.release(&key(name), grant).unwrap();
    }
}

fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let path = folder.path().join("table");
    (folder, path)
}

/// Releases the lock to a waiter who is queued in another attachment.
fn hand_over(path: &Path, held: Mode, wanted: Mode, collect: bool) {
    let (mut holder, mut waiter) = (join(path), join(path));
    let Some(grant) = take(&mut holder, NAME, claim(held)) else { return };
    let ticket = waiter.enqueue(&key(NAME), &claim(wanted), true);
    if waiter.wait(&key(NAME), &claim(wanted), ticket, 0).unwrap().is_some() {
        return;
    }
    nap(MILLI);
    holder.release(&key(NAME), grant).unwrap();
    match collect.then(|| waiter.wait(&key(NAME), &claim(wanted), ticket, 0).unwrap()).flatten() {
        Some(grant) => _ = waiter.release(&key(NAME), grant).unwrap(),
        None => waiter.leave(&key(NAME), ticket),
    }
}

fn detach_and_adopt(shm: &mut Shm, mode: Mode) -> Option<()> {
    let grant = take(shm, NAME, claim(mode))?;
    shm.fence(&key(NAME), grant).unwrap();
    let secret = shm.detach(&key(NAME), grant, 2 * MILLI).unwrap()?;
    let (grant, _) = shm.adopt(&key(NAME), secret, &leased(mode, SECOND)).unwrap()?;
    shm.extend(&key(NAME), grant, SECOND).unwrap();
    shm.release(&key(NAME), grant).ok().map(drop)
}

type Update = fn(&Path);

/// Between them, these make every kind of write to the table's locks.
const UPDATES: [(&str, Update); 11] = [
    ("lock", |path| cycle(&mut join(path), NAME, claim(Mode::Exclusive))),
    ("long name", |path| cycle(&mut join(path), &"x".repeat(100), claim(Mode::Exclusive))),
    ("lease", |path| cycle(&mut join(path), NAME, leased(Mode::Exclusive, SECOND))),
    ("read", |path| cycle(&mut join(path), NAME, leased(Mode::Shared(3), SECOND))),
    ("hand over", |path| hand_over(path, Mode::Exclusive, Mode::Exclusive, true)),
    ("hand over to a reader", |path| hand_over(path, Mode::Exclusive, Mode::READ, true)),
    ("hand over to a quitter", |path| hand_over(path, Mode::READ, Mode::Exclusive, false)),
    ("detach", |path| _ = detach_and_adopt(&mut join(path), Mode::Exclusive)),
    ("detach a reader", |path| _ = detach_and_adopt(&mut join(path), Mode::READ)),
    ("force", |path| {
        let mut shm = join(path);
        (0..2).for_each(|_| _ = take(&mut shm, NAME, claim(Mode::READ)));
        shm.force(&key(NAME)).unwrap();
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
fn assert_whole(bystander: &mut Shm, kept: Grant, path: &Path, context: &str) {
    let busy_for_a_while =
        || (0..200).all(|_| (nap(MILLI / 10), take(bystander, NAME, claim(Mode::Exclusive))).1.is_none());
    assert!(!{ busy_for_a_while }(), "{context}: the name is stuck");
    assert_eq!(bystander.remaining(&key("kept"), kept).unwrap(), Some(FOR_EVER), "{context}");
    for name in 2..ENTRIES {
        let grant = bystander.attempt(&key(&format!("filler {name}")), &claim(Mode::Exclusive), Effort::Full);
        assert!(matches!(grant, Ok(Some(_))), "{context}: an entry leaked");
    }
    let mut newcomer = join(path);
    for name in [NAME, "kept"] {
        assert!(take(&mut newcomer, name, claim(Mode::Exclusive)).is_none(), "{context}: two holders");
    }
    assert_eq!(newcomer.list(b"").unwrap().len(), ENTRIES, "{context}");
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

#[test]
fn a_second_kill_during_recovery_leaves_the_table_whole() {
    // Evicting repeats the first update seventeen times.
    for update in UPDATES.into_iter().filter(|update| update.0 != "evict") {
        let mut pairs = 0;
        for writes in (0..).take_while(|&writes| crash(update, writes, None).0) {
            pairs += (0..).take_while(|&recovery| crash(update, writes, Some(recovery)).1).count();
        }
        assert!(pairs > 100, "{} had only {pairs} pairs of kills", update.0);
        println!("{}: {pairs} pairs of kills", update.0);
    }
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
                // A stopped waiter keeps an offer until its heartbeat is old.
                *grant = (0..200).find_map(|_| {
                    shm.force(&key(NAME)).unwrap();
                    take(shm, NAME, leased(Mode::Exclusive, 1000 * SECOND)).or_else(|| (nap(MILLI), None).1)
                });
            });
            update(&path);
            if interruption::cancel() {
                break;
            }
            let (shm, grant) = &mut *rescuer.borrow_mut();
            let left = shm
                .remaining(&key(NAME), grant.unwrap_or_else(|| panic!("{name} stopped after {writes}: stuck")))
                .unwrap();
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
    let refusal = || join(&path).attempt(&key(NAME), &claim(Mode::Exclusive), Effort::Full).err();
    assert!(refusal().unwrap().cause().contains("has format 2"));
    old.detach(&key(NAME), grant, 300 * MILLI).unwrap().unwrap();
    drop(old);
    assert!(refusal().is_some(), "a detached hold is still there");
    nap(350 * MILLI);
    assert!(refusal().is_none());
}

#[test]
fn garbage_between_good_seals_causes_no_crash_or_hang() {
    for seed in 0..200u64 {
        let (_folder, path) = scratch();
        cycle(&mut join(&path), NAME, claim(Mode::Exclusive));
        let (layout, file) = (Layout::new(ENTRIES), std::fs::File::options().write(true).open(&path).unwrap());
        let mut random = blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof();
        let Layout { entries, tags, reaches, wants, waiters, owners, ring, .. } = layout;
        for region in [header::FENCE..header::CELLS, entries, tags, reaches, wants, waiters, owners, ring] {
            let mut garbage = vec![0; region.len() * 8];
            random.fill(&mut garbage);
            file.write_all_at(&garbage, region.start as u64 * 8).unwrap();
        }
        let (mut first, mut second) = (join(&path), join(&path));
        for mode in [Mode::READ, Mode::Exclusive] {
            let name = format!("{mode:?}");
            let grant = take(&mut first, &name, claim(mode)).expect("a new name is free");
            assert!(take(&mut second, &name, claim(Mode::Exclusive)).is_none());
            assert!(second.list(b"").unwrap().iter().any(|view| view.identity == name.as_bytes()));
            assert!(first.release(&key(&name), grant).unwrap());
        }
    }
}

//! Lock files.
//!
//! A file with a plain name stays for good: other programs may have opened it for `flock()`, and would go on to lock
//! an unlinked file. A file with a hashed name is ours alone, so its last holder unlinks it, and every new holder
//! checks that its file is still linked. A hold is lost once its path no longer leads to its file, because others then
//! lock another.

mod folder;

use super::operation::{Operation, Pending, Step, Wait};
use super::traits::{Backend, Claim, Context, Detail, Key};
use super::{Grant, Holder, View};
use crate::error::{Result, Who, fail};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use crate::sys::fork::Private;
use crate::sys::{self, descriptor};
use folder::{Folder, refusal};
use rustix::fs::{FlockOperation, Stat, flock, fstat, lstat};
use rustix::io::Errno;
use slab::Slab;
use std::cell::RefCell;
use std::fs::File;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const LONGEST_PLAIN: usize = 200;
/// A waiter polls less often the longer it has waited, so that many waiters don't crowd out the holder.
const POLL: RangeInclusive<Nanos> = MILLI / 4..=20 * MILLI;

pub fn open(folder: &Path, context: Rc<Context>) -> Box<dyn Backend> {
    Box::new(Flock(Rc::new(Files { folder: Folder::new(folder, context), holds: RefCell::default() })))
}

struct Flock(Rc<Files>);

/// What the back end shares with its waiters.
struct Files {
    folder: Folder,
    /// By grant.
    holds: RefCell<Slab<HeldFile>>,
}

struct HeldFile {
    file: Private<File>,
    path: PathBuf,
    /// The file as it was when it was locked.
    stat: Stat,
}

struct FileWait {
    files: Rc<Files>,
    path: PathBuf,
    is_plain: bool,
    shared: bool,
    began: Nanos,
    deadline: Nanos,
}

fn plain(key: Key<'_>) -> Option<&str> {
    key.plain(LONGEST_PLAIN).filter(|name| !matches!(*name, "." | ".."))
}

impl HeldFile {
    fn is_at_its_path(&self) -> bool {
        match lstat(&self.path) {
            Ok(found) => (found.st_dev, found.st_ino) == (self.stat.st_dev, self.stat.st_ino),
            Err(Errno::NOENT | Errno::NOTDIR) => false,
            // The process may have given up its right to look into the folder.
            Err(_) => stat_if_linked(&self.file).is_some(),
        }
    }

    fn check(&self) -> Result<()> {
        if self.is_at_its_path() { Ok(()) } else { Err(fail!(Ended, "its file was deleted or moved")) }
    }
}

fn stat_if_linked(file: &File) -> Option<Stat> {
    fstat(file).ok().filter(|about| about.st_nlink > 0)
}

fn try_lock(path: &Path, file: &File, shared: bool) -> Result<bool> {
    let how = if shared { FlockOperation::NonBlockingLockShared } else { FlockOperation::NonBlockingLockExclusive };
    match flock(file, how) {
        Ok(()) => Ok(true),
        Err(Errno::WOULDBLOCK) => Ok(false),
        Err(error) => Err(refusal(path, error)),
    }
}

/// The processes that the kernel lists as holding a `flock` on this file, as far as this PID namespace shows them.
fn holding_pids(file: &File) -> Vec<u32> {
    let Ok(about) = fstat(file) else { return Vec::new() };
    let place =
        format!("{:02x}:{:02x}:{}", rustix::fs::major(about.st_dev), rustix::fs::minor(about.st_dev), about.st_ino);
    let locks = descriptor::read("/proc/locks").unwrap_or_default();
    let pid = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, _, pid, at, ..] if at == place => pid.parse().ok(),
        _ => None,
    };
    String::from_utf8_lossy(&locks).lines().filter_map(pid).collect()
}

impl Files {
    fn path(&self, key: Key) -> PathBuf {
        plain(key).map_or_else(|| self.folder.path.join(key.hashed()), |name| self.folder.path.join(name))
    }

    /// A hold takes `path` over, and leaves it empty.
    fn try_acquire(&self, path: &mut PathBuf, is_plain: bool, shared: bool) -> Result<Option<Grant>> {
        loop {
            let opened = self.folder.open(path)?;
            let Some(file) = (if opened.is_some() { opened } else { self.folder.make_file(path, is_plain)? }) else {
                continue;
            };
            if !try_lock(path, &file, shared)? {
                return Ok(None);
            }
            if let Some(stat) = stat_if_linked(&file) {
                let hold = HeldFile { file, path: std::mem::take(path), stat };
                return Ok(Some(Grant::new(self.holds.borrow_mut().insert(hold) as u64, 0, false)));
            }
        }
    }

    fn release(&self, key: Key, grant: Grant) -> Result<()> {
        let hold = self.holds.borrow_mut().remove(grant.id as usize);
        let outcome = hold.check();
        let removable = plain(key).is_none() && !self.folder.is_on_network(&hold.file);
        // A reader's lock is dropped on the way to an exclusive one, so the file may be unlinked in between.
        if removable && flock(&*hold.file, FlockOperation::NonBlockingLockExclusive).is_ok() && hold.is_at_its_path() {
            let _ = std::fs::remove_file(&hold.path);
        }
        // Closing isn't enough: a child that was just forked may not have closed its copy yet.
        let _ = flock(&*hold.file, FlockOperation::Unlock);
        outcome
    }

    fn inspect(&self, key: Key) -> Result<View> {
        let (path, mut view) = (self.path(key), View { identity: key.identity.to_vec(), ..View::default() });
        let Some(file) = self.folder.open(&path)? else { return Ok(view) };
        let free = try_lock(&path, &file, false)?;
        view.shared = !free && try_lock(&path, &file, true)?;
        let _ = flock(&*file, FlockOperation::Unlock);
        if free {
            return Ok(view);
        }
        let pids = holding_pids(&file);
        let holder = |at| Holder {
            who: Who { pid: pids.get(at).copied(), remaining: Some(f64::INFINITY), ..Who::default() },
            ..Holder::default()
        };
        view.holders = (0..pids.len().max(1)).map(holder).collect();
        Ok(view)
    }
}

impl Backend for Flock {
    fn acquire(&mut self, key: Key, claim: &Claim) -> Operation<Option<Grant>> {
        let (mut path, is_plain, shared) = (self.0.path(key), plain(key).is_some(), claim.mode.is_shared());
        match self.0.try_acquire(&mut path, is_plain, shared) {
            Ok(None) if claim.timeout > 0 => {
                let (files, began) = (Rc::clone(&self.0), clock::now());
                let deadline = began.saturating_add(claim.timeout);
                Operation::Pending(Box::new(FileWait { files, path, is_plain, shared, began, deadline }))
            }
            outcome => outcome.into(),
        }
    }

    fn release(&mut self, key: Key, grant: Grant) -> Operation<()> {
        self.0.release(key, grant).into()
    }

    fn remaining(&mut self, _: Key, grant: Grant) -> Operation<Nanos> {
        self.0.holds.borrow()[grant.id as usize].check().map(|()| FOR_EVER).into()
    }

    fn inspect(&mut self, key: Key, _: Detail) -> Operation<View> {
        self.0.inspect(key).into()
    }
}

impl FileWait {
    fn pause(&self) -> Nanos {
        let now = clock::now();
        ((now - self.began) / 2).clamp(*POLL.start(), *POLL.end()).min(self.deadline.saturating_sub(now))
    }
}

impl Pending<Option<Grant>> for FileWait {
    fn advance(&mut self, wait: Wait) -> Step<Option<Grant>> {
        if let Wait::Block(limit) = wait {
            sys::nap(limit.min(self.pause()));
        }
        match self.files.try_acquire(&mut self.path, self.is_plain, self.shared) {
            Ok(None) if clock::now() < self.deadline => Step::Pending(self.pause()),
            outcome => Step::Done(outcome),
        }
    }
}

//! Lock files.
//!
//! A file with a plain name stays for good: other programs may have opened it for `flock()`, and would go on to lock
//! an unlinked file. A file with a hashed name is ours alone, so its last holder unlinks it, and every new holder
//! checks that its file is still linked.

use super::{Backend, Claim, Effort, Grant, Holder, Key, Ticket, View};
use crate::error::{Error, Result, Who, fail};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos};
use crate::sys::fork::Private;
use crate::text::printable;
use rustix::fs::{FlockOperation, Mode, OFlags, flock, fstat};
use rustix::io::Errno;
use slab::Slab;
use std::ops::RangeInclusive;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const LONGEST_PLAIN: usize = 200;
/// A waiter polls less often the longer it has waited, so that many waiters don't crowd out the holder.
const POLL: RangeInclusive<Nanos> = MILLI / 4..=20 * MILLI;
const OPEN: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK);

pub struct Flock {
    folder: PathBuf,
    holds: Slab<Private<OwnedFd>>,
}

fn plain(key: &Key) -> Option<&str> {
    key.plain(LONGEST_PLAIN).filter(|name| !matches!(*name, "." | ".."))
}

fn linked(file: &OwnedFd) -> bool {
    fstat(file).is_ok_and(|about| about.st_nlink > 0)
}

impl Flock {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), holds: Slab::new() }
    }

    fn path(&self, key: &Key) -> PathBuf {
        plain(key).map_or_else(|| self.folder.join(key.hashed()), |name| self.folder.join(name))
    }

    /// Opens before it creates, because `O_CREAT` on another user's file in a sticky folder may be refused.
    fn open(&self, path: &Path) -> Result<Private<OwnedFd>> {
        let mut made_folder = false;
        loop {
            let opened = match rustix::fs::open(path, OPEN, Mode::empty()) {
                Err(Errno::NOENT) => {
                    rustix::fs::open(path, OPEN | OFlags::CREATE | OFlags::EXCL, Mode::from_raw_mode(0o666))
                }
                opened => opened,
            };
            match opened {
                Ok(file) => return Private::open(|| std::io::Result::Ok(file)).map_err(|error| refusal(path, error)),
                Err(Errno::EXIST) => {}
                Err(Errno::NOENT) if !std::mem::replace(&mut made_folder, true) => {
                    std::fs::create_dir_all(&self.folder).map_err(|error| refusal(&self.folder, error))?;
                }
                Err(error) => return Err(refusal(path, error)),
            }
        }
    }
}

fn try_lock(path: &Path, file: &OwnedFd, shared: bool) -> Result<bool> {
    let how = if shared { FlockOperation::NonBlockingLockShared } else { FlockOperation::NonBlockingLockExclusive };
    match flock(file, how) {
        Ok(()) => Ok(true),
        Err(Errno::WOULDBLOCK) => Ok(false),
        Err(error) => Err(refusal(path, error)),
    }
}

fn refusal(path: &Path, error: impl Into<std::io::Error>) -> Box<Error> {
    let error = error.into();
    let mend = match error.raw_os_error() {
        Some(libc::EMFILE | libc::ENFILE) => "Each hold takes a descriptor: raise ulimit -n",
        Some(libc::ELOOP) => "It is a symbolic link: remove it",
        _ => "The DSN must name a folder where this user can read and create files",
    };
    fail!(Unusable, "The lock file {} can't be used: {error}. {mend}.", printable(path.as_os_str().as_bytes()))
}

/// The processes that the kernel lists as holding a `flock` on this file, as far as this PID namespace shows them.
fn holding_pids(file: &OwnedFd) -> Vec<u32> {
    let Ok(about) = fstat(file) else { return Vec::new() };
    let place =
        format!("{:02x}:{:02x}:{}", rustix::fs::major(about.st_dev), rustix::fs::minor(about.st_dev), about.st_ino);
    let locks = std::fs::read_to_string("/proc/locks").unwrap_or_default();
    let pid = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, _, pid, at, ..] if at == place => pid.parse().ok(),
        _ => None,
    };
    locks.lines().filter_map(pid).collect()
}

impl Backend for Flock {
    fn attempt(&mut self, key: &Key, claim: &Claim, _: Effort) -> Result<Option<Grant>> {
        let path = self.path(key);
        loop {
            let file = self.open(&path)?;
            if !try_lock(&path, &file, claim.mode.is_shared())? {
                return Ok(None);
            }
            if linked(&file) {
                return Ok(Some(Grant::new(self.holds.insert(file) as u64, 0, false)));
            }
        }
    }

    fn enqueue(&mut self, _: &Key, _: &Claim, _: bool) -> Ticket {
        Ticket(clock::now())
    }

    fn wait(&mut self, key: &Key, claim: &Claim, Ticket(began): Ticket, block: Nanos) -> Result<Option<Grant>> {
        crate::sys::nap(block.min(((clock::now() - began) / 2).clamp(*POLL.start(), *POLL.end())));
        self.attempt(key, claim, Effort::Full)
    }

    fn tick(&self) -> Nanos {
        *POLL.end()
    }

    fn release(&mut self, key: &Key, grant: Grant) -> Result<bool> {
        let file = self.holds.remove(grant.id as usize);
        let intact = linked(&file);
        // A reader's lock is dropped on the way to an exclusive one, so the file may be unlinked in between.
        if plain(key).is_none() && flock(&*file, FlockOperation::NonBlockingLockExclusive).is_ok() && linked(&file) {
            let _ = std::fs::remove_file(self.path(key));
        }
        // Closing isn't enough: a child that was just forked may not have closed its copy yet.
        let _ = flock(&*file, FlockOperation::Unlock);
        Ok(intact)
    }

    fn remaining(&mut self, _: &Key, grant: Grant) -> Result<Option<Nanos>> {
        Ok(linked(&self.holds[grant.id as usize]).then_some(FOR_EVER))
    }

    fn view(&mut self, key: &Key, _: Nanos) -> Result<View> {
        let (path, mut view) = (self.path(key), View { identity: key.identity.clone(), ..View::default() });
        let file = match rustix::fs::open(&path, OPEN, Mode::empty()) {
            Err(Errno::NOENT) => return Ok(view),
            opened => Private::open(|| opened).map_err(|error| refusal(&path, error))?,
        };
        if try_lock(&path, &file, false)? {
            return Ok(view);
        }
        view.shared = try_lock(&path, &file, true)?;
        let _ = flock(&*file, FlockOperation::Unlock);
        let pids = holding_pids(&file);
        let holder = |at| Holder {
            who: Who { pid: pids.get(at).copied(), remaining: Some(f64::INFINITY), ..Who::default() },
            ..Holder::default()
        };
        view.holders = (0..pids.len().max(1)).map(holder).collect();
        Ok(view)
    }
}

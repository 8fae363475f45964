//! Keeps a forked child from sharing its parent's locks, and from inheriting another thread's half-done work.
//!
//! The child closes every `Private` descriptor before `fork` returns, and `count` changes. Whoever owns a `Private`
//! value must notice the new count and not use that value again.
//!
//! Only `std`'s locks are used here and on background threads. Each is one word, whereas parking_lot has a
//! process-wide table that a fork could copy while another thread has it locked.

use super::descriptor::above_stdio;
use super::locked;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::io;
use std::mem::{self, ManuallyDrop};
use std::ops::{Deref, DerefMut};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, Once, OnceLock, PoisonError, RwLock, RwLockWriteGuard};

static COUNT: AtomicU64 = AtomicU64::new(0);
/// Locked for writing during a fork, and for reading by `postponed`.
static GATE: RwLock<()> = RwLock::new(());
/// Locked only by a thread that has `GATE`, so never by a thread that a fork leaves behind.
static PRIVATE: Mutex<BTreeSet<RawFd>> = Mutex::new(BTreeSet::new());

thread_local! {
    /// It has no destructor, so a thread may fork at any time of its life.
    static FORKING: Cell<Option<ManuallyDrop<RwLockWriteGuard<'static, ()>>>> = const { Cell::new(None) };
}

/// The forks since `watch` that led to this process. A child's count differs from its parent's.
#[inline]
pub fn count() -> u64 {
    COUNT.load(Relaxed)
}

/// Called at start-up, before there are other threads that could fork.
pub fn watch() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        // foldhash makes its seed under a spin lock, which would stay locked in a child.
        foldhash::SharedSeed::global_random();
        // SAFETY: the handlers are plain functions of a library that is never unmapped.
        unsafe { libc::pthread_atfork(Some(close_gate), Some(open_gate), Some(in_child)) };
    });
}

/// Makes other threads' forks wait until `work` is done. It must be short, and must not use this module again.
pub fn postponed<T>(work: impl FnOnce() -> T) -> T {
    let _gate = GATE.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

/// Whether some thread is inside `postponed`.
#[cfg(feature = "tls")]
pub fn is_postponed() -> bool {
    matches!(GATE.try_write(), Err(std::sync::TryLockError::WouldBlock))
}

/// `OnceLock::get_or_init` for a static. A child forked in the middle of that would wait for ever.
#[inline]
pub fn get_or_init<T>(cell: &OnceLock<T>, init: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| postponed(|| cell.get_or_init(init)))
}

extern "C" fn close_gate() {
    FORKING.set(Some(ManuallyDrop::new(GATE.write().unwrap_or_else(PoisonError::into_inner))));
}

extern "C" fn open_gate() {
    drop(FORKING.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    COUNT.fetch_add(1, Relaxed);
    for fd in mem::take(&mut *locked(&PRIVATE)) {
        // SAFETY: the descriptor's `Private` doesn't close it again, and isn't used, now that the count has changed.
        unsafe { libc::close(fd) };
    }
    open_gate();
}

/// A file or socket that children of this process don't keep open, and whose number is above 2. Any thread may open
/// and drop one. It must also be close-on-exec.
pub struct Private<T: AsRawFd> {
    inner: ManuallyDrop<T>,
    forks: u64,
}

impl<T: AsRawFd + From<OwnedFd> + Into<OwnedFd>> Private<T> {
    /// Forks wait for `open`, so it should only make the descriptor: connect a socket afterwards.
    pub fn open<E: Into<io::Error>>(open: impl FnOnce() -> Result<T, E>) -> io::Result<Self> {
        postponed(|| {
            let inner = above_stdio(open().map_err(Into::into)?)?;
            locked(&PRIVATE).insert(inner.as_raw_fd());
            Ok(Self { inner: ManuallyDrop::new(inner), forks: count() })
        })
    }
}

impl<T: AsRawFd> Drop for Private<T> {
    fn drop(&mut self) {
        // In a child the number is closed already, and may have been given to another file.
        if self.forks == count() {
            postponed(|| {
                locked(&PRIVATE).remove(&self.inner.as_raw_fd());
                // SAFETY: `inner` is not used after this.
                unsafe { ManuallyDrop::drop(&mut self.inner) };
            });
        }
    }
}

impl<T: AsRawFd> Deref for Private<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T: AsRawFd> DerefMut for Private<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs::{self, File};
    use std::sync::atomic::AtomicBool;

    #[test]
    fn a_child_inherits_nothing_from_threads_that_open_and_close() {
        watch();
        let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let open = || Private::open(|| File::open(&file)).unwrap();
        let inherited = || {
            let mut links = fs::read_dir("/proc/self/fd").unwrap().flatten();
            links.any(|link| fs::read_link(link.path()).is_ok_and(|target| target == *file))
        };
        let done = AtomicBool::new(false);
        let failures = std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    while !done.load(Relaxed) {
                        drop(open());
                    }
                });
            }
            // SAFETY: the child leaves by `_exit`, or by the alarm if it hangs.
            let fails = || unsafe {
                let child = libc::fork();
                if child == 0 {
                    libc::alarm(10);
                    drop(open());
                    libc::_exit(inherited().into());
                }
                let mut status = 0;
                libc::waitpid(child, &raw mut status, 0) != child || status != 0
            };
            let failures = (0..200).filter(|_| fails()).count();
            done.store(true, Relaxed);
            failures
        });
        assert_eq!(failures, 0);
    }
}

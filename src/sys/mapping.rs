//! A file mapped as atomic words, which survives the file being truncated.
//!
//! Touching a page past the end of a mapped file raises SIGBUS. Our handler puts private zero pages over the whole
//! mapping and lets the access repeat; its user then finds that the header is gone.

use super::fork;
use memmap2::{MmapOptions, MmapRaw};
use std::fs::File;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::{io, iter, mem, ptr, slice};

/// Clones share the memory. Each has its address, which spares the hot path a load.
#[derive(Clone)]
pub struct Mapping {
    start: NonNull<AtomicU64>,
    cells: usize,
    _memory: Arc<Memory>,
}

// SAFETY: the pointer leads only to atomics, which any thread may use for as long as `_memory` lives.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

struct Memory {
    _map: MmapRaw,
    guard: &'static Guard,
}

impl Mapping {
    pub fn new(file: &File, cells: usize) -> io::Result<Self> {
        fork::get_or_init(&PREVIOUS, install_handler);
        let map = MmapOptions::new().len(cells * size_of::<u64>()).map_raw(file)?;
        let start = NonNull::new(map.as_mut_ptr().cast()).ok_or(io::ErrorKind::AddrNotAvailable)?;
        let guard = Guard::claim(map.as_ptr() as usize, map.len());
        Ok(Self { start, cells, _memory: Arc::new(Memory { _map: map, guard }) })
    }

    #[inline]
    pub fn cells(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is page-aligned and lives as long as `self`; any bits are a valid `AtomicU64`, and
        // atomics may change under us.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.cells) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.guard.len.store(0, SeqCst);
        self.guard.start.store(0, SeqCst);
    }
}

/// One mapping's addresses, in a list that only grows, so that the handler can walk it at any time.
struct Guard {
    start: AtomicUsize,
    len: AtomicUsize,
    next: OnceLock<Box<Guard>>,
}

static GUARDS: Guard = Guard::vacant();
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

impl Guard {
    const fn vacant() -> Self {
        Self { start: AtomicUsize::new(0), len: AtomicUsize::new(0), next: OnceLock::new() }
    }

    fn claim(start: usize, len: usize) -> &'static Self {
        let mut guard = &GUARDS;
        while guard.start.compare_exchange(0, start, SeqCst, SeqCst).is_err() {
            guard = fork::get_or_init::<Box<_>>(&guard.next, || Box::new(Self::vacant()));
        }
        guard.len.store(len, SeqCst);
        guard
    }
}

/// Returns the action that was there before.
fn install_handler() -> libc::sigaction {
    // SAFETY: zeros are the default action with an empty mask. The handler has the signature that `SA_SIGINFO` asks
    // for, and only reads atomics and makes system calls.
    unsafe {
        let (mut ours, mut previous): (libc::sigaction, _) = (mem::zeroed(), mem::zeroed());
        ours.sa_sigaction = on_bus_error as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &raw const ours, &raw mut previous);
        previous
    }
}

extern "C" fn on_bus_error(_: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let (code, address) = unsafe { ((*info).si_code, (*info).si_addr() as usize) };
    let ours = iter::successors(Some(&GUARDS), |guard| guard.next.get().map(Box::as_ref))
        .map(|guard| (guard.start.load(SeqCst), guard.len.load(SeqCst)))
        .find(|&(start, len)| code == libc::BUS_ADRERR && address.wrapping_sub(start) < len);
    if let Some((start, len)) = ours {
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the range is a live `Mapping`, which is only ever accessed as atomics.
        if unsafe { libc::mmap(start as _, len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) } != libc::MAP_FAILED
        {
            return;
        }
    }
    // SAFETY: this restores the action that was there before ours; zeros are the default action.
    unsafe {
        let previous = PREVIOUS.get().copied().unwrap_or(mem::zeroed());
        libc::sigaction(libc::SIGBUS, &raw const previous, ptr::null_mut());
        libc::raise(libc::SIGBUS);
    }
}

//! The table of `memory://`: a file without a name, which all threads of one process share.

use super::header::Header;
use super::layout::TableLayout;
use crate::sys::fork::{self, Private};
use crate::sys::locked;
use rustix::fs::{MemfdFlags, memfd_create};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::{Arc, Mutex};

/// Locked only while forks are postponed.
static CURRENT: Mutex<Option<PrivateFile>> = Mutex::new(None);

#[derive(Clone)]
pub struct PrivateFile {
    pub file: Arc<Private<File>>,
    forks: u64,
}

impl PrivateFile {
    /// A forked child gets a new one. Its pages take memory only once they are used.
    pub fn of_this_process(size: u64) -> io::Result<Self> {
        let is_ours = |known: &Self| known.forks == fork::count();
        if let Some(known) = fork::postponed(|| locked(&CURRENT).clone()).filter(is_ours) {
            return Ok(known);
        }
        let file = Private::open(|| memfd_create("slock", MemfdFlags::CLOEXEC).map(File::from))?;
        let layout = TableLayout::fitting(size);
        file.set_len(layout.bytes())?;
        Header::write(&file, &layout)?;
        let new = Self { file: Arc::new(file), forks: fork::count() };
        // Another thread may have been quicker.
        Ok(fork::postponed(|| {
            let mut current = locked(&CURRENT);
            current.take_if(|known| !is_ours(known));
            current.get_or_insert_with(|| new.clone()).clone()
        }))
    }

    /// A second description of the file.
    pub fn reopen(&self) -> io::Result<Private<File>> {
        Private::open(|| {
            File::options().read(true).write(true).open(format!("/proc/self/fd/{}", self.file.as_raw_fd()))
        })
    }
}

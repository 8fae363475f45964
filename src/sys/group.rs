//! The system's groups.

use super::descriptor::StdioGuard;
use std::ffi::CString;
use std::mem::MaybeUninit;
use std::ptr;

/// The id of the group with this name.
pub fn id(name: &str) -> Option<u32> {
    const LARGEST_RECORD: usize = 16 << 20;
    let name = CString::new(name).ok()?;
    // The name service may keep a file or socket open.
    let _guard = StdioGuard::new();
    let mut buffer = vec![0; 4096];
    loop {
        let (mut record, mut found) = (MaybeUninit::uninit(), ptr::null_mut());
        // SAFETY: all pointers are valid for the call, and the length is the buffer's.
        let error = unsafe {
            libc::getgrnam_r(name.as_ptr(), record.as_mut_ptr(), buffer.as_mut_ptr(), buffer.len(), &raw mut found)
        };
        if error != libc::ERANGE || buffer.len() >= LARGEST_RECORD {
            // SAFETY: `found` is null, or points at `record`, which the call has then filled in.
            return unsafe { found.as_ref() }.map(|group| group.gr_gid);
        }
        buffer.resize(buffer.len() * 4, 0);
    }
}

//! Who may open a new table: its creator and one group.

use anyhow::{Context, Result, bail};
use rustix::fs::{XattrFlags, fsetxattr};
use std::fs::{File, Permissions};
use std::os::unix::fs::{PermissionsExt, fchown};

/// Not every system has it, so its absence is no error.
pub const DEFAULT_GROUP: &str = "www-data";

pub fn grant(file: &File, group: &str) -> Result<()> {
    let Some(gid) = group_id(group)? else {
        return Ok(file.set_permissions(Permissions::from_mode(0o600))?);
    };
    if fchown(file, None, Some(gid)).is_ok() {
        return Ok(file.set_permissions(Permissions::from_mode(0o660))?);
    }
    // Only root and members can give a file to a group, but anyone can name the group in an ACL.
    fsetxattr(file, "system.posix_acl_access", &acl(gid), XattrFlags::empty()).with_context(|| {
        format!("group {group} can't be given access; set slock.group to a group of this user, or to nothing")
    })
}

fn group_id(group: &str) -> Result<Option<u32>> {
    if let Ok(gid) = group.parse() {
        return Ok(Some(gid));
    }
    match crate::sys::group::id(group) {
        Some(gid) => Ok(Some(gid)),
        None if group.is_empty() || group == DEFAULT_GROUP => Ok(None),
        None => bail!("there is no group {group}; correct slock.group"),
    }
}

/// `user::rw-,group::---,group:GID:rw-,mask::rw-,other::---` in the kernel's form.
fn acl(gid: u32) -> Vec<u8> {
    const VERSION: u32 = 2;
    const NO_ID: u32 = u32::MAX;
    let rules: [(u16, u16, u32); 5] =
        [(0x01, 6, NO_ID), (0x04, 0, NO_ID), (0x08, 6, gid), (0x10, 6, NO_ID), (0x20, 0, NO_ID)];
    let mut bytes = VERSION.to_le_bytes().to_vec();
    for (tag, rights, id) in rules {
        bytes.extend(tag.to_le_bytes().into_iter().chain(rights.to_le_bytes()).chain(id.to_le_bytes()));
    }
    bytes
}

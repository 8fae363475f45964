//! Who may open a file that we make: its creator and one group.

use anyhow::{Context, Result, bail};
use rustix::fs::{XattrFlags, fsetxattr};
use std::fs::{File, Permissions};
use std::os::unix::fs::{PermissionsExt, fchown};

/// Not every system or user namespace has it, so its absence is no error.
pub const DEFAULT_GROUP: &str = "www-data";

const READ_WRITE: u16 = 0o6;
const READ_WRITE_SEARCH: u16 = 0o7;

/// Opens a file to its owner and to `group`, and to nobody else.
pub fn grant(file: &File, group: &str) -> Result<()> {
    file.set_permissions(Permissions::from_mode(0o600))?;
    grant_keeping_others(file, group)
}

/// Opens a file or folder to `group`. Other users keep the rights that they have.
pub fn grant_keeping_others(file: &File, group: &str) -> Result<()> {
    let Some(gid) = group_id(group)? else { return Ok(()) };
    let metadata = file.metadata()?;
    let (mode, rights) =
        (metadata.permissions().mode(), if metadata.is_dir() { READ_WRITE_SEARCH } else { READ_WRITE });
    match fchown(file, None, Some(gid)) {
        Ok(()) => Ok(file.set_permissions(Permissions::from_mode(mode | (u32::from(rights) * 0o110)))?),
        // The id is not mapped into this user namespace, as in a rootless container.
        Err(error) if error.raw_os_error() == Some(libc::EINVAL) => {
            if group != DEFAULT_GROUP {
                bail!("group {group} is not mapped into this user namespace; map it, or set slock.group to nothing");
            }
            Ok(())
        }
        // Only root and members can give a file to a group, but anyone can name the group in an ACL.
        Err(_) => fsetxattr(file, "system.posix_acl_access", &acl(mode, gid, rights), XattrFlags::empty())
            .with_context(|| {
                format!("group {group} can't be given access; set slock.group to a group of this user, or to nothing")
            }),
    }
}

fn group_id(group: &str) -> Result<Option<u32>> {
    match group.parse().ok().or_else(|| super::group::id(group)) {
        None if !group.is_empty() && group != DEFAULT_GROUP => bail!("there is no group {group}; correct slock.group"),
        found => Ok(found),
    }
}

/// The kernel's form of an ACL that gives `rights` to the owner and to `gid`, and leaves the rest of `mode` as it is.
fn acl(mode: u32, gid: u32, rights: u16) -> Vec<u8> {
    const VERSION: u32 = 2;
    const NO_ID: u32 = u32::MAX;
    const OWNER: u16 = 0x01;
    const OWNING_GROUP: u16 = 0x04;
    const NAMED_GROUP: u16 = 0x08;
    const MASK: u16 = 0x10;
    const OTHERS: u16 = 0x20;
    let rules = [
        (OWNER, rights, NO_ID),
        (OWNING_GROUP, (mode >> 3) as u16 & 7, NO_ID),
        (NAMED_GROUP, rights, gid),
        (MASK, rights, NO_ID),
        (OTHERS, mode as u16 & 7, NO_ID),
    ];
    let mut bytes = VERSION.to_le_bytes().to_vec();
    for (tag, rights, id) in rules {
        bytes.extend(tag.to_le_bytes().into_iter().chain(rights.to_le_bytes()).chain(id.to_le_bytes()));
    }
    bytes
}

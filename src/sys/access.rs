//! Who may open a file that we make: its creator and one group.

use anyhow::{Context, Result, bail};
use rustix::fs::{XattrFlags, fgetxattr, fsetxattr};
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

/// Not every system or user namespace has it, so its absence is no error.
pub const DEFAULT_GROUP: &str = "www-data";

const ACL: &str = "system.posix_acl_access";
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
        Err(_) => fsetxattr(file, ACL, &acl(mode, Some(gid), rights), XattrFlags::empty()).with_context(|| {
            format!("group {group} can't be given access; set slock.group to a group of this user, or to nothing")
        }),
    }
}

/// Opens a file to one more user, after `grant`. Root gives it away, and others name the user in an ACL.
pub fn grant_user(file: &File, uid: u32) -> io::Result<()> {
    const NAMED_USER: u16 = 0x02;
    // The kernel wants the rules in order: this one follows the version and the owner's.
    const POSITION: usize = 12;
    let Err(_) = fchown(file, Some(uid), None) else { return Ok(()) };
    let mut buffer = [0; 256];
    let mut rules = match fgetxattr(file, ACL, &mut buffer) {
        Ok(len @ POSITION..) => buffer[..len].to_vec(),
        _ => acl(file.metadata()?.mode(), None, READ_WRITE),
    };
    rules.splice(POSITION..POSITION, acl_rule((NAMED_USER, READ_WRITE, uid)));
    Ok(fsetxattr(file, ACL, &rules, XattrFlags::empty())?)
}

fn group_id(group: &str) -> Result<Option<u32>> {
    match group.parse().ok().or_else(|| super::group::id(group)) {
        None if !group.is_empty() && group != DEFAULT_GROUP => bail!("there is no group {group}; correct slock.group"),
        found => Ok(found),
    }
}

/// The kernel's form of an ACL that gives `rights` to the owner and to `gid`, and leaves the rest of `mode` as it is.
fn acl(mode: u32, gid: Option<u32>, rights: u16) -> Vec<u8> {
    const VERSION: u32 = 2;
    const NO_ID: u32 = u32::MAX;
    const OWNER: u16 = 0x01;
    const OWNING_GROUP: u16 = 0x04;
    const NAMED_GROUP: u16 = 0x08;
    const MASK: u16 = 0x10;
    const OTHERS: u16 = 0x20;
    let rules = [
        Some((OWNER, rights, NO_ID)),
        Some((OWNING_GROUP, (mode >> 3) as u16 & 7, NO_ID)),
        gid.map(|gid| (NAMED_GROUP, rights, gid)),
        Some((MASK, rights, NO_ID)),
        Some((OTHERS, mode as u16 & 7, NO_ID)),
    ];
    VERSION.to_le_bytes().into_iter().chain(rules.into_iter().flatten().flat_map(acl_rule)).collect()
}

fn acl_rule((tag, rights, id): (u16, u16, u32)) -> impl Iterator<Item = u8> {
    tag.to_le_bytes().into_iter().chain(rights.to_le_bytes()).chain(id.to_le_bytes())
}

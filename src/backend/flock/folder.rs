//! The folder of lock files.
//!
//! A file or folder that we make gets its rights under a draft's name, and its real name afterwards. So `slock.group`
//! never meets one that it can't use, even if the maker is killed halfway.

use crate::backend::MARKER;
use crate::backend::traits::Context;
use crate::error::{Error, Result, fail};
use crate::sys::access::{self, DEFAULT_GROUP};
use crate::sys::fork::Private;
use crate::sys::{self, descriptor, group};
use crate::text::printable;
use rustix::fs::{self, CWD, Mode, OFlags, RenameFlags};
use rustix::io::Errno;
use std::cell::{OnceCell, RefCell};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const OPEN: OFlags = OFlags::CLOEXEC.union(OFlags::NOFOLLOW).union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
/// The numbers by which `statfs` names NFS, CIFS and SMB2.
const NETWORK_FILE_SYSTEMS: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

pub struct Folder {
    pub path: PathBuf,
    context: Rc<Context>,
    /// The last `slock.group`, and its number if it has one. Looking it up costs more than all else in making a file.
    group: RefCell<(String, Option<u32>)>,
    on_network: OnceCell<bool>,
}

impl Folder {
    pub fn new(path: &Path, context: Rc<Context>) -> Self {
        Self { path: path.to_owned(), context, group: RefCell::default(), on_network: OnceCell::new() }
    }

    /// `None` if there is no such file.
    pub fn open(&self, path: &Path) -> Result<Option<Private<File>>> {
        // NFS grants an exclusive lock only on a file that is open for writing. Elsewhere reading is enough.
        let opened = Private::open(|| match fs::open(path, OPEN | OFlags::RDWR, Mode::empty()) {
            Err(Errno::ACCESS | Errno::PERM | Errno::ROFS | Errno::ISDIR | Errno::TXTBSY) => {
                fs::open(path, OPEN | OFlags::RDONLY, Mode::empty()).map(File::from)
            }
            opened => opened.map(File::from),
        });
        match opened {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(|error| refusal(path, error)),
        }
    }

    /// Makes the file, and the folders above it, unless someone else is quicker. `None` if it has to be opened again.
    /// A file that `is_plain` may also be opened by other programs.
    pub fn make_file(&self, path: &Path, is_plain: bool) -> Result<Option<Private<File>>> {
        let draft = draft_beside(path);
        let create = || Private::open(|| File::create_new(&draft));
        let created = match create() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.make_folder(&self.path)?;
                create()
            }
            created => created,
        };
        let created = created.map_err(|error| refusal(path, error))?;
        let remove_draft = || _ = fs::unlink(&draft);
        if is_plain || !self.lets_anyone_lock(&created) {
            self.share(&created, path).inspect_err(|_| remove_draft())?;
        }
        let published = match fs::renameat_with(CWD, &draft, CWD, path, RenameFlags::NOREPLACE) {
            Ok(()) => return Ok(Some(created)),
            // NFS lacks the flag.
            Err(Errno::INVAL | Errno::NOSYS) => fs::link(&draft, path),
            failed => failed,
        };
        remove_draft();
        match published {
            Ok(()) | Err(Errno::EXIST | Errno::NOENT) => Ok(None),
            Err(error) => Err(refusal(path, error)),
        }
    }

    /// On a local file system SLock needs only to read a file, which the usual umask allows to all.
    fn lets_anyone_lock(&self, file: &File) -> bool {
        file.metadata().is_ok_and(|about| about.mode() & 0o044 == 0o044) && !self.is_on_network(file)
    }

    fn make_folder(&self, path: &Path) -> Result<()> {
        let Some(parent) = path.parent().filter(|_| !path.is_dir()) else { return Ok(()) };
        self.make_folder(parent)?;
        let draft = draft_beside(path);
        std::fs::create_dir(&draft).map_err(|error| refusal(path, error))?;
        let publish = || {
            let opened =
                descriptor::open(|| Ok(File::from(fs::open(&draft, OPEN | OFlags::DIRECTORY, Mode::empty())?)));
            self.share(&opened.map_err(|error| refusal(path, error))?, path)?;
            let renamed = match fs::renameat_with(CWD, &draft, CWD, path, RenameFlags::NOREPLACE) {
                // NFS lacks the flag. A plain rename can replace only an empty folder, which has no holders.
                Err(Errno::INVAL | Errno::NOSYS) => fs::rename(&draft, path),
                renamed => renamed,
            };
            renamed.or_else(|error| if path.is_dir() { Ok(()) } else { Err(refusal(path, error)) })
        };
        let published = publish();
        let _ = fs::rmdir(&draft);
        published
    }

    fn share(&self, draft: &File, path: &Path) -> Result<()> {
        let (files, mut known) = (self.context.files.borrow(), self.group.borrow_mut());
        if known.0 != files.group {
            *known = (files.group.clone(), group::id(&files.group));
        }
        let shared = match known.1 {
            Some(id) => access::grant_keeping_others(draft, &id.to_string()),
            None if files.group == DEFAULT_GROUP => Ok(()),
            None => access::grant_keeping_others(draft, &files.group),
        };
        match shared {
            // Nobody asked for the default group, so a file system without groups or ACLs mustn't stop locking.
            Err(error) if files.group != DEFAULT_GROUP => {
                Err(fail!(Unusable, "The lock file {} can't be made: {error:#}.", shown(path)))
            }
            _ => Ok(()),
        }
    }

    /// There, another host may go on finding a file after it was removed.
    pub fn is_on_network(&self, file: &File) -> bool {
        let look = || fs::fstatfs(file).is_ok_and(|about| NETWORK_FILE_SYSTEMS.contains(&(about.f_type as u32)));
        *self.on_network.get_or_init(look)
    }
}

/// No lock has such a name.
fn draft_beside(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{MARKER}draft{:016x}", sys::random() as u64))
}

pub fn refusal(path: &Path, error: impl Into<io::Error>) -> Box<Error> {
    let error = error.into();
    let mend = match error.raw_os_error() {
        Some(libc::EMFILE | libc::ENFILE) => "Each hold takes a descriptor: raise ulimit -n",
        Some(libc::ELOOP) => "It is a symbolic link: remove it",
        Some(libc::EBADF) => "NFS locks a file only for a user who may write to it: allow that",
        Some(libc::ENOLCK) => "Its file system has no locks: mount it with them, or name another folder in the DSN",
        _ => "The DSN must name a folder where this user can read and create files",
    };
    fail!(Unusable, "The lock file {} can't be used: {error}. {mend}.", shown(path))
}

fn shown(path: &Path) -> String {
    printable(path.as_os_str().as_bytes())
}

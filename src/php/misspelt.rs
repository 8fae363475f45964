//! Finds `slock.*` settings that don't exist, and values that lack their quotes. PHP ignores the one and cuts the other
//! short, so either would leave this host locking elsewhere.

use super::zend::configuration;
use crate::locker::settings::INI;
use crate::sys::clock::{self, Nanos, SECOND};
use crate::sys::descriptor::{self, StdioGuard};
use crate::text::printable;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::time::SystemTime;

/// How long a script's files and web server are taken on trust. It is the default of `user_ini.cache_ttl`.
const RECHECK: Nanos = 300 * SECOND;
const MOST_SCRIPTS: usize = 4096;
/// As in FPM.
const DEEPEST_INCLUDE: usize = 5;

#[derive(Clone)]
struct StartUp {
    time: SystemTime,
    problem: Option<String>,
}

/// Of the latest start-up: to reload, Apache and FrankenPHP start PHP again in the same process.
static START_UP: RwLock<Option<StartUp>> = RwLock::new(None);

#[derive(Default)]
struct Checked {
    pool: Option<Option<String>>,
    /// The scripts that were found in order, and when, by the coarse clock.
    scripts: BTreeMap<Vec<u8>, Nanos>,
}

thread_local! {
    static CHECKED: RefCell<Checked> = RefCell::default();
}

/// Checks php.ini and `-d`, and returns a warning.
pub fn check_at_start_up() -> Option<String> {
    let _guard = StdioGuard::new();
    // A pipe would be empty by now, or never end.
    let in_file =
        |path: &PathBuf| first_unquoted(&path.is_file().then(|| fs::read(path))?.ok()?, &path.to_string_lossy());
    let time = SystemTime::now();
    let problem = first_unknown(configuration::configured_names().iter().map(Vec::as_slice), "php.ini or -d")
        .or_else(|| configuration::loaded_files().iter().find_map(in_file));
    *START_UP.write().unwrap_or_else(PoisonError::into_inner) = Some(StartUp { time, problem: problem.clone() });
    problem
}

/// What is wrong with the settings under which this script runs.
pub fn check(script: &[u8]) -> Option<String> {
    let start_up = START_UP.read().unwrap_or_else(PoisonError::into_inner).clone()?;
    if start_up.problem.is_some() || !configuration::reads_user_files() {
        return start_up.problem;
    }
    let now = clock::coarse();
    if CHECKED.with_borrow(|checked| checked.scripts.get(script).is_some_and(|&at| now < at + RECHECK)) {
        return None;
    }
    let _guard = StdioGuard::new();
    let in_pool = CHECKED.with_borrow_mut(|checked| checked.pool.get_or_insert_with(|| in_pool(start_up.time)).clone());
    let problem = in_pool.or_else(from_web_server).or_else(|| in_user_files(Path::new(OsStr::from_bytes(script))));
    if problem.is_none() {
        CHECKED.with_borrow_mut(|checked| {
            if checked.scripts.len() == MOST_SCRIPTS {
                checked.scripts.clear();
            }
            checked.scripts.insert(script.to_vec(), now);
        });
    }
    problem
}

fn first_unknown<'a>(mut names: impl Iterator<Item = &'a [u8]>, place: &str) -> Option<String> {
    let is_ours = |name: &[u8]| name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"slock."));
    let name = names.find(|name| is_ours(name) && INI.iter().all(|(known, _)| known.to_bytes() != *name))?;
    if name.ends_with(b"[]") {
        let name = printable(name);
        return Some(format!("The setting {name} must be one value, not an array. Put spaces between a list's items."));
    }
    let known = INI.map(|(known, _)| known.to_string_lossy()).join(", ");
    Some(format!("The setting {} in {place} is unknown. SLock's settings are {known}.", printable(name)))
}

fn first_unquoted(text: &[u8], place: &str) -> Option<String> {
    let (setting, harmful) = crate::dsn::ini::first_cut(text)?;
    Some(format!(
        "PHP cuts or changes {setting} in {place} at the character {harmful}. Put its value in double quotes."
    ))
}

fn first_in(text: &[u8], place: &str) -> Option<String> {
    first_unknown(lines(text).map(|(name, _)| name), place).or_else(|| first_unquoted(text, place))
}

/// Each line's name and value. A section's header is a name without a value.
fn lines(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    text.split(|&byte| byte == b'\n').map(|line| {
        let line = line.split(|&byte| byte == b';').next().unwrap_or_default();
        let mut parts = line.splitn(2, |&byte| byte == b'=').map(<[u8]>::trim_ascii);
        (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
    })
}

fn from_web_server() -> Option<String> {
    ["PHP_VALUE", "PHP_ADMIN_VALUE"].into_iter().find_map(|parameter| {
        let text = configuration::request_variable(parameter)?;
        first_in(&text, &format!("the web server's {parameter}"))
    })
}

/// PHP reads them from the script's folder, and from those above it within the document root.
fn in_user_files(script: &Path) -> Option<String> {
    let file_name = configuration::user_file_name().filter(|name| !name.is_empty())?;
    let root = configuration::request_variable("DOCUMENT_ROOT")?;
    let (root, own) = (Path::new(OsStr::from_bytes(&root)), script.parent()?);
    own.ancestors().take_while(|&folder| folder == own || folder.starts_with(root)).find_map(|folder| {
        let path = folder.join(OsStr::from_bytes(&file_name));
        first_in(&fs::read(&path).ok()?, &path.to_string_lossy())
    })
}

/// FPM tells an extension nothing of its pools, but its process titles name the pool and the configuration file.
fn in_pool(started: SystemTime) -> Option<String> {
    let title = |pid: u32, start: &str| {
        let title = descriptor::read(format!("/proc/{pid}/cmdline")).ok()?;
        let title = String::from_utf8_lossy(title.split(|&byte| byte == 0).next()?).into_owned();
        Some(title.split_once(start)?.1.trim_end().to_owned())
    };
    let pool = title(std::process::id(), ": pool ")?;
    let file = title(std::os::unix::process::parent_id(), ": master process (")?;
    let mut search = PoolSearch { header: format!("[{pool}]"), is_inside: false, started };
    search.read(Path::new(file.strip_suffix(')')?), 0)
}

struct PoolSearch {
    header: String,
    is_inside: bool,
    /// A file that was changed after this is not what FPM runs on.
    started: SystemTime,
}

impl PoolSearch {
    fn read(&mut self, path: &Path, depth: usize) -> Option<String> {
        let is_current = fs::metadata(path).and_then(|file| file.modified()).is_ok_and(|time| time <= self.started);
        let text = fs::read(path).ok().filter(|_| depth <= DEEPEST_INCLUDE)?;
        text.split(|&byte| byte == b'\n').zip(lines(&text)).find_map(|(line, (name, value))| {
            if name.starts_with(b"[") {
                self.is_inside = name.eq_ignore_ascii_case(self.header.as_bytes());
            } else if name == b"include" {
                return included(value).iter().find_map(|path| self.read(path, depth + 1));
            }
            let setting = name.strip_prefix(b"php_")?.strip_suffix(b"]")?.splitn(2, |&byte| byte == b'[').nth(1)?;
            let setting = Some(unquoted(setting)).filter(|_| self.is_inside && is_current);
            let place = path.to_string_lossy();
            first_unknown(setting.into_iter(), &place).or_else(|| setting.and_then(|_| first_unquoted(line, &place)))
        })
    }
}

fn unquoted(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        bare => bare,
    }
}

/// The files that an `include` names. Its last part may have one star, and a relative path starts at PHP's prefix.
fn included(pattern: &[u8]) -> Vec<PathBuf> {
    let pattern =
        Path::new(OsStr::from_bytes(&configuration::install_prefix())).join(OsStr::from_bytes(unquoted(pattern)));
    let name = pattern.file_name().unwrap_or_default().to_string_lossy();
    let (Some((start, end)), Some(folder)) = (name.split_once('*'), pattern.parent()) else { return vec![pattern] };
    let matches =
        |name: &str| !name.starts_with('.') && name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> =
        files.filter(|file| matches(&file.file_name().to_string_lossy())).map(|file| file.path()).collect();
    paths.sort();
    paths
}

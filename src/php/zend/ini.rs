//! Registers the INI settings, passes their changes on, and shows them in phpinfo.

use super::engine::{self, c_string};
use super::{configuration, ffi, state};
use crate::sys::fork;
use ext_php_rs::flags::IniEntryPermission;
use ext_php_rs::types::ZendStr;
use ext_php_rs::zend::{IniEntryDef, ModuleEntry};
use std::ffi::{CStr, c_int, c_void};
use std::panic::catch_unwind;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// FPM has given `IniTable::SECRET` a value for the rest of this worker's life.
static SET_BY_POOL: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChangedBy {
    Script,
    /// A `.user.ini` or `.htaccess`, which whoever writes the scripts can write too.
    UserFile,
    Configuration,
}

pub trait IniTable {
    /// Each setting's name and default.
    const ENTRIES: &'static [(&'static CStr, &'static CStr)];
    /// The setting that phpinfo shows through `show_secret`.
    const SECRET: &'static CStr;

    /// The default that the environment gives `SECRET`, in place of the one in `ENTRIES`.
    fn secret_from_environment() -> Option<String>;

    /// Returns what is wrong with the value, if anything is.
    fn change(name: &str, value: &[u8], by: ChangedBy) -> Option<String>;
    fn show_secret(value: &[u8]) -> String;
    /// The rows that phpinfo shows above the settings.
    fn summary() -> Vec<(&'static CStr, String)>;
}

pub fn register<S: IniTable>(module: c_int) {
    const MOST: usize = 32;
    // PHP 8.2 and later keep a pointer to each definition.
    static mut DEFINITIONS: [IniEntryDef; MOST + 1] = [const { IniEntryDef::end() }; MOST + 1];
    const { assert!(S::ENTRIES.len() <= MOST) };
    for (at, &(name, default)) in S::ENTRIES.iter().enumerate() {
        let default = match S::secret_from_environment().filter(|_| name == S::SECRET) {
            Some(value) => Box::leak(c_string(&value).into_boxed_c_str()),
            None => default,
        };
        let mut definition = IniEntryDef::new(name, default, IniEntryPermission::All);
        definition.on_modify = Some(modified::<S>);
        definition.displayer = (name == S::SECRET).then_some(show_secret::<S>);
        // SAFETY: this runs at start-up on one thread.
        unsafe { DEFINITIONS[at] = definition };
    }
    // SAFETY: the list is static, and ends with an empty definition.
    unsafe { ffi::zend_register_ini_entries((&raw const DEFINITIONS).cast(), module) };
}

/// FPM gives a worker its pool's `env[…]` only after the fork, when the defaults have been registered. This changes the
/// default in the way that FPM applies a `php_value`. Only a process's first request does more than a comparison.
#[inline]
pub fn follow_pools_environment<S: IniTable>() {
    // Not a flag, because preloading runs a request in FPM's master.
    static FOLLOWED_AT_FORK: AtomicU64 = AtomicU64::new(u64::MAX);
    if FOLLOWED_AT_FORK.load(Relaxed) != fork::count() {
        FOLLOWED_AT_FORK.store(fork::count(), Relaxed);
        replace_default::<S>();
    }
}

#[cold]
fn replace_default<S: IniTable>() {
    let name = S::SECRET.to_string_lossy();
    if !configuration::reads_user_files() || SET_BY_POOL.load(Relaxed) || configuration::is_configured(&name) {
        return;
    }
    let Some(value) = S::secret_from_environment() else { return };
    // SAFETY: during a request the table maps each name to its entry, and FPM runs PHP on one thread. The entry
    // takes over the persistent string. The default that it replaces is interned, and so needs no release.
    unsafe {
        let Some(entry) = (*(*ffi::executor()).ini_directives).get(&*name) else { return };
        let entry = entry.value.ptr.cast::<ffi::zend_ini_entry>();
        let value: *mut ffi::zend_string = ZendStr::new(&value, true).into_raw();
        if (*entry).modified == 0 {
            modified::<S>(entry, value, null_mut(), null_mut(), null_mut(), ffi::ZEND_INI_STAGE_DEACTIVATE);
            (*entry).value = value;
        } else {
            // A `.user.ini` has set it for this request.
            (*entry).orig_value = value;
        }
    }
}

pub fn unregister(module: c_int) {
    // SAFETY: this runs at shutdown, with our own number.
    unsafe { ffi::zend_unregister_ini_entries(module) };
}

unsafe extern "C" fn modified<S: IniTable>(
    entry: *mut ffi::zend_ini_entry,
    value: *mut ffi::zend_string,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    stage: c_int,
) -> c_int {
    // SAFETY: the engine passes our entry, and a string or null. For `name[] = …` in php.ini it passes an array in the
    // string's place, which the type in their common header tells apart.
    let (name, value) = unsafe {
        if !value.is_null() && (*value).gc.u.type_info & 0xf == ffi::IS_ARRAY {
            return -1;
        }
        ((*(*entry).name).as_bytes(), value.as_ref().map_or(&[][..], |value| value.as_bytes()))
    };
    // SAFETY: the engine passes our entry. It marks one as modified before any change that ends with the request.
    if stage == ffi::ZEND_INI_STAGE_ACTIVATE && name == S::SECRET.to_bytes() && unsafe { (*entry).modified } == 0 {
        SET_BY_POOL.store(true, Relaxed);
    }
    let by = match stage {
        ffi::ZEND_INI_STAGE_RUNTIME => ChangedBy::Script,
        ffi::ZEND_INI_STAGE_HTACCESS => ChangedBy::UserFile,
        _ => ChangedBy::Configuration,
    };
    let problem = catch_unwind(|| S::change(&String::from_utf8_lossy(name), value, by)).ok().flatten();
    let is_refused = problem.is_some() && by == ChangedBy::Script;
    // The engine sets php.ini's values again after a request that changed them, and on each new thread.
    let is_repeated = stage == ffi::ZEND_INI_STAGE_DEACTIVATE
        || (cfg!(php_zts) && stage == ffi::ZEND_INI_STAGE_STARTUP && state::started());
    if let Some(problem) = problem.filter(|_| !is_repeated) {
        warn(&problem);
    }
    // SAFETY: nothing is left to drop.
    unsafe { engine::resume_bailout() };
    if is_refused { -1 } else { 0 }
}

/// Raises a PHP warning.
pub fn warn(problem: &str) {
    let problem = c_string(problem);
    // SAFETY: the format takes one C string.
    let _ = engine::guarded(|| unsafe {
        ffi::php_error_docref(std::ptr::null(), ffi::E_WARNING as _, c"%s".as_ptr(), problem.as_ptr());
    });
}

unsafe extern "C" fn show_secret<S: IniTable>(entry: *mut ffi::zend_ini_entry, which: c_int) {
    // SAFETY: the engine passes our entry, whose values are strings or null, and both writers take a length.
    unsafe {
        let original = which == ffi::ZEND_INI_DISPLAY_ORIG && (*entry).modified != 0;
        let value = if original { (*entry).orig_value } else { (*entry).value }
            .as_ref()
            .map_or(&[][..], |value| value.as_bytes());
        let shown = catch_unwind(|| S::show_secret(value)).unwrap_or_default();
        if (*ffi::ext_php_rs_sapi_module()).phpinfo_as_text == 0 {
            ffi::php_html_puts(shown.as_ptr().cast(), shown.len());
        } else {
            ffi::php_output_write(shown.as_ptr().cast(), shown.len());
        }
    }
}

pub unsafe extern "C" fn phpinfo<S: IniTable>(module: *mut ModuleEntry) {
    // SAFETY: each row gets as many C strings as it is told, and the engine passes our module.
    unsafe {
        ffi::php_info_print_table_start();
        for (name, value) in S::summary() {
            ffi::php_info_print_table_row(2, name.as_ptr(), c_string(&value).as_ptr());
        }
        ffi::php_info_print_table_end();
        ffi::display_ini_entries(module);
    }
}

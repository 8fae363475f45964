//! Registers the INI settings, passes their changes on, shows them in phpinfo, and tells what PHP was given.

use super::engine::{self, c_string};
use super::ffi;
use ext_php_rs::flags::IniEntryPermission;
use ext_php_rs::types::{ArrayKey, ZendHashTable};
use ext_php_rs::zend::{IniEntryDef, ModuleEntry};
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::panic::catch_unwind;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    ByScript,
    /// By a `.user.ini` or `.htaccess`, which whoever writes the scripts can write too.
    ByUserFile,
    ByConfiguration,
}

pub trait Settings {
    /// Each setting's name and default.
    const ENTRIES: &'static [(&'static CStr, &'static CStr)];
    /// The setting that phpinfo shows through `show_secret`.
    const SECRET: &'static CStr;

    /// Returns what is wrong with the value, if anything is.
    fn change(name: &str, value: &[u8], change: Change) -> Option<String>;
    fn show_secret(value: &[u8]) -> String;
    /// The rows that phpinfo shows above the settings.
    fn summary() -> Vec<(&'static CStr, String)>;
}

pub fn register<S: Settings>(module: c_int) {
    const MOST: usize = 32;
    // PHP 8.2 and later keep a pointer to each definition.
    static mut DEFINITIONS: [IniEntryDef; MOST + 1] = [const { IniEntryDef::end() }; MOST + 1];
    const { assert!(S::ENTRIES.len() <= MOST) };
    for (at, &(name, default)) in S::ENTRIES.iter().enumerate() {
        let mut definition = IniEntryDef::new(name, default, IniEntryPermission::All);
        definition.on_modify = Some(modified::<S>);
        definition.displayer = (name == S::SECRET).then_some(show_secret::<S>);
        // SAFETY: this runs at start-up on one thread.
        unsafe { DEFINITIONS[at] = definition };
    }
    // SAFETY: the list is static, and ends with an empty definition.
    unsafe { ffi::zend_register_ini_entries((&raw const DEFINITIONS).cast(), module) };
}

pub fn unregister(module: c_int) {
    // SAFETY: this runs at shutdown, with our own number.
    unsafe { ffi::zend_unregister_ini_entries(module) };
}

unsafe extern "C" fn modified<S: Settings>(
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
    let change = match stage {
        ffi::ZEND_INI_STAGE_RUNTIME => Change::ByScript,
        ffi::ZEND_INI_STAGE_HTACCESS => Change::ByUserFile,
        _ => Change::ByConfiguration,
    };
    let problem = catch_unwind(|| S::change(&String::from_utf8_lossy(name), value, change)).ok().flatten();
    let is_refused = problem.is_some() && change == Change::ByScript;
    // The engine sets php.ini's values again after a request that changed them, and on each new thread.
    let is_repeated = stage == ffi::ZEND_INI_STAGE_DEACTIVATE
        || (cfg!(php_zts) && stage == ffi::ZEND_INI_STAGE_STARTUP && engine::started());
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

unsafe extern "C" fn show_secret<S: Settings>(entry: *mut ffi::zend_ini_entry, which: c_int) {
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

pub unsafe extern "C" fn phpinfo<S: Settings>(module: *mut ModuleEntry) {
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

/// The names in php.ini, its `[PATH=]` and `[HOST=]` sections and `-d`, whether or not any extension has them. The name
/// of an array ends in `[]`.
pub fn configured_names() -> Vec<Vec<u8>> {
    fn names(table: &ZendHashTable) -> Vec<Vec<u8>> {
        let mut found = Vec::new();
        for (key, value) in table {
            found.extend(value.array().map(names).unwrap_or_default());
            if !matches!(key, ArrayKey::Long(_)) {
                found.push(format!("{key}{}", if value.is_array() { "[]" } else { "" }).into_bytes());
            }
        }
        found
    }
    // SAFETY: the table is complete before any extension starts, and lasts until PHP shuts down.
    names(unsafe { &*ffi::php_ini_get_configuration_hash() })
}

/// php.ini, and the files in its scan folders. PHP's own list of those leaves out any with a syntax error.
pub fn loaded_files() -> Vec<PathBuf> {
    // SAFETY: the SAPI is static, and each path is null or a C string that is set before any extension starts.
    let (main, folders) = unsafe {
        let scans = (*ffi::ext_php_rs_sapi_module()).php_ini_ignore == 0;
        (copy(ffi::php_ini_opened_path), copy(ffi::php_ini_scanned_path).filter(|path| scans && !path.is_empty()))
    };
    let path = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
    let folders = folders.iter().flat_map(|list| list.split(|&byte| byte == b':'));
    let folders = folders
        .map(|folder| if folder.is_empty() { path(&constant("PHP_CONFIG_FILE_SCAN_DIR")) } else { path(folder) });
    let scanned = folders.flat_map(fs::read_dir).flatten().flatten().map(|file| file.path());
    let scanned = scanned.filter(|file| file.as_os_str().as_bytes().ends_with(b".ini"));
    main.as_deref().map(path).into_iter().chain(scanned).collect()
}

/// # Safety
/// `text` is null or a C string.
unsafe fn copy(text: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: the caller vouches for it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().to_vec())
}

/// Whether this is FPM or CGI, which take settings from the web server and from `.user.ini` files.
pub fn reads_user_files() -> bool {
    // SAFETY: the SAPI's name is a static C string.
    unsafe { CStr::from_ptr((*ffi::ext_php_rs_sapi_module()).name) }.to_bytes().ends_with(b"-fcgi")
}

pub fn user_file_name() -> Option<Vec<u8>> {
    // SAFETY: the core globals are valid during a request, and the setting is null or a C string.
    unsafe { copy((*ffi::ext_php_rs_process_globals()).user_ini_filename) }
}

/// A parameter that the web server passed.
pub fn request_variable(name: &str) -> Option<Vec<u8>> {
    // SAFETY: the SAPI takes a C string and its length, and returns null or a C string that it keeps.
    unsafe { copy((*ffi::ext_php_rs_sapi_module()).getenv?(c_string(name).as_ptr(), name.len())) }
}

/// The constant `PHP_PREFIX`.
pub fn install_prefix() -> Vec<u8> {
    constant("PHP_PREFIX")
}

/// The major, minor and patch number of the running PHP, which may be a later patch release than the one built for.
pub fn php_version() -> [u32; 3] {
    let version = constant("PHP_VERSION");
    let mut numbers = version.split(|byte| !byte.is_ascii_digit());
    [(); 3].map(|()| numbers.next().and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0))
}

fn constant(name: &str) -> Vec<u8> {
    // SAFETY: the table of constants is valid from before extensions start, and the result is null or a zval.
    let value = unsafe { ffi::zend_get_constant_str(name.as_ptr().cast(), name.len()).as_ref() };
    value.and_then(|value| value.zend_str()).map(|text| text.as_bytes().to_vec()).unwrap_or_default()
}

/// Another extension's setting.
pub fn value(name: &str) -> Option<Vec<u8>> {
    // SAFETY: the engine returns null or a C string, which is copied at once.
    unsafe { copy(ffi::zend_ini_string_ex(name.as_ptr().cast(), name.len(), 0, std::ptr::null_mut())) }
}

/// Whether a setting's text is a word for yes, or starts with a number other than zero.
pub fn is_true(value: &[u8]) -> bool {
    matches!(&value.to_ascii_lowercase()[..], b"on" | b"yes" | b"true" | [b'1'..=b'9', ..])
}

pub fn is_cli() -> bool {
    // SAFETY: the SAPI's name is a static C string.
    unsafe { CStr::from_ptr((*ffi::ext_php_rs_sapi_module()).name) == c"cli" }
}

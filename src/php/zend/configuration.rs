//! How PHP was configured: its INI files, its SAPI, the web server's parameters and other extensions' settings.

use super::engine::c_string;
use super::ffi;
use ext_php_rs::types::{ArrayKey, ZendHashTable};
use std::ffi::{CStr, OsStr, c_char};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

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

/// Whether php.ini or `-d` gives the setting a value for all scripts.
pub fn is_configured(name: &str) -> bool {
    // SAFETY: the table is complete before any extension starts, and lasts until PHP shuts down.
    unsafe { &*ffi::php_ini_get_configuration_hash() }.get(name).is_some()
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
    sapi_name().ends_with(b"-fcgi")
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
pub fn setting(name: &str) -> Option<Vec<u8>> {
    // SAFETY: the engine returns null or a C string, which is copied at once.
    unsafe { copy(ffi::zend_ini_string_ex(name.as_ptr().cast(), name.len(), 0, std::ptr::null_mut())) }
}

/// Whether a setting's text is a word for yes, or starts with a number other than zero.
pub fn is_true(value: &[u8]) -> bool {
    matches!(&value.to_ascii_lowercase()[..], b"on" | b"yes" | b"true" | [b'1'..=b'9', ..])
}

pub fn is_cli() -> bool {
    sapi_name() == b"cli"
}

fn sapi_name() -> &'static [u8] {
    // SAFETY: the SAPI's name is a static C string.
    unsafe { CStr::from_ptr((*ffi::ext_php_rs_sapi_module()).name) }.to_bytes()
}

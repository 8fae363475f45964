//! Registers the INI settings, passes their changes on, and shows them in phpinfo.

use super::engine::c_string;
use super::ffi;
use crate::locker::settings::INI;
use crate::php::settings::{self, Change};
use ext_php_rs::flags::IniEntryPermission;
use ext_php_rs::zend::{IniEntryDef, ModuleEntry};
use std::ffi::{c_int, c_void};
use std::panic::catch_unwind;

pub fn register(module: c_int) {
    // PHP 8.2 and later keep a pointer to each definition.
    static mut DEFINITIONS: [IniEntryDef; INI.len() + 1] = [const { IniEntryDef::end() }; INI.len() + 1];
    for (at, (name, default)) in INI.into_iter().enumerate() {
        let mut definition = IniEntryDef::new(name, default, IniEntryPermission::All);
        definition.on_modify = Some(modified);
        definition.displayer = (name == c"slock.dsn").then_some(show_dsn);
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

unsafe extern "C" fn modified(
    entry: *mut ffi::zend_ini_entry,
    value: *mut ffi::zend_string,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    stage: c_int,
) -> c_int {
    // SAFETY: the engine passes our entry, and a string or null.
    let (name, value) =
        unsafe { ((*(*entry).name).as_bytes(), value.as_ref().map_or(&[][..], |value| value.as_bytes())) };
    let change = match stage {
        ffi::ZEND_INI_STAGE_RUNTIME => Change::ByScript,
        _ => Change::ByConfiguration,
    };
    let Ok(Some(problem)) = catch_unwind(|| settings::change(&String::from_utf8_lossy(name), value, change)) else {
        return 0;
    };
    if stage != ffi::ZEND_INI_STAGE_DEACTIVATE {
        // SAFETY: the format takes one C string.
        unsafe {
            ffi::php_error_docref(std::ptr::null(), ffi::E_WARNING as _, c"%s".as_ptr(), c_string(&problem).as_ptr())
        };
    }
    if change == Change::ByScript { -1 } else { 0 }
}

unsafe extern "C" fn show_dsn(entry: *mut ffi::zend_ini_entry, which: c_int) {
    // SAFETY: the engine passes our entry, whose values are strings or null, and both writers take a length.
    unsafe {
        let original = which == ffi::ZEND_INI_DISPLAY_ORIG && (*entry).modified != 0;
        let value = if original { (*entry).orig_value } else { (*entry).value }
            .as_ref()
            .map_or(&[][..], |value| value.as_bytes());
        let shown = catch_unwind(|| settings::shown_dsn(value)).unwrap_or_default();
        if (*ffi::ext_php_rs_sapi_module()).phpinfo_as_text == 0 {
            ffi::php_html_puts(shown.as_ptr().cast(), shown.len());
        } else {
            ffi::php_output_write(shown.as_ptr().cast(), shown.len());
        }
    }
}

pub unsafe extern "C" fn phpinfo(module: *mut ModuleEntry) {
    let version = c_string(env!("CARGO_PKG_VERSION"));
    let format = c_string(&crate::table::layout::FORMAT.to_string());
    // SAFETY: each row gets as many C strings as it is told, and the engine passes our module.
    unsafe {
        ffi::php_info_print_table_start();
        for (name, value) in [(c"SLock support", c"enabled"), (c"Version", &version), (c"Table format", &format)] {
            ffi::php_info_print_table_row(2, name.as_ptr(), value.as_ptr());
        }
        ffi::php_info_print_table_end();
        ffi::display_ini_entries(module);
    }
}

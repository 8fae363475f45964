//! Engine functions that ext-php-rs has no bindings for. Their signatures are the same in PHP 8.1 to 8.5.

pub use ext_php_rs::ffi::*;
use std::ffi::{c_char, c_int, c_void};

pub const ZEND_PARSE_PARAMS_QUIET: c_int = 1 << 1;
pub const ZEND_INI_STAGE_STARTUP: c_int = 1;
pub const ZEND_INI_STAGE_ACTIVATE: c_int = 1 << 2;
pub const ZEND_INI_STAGE_RUNTIME: c_int = 1 << 4;
pub const ZEND_INI_STAGE_HTACCESS: c_int = 1 << 5;
pub const ZEND_INI_STAGE_DEACTIVATE: c_int = 1 << 3;
pub const ZEND_INI_DISPLAY_ORIG: c_int = 1;
pub const ZEND_CALL_RELEASE_THIS: u32 = 1 << 21;
pub const EG_FLAGS_IN_SHUTDOWN: u8 = 1;

unsafe extern "C" {
    pub fn zend_parse_parameter(flags: c_int, number: u32, arg: *mut zval, spec: *const c_char, ...) -> c_int;
    pub fn zend_argument_type_error(number: u32, format: *const c_char, ...);
    pub fn zend_argument_value_error(number: u32, format: *const c_char, ...);
    pub fn zend_zval_type_name(value: *const zval) -> *const c_char;
    pub fn zend_objects_destroy_object(object: *mut zend_object);
    pub fn zend_update_property(
        scope: *mut zend_class_entry,
        object: *mut zend_object,
        name: *const c_char,
        len: usize,
        value: *mut zval,
    );
    pub fn zend_declare_typed_property(
        class: *mut zend_class_entry,
        name: *mut zend_string,
        default: *mut zval,
        flags: c_int,
        comment: *mut zend_string,
        kind: zend_type,
    ) -> *mut c_void;
    #[cfg(php82)]
    pub fn zend_add_attribute(
        attributes: *mut *mut HashTable,
        name: *mut zend_string,
        argc: u32,
        flags: u32,
        offset: u32,
        line: u32,
    ) -> *mut c_void;
    pub fn zend_is_unwind_exit(exception: *const zend_object) -> bool;
    pub fn zend_clear_exception();
    pub fn zend_get_opcode_name(opcode: u8) -> *const c_char;
    pub fn zend_ini_string_ex(name: *const c_char, len: usize, original: c_int, exists: *mut bool) -> *const c_char;
    pub fn zend_fiber_switch_block();
    pub fn zend_fiber_switch_unblock();
    pub fn zend_fiber_switch_blocked() -> bool;
    pub fn zend_hash_str_find(table: *const HashTable, key: *const c_char, len: usize) -> *mut zval;
    pub fn zend_get_constant_str(name: *const c_char, len: usize) -> *mut zval;
    pub fn zend_create_closure(
        result: *mut zval,
        function: *mut zend_function,
        scope: *mut zend_class_entry,
        called_scope: *mut zend_class_entry,
        this: *mut zval,
    );
    /// Older versions lack the last parameter, and ignore it.
    pub fn _php_stream_fopen_from_fd(
        fd: c_int,
        mode: *const c_char,
        persistent_id: *const c_char,
        zero_position: bool,
    ) -> *mut php_stream;
    pub static php_ini_opened_path: *const c_char;
    pub static php_ini_scanned_path: *const c_char;
    pub fn php_ini_get_configuration_hash() -> *mut HashTable;
    pub fn zend_memory_usage(real: bool) -> usize;
    pub fn zend_set_memory_limit(limit: usize) -> c_int;
    pub fn zend_timeout() -> !;
    pub fn zend_observer_fiber_destroy_register(handler: extern "C" fn(*mut c_void));
    pub fn zend_observer_fiber_switch_register(handler: extern "C" fn(*mut c_void, *mut c_void));
    pub fn zend_observer_error_register(handler: extern "C" fn(c_int, *mut zend_string, u32, *mut zend_string));
    pub fn zend_unregister_ini_entries(module: c_int);
    pub fn display_ini_entries(module: *mut zend_module_entry);
    pub fn php_log_err_with_severity(message: *const c_char, severity: c_int);
    #[cfg(php_zts)]
    pub fn virtual_cwd_activate();
    pub fn php_check_open_basedir_ex(path: *const c_char, warn: c_int) -> c_int;
    pub fn php_get_module_initialized() -> u8;
    pub fn php_html_puts(text: *const c_char, len: usize);
}

#[inline]
pub fn executor() -> *mut zend_executor_globals {
    #[cfg(not(php_zts))]
    return &raw mut executor_globals;
    // SAFETY: we are only called on threads that PHP has set up.
    #[cfg(php_zts)]
    unsafe {
        ext_php_rs_executor_globals()
    }
}

#[inline]
pub fn sapi() -> *mut sapi_globals_struct {
    #[cfg(not(php_zts))]
    return &raw mut sapi_globals;
    // SAFETY: we are only called on threads that PHP has set up.
    #[cfg(php_zts)]
    unsafe {
        ext_php_rs_sapi_globals()
    }
}

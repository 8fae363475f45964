//! Declares classes with the real types of their methods and properties, unions and tentative ones too.

use super::ffi;
use ext_php_rs::types::{ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, ExecuteData, FunctionEntry};
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// Type masks.
pub mod ty {
    use super::ffi;

    pub const NONE: u32 = 0;
    pub const NULL: u32 = 1 << ffi::IS_NULL;
    pub const FALSE: u32 = 1 << ffi::IS_FALSE;
    pub const BOOL: u32 = ffi::MAY_BE_BOOL;
    pub const INT: u32 = 1 << ffi::IS_LONG;
    pub const FLOAT: u32 = 1 << ffi::IS_DOUBLE;
    pub const STRING: u32 = 1 << ffi::IS_STRING;
    pub const ARRAY: u32 = 1 << ffi::IS_ARRAY;
    pub const CALLABLE: u32 = 1 << ffi::IS_CALLABLE;
    pub const VOID: u32 = 1 << ffi::IS_VOID;
    pub const MIXED: u32 = ffi::MAY_BE_ANY;
    /// The only class that a parameter names.
    #[cfg(php83)]
    pub const PDO: u32 = ffi::_ZEND_TYPE_LITERAL_NAME_BIT;
    #[cfg(not(php83))]
    pub const PDO: u32 = ffi::_ZEND_TYPE_NAME_BIT;
    pub const TENTATIVE: u32 = 1 << (ffi::_ZEND_SEND_MODE_SHIFT + 4);
}

pub type ArgInfo = ffi::zend_internal_arg_info;

const fn type_of(mask: u32) -> ffi::zend_type {
    let class = if mask == ty::PDO { c"PDO".as_ptr() } else { null() };
    ffi::zend_type { ptr: class.cast_mut().cast(), type_mask: mask }
}

/// `default` is PHP source, or empty for a required parameter.
pub const fn parameter(name: &'static CStr, mask: u32, default: &'static CStr) -> ArgInfo {
    ArgInfo {
        name: name.as_ptr(),
        type_: type_of(mask),
        default_value: if default.is_empty() { null() } else { default.as_ptr() },
    }
}

pub const fn required(parameters: &[ArgInfo]) -> usize {
    let mut count = 0;
    while count < parameters.len() && parameters[count].default_value.is_null() {
        count += 1;
    }
    count
}

/// What comes before a method's parameters.
pub const fn returning(mask: u32, required: usize) -> ArgInfo {
    ArgInfo { name: std::ptr::without_provenance(required), type_: type_of(mask), default_value: null() }
}

#[derive(Clone, Copy)]
pub struct MethodDef {
    pub name: &'static CStr,
    pub handler: unsafe extern "C" fn(*mut ExecuteData, *mut Zval),
    /// The return type, then the parameters.
    pub signature: &'static [ArgInfo],
    /// Its visibility, and whether it is static.
    pub flags: u32,
}

/// A class of ours. It is set at start-up, when there is one thread.
pub struct Class(AtomicPtr<ClassEntry>);

fn interned(name: &str) -> *mut ZendStr {
    ZendStr::new_interned(name, true).into_raw()
}

impl Class {
    pub const fn unregistered() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    #[inline]
    pub(super) fn raw(&self) -> *mut ClassEntry {
        self.0.load(Relaxed)
    }

    pub fn get(&self) -> &'static ClassEntry {
        // SAFETY: the engine keeps an internal class until it shuts down.
        unsafe { self.raw().as_ref() }.expect("classes are registered at start-up")
    }

    /// A class that another extension declares.
    pub fn builtin(name: &str) -> Option<&'static ClassEntry> {
        // SAFETY: the compiler's class table is valid from start-up on, and maps lower-case names to class entries.
        unsafe {
            ffi::zend_hash_str_find_ptr_lc(
                (*ffi::ext_php_rs_compiler_globals()).class_table,
                name.as_ptr().cast(),
                name.len(),
            )
            .cast::<ClassEntry>()
            .as_ref()
        }
    }

    pub fn register(&self, name: &str, parent: Option<&ClassEntry>, methods: &[MethodDef]) {
        let parent = parent.map_or(null_mut(), |parent| (&raw const *parent).cast_mut());
        // SAFETY: `declare` passes a complete draft.
        self.declare(name, methods, 0, |draft| unsafe { ffi::zend_register_internal_class_ex(draft, parent) });
    }

    /// An interface with these methods' signatures.
    pub fn register_interface(&self, name: &str, methods: &[MethodDef]) {
        // SAFETY: `declare` passes a complete draft.
        self.declare(name, methods, ffi::ZEND_ACC_ABSTRACT, |draft| unsafe {
            ffi::zend_register_internal_interface(draft)
        });
    }

    pub fn implement(&self, interface: &Self) {
        // SAFETY: both were just registered.
        unsafe { ffi::zend_do_implement_interface(self.raw(), interface.raw()) };
    }

    fn declare(
        &self,
        name: &str,
        methods: &[MethodDef],
        flags: u32,
        register: impl FnOnce(*mut ClassEntry) -> *mut ClassEntry,
    ) {
        let entry = |method: &MethodDef| {
            let mut entry = FunctionEntry::end();
            entry.fname = method.name.as_ptr();
            entry.handler = (flags & ffi::ZEND_ACC_ABSTRACT == 0).then_some(method.handler);
            entry.arg_info = method.signature.as_ptr();
            entry.num_args = method.signature.len() as u32 - 1;
            entry.flags = (flags | method.flags) as _;
            entry
        };
        let entries: Vec<_> = methods.iter().map(entry).chain([FunctionEntry::end()]).collect();
        // SAFETY: this is `INIT_CLASS_ENTRY` at start-up. The engine copies the entries, and keeps pointers only to
        // the signatures, which are static.
        unsafe {
            let mut draft: ClassEntry = std::mem::zeroed();
            draft.name = interned(name);
            draft.info.internal.builtin_functions = entries.as_ptr();
            let class = register(&raw mut draft);
            (*class).info.internal.builtin_functions = null();
            self.0.store(class, Relaxed);
        }
    }

    /// A public property that starts as null if it may be, else as an empty array.
    pub fn add_property(&self, name: &str, mask: u32) {
        let mut default = Zval::new();
        if mask & ty::NULL == 0 {
            default.value.arr = (&raw const ffi::zend_empty_array).cast_mut();
            default.u1.type_info = ffi::IS_ARRAY;
        }
        // SAFETY: the class was just registered, and neither default is counted.
        unsafe {
            ffi::zend_declare_typed_property(
                self.raw(),
                interned(name),
                &raw mut default,
                ffi::ZEND_ACC_PUBLIC as _,
                null_mut(),
                type_of(mask),
            )
        };
    }

    /// Keeps a parameter, counted from zero, out of stack traces.
    #[cfg(php82)]
    pub fn mark_sensitive(&self, method: &str, parameter: u32) {
        const PERSISTENT: u32 = 1;
        // SAFETY: the class was just registered with this method.
        unsafe {
            let function = ffi::zend_hash_str_find_ptr_lc(
                &raw const (*self.raw()).function_table,
                method.as_ptr().cast(),
                method.len(),
            );
            let attributes = &raw mut (*function.cast::<ffi::zend_function>()).common.attributes;
            ffi::zend_add_attribute(attributes, interned("SensitiveParameter"), 0, PERSISTENT, parameter + 1, 0);
        }
    }
}

//! Calling into the engine: callbacks, exceptions and the error log.

use super::class::MethodDef;
use super::ffi::{self, executor};
use crate::error::{Error, Result, fail};
use ext_php_rs::types::{ZendObject, ZendStr, Zval};
use ext_php_rs::zend::{CatchError, ClassEntry, ExecuteData, try_catch};
use std::cell::Cell;
use std::ffi::CString;
use std::mem::MaybeUninit;
use std::os::fd::{IntoRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(super) const INTERNAL_FUNCTION: u8 = 1;

thread_local! {
    pub(super) static BAILED_OUT: Cell<bool> = const { Cell::new(false) };
}

/// Spares the hot path a look at thread-local storage.
static EVER_BAILED_OUT: AtomicBool = AtomicBool::new(false);

/// Fails if `work` ends in a fatal error or leaves an exception, which is how `exit` arrives too.
pub(super) fn guarded(work: impl FnOnce()) -> Result<()> {
    if matches!(try_catch(AssertUnwindSafe(work)), Err(CatchError::Bailout)) {
        BAILED_OUT.set(true);
        EVER_BAILED_OUT.store(true, Relaxed);
        return Err(Box::new(Error::Interrupted));
    }
    unless_thrown()
}

/// Makes a value that may be too large for `memory_limit`. The caller then still drops what `make` borrows.
pub fn allocate(make: impl FnOnce() -> Zval) -> Result<Zval> {
    let mut value = Zval::new();
    guarded(|| value = make()).map(|()| value)
}

/// Recent releases of PHP let an allocation pass `memory_limit`, and raise the error once our method has returned. If
/// the method goes on to twice the limit, they kill the process.
pub fn is_over_memory_limit() -> bool {
    // SAFETY: the allocator and the globals are valid during a request. No limit is -1, which becomes the largest size.
    unsafe { ffi::zend_memory_usage(true) > (*ffi::ext_php_rs_process_globals()).memory_limit as usize }
}

/// Goes on with the fatal error that `guarded` caught, if there was one. No Rust frame above may need dropping.
#[inline]
pub(super) unsafe fn resume_bailout() {
    if EVER_BAILED_OUT.load(Relaxed) && BAILED_OUT.take() {
        // SAFETY: the engine's own handler is set again, and the caller vouches for the frames.
        unsafe { ext_php_rs::zend::bailout() }
    }
}

/// At the end of a request there is nothing left to bail out of.
pub fn forget_bailout() {
    BAILED_OUT.set(false);
}

pub(super) fn unless_thrown() -> Result<()> {
    // SAFETY: the executor globals are valid during a request.
    if unsafe { (*executor()).exception.is_null() } { Ok(()) } else { Err(Box::new(Error::Interrupted)) }
}

/// Fails if an exception or a fatal error is on its way up, when no PHP code may run.
pub(super) fn unless_unwinding() -> Result<()> {
    if EVER_BAILED_OUT.load(Relaxed) && BAILED_OUT.get() { Err(Box::new(Error::Interrupted)) } else { unless_thrown() }
}

pub fn call(callable: &Zval, args: &mut [Zval]) -> Result<Zval> {
    call_on(None, callable, args)
}

pub fn call_method(object: &Zval, method: &str, args: &mut [Zval]) -> Result<Zval> {
    let mut name = Zval::new();
    guarded(|| name.set_zend_string(ZendStr::new(method, false)))?;
    call_on(Some(object), &name, args)
}

/// `new`, for a class that may have yet to be loaded.
pub fn instantiate(class: &str, args: &mut [Zval]) -> Result<Zval> {
    unless_unwinding()?;
    let mut object = Zval::new();
    guarded(|| {
        if let Some(class) = ClassEntry::try_find(class) {
            object.set_object(&mut ZendObject::new(class));
        }
    })?;
    match object.object().map(|object| object.get_class_entry().constructor.is_null()) {
        None => Err(fail!(Unusable, "The class {class} can't be loaded.")),
        Some(true) => Ok(object),
        Some(false) => call_method(&object, "__construct", args).map(|_| object),
    }
}

/// Every live object of the class or a subclass.
pub fn instances(class: &ClassEntry) -> Vec<Zval> {
    // SAFETY: the store is valid during a request. Its slots from 1 up to `top` are objects, but for free ones, which
    // have their lowest bit set.
    unsafe {
        let store = &(*executor()).objects_store;
        let slots = (1..store.top as usize).map(|handle| *store.object_buckets.add(handle));
        let objects = slots.filter(|slot| slot.addr() & 1 == 0).filter_map(|slot| slot.as_mut());
        let as_value = |object: &mut ZendObject| {
            let mut value = Zval::new();
            value.set_object(object);
            value
        };
        objects.filter(|object| object.instance_of(class)).map(as_value).collect()
    }
}

/// Whether nothing else refers to the object.
pub fn is_only_reference(object: &Zval) -> bool {
    object.object().is_none_or(|object| object.gc.refcount == 1)
}

fn call_on(object: Option<&Zval>, callable: &Zval, args: &mut [Zval]) -> Result<Zval> {
    unless_unwinding()?;
    let mut result = Zval::new();
    let object = object.map_or(null_mut(), |object| (&raw const *object).cast_mut());
    let callable = (&raw const *callable).cast_mut();
    // SAFETY: all pointers are to live zvals; the engine doesn't write to the callable.
    guarded(|| unsafe {
        ffi::_call_user_function_impl(
            object,
            callable,
            &raw mut result,
            args.len() as u32,
            args.as_mut_ptr(),
            null_mut(),
        );
    })?;
    // Recent releases of PHP unwind the stack when memory runs out, and skip every call meanwhile.
    if super::value::type_of(&result) == ffi::IS_UNDEF {
        return Err(Box::new(Error::Interrupted));
    }
    Ok(if result.is_reference() { result.dereference().shallow_clone() } else { result })
}

/// A method of a class that an extension declares.
#[derive(Clone, Copy)]
pub struct Method(&'static ffi::zend_function);

impl Method {
    pub fn find(class: &str, method: &str) -> Option<Self> {
        const INTERNAL_CLASS: u8 = 1;
        // SAFETY: the class table is valid during a request, and maps lower-case names to class entries, whose
        // function tables map to functions.
        unsafe {
            let lookup = |table: *const ffi::HashTable, name: &str| {
                ffi::zend_hash_str_find_ptr_lc(table, name.as_ptr().cast(), name.len())
            };
            let class = lookup((*executor()).class_table, class).cast::<ClassEntry>().as_ref()?;
            let function = lookup(&raw const class.function_table, method).cast::<ffi::zend_function>().as_ref()?;
            (*(&raw const class.type_).cast::<u8>() == INTERNAL_CLASS).then_some(Self(function))
        }
    }

    pub fn call(self, this: Option<&ZendObject>, args: &mut [Zval]) -> Result<Zval> {
        unless_unwinding()?;
        let mut result = Zval::new();
        let this = this.map_or(null_mut(), |this| (&raw const *this).cast_mut());
        // SAFETY: the function and its class live for good, and the other pointers are to live values.
        guarded(|| unsafe {
            let (function, scope) = ((&raw const *self.0).cast_mut(), self.0.common.scope);
            ffi::zend_call_known_function(
                function,
                this,
                scope,
                &raw mut result,
                args.len() as u32,
                args.as_mut_ptr(),
                null_mut(),
            );
        })?;
        Ok(result)
    }

    /// Calls the handler of a static method that takes at most an integer, and can't fail. The engine's own way to
    /// call would run signal handlers and the time limit too.
    pub fn ask(self, argument: Option<i64>) -> Zval {
        const ARGUMENT: usize = size_of::<ExecuteData>().div_ceil(size_of::<Zval>());
        let (mut frame, mut result) = (MaybeUninit::<[Zval; ARGUMENT + 1]>::zeroed(), Zval::new());
        // SAFETY: zeros are a valid frame, whose argument follows it, and such a handler reads nothing else.
        unsafe {
            let data = frame.as_mut_ptr().cast::<ExecuteData>();
            (*data).func = (&raw const *self.0).cast_mut();
            (*data).This.u2.num_args = argument.is_some().into();
            (*data.cast::<Zval>().add(ARGUMENT)).set_long(argument.unwrap_or(0));
            if let Some(handler) = self.0.internal_function.handler {
                handler(data, &raw mut result);
            }
        }
        result
    }
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Throws with the caller's file, line and trace.
pub fn throw(class: &ClassEntry, message: &str, properties: &mut [(&str, Zval)]) {
    let class = (&raw const *class).cast_mut();
    // SAFETY: the class is a throwable with these properties, and the engine copies the message and the values.
    unsafe {
        let exception = ffi::zend_throw_exception(class, c_string(message).as_ptr(), 0);
        // While `exit` is pending, the engine frees the new exception at once.
        for (name, value) in properties.iter_mut().filter(|_| (*executor()).exception == exception) {
            ffi::zend_update_property(class, exception, name.as_ptr().cast(), name.len(), value);
        }
    }
}

/// An exception that is not thrown, with the running code's file, line and trace.
pub fn exception(class: &'static ClassEntry, properties: &mut [(&str, Zval)]) -> Result<Zval> {
    let mut exception = Zval::new();
    // SAFETY: the class is a throwable with these properties, and the engine copies the values.
    guarded(|| unsafe {
        let mut object = ZendObject::new(class);
        for (name, value) in properties {
            ffi::zend_update_property(object.ce, &raw mut *object, name.as_ptr().cast(), name.len(), value);
        }
        exception.set_object(&mut object);
    })?;
    Ok(exception)
}

/// Discards the pending exception if it is of exactly this class.
pub fn catch(class: &str) -> bool {
    // SAFETY: the executor globals are valid during a request, and the exception is null or an object.
    let thrown = unsafe { (*executor()).exception.as_ref() };
    // SAFETY: there is an exception to clear.
    thrown.is_some_and(|thrown| thrown.get_class_entry().name() == Some(class))
        && guarded(|| unsafe { ffi::zend_clear_exception() }).is_ok()
}

pub fn property(object: &ZendObject, name: &str) -> Zval {
    let mut computed = Zval::new();
    let object = (&raw const *object).cast_mut();
    // SAFETY: the object is live, and the engine returns a valid zval, which is copied at once.
    unsafe {
        (*ffi::zend_read_property((*object).ce, object, name.as_ptr().cast(), name.len(), true, &raw mut computed))
            .dereference()
            .shallow_clone()
    }
}

/// Runs no error handler, unlike a warning.
pub fn log(message: &str) {
    let line = c_string(&format!("SLock: {message}"));
    // SAFETY: the message is a C string, and the thread's globals are valid.
    let _ = guarded(|| unsafe {
        // At a thread's end there is no request, and so no working directory. Opening the log would crash without one.
        #[cfg(php_zts)]
        ffi::virtual_cwd_activate();
        ffi::php_log_err_with_severity(line.as_ptr(), libc::LOG_WARNING);
    });
}

pub fn within_open_basedir(path: &Path) -> bool {
    // For an overlong path PHP would run the error handler.
    let path = CString::new(path.as_os_str().as_bytes()).ok();
    let Some(path) = path.filter(|path| path.count_bytes() < libc::PATH_MAX as usize - 1) else { return false };
    let mut is_within = false;
    // SAFETY: the path is a C string.
    let _ = guarded(|| is_within = unsafe { ffi::php_check_open_basedir_ex(path.as_ptr(), 0) } == 0);
    is_within
}

/// A static property of a class that is loaded already, whatever its visibility. `class` is in lower case.
pub fn static_property(class: &str, name: &str) -> Option<Zval> {
    // SAFETY: the class table is valid during a request, and maps names to class entries. A silent read returns null
    // or a zval, which is copied at once.
    unsafe {
        let class = ffi::zend_hash_str_find((*executor()).class_table, class.as_ptr().cast(), class.len()).as_ref()?;
        let value = ffi::zend_read_static_property(class.value.ptr.cast(), name.as_ptr().cast(), name.len(), true);
        value.as_ref().map(|value| value.dereference().shallow_clone())
    }
}

/// A `Closure` that calls a handler of ours.
pub fn closure(definition: &MethodDef) -> Result<Zval> {
    let mut closure = Zval::new();
    // SAFETY: zeros with a type, a name and a handler are a valid internal function. The closure copies it, and takes
    // its own reference to the name.
    guarded(|| unsafe {
        let mut name = ZendStr::new(definition.name.to_bytes(), false);
        let mut function: ffi::zend_function = std::mem::zeroed();
        function.internal_function.type_ = INTERNAL_FUNCTION;
        function.internal_function.function_name = &raw mut *name;
        function.internal_function.handler = Some(definition.handler);
        ffi::zend_create_closure(&raw mut closure, &raw mut function, null_mut(), null_mut(), null_mut());
    })?;
    Ok(closure)
}

/// A stream resource that owns the descriptor.
pub fn stream(descriptor: OwnedFd) -> Result<Zval> {
    let mut value = Zval::new();
    // SAFETY: the engine takes over the descriptor, and the new resource's one reference passes to the zval.
    guarded(|| unsafe {
        let stream = ffi::_php_stream_fopen_from_fd(descriptor.into_raw_fd(), c"r".as_ptr(), std::ptr::null(), false);
        if let Some(stream) = stream.as_ref() {
            value.value.res = stream.res;
            value.u1.type_info = ffi::IS_RESOURCE_EX;
        }
    })?;
    Ok(value)
}

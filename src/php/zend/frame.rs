//! One method call: its arguments, coerced by PHP's own rules, and its result.

use super::engine::{self, c_string};
use super::ffi;
use super::value::type_of;
use crate::error::{Error, Result};
use ext_php_rs::types::{ZendHashTable, ZendObject, Zval};
use ext_php_rs::zend::ExecuteData;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};

/// Arguments are counted from zero.
pub struct Frame<'a> {
    data: &'a ExecuteData,
    args: *mut Zval,
    count: usize,
}

/// The body of every method's handler. `fail` turns an error into a pending exception.
///
/// # Safety
/// Only the engine calls this, with a call's frame and its result.
#[inline(always)]
pub unsafe fn handle(
    data: *mut ExecuteData,
    result: *mut Zval,
    takes: std::ops::RangeInclusive<usize>,
    body: impl FnOnce(&Frame, &mut Zval) -> Result<()>,
    fail: fn(&Frame, Box<Error>),
) {
    // SAFETY: the arguments follow the frame, from the next whole zval on, and `This` has their count.
    let (frame, result) = unsafe {
        let args = data.cast::<Zval>().add(size_of::<ExecuteData>().div_ceil(size_of::<Zval>()));
        (Frame { data: &*data, args, count: (*data).This.u2.num_args as usize }, &mut *result)
    };
    if !takes.contains(&frame.count) {
        // SAFETY: it only throws.
        return unsafe { ffi::zend_wrong_parameters_count_error(*takes.start() as u32, *takes.end() as u32) };
    }
    if let Err(panic) =
        catch_unwind(AssertUnwindSafe(|| body(&frame, result).unwrap_or_else(|error| fail(&frame, error))))
    {
        report_panic(panic);
    }
    // SAFETY: nothing here or in the handler is left to drop.
    unsafe { engine::resume_bailout() };
}

#[cold]
fn report_panic(panic: Box<dyn std::any::Any + Send>) {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    engine::throw(
        ext_php_rs::zend::ce::error(),
        &format!("SLock has a bug; please report it: {}", cause.unwrap_or("a panic")),
        &mut [],
    );
}

impl Frame<'_> {
    /// `None` in a static method.
    #[inline]
    pub fn this(&self) -> Option<&ZendObject> {
        // SAFETY: the type says that the member is an object, which the frame keeps alive.
        (type_of(&self.data.This) == ffi::IS_OBJECT).then(|| unsafe { &*self.data.This.value.obj })
    }

    /// Whether the object will be destroyed when this call returns, or when an override that made this call does.
    #[inline]
    pub fn owns_this(&self) -> bool {
        self.this().is_some_and(|this| this.gc.refcount == 1 && self.has_last_reference(this))
    }

    #[cold]
    fn has_last_reference(&self, this: &ZendObject) -> bool {
        // SAFETY: each frame on the stack is valid and has its flags in `This`, and a method's frame has a named function.
        unsafe {
            let name = |frame: &ExecuteData| (*(*frame.func).common.function_name).as_bytes();
            let is_same_call = |frame: &&ExecuteData| {
                type_of(&frame.This) == ffi::IS_OBJECT
                    && std::ptr::eq(frame.This.value.obj, this)
                    && !(*frame.func).common.function_name.is_null()
                    && name(frame).eq_ignore_ascii_case(name(self.data))
            };
            std::iter::successors(Some(self.data), |frame| frame.prev_execute_data.as_ref())
                .take_while(is_same_call)
                .any(|frame| frame.This.u1.type_info & ffi::ZEND_CALL_RELEASE_THIS != 0)
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    fn slot(&self, at: usize) -> Option<*mut Zval> {
        (at < self.count).then(|| self.args.wrapping_add(at))
    }

    /// `None` if it is absent or null. Coercing an argument changes it, so don't keep this across that.
    #[inline]
    pub fn given(&self, at: usize) -> Option<&Zval> {
        // SAFETY: the slot is one of the frame's arguments.
        self.slot(at).map(|slot| unsafe { &*slot }).filter(|value| type_of(value) != ffi::IS_NULL)
    }

    /// Runs `zend_parse_parameter`, which obeys `strict_types` and throws PHP's usual errors unless it is quiet.
    fn parse<T>(&self, at: usize, spec: &CStr, flags: i32, mut out: T) -> Option<T> {
        // SAFETY: the slot is an argument, and each caller's `T` is what its `spec` writes.
        let parsed = unsafe {
            ffi::zend_parse_parameter(flags, at as u32 + 1, self.slot(at)?, spec.as_ptr(), &raw mut out, &mut false)
        };
        (parsed == 0).then_some(out)
    }

    fn parsed<T>(&self, at: usize, spec: &CStr, out: T) -> Result<T> {
        self.parse(at, spec, 0, out).ok_or_else(|| Box::new(Error::Interrupted))
    }

    #[inline]
    pub fn nullable_float(&self, at: usize) -> Result<Option<f64>> {
        self.given(at).map(|value| value.double().map_or_else(|| self.parsed(at, c"d!", 0.0), Ok)).transpose()
    }

    pub fn float(&self, at: usize) -> Result<f64> {
        self.parsed(at, c"d", 0.0)
    }

    #[inline]
    pub fn nullable_int(&self, at: usize) -> Result<Option<i64>> {
        self.given(at).map(|_| self.parsed(at, c"l!", 0)).transpose()
    }

    #[inline]
    pub fn bool(&self, at: usize) -> Result<Option<bool>> {
        self.slot(at).map(|_| self.parsed(at, c"b", false)).transpose()
    }

    fn parsed_bytes(&self, at: usize, spec: &CStr) -> Result<&[u8]> {
        // SAFETY: on success the string is the argument's, which the frame keeps alive.
        self.parsed(at, spec, null::<ffi::zend_string>()).map(|string| unsafe { (*string).as_bytes() })
    }

    pub fn bytes(&self, at: usize) -> Result<&[u8]> {
        self.parsed_bytes(at, c"S")
    }

    #[inline]
    pub fn nullable_bytes(&self, at: usize) -> Result<Option<&[u8]>> {
        self.given(at).map(|_| self.parsed_bytes(at, c"S!")).transpose()
    }

    pub fn array(&self, at: usize) -> Result<&ZendHashTable> {
        self.given(at).and_then(Zval::array).ok_or_else(|| self.wrong_type(at, "array"))
    }

    /// Coerces the argument in place, as PHP does for `int|string` or, without `int_too`, for `string`.
    #[cold]
    pub fn coerce(&self, at: usize, int_too: bool, expected: &str) -> Result<&Zval> {
        let whole = self.given(at).and_then(Zval::double).is_some_and(|number| int_too && number.fract() == 0.0);
        if let Some((number, slot)) =
            whole.then(|| self.parse(at, c"l", ffi::ZEND_PARSE_PARAMS_QUIET, 0i64)).flatten().zip(self.slot(at))
        {
            // SAFETY: the slot is an argument, and nothing borrows it now.
            unsafe { (*slot).set_long(number) };
        } else if self.parse(at, c"S", ffi::ZEND_PARSE_PARAMS_QUIET, null_mut::<ffi::zend_string>()).is_none() {
            engine::unless_thrown()?;
            return Err(self.wrong_type(at, expected));
        }
        self.given(at).ok_or_else(|| self.wrong_type(at, expected))
    }

    pub fn callable(&self, at: usize, expected: &str) -> Result<&Zval> {
        let callable = self.given(at).filter(|value| value.is_callable());
        callable.ok_or_else(|| {
            engine::unless_thrown().err().unwrap_or_else(|| self.type_error(at, &format!("must be {expected}")))
        })
    }

    /// PHP 8.1 has no `#[SensitiveParameter]`, so this takes a secret out of the frame before anything can throw.
    #[cfg(not(php82))]
    pub fn hide(&self, at: usize) {
        // SAFETY: the slot is an argument, and nothing borrows it now.
        if let Some(argument) = self.slot(at).map(|slot| unsafe { &mut *slot }) {
            argument.set_null();
        }
    }

    #[cold]
    pub fn wrong_type(&self, at: usize, expected: &str) -> Box<Error> {
        // SAFETY: the slot is an argument, and type names are static C strings.
        let given =
            self.slot(at).map(|slot| unsafe { CStr::from_ptr(ffi::zend_zval_type_name(slot)) }).unwrap_or_default();
        self.type_error(at, &format!("must be of type {expected}, {} given", given.to_string_lossy()))
    }

    pub fn type_error(&self, at: usize, problem: &str) -> Box<Error> {
        self.refuse(ffi::zend_argument_type_error, at, problem)
    }

    pub fn value_error(&self, at: usize, problem: &str) -> Box<Error> {
        self.refuse(ffi::zend_argument_value_error, at, problem)
    }

    #[cold]
    fn refuse(&self, throw: unsafe extern "C" fn(u32, *const c_char, ...), at: usize, problem: &str) -> Box<Error> {
        // SAFETY: the format takes one C string.
        unsafe { throw(at as u32 + 1, c"%s".as_ptr(), c_string(problem).as_ptr()) };
        Box::new(Error::Interrupted)
    }
}

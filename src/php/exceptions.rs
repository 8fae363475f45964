//! The exception classes, and the one place where an error becomes one.

use super::arguments::as_given;
use super::values::{self, list, string};
use super::zend::class::{Class, ty};
use super::zend::engine::{self, Method};
use super::zend::frame::Frame;
use super::zend::method::method;
use super::zend::value::{Scalar, elements, scalar};
use crate::error::{Error, Result};
use crate::text::quoted;
use ext_php_rs::types::{ZendObject, Zval};
use ext_php_rs::zend::ce;

static BASE: Class = Class::unregistered();
static TIMEOUT: Class = Class::unregistered();
static QUEUE_FULL: Class = Class::unregistered();
static DEADLOCK: Class = Class::unregistered();
static LOST: Class = Class::unregistered();
static BACKEND: Class = Class::unregistered();
static UNSUPPORTED: Class = Class::unregistered();

pub fn register() {
    BASE.register("SLock\\Exception", Some(Class::builtin("RuntimeException").expect("SPL starts before us")), &[]);
    let base = Some(BASE.get());
    TIMEOUT.register("SLock\\TimeoutException", base, &[method!(c"__toString" => timeout_text() -> ty::STRING)]);
    DEADLOCK.register("SLock\\DeadlockException", base, &[method!(c"__toString" => deadlock_text() -> ty::STRING)]);
    LOST.register("SLock\\LostException", base, &[]);
    BACKEND.register("SLock\\BackendException", base, &[]);
    UNSUPPORTED.register("SLock\\UnsupportedException", base, &[]);
    for class in [&TIMEOUT, &DEADLOCK, &LOST] {
        class.add_property("mutex", ty::INT | ty::STRING | ty::NULL);
    }
    TIMEOUT.add_property("holder", ty::ARRAY | ty::NULL);
    DEADLOCK.add_property("cycle", ty::ARRAY);
    QUEUE_FULL.register("SLock\\QueueFullException", Some(TIMEOUT.get()), &[]);
}

#[cold]
#[expect(clippy::boxed_local, reason = "unboxing would bloat every handler")]
pub fn throw(frame: &Frame, error: Box<Error>) {
    let mutex = |name: &[u8]| ("mutex", as_given(frame, name));
    let (class, mut properties) = match &*error {
        Error::Interrupted => return,
        Error::Timeout { name, holder, is_queue_full } => {
            let class = if *is_queue_full { &QUEUE_FULL } else { &TIMEOUT };
            (class.get(), vec![mutex(name), ("holder", holder.as_ref().map(values::who).unwrap_or_default())])
        }
        Error::Deadlock { cycle } => {
            let names = ("cycle", list(cycle.iter().map(|name| as_given(frame, name))));
            (DEADLOCK.get(), cycle.first().map(|name| mutex(name)).into_iter().chain([names]).collect())
        }
        Error::Lost { name, .. } => (LOST.get(), vec![mutex(name)]),
        Error::Ended(_) => (LOST.get(), Vec::new()),
        Error::Down(_) | Error::Unusable(_) => (BACKEND.get(), Vec::new()),
        Error::Cancelled => (BASE.get(), Vec::new()),
        Error::Unsupported(_) => (UNSUPPORTED.get(), Vec::new()),
        Error::Invalid(_) => (ce::value_error(), Vec::new()),
    };
    engine::throw(class, error.cause(), &mut properties);
}

/// The `LostException` for an `Error::Lost`, not thrown.
pub fn lost(error: &Error) -> Result<Zval> {
    let Error::Lost { name, message } = error else { unreachable!("only losses are reported") };
    engine::exception(LOST.get(), &mut [("message", string(message.as_bytes())), ("mutex", string(name))])
}

fn shown(value: &Zval) -> Option<String> {
    match scalar(value) {
        Some(Scalar::Bytes(bytes)) => Some(quoted(bytes)),
        Some(Scalar::Int(number)) => Some(number.to_string()),
        None => value.double().filter(|seconds| seconds.is_finite()).map(|seconds| format!("{seconds:.3} s")),
    }
}

/// `Exception::__toString`, with a line of details before this exception's trace.
fn with_details(frame: &Frame, result: &mut Zval, details: impl FnOnce(&ZendObject) -> Option<String>) -> Result<()> {
    let (Some(this), Some(inherited)) = (frame.this(), Method::find("exception", "__tostring")) else { return Ok(()) };
    *result = inherited.call(Some(this), &mut [])?;
    if let (Some(Scalar::Bytes(text)), Some(details)) = (scalar(result), details(this)) {
        let (head, trace) = text.split_at(memchr::memmem::rfind(text, b"\nStack trace:\n").unwrap_or(text.len()));
        *result = string(&[head, b"\n", details.as_bytes(), trace].concat());
    }
    Ok(())
}

fn timeout_text(frame: &Frame, result: &mut Zval) -> Result<()> {
    with_details(frame, result, |this| {
        let holder = engine::property(this, "holder");
        let field = |name: &str| Some(format!("{name} {}", shown(holder.array()?.get(name)?)?));
        let fields: Vec<_> =
            ["pid", "host", "script", "trace", "age", "remaining"].into_iter().filter_map(field).collect();
        let holder = if fields.is_empty() { "unknown".to_owned() } else { fields.join(", ") };
        Some(format!("Lock: {}. Holder: {holder}.", shown(&engine::property(this, "mutex"))?))
    })
}

fn deadlock_text(frame: &Frame, result: &mut Zval) -> Result<()> {
    with_details(frame, result, |this| {
        let names: Vec<_> = elements(engine::property(this, "cycle").array()?).filter_map(shown).collect();
        Some(format!("Cycle: {} -> {}.", names.join(" -> "), names.first()?))
    })
}

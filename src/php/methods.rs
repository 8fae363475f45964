//! The methods of `SLock`: each reads its arguments, calls the locker, and returns a PHP value.

use super::arguments::{self, NameArgument, with_names};
use super::exceptions::throw;
use super::host::{PHP, Php, thread_state};
use super::instance::{Instance, SLOCK};
use super::pdo::{Framework, Pdo};
use super::values::{self, list, string, zval};
use super::zend::class::{Class, ty::*};
use super::zend::engine::{self, Method};
use super::zend::frame::Frame;
use super::zend::method::method;
use super::zend::object::Payload;
use super::zend::value::{return_bool, return_copy};
use crate::error::{Error, Result};
use crate::locker::{
    Acquirer, DetachedAction, Host, Inspector, LeaseEditor, Locker, LockerOptions, Mode, ModeChanger, MultiAcquirer,
    NameList, Rebuilder, Releaser, Transactor,
};
use crate::stats::prometheus;
use crate::sys::clock::{Nanos, seconds};
use ext_php_rs::types::Zval;
use std::rc::Rc;

const NAME: u32 = INT | STRING;
const NAME_TYPE: &str = "string|int";

static LOCKER: Class = Class::unregistered();
/// A subclass for Symfony's semaphores. Weights are no part of the API.
static WEIGHTED: Class = Class::unregistered();

#[rustfmt::skip]
pub fn register() {
    let interface = [
        method!(hot c"lock" => lock(c"mutex": [NAME], c"timeout": [FLOAT | NULL] = c"null") -> NAME | TENTATIVE),
        method!(c"tryLock" => try_lock(c"mutex": [NAME]) -> BOOL),
        method!(c"lockAll" => lock_all(c"mutexes": [ARRAY], c"timeout": [FLOAT | NULL] = c"null") -> VOID),
        method!(c"lockShared" => lock_shared(
            c"mutex": [NAME], c"timeout": [FLOAT | NULL] = c"null", c"limit": [INT | NULL] = c"null"
        ) -> NAME),
        method!(c"tryLockShared" => try_lock_shared(c"mutex": [NAME], c"limit": [INT | NULL] = c"null") -> BOOL),
        method!(c"synchronized" => synchronized(
            c"mutex": [NAME | ARRAY], c"callback": [CALLABLE], c"timeout": [FLOAT | NULL] = c"null"
        ) -> MIXED),
        method!(hot c"release" => release(c"mutex": [NAME | FALSE | NULL]) -> BOOL | TENTATIVE),
        method!(c"clean" => clean() -> VOID | TENTATIVE),
        method!(c"holds" => holds(c"mutex": [NAME]) -> BOOL),
        method!(c"remaining" => remaining(c"mutex": [NAME]) -> FLOAT | NULL),
        method!(c"extend" => extend(c"mutex": [NAME], c"ttl": [FLOAT | NULL] = c"null") -> VOID),
        method!(c"fence" => fence(c"mutex": [NAME]) -> INT),
        method!(c"detach" => detach(c"mutex": [NAME], c"ttl": [FLOAT]) -> STRING),
        method!(c"adopt" => adopt(c"mutex": [NAME], c"token": [STRING]) -> BOOL),
    ];
    let others = [
        method!(hot c"__construct" => construct(
            c"dsn": [STRING | ARRAY | NULL] = c"null",
            c"timeout": [FLOAT | NULL] = c"null",
            c"ttl": [FLOAT | NULL] = c"null",
            c"renew": [BOOL] = c"true",
            c"prefix": [STRING | NULL] = c"null",
            c"reentrant": [BOOL] = c"false",
            c"sleep": [CALLABLE | NULL] = c"null",
            c"maxHold": [FLOAT | NULL] = c"null",
            c"maxWaiters": [INT | NULL] = c"null",
            c"onLost": [CALLABLE | NULL] = c"null"
        ) -> NONE),
        method!(c"__destruct" => destruct() -> NONE),
        method!(c"transaction" => transaction(
            c"mutex": [NAME | ARRAY], c"db": [PDO], c"callback": [CALLABLE], c"timeout": [FLOAT | NULL] = c"null"
        ) -> MIXED),
        method!(c"transactionThrough" => transaction_through(
            c"mutex": [NAME | ARRAY], c"db": [PDO], c"callback": [CALLABLE],
            c"begin": [CALLABLE], c"commit": [CALLABLE], c"rollBack": [CALLABLE], c"timeout": [FLOAT | NULL] = c"null"
        ) -> MIXED),
        method!(c"singleFlight" => single_flight(
            c"mutex": [NAME], c"find": [CALLABLE], c"build": [CALLABLE], c"timeout": [FLOAT | NULL] = c"null"
        ) -> MIXED),
        method!(static c"releaseAll" => release_all() -> VOID),
        method!(c"promote" => promote(c"mutex": [NAME], c"timeout": [FLOAT | NULL] = c"null") -> BOOL),
        method!(c"demote" => demote(c"mutex": [NAME]) -> BOOL),
        method!(c"allowOtherFibers" => allow_other_fibers() -> VOID),
        method!(c"detachAs" => detach_as(c"mutex": [NAME], c"token": [STRING], c"ttl": [FLOAT]) -> VOID),
        method!(c"remainingDetached" => remaining_detached(c"mutex": [NAME], c"token": [STRING]) -> FLOAT | NULL),
        method!(c"extendDetached" => extend_detached(c"mutex": [NAME], c"token": [STRING], c"ttl": [FLOAT]) -> BOOL),
        method!(c"releaseDetached" => release_detached(c"mutex": [NAME], c"token": [STRING]) -> BOOL),
        method!(c"effectiveSettings" => effective_settings() -> ARRAY),
        method!(c"inspect" => inspect(c"mutex": [NAME]) -> ARRAY | NULL),
        method!(c"locks" => locks() -> ARRAY),
        method!(c"forceRelease" => force_release(c"mutex": [NAME]) -> BOOL),
        method!(protected c"isDestroyedByExit" => is_destroyed_by_exit() -> BOOL),
        method!(static c"stats" => stats() -> ARRAY),
        method!(static c"metrics" => metrics() -> STRING),
        method!(static c"trace" => trace(c"id": [STRING | NULL]) -> VOID),
    ];
    LOCKER.register_interface("SLock\\Locker", &interface);
    SLOCK.register("SLock", &[&interface[..], &others].concat());
    SLOCK.class.implement(&LOCKER);
    #[cfg(php82)]
    {
        LOCKER.mark_sensitive("adopt", 1);
        SLOCK.class.mark_sensitive("__construct", 0);
        for method in ["detachAs", "remainingDetached", "extendDetached", "releaseDetached", "adopt"] {
            SLOCK.class.mark_sensitive(method, 1);
        }
    }
    let weigh = method!(c"weighHolds" => weigh_holds(c"weight": [INT]) -> BOOL);
    WEIGHTED.register("SLock\\Internal\\WeightedLocker", Some(SLOCK.class.get()), &[weigh]);
}

#[inline]
fn instance<'a>(frame: &'a Frame) -> &'a Instance {
    SLOCK.payload(frame)
}

/// A lock that was taken through a temporary object would be released before the caller's next line.
#[inline]
fn refuse_temporary(frame: &Frame) -> Result<()> {
    if !frame.owns_this() {
        return Ok(());
    }
    Err(misuse(
        "This SLock object is destroyed when the call returns, which would release the lock at once. Keep the object in \
         a variable, or use synchronized().",
    ))
}

#[cold]
fn misuse(message: &str) -> Box<Error> {
    engine::throw(ext_php_rs::zend::ce::error(), message, &mut []);
    Box::new(Error::Interrupted)
}

/// Calls `act` for the name in the first argument, and returns that name too.
#[inline(always)]
fn on_name<'a, T>(frame: &'a Frame, act: impl FnOnce(&Locker, &Php, &[u8]) -> Result<T>) -> Result<(T, &'a Zval)> {
    let name = NameArgument::first(frame, NAME_TYPE)?;
    let (locker, host) = instance(frame).parts()?;
    Ok((act(locker, &host, name.bytes(&mut itoa::Buffer::new()))?, name.0))
}

#[inline(always)]
fn construct(frame: &Frame, _: &mut Zval) -> Result<()> {
    let first_time =
        if frame.count() == 0 { instance(frame).construct_default() } else { construct_with_arguments(frame) };
    if first_time? { Ok(()) } else { Err(misuse("SLock::__construct() must be called once, before any other method.")) }
}

#[inline(never)]
fn construct_with_arguments(frame: &Frame) -> Result<bool> {
    let dsn = arguments::secret(frame, 0, "array|string|null")?;
    let mut options = LockerOptions {
        dsn: None,
        timeout: arguments::timeout(frame, 1)?,
        ttl: arguments::nullable_ttl(frame, 2)?,
        fixed_lease: frame.bool(3)? == Some(false),
        prefix: arguments::prefix(frame, 4)?,
        reentrant: frame.bool(5)? == Some(true),
        max_hold: arguments::max_hold(frame, 7)?,
        max_waiters: arguments::max_waiters(frame, 8)?,
        watches_losses: false,
    };
    // As a closure, a private method stays callable from wherever the wait happens.
    let closure = |at| {
        let callable = frame.callable(at, "a valid callback or null")?.shallow_clone();
        Method::find("closure", "fromcallable").expect("PHP has closures").call(None, &mut [callable])
    };
    let callback = |at| frame.given(at).map(|_| closure(at)).transpose();
    let (sleep, on_lost) = (callback(6)?, callback(9)?);
    // Last, since the steps above can run PHP code.
    options.dsn = dsn.as_ref().map(|dsn| arguments::source(frame, dsn)).transpose()?;
    instance(frame).construct(options, sleep, on_lost)
}

fn destruct(frame: &Frame, _: &mut Zval) -> Result<()> {
    instance(frame).destruct();
    Ok(())
}

#[inline(always)]
fn lock(frame: &Frame, result: &mut Zval) -> Result<()> {
    refuse_temporary(frame)?;
    let ((), name) = on_name(frame, |locker, host, name| {
        let timeout = arguments::timeout(frame, 1)?;
        Acquirer::new(locker, host).lock(name, Mode::Exclusive, timeout)
    })?;
    return_copy(result, name);
    Ok(())
}

#[inline(always)]
fn try_lock(frame: &Frame, result: &mut Zval) -> Result<()> {
    refuse_temporary(frame)?;
    return_bool(
        result,
        on_name(frame, |locker, host, name| Acquirer::new(locker, host).try_lock(name, Mode::Exclusive))?.0,
    );
    Ok(())
}

fn lock_all(frame: &Frame, _: &mut Zval) -> Result<()> {
    refuse_temporary(frame)?;
    let (array, timeout) = (frame.array(0)?, arguments::timeout(frame, 1)?);
    let (locker, host) = instance(frame).parts()?;
    with_names(frame, array, locker.prefix(), |names| MultiAcquirer::new(locker, &host, timeout).lock_all(names))
}

fn lock_shared(frame: &Frame, result: &mut Zval) -> Result<()> {
    refuse_temporary(frame)?;
    let ((), name) = on_name(frame, |locker, host, name| {
        let (timeout, mode) = (arguments::timeout(frame, 1)?, arguments::shared_mode(frame, 2)?);
        Acquirer::new(locker, host).lock(name, mode, timeout)
    })?;
    return_copy(result, name);
    Ok(())
}

fn try_lock_shared(frame: &Frame, result: &mut Zval) -> Result<()> {
    refuse_temporary(frame)?;
    return_bool(
        result,
        on_name(frame, |locker, host, name| {
            let mode = arguments::shared_mode(frame, 1)?;
            Acquirer::new(locker, host).try_lock(name, mode)
        })?
        .0,
    );
    Ok(())
}

fn promote(frame: &Frame, result: &mut Zval) -> Result<()> {
    let timeout = arguments::timeout(frame, 1)?;
    return_bool(result, on_name(frame, |locker, host, name| ModeChanger::new(locker, host).promote(name, timeout))?.0);
    Ok(())
}

fn demote(frame: &Frame, result: &mut Zval) -> Result<()> {
    return_bool(result, on_name(frame, |locker, host, name| ModeChanger::new(locker, host).demote(name))?.0);
    Ok(())
}

fn is_destroyed_by_exit(frame: &Frame, result: &mut Zval) -> Result<()> {
    return_bool(result, instance(frame).is_destroyed_by_exit.get());
    Ok(())
}

fn weigh_holds(frame: &Frame, result: &mut Zval) -> Result<()> {
    let weight = frame.nullable_int(0)?.and_then(|weight| u16::try_from(weight).ok()).filter(|&weight| weight > 0);
    let weight = weight.ok_or_else(|| frame.value_error(0, "must be between 1 and 65535"))?;
    return_bool(result, instance(frame).parts()?.0.set_weight(weight));
    Ok(())
}

fn allow_other_fibers(frame: &Frame, _: &mut Zval) -> Result<()> {
    instance(frame).parts().map(|(locker, _)| locker.allow_other_tasks())
}

fn synchronized(frame: &Frame, result: &mut Zval) -> Result<()> {
    let array = frame.given(0).and_then(Zval::array);
    let name = array.is_none().then(|| NameArgument::first(frame, "array|string|int")).transpose()?;
    let (callback, timeout) = (frame.callable(1, "a valid callback")?, arguments::timeout(frame, 2)?);
    let (locker, host) = instance(frame).parts()?;
    let run = |names: &[&[u8]]| {
        let returned = engine::call(callback, &mut []);
        let released = Releaser::new(locker.thread(), &host).release_each(locker, names);
        if let (Err(_), Err(loss)) = (&returned, &released)
            && !loss.is_interruption()
        {
            // The callback's exception wins, so the log must tell of the loss.
            host.warn(loss.cause());
        }
        returned.and_then(|value| released.map(|()| value))
    };
    *result = match (name, array) {
        (Some(name), _) => {
            let mut digits = itoa::Buffer::new();
            let name = name.bytes(&mut digits);
            Acquirer::new(locker, &host).lock(name, Mode::Exclusive, timeout).and_then(|()| run(&[name]))
        }
        _ => with_names(frame, frame.array(0)?, locker.prefix(), |names| {
            MultiAcquirer::new(locker, &host, timeout).lock_all(names).and_then(|()| run(names))
        }),
    }?;
    Ok(())
}

fn transaction(frame: &Frame, result: &mut Zval) -> Result<()> {
    *result = run_transaction(frame, None, arguments::timeout(frame, 3)?)?;
    Ok(())
}

fn transaction_through(frame: &Frame, result: &mut Zval) -> Result<()> {
    let callback = |at| frame.callable(at, "a valid callback").map(Zval::shallow_clone);
    let framework = Framework { begin: callback(3)?, commit: callback(4)?, roll_back: callback(5)? };
    *result = run_transaction(frame, Some(framework), arguments::timeout(frame, 6)?)?;
    Ok(())
}

fn run_transaction(frame: &Frame, framework: Option<Framework>, timeout: Option<Nanos>) -> Result<Zval> {
    let array = frame.given(0).and_then(Zval::array);
    let name = array.is_none().then(|| NameArgument::first(frame, "array|string|int")).transpose()?;
    let (db, callback) = (Rc::new(Pdo::from_argument(frame, 1, framework)?), frame.callable(2, "a valid callback")?);
    let (locker, host) = instance(frame).parts()?;
    let run = |names: &mut NameList| {
        Transactor::new(locker, &host, timeout).run(names, db.clone(), || engine::call(callback, &mut [db.object()]))
    };
    match name {
        Some(name) => run(&mut NameList::from_elem(name.bytes(&mut itoa::Buffer::new()), 1)),
        None => with_names(frame, frame.array(0)?, locker.prefix(), run),
    }
}

fn single_flight(frame: &Frame, result: &mut Zval) -> Result<()> {
    (*result, _) = on_name(frame, |locker, host, name| {
        let (find, build) = (frame.callable(1, "a valid callback")?, frame.callable(2, "a valid callback")?);
        let find = || engine::call(find, &mut []).map(|found| (!found.is_null()).then_some(found));
        Rebuilder::new(locker, host, name).run(arguments::timeout(frame, 3)?, find, || engine::call(build, &mut []))
    })?;
    Ok(())
}

#[inline(always)]
fn release(frame: &Frame, result: &mut Zval) -> Result<()> {
    let released = match NameArgument::first_or_nothing(frame)? {
        Some(name) => {
            let (locker, host) = instance(frame).parts()?;
            Releaser::new(locker.thread(), &host).release(locker, name.bytes(&mut itoa::Buffer::new()))?
        }
        None => false,
    };
    return_bool(result, released);
    Ok(())
}

fn clean(frame: &Frame, _: &mut Zval) -> Result<()> {
    instance(frame).clean()
}

fn release_all(_: &Frame, _: &mut Zval) -> Result<()> {
    Releaser::new(thread_state(), &PHP).release_all()
}

fn holds(frame: &Frame, result: &mut Zval) -> Result<()> {
    return_bool(
        result,
        on_name(frame, |locker, host, name| LeaseEditor::new(locker, host).remaining(name))?.0.is_some(),
    );
    Ok(())
}

fn remaining(frame: &Frame, result: &mut Zval) -> Result<()> {
    *result = zval(on_name(frame, |locker, host, name| LeaseEditor::new(locker, host).remaining(name))?.0.map(seconds));
    Ok(())
}

fn extend(frame: &Frame, _: &mut Zval) -> Result<()> {
    on_name(frame, |locker, host, name| {
        let ttl = arguments::nullable_ttl(frame, 1)?;
        LeaseEditor::new(locker, host).extend(name, ttl)
    })
    .map(drop)
}

fn fence(frame: &Frame, result: &mut Zval) -> Result<()> {
    result.set_long(on_name(frame, |locker, host, name| LeaseEditor::new(locker, host).fence(name))?.0 as i64);
    Ok(())
}

fn detach(frame: &Frame, result: &mut Zval) -> Result<()> {
    *result = zval(
        on_name(frame, |locker, host, name| {
            let ttl = arguments::ttl(frame, 1, frame.float(1)?)?;
            LeaseEditor::new(locker, host).detach(name, ttl)
        })?
        .0,
    );
    Ok(())
}

fn detach_as(frame: &Frame, _: &mut Zval) -> Result<()> {
    let (token, ttl) = (arguments::token(frame, 1)?, arguments::ttl(frame, 2, frame.float(2)?)?);
    on_name(frame, |locker, host, name| LeaseEditor::new(locker, host).detach_as(name, &token, ttl)).map(drop)
}

fn on_detached(frame: &Frame, token: &[u8], action: DetachedAction) -> Result<Option<Nanos>> {
    Ok(on_name(frame, |locker, host, name| LeaseEditor::new(locker, host).on_detached(name, token, action))?.0)
}

fn remaining_detached(frame: &Frame, result: &mut Zval) -> Result<()> {
    *result = zval(on_detached(frame, &arguments::token(frame, 1)?, DetachedAction::Ask)?.map(seconds));
    Ok(())
}

fn extend_detached(frame: &Frame, result: &mut Zval) -> Result<()> {
    let (token, ttl) = (arguments::token(frame, 1)?, arguments::ttl(frame, 2, frame.float(2)?)?);
    return_bool(result, on_detached(frame, &token, DetachedAction::Extend(ttl))?.is_some());
    Ok(())
}

fn release_detached(frame: &Frame, result: &mut Zval) -> Result<()> {
    return_bool(result, on_detached(frame, &arguments::token(frame, 1)?, DetachedAction::Release)?.is_some());
    Ok(())
}

fn adopt(frame: &Frame, result: &mut Zval) -> Result<()> {
    let token = arguments::token(frame, 1)?;
    refuse_temporary(frame)?;
    return_bool(result, on_name(frame, |locker, host, name| LeaseEditor::new(locker, host).adopt(name, &token))?.0);
    Ok(())
}

fn effective_settings(frame: &Frame, result: &mut Zval) -> Result<()> {
    let locker = instance(frame).parts()?.0;
    let (kind, times) = locker.terms();
    let table = locker.table().map(|path| ("table", string(path.as_os_str().as_encoded_bytes())));
    let times = ["timeout", "ttl", "maxHold"].into_iter().zip(times.map(|time| zval(seconds(time))));
    *result = values::map([("backend", zval(kind.name()))].into_iter().chain(times).chain(table));
    Ok(())
}

fn inspect(frame: &Frame, result: &mut Zval) -> Result<()> {
    let (lock, name) = on_name(frame, |locker, host, name| Inspector::new(locker, host).inspect(name))?;
    *result =
        engine::allocate(|| lock.as_ref().map(|lock| values::lock(lock, name.shallow_clone())).unwrap_or_default())?;
    Ok(())
}

fn locks(frame: &Frame, result: &mut Zval) -> Result<()> {
    let (locker, host) = instance(frame).parts()?;
    let locks = Inspector::new(locker, &host).locks()?;
    let mut rest = locks.iter();
    let next = || if engine::is_over_memory_limit() { None } else { rest.next() };
    let listed =
        engine::allocate(|| list(std::iter::from_fn(next).map(|lock| values::lock(lock, string(&lock.name)))))?;
    if rest.next().is_some() {
        return Err(misuse("The list of locks doesn't fit in memory_limit. Raise that, or list a longer prefix."));
    }
    *result = listed;
    Ok(())
}

fn force_release(frame: &Frame, result: &mut Zval) -> Result<()> {
    return_bool(result, on_name(frame, |locker, host, name| Inspector::new(locker, host).force_release(name))?.0);
    Ok(())
}

fn stats(_: &Frame, result: &mut Zval) -> Result<()> {
    let reports = thread_state().stats()?;
    *result = engine::allocate(|| values::stats(&reports))?;
    Ok(())
}

fn metrics(_: &Frame, result: &mut Zval) -> Result<()> {
    let text = prometheus::text(&thread_state().stats()?);
    *result = engine::allocate(|| string(text.as_bytes()))?;
    Ok(())
}

fn trace(frame: &Frame, _: &mut Zval) -> Result<()> {
    thread_state().trace(&PHP, frame.nullable_bytes(0)?.unwrap_or_default())
}

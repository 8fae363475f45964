//! `SLock\Internal\Examiner`: the facts that `slock doctor` judges.

use super::exceptions::throw;
use super::host::thread_state;
use super::instance::SLOCK;
use super::values::{list, map, string, zval};
use super::zend::class::{Class, ty::*};
use super::zend::engine;
use super::zend::frame::Frame;
use super::zend::method::method;
use crate::backend::traits::Facts;
use crate::error::Result;
use crate::locker::{Inspector, Whereabouts};
use crate::sys::clock::seconds;
use ext_php_rs::types::Zval;

static EXAMINER: Class = Class::unregistered();

pub fn register() {
    let methods = [
        method!(c"whereabouts" => whereabouts() -> ARRAY),
        method!(c"serverFacts" => server_facts() -> ARRAY),
        method!(static c"lastUses" => last_uses() -> ARRAY),
    ];
    EXAMINER.register("SLock\\Internal\\Examiner", Some(SLOCK.class.get()), &methods);
}

fn whereabouts(frame: &Frame, result: &mut Zval) -> Result<()> {
    let Whereabouts { place, application, prefix, dsn } = SLOCK.payload(frame).parts()?.0.whereabouts();
    let fields = [("place", place.as_bytes()), ("application", application.as_bytes())];
    let fields = fields.into_iter().chain([("prefix", &prefix[..]), ("dsn", dsn.as_bytes())]);
    *result = engine::allocate(|| map(fields.map(|(name, text)| (name, string(text)))))?;
    Ok(())
}

fn server_facts(frame: &Frame, result: &mut Zval) -> Result<()> {
    let (locker, host) = SLOCK.payload(frame).parts()?;
    let servers = Inspector::new(locker, &host).facts()?;
    let server = |facts: &Facts| map(facts.iter().map(|(name, value)| (*name, string(value.as_bytes()))));
    *result = engine::allocate(|| list(servers.iter().map(server)))?;
    Ok(())
}

fn last_uses(_: &Frame, result: &mut Zval) -> Result<()> {
    let uses = thread_state().last_uses();
    let rows = uses.iter().map(|used| {
        map([("backend", zval(used.backend)), ("pattern", zval(&used.pattern[..])), ("age", zval(seconds(used.age)))])
    });
    *result = engine::allocate(|| list(rows))?;
    Ok(())
}

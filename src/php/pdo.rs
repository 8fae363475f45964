//! A `PDO` object as a transaction's connection.

use super::values::{string, zval};
use super::zend::class::Class;
use super::zend::frame::Frame;
use super::zend::value::{Scalar, scalar};
use super::zend::{engine, unwinding};
use crate::error::{Error, Result, fail};
use crate::locker::{AppConnection, Refusal};
use ext_php_rs::types::Zval;
use std::cell::RefCell;

const ATTR_ERRMODE: i64 = 3;
const ATTR_DRIVER_NAME: i64 = 16;
const ERRMODE_SILENT: i64 = 0;
const ERRMODE_EXCEPTION: i64 = 2;

/// The callbacks by which a framework begins and ends its transactions.
pub struct Framework {
    /// Returns the `PDO`, which is a new one if the framework had to reconnect.
    pub begin: Zval,
    pub commit: Zval,
    pub roll_back: Zval,
}

pub struct Pdo {
    object: RefCell<Zval>,
    framework: Option<Framework>,
}

fn is_pdo(value: &Zval) -> bool {
    value.object().zip(Class::builtin("PDO")).is_some_and(|(object, class)| object.instance_of(class))
}

fn text(value: &Zval) -> Option<String> {
    scalar(value).map(|value| match value {
        Scalar::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        Scalar::Int(number) => number.to_string(),
    })
}

/// The result of `PDO::errorInfo`: the SQLSTATE, the driver's code and its message.
struct ErrorInfo(Zval);

impl ErrorInfo {
    fn field(&self, at: i64) -> String {
        self.0.array().and_then(|info| text(info.get_index(at)?)).unwrap_or_default()
    }

    fn is(&self, refusal: Refusal) -> bool {
        match refusal {
            Refusal::SqlState(state) => self.field(0) == state,
            Refusal::DriverCode(code) => self.field(1) == code.to_string(),
        }
    }

    /// As PDO would have.
    fn throw(self) -> Box<Error> {
        let [state, code, message] = [0, 1, 2].map(|at| self.field(at));
        let properties = &mut [("code", string(state.as_bytes())), ("errorInfo", self.0)];
        let class = Class::builtin("PDOException").expect("PDO is loaded");
        engine::throw(class, &format!("SQLSTATE[{state}]: {code} {message}"), properties);
        Box::new(Error::Interrupted)
    }
}

impl Pdo {
    pub fn from_argument(frame: &Frame, at: usize, framework: Option<Framework>) -> Result<Self> {
        let object = frame.given(at).filter(|value| is_pdo(value)).ok_or_else(|| frame.wrong_type(at, "PDO"))?;
        Ok(Self { object: RefCell::new(object.shallow_clone()), framework })
    }

    pub fn object(&self) -> Zval {
        self.object.borrow().shallow_clone()
    }

    fn call(&self, method: &str, args: &mut [Zval]) -> Result<Zval> {
        engine::call_method(&self.object(), method, args)
    }

    /// The application may have chosen any error mode, and gets it back.
    fn in_error_mode<T>(&self, mode: i64, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let usual = self.call("getAttribute", &mut [zval(ATTR_ERRMODE)])?.long().unwrap_or(mode);
        if usual == mode {
            return work();
        }
        let set = |mode: i64| self.call("setAttribute", &mut [zval(ATTR_ERRMODE), zval(mode)]);
        let outcome = set(mode).and_then(|_| work());
        unwinding::regardless(|| set(usual));
        outcome
    }

    fn call_or_throw(&self, method: &str, args: &mut [Zval]) -> Result<Zval> {
        self.in_error_mode(ERRMODE_EXCEPTION, || self.call(method, args))
    }

    fn quietly<T>(&self, work: impl FnOnce() -> Result<T>) -> Option<T> {
        unwinding::regardless(|| self.in_error_mode(ERRMODE_SILENT, work))
    }
}

impl AppConnection for Pdo {
    fn driver(&self) -> Result<String> {
        Ok(text(&self.call("getAttribute", &mut [zval(ATTR_DRIVER_NAME)])?).unwrap_or_default())
    }

    fn is_in_transaction(&self) -> Result<bool> {
        Ok(self.call("inTransaction", &mut [])?.is_true())
    }

    fn begin(&self) -> Result<()> {
        let Some(framework) = &self.framework else { return self.call_or_throw("beginTransaction", &mut []).map(drop) };
        let object = engine::call(&framework.begin, &mut [])?;
        if !is_pdo(&object) || !engine::call_method(&object, "inTransaction", &mut [])?.is_true() {
            return Err(fail!(Invalid, "$begin must return the PDO on which it began a transaction."));
        }
        drop(self.object.replace(object));
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        match &self.framework {
            Some(framework) => engine::call(&framework.commit, &mut []).map(drop),
            None => self.call_or_throw("commit", &mut []).map(drop),
        }
    }

    fn has_framework(&self) -> bool {
        self.framework.is_some()
    }

    /// PDO must not throw an expected refusal: PHP would drop the signals that came during the statement.
    fn execute(&self, sql: &str, expected: &[Refusal]) -> Result<bool> {
        self.in_error_mode(ERRMODE_SILENT, || {
            if !self.call("exec", &mut [string(sql.as_bytes())])?.is_false() {
                return Ok(true);
            }
            let error = ErrorInfo(self.call("errorInfo", &mut [])?);
            if expected.iter().any(|&refusal| error.is(refusal)) { Ok(false) } else { Err(error.throw()) }
        })
    }

    fn query(&self, sql: &str) -> Result<Option<String>> {
        self.in_error_mode(ERRMODE_EXCEPTION, || {
            let statement = self.call("query", &mut [string(sql.as_bytes())])?;
            Ok(text(&engine::call_method(&statement, "fetchColumn", &mut [])?))
        })
    }

    fn clean_up(&self, sql: &str) -> bool {
        self.quietly(|| self.call("exec", &mut [string(sql.as_bytes())])).is_some_and(|count| !count.is_false())
    }

    fn roll_back(&self) -> bool {
        if let Some(framework) = self.framework.as_ref().filter(|_| !unwinding::is_fatal()) {
            unwinding::regardless(|| engine::call(&framework.roll_back, &mut []));
        }
        self.quietly(|| Ok(!self.is_in_transaction()? || self.call("rollBack", &mut [])?.is_true())) == Some(true)
    }

    fn commit_empty(&self) {
        self.quietly(|| self.call("commit", &mut []));
    }

    /// A statement doesn't tell which connection it has.
    fn discard_unread_rows(&self) {
        for statement in Class::builtin("PDOStatement").map(engine::instances).unwrap_or_default() {
            self.quietly(|| engine::call_method(&statement, "closeCursor", &mut []));
        }
    }
}

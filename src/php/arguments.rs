//! SLock's kinds of argument: names, lists of names, times and DSNs.

use super::values::{string, zval};
use super::zend::frame::Frame;
use super::zend::value::{Scalar, elements, scalar, slots};
use crate::error::Result;
use crate::locker::{DsnSource, LONGEST_TOKEN, MOST_NAME_BYTES, MOST_NAMES, Mode, NameList, check_len, settings};
use crate::sys::clock::Nanos;
use ext_php_rs::types::{ZendHashTable, Zval};
use smallvec::SmallVec;

/// A name as it was given.
#[derive(Clone, Copy)]
pub struct NameArgument<'a>(pub &'a Zval);

impl<'a> NameArgument<'a> {
    /// The first argument. Unlike PHP's own functions, it refuses null and booleans: they are mistakes, not names.
    #[inline(always)]
    pub fn first(frame: &'a Frame, expected: &str) -> Result<Self> {
        match frame.given(0) {
            Some(value) if scalar(value).is_some() => Ok(Self(value)),
            Some(value) if !value.is_bool() => frame.coerce(0, true, expected).map(Self),
            _ => Err(frame.wrong_type(0, expected)),
        }
    }

    /// `None` for false and null, which the old class returned for a lock that it didn't get.
    #[inline(always)]
    pub fn first_or_nothing(frame: &'a Frame) -> Result<Option<Self>> {
        match frame.given(0) {
            Some(value) if scalar(value).is_some() || !value.is_false() => {
                Self::first(frame, "string|int|false|null").map(Some)
            }
            _ => Ok(None),
        }
    }

    #[inline(always)]
    pub fn bytes<'b>(self, digits: &'b mut itoa::Buffer) -> &'b [u8]
    where
        'a: 'b,
    {
        match scalar(self.0) {
            Some(Scalar::Bytes(bytes)) => bytes,
            Some(Scalar::Int(number)) => digits.format(number).as_bytes(),
            None => &[],
        }
    }
}

/// Calls `act` with the names in an array. Its strings stay as they are, since the frame holds the array; integers, and
/// strings that a callback could change through a reference, are copied.
pub fn with_names<T>(
    frame: &Frame,
    array: &ZendHashTable,
    prefix: &[u8],
    act: impl FnOnce(&mut NameList) -> Result<T>,
) -> Result<T> {
    check_names(frame, array, prefix)?;
    let borrowed = |slot| if let Some(Scalar::Bytes(bytes)) = scalar(slot) { Some(bytes) } else { None };
    let (mut copies, mut digits) = (SmallVec::<[u8; 128]>::new(), itoa::Buffer::new());
    for value in slots(array).filter(|slot| borrowed(slot).is_none()).map(Zval::dereference) {
        let name = NameArgument(value).bytes(&mut digits);
        copies.extend_from_slice(&(name.len() as u16).to_ne_bytes());
        copies.extend_from_slice(name);
    }
    let mut rest = &copies[..];
    let mut next_copy = || {
        let len = rest.split_off(..2)?.try_into().ok().map(u16::from_ne_bytes)?;
        rest.split_off(..len.into())
    };
    act(&mut slots(array).filter_map(|slot| borrowed(slot).or_else(&mut next_copy)).collect())
}

/// It copies nothing: a small array can name one long string many times.
fn check_names(frame: &Frame, array: &ZendHashTable, prefix: &[u8]) -> Result<()> {
    if array.len() > MOST_NAMES {
        return Err(frame.value_error(0, &format!("must contain at most {MOST_NAMES} names, {} given", array.len())));
    }
    let (mut bytes, mut digits) = (0, itoa::Buffer::new());
    for value in elements(array) {
        if scalar(value).is_none() {
            return Err(frame.type_error(0, "must contain only values of type string|int"));
        }
        let name = NameArgument(value).bytes(&mut digits);
        check_len(name)?;
        bytes += prefix.len() + name.len();
    }
    if bytes > MOST_NAME_BYTES {
        let message = format!(
            "must contain at most {MOST_NAME_BYTES} bytes of names, counting the prefix for each, {bytes} given; lock \
             fewer names at once, or shorter ones"
        );
        return Err(frame.value_error(0, &message));
    }
    Ok(())
}

/// A name for an exception: an integer if the call gave it as one.
pub fn as_given(frame: &Frame, name: &[u8]) -> Zval {
    let number =
        str::from_utf8(name).ok().and_then(|name| name.parse::<i64>().ok().filter(|number| number.to_string() == name));
    let gave = |number: &i64| {
        let is_it = |value: &Zval| value.long() == Some(*number);
        frame
            .given(0)
            .is_some_and(|given| is_it(given) || given.array().is_some_and(|array| elements(array).any(is_it)))
    };
    number.filter(gave).map_or_else(|| string(name), zval)
}

#[inline]
fn checked<T>(frame: &Frame, at: usize, value: Result<T>) -> Result<T> {
    value.map_err(|error| frame.value_error(at, error.cause()))
}

#[inline(always)]
pub fn timeout(frame: &Frame, at: usize) -> Result<Option<Nanos>> {
    if at >= frame.count() {
        return Ok(None);
    }
    frame.nullable_float(at)?.map(|seconds| checked(frame, at, settings::timeout(seconds))).transpose()
}

pub fn ttl(frame: &Frame, at: usize, seconds: f64) -> Result<Nanos> {
    checked(frame, at, settings::ttl(seconds))
}

pub fn nullable_ttl(frame: &Frame, at: usize) -> Result<Option<Nanos>> {
    frame.nullable_float(at)?.map(|seconds| ttl(frame, at, seconds)).transpose()
}

pub fn max_hold(frame: &Frame, at: usize) -> Result<Option<Nanos>> {
    frame.nullable_float(at)?.map(|seconds| checked(frame, at, settings::max_hold(seconds))).transpose()
}

pub fn max_waiters(frame: &Frame, at: usize) -> Result<Option<u32>> {
    frame.nullable_int(at)?.map(|count| checked(frame, at, settings::max_waiters(count))).transpose()
}

pub fn prefix<'a>(frame: &'a Frame, at: usize) -> Result<Option<&'a [u8]>> {
    frame.nullable_bytes(at)?.map(|prefix| checked(frame, at, settings::prefix(prefix))).transpose()
}

#[inline]
pub fn shared_mode(frame: &Frame, at: usize) -> Result<Mode> {
    match frame.nullable_int(at)? {
        None => Ok(Mode::READ),
        Some(limit @ 1..) => Ok(Mode::Shared(limit.min(i32::MAX.into()) as u32)),
        Some(_) => Err(frame.value_error(at, "must be 1 or more, or null for no limit")),
    }
}

/// A secret argument, kept out of the traces of exceptions.
pub fn secret(frame: &Frame, at: usize, expected: &str) -> Result<Option<Zval>> {
    let value = match frame.given(at) {
        Some(value) if value.is_string() || value.is_array() => value.shallow_clone(),
        Some(_) => frame.coerce(at, false, expected)?.shallow_clone(),
        None => return Ok(None),
    };
    #[cfg(not(php82))]
    frame.hide(at);
    Ok(Some(value))
}

/// A detached hold's token, kept out of the traces of exceptions. Of one that is too long, only enough is copied to show that.
pub fn token(frame: &Frame, at: usize) -> Result<Vec<u8>> {
    let token = frame.bytes(at)?.iter().take(LONGEST_TOKEN + 1).copied().collect();
    #[cfg(not(php82))]
    frame.hide(at);
    Ok(token)
}

pub fn source<'a>(frame: &Frame, dsn: &'a Zval) -> Result<DsnSource<&'a str>> {
    let text = |value: &'a Zval| match scalar(value) {
        Some(Scalar::Bytes(bytes)) => {
            str::from_utf8(bytes).map_err(|_| frame.value_error(0, "must be UTF-8; percent-encode other bytes"))
        }
        _ => Err(frame.type_error(0, "must contain only strings")),
    };
    match dsn.array() {
        Some(list) => elements(list).map(text).collect::<Result<_>>().map(DsnSource::List),
        None => text(dsn).map(DsnSource::Text),
    }
}

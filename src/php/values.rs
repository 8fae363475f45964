//! Results as PHP values.

use crate::error::Who;
use crate::locker::LockInfo;
use crate::stats::{Histogram, PatternReport};
use crate::sys::clock::seconds;
use ext_php_rs::convert::IntoZval;
use ext_php_rs::types::{ZendHashTable, ZendStr, Zval};

pub fn zval(value: impl IntoZval) -> Zval {
    value.into_zval(false).unwrap_or_default()
}

/// Any bytes, unlike a `&str`.
pub fn string(bytes: &[u8]) -> Zval {
    let mut value = Zval::new();
    value.set_zend_string(ZendStr::new(bytes, false));
    value
}

pub fn list(items: impl IntoIterator<Item = Zval>) -> Zval {
    let mut array = ZendHashTable::new();
    items.into_iter().for_each(|item| drop(array.push(item)));
    zval(array)
}

pub fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Zval)>) -> Zval {
    let mut array = ZendHashTable::new();
    fields.into_iter().for_each(|(name, value)| drop(array.insert(name, value)));
    zval(array)
}

pub fn who(who: &Who) -> Zval {
    let text = |field: &Option<Vec<u8>>| field.as_deref().map(string).unwrap_or_default();
    map([
        ("pid", zval(who.pid.map(i64::from))),
        ("host", text(&who.host)),
        ("script", text(&who.script)),
        ("trace", text(&who.trace)),
        ("age", zval(who.age)),
        ("remaining", zval(who.remaining)),
    ])
}

pub fn lock(lock: &LockInfo, name: Zval) -> Zval {
    map([
        ("mutex", name),
        ("mode", zval(if lock.shared { "shared" } else { "exclusive" })),
        ("holders", list(lock.holders.iter().map(who))),
        ("waiters", list(lock.waiters.iter().map(who))),
    ])
}

/// `reports` are in order of back end.
pub fn stats(reports: &[PatternReport]) -> Zval {
    let patterns = |reports: &[PatternReport]| map(reports.iter().map(|report| (&report.pattern[..], counts(report))));
    map(reports.chunk_by(|a, b| a.backend == b.backend).map(|reports| (reports[0].backend, patterns(reports))))
}

fn counts(report: &PatternReport) -> Zval {
    let counts =
        PatternReport::COUNTS.iter().zip(&report.counts).map(|(&(name, _), &count)| (name, zval(count as i64)));
    let gauges = [
        ("holders", zval(report.now.holders as i64)),
        ("waiters", zval(report.now.waiters as i64)),
        ("oldest_hold", zval(seconds(report.now.oldest_hold))),
    ];
    map(counts.chain(gauges).chain([("wait", times(&report.wait)), ("hold", times(&report.hold))]))
}

fn times(times: &Histogram) -> Zval {
    let buckets = map(times.buckets.iter().map(|(bound, count)| (&bound[..], zval(*count as i64))));
    map([("count", zval(times.count as i64)), ("sum", zval(times.sum)), ("max", zval(times.max)), ("buckets", buckets)])
}

//! No text makes the DSN parser panic or show a password, and what it shows parses to the same place.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../src/dsn/mod.rs"]
mod dsn;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/text.rs"]
mod text;

/// All that the parser needs of the system.
mod sys {
    pub mod clock {
        pub type Nanos = u64;
        pub const SECOND: Nanos = 1_000_000_000;

        pub fn from_seconds(seconds: f64) -> Nanos {
            (seconds * SECOND as f64).round() as Nanos
        }
    }
}

use dsn::Dsn;

const SECRET: &str = "hunter2";
/// What may stand before and after a password.
const PLACES: [(&str, &str); 13] = [
    ("unix://:", "@/run/redis.sock"),
    ("redis://ann:", "@host/0"),
    ("redis://", "@host"),
    ("redis:", "@?host[a]"),
    ("redis://:", "@/run/redis.sock"),
    ("rediss+sentinel://:", "@a,b/main"),
    ("redis://a redis://:", "@b"),
    ("mysql://ann:", "@host/shop"),
    ("postgres://ann:", "@host/shop"),
    ("redis://host?password=", "&"),
    ("tcp://host?auth[]=ann&auth[]=", "&"),
    ("mysql:host=h;password=", ";"),
    ("pgsql:host=h password=", " "),
];

fn shown(text: &str) -> String {
    Dsn::parse(text).map_or_else(|error| error.cause().to_owned(), |dsn| dsn.to_string())
}

fn assert_hidden(text: &str) {
    assert!(!shown(text).contains(SECRET), "{text:?} shows as {:?}", shown(text));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    dsn::ini::first_cut(bytes);
    let text = String::from_utf8_lossy(bytes);
    if let Ok(dsn) = Dsn::parse(&text) {
        assert_eq!(shown(&dsn.to_string()), dsn.to_string(), "{text:?}");
    }

    let Some((&choice, rest)) = bytes.split_first() else { return };
    let ((before, after), text) = (PLACES[usize::from(choice) % PLACES.len()], String::from_utf8_lossy(rest));
    // The fuzzer learns the secret from the comparisons, and may write it where it is no password.
    if shown(&format!("{before}x{after}{text}")).contains(SECRET) {
        return;
    }
    assert_hidden(&format!("{before}{SECRET}{after}{text}"));

    // Now the text is the password, unescaped. With a whole option or DSN in it, nobody could tell that it is one.
    let is_ambiguous = text.contains("://") || (text.contains('=') && (text.contains('?') || !after.contains('@')));
    if !is_ambiguous {
        let (start, end) = text.split_once('\n').unwrap_or((&text, ""));
        assert_hidden(&format!("{before}{start}{SECRET}{end}{after}"));
    }
});

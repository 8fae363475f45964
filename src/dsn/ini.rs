//! What PHP's INI parser does to a DSN or a prefix that isn't quoted.
//!
//! It cuts a value at `;`, `=`, `!`, `~`, a bracket or a stray quote, and makes a number of one with `&`, `|` or `^`.
//! What is left may be another valid DSN, as with `redis://a;redis://b` or `flock:///run/a~b`, or another
//! prefix, as with `app;1:`, so only the text of the file shows the fault.

use memchr::{memmem, memrchr};

/// The settings that say which locks are meant.
const SETTINGS: [&str; 2] = ["slock.dsn", "slock.prefix"];

/// A setting in this INI file or FPM pool that doesn't arrive whole, and the first character to blame.
pub fn first_cut(text: &[u8]) -> Option<(&'static str, char)> {
    SETTINGS.into_iter().find_map(|setting| Some((setting, first_cut_of(setting, text)?)))
}

fn first_cut_of(setting: &str, text: &[u8]) -> Option<char> {
    memmem::find_iter(text, setting).find_map(|at| {
        let before = text[memrchr(b'\n', &text[..at]).unwrap_or(0)..at].trim_ascii();
        let after = text[at + setting.len()..].split(|&byte| byte == b'\n').next()?;
        let after = match before {
            b"" => after,
            b"php_value[" | b"php_admin_value[" => after.strip_prefix(b"]")?,
            _ => return None,
        };
        first_harmful(after.trim_ascii_start().strip_prefix(b"=")?)
    })
}

/// `written` is all that follows the `=`.
fn first_harmful(written: &[u8]) -> Option<char> {
    let (mut rest, mut after_space) = (written, true);
    while let Some((&byte, tail)) = rest.split_first() {
        let skipped = match (byte, tail) {
            (b';', _) if after_space => return None,
            // A quoted list of DSNs may go on in the next line.
            (b'"', _) if after_space && after_closing(tail, b'"').is_none() => return None,
            (b'"', _) => after_closing(tail, b'"'),
            (b'\'', _) => after_closing(tail, b'\''),
            (b'$', [b'{', ..]) => after_closing(tail, b'}'),
            _ => Some(tail).filter(|_| !b";=!~()&|^".contains(&byte)),
        };
        let Some(skipped) = skipped else { return Some(byte.into()) };
        // A comment may follow a closing quote at once.
        (rest, after_space) = (skipped, byte.is_ascii_whitespace() || b"\"'".contains(&byte));
    }
    None
}

fn after_closing(text: &[u8], closer: u8) -> Option<&[u8]> {
    let mut escaped = false;
    let at = text.iter().position(|&byte| {
        let closes = byte == closer && !escaped;
        escaped = closer == b'"' && byte == b'\\' && !escaped;
        closes
    })?;
    Some(&text[at + 1..])
}

//! Users' bytes as text that is safe to show, and their times as numbers.

use std::fmt::Write;

/// Keeps printable UTF-8, and writes all else, and backslashes, as escapes. Distinct inputs stay distinct.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '"' | '\'' => text.push(c),
                _ => text.extend(c.escape_debug()),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// A name for a message: printable, in quotes, and cut if it is long.
pub fn quoted(bytes: &[u8]) -> String {
    const LONGEST: usize = 200;
    let cut = if bytes.len() > LONGEST { "…" } else { "" };
    format!("\"{}{cut}\"", printable(&bytes[..bytes.len().min(LONGEST)]))
}

/// Takes a number of seconds, or a time with a unit, as in `2.5s`, `250ms` and `1min`.
pub fn seconds(text: &str) -> Option<f64> {
    let text = text.trim();
    let in_seconds = text.strip_suffix('s').unwrap_or(text).trim_end().parse().ok();
    in_seconds.or_else(|| humantime::parse_duration(text).ok().map(|time| time.as_secs_f64()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_and_stray_bytes_become_escapes() {
        assert_eq!(super::printable("é\"\n\x1b\\".as_bytes()), r#"é"\n\u{1b}\\"#);
        assert_eq!(super::printable(b"a\xff\0"), r"a\xff\0");
    }
}

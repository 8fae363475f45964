//! Users' bytes as text that is safe to show.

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

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_and_stray_bytes_become_escapes() {
        assert_eq!(super::printable("é\"\n\x1b\\".as_bytes()), r#"é"\n\u{1b}\\"#);
        assert_eq!(super::printable(b"a\xff\0"), r"a\xff\0");
    }
}

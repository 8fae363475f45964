//! Folds the ids in a name, so that `order:123` and `order:124` count together as `order:*`.

use crate::text::printable;

/// Bytes of a pattern; a longer one is cut and ends in `*`.
pub const LONGEST: usize = 96;
/// Bytes of a name that are looked at.
const LONGEST_NAME: usize = 256;

/// Replaces `pattern` with the name's, as printable UTF-8.
pub fn fold(name: &[u8], pattern: &mut Vec<u8>) {
    pattern.clear();
    let mut rest = &name[..name.len().min(LONGEST_NAME)];
    let mut plain = true;
    let has_address = memchr::memchr(b'@', rest).is_some();
    while let Some(&first) = rest.first() {
        let word = span(rest, |c| c.is_ascii_alphanumeric());
        let (kept, len) = if has_address && let Some(len) = address(rest) {
            (0, len)
        } else if word == 8 && is_uuid(rest) {
            (0, 36)
        } else if word > 0 {
            (kept(&rest[..word]), word)
        } else {
            plain &= matches!(first, b' '..=b'~') && first != b'\\';
            pattern.push(first);
            rest = &rest[1..];
            continue;
        };
        pattern.extend_from_slice(&rest[..kept]);
        if kept < len {
            push_star(pattern);
        }
        rest = &rest[len..];
    }
    if !plain {
        *pattern = printable(pattern).into_bytes();
    }
    if pattern.len() > LONGEST || name.len() > LONGEST_NAME {
        let whole_characters =
            pattern[..pattern.len().min(LONGEST - 1)].utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
        pattern.truncate(whole_characters);
        push_star(pattern);
    }
}

fn span(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&c| !belongs(c)).unwrap_or(bytes.len())
}

/// One star stands for a whole date, IP address or negative number.
fn push_star(pattern: &mut Vec<u8>) {
    match pattern[..] {
        [.., b'*', b'-' | b'.'] => _ = pattern.pop(),
        [.., b'*'] => {}
        [b'-'] | [.., b':', b'-'] => *pattern.last_mut().expect("it has a dash") = b'*',
        _ => pattern.push(b'*'),
    }
}

/// How much of a word isn't an id: all of `order`, five bytes of `order7`, none of `7f3a` or `deadbeefcafe`.
fn kept(word: &[u8]) -> usize {
    if word[0].is_ascii_digit() {
        return 0;
    }
    let letters = span(word, |c| c.is_ascii_alphabetic());
    let hex = word[..letters].iter().all(u8::is_ascii_hexdigit);
    if letters == word.len() {
        if (hex && letters >= 8) || letters > 40 { 0 } else { letters }
    } else if letters >= 3 && !hex && word[letters..].iter().all(u8::is_ascii_digit) {
        letters
    } else {
        0
    }
}

fn is_uuid(text: &[u8]) -> bool {
    let fits = |(at, c): (usize, &u8)| if matches!(at, 8 | 13 | 18 | 23) { *c == b'-' } else { c.is_ascii_hexdigit() };
    text.len() >= 36 && text[..36].iter().enumerate().all(fits)
}

/// The length of the e-mail address that the text starts with.
fn address(text: &[u8]) -> Option<usize> {
    let part = |text| Some(span(text, |c| c.is_ascii_alphanumeric() || b".+-_".contains(&c))).filter(|&len| len > 0);
    let local = part(text)?;
    Some(local + 1 + part(text[local..].strip_prefix(b"@")?)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn folded(name: &[u8]) -> String {
        let mut pattern = Vec::new();
        fold(name, &mut pattern);
        String::from_utf8(pattern).unwrap()
    }

    #[test]
    fn ids_become_stars_and_words_stay() {
        for (name, pattern) in [
            ("order:123", "order:*"),
            ("order:-5", "order:*"),
            ("123", "*"),
            ("order:abcdefab-abcd-4bcd-abcd-abcdefabcdef:pay", "order:*:pay"),
            ("cache/d41d8cd98f00b204e9800998ecf8427e", "cache/*"),
            ("user:ann.lee@example.org", "user:*"),
            ("report-2030-01-31", "report-*"),
            ("stripe7", "stripe*"),
            ("cron:feed", "cron:feed"),
            ("заказ:1\n", "заказ:*\\n"),
        ] {
            assert_eq!(folded(name.as_bytes()), pattern);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn any_name_gives_a_short_printable_pattern(name in proptest::collection::vec(any::<u8>(), 1..400)) {
            let pattern = folded(&name);
            prop_assert!(!pattern.is_empty() && pattern.len() <= LONGEST && !pattern.contains(char::is_control));
        }
    }
}

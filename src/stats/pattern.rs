//! The pattern under which a name is counted. Names contain tokens and personal data, so a pattern shows at most a
//! name's leading word, unless the setting `slock.patterns` lists a finer one.

use super::word;
use crate::error::{Result, fail};
use crate::sys::cell;
use crate::text::printable;
use std::fmt;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const LONGEST_LISTED: usize = 96;
const LONGEST_WORD: usize = 32;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// The setting `slock.patterns`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Patterns(Vec<Glob>);

#[derive(Clone, PartialEq, Eq)]
pub struct Glob {
    text: String,
    /// What lies before, between and after the stars.
    literals: Vec<Vec<u8>>,
}

pub enum Pattern<'a> {
    /// A pattern of the setting, and its position there.
    Listed(usize, &'a Glob),
    /// Leading letters that are placed as a word would be. Only showing the pattern judges whether they are one.
    Word(&'a [u8], Then),
    Hidden,
}

/// What follows a leading word.
#[derive(Clone, Copy)]
pub enum Then {
    Nothing,
    Number,
    Separator(u8),
}

impl Patterns {
    /// Takes patterns with commas or spaces between them.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let globs = text.split(|&c| c == b',' || c.is_ascii_whitespace()).filter(|glob| !glob.is_empty()).map(|glob| {
            let text = printable(glob);
            if text.len() > LONGEST_LISTED {
                return Err(fail!(
                    Invalid,
                    "must list patterns of at most {LONGEST_LISTED} bytes, such as order:*:pay"
                ));
            }
            Ok(Glob { text, literals: glob.split(|&c| c == b'*').map(<[u8]>::to_vec).collect() })
        });
        globs.collect::<Result<_>>().map(Self)
    }

    /// A number that names with the same pattern mostly share, and that others don't. It costs less than the pattern.
    #[inline]
    pub(super) fn fingerprint(&self, name: &[u8], seed: u8) -> u64 {
        self.quick_fingerprint(name, seed).unwrap_or_else(|| mix(self.hash(name), seed))
    }

    /// `fingerprint`, where the name's first eight bytes settle it.
    #[inline]
    pub(super) fn quick_fingerprint(&self, name: &[u8], seed: u8) -> Option<u64> {
        if self.0.is_empty() { Some(mix(usual_head(name)?, seed)) } else { None }
    }

    #[inline(never)]
    fn hash(&self, name: &[u8]) -> u64 {
        match self.of(name) {
            Pattern::Hidden => 0,
            Pattern::Listed(position, _) => 1 + position as u64,
            Pattern::Word(letters, Then::Nothing) => xxh3_64_with_seed(letters, 0),
            Pattern::Word(letters, Then::Number) => xxh3_64_with_seed(letters, 1),
            Pattern::Word(letters, Then::Separator(separator)) => xxh3_64_with_seed(letters, separator.into()),
        }
    }

    #[inline]
    pub(super) fn of<'a>(&'a self, name: &'a [u8]) -> Pattern<'a> {
        match self.0.iter().position(|glob| glob.matches(name)) {
            Some(position) => Pattern::Listed(position, &self.0[position]),
            None => Pattern::leading_word(name),
        }
    }
}

impl Glob {
    #[inline(never)]
    fn matches(&self, name: &[u8]) -> bool {
        let [first, middle @ .., last] = &self.literals[..] else { return name == self.literals[0] };
        let between = name.strip_prefix(&first[..]).and_then(|rest| rest.strip_suffix(&last[..]));
        let skip_past = |rest: &'_ [u8], literal: &[u8]| Some(memchr::memmem::find(rest, literal)? + literal.len());
        between
            .and_then(|rest| middle.iter().try_fold(rest, |rest, literal| Some(&rest[skip_past(rest, literal)?..])))
            .is_some()
    }
}

impl<'a> Pattern<'a> {
    #[inline]
    fn leading_word(name: &'a [u8]) -> Self {
        let (letters, rest) =
            name.split_at(name.iter().take(LONGEST_WORD).take_while(|c| c.is_ascii_alphabetic()).count());
        let then = match rest.first() {
            _ if letters.is_empty() || letters.len() == LONGEST_WORD => None,
            Some(b':') => Some(Then::Separator(b':')),
            _ => Then::unless_private(letters, rest),
        };
        then.map_or(Self::Hidden, |then| Self::Word(letters, then))
    }
}

#[inline]
fn mix(hash: u64, seed: u8) -> u64 {
    hash.wrapping_mul(GOLDEN_RATIO) ^ u64::from(seed) << 58
}

/// If the name's first eight bytes have a colon, the bytes up to there, which settle its pattern. Zero if it starts
/// with a digit.
#[inline]
fn usual_head(name: &[u8]) -> Option<u64> {
    const ONES: u64 = u64::MAX / 255;
    let head = name
        .first_chunk()
        .map_or_else(|| if name.is_empty() { 0 } else { cell::word(name) }, |&head| u64::from_le_bytes(head));
    if (head as u8).is_ascii_digit() {
        return Some(0);
    }
    // The lowest bit that is set here is the top bit of the first colon.
    let others = head ^ (ONES * u64::from(b':'));
    let colons = others.wrapping_sub(ONES) & !others & (ONES << 7);
    let up_to_colon = head & (colons ^ colons.wrapping_sub(1));
    // Digits have this bit clear and letters have it set. An id before the colon would give countless fingerprints.
    let before_colon = (colons ^ colons.wrapping_sub(1)) >> 8 & (ONES << 6);
    (colons != 0 && head & before_colon == before_colon).then_some(up_to_colon)
}

impl Then {
    /// `None` if the letters are more likely the start of an id, of an e-mail address or of a person's name.
    fn unless_private(letters: &[u8], rest: &[u8]) -> Option<Self> {
        // Only the part before the first colon or slash can be one thing with the letters.
        let part = &rest[..rest.iter().take(80).take_while(|c| !matches!(c, b':' | b'/')).count()];
        let capital = letters[0].is_ascii_uppercase();
        match rest.first() {
            Some(&separator @ (b'/' | b'\\' | b'|')) => Some(Self::Separator(separator)),
            _ if capital && !letters[1..].iter().any(u8::is_ascii_uppercase) => None,
            None => Some(Self::Nothing),
            _ if part.contains(&b'@') => None,
            Some(b'.') if part[1..].iter().all(|c| !c.is_ascii_digit()) && part.len() == rest.len() => None,
            Some(&separator @ (b'-' | b'_' | b'.' | b'#')) => {
                // A token in base64url has both cases, digits, dashes and underscores.
                let token = letters.len() <= 4 && letters.iter().any(u8::is_ascii_uppercase);
                (!token).then_some(Self::Separator(separator))
            }
            Some(_) => {
                let number = part.iter().all(u8::is_ascii_digit);
                (number && !letters.iter().all(u8::is_ascii_hexdigit)).then_some(Self::Number)
            }
        }
    }
}

impl fmt::Display for Pattern<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Listed(_, glob) => out.write_str(&glob.text),
            Self::Word(letters, then) if word::is_plausible(letters) => {
                let letters = letters.escape_ascii();
                match then {
                    Then::Nothing => write!(out, "{letters}"),
                    Then::Number => write!(out, "{letters}*"),
                    Then::Separator(separator) => write!(out, "{letters}{}*", char::from(separator)),
                }
            }
            _ => out.write_str("*"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn shown(listed: &str, name: &[u8]) -> String {
        Patterns::parse(listed.as_bytes()).unwrap().of(name).to_string()
    }

    #[test]
    fn only_a_leading_word_is_shown() {
        for (name, pattern) in [
            ("order:123", "order:*"),
            ("order:123:pay", "order:*"),
            ("login:alice.smith", "login:*"),
            ("user:ann.lee@example.org", "user:*"),
            ("Order:7", "Order:*"),
            ("cache/d41d8cd98f00b204e9800998ecf8427e", "cache/*"),
            ("report-2030-01-31", "report-*"),
            ("user_alice", "user_*"),
            ("invoice.17", "invoice.*"),
            ("App\\Jobs\\Ship:4", "App\\*"),
            ("stripe7", "stripe*"),
            ("migrations", "migrations"),
        ] {
            assert_eq!(shown("", name.as_bytes()), pattern);
        }
    }

    #[test]
    fn a_name_that_starts_with_an_id_or_a_person_shows_nothing() {
        let names = "123|alice@example.org|ann_lee@example.org:cart|alice.smith|Alice|Alice Smith|alice smith|Müller|\
                     o'brien|josé|abcdefab-abcd-4bcd-abcd-abcdefabcdef|deadbeefcafe|abc123|kq8vhd3n1p0s7t2u4m6e|\
                     xKq_9fLw-2Zr|zqxjkvbwpfgh:1|заказ:1|:x";
        for name in names.split('|') {
            assert_eq!(shown("", name.as_bytes()), "*", "{name}");
        }
    }

    #[test]
    fn the_first_listed_pattern_that_matches_the_whole_name_wins() {
        let listed = "order:*:pay, cron:feed *:*:cart:*,ab*ba";
        for (name, pattern) in [
            ("order:1:pay", "order:*:pay"),
            ("order:1:cart:2:pay", "order:*:pay"),
            ("order:1:payday", "order:*"),
            ("cron:feed", "cron:feed"),
            ("cron:feeds", "cron:*"),
            ("user:1:cart:2", "*:*:cart:*"),
            ("aba", "aba"),
        ] {
            assert_eq!(shown(listed, name.as_bytes()), pattern);
        }
        assert!(Patterns::parse(&[b'x'; 97]).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_name_shows_at_most_its_leading_letters(name in "[a-eA-C]{0,6}[ -~é\n]{0,40}") {
            let pattern = shown("", name.as_bytes());
            let kept = pattern.strip_suffix('*').unwrap_or(&pattern);
            prop_assert!(name.starts_with(kept));
            prop_assert!(kept.bytes().rev().skip(1).all(|c| c.is_ascii_alphabetic()));
        }

        #[test]
        fn names_with_one_fingerprint_have_one_pattern(head in "[aoN_1:@.]{0,9}", ends in ["[aoN_1:@.]{0,4}"; 2]) {
            let [one, other] = ends.map(|end| format!("{head}{end}").into_bytes());
            let patterns = Patterns::default();
            if patterns.fingerprint(&one, 0) == patterns.fingerprint(&other, 0) {
                prop_assert_eq!(shown("", &one), shown("", &other));
            }
        }
    }
}

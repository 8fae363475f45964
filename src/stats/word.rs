//! Tells a word that a programmer chose from a run of letters in a token.

/// For each letter, those that often follow it in English words and in identifiers.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "abeilorsuy",
    "acehiklortuy",
    "adegilmorsuy",
    "abcdefgilmnopqrstuvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortuy",
    "abcdefgklmnoprstvxz",
    "aeosu",
    "aeis",
    "adefilostuy",
    "abeimopsuy",
    "acdefgiklnostuvy",
    "abcdfgiklmnoprstuvwxy",
    "adehiloprstuy",
    "lu",
    "acdefgiklmnoprstuvy",
    "acehiklmnopqstuwy",
    "acehilorstuwy",
    "abcdegilmnprst",
    "aeio",
    "aehinors",
    "ceipt",
    "ceilmnops",
    "aeio",
];

/// Abbreviations such as `pdf` are too short to be judged, or to be a secret.
const LONGEST_ABBREVIATION: usize = 4;
const LONGEST_PART: usize = 16;

/// Whether these ASCII letters read as a word, or as words in camel case.
pub fn is_plausible(letters: &[u8]) -> bool {
    if letters.len() <= LONGEST_ABBREVIATION {
        return true;
    }
    if letters.len() > 6 && letters.iter().all(u8::is_ascii_hexdigit) {
        return false;
    }
    let mut rare_pairs = 0;
    let parts_fit = letters.chunk_by(|a, b| a.is_ascii_uppercase() || b.is_ascii_lowercase()).all(|part| {
        let one_case = part[1..].iter().all(u8::is_ascii_lowercase) || part.iter().all(u8::is_ascii_uppercase);
        let part = part.to_ascii_lowercase();
        let is_rare = |pair: &&[u8]| !FOLLOWERS[usize::from(pair[0] - b'a')].as_bytes().contains(&pair[1]);
        rare_pairs += part.windows(2).filter(is_rare).count();
        let pronounceable = part.split(|letter| b"aeiouy".contains(letter)).all(|consonants| consonants.len() <= 4);
        one_case && pronounceable && (2..=LONGEST_PART).contains(&part.len())
    });
    // A compound such as `webhook` has one rare pair, at its seam.
    parts_fit && rare_pairs <= 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programmers_words_pass() {
        let words = "order payment invoice webhook cronjob leaderboard subscription checkout inventory migrations \
                     session thumbnail warehouse sitemap upload workflow newsletter sendInvoice ProcessPodcast ORDER \
                     tenant wallet queue export index sync oauth lock mutex backup ratelimit idempotency bestellung";
        for word in words.split_whitespace() {
            assert!(is_plausible(word.as_bytes()), "{word}");
        }
    }

    #[test]
    fn random_letters_hardly_ever_pass() {
        let mut random = blake3::Hasher::new().finalize_xof();
        let lower: Vec<u8> = (b'a'..=b'z').collect();
        let mixed: Vec<u8> = (b'a'..=b'z').chain(b'A'..=b'Z').collect();
        for (alphabet, len, most) in [(&lower, 12, 100), (&lower, 16, 10), (&lower, 20, 0), (&mixed, 16, 3)] {
            let passes = (0..10_000).filter(|_| {
                let mut token = vec![0; len];
                random.fill(&mut token);
                token.iter_mut().for_each(|byte| *byte = alphabet[usize::from(*byte) % alphabet.len()]);
                is_plausible(&token)
            });
            let passes = passes.count();
            assert!(passes <= most, "{passes} of 10,000 tokens of {len} letters pass");
        }
    }
}

//! Finds a password that a typing mistake has put where messages, ours or a server's, would show it.

use crate::error::{Result, fail};

/// Whether an option of this name, in lower case, may have a password as its value.
pub fn is_option(name: &str) -> bool {
    ["pass", "pwd", "auth"].iter().any(|word| name.contains(word))
}

/// Fails if this path or name has `password=…` or `:…@` in it.
pub fn refuse_in(what: &str, text: &str) -> Result<()> {
    let text = text.to_ascii_lowercase();
    let is_gap = |c: char| "&;,".contains(c) || c.is_whitespace();
    let has_option = text.match_indices(['=', ':']).any(|(at, sign)| {
        let before = text[..at].trim_end();
        // A colon is usual in one word, as in `/cloudsql/auth:region:instance`.
        let name = before.rsplit_once(is_gap).map(|(_, name)| name).or((sign == "=").then_some(before));
        name.and_then(|name| name.rsplit('/').next()).is_some_and(is_option)
    });
    if has_option || text.split_once(':').is_some_and(|(_, rest)| rest.contains('@')) {
        return Err(fail!(
            Invalid,
            "The DSN seems to have a password inside {what}. Write SCHEME://USER:PASSWORD@…, or put ? before the first \
             option and & between options (; in PDO's form). Several DSNs have spaces between them."
        ));
    }
    Ok(())
}

//! Safeguards that can be left out on purpose, by editing the scripts as the fake server loads them.

use super::server::lua::Edits;

pub struct Omission {
    pub name: &'static str,
    pub edits: Edits,
}

pub const OMISSIONS: &[Omission] = &[];

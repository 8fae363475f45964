//! What a change to an INI setting does.

use super::session;
use super::zend::engine;
use crate::dsn::Dsn;
use crate::text::printable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    ByScript,
    ByConfiguration,
}

/// Returns what is wrong with the value, if anything is.
pub fn change(name: &str, value: &[u8], change: Change) -> Option<String> {
    session().configure(|settings| {
        let may_open = |path: &_| change == Change::ByConfiguration || engine::within_open_basedir(path);
        let problem = settings.set(name, value, may_open).err()?.cause().to_owned();
        if change == Change::ByConfiguration {
            // Falling back to the default would lock somewhere else than the other hosts do.
            settings.broken.insert(name.to_owned(), problem.clone());
        }
        Some(format!("{name} {problem}"))
    })
}

pub fn shown_dsn(value: &[u8]) -> String {
    Dsn::parse(&String::from_utf8_lossy(value))
        .map_or_else(|_| "(invalid)".to_owned(), |dsn| printable(dsn.to_string().as_bytes()))
}

//! The INI settings: what a change does, and how phpinfo shows them.

use super::host::thread_state;
use super::zend::engine;
use super::zend::ini::{self, ChangedBy};
use crate::dsn::Dsn;
use crate::locker::settings::INI;
use crate::text::printable;
use std::ffi::CStr;

pub struct Ini;

impl ini::IniTable for Ini {
    const ENTRIES: &'static [(&'static CStr, &'static CStr)] = &INI;
    const SECRET: &'static CStr = c"slock.dsn";

    fn secret_from_environment() -> Option<String> {
        let dsn = std::env::var_os("SLOCK_DSN")?;
        Some(dsn.to_string_lossy().trim().to_owned()).filter(|dsn| !dsn.is_empty())
    }

    fn change(name: &str, value: &[u8], by: ChangedBy) -> Option<String> {
        thread_state().configure(|settings| {
            let may_open = |path: &_| by == ChangedBy::Configuration || engine::within_open_basedir(path);
            let mut problem = settings.set(name, value, may_open).err()?.cause().to_owned();
            if name == "slock.dsn" && Self::secret_from_environment().is_some_and(|dsn| dsn.as_bytes() == value) {
                problem.insert_str(0, "(from SLOCK_DSN) ");
            }
            if by != ChangedBy::Script {
                // Falling back to the default would lock somewhere else than the other hosts do.
                settings.broken.insert(name.to_owned(), problem.clone());
            }
            Some(format!("{name} {problem}"))
        })
    }

    fn show_secret(value: &[u8]) -> String {
        Dsn::parse(&String::from_utf8_lossy(value))
            .map_or_else(|_| "(invalid)".to_owned(), |dsn| printable(dsn.to_string().as_bytes()))
    }

    fn summary() -> Vec<(&'static CStr, String)> {
        vec![
            (c"SLock support", "enabled".to_owned()),
            (c"Version", env!("CARGO_PKG_VERSION").to_owned()),
            (c"Table format", crate::backend::TABLE_FORMAT.to_string()),
        ]
    }
}

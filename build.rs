//! Tells the crate which PHP it is built for.

use ext_php_rs_build::{PHPInfo, emit_check_cfg, emit_php_cfg_flags, emit_rerun_if_env_changed, find_php};

fn main() -> anyhow::Result<()> {
    let php = PHPInfo::get(&find_php()?)?;
    emit_rerun_if_env_changed();
    emit_check_cfg();
    emit_php_cfg_flags(php.zend_version()?.try_into()?);
    if php.thread_safety()? {
        println!("cargo::rustc-cfg=php_zts");
    }
    // Fork handlers, a signal handler and threads point into this library, so `dlclose` must leave it mapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    Ok(())
}

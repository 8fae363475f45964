//! The rules for calling OpenSSL, which PHP and its other extensions use in the same process.

use super::clock::{self, MILLI, SECOND};
use super::fork;
use foreign_types::ForeignTypeRef;
use openssl::error::ErrorStack;
use openssl::x509::X509Ref;
use openssl::x509::verify::X509CheckFlags;
use std::net::IpAddr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{io, ptr};

static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Every use of OpenSSL runs in here, the dropping of its objects too. As in `fork::postponed`, calls must not nest.
///
/// - A fork waits for `work`, or the child would inherit OpenSSL's locks in a locked state.
/// - So does `exit`, which frees OpenSSL's globals. From then on, `work` is not run.
/// - The thread's queue of errors is empty before and after, since OpenSSL reads it to tell why a call failed.
pub fn guarded<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    static STARTED: OnceLock<()> = OnceLock::new();
    fork::postponed(|| {
        if IS_EXITING.load(SeqCst) {
            return Err(io::Error::other("the process is exiting"));
        }
        STARTED.get_or_init(|| {
            openssl::init();
            // SAFETY: it is a plain function of a library that is never unmapped. Being registered after OpenSSL's own
            // handler, it runs before that.
            unsafe { libc::atexit(stop_at_exit) };
        });
        drop(ErrorStack::get());
        let outcome = work();
        drop(ErrorStack::get());
        outcome
    })
}

/// The wait is limited, because a signal handler may call `exit` in the middle of its own thread's work.
extern "C" fn stop_at_exit() {
    IS_EXITING.store(true, SeqCst);
    let deadline = clock::now() + SECOND;
    while fork::is_postponed() && clock::now() < deadline {
        super::nap(MILLI);
    }
}

/// Whether the certificate is for this DNS name or IP address. As for PHP and libpq, an address may also be written
/// where a name belongs. The `openssl` crate can only ask this during a handshake, and only of one name.
pub fn is_for(certificate: &X509Ref, name: &str) -> bool {
    let has_name = |flags: X509CheckFlags| {
        // SAFETY: the certificate and the text outlive the call, which is given the text's length and keeps neither.
        let found = unsafe {
            openssl_sys::X509_check_host(
                certificate.as_ptr(),
                name.as_ptr().cast(),
                name.len(),
                flags.bits(),
                ptr::null_mut(),
            )
        };
        found == 1
    };
    // SAFETY: as above.
    let has_address = |octets: &[u8]| unsafe {
        openssl_sys::X509_check_ip(certificate.as_ptr(), octets.as_ptr(), octets.len(), 0) == 1
    };
    match name.parse() {
        Ok(IpAddr::V4(address)) => has_address(&address.octets()) || has_name(X509CheckFlags::NO_WILDCARDS),
        Ok(IpAddr::V6(address)) => has_address(&address.octets()) || has_name(X509CheckFlags::NO_WILDCARDS),
        Err(_) => !name.is_empty() && has_name(X509CheckFlags::NO_PARTIAL_WILDCARDS),
    }
}

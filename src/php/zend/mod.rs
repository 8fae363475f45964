//! The Zend engine behind safe functions: what ext-php-rs lacks, or does too slowly for a lock.
//!
//! A fatal error is a `longjmp`. Where PHP code may run, `engine::guarded` catches it so that Rust frames unwind in
//! order, and `frame::handle` resumes it. Elsewhere only PHP's allocator can raise one. Either way no state
//! is borrowed then.

pub mod class;
pub mod configuration;
pub mod engine;
mod ffi;
pub mod fibers;
pub mod frame;
pub mod ini;
pub mod interrupt;
pub mod local;
pub mod method;
pub mod object;
pub mod state;
pub mod swoole;
pub mod tasks;
pub mod unwinding;
pub mod value;

//! Non-blocking network I/O that PHP's thread and a background thread take turns to drive.

mod bell;
mod buffered;
mod driver;
mod reactor;
mod signal;
#[cfg(test)]
pub mod simulated;
mod single_flight;
mod socket;
mod stream;
mod timers;
#[cfg(feature = "tls")]
mod tls;

pub use buffered::{BufferedStream, Receiver};
pub use driver::Driver;
pub use reactor::{Reactor, Source};
pub use signal::Signal;
pub use single_flight::{Flight, SingleFlight};
pub use stream::{Endpoint, Stream};

//! The clocks and the random numbers of a simulated process. They replace the real ones on one thread, in tests only.

use std::cell::Cell;

#[derive(Clone, Copy)]
pub struct Machine {
    /// In nanoseconds, as `wall` is.
    pub now: u64,
    pub wall: u64,
    /// The generator's state.
    pub seed: u64,
}

thread_local! {
    static MACHINE: Cell<Option<Machine>> = const { Cell::new(None) };
}

/// Returns the machine that the thread had before.
pub fn replace(machine: Option<Machine>) -> Option<Machine> {
    MACHINE.replace(machine)
}

pub fn machine() -> Option<Machine> {
    MACHINE.get()
}

pub(super) fn random() -> Option<u128> {
    let machine = machine()?;
    let mut generator = fastrand::Rng::with_seed(machine.seed);
    let number = generator.u128(..);
    replace(Some(Machine { seed: generator.get_seed(), ..machine }));
    Some(number)
}

//! Random choices that a seed repeats.

use crate::sys::clock::{MILLI, Nanos};

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn fork(&mut self) -> Self {
        Self::new(self.number())
    }

    pub fn number(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub fn percent(&mut self, chance: u64) -> bool {
        self.0.u64(..100) < chance
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.u64(..end as u64) as usize
    }

    pub fn up_to(&mut self, most: Nanos) -> Nanos {
        self.0.u64(..=most)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of these numbers of milliseconds.
    pub fn millis(&mut self, choices: &[u64]) -> Nanos {
        self.pick(choices) * MILLI
    }

    /// Between a half and the whole of one of these numbers of milliseconds.
    pub fn about(&mut self, choices: &[u64]) -> Nanos {
        let half = self.millis(choices) / 2;
        half + self.up_to(half)
    }
}

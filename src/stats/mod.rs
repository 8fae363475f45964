//! What operators see: the host's counters, their Prometheus text, and the event log.

mod file;
pub mod log;
mod pattern;
pub mod prometheus;
mod recorder;
mod report;
mod word;

pub use file::Row;
pub use pattern::Patterns;
pub use recorder::Stats;
pub use report::{Event, Histogram, Report};

/// The locker's earlier way to `Stats`.
#[derive(Default)]
pub struct Counters(std::cell::RefCell<Stats>);

impl Counters {
    pub fn open(
        &mut self,
        path: &std::path::Path,
        options: &crate::backend::TableOptions,
    ) -> crate::error::Result<bool> {
        self.0.get_mut().configure(Some(path), options, &Patterns::default());
        Ok(false)
    }

    pub fn row(&mut self, kind: crate::backend::Kind, name: &[u8]) -> Row {
        self.0.get_mut().row(kind, name, crate::sys::clock::coarse())
    }

    pub fn acquired(&self, row: Row, waited: Option<u64>) {
        self.0.borrow().acquired(row, waited);
    }

    pub fn released(&self, row: Row, held: u64) {
        self.0.borrow().released(row, held);
    }

    pub fn count(&self, row: Row, event: Event) {
        self.0.borrow().count(row, event);
    }

    pub fn report(&self) -> Vec<Report> {
        self.0.borrow_mut().report().unwrap_or_default()
    }
}

//! One descriptor by which any thread can wake an event loop, now or at a time.

use super::clock::{self, FOR_EVER, Nanos};
use super::fork::Private;
use rustix::io::fcntl_dupfd_cloexec;
use rustix::time::{Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, timerfd_create, timerfd_settime};
use std::io;
use std::os::fd::OwnedFd;

/// A timerfd. Unlike an eventfd it serves for timeouts too, which spares each task a timer in its event loop.
pub struct Alarm {
    timer: Private<OwnedFd>,
    set_for: Nanos,
}

impl Alarm {
    pub const NOW: Nanos = 1;

    pub fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::CLOEXEC | TimerfdFlags::NONBLOCK;
        Ok(Self { timer: Private::open(|| timerfd_create(TimerfdClockId::Boottime, flags))?, set_for: FOR_EVER })
    }

    /// A descriptor to watch. It is readable from the time that is set until the next `reset`.
    pub fn watchable(&self) -> io::Result<OwnedFd> {
        Ok(fcntl_dupfd_cloexec(&*self.timer, 3)?)
    }

    /// Makes it ring no later than this time of `clock::now`.
    pub fn ring_by(&mut self, time: Nanos) {
        if time < self.set_for {
            self.reset(time);
        }
    }

    /// `FOR_EVER` turns it off.
    pub fn reset(&mut self, time: Nanos) {
        let value = if time == FOR_EVER { 0 } else { time.max(Self::NOW) };
        let setting = Itimerspec { it_interval: clock::timespec(0), it_value: clock::timespec(value) };
        // It fails only for a bad descriptor or time.
        let _ = timerfd_settime(&*self.timer, TimerfdTimerFlags::ABSTIME, &setting);
        self.set_for = time;
    }
}

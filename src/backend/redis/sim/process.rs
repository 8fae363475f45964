//! A client process: the production back end, its tasks, and clocks of its own.

use super::caller::Caller;
use super::dice::Dice;
use super::scenario::Settings;
use super::server::FIRST_WALL_TIME;
use super::stage::Stage;
use super::workload::Worker;
use crate::backend::{self, traits::Backend};
use crate::dsn::Dsn;
use crate::net::simulated::{self, Request, Step};
use crate::sys::clock::{FOR_EVER, Nanos, SECOND};
use crate::sys::simulated::{self as machine, Machine};
use futures_util::future::{FutureExt, LocalBoxFuture};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};

pub struct Process {
    pub settings: Settings,
    pub stopped_until: Nanos,
    /// When it is next due to run.
    pub wakes_at: Nanos,
    /// How many reads its sockets are ready for: one for bytes, and one more for a connection's end.
    pub reads_due: u8,
    boot_offset: Nanos,
    wall_offset: Nanos,
    seed: u64,
    tasks: Vec<Task>,
    reactor: Option<Step>,
    /// `None` once it has been killed.
    backend: Option<Rc<RefCell<Box<dyn Backend>>>>,
}

struct Task {
    work: LocalBoxFuture<'static, ()>,
    woken: Arc<Woken>,
    alarm: Rc<Cell<Nanos>>,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Task {
    fn is_due(&self, now: Nanos) -> bool {
        self.woken.0.load(Relaxed) || self.alarm.get() <= now
    }

    /// Returns whether it goes on.
    fn poll(&mut self) -> bool {
        self.woken.0.store(false, Relaxed);
        self.alarm.set(FOR_EVER);
        self.work.poll_unpin(&mut Context::from_waker(&Waker::from(Arc::clone(&self.woken)))).is_pending()
    }
}

impl Process {
    pub fn new(stage: &Rc<Stage>, process: usize, settings: Settings, dice: &mut Dice) -> Self {
        let dsn = Dsn::parse(&settings.dsn).expect("a valid DSN");
        let backend = Rc::new(RefCell::new(backend::open(&dsn, Rc::default()).expect("this build has Redis")));
        let start = |task| {
            let (stage, backend, alarm) = (Rc::clone(stage), Rc::clone(&backend), Rc::new(Cell::new(0)));
            let caller = Caller { stage, process, task, settings: settings.clone(), backend, alarm: Rc::clone(&alarm) };
            let work = Worker { caller, dice: dice.fork() }.run().boxed_local();
            Task { work, woken: Arc::new(Woken(AtomicBool::new(true))), alarm }
        };
        Self {
            tasks: (0..settings.tasks).map(start).collect(),
            settings,
            stopped_until: 0,
            wakes_at: FOR_EVER,
            reads_due: 0,
            boot_offset: 100 * SECOND + dice.up_to(100_000 * SECOND),
            wall_offset: FIRST_WALL_TIME - SECOND + dice.up_to(2 * SECOND),
            seed: dice.number(),
            reactor: None,
            backend: Some(backend),
        }
    }

    pub fn is_alive(&self) -> bool {
        self.backend.is_some()
    }

    pub fn is_busy(&self) -> bool {
        !self.tasks.is_empty()
    }

    /// Runs all that can run. Returns what it asks of the network, and when it must run again.
    pub fn run(&mut self, now: Nanos) -> (Vec<Request>, Nanos) {
        self.on_own_machine(now, |this| {
            let mut requests = Vec::new();
            loop {
                let has_input = this.reads_due > 0;
                this.reads_due = this.reads_due.saturating_sub(1);
                let timer = this.reactor.as_ref().map_or(FOR_EVER, |step| step(has_input));
                let has_work = this.tasks.iter().any(|task| task.is_due(now));
                this.tasks.retain_mut(|task| !task.is_due(now) || task.poll());
                for request in simulated::take_requests() {
                    match request {
                        Request::Drive(step) => this.reactor = Some(step),
                        other => requests.push(other),
                    }
                }
                if !has_work && this.reads_due == 0 {
                    let timer = if timer == FOR_EVER { timer } else { timer - this.boot_offset };
                    return (requests, this.tasks.iter().map(|task| task.alarm.get()).fold(timer, Nanos::min));
                }
            }
        })
    }

    /// Nothing that its destructors send gets out.
    pub fn kill(&mut self, now: Nanos) {
        self.on_own_machine(now, |this| {
            this.tasks.clear();
            (this.backend, this.reactor) = (None, None);
            simulated::take_requests();
        });
    }

    fn on_own_machine<T>(&mut self, now: Nanos, work: impl FnOnce(&mut Self) -> T) -> T {
        machine::replace(Some(Machine { now: now + self.boot_offset, wall: now + self.wall_offset, seed: self.seed }));
        let result = work(self);
        self.seed = machine::replace(None).expect("it was set above").seed;
        result
    }
}

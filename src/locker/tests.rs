//! The rules against a simple model: random calls by three objects and three fibers, on real back ends.

use super::{
    Acquirer, Host, Inspector, LeaseEditor, Locker, Mode, MultiAcquirer, Options, Releaser, Request, Session, Sleeper,
    Source,
};
use crate::error::{Error, Result};
use crate::sys::clock::{MILLI, Nanos, SECOND};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use std::cell::Cell;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

const OBJECTS: usize = 3;
const REENTRANT: usize = 0;
/// This fiber has finished, as far as the others can tell.
const FINISHED: u64 = 2;
const NAMES: [&[u8]; 3] = [b"1", b"order:{2}", &[0xff; 200]];

#[derive(Default)]
struct Fibers {
    running: Cell<u64>,
    warnings: Cell<usize>,
}

struct Parker(Waker);

struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Sleeper for Parker {
    fn waker(&self) -> &Waker {
        &self.0
    }

    fn sleep(&mut self, time: Nanos) -> Result<bool> {
        thread::park_timeout(Duration::from_nanos(time));
        Ok(true)
    }
}

impl Host for Fibers {
    fn task(&self) -> u64 {
        self.running.get()
    }

    fn interrupter(&self) -> impl Fn() + Send + 'static {
        || {}
    }

    fn finished(&self, task: u64) -> bool {
        task == FINISHED
    }

    fn sleeper(&self) -> Option<Box<dyn Sleeper>> {
        Some(Box::new(Parker(Arc::new(Unparker(thread::current())).into())))
    }

    fn interrupt(&self) -> Result<()> {
        Ok(())
    }

    fn has_died(&self) -> bool {
        false
    }

    fn warn(&self, _: &str) {
        self.warnings.set(self.warnings.get() + 1);
    }

    fn begin_request(&self) -> &[u8] {
        b"model.php"
    }

    fn unknown_setting(&self, _: &[u8]) -> Option<String> {
        None
    }

    fn may_open(&self, _: &Path) -> bool {
        true
    }
}

#[derive(Clone, Debug)]
enum Call {
    Try(Mode),
    Lock(Mode),
    LockAll(Vec<usize>),
    Release,
    Holds,
    Force,
    Clean,
    ReleaseAll,
    EndRequest,
}

#[derive(Debug, PartialEq)]
enum Answer {
    Yes,
    No,
    Timeout,
    Deadlock,
    Lost,
}

#[derive(Clone, Copy)]
struct Held {
    object: usize,
    task: u64,
    name: usize,
    shared: bool,
    depth: u32,
    lost: bool,
}

#[derive(Default)]
struct Model {
    holds: Vec<Held>,
    warnings: usize,
}

impl Model {
    fn standing(&self, name: usize) -> impl Iterator<Item = &Held> {
        self.holds.iter().filter(move |hold| hold.name == name && !hold.lost)
    }

    fn find(&self, object: usize, task: u64, name: usize) -> Option<usize> {
        self.holds.iter().position(|hold| (hold.object, hold.task, hold.name) == (object, task, name))
    }

    fn end(&mut self, ends: impl Fn(&Held) -> bool) -> Answer {
        self.warnings += self.holds.extract_if(.., |hold| ends(hold)).filter(|hold| hold.lost).count();
        Answer::Yes
    }

    fn take(&mut self, object: usize, task: u64, name: usize, mode: Mode) -> Answer {
        if let Some(at) = self.find(object, task, name) {
            match (self.holds[at].lost, object == REENTRANT && self.holds[at].shared == mode.is_shared()) {
                (false, true) => {
                    self.holds[at].depth += 1;
                    return Answer::Yes;
                }
                (false, false) => return Answer::No,
                (true, true) => return Answer::Lost,
                (true, false) => self.end(|hold| (hold.object, hold.task, hold.name) == (object, task, name)),
            };
        }
        let fits = match mode {
            Mode::Exclusive => self.standing(name).count() == 0,
            Mode::Shared(limit) => {
                self.standing(name).all(|hold| hold.shared) && self.standing(name).count() < limit as usize
            }
        };
        self.holds.extend(fits.then_some(Held { object, task, name, shared: mode.is_shared(), depth: 1, lost: false }));
        if fits { Answer::Yes } else { Answer::No }
    }

    fn lock(&mut self, object: usize, task: u64, name: usize, mode: Mode) -> Answer {
        match self.take(object, task, name, mode) {
            Answer::No if self.standing(name).any(|hold| hold.task == task) => Answer::Deadlock,
            Answer::No => Answer::Timeout,
            answer => answer,
        }
    }

    fn releasable(&self, object: usize, task: u64, name: usize) -> Option<usize> {
        self.find(object, task, name).or(self.find(object, FINISHED, name))
    }

    fn release(&mut self, object: usize, task: u64, name: usize) -> Answer {
        let Some(at) = self.releasable(object, task, name) else { return Answer::No };
        self.holds[at].depth -= 1;
        let lost = self.holds[at].lost;
        self.holds.retain(|hold| hold.depth > 0);
        if lost { Answer::Lost } else { Answer::Yes }
    }

    fn call(&mut self, object: usize, task: u64, name: usize, call: &Call) -> Answer {
        let yes = |yes| if yes { Answer::Yes } else { Answer::No };
        match call {
            Call::Try(mode) => self.take(object, task, name, *mode),
            Call::Lock(mode) => self.lock(object, task, name, *mode),
            Call::LockAll(names) => {
                let names: Vec<_> = (0..NAMES.len()).filter(|name| names.contains(name)).collect();
                let failed = names
                    .iter()
                    .map(|&name| self.lock(object, task, name, Mode::Exclusive))
                    .enumerate()
                    .find(|(_, answer)| *answer != Answer::Yes);
                let Some((taken, answer)) = failed else { return Answer::Yes };
                names[..taken].iter().for_each(|&name| _ = self.release(object, task, name));
                answer
            }
            Call::Release => self.release(object, task, name),
            Call::Holds => yes(self.releasable(object, task, name).is_some_and(|at| !self.holds[at].lost)),
            Call::Force => yes(self
                .holds
                .iter_mut()
                .filter(|hold| hold.name == name && !hold.lost)
                .map(|hold| hold.lost = true)
                .count()
                > 0),
            Call::Clean => self.end(|hold| hold.object == object && [task, FINISHED].contains(&hold.task)),
            Call::ReleaseAll => self.end(|hold| [task, FINISHED].contains(&hold.task)),
            Call::EndRequest => self.end(|_| true),
        }
    }
}

fn call_for_real(locker: &Locker, host: &Fibers, name: &[u8], call: &Call) -> Answer {
    let releaser = Releaser::new(locker.session, host);
    let outcome = match call {
        Call::Try(mode) => Acquirer::new(locker, host).try_lock(name, *mode),
        Call::Lock(mode) => Acquirer::new(locker, host).lock(name, *mode, None).map(|()| true),
        Call::LockAll(names) => MultiAcquirer::new(locker, host, None)
            .lock_all(&mut names.iter().map(|&name| NAMES[name]).collect())
            .map(|()| true),
        Call::Release => releaser.release(locker, name),
        Call::Holds => LeaseEditor::new(locker, host).remaining(name).map(|left| left.is_some()),
        Call::Force => Inspector::new(locker, host).force_release(name),
        Call::Clean => releaser.clean(locker).map(|()| true),
        Call::ReleaseAll => releaser.release_all().map(|()| true),
        Call::EndRequest => {
            Request::new(locker.session, host).end();
            // The request's end doesn't wait to hear of losses.
            locker.handle().backend().finish();
            Request::new(locker.session, host).end();
            Ok(true)
        }
    };
    match outcome.map_err(|error| *error) {
        Ok(true) => Answer::Yes,
        Ok(false) => Answer::No,
        Err(Error::Timeout { .. }) => Answer::Timeout,
        Err(Error::Deadlock { .. }) => Answer::Deadlock,
        Err(Error::Lost { .. }) => Answer::Lost,
        Err(other) => panic!("{other:?}"),
    }
}

fn calls() -> impl Strategy<Value = Vec<(usize, u64, usize, Call)>> {
    let mode = || prop_oneof![Just(Mode::Exclusive), Just(Mode::READ), (1..3u32).prop_map(Mode::Shared)];
    let call = prop_oneof![
        8 => mode().prop_map(Call::Try),
        8 => mode().prop_map(Call::Lock),
        3 => prop::collection::vec(0..NAMES.len(), 0..5).prop_map(Call::LockAll),
        10 => Just(Call::Release),
        4 => Just(Call::Holds),
        2 => Just(Call::Force),
        2 => Just(Call::Clean),
        1 => Just(Call::ReleaseAll),
        1 => Just(Call::EndRequest),
    ];
    prop::collection::vec((0..OBJECTS, 0..=FINISHED, 0..NAMES.len(), call), 1..60)
}

fn agrees_with_the_model(folder: &Path, dsn: &str, cases: u32) {
    let session: &'static Session = Box::leak(Box::default());
    let table = format!("shm://{}/table", folder.display());
    session.configure(|settings| settings.set("slock.dsn", table.as_bytes(), |_| true)).unwrap();
    let outcome = TestRunner::new(crate::seeded(cases)).run(&calls(), |calls| {
        let (host, mut model) = (Fibers::default(), Model::default());
        let options = |object| Options {
            dsn: Some(Source::Text(dsn)),
            timeout: Some(0),
            ttl: Some(60 * SECOND),
            reentrant: object == REENTRANT,
            ..Options::default()
        };
        let lockers: Vec<_> =
            (0..OBJECTS).map(|object| Locker::new(session, &host, options(object)).unwrap()).collect();
        let outcome = calls.iter().try_for_each(|&(object, task, name, ref call)| {
            // Which of its lost holds a failing lockAll meets is left open.
            if matches!(call, Call::LockAll(_)) && model.holds.iter().any(|hold| hold.lost) {
                return Ok(());
            }
            host.running.set(task);
            prop_assert_eq!(
                call_for_real(&lockers[object], &host, NAMES[name], call),
                model.call(object, task, name, call)
            );
            prop_assert_eq!(host.warnings.get(), model.warnings);
            let holders =
                Inspector::new(&lockers[0], &host).inspect(NAMES[name]).unwrap().map_or(0, |lock| lock.holders.len());
            prop_assert_eq!(holders, model.standing(name).count());
            Ok(())
        });
        call_for_real(&lockers[0], &host, NAMES[0], &Call::EndRequest);
        outcome
    });
    Request::new(session, &Fibers::default()).end_thread();
    outcome.unwrap();
}

#[test]
fn shared_memory_agrees_with_the_model() {
    let folder = tempfile::tempdir().unwrap();
    agrees_with_the_model(folder.path(), &format!("shm://{}/table", folder.path().display()), 5000);
}

#[cfg(feature = "redis")]
#[test]
fn redis_agrees_with_the_model() {
    struct Server(Child);

    impl Drop for Server {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("redis.sock");
    let mut command = Command::new("redis-server");
    command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(&socket).stdout(Stdio::null());
    let _server = Server(command.spawn().expect("redis-server is installed; `make test` installs it"));
    assert!((0..1000).any(|_| (crate::sys::nap(10 * MILLI), socket.exists()).1), "redis-server starts");
    agrees_with_the_model(folder.path(), &format!("redis+unix://{}", socket.display()), 500);
}

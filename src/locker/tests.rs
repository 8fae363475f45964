//! The rules against a simple model: random calls by three objects and three fibers, on real back ends.

use super::{
    Acquirer, DsnSource, Host, Inspector, LeaseEditor, Locker, LockerOptions, Mode, MultiAcquirer, Releaser, Sleeper,
    Teardown, ThreadState,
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
use std::thread::Thread;
use std::time::Duration;

const OBJECTS: usize = 3;
const REENTRANT: usize = 0;
/// This fiber has finished, as far as the others can tell.
const FINISHED: u64 = 2;
const NAMES: [&[u8]; 3] = [b"1", b"order:{2}", &[0xff; 200]];

#[derive(Default)]
struct TestHost {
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
        std::thread::park_timeout(Duration::from_nanos(time));
        Ok(true)
    }
}

impl Host for TestHost {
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
        Some(Box::new(Parker(Arc::new(Unparker(std::thread::current())).into())))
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
enum MethodCall {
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
enum MethodResult {
    Yes,
    No,
    Timeout,
    Deadlock,
    Lost,
}

#[derive(Clone, Copy)]
struct ExpectedHold {
    object: usize,
    task: u64,
    name: usize,
    shared: bool,
    depth: u32,
    lost: bool,
}

#[derive(Default)]
struct RulesModel {
    holds: Vec<ExpectedHold>,
    warnings: usize,
}

impl RulesModel {
    fn standing(&self, name: usize) -> impl Iterator<Item = &ExpectedHold> {
        self.holds.iter().filter(move |hold| hold.name == name && !hold.lost)
    }

    fn find(&self, object: usize, task: u64, name: usize) -> Option<usize> {
        self.holds.iter().position(|hold| (hold.object, hold.task, hold.name) == (object, task, name))
    }

    fn end(&mut self, ends: impl Fn(&ExpectedHold) -> bool) -> MethodResult {
        self.warnings += self.holds.extract_if(.., |hold| ends(hold)).filter(|hold| hold.lost).count();
        MethodResult::Yes
    }

    fn take(&mut self, object: usize, task: u64, name: usize, mode: Mode) -> MethodResult {
        if let Some(at) = self.find(object, task, name) {
            match (self.holds[at].lost, object == REENTRANT && self.holds[at].shared == mode.is_shared()) {
                (false, true) => {
                    self.holds[at].depth += 1;
                    return MethodResult::Yes;
                }
                (false, false) => return MethodResult::No,
                (true, true) => return MethodResult::Lost,
                (true, false) => self.end(|hold| (hold.object, hold.task, hold.name) == (object, task, name)),
            };
        }
        let fits = match mode {
            Mode::Exclusive => self.standing(name).count() == 0,
            Mode::Shared(limit) => {
                self.standing(name).all(|hold| hold.shared) && self.standing(name).count() < limit as usize
            }
        };
        self.holds.extend(fits.then_some(ExpectedHold {
            object,
            task,
            name,
            shared: mode.is_shared(),
            depth: 1,
            lost: false,
        }));
        if fits { MethodResult::Yes } else { MethodResult::No }
    }

    fn lock(&mut self, object: usize, task: u64, name: usize, mode: Mode) -> MethodResult {
        match self.take(object, task, name, mode) {
            MethodResult::No if self.standing(name).any(|hold| hold.task == task) => MethodResult::Deadlock,
            MethodResult::No => MethodResult::Timeout,
            answer => answer,
        }
    }

    fn releasable(&self, object: usize, task: u64, name: usize) -> Option<usize> {
        self.find(object, task, name).or(self.find(object, FINISHED, name))
    }

    fn release(&mut self, object: usize, task: u64, name: usize) -> MethodResult {
        let Some(at) = self.releasable(object, task, name) else { return MethodResult::No };
        self.holds[at].depth -= 1;
        let lost = self.holds[at].lost;
        self.holds.retain(|hold| hold.depth > 0);
        if lost { MethodResult::Lost } else { MethodResult::Yes }
    }

    fn call(&mut self, object: usize, task: u64, name: usize, call: &MethodCall) -> MethodResult {
        let yes = |yes| if yes { MethodResult::Yes } else { MethodResult::No };
        match call {
            MethodCall::Try(mode) => self.take(object, task, name, *mode),
            MethodCall::Lock(mode) => self.lock(object, task, name, *mode),
            MethodCall::LockAll(names) => {
                let names: Vec<_> = (0..NAMES.len()).filter(|name| names.contains(name)).collect();
                let failed = names
                    .iter()
                    .map(|&name| self.lock(object, task, name, Mode::Exclusive))
                    .enumerate()
                    .find(|(_, answer)| *answer != MethodResult::Yes);
                let Some((taken, answer)) = failed else { return MethodResult::Yes };
                names[..taken].iter().for_each(|&name| _ = self.release(object, task, name));
                answer
            }
            MethodCall::Release => self.release(object, task, name),
            MethodCall::Holds => yes(self.releasable(object, task, name).is_some_and(|at| !self.holds[at].lost)),
            MethodCall::Force => yes(self
                .holds
                .iter_mut()
                .filter(|hold| hold.name == name && !hold.lost)
                .map(|hold| hold.lost = true)
                .count()
                > 0),
            MethodCall::Clean => self.end(|hold| hold.object == object && [task, FINISHED].contains(&hold.task)),
            MethodCall::ReleaseAll => self.end(|hold| [task, FINISHED].contains(&hold.task)),
            MethodCall::EndRequest => self.end(|_| true),
        }
    }
}

fn call_for_real(locker: &Locker, host: &TestHost, name: &[u8], call: &MethodCall) -> MethodResult {
    let releaser = Releaser::new(locker.thread, host);
    let outcome = match call {
        MethodCall::Try(mode) => Acquirer::new(locker, host).try_lock(name, *mode),
        MethodCall::Lock(mode) => Acquirer::new(locker, host).lock(name, *mode, None).map(|()| true),
        MethodCall::LockAll(names) => MultiAcquirer::new(locker, host, None)
            .lock_all(&mut names.iter().map(|&name| NAMES[name]).collect())
            .map(|()| true),
        MethodCall::Release => releaser.release(locker, name),
        MethodCall::Holds => LeaseEditor::new(locker, host).remaining(name).map(|left| left.is_some()),
        MethodCall::Force => Inspector::new(locker, host).force_release(name),
        MethodCall::Clean => releaser.clean(locker).map(|()| true),
        MethodCall::ReleaseAll => releaser.release_all().map(|()| true),
        MethodCall::EndRequest => {
            Teardown::new(locker.thread, host).end();
            // The request's end doesn't wait to hear of losses.
            locker.handle().backend().finish();
            Teardown::new(locker.thread, host).end();
            Ok(true)
        }
    };
    match outcome.map_err(|error| *error) {
        Ok(true) => MethodResult::Yes,
        Ok(false) => MethodResult::No,
        Err(Error::Timeout { .. }) => MethodResult::Timeout,
        Err(Error::Deadlock { .. }) => MethodResult::Deadlock,
        Err(Error::Lost { .. }) => MethodResult::Lost,
        Err(other) => panic!("{other:?}"),
    }
}

fn calls() -> impl Strategy<Value = Vec<(usize, u64, usize, MethodCall)>> {
    let mode = || prop_oneof![Just(Mode::Exclusive), Just(Mode::READ), (1..3u32).prop_map(Mode::Shared)];
    let call = prop_oneof![
        8 => mode().prop_map(MethodCall::Try),
        8 => mode().prop_map(MethodCall::Lock),
        3 => prop::collection::vec(0..NAMES.len(), 0..5).prop_map(MethodCall::LockAll),
        10 => Just(MethodCall::Release),
        4 => Just(MethodCall::Holds),
        2 => Just(MethodCall::Force),
        2 => Just(MethodCall::Clean),
        1 => Just(MethodCall::ReleaseAll),
        1 => Just(MethodCall::EndRequest),
    ];
    prop::collection::vec((0..OBJECTS, 0..=FINISHED, 0..NAMES.len(), call), 1..60)
}

fn agrees_with_the_model(folder: &Path, dsn: &str, cases: u32) {
    let thread: &'static ThreadState = Box::leak(Box::default());
    let table = format!("shm://{}/table", folder.display());
    thread.configure(|settings| settings.set("slock.dsn", table.as_bytes(), |_| true)).unwrap();
    let outcome = TestRunner::new(crate::seeded(cases)).run(&calls(), |calls| {
        let (host, mut model) = (TestHost::default(), RulesModel::default());
        let options = |object| LockerOptions {
            dsn: Some(DsnSource::Text(dsn)),
            timeout: Some(0),
            ttl: Some(60 * SECOND),
            reentrant: object == REENTRANT,
            ..LockerOptions::default()
        };
        let lockers: Vec<_> = (0..OBJECTS).map(|object| Locker::new(thread, &host, options(object)).unwrap()).collect();
        let outcome = calls.iter().try_for_each(|&(object, task, name, ref call)| {
            // Which of its lost holds a failing lockAll meets is left open.
            if matches!(call, MethodCall::LockAll(_)) && model.holds.iter().any(|hold| hold.lost) {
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
        call_for_real(&lockers[0], &host, NAMES[0], &MethodCall::EndRequest);
        outcome
    });
    Teardown::new(thread, &TestHost::default()).end_thread();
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
    struct RedisProcess(Child);

    impl Drop for RedisProcess {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("redis.sock");
    let mut command = Command::new("redis-server");
    command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(&socket).stdout(Stdio::null());
    let _server = RedisProcess(command.spawn().expect("redis-server is installed; `make test` installs it"));
    assert!((0..1000).any(|_| (crate::sys::nap(10 * MILLI), socket.exists()).1), "redis-server starts");
    agrees_with_the_model(folder.path(), &format!("redis+unix://{}", socket.display()), 500);
}

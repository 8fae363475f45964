//! What each task of a client does. It writes what it is told into the history.

use super::caller::Caller;
use super::checks;
use super::dice::Dice;
use super::history::{Force, Hold, Span};
use super::report::Violation;
use super::scenario::Job;
use crate::backend::traits::{BATCH, Claim, DetachedAction, Key};
use crate::backend::{Grant, Mode};
use crate::error::{Error, Result};
use crate::sys::clock::{self, FOR_EVER, MILLI, Nanos, SECOND, seconds};
use std::cell::RefMut;

pub struct Worker {
    pub caller: Caller,
    pub dice: Dice,
}

/// A hold of a name that the clients contend for.
struct Held {
    name: usize,
    grant: Grant,
    mode: Mode,
    /// Its place in the history.
    record: usize,
}

fn key(identity: &str) -> Key<'_> {
    Key { identity: identity.as_bytes(), prefix_len: "sl:".len() }
}

/// A lease may be shorter than was asked for by RedLock's allowance for clocks that drift.
fn at_least(lease: Nanos) -> Nanos {
    lease - lease / 50
}

impl Worker {
    pub async fn run(mut self) {
        // It is costly to have everyone wait out a server's first grace period.
        let is_early = (self.caller.process, self.caller.task) == (0, 0) || self.dice.percent(15);
        while !is_early && self.caller.stage.ends_at.get() == FOR_EVER {
            self.pause(&[100]).await;
        }
        self.pause(&[2, 50, 600]).await;
        if self.caller.settings.is_bystander {
            return self.stand_by().await;
        }
        let ballast = self.take_ballast().await;
        while self.is_working() {
            self.take_turn().await;
            self.pause(&[20, 200, 1000]).await;
        }
        self.release_ballast(ballast).await;
        for name in 0..self.caller.stage.scenario.names.len() {
            self.expect_free(name).await;
        }
    }

    fn is_working(&self) -> bool {
        self.caller.now() < self.caller.stage.ends_at.get()
    }

    async fn pause(&mut self, millis: &[u64]) {
        let end = self.caller.now() + self.dice.about(millis);
        self.caller.sleep_until(end.min(self.caller.stage.ends_at.get())).await;
    }

    fn does(&mut self, job: Job, percent: u64) -> bool {
        self.caller.stage.scenario.jobs.contains(&job) && self.is_working() && self.dice.percent(percent)
    }

    fn identity(&self, name: usize) -> &str {
        &self.caller.stage.scenario.names[name].identity
    }

    fn shared_mode(&self, name: usize) -> Mode {
        Mode::Shared(self.caller.stage.scenario.names[name].limit)
    }

    fn claim(&self, mode: Mode, timeout: Nanos) -> Claim {
        let (settings, usual) = (&self.caller.settings, Claim::usual(self.caller.task as u64, clock::coarse()));
        let (ttl, renew, max_hold) = (settings.ttl, settings.renew, settings.max_hold);
        Claim { mode, ttl, renew, max_hold, timeout, blocking: false, holds_others: settings.ballast > 0, ..usual }
    }

    fn record(&self, place: usize) -> RefMut<'_, Hold> {
        RefMut::map(self.caller.stage.history.borrow_mut(), |history| &mut history.holds[place])
    }

    fn add_record(&self, hold: Hold) -> usize {
        self.caller.stage.begin();
        let holds = &mut self.caller.stage.history.borrow_mut().holds;
        holds.push(hold);
        holds.len() - 1
    }

    fn note_grant(&self, name: usize, grant: Grant, mode: Mode, asked: Nanos) -> Held {
        let Caller { process, settings, .. } = &self.caller;
        let hold = Hold::new(name, Some(*process), Span::new(asked, self.caller.now()), mode, settings.ttl);
        self.caller.stage.has_new_call.set(true);
        let held = Held { name, grant, mode, record: self.add_record(hold) };
        self.note_lease(&held);
        held
    }

    fn note_lease(&self, held: &Held) {
        let (Caller { settings, backend, .. }, mut record) = (&self.caller, self.record(held.record));
        record.promised_until = match settings.max_hold {
            _ if !settings.renew => {
                let left = backend.borrow_mut().known_remaining(key(self.identity(held.name)), held.grant);
                self.caller.now() + left.unwrap_or(0)
            }
            FOR_EVER => FOR_EVER,
            max_hold => record.asked + at_least(max_hold),
        };
    }

    /// Notes what a call that began at `began` said about the hold. `None` if the holder must let go.
    fn note<T>(&self, held: &Held, began: Nanos, result: Result<T>) -> Option<T> {
        let mut record = self.record(held.record);
        match result.as_ref().map_err(|error| &**error) {
            Ok(_) => record.confirmed_at = record.confirmed_at.max(began),
            Err(Error::Ended(_)) => _ = record.told_lost_at.get_or_insert(self.caller.now()),
            Err(_) => {}
        }
        result.ok()
    }

    async fn take_turn(&mut self) {
        let name = self.dice.below(self.caller.stage.scenario.names.len());
        if self.does(Job::Force, 20) {
            self.force(name).await;
        } else if self.does(Job::Batch, 30) {
            self.take_all().await;
        } else if self.does(Job::Detach, 60) && !self.caller.stage.tokens.borrow().is_empty() {
            self.use_token().await;
        } else {
            let mode = if self.does(Job::Share, 60) { self.shared_mode(name) } else { Mode::Exclusive };
            // Long waits of a client that polls would take up most of the simulator's time.
            let is_brief = self.caller.settings.polls && self.dice.percent(90);
            let timeout = self.dice.millis(if is_brief { &[0, 0, 30] } else { &[0, 300, 2000, 6000, 6000] });
            if let Some(held) = self.acquire(name, mode, timeout).await {
                self.keep(held, true).await;
            }
        }
    }

    async fn acquire(&mut self, name: usize, mode: Mode, timeout: Nanos) -> Option<Held> {
        let (asked, claim) = (self.caller.now(), self.claim(mode, timeout));
        let deadline = if self.does(Job::Abandon, 30) { asked + self.dice.about(&[0, 1, 10, 1000]) } else { FOR_EVER };
        let what = format!("acquire {} {mode:?} within {}", self.identity(name), seconds(timeout));
        let grant =
            self.caller.call_until(deadline, &what, |backend| backend.acquire(key(self.identity(name)), &claim));
        Some(self.note_grant(name, grant.await.ok()??, mode, asked))
    }

    /// An adopted hold has the fence of the hold that was detached, so it asks for none.
    async fn keep(&mut self, mut held: Held, may_fence: bool) {
        let length =
            self.dice.pick(&[0, 20, 300, 1500, 5000, 12_000, 60_000]).min(self.caller.stage.scenario.longest_hold);
        let works = async {
            if may_fence && self.does(Job::Fence, 70) {
                self.fence(&held).await?;
            }
            if self.does(Job::Extend, 70) {
                self.pause(&[length / 3]).await;
                self.extend(&held).await?;
            }
            if self.does(Job::ChangeMode, 60) {
                self.pause(&[0, length / 3]).await;
                self.change_mode(&mut held).await?;
            }
            if self.does(Job::Detach, 40) {
                self.pause(&[0, length / 3]).await;
                return self.detach(&held).await;
            }
            self.pause(&[length]).await;
            if may_fence && self.does(Job::Fence, 50) {
                self.fence(&held).await?;
            }
            None
        };
        if works.await.is_none() {
            self.release(&held).await;
        }
    }

    async fn fence(&self, held: &Held) -> Option<()> {
        if held.mode == Mode::Exclusive && self.record(held.record).fence.is_none() {
            let began = self.caller.now();
            let fence = self.caller.call("fence", |backend| backend.fence(key(self.identity(held.name)), held.grant));
            let fence = self.note(held, began, fence.await)?;
            self.record(held.record).fence = Some((began, fence));
        }
        Some(())
    }

    async fn extend(&mut self, held: &Held) -> Option<()> {
        let (began, ttl) = (self.caller.now(), self.dice.pick(&[0, 1, 2]) * self.caller.settings.ttl);
        let key = key(self.identity(held.name));
        if ttl == 0 {
            let left = self.caller.call("remaining", |backend| backend.remaining(key, held.grant)).await;
            return self.note(held, began, left).map(drop);
        }
        let extended = self.caller.call_leases("extend", |leases| leases.extend(key, held.grant, ttl)).await;
        self.note(held, began, extended).map(|()| self.note_lease(held))
    }

    /// A writer counts as a reader from when it asks to be one, and a reader as a writer from when it is told so.
    async fn change_mode(&self, held: &mut Held) -> Option<()> {
        let mode = if held.mode.is_shared() { Mode::Exclusive } else { self.shared_mode(held.name) };
        let (began, claim, key) = (self.caller.now(), self.claim(mode, 0), key(self.identity(held.name)));
        self.record(held.record).change = mode.is_shared().then_some((began, mode));
        let what = format!("change to {mode:?}");
        let changed = self.caller.call_leases(&what, |leases| leases.change_mode(key, held.grant, &claim)).await;
        if changed.as_ref().is_ok_and(Option::is_none) {
            return Some(());
        }
        (held.grant, held.mode) = (self.note(held, began, changed)??, mode);
        self.record(held.record).change.get_or_insert((self.caller.now(), mode));
        Some(())
    }

    async fn detach(&mut self, held: &Held) -> Option<()> {
        let (began, ttl) = (self.caller.now(), self.dice.millis(&[1000, 3000, 3000, 8000, 25_000]));
        self.record(held.record).end(began);
        // It counts as failed until it has succeeded.
        let mut detached = Hold::new(held.name, None, Span::new(began, began), held.mode, ttl);
        (detached.promised_until, detached.ended) = (0, began);
        let (place, key) = (self.add_record(detached), key(self.identity(held.name)));
        let what = format!("detach for {}", seconds(ttl));
        let secret = self.caller.call_leases(&what, |leases| leases.detach(key, held.grant, None, ttl)).await;
        self.caller.stage.tokens.borrow_mut().push((self.note(held, began, secret)?, place));
        self.record(held.record).vouched_at = Some(self.caller.now());
        let mut detached = self.record(place);
        (detached.granted, detached.promised_until, detached.ended) =
            (self.caller.now(), began + at_least(ttl), FOR_EVER);
        Some(())
    }

    async fn release(&mut self, held: &Held) {
        let began = self.caller.now();
        self.record(held.record).end(began);
        self.caller.stage.has_new_call.set(true);
        let deadline = if self.does(Job::Abandon, 30) { began } else { FOR_EVER };
        let key = key(self.identity(held.name));
        let released = self.caller.call_until(deadline, "release", |backend| backend.release(key, held.grant)).await;
        self.note_release(held, began, released);
    }

    fn note_release(&self, held: &Held, began: Nanos, released: Result<()>) {
        if self.note(held, began, released).is_some() {
            self.record(held.record).vouched_at.get_or_insert(self.caller.now());
        }
    }

    async fn use_token(&mut self) {
        let tokens = self.caller.stage.tokens.borrow().clone();
        let (secret, place) = self.dice.pick(&tokens[tokens.len().saturating_sub(2)..]);
        let Hold { name, ttl, .. } = *self.record(place);
        let actions = [None, None, None, Some(DetachedAction::Ask), Some(DetachedAction::Extend(ttl))];
        let action = if self.dice.percent(15) { Some(DetachedAction::Release) } else { self.dice.pick(&actions) };
        let (began, identity) = (self.caller.now(), self.identity(name).to_owned());
        let spends = matches!(action, None | Some(DetachedAction::Release));
        if spends {
            self.record(place).end(began);
        }
        let mut adopted = None;
        let was_found = if let Some(action) = action {
            let what = format!("on_detached #{place}, spending it: {spends}");
            let left = self.caller.call_leases(&what, |leases| leases.on_detached(key(&identity), secret, action));
            left.await.map(|left| left.is_some())
        } else {
            let (what, claim) = (format!("adopt #{place}"), self.claim(Mode::Exclusive, 6 * SECOND));
            let grant = self.caller.call_leases(&what, |leases| leases.adopt(key(&identity), secret, &claim)).await;
            grant.map(|grant| adopted = grant).map(|()| adopted.is_some())
        };
        self.note_token(place, began, spends, was_found.ok());
        if let Some((grant, mode)) = adopted {
            self.record(place).adoptions += 1;
            self.keep(self.note_grant(name, grant, mode, began), false).await;
        }
    }

    fn note_token(&self, place: usize, began: Nanos, spends: bool, was_found: Option<bool>) {
        let (now, mut record) = (self.caller.now(), self.record(place));
        match was_found {
            Some(true) => {
                record.confirmed_at = record.confirmed_at.max(began);
                record.spent_at.extend(spends.then_some(now));
            }
            Some(false) if record.ended > now => _ = record.told_lost_at.get_or_insert(now),
            _ => {}
        }
    }

    async fn force(&self, name: usize) {
        let (process, call) = (self.caller.process, Span::new(self.caller.now(), FOR_EVER));
        let place = self.caller.stage.history.borrow().forces.len();
        self.caller.stage.history.borrow_mut().forces.push(Force { name, process, call, has_succeeded: false });
        let what = format!("force {}", self.identity(name));
        let forced = self.caller.call_leases(&what, |leases| leases.force(key(self.identity(name)))).await;
        let force = &mut self.caller.stage.history.borrow_mut().forces[place];
        (force.call.to, force.has_succeeded) = (self.caller.now(), forced.unwrap_or(false));
    }

    async fn try_all(&self, identities: &[&str]) -> Vec<Option<Grant>> {
        let keys: Vec<_> = identities.iter().map(|identity| key(identity)).collect();
        let claim = self.claim(Mode::Exclusive, 6 * SECOND);
        let grants = self.caller.call("try_acquire_all", |backend| {
            backend.batches().expect("Redis has batches").try_acquire_all(&keys, &claim)
        });
        grants.await.unwrap_or_default()
    }

    async fn release_all(&self, holds: &[(Key<'_>, Grant)]) -> Vec<Result<()>> {
        if holds.is_empty() {
            return Vec::new();
        }
        let outcomes =
            self.caller.call("release_all", |backend| backend.batches().expect("Redis has batches").release_all(holds));
        outcomes.await.unwrap_or_default()
    }

    async fn take_all(&mut self) {
        let (stage, asked) = (std::rc::Rc::clone(&self.caller.stage), self.caller.now());
        let identities: Vec<_> = stage.scenario.names.iter().map(|name| &name.identity[..]).collect();
        let grants = self.try_all(&identities).await.into_iter().enumerate();
        let holds: Vec<_> =
            grants.filter_map(|(name, grant)| Some(self.note_grant(name, grant?, Mode::Exclusive, asked))).collect();
        if !holds.is_empty() {
            self.pause(&[0, 300, 5000, 12_000]).await;
        }
        let began = self.caller.now();
        holds.iter().for_each(|held| self.record(held.record).end(began));
        let grants: Vec<_> = holds.iter().map(|held| (key(identities[held.name]), held.grant)).collect();
        for (held, released) in holds.iter().zip(self.release_all(&grants).await) {
            self.note_release(held, began, released);
        }
    }

    async fn take_ballast(&self) -> Vec<(String, Grant)> {
        let Caller { process, task, settings, .. } = &self.caller;
        let count = if *task == 0 { settings.ballast } else { 0 };
        let identities: Vec<_> = (0..count).map(|number| format!("sl:ballast{process}-{number}")).collect();
        let mut holds = Vec::new();
        for batch in identities.chunks(BATCH) {
            let grants = self.try_all(&batch.iter().map(String::as_str).collect::<Vec<_>>()).await;
            holds.extend(batch.iter().zip(grants).filter_map(|(identity, grant)| Some((identity.clone(), grant?))));
        }
        self.caller.stage.report.borrow_mut().count("holds", "of names that nobody else wants", holds.len());
        holds
    }

    async fn release_ballast(&self, holds: Vec<(String, Grant)>) {
        for batch in holds.chunks(BATCH) {
            let grants: Vec<_> = batch.iter().map(|(identity, grant)| (key(identity), *grant)).collect();
            let failure = self.release_all(&grants).await.into_iter().find_map(Result::err);
            if let Some(error) = failure.filter(|_| !self.caller.stage.history.borrow().has_faults) {
                self.caller.stage.violation(Violation::LossWithoutFault, format!("among many holds: {error:?}"));
            }
        }
    }

    async fn stand_by(&mut self) {
        let identity = format!("sl:bystander{}", self.caller.task);
        while self.is_working() {
            let claim = self.claim(Mode::Exclusive, 0);
            if let Ok(Some(grant)) =
                self.caller.call("acquire", |backend| backend.acquire(key(&identity), &claim)).await
            {
                self.pause(&[0, 200]).await;
                let _ = self.caller.call("release", |backend| backend.release(key(&identity), grant)).await;
            }
            self.pause(&[100, 400]).await;
        }
    }

    async fn expect_free(&mut self, name: usize) {
        let timeout = if self.caller.settings.polls { 0 } else { self.dice.millis(&[0, 3000]) };
        let earliest_end = self.caller.now() + 3 * SECOND;
        while self.caller.now() < checks::free_by(&self.caller.stage, name).max(earliest_end) {
            if let Some(held) = self.acquire(name, Mode::Exclusive, timeout).await {
                return self.release(&held).await;
            }
            self.caller.sleep_until(self.caller.now() + 200 * MILLI).await;
        }
        let (process, now) = (self.caller.process, seconds(self.caller.now()));
        self.caller
            .stage
            .violation(Violation::Stuck, format!("p{process} had not got {} by {now:.3}", self.identity(name)));
    }
}

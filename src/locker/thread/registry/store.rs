//! Where holds are kept. One can be found by its id, by its object, and by its identity.

use super::hold::Hold;
use super::ids::{HoldId, HoldSlot, ObjectId};
use super::names::check_len;
use super::newest::Newest;
use crate::locker::thread::namespace::{Handle, Namespace};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use smallvec::SmallVec;
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::iter::successors;
use std::rc::Rc;

/// Room for this many holds is kept.
const KEPT_CAPACITY: usize = 1024;

/// A hold in the making. It is good only while the registry stays borrowed.
pub struct Draft(HoldSlot);

/// A vacant entry keeps its last hold's buffer and prefix for the next, so that a steady load allocates nothing.
struct HoldEntry {
    hold: Hold,
    /// Zero while the entry is vacant.
    serial: u64,
    /// Meaningless for the `unindexed` entry.
    hash: u64,
    object: ObjectId,
    /// Its neighbours among its object's holds. Vacant entries are chained by `older`.
    newer: Option<HoldSlot>,
    older: Option<HoldSlot>,
}

/// The fast path reads `len`, so that comes first.
#[derive(Default)]
#[repr(C)]
pub struct Registry {
    len: usize,
    entries: Vec<HoldEntry>,
    vacant: Option<HoldSlot>,
    newest: Newest,
    /// By identity. One entry stays out of it, so that a thread with one hold at a time never hashes a long name.
    index: HashTable<HoldSlot>,
    unindexed: Option<HoldSlot>,
    hasher: RandomState,
    /// How many holds each fiber or coroutine has.
    task_counts: HashMap<u64, usize, RandomState>,
    /// The sum of `task_counts`.
    in_tasks: usize,
    last_serial: u64,
    /// `last_serial` at the latest error that could be fatal.
    serial_at_error: u64,
}

impl Registry {
    /// The request inherits whatever the object still holds.
    pub fn remove_object(&mut self, object: ObjectId) {
        while let Some(slot) = self.newest.get(object) {
            self.relink(slot, ObjectId::REQUEST);
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn object_holds_any(&self, object: ObjectId) -> bool {
        self.newest.get(object).is_some()
    }

    pub fn newest_of(&self, object: ObjectId) -> Option<(HoldId, &Hold)> {
        self.newest.get(object).map(|slot| self.with_id(slot))
    }

    pub fn task_holds_any(&self, task: u64) -> bool {
        if task == 0 { self.len > self.in_tasks } else { self.task_counts.contains_key(&task) }
    }

    /// Writes an identity into the next vacant entry. It stays vacant unless `commit` follows.
    #[inline(always)]
    pub fn draft(&mut self, namespace: &Rc<Namespace>, name: &[u8]) -> Draft {
        let slot = self.vacant.unwrap_or_else(|| self.grow(namespace));
        let hold = &mut self.entry_mut(slot).hold;
        if !Rc::ptr_eq(&hold.namespace, namespace) {
            move_to(hold, namespace);
        }
        hold.identity.truncate(namespace.prefix.len());
        hold.identity.extend_from_slice(name);
        Draft(slot)
    }

    #[cold]
    fn grow(&mut self, namespace: &Rc<Namespace>) -> HoldSlot {
        let (hold, object) = (Hold::blank(namespace), ObjectId::REQUEST);
        self.entries.push(HoldEntry { hold, serial: 0, hash: 0, object, newer: None, older: None });
        *self.vacant.insert(HoldSlot::at(self.entries.len() - 1))
    }

    pub fn drafted(&mut self, draft: &Draft) -> &mut Hold {
        &mut self.entry_mut(draft.0).hold
    }

    /// Whether the thread holds the drafted lock already.
    pub fn is_held(&self, draft: &Draft) -> bool {
        let hold = &self.entry(draft.0).hold;
        self.on(hold.handle(), &hold.identity).next().is_some()
    }

    #[inline(always)]
    pub fn commit(&mut self, Draft(slot): Draft, object: ObjectId) -> HoldId {
        self.len += 1;
        self.last_serial += 1;
        let (serial, older) = (self.last_serial, self.newest.set(object, Some(slot)));
        let entry = &mut self.entries[slot.index()];
        self.vacant = entry.older;
        (entry.serial, entry.object, entry.newer, entry.older) = (serial, object, None, older);
        let task = entry.hold.task;
        self.count_in(task);
        if let Some(older) = older {
            self.entry_mut(older).newer = Some(slot);
        }
        match self.unindexed {
            None => self.unindexed = Some(slot),
            Some(_) => self.add_to_index(slot),
        }
        HoldId { slot, serial }
    }

    /// The hold must be on record. What is returned is its vacant entry.
    #[inline(always)]
    pub fn remove(&mut self, HoldId { slot, serial }: HoldId) -> &Hold {
        assert!(self.entry(slot).serial == serial, "the hold is on record");
        self.unlink(slot);
        if self.unindexed == Some(slot) {
            self.unindexed = None;
        } else {
            self.remove_from_index(slot);
        }
        self.count_out(self.entry(slot).hold.task);
        self.len -= 1;
        let entry = &mut self.entries[slot.index()];
        (entry.serial, entry.older) = (0, self.vacant.replace(slot));
        &entry.hold
    }

    pub fn get(&self, id: HoldId) -> Option<&Hold> {
        self.entries.get(id.slot.index()).filter(|entry| entry.serial == id.serial).map(|entry| &entry.hold)
    }

    pub fn get_mut(&mut self, id: HoldId) -> Option<&mut Hold> {
        self.entries.get_mut(id.slot.index()).filter(|entry| entry.serial == id.serial).map(|entry| &mut entry.hold)
    }

    pub fn note_error(&mut self) {
        self.serial_at_error = self.last_serial;
    }

    pub fn predates_error(&self, id: HoldId) -> bool {
        id.serial <= self.serial_at_error
    }

    pub fn object_of(&self, id: HoldId) -> Option<ObjectId> {
        self.get(id).map(|_| self.entry(id.slot).object)
    }

    /// Gives the hold to another object and task.
    pub fn transfer(&mut self, id: HoldId, object: ObjectId, task: u64) -> Option<&mut Hold> {
        let old_task = std::mem::replace(&mut self.get_mut(id)?.task, task);
        self.count_out(old_task);
        self.count_in(task);
        self.relink(id.slot, object);
        self.get_mut(id)
    }

    /// The object's hold on the name, if it is the task's or else a finished task's.
    pub fn find(
        &self,
        (object, namespace): (ObjectId, &Namespace),
        name: &[u8],
        task: u64,
        finished: impl Fn(u64) -> bool,
    ) -> Option<HoldId> {
        let (id, hold) = self.newest_of(object)?;
        if hold.task == task && hold.key().name() == name {
            return Some(id);
        }
        check_len(name).ok()?;
        let mut identity = SmallVec::<[u8; 256]>::from_slice(&namespace.prefix);
        identity.extend_from_slice(name);
        let of_object = |wanted: &dyn Fn(u64) -> bool| {
            let mut holds = self.on(&namespace.handle, &identity);
            holds.find(|&(id, hold)| self.entry(id.slot).object == object && wanted(hold.task)).map(|(id, _)| id)
        };
        of_object(&|holder| holder == task).or_else(|| of_object(&finished))
    }

    /// The holds on one lock, through any object, prefix and DSN.
    pub fn on<'a>(&'a self, handle: &Handle, identity: &[u8]) -> impl Iterator<Item = (HoldId, &'a Hold)> {
        let indexed = (!self.index.is_empty()).then(|| self.index.iter_hash(self.hasher.hash_one(identity)).copied());
        let candidates = self.unindexed.into_iter().chain(indexed.into_iter().flatten());
        candidates
            .map(|slot| self.with_id(slot))
            .filter(move |(_, hold)| hold.identity == identity && hold.handle().shares_locks_with(handle))
    }

    /// Newest first.
    pub fn of(&self, object: ObjectId) -> impl Iterator<Item = (HoldId, &Hold)> {
        successors(self.newest.get(object), |&slot| self.entry(slot).older).map(|slot| self.with_id(slot))
    }

    pub fn all(&self) -> impl Iterator<Item = (HoldId, &Hold)> {
        self.newest.objects().flat_map(|object| self.of(object))
    }

    /// Drops all holds without ending them.
    pub(super) fn forget_holds(&mut self) {
        (self.entries, self.vacant, self.len, self.index, self.unindexed) = Default::default();
        (self.newest, self.task_counts, self.in_tasks) = Default::default();
    }

    /// Gives back the memory that very many holds took.
    pub fn shrink(&mut self) {
        if self.is_empty() && self.entries.capacity() > KEPT_CAPACITY {
            self.forget_holds();
        }
    }

    fn entry(&self, slot: HoldSlot) -> &HoldEntry {
        &self.entries[slot.index()]
    }

    fn entry_mut(&mut self, slot: HoldSlot) -> &mut HoldEntry {
        &mut self.entries[slot.index()]
    }

    fn with_id(&self, slot: HoldSlot) -> (HoldId, &Hold) {
        let HoldEntry { hold, serial, .. } = self.entry(slot);
        (HoldId { slot, serial: *serial }, hold)
    }

    #[inline(always)]
    fn unlink(&mut self, slot: HoldSlot) {
        let &HoldEntry { object, newer, older, .. } = self.entry(slot);
        match newer {
            Some(newer) => self.entry_mut(newer).older = older,
            None => _ = self.newest.set(object, older),
        }
        if let Some(older) = older {
            self.entry_mut(older).newer = newer;
        }
    }

    #[cold]
    fn relink(&mut self, slot: HoldSlot, object: ObjectId) {
        self.unlink(slot);
        let older = self.newest.set(object, Some(slot));
        let entry = self.entry_mut(slot);
        (entry.object, entry.newer, entry.older) = (object, None, older);
        if let Some(older) = older {
            self.entry_mut(older).newer = Some(slot);
        }
    }

    #[inline(never)]
    fn add_to_index(&mut self, slot: HoldSlot) {
        let hash = self.hasher.hash_one(&self.entry(slot).hold.identity[..]);
        self.entry_mut(slot).hash = hash;
        self.index.insert_unique(hash, slot, |slot| self.entries[slot.index()].hash);
    }

    #[inline(never)]
    fn remove_from_index(&mut self, slot: HoldSlot) {
        if let Ok(found) = self.index.find_entry(self.entry(slot).hash, |&other| other == slot) {
            found.remove();
        }
    }

    fn count_in(&mut self, task: u64) {
        if task != 0 {
            self.recount(task, 1);
        }
    }

    fn count_out(&mut self, task: u64) {
        if task != 0 {
            self.recount(task, -1);
        }
    }

    #[inline(never)]
    fn recount(&mut self, task: u64, change: isize) {
        self.in_tasks = self.in_tasks.wrapping_add_signed(change);
        let count = self.task_counts.entry(task).or_default();
        *count = count.wrapping_add_signed(change);
        if *count == 0 {
            self.task_counts.remove(&task);
        }
    }
}

#[cold]
fn move_to(hold: &mut Hold, namespace: &Rc<Namespace>) {
    hold.namespace = Rc::clone(namespace);
    hold.identity.clone_from(&namespace.prefix);
}

//! This thread's holds, each on two lists: its object's and its name's. Most holds end before the thread does anything
//! else with locks, so the latest is filed only then.

use super::names::Names;
use crate::backend::Grant;
use crate::sys::clock::Nanos;
use slab::Slab;
use std::iter::successors;
use std::ops::{Index, IndexMut};

/// The end of a list.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Hold {
    pub name: u32,
    pub object: u32,
    pub task: u64,
    pub grant: Grant,
    pub shared: bool,
    /// How many releases it takes.
    pub depth: u64,
    /// The coarse clock.
    pub since: Nanos,
    /// Zero until someone asks.
    pub fence: u64,
    pub loss_noted: bool,
    newer: u32,
    older: u32,
    sibling: u32,
}

/// One `SLock`.
pub struct Object {
    pub space: u32,
    newest: u32,
}

#[derive(Default)]
pub struct Holds {
    /// On no list, and its name isn't pinned. Only the hot paths see it; `file_latest` comes before all else.
    pub latest: Option<Hold>,
    all: Slab<Hold>,
    pub objects: Slab<Object>,
}

impl Hold {
    #[inline(always)]
    pub fn new(name: u32, object: u32, task: u64, grant: Grant, shared: bool, since: Nanos) -> Self {
        Self {
            name,
            object,
            task,
            grant,
            shared,
            depth: 1,
            since,
            fence: 0,
            loss_noted: false,
            newer: NONE,
            older: NONE,
            sibling: NONE,
        }
    }
}

fn link(id: u32) -> Option<u32> {
    (id != NONE).then_some(id)
}

impl Holds {
    #[inline]
    pub fn add_object(&mut self, space: u32) -> u32 {
        self.objects.insert(Object { space, newest: NONE }) as u32
    }

    #[inline(always)]
    pub fn file_latest(&mut self, names: &mut Names) {
        if self.latest.is_some() {
            self.file(names);
        }
    }

    #[inline(never)]
    fn file(&mut self, names: &mut Names) {
        let Some(hold) = self.latest.take() else { return };
        let id = self.all.vacant_key() as u32;
        let older = std::mem::replace(&mut self.objects[hold.object as usize].newest, id);
        let sibling = std::mem::replace(&mut names.pin(hold.name).holds, id);
        self.all.insert(Hold { older, sibling, ..hold });
        if older != NONE {
            self[older].newer = id;
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, names: &mut Names, id: u32) -> Hold {
        let hold = self.all.remove(id as usize);
        match hold.newer {
            NONE => self.objects[hold.object as usize].newest = hold.older,
            newer => self[newer].older = hold.older,
        }
        if hold.older != NONE {
            self[hold.older].newer = hold.newer;
        }
        let mut to_us = &mut names.unpin(hold.name).holds;
        while *to_us != id {
            let next = *to_us;
            to_us = &mut self.all[next as usize].sibling;
        }
        *to_us = hold.sibling;
        hold
    }

    #[inline(always)]
    pub fn newest(&self, object: u32) -> Option<u32> {
        link(self.objects[object as usize].newest)
    }

    #[inline(always)]
    pub fn older(&self, id: u32) -> Option<u32> {
        link(self[id].older)
    }

    #[inline]
    pub fn on(&self, names: &Names, name: u32) -> impl Iterator<Item = u32> {
        successors(link(names[name].holds), |&id| link(self[id].sibling))
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Drops all holds without ending them.
    pub fn forget(&mut self) {
        self.latest = None;
        self.all.clear();
        self.objects.iter_mut().for_each(|(_, object)| object.newest = NONE);
    }
}

impl Index<u32> for Holds {
    type Output = Hold;

    #[inline(always)]
    fn index(&self, id: u32) -> &Hold {
        &self.all[id as usize]
    }
}

impl IndexMut<u32> for Holds {
    #[inline(always)]
    fn index_mut(&mut self, id: u32) -> &mut Hold {
        &mut self.all[id as usize]
    }
}

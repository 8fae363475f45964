//! Each object's newest hold.

use super::ids::{HoldSlot, ObjectId};
use foldhash::HashMap;

/// One object stays out of the map, since mostly only one has holds.
#[derive(Default)]
pub struct Newest {
    first: Option<(ObjectId, HoldSlot)>,
    others: HashMap<ObjectId, HoldSlot>,
}

impl Newest {
    #[inline]
    pub fn get(&self, object: ObjectId) -> Option<HoldSlot> {
        match self.first {
            Some((first, slot)) if first == object => Some(slot),
            _ => self.others.get(&object).copied(),
        }
    }

    /// Returns the one before.
    #[inline]
    pub fn set(&mut self, object: ObjectId, slot: Option<HoldSlot>) -> Option<HoldSlot> {
        if self.first.map_or(self.others.is_empty(), |(first, _)| first == object) {
            return std::mem::replace(&mut self.first, slot.map(|slot| (object, slot))).map(|(_, before)| before);
        }
        self.set_other(object, slot)
    }

    #[inline(never)]
    fn set_other(&mut self, object: ObjectId, slot: Option<HoldSlot>) -> Option<HoldSlot> {
        match slot {
            Some(slot) => self.others.insert(object, slot),
            None => self.others.remove(&object),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.first.map(|(object, _)| object).into_iter().chain(self.others.keys().copied())
    }
}

//! The callbacks that an object was made with.

use crate::locker::ObjectId;
use ext_php_rs::types::Zval;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

thread_local! {
    /// The objects that have an `onLost`.
    static WATCHERS: RefCell<BTreeMap<ObjectId, Weak<Callbacks>>> = const { RefCell::new(BTreeMap::new()) };
}

pub struct Callbacks {
    /// `$sleep` and `$onLost`, each a closure or null. The cycle collector wants them side by side.
    pub values: [Zval; 2],
    object: ObjectId,
}

impl Callbacks {
    pub fn new(object: ObjectId, sleep: Option<Zval>, on_lost: Option<Zval>) -> Rc<Self> {
        let watches = on_lost.is_some();
        let callbacks = Rc::new(Self { values: [sleep, on_lost].map(Option::unwrap_or_default), object });
        if watches {
            WATCHERS.with_borrow_mut(|watchers| watchers.insert(object, Rc::downgrade(&callbacks)));
        }
        callbacks
    }

    /// The `onLost` of an object that still exists.
    pub fn on_lost(object: ObjectId) -> Option<Zval> {
        let callbacks = WATCHERS.with_borrow(|watchers| watchers.get(&object)?.upgrade())?;
        Some(callbacks.values[1].shallow_clone())
    }

    pub fn sleep(&self) -> Option<&Zval> {
        Some(&self.values[0]).filter(|sleep| sleep.is_object())
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        let _ = WATCHERS.try_with(|watchers| watchers.borrow_mut().remove(&self.object));
    }
}

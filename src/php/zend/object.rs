//! The memory of an `SLock` object, and how it ends.

use super::class::Class;
use super::ffi;
use super::frame::Frame;
use crate::php::instance::Instance;
use ext_php_rs::types::{ZendObject, Zval};
use ext_php_rs::zend::ClassEntry;
use std::ffi::c_int;
use std::mem::{MaybeUninit, offset_of};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub static SLOCK: Class = Class::unregistered();
static mut HANDLERS: MaybeUninit<ffi::zend_object_handlers> = MaybeUninit::uninit();

/// The engine's part comes last, because a subclass's properties follow it.
#[repr(C)]
struct Object {
    instance: Instance,
    engine: ZendObject,
}

/// Makes objects of the class, and of its subclasses, carry an `Instance`. They can't be cloned or serialized.
pub fn install() {
    // SAFETY: this runs at start-up on one thread, just after the class was registered.
    unsafe {
        let handlers = ffi::zend_object_handlers {
            offset: offset_of!(Object, engine) as _,
            free_obj: Some(free),
            dtor_obj: Some(destruct),
            clone_obj: None,
            get_gc: Some(references),
            ..ffi::std_object_handlers
        };
        (&raw mut HANDLERS).write(MaybeUninit::new(handlers));
        (*SLOCK.raw()).__bindgen_anon_2.create_object = Some(create);
        (*SLOCK.raw()).ce_flags |= ffi::ZEND_ACC_NOT_SERIALIZABLE;
    }
}

#[inline(always)]
fn instance_in(object: *const ZendObject) -> *mut Instance {
    object.wrapping_byte_sub(offset_of!(Object, engine)).cast_mut().cast()
}

/// The object on which one of the class's methods was called.
#[inline(always)]
pub fn instance<'a>(frame: &'a Frame) -> &'a Instance {
    let this = frame
        .this()
        .filter(|this| this.handlers == (&raw const HANDLERS).cast())
        .expect("the method is called on an SLock");
    // SAFETY: only `create` gives an object these handlers, and the frame keeps it alive.
    unsafe { &*instance_in(this) }
}

unsafe extern "C" fn create(class: *mut ClassEntry) -> *mut ZendObject {
    // SAFETY: the allocation has room for an `Object` and the class's properties, and all of it is set here.
    unsafe {
        let object = ffi::ext_php_rs_zend_object_alloc(size_of::<Object>(), class).cast::<Object>();
        let engine = &raw mut (*object).engine;
        (&raw mut (*object).instance).write(Instance::default());
        ffi::zend_object_std_init(engine, class);
        if (*class).default_properties_count != 0 {
            ffi::object_properties_init(engine, class);
        }
        (*engine).handlers = (&raw const HANDLERS).cast();
        engine
    }
}

/// Spares the call to `__destruct` unless a subclass has its own.
unsafe extern "C" fn destruct(object: *mut ZendObject) {
    // SAFETY: the engine passes a live object of ours, whose class has or inherits a destructor.
    unsafe {
        if (*(*(*object).ce).destructor).common.scope == SLOCK.raw() {
            let _ = catch_unwind(AssertUnwindSafe(|| (*instance_in(object)).destruct()));
            super::engine::resume_bailout();
        } else {
            ffi::zend_objects_destroy_object(object);
        }
    }
}

/// Runs for every object, even after a fatal error.
unsafe extern "C" fn free(object: *mut ZendObject) {
    // SAFETY: the engine calls this once, for an object of ours that nothing uses any more.
    unsafe {
        let _ = catch_unwind(AssertUnwindSafe(|| (*instance_in(object)).destruct()));
        // Weak references go first: dropping the `$sleep` callback can run destructors.
        ffi::zend_object_std_dtor(object);
        instance_in(object).drop_in_place();
    }
}

/// Shows the `$sleep` callback to the cycle collector.
unsafe extern "C" fn references(
    object: *mut ZendObject,
    table: *mut *mut Zval,
    count: *mut c_int,
) -> *mut ffi::HashTable {
    // SAFETY: the engine passes a live object of ours, and places for the answer.
    unsafe {
        let sleep = (*instance_in(object)).sleep();
        *table = sleep.map_or(std::ptr::null_mut(), |sleep| (&raw const *sleep).cast_mut());
        *count = sleep.is_some().into();
        ffi::zend_std_get_properties(object)
    }
}

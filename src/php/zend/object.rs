//! Objects that carry a Rust value: their memory, and how they end.

use super::class::{Class, MethodDef};
use super::frame::Frame;
use super::{engine, ffi, state};
use ext_php_rs::alloc::emalloc;
use ext_php_rs::types::{ZendObject, Zval};
use ext_php_rs::zend::ClassEntry;
use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, offset_of};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What each object of a class, and of its subclasses, carries.
pub trait Payload: Default + 'static {
    fn class() -> &'static ObjectClass<Self>;

    /// Runs in place of the class's own `__destruct`, and again when the object is freed, even after a fatal error.
    fn destruct(&self);
    /// Must call `destructor`, which a fatal error may leave by `longjmp`.
    fn destruct_subclass(&self, destructor: impl FnOnce());
    /// The PHP values in it, for the cycle collector.
    fn references(&self) -> &[Zval];
}

/// Its objects can't be cloned or serialized.
pub struct ObjectClass<T> {
    pub class: Class,
    handlers: UnsafeCell<MaybeUninit<ffi::zend_object_handlers>>,
    payload: PhantomData<fn() -> T>,
}

// SAFETY: the handlers are written at start-up, when there is one thread, and only read after that.
unsafe impl<T> Sync for ObjectClass<T> {}

/// The engine's part comes last, because a subclass's properties follow it.
#[repr(C)]
struct Object<T> {
    payload: T,
    engine: ZendObject,
}

impl<T: Payload> ObjectClass<T> {
    pub const fn unregistered() -> Self {
        Self { class: Class::unregistered(), handlers: UnsafeCell::new(MaybeUninit::uninit()), payload: PhantomData }
    }

    pub fn register(&self, name: &str, methods: &[MethodDef]) {
        self.class.register(name, None, methods);
        // SAFETY: this runs at start-up on one thread, just after the class was registered.
        unsafe {
            (*self.handlers.get()).write(ffi::zend_object_handlers {
                offset: offset_of!(Object<T>, engine) as _,
                free_obj: Some(free::<T>),
                dtor_obj: Some(destruct::<T>),
                clone_obj: None,
                get_gc: Some(references::<T>),
                ..ffi::std_object_handlers
            });
            (*self.class.raw()).__bindgen_anon_2.create_object = Some(create::<T>);
            (*self.class.raw()).ce_flags |= ffi::ZEND_ACC_NOT_SERIALIZABLE;
        }
    }

    #[inline]
    fn handlers(&self) -> *const ffi::zend_object_handlers {
        self.handlers.get().cast()
    }

    /// That of the object on which one of the class's methods was called.
    #[inline]
    pub fn payload<'a>(&self, frame: &'a Frame) -> &'a T {
        let this = frame.this().filter(|this| this.handlers == self.handlers()).expect("the object is of this class");
        // SAFETY: only `create` gives an object these handlers, and the frame keeps it alive.
        unsafe { &*payload_of(this) }
    }
}

#[inline]
fn payload_of<T>(object: *const ZendObject) -> *mut T {
    object.wrapping_byte_sub(offset_of!(Object<T>, engine)).cast_mut().cast()
}

#[unsafe(link_section = ".text.slock_hot")]
unsafe extern "C" fn create<T: Payload>(class: *mut ClassEntry) -> *mut ZendObject {
    // SAFETY: the allocation has room for an `Object` and the class's properties, and all of it is set here.
    unsafe {
        // This is `zend_object_alloc`. The engine's part ends with one slot, and magic methods need one for guards.
        let slots =
            (*class).default_properties_count as usize + usize::from((*class).ce_flags & ffi::ZEND_ACC_USE_GUARDS != 0);
        let size = size_of::<Object<T>>() + slots * size_of::<Zval>() - size_of::<Zval>();
        let object = emalloc(Layout::from_size_align_unchecked(size, align_of::<Object<T>>())).cast::<Object<T>>();
        let engine = &raw mut (*object).engine;
        (&raw mut (*object).payload).write(T::default());
        ffi::zend_object_std_init(engine, class);
        if (*class).default_properties_count != 0 {
            ffi::object_properties_init(engine, class);
        }
        (*engine).handlers = T::class().handlers();
        engine
    }
}

/// Spares the call to `__destruct` unless a subclass has its own.
#[unsafe(link_section = ".text.slock_hot")]
unsafe extern "C" fn destruct<T: Payload>(object: *mut ZendObject) {
    // SAFETY: the engine passes a live object of ours, whose class has or inherits a destructor.
    unsafe {
        let payload = &*payload_of::<T>(object);
        if (*(*(*object).ce).destructor).common.scope == T::class().class.raw() {
            // Only the cycle collector destroys an object that is still referred to while code runs. Its owner's
            // destructor may be yet to come, so the work is left to `free`.
            if (*object).gc.refcount > 1 && state::running_code() {
                return;
            }
            let _ = catch_unwind(AssertUnwindSafe(|| payload.destruct()));
            engine::resume_bailout();
        } else {
            payload.destruct_subclass(|| ffi::zend_objects_destroy_object(object));
        }
    }
}

#[unsafe(link_section = ".text.slock_hot")]
unsafe extern "C" fn free<T: Payload>(object: *mut ZendObject) {
    // SAFETY: the engine calls this once, for an object of ours that nothing uses any more.
    unsafe {
        let payload = payload_of::<T>(object);
        let _ = catch_unwind(AssertUnwindSafe(|| (*payload).destruct()));
        // Weak references go first: dropping the payload's PHP value can run destructors.
        ffi::zend_object_std_dtor(object);
        let _ = catch_unwind(AssertUnwindSafe(|| payload.drop_in_place()));
    }
}

unsafe extern "C" fn references<T: Payload>(
    object: *mut ZendObject,
    table: *mut *mut Zval,
    count: *mut c_int,
) -> *mut ffi::HashTable {
    // SAFETY: the engine passes a live object of ours, and places for the answer.
    unsafe {
        let references = (*payload_of::<T>(object)).references();
        (*table, *count) = (references.as_ptr().cast_mut(), references.len() as c_int);
        ffi::zend_std_get_properties(object)
    }
}

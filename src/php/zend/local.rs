//! A value on the heap for each PHP thread.

/// Declares a module whose `get`, `set` and `free` reach one boxed value for each PHP thread.
macro_rules! php_local {
    (mod $name:ident: $type:ty) => {
        #[allow(unsafe_code)]
        pub(super) mod $name {
            use std::cell::Cell;
            use std::ptr::NonNull;

            type Pointer = Cell<Option<NonNull<$type>>>;

            #[cfg(php_zts)]
            #[inline]
            fn with_slot<T>(act: impl FnOnce(&Pointer) -> T) -> T {
                thread_local! {
                    static SLOT: Pointer = const { Cell::new(None) };
                }
                SLOT.with(act)
            }

            /// Without ZTS there is one such thread, and a static spares a call into the dynamic loader.
            #[cfg(not(php_zts))]
            #[inline]
            fn with_slot<T>(act: impl FnOnce(&Pointer) -> T) -> T {
                struct OneThread(Pointer);
                // SAFETY: only the engine's calls lead here, and it makes one at a time.
                unsafe impl Sync for OneThread {}
                static SLOT: OneThread = OneThread(Cell::new(None));
                act(&SLOT.0)
            }

            #[inline]
            pub fn get() -> Option<&'static $type> {
                // SAFETY: the pointer is from `set`, and the caller of `free` vouches that no reference is in use.
                with_slot(Cell::get).map(|value| unsafe { value.as_ref() })
            }

            pub fn set(value: Box<$type>) -> &'static $type {
                let value = NonNull::from(Box::leak(value));
                with_slot(|slot| slot.set(Some(value)));
                // SAFETY: as in `get`.
                unsafe { value.as_ref() }
            }

            /// # Safety
            /// No reference that `get` or `set` has returned on this thread may be used again.
            pub unsafe fn free() {
                // SAFETY: the pointer is from a box, and has left the slot.
                drop(with_slot(Cell::take).map(|value| unsafe { Box::from_raw(value.as_ptr()) }));
            }
        }
    };
}
pub(crate) use php_local;

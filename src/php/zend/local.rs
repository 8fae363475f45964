//! A pointer for each PHP thread.

/// Declares a module whose `get` and `set` reach one `Option<&'static T>` for each PHP thread.
macro_rules! php_local {
    (mod $name:ident: $type:ty) => {
        #[cfg(php_zts)]
        mod $name {
            thread_local! {
                static VALUE: std::cell::Cell<Option<&'static $type>> = const { std::cell::Cell::new(None) };
            }

            #[inline]
            pub fn get() -> Option<&'static $type> {
                VALUE.get()
            }

            pub fn set(value: &'static $type) {
                VALUE.set(Some(value));
            }
        }

        /// Without ZTS there is one such thread, and a static spares a call into the dynamic loader.
        #[cfg(not(php_zts))]
        #[allow(unsafe_code)]
        mod $name {
            static mut VALUE: Option<&'static $type> = None;

            #[inline]
            pub fn get() -> Option<&'static $type> {
                // SAFETY: only the engine's calls lead here, and it makes one at a time.
                unsafe { VALUE }
            }

            pub fn set(value: &'static $type) {
                // SAFETY: as above.
                unsafe { VALUE = Some(value) };
            }
        }
    };
}
pub(crate) use php_local;

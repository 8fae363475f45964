//! Joins the declaration of a method, from `class`, to its handler, from `frame`.

/// Declares one method as `[static|protected|hot] c"name" => body(c"parameter": TYPE [= c"default"], …) -> TYPE`.
/// `hot` puts its code beside that of the object's handlers: a request finds the caches cold, and pays for each page.
/// A function `throw` must be in scope, to turn the body's errors into exceptions.
macro_rules! method {
    (static $($rest:tt)+) => {
        $crate::php::zend::class::MethodDef {
            flags: ext_php_rs::ffi::ZEND_ACC_PUBLIC | ext_php_rs::ffi::ZEND_ACC_STATIC,
            ..$crate::php::zend::method::method!($($rest)+)
        }
    };
    (protected $($rest:tt)+) => {
        $crate::php::zend::class::MethodDef {
            flags: ext_php_rs::ffi::ZEND_ACC_PROTECTED,
            ..$crate::php::zend::method::method!($($rest)+)
        }
    };
    (hot $($rest:tt)+) => {
        $crate::php::zend::method::method!(#[unsafe(link_section = ".text.slock_hot")] $($rest)+)
    };
    ($(#[$attribute:meta])? $name:literal => $body:ident($($parameter:literal: [$mask:expr] $(= $default:literal)?),*) -> $returns:expr) => {{
        use $crate::php::zend::class::*;
        const PARAMETERS: &[ArgInfo] = &[$(parameter($parameter, $mask, [$($default,)? c""][0])),*];
        const SIGNATURE: &[ArgInfo] =
            &[returning($returns, required(PARAMETERS)), $(parameter($parameter, $mask, [$($default,)? c""][0])),*];
        #[allow(unsafe_code)]
        $(#[$attribute])?
        unsafe extern "C" fn handler(data: *mut ext_php_rs::zend::ExecuteData, result: *mut ext_php_rs::types::Zval) {
            const TAKES: std::ops::RangeInclusive<usize> = required(PARAMETERS)..=PARAMETERS.len();
            // SAFETY: only the engine has this function's address.
            unsafe { $crate::php::zend::frame::handle(data, result, TAKES, $body, throw) }
        }
        MethodDef { name: $name, handler, signature: SIGNATURE, flags: ext_php_rs::ffi::ZEND_ACC_PUBLIC }
    }};
}
pub(crate) use method;

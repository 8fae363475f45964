//! Reading and setting zvals without a call.

use super::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};

#[inline]
pub(super) fn type_of(value: &Zval) -> u32 {
    // SAFETY: every zval has its type in the low byte.
    unsafe { value.u1.type_info & 0xff }
}

/// A string or an integer.
pub enum Scalar<'a> {
    Bytes(&'a [u8]),
    Int(i64),
}

#[inline]
pub fn scalar(value: &Zval) -> Option<Scalar<'_>> {
    // SAFETY: the type says which member is set, and a string's bytes follow its header.
    unsafe {
        match type_of(value) {
            ffi::IS_STRING => Some(Scalar::Bytes(std::slice::from_raw_parts(
                (&raw const (*value.value.str_).val).cast(),
                (*value.value.str_).len,
            ))),
            ffi::IS_LONG => Some(Scalar::Int(value.value.lval)),
            _ => None,
        }
    }
}

/// `result` must hold nothing that needs freeing.
#[inline]
pub fn return_copy(result: &mut Zval, value: &Zval) {
    // SAFETY: this is `ZVAL_COPY`: a value with type flags is counted.
    unsafe {
        (result.value, result.u1) = (value.value, value.u1);
        if value.u1.type_info >> ffi::Z_TYPE_FLAGS_SHIFT != 0 {
            (*value.value.counted).gc.refcount += 1;
        }
    }
}

/// `result` must hold nothing that needs freeing.
#[inline]
pub fn return_bool(result: &mut Zval, value: bool) {
    result.u1.type_info = if value { ffi::IS_TRUE } else { ffi::IS_FALSE };
}

/// An array's values, with references followed.
pub fn elements(array: &ZendHashTable) -> impl Iterator<Item = &Zval> {
    slots(array).map(Zval::dereference)
}

#[inline]
pub fn slots(array: &ZendHashTable) -> impl Iterator<Item = &Zval> {
    #[cfg(php82)]
    const PACKED: u32 = 1 << 2;
    // SAFETY: this is `ZEND_HASH_FOREACH_VAL`: the first `nNumUsed` slots each start with a zval, and since PHP 8.2 a
    // packed array's slots are bare zvals.
    unsafe {
        #[cfg(php82)]
        let (first, bare) = (array.__bindgen_anon_1.arData.cast::<Zval>(), array.u.flags & PACKED != 0);
        #[cfg(not(php82))]
        let (first, bare) = (array.arData.cast::<Zval>(), false);
        let step = if bare { size_of::<Zval>() } else { size_of::<ffi::Bucket>() };
        let slots = (0..array.nNumUsed as usize).map(move |at| &*first.byte_add(at * step));
        slots.filter(|value| type_of(value) != ffi::IS_UNDEF)
    }
}

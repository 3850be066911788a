//! The conventions of the C ABI: statuses and texts.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::ptr;

use freshet_sys as sys;

use crate::{Error, ErrorCode, Result};

/// Calls a function of the engine that takes `error`, and gives any status that is not a failure.
///
/// # Safety
/// `function` stores nothing but an error of the engine's through its argument.
#[inline]
pub(crate) unsafe fn call(
    function: impl FnOnce(*mut *mut sys::freshet_error) -> sys::freshet_status,
) -> Result<sys::freshet_status> {
    let mut error = ptr::null_mut();
    match function(&mut error) {
        status @ (sys::FRESHET_OK | sys::FRESHET_ROW | sys::FRESHET_DONE) => Ok(status),
        // SAFETY: the caller's promise.
        status => Err(unsafe { Error::take(status, error) }),
    }
}

/// # Safety
/// `text` is terminated, or null for an empty text.
pub(crate) unsafe fn copy_text(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

pub(crate) fn c_name(name: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(name).map_err(|_| Error::new(ErrorCode::Misuse, "a name or a path holds a zero byte"))
}

pub(crate) fn c_path(path: &Path) -> Result<CString> {
    c_name(path.as_os_str().as_encoded_bytes())
}

pub(crate) fn name_or_null(name: Option<&CStr>) -> *const c_char {
    name.map_or(ptr::null(), CStr::as_ptr)
}

pub(crate) fn bytes_or_null<T>(bytes: Option<&[u8]>) -> (*const T, usize) {
    bytes.map_or((ptr::null(), 0), |bytes| (bytes.as_ptr().cast(), bytes.len()))
}

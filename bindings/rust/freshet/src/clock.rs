//! A closure as the engine's clock.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use freshet_sys as sys;

use crate::Timestamp;

type Reading = Box<dyn Fn() -> Timestamp + Send + Sync>;

/// The box gives the closure a thin pointer.
#[derive(Clone)]
pub(crate) struct Clock(Arc<Reading>);

impl Clock {
    pub(crate) fn new(now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Arc::new(Box::new(now)))
    }

    /// Gives the reference that the options stand for. Forget it once a database has opened with them.
    pub(crate) fn lend_to(&self, options: &mut sys::freshet_options) -> Self {
        options.context = Arc::as_ptr(&self.0).cast_mut().cast();
        options.clock = Some(read);
        options.dispose = Some(dispose);
        self.clone()
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Clock").finish_non_exhaustive()
    }
}

unsafe extern "C" fn read(context: *mut c_void) -> i64 {
    // SAFETY: the context is a live `Reading`.
    let now = unsafe { &*context.cast::<Reading>() };
    now().0
}

unsafe extern "C" fn dispose(context: *mut c_void) {
    // SAFETY: this is the reference that was forgotten, and the engine has done with it.
    drop(unsafe { Arc::from_raw(context.cast_const().cast::<Reading>()) });
}

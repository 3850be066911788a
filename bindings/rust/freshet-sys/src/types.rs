use core::ffi::{c_char, c_int, c_uint, c_void};
use core::marker::{PhantomData, PhantomPinned};

// Integers, not Rust enums, as a newer library may give values that are not listed here.
pub type freshet_status = c_uint;
pub type freshet_type = c_uint;
pub type freshet_event = c_uint;

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name {
            _data: [u8; 0],
            _marker: PhantomData<(*mut u8, PhantomPinned)>,
        }
    )*};
}

opaque!(
    freshet_error,
    freshet_db,
    freshet_connection,
    freshet_statement,
    freshet_result,
    freshet_subscription,
    freshet_appender,
    freshet_topology,
    freshet_task
);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_file_system {
    pub size: u32,
    pub context: *mut c_void,
    pub lock: Option<unsafe extern "C" fn(context: *mut c_void) -> c_int>,
    pub unlock: Option<unsafe extern "C" fn(context: *mut c_void)>,
    pub open: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            name: *const c_char,
            replace: c_int,
            file: *mut *mut c_void,
        ) -> c_int,
    >,
    pub close: Option<unsafe extern "C" fn(context: *mut c_void, file: *mut c_void)>,
    pub read: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            file: *mut c_void,
            offset: u64,
            buffer: *mut c_void,
            length: usize,
            count: *mut usize,
        ) -> c_int,
    >,
    pub write: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            file: *mut c_void,
            offset: u64,
            bytes: *const c_void,
            length: usize,
        ) -> c_int,
    >,
    pub truncate: Option<unsafe extern "C" fn(context: *mut c_void, file: *mut c_void, size: u64) -> c_int>,
    pub sync: Option<unsafe extern "C" fn(context: *mut c_void, file: *mut c_void) -> c_int>,
    pub file_size:
        Option<unsafe extern "C" fn(context: *mut c_void, file: *mut c_void, size: *mut u64) -> c_int>,
    pub rename:
        Option<unsafe extern "C" fn(context: *mut c_void, from: *const c_char, to: *const c_char) -> c_int>,
    pub remove: Option<unsafe extern "C" fn(context: *mut c_void, name: *const c_char) -> c_int>,
    pub list: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            visit: Option<unsafe extern "C" fn(state: *mut c_void, name: *const c_char)>,
            state: *mut c_void,
        ) -> c_int,
    >,
    pub sync_directory: Option<unsafe extern "C" fn(context: *mut c_void) -> c_int>,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_executor {
    pub size: u32,
    pub context: *mut c_void,
    pub run: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            count: usize,
            task: Option<unsafe extern "C" fn(state: *mut c_void, index: usize)>,
            state: *mut c_void,
        ),
    >,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_options {
    pub size: u32,
    pub flags: u32,
    pub path: *const c_char,
    pub memory_limit: u64,
    pub now: i64,
    pub context: *mut c_void,
    pub clock: Option<unsafe extern "C" fn(context: *mut c_void) -> i64>,
    pub allocate: Option<unsafe extern "C" fn(context: *mut c_void, bytes: usize) -> *mut c_void>,
    pub release: Option<unsafe extern "C" fn(context: *mut c_void, block: *mut c_void, bytes: usize)>,
    pub zone: Option<
        unsafe extern "C" fn(context: *mut c_void, name: *const c_char, bytes: *mut usize) -> *const c_void,
    >,
    pub file_system: *const freshet_file_system,
    pub sync: u32,
    pub sync_interval_ms: u32,
    pub checkpoint_bytes: u64,
    pub dispose: Option<unsafe extern "C" fn(context: *mut c_void)>,
    pub threads: u64,
    pub executor: *const freshet_executor,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_principal {
    pub size: u32,
    pub flags: u32,
    pub name: *const c_char,
    pub groups: *const *const c_char,
    pub group_count: usize,
}

pub type freshet_row_reader = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        texts: *mut *const c_char,
        lengths: *mut usize,
        count: usize,
    ) -> c_int,
>;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_subscribe_options {
    pub size: u32,
    pub flags: u32,
    pub from_commit: u64,
    pub queue_bytes: u64,
    pub history_bytes: u64,
    pub context: *mut c_void,
    pub wake: Option<unsafe extern "C" fn(context: *mut c_void)>,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_record {
    pub key: *const c_void,
    pub key_length: usize,
    pub value: *const c_void,
    pub value_length: usize,
    pub timestamp: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_topic {
    pub name: *const c_char,
    pub flags: u32,
    pub partitions: u32,
    pub replicas: u32,
    pub retention_ms: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_task_record {
    pub record: freshet_record,
    pub offset: i64,
    pub topic: u32,
    pub partition: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_log_event {
    pub text: *const c_char,
    pub length: usize,
    pub source: *const c_char,
    pub time: i64,
    pub fields: *const c_char,
    pub fields_length: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct freshet_import_options {
    pub size: u32,
    pub flags: u32,
    pub name: *const c_char,
    pub format: *const c_char,
    pub context: *mut c_void,
    pub read:
        Option<unsafe extern "C" fn(context: *mut c_void, buffer: *mut c_char, capacity: usize) -> isize>,
    pub options: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ArrowSchema {
    pub format: *const c_char,
    pub name: *const c_char,
    pub metadata: *const c_char,
    pub flags: i64,
    pub n_children: i64,
    pub children: *mut *mut ArrowSchema,
    pub dictionary: *mut ArrowSchema,
    pub release: Option<unsafe extern "C" fn(schema: *mut ArrowSchema)>,
    pub private_data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ArrowArray {
    pub length: i64,
    pub null_count: i64,
    pub offset: i64,
    pub n_buffers: i64,
    pub n_children: i64,
    pub buffers: *mut *const c_void,
    pub children: *mut *mut ArrowArray,
    pub dictionary: *mut ArrowArray,
    pub release: Option<unsafe extern "C" fn(array: *mut ArrowArray)>,
    pub private_data: *mut c_void,
}

use crate::{freshet_event, freshet_status, freshet_type};

pub const FRESHET_TERMINATED: usize = usize::MAX;
pub const FRESHET_NEVER: i64 = i64::MAX;
pub const FRESHET_NO_TIMESTAMP: i64 = i64::MIN;

pub const FRESHET_OK: freshet_status = 0;
pub const FRESHET_SYNTAX: freshet_status = 1;
pub const FRESHET_INVALID: freshet_status = 2;
pub const FRESHET_NOT_FOUND: freshet_status = 3;
pub const FRESHET_EXISTS: freshet_status = 4;
pub const FRESHET_DATA: freshet_status = 5;
pub const FRESHET_OVERFLOW: freshet_status = 6;
pub const FRESHET_CONSTRAINT: freshet_status = 7;
pub const FRESHET_UNSUPPORTED: freshet_status = 8;
pub const FRESHET_MEMORY: freshet_status = 9;
pub const FRESHET_IO: freshet_status = 10;
pub const FRESHET_INTERRUPTED: freshet_status = 11;
pub const FRESHET_MISUSE: freshet_status = 12;
pub const FRESHET_CORRUPT: freshet_status = 13;
pub const FRESHET_BUSY: freshet_status = 14;
pub const FRESHET_DENIED: freshet_status = 15;
pub const FRESHET_ROW: freshet_status = 100;
pub const FRESHET_DONE: freshet_status = 101;
pub const FRESHET_AGAIN: freshet_status = 102;

pub const FRESHET_MOST_THREADS: u64 = 256;

pub const FRESHET_OPEN_ALLOW_FILES: u32 = 1;
pub const FRESHET_OPEN_MANUAL_CLOCK: u32 = 2;
pub const FRESHET_OPEN_BACKGROUND_TICK: u32 = 4;
pub const FRESHET_OPEN_EXISTING: u32 = 8;

pub const FRESHET_SYNC_FULL: u32 = 0;
pub const FRESHET_SYNC_INTERVAL: u32 = 1;
pub const FRESHET_SYNC_OFF: u32 = 2;
pub const FRESHET_SYNC_SHARED: u32 = 3;

pub const FRESHET_TYPE_NULL: freshet_type = 0;
pub const FRESHET_TYPE_BOOLEAN: freshet_type = 1;
pub const FRESHET_TYPE_INT8: freshet_type = 2;
pub const FRESHET_TYPE_INT16: freshet_type = 3;
pub const FRESHET_TYPE_INT32: freshet_type = 4;
pub const FRESHET_TYPE_INT64: freshet_type = 5;
pub const FRESHET_TYPE_FLOAT: freshet_type = 6;
pub const FRESHET_TYPE_DOUBLE: freshet_type = 7;
pub const FRESHET_TYPE_TEXT: freshet_type = 8;
pub const FRESHET_TYPE_SYMBOL: freshet_type = 9;
pub const FRESHET_TYPE_DATE: freshet_type = 10;
pub const FRESHET_TYPE_TIMESTAMP: freshet_type = 11;
pub const FRESHET_TYPE_INTERVAL: freshet_type = 12;
pub const FRESHET_TYPE_DECIMAL: freshet_type = 13;
pub const FRESHET_TYPE_TIMESTAMP_NS: freshet_type = 14;
pub const FRESHET_TYPE_UUID: freshet_type = 15;
pub const FRESHET_TYPE_BLOB: freshet_type = 16;
pub const FRESHET_TYPE_JSON: freshet_type = 17;
pub const FRESHET_TYPE_LIST: freshet_type = 18;
pub const FRESHET_TYPE_STRUCT: freshet_type = 19;
pub const FRESHET_TYPE_STATE: freshet_type = 20;
pub const FRESHET_TYPE_UINT64: freshet_type = 21;
pub const FRESHET_TYPE_DYNAMIC: freshet_type = 22;

pub const FRESHET_EVENT_NONE: freshet_event = 0;
pub const FRESHET_EVENT_SNAPSHOT: freshet_event = 1;
pub const FRESHET_EVENT_CHANGE: freshet_event = 2;
pub const FRESHET_EVENT_EXPIRY: freshet_event = 3;
pub const FRESHET_EVENT_RESET: freshet_event = 4;
pub const FRESHET_EVENT_STATUS: freshet_event = 5;
pub const FRESHET_EVENT_END: freshet_event = 6;

pub const FRESHET_PRINCIPAL_EXTERNAL: u32 = 1;
pub const FRESHET_VERIFIER_SIZE: usize = 160;

pub const FRESHET_TOPIC_READ: u32 = 1;
pub const FRESHET_TOPIC_WRITTEN: u32 = 2;
pub const FRESHET_TOPIC_COMPACTED: u32 = 4;
pub const FRESHET_TOPIC_OWN: u32 = 8;
pub const FRESHET_STEP_AT_END: u32 = 1;
pub const FRESHET_SHOW_ROWS: u32 = 1;

pub const FRESHET_IMPORT_CREATE: u32 = 1;
pub const FRESHET_IMPORT_SKIP_ERRORS: u32 = 2;

pub const ARROW_FLAG_DICTIONARY_ORDERED: i64 = 1;
pub const ARROW_FLAG_NULLABLE: i64 = 2;
pub const ARROW_FLAG_MAP_KEYS_SORTED: i64 = 4;

use std::marker::PhantomData;
use std::ptr;

use freshet_sys as sys;

use crate::ffi::{c_name, call};
use crate::{Connection, Params, Result, Value};

/// Gathers rows for one table, and commits them when flushed. **Dropping it discards unflushed rows.**
///
/// ```
/// let connection = freshet::Database::open_in_memory()?.connect()?;
/// connection.execute_batch("CREATE TABLE t (name TEXT, x BIGINT)")?;
/// let mut appender = connection.appender("t")?;
/// for x in 1..=100 {
///     appender.append_row(("a", x))?;
/// }
/// appender.flush()?;
/// assert_eq!(connection.query_row("SELECT sum(x) FROM t", (), |row| row.get::<i64>(0))?, 5050);
/// # Ok::<(), freshet::Error>(())
/// ```
///
/// It cannot outlive its connection:
///
/// ```compile_fail,E0515
/// fn escape(connection: freshet::Connection) -> freshet::Result<freshet::Appender<'static>> {
///     connection.appender("t")
/// }
/// ```
#[derive(Debug)]
pub struct Appender<'connection> {
    pub(crate) raw: *mut sys::freshet_appender,
    connection: PhantomData<&'connection Connection>,
}

impl Connection {
    /// Opens an appender for a table or a stream.
    pub fn appender(&self, table: &str) -> Result<Appender<'_>> {
        let (table, mut raw) = (c_name(table)?, ptr::null_mut());
        // SAFETY: the connection is open, and the name is terminated.
        unsafe { call(|error| sys::freshet_appender_open(self.raw, table.as_ptr(), &mut raw, error)) }?;
        Ok(Appender { raw, connection: PhantomData })
    }
}

impl Appender<'_> {
    /// Adds a row, with a value for each column; that of a stream may be followed by its ROWTIME. A bad row
    /// is dropped, and the rows before it stay.
    #[inline]
    pub fn append_row(&mut self, row: impl Params) -> Result<()> {
        row.for_each(
            #[inline(always)]
            |value| self.append(&value),
        );
        // SAFETY: the appender is open.
        unsafe { call(|error| sys::freshet_appender_end_row(self.raw, error)) }.map(drop)
    }

    /// Commits the rows as one statement. If that fails, the appender still has them.
    pub fn flush(&mut self) -> Result<()> {
        // SAFETY: the appender is open.
        unsafe { call(|error| sys::freshet_appender_flush(self.raw, error)) }.map(drop)
    }

    /// Drops the rows that have not been flushed, as after a flush that would only fail again.
    pub fn discard(&mut self) {
        // SAFETY: the appender is open.
        unsafe { sys::freshet_appender_discard(self.raw) }
    }

    // Inlined, the match folds away for each member of a tuple.
    #[inline(always)]
    fn append(&mut self, value: &Value<'_>) {
        let raw = self.raw;
        // SAFETY: the appender is open, and copies the bytes.
        unsafe {
            match value {
                Value::Null => sys::freshet_append_null(raw),
                Value::Default => sys::freshet_append_default(raw),
                Value::Boolean(value) => sys::freshet_append_boolean(raw, (*value).into()),
                Value::Integer(value) => sys::freshet_append_int64(raw, *value),
                Value::Unsigned(value) => sys::freshet_append_uint64(raw, *value),
                Value::Double(value) => sys::freshet_append_double(raw, *value),
                Value::Text(text) | Value::Decimal(text) => {
                    sys::freshet_append_text(raw, text.as_ptr().cast(), text.len());
                }
                Value::Blob(bytes) => sys::freshet_append_blob(raw, bytes.as_ptr().cast(), bytes.len()),
                Value::Date(date) => sys::freshet_append_date(raw, date.0),
                Value::Timestamp(time) => sys::freshet_append_timestamp(raw, time.0),
                Value::TimestampNs(time) => sys::freshet_append_timestamp_ns(raw, time.0),
                Value::Interval(span) => {
                    sys::freshet_append_interval(raw, span.months, span.days, span.micros)
                }
            }
        }
    }
}

impl Drop for Appender<'_> {
    fn drop(&mut self) {
        // SAFETY: this owns the handle.
        unsafe { sys::freshet_appender_close(self.raw) }
    }
}

use std::marker::PhantomData;
use std::ptr;

use freshet_sys as sys;

use crate::ffi::{call, copy_text};
use crate::{Connection, Error, ErrorCode, Params, Result, Row, Rows, Value};

/// A parsed statement. Names are looked up each time that it runs.
///
/// It cannot outlive its connection:
///
/// ```compile_fail,E0505
/// fn close_early(connection: freshet::Connection) {
///     let statement = connection.prepare("SELECT 1");
///     drop(connection);
///     drop(statement);
/// }
/// ```
///
/// Nor can it leave the connection's thread:
///
/// ```compile_fail,E0277
/// fn send(statement: freshet::Statement<'static>) {
///     std::thread::spawn(move || drop(statement));
/// }
/// ```
#[derive(Debug)]
pub struct Statement<'connection> {
    pub(crate) raw: *mut sys::freshet_statement,
    connection: PhantomData<&'connection Connection>,
}

impl Connection {
    /// Parses exactly one statement. Its parameters are written `$1`, `$2`, ... or `?`.
    pub fn prepare(&self, sql: &str) -> Result<Statement<'_>> {
        let (text, mut raw) = (sql.as_ptr().cast(), ptr::null_mut());
        // SAFETY: the connection is open, and the text has that length.
        unsafe {
            call(|error| sys::freshet_prepare(self.raw, text, sql.len(), &mut raw, ptr::null_mut(), error))
        }?;
        if raw.is_null() {
            return Err(Error::new(ErrorCode::Misuse, "the text holds no statement"));
        }
        Ok(Statement { raw, connection: PhantomData })
    }
}

impl Statement<'_> {
    /// How many values each run needs.
    pub fn parameter_count(&self) -> usize {
        // SAFETY: the statement is open.
        unsafe { sys::freshet_parameter_count(self.raw) }
    }

    /// Whether it is SUBSCRIBE or has EMIT CHANGES, so that only [`Self::subscribe`] runs it.
    pub fn is_subscription(&self) -> bool {
        // SAFETY: the statement is open.
        unsafe { sys::freshet_is_subscription(self.raw) != 0 }
    }

    /// Runs to the end, and gives the number of rows inserted, updated, deleted or copied.
    pub fn execute(&mut self, params: impl Params) -> Result<u64> {
        let mut rows = self.query(params)?;
        while rows.next()?.is_some() {}
        Ok(rows.rows_changed())
    }

    /// Runs the statement. Its rows are computed as they are read, from a snapshot taken now.
    pub fn query(&mut self, params: impl Params) -> Result<Rows<'_>> {
        self.bind_all(params)?;
        let mut raw = ptr::null_mut();
        // SAFETY: the statement is open, and the rows borrow it, and so its connection.
        unsafe {
            call(|error| sys::freshet_run(self.raw, &mut raw, error))?;
            Ok(Rows::own(raw))
        }
    }

    /// Runs the statement, and gives an iterator over what `read` makes of each row.
    pub fn query_map<T>(
        &mut self,
        params: impl Params,
        read: impl FnMut(Row<'_>) -> Result<T>,
    ) -> Result<impl Iterator<Item = Result<T>>> {
        Ok(self.query(params)?.map(read))
    }

    /// Gives what `read` makes of the first row, or fails with [`ErrorCode::NoRows`].
    pub fn query_row<T>(
        &mut self,
        params: impl Params,
        read: impl FnOnce(Row<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut rows = self.query(params)?;
        read(rows.next()?.ok_or_else(|| Error::new(ErrorCode::NoRows, "the query gave no rows"))?)
    }

    pub(crate) fn bind_all(&mut self, params: impl Params) -> Result<()> {
        let (wanted, mut given, mut outcome) = (self.parameter_count(), 0, Ok(()));
        params.for_each(|value| {
            given += 1;
            if outcome.is_ok() {
                outcome = self.bind(given, &value);
            }
        });
        if given != wanted {
            let message = format!("the number of parameters is {wanted}, but that of values is {given}");
            return Err(Error::new(ErrorCode::Misuse, message));
        }
        outcome
    }

    fn bind(&mut self, index: usize, value: &Value<'_>) -> Result<()> {
        let raw = self.raw;
        // SAFETY: the statement is open, and copies the bytes.
        let status = unsafe {
            match value {
                Value::Null => sys::freshet_bind_null(raw, index),
                Value::Default => {
                    let message = format!("parameter ${index}: only an appender takes Value::Default");
                    return Err(Error::new(ErrorCode::Misuse, message));
                }
                Value::Boolean(value) => sys::freshet_bind_boolean(raw, index, (*value).into()),
                Value::Integer(value) => sys::freshet_bind_int64(raw, index, *value),
                Value::Unsigned(value) => sys::freshet_bind_uint64(raw, index, *value),
                Value::Double(value) => sys::freshet_bind_double(raw, index, *value),
                Value::Text(text) | Value::Decimal(text) => {
                    sys::freshet_bind_text(raw, index, text.as_ptr().cast(), text.len())
                }
                Value::Blob(bytes) => sys::freshet_bind_blob(raw, index, bytes.as_ptr().cast(), bytes.len()),
                Value::Date(date) => sys::freshet_bind_date(raw, index, date.0),
                Value::Timestamp(time) => sys::freshet_bind_timestamp(raw, index, time.0),
                Value::TimestampNs(time) => sys::freshet_bind_timestamp_ns(raw, index, time.0),
                Value::Interval(span) => {
                    sys::freshet_bind_interval(raw, index, span.months, span.days, span.micros)
                }
            }
        };
        if status == sys::FRESHET_OK {
            return Ok(());
        }
        // SAFETY: the statement is open, and the text is copied before the next bind.
        Err(Error::new(ErrorCode::from_status(status), unsafe { copy_text(sys::freshet_bind_message(raw)) }))
    }
}

impl Drop for Statement<'_> {
    fn drop(&mut self) {
        // SAFETY: this owns the handle.
        unsafe { sys::freshet_statement_close(self.raw) }
    }
}

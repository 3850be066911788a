use std::{fmt, io};

use freshet_sys as sys;

use crate::ffi::copy_text;

/// A result whose error is, by default, Freshet's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorCode {
    /// The SQL does not parse.
    Syntax,
    /// The SQL is well-formed, but meaningless.
    Invalid,
    /// A table, column, function, zone or file is missing.
    NotFound,
    /// The name is taken.
    Exists,
    /// A value does not convert, or a file is malformed.
    Data,
    /// A number does not fit its type, in SQL or in Rust.
    Overflow,
    /// A row breaks a constraint.
    Constraint,
    /// The engine lacks the feature.
    Unsupported,
    /// The memory limit was reached.
    Memory,
    /// Reading or writing failed.
    Io,
    /// An [`InterruptHandle`](crate::InterruptHandle) ended the call.
    Interrupted,
    /// The call breaks a rule of the API.
    Misuse,
    /// A stored file is damaged.
    Corrupt,
    /// The database is open elsewhere, or another transaction is in the way.
    Busy,
    /// A permission is lacking, or a password is wrong.
    Denied,
    /// The Rust type does not read the value's type.
    WrongType,
    /// The value is NULL, and the Rust type is no `Option`.
    UnexpectedNull,
    /// A query that was to give a row gave none.
    NoRows,
    /// A status of a newer engine.
    Unknown,
}

impl ErrorCode {
    pub(crate) fn from_status(status: sys::freshet_status) -> Self {
        match status {
            sys::FRESHET_SYNTAX => Self::Syntax,
            sys::FRESHET_INVALID => Self::Invalid,
            sys::FRESHET_NOT_FOUND => Self::NotFound,
            sys::FRESHET_EXISTS => Self::Exists,
            sys::FRESHET_DATA => Self::Data,
            sys::FRESHET_OVERFLOW => Self::Overflow,
            sys::FRESHET_CONSTRAINT => Self::Constraint,
            sys::FRESHET_UNSUPPORTED => Self::Unsupported,
            sys::FRESHET_MEMORY => Self::Memory,
            sys::FRESHET_IO => Self::Io,
            sys::FRESHET_INTERRUPTED => Self::Interrupted,
            sys::FRESHET_MISUSE => Self::Misuse,
            sys::FRESHET_CORRUPT => Self::Corrupt,
            sys::FRESHET_BUSY => Self::Busy,
            sys::FRESHET_DENIED => Self::Denied,
            _ => Self::Unknown,
        }
    }
}

/// Where a fault is in the SQL text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// In bytes, from 0.
    pub offset: usize,
    /// In bytes.
    pub length: usize,
}

/// Why a call failed.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    code: ErrorCode,
    message: String,
    hint: Option<String>,
    position: Option<Position>,
    source: Option<io::Error>,
}

impl Error {
    /// Makes an error, as an implementation of [`FromSql`](crate::FromSql) may need to.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(Details { code, message: message.into(), hint: None, position: None, source: None }))
    }

    /// The kind of failure.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// What went wrong, without the position.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What might put it right.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Where the fault is in the SQL that was passed in.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }

    pub(crate) fn in_column(mut self, name: &str) -> Self {
        self.0.message = format!("column {name}: {}", self.0.message);
        self
    }

    pub(crate) fn caused_by(mut self, source: Option<io::Error>) -> Self {
        self.0.source = source;
        self
    }

    /// # Safety
    /// `raw` is null, or an error of the engine's, which this frees.
    #[cold]
    pub(crate) unsafe fn take(status: sys::freshet_status, raw: *mut sys::freshet_error) -> Self {
        // SAFETY: these functions accept null, and the texts are copied before the error is freed.
        unsafe {
            let mut error =
                Self::new(ErrorCode::from_status(status), copy_text(sys::freshet_error_message(raw)));
            error.0.hint = Some(copy_text(sys::freshet_error_hint(raw))).filter(|hint| !hint.is_empty());
            let position = Position {
                line: sys::freshet_error_line(raw),
                column: sys::freshet_error_column(raw),
                offset: sys::freshet_error_offset(raw),
                length: sys::freshet_error_length(raw),
            };
            error.0.position = (position.line != 0).then_some(position);
            sys::freshet_error_free(raw);
            error
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.message())?;
        match self.position() {
            Some(Position { line, column, .. }) => write!(formatter, " (line {line}, column {column})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_ref().map(|source| source as _)
    }
}

use std::any::Any;
use std::ffi::{c_char, c_void};
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::slice;

use freshet_sys as sys;

use crate::ffi::{c_name, call, name_or_null};
use crate::{Connection, Result};

/// A format of text to import.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Values separated by commas.
    Csv,
    /// Values separated by tabs.
    Tsv,
    /// A JSON object on each line.
    JsonLines,
}

/// How [`Connection::import`] reads.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImportOptions<'a> {
    /// The input's name, for messages.
    pub name: Option<&'a str>,
    /// Without one, the name's extension decides, or else the first line.
    pub format: Option<Format>,
    /// Creates a missing table, with types inferred from the first rows.
    pub create: bool,
    /// Skips bad rows and reports them in a notice, instead of rejecting everything.
    pub skip_errors: bool,
    /// More options, as COPY has them between its parentheses: `DELIMITER ';', DECIMAL ','`.
    pub copy_options: Option<&'a str>,
}

struct Input<'a> {
    reader: &'a mut dyn Read,
    error: Option<io::Error>,
    panic: Option<Box<dyn Any + Send>>,
}

/// # Safety
/// `context` is an [`Input`], and `buffer` has room for `capacity` bytes.
unsafe extern "C" fn read_input(context: *mut c_void, buffer: *mut c_char, capacity: usize) -> isize {
    // SAFETY: the caller's promise. The buffer is zeroed because a reader may look at it.
    let (input, buffer) = unsafe {
        buffer.write_bytes(0, capacity);
        (&mut *context.cast::<Input<'_>>(), slice::from_raw_parts_mut(buffer.cast(), capacity))
    };
    // A panic must not unwind through the engine.
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        loop {
            match input.reader.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => break outcome,
            }
        }
    }));
    match outcome {
        Ok(Ok(count)) if count <= capacity => return count as isize,
        Ok(Ok(_)) => input.error = Some(io::Error::other("the reader claims more bytes than fit")),
        Ok(Err(error)) => input.error = Some(error),
        Err(panic) => input.panic = Some(panic),
    }
    -1
}

impl Connection {
    /// Reads rows into a table as COPY does, in one commit, and gives their number.
    ///
    /// An error of the reader's is the `source` of the one returned. If the reader panics, the import is
    /// undone and the panic then goes on. The reader must not use a database: a call that can fail gives
    /// [`ErrorCode::Misuse`](crate::ErrorCode::Misuse), and a handle that it drops closes after the import.
    pub fn import(&mut self, table: &str, mut reader: impl Read, options: ImportOptions<'_>) -> Result<u64> {
        let (table, name) = (c_name(table)?, options.name.map(c_name).transpose()?);
        let copy_options = options.copy_options.map(c_name).transpose()?;
        let mut input = Input { reader: &mut reader, error: None, panic: None };
        let options = sys::freshet_import_options {
            size: size_of::<sys::freshet_import_options>() as u32,
            flags: if options.create { sys::FRESHET_IMPORT_CREATE } else { 0 }
                | if options.skip_errors { sys::FRESHET_IMPORT_SKIP_ERRORS } else { 0 },
            name: name_or_null(name.as_deref()),
            format: name_or_null(options.format.map(|format| match format {
                Format::Csv => c"csv",
                Format::Tsv => c"tsv",
                Format::JsonLines => c"jsonl",
            })),
            context: (&raw mut input).cast(),
            read: Some(read_input),
            options: name_or_null(copy_options.as_deref()),
        };
        let mut rows = 0;
        // SAFETY: the connection is open, and all that the options point to outlives the call.
        let outcome = unsafe {
            call(|error| sys::freshet_import(self.raw, table.as_ptr(), &options, &mut rows, error))
        };
        if let Some(panic) = input.panic {
            panic::resume_unwind(panic);
        }
        outcome.map(|_| rows).map_err(|error| error.caused_by(input.error))
    }
}

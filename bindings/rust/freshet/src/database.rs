use std::ffi::CStr;
use std::path::Path;
use std::time::Duration;
use std::{mem, ptr};

use freshet_sys as sys;

use crate::clock::Clock;
use crate::ffi::{c_path, call, name_or_null};
use crate::{Connection, Result, Timestamp};

/// When commits are made safe from a power cut. One that is lost is lost whole, with all that follow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SyncMode {
    /// Before each returns.
    #[default]
    Full,
    /// Before each returns, but concurrent writers share a sync. Readers may see a commit just before that.
    Shared,
    /// By the first commit or tick after this long.
    Interval(Duration),
    /// At checkpoints, and when a live view flushes.
    Off,
}

/// How to open a [`Database`].
///
/// ```
/// let database = freshet::OpenOptions::new().memory_limit(16 << 20).open_in_memory()?;
/// assert!(database.memory_used() < 16 << 20);
/// # Ok::<(), freshet::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    allow_files: bool,
    background_tick: bool,
    must_exist: bool,
    manual_clock: Option<Timestamp>,
    clock: Option<Clock>,
    memory_limit: u64,
    threads: usize,
    sync: SyncMode,
    checkpoint_bytes: u64,
}

impl OpenOptions {
    /// The defaults: the system's clock, full syncs, no memory limit, no thread and no files for COPY.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets COPY read and write files.
    pub fn allow_files(self, allow_files: bool) -> Self {
        Self { allow_files, ..self }
    }

    /// Has a thread of the engine's own do the work of [`Database::tick`].
    pub fn background_tick(self, background_tick: bool) -> Self {
        Self { background_tick, ..self }
    }

    /// Fails if there is no database, rather than create one.
    pub fn must_exist(self, must_exist: bool) -> Self {
        Self { must_exist, ..self }
    }

    /// Starts the clock at `now`, from where only `SET clock` moves it.
    pub fn manual_clock(self, now: Timestamp) -> Self {
        Self { manual_clock: Some(now), ..self }
    }

    /// Takes the time from `now` in place of the system, unless the clock is manual. Any thread that uses the
    /// database may call it. It must not use a database, and a panic in it aborts the process.
    pub fn clock(self, now: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Some(Clock::new(now)), ..self }
    }

    /// The most bytes that data, view state and running queries may take; 0 for no limit.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: bytes, ..self }
    }

    /// How many threads may share a large commit, backfill or scan, counting the one that asks for it. The
    /// engine keeps the others in a pool. Results do not depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// When commits are made safe from a power cut.
    pub fn sync(self, sync: SyncMode) -> Self {
        Self { sync, ..self }
    }

    /// The size of the log that makes a checkpoint due; 0 for the default.
    pub fn checkpoint_bytes(self, bytes: u64) -> Self {
        Self { checkpoint_bytes: bytes, ..self }
    }

    /// Opens the database in a directory.
    pub fn open(&self, directory: impl AsRef<Path>) -> Result<Database> {
        self.open_at(Some(&c_path(directory.as_ref())?))
    }

    /// Opens an empty database that has no files.
    pub fn open_in_memory(&self) -> Result<Database> {
        self.open_at(None)
    }

    fn open_at(&self, path: Option<&CStr>) -> Result<Database> {
        let (sync, sync_interval_ms) = match self.sync {
            SyncMode::Full => (sys::FRESHET_SYNC_FULL, 0),
            SyncMode::Shared => (sys::FRESHET_SYNC_SHARED, 0),
            // To the engine, 0 means a second.
            SyncMode::Interval(interval) => {
                (sys::FRESHET_SYNC_INTERVAL, interval.as_millis().clamp(1, u32::MAX.into()) as u32)
            }
            SyncMode::Off => (sys::FRESHET_SYNC_OFF, 0),
        };
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        let mut options = sys::freshet_options {
            size: size_of::<sys::freshet_options>() as u32,
            flags: flag(self.allow_files, sys::FRESHET_OPEN_ALLOW_FILES)
                | flag(self.manual_clock.is_some(), sys::FRESHET_OPEN_MANUAL_CLOCK)
                | flag(self.background_tick, sys::FRESHET_OPEN_BACKGROUND_TICK)
                | flag(self.must_exist, sys::FRESHET_OPEN_EXISTING),
            path: name_or_null(path),
            memory_limit: self.memory_limit,
            now: self.manual_clock.map_or(0, |now| now.0),
            sync,
            sync_interval_ms,
            checkpoint_bytes: self.checkpoint_bytes,
            threads: self.threads as u64,
            ..Default::default()
        };
        let clock = self.clock.as_ref().map(|clock| clock.lend_to(&mut options));
        let mut raw = ptr::null_mut();
        // SAFETY: the options and their path outlive the call, and the clock lives until it is disposed of.
        unsafe { call(|error| sys::freshet_open(&options, &mut raw, error)) }?;
        // It is the engine's from here on.
        mem::forget(clock);
        Ok(Database { raw })
    }
}

/// A database, which threads may share. It closes when this, its connections and its subscriptions are gone.
///
/// ```
/// let database = freshet::Database::open_in_memory()?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| database.connect()?.execute_batch("CREATE TABLE t (x INT)")).join().unwrap()
/// })?;
/// assert_eq!(database.connect()?.execute("INSERT INTO t VALUES (1)", ())?, 1);
/// # Ok::<(), freshet::Error>(())
/// ```
#[derive(Debug)]
pub struct Database {
    pub(crate) raw: *mut sys::freshet_db,
}

// SAFETY: no handle is bound to a thread.
unsafe impl Send for Database {}
// SAFETY: a database may be used by many threads at once.
unsafe impl Sync for Database {}

impl Database {
    /// Opens or creates the database in a directory, with the default [`OpenOptions`].
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        OpenOptions::new().open(directory)
    }

    /// Opens an empty database that has no files, with the default [`OpenOptions`].
    pub fn open_in_memory() -> Result<Self> {
        OpenOptions::new().open_in_memory()
    }

    /// Opens a connection for the user `admin`. It keeps the database open.
    pub fn connect(&self) -> Result<Connection> {
        let mut raw = ptr::null_mut();
        // SAFETY: the database is open, and the new connection has no other owner.
        unsafe {
            call(|error| sys::freshet_connect(self.raw, &mut raw, error))?;
            Ok(Connection::own(raw))
        }
    }

    /// The bytes now charged to the memory limit.
    pub fn memory_used(&self) -> u64 {
        // SAFETY: the database is open.
        unsafe { sys::freshet_memory_used(self.raw) }
    }

    /// Does due background work, stopping after about `budget_rows` rows of it. Gives the time at which there
    /// is more, which is not after now if some is left.
    pub fn tick(&self, budget_rows: Option<u64>) -> Result<Option<Timestamp>> {
        let budget = budget_rows.map_or(0, |rows| rows.max(1));
        let mut next_due = sys::FRESHET_NEVER;
        // SAFETY: the database is open.
        unsafe { call(|error| sys::freshet_tick(self.raw, budget, &mut next_due, error)) }?;
        Ok((next_due != sys::FRESHET_NEVER).then_some(Timestamp(next_due)))
    }

    /// Copies the database, as of one commit, into an empty or missing directory while writes go on.
    pub fn backup(&self, directory: impl AsRef<Path>) -> Result<()> {
        let path = c_path(directory.as_ref())?;
        // SAFETY: the database is open, and the path is terminated.
        unsafe { call(|error| sys::freshet_backup(self.raw, path.as_ptr(), ptr::null(), error)) }.map(drop)
    }

    /// Verifies every stored checksum, and every view against its query.
    pub fn check(&self) -> Result<()> {
        // SAFETY: the database is open.
        unsafe { call(|error| sys::freshet_check(self.raw, error)) }.map(drop)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // SAFETY: this owns the handle, and handles close in any order.
        unsafe { sys::freshet_close(self.raw) }
    }
}

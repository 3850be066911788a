//! Freshet is an embeddable SQL engine whose views stay up to date as rows arrive.
//!
//! ```
//! use freshet::{Database, params};
//!
//! let database = Database::open_in_memory()?;
//! let connection = database.connect()?;
//! connection.execute_batch(
//!     "CREATE TABLE trades (symbol TEXT, price DOUBLE);
//!      CREATE MATERIALIZED VIEW highs AS SELECT symbol, max(price) AS high FROM trades GROUP BY symbol;",
//! )?;
//! connection.execute("INSERT INTO trades VALUES ($1, $2), ($1, $3)", params!["ABC", 10.5, 12.0])?;
//!
//! let high: f64 = connection.query_row("SELECT high FROM highs", (), |row| row.get("high"))?;
//! assert_eq!(high, 12.0);
//! # Ok::<(), freshet::Error>(())
//! ```
//!
//! The feature `arrow` reads and writes arrow-rs record batches. The feature `system` links an installed
//! library in place of building the engine.

#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod access;
mod appender;
#[cfg(feature = "arrow")]
mod arrow;
mod clock;
mod column;
mod connection;
mod database;
mod error;
mod ffi;
mod from_sql;
mod import;
mod ingest;
mod interrupt;
mod params;
mod row;
mod rows;
mod statement;
mod subscription;
mod time;
mod to_sql;
mod topic;
mod transaction;
mod value;

pub use access::Principal;
pub use appender::Appender;
#[cfg(feature = "arrow")]
pub use arrow::Batches;
pub use column::{Column, Type};
pub use connection::{Connection, statement_length};
pub use database::{Database, OpenOptions, SyncMode};
pub use error::{Error, ErrorCode, Position, Result};
pub use from_sql::FromSql;
pub use import::{Format, ImportOptions};
pub use ingest::LogEvent;
pub use interrupt::InterruptHandle;
pub use params::Params;
pub use row::{Row, RowIndex};
pub use rows::{Acceleration, Rows};
pub use statement::Statement;
pub use subscription::{Event, EventKind, SubscribeOptions, Subscription};
pub use time::{Date, Interval, Timestamp, TimestampNs};
pub use to_sql::ToSql;
pub use topic::Record;
pub use transaction::Transaction;
pub use value::Value;
#[cfg(feature = "arrow")]
pub use {arrow_array, arrow_schema};

/// The version of the linked engine, as `major.minor.patch`.
pub fn version() -> String {
    // SAFETY: the text is static.
    unsafe { ffi::copy_text(freshet_sys::freshet_version()) }
}

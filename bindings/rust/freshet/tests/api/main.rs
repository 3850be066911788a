//! The safe crate as a program uses it.

mod access;
#[cfg(feature = "arrow")]
mod arrow;
mod databases;
mod manual;
mod statements;
mod subscriptions;
#[path = "../support/mod.rs"]
mod support;
mod values;
mod writing;

use freshet::{Connection, Database, ErrorCode, FromSql, Result};

fn connect(schema: &str) -> Connection {
    let connection = Database::open_in_memory().unwrap().connect().unwrap();
    connection.execute_batch(schema).unwrap();
    connection
}

/// The first column of every row.
fn column<T: for<'row> FromSql<'row>>(connection: &Connection, sql: &str) -> Vec<T> {
    let mut statement = connection.prepare(sql).unwrap();
    statement.query_map((), |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[track_caller]
fn failure<T>(result: Result<T>) -> ErrorCode {
    result.err().expect("the call should have failed").code()
}

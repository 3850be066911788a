use std::error::Error;
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use freshet::{
    Database, ErrorCode, Format, ImportOptions, LogEvent, Record, Result, Timestamp, Value, params,
};

use crate::support::Scratch;
use crate::{column, connect, failure};

/// Gives a header and a row, and then whatever `last` does.
fn csv_then(last: impl FnMut() -> io::Result<usize>) -> impl Read {
    struct Last<F>(F);
    impl<F: FnMut() -> io::Result<usize>> Read for Last<F> {
        fn read(&mut self, _buffer: &mut [u8]) -> io::Result<usize> {
            self.0()
        }
    }
    b"x\n1\n".chain(Last(last))
}

#[test]
fn an_appender_keeps_only_good_rows_that_were_flushed() -> Result<()> {
    let connection = connect("CREATE TABLE t (x INT, y INT DEFAULT 9)");
    assert_eq!(failure(connection.appender("missing")), ErrorCode::NotFound);
    let mut appender = connection.appender("t")?;
    appender.append_row(params![1, Value::Default])?;
    assert_eq!(failure(appender.append_row((2, "many"))), ErrorCode::Data);
    assert!(appender.append_row([3]).is_err());
    assert!(appender.append_row([4, 4, 4]).is_err());
    appender.append_row([5, 6])?;
    appender.flush()?;
    appender.append_row([6, 7])?;
    appender.discard();
    appender.flush()?;
    appender.append_row([7, 8])?;
    drop(appender);
    assert_eq!(column::<i32>(&connection, "SELECT x * 10 + y FROM t ORDER BY x"), [19, 56]);
    Ok(())
}

#[test]
fn an_import_creates_a_table_and_skips_bad_rows() -> Result<()> {
    let mut connection = connect("");
    let create = ImportOptions { format: Some(Format::JsonLines), create: true, ..Default::default() };
    assert_eq!(connection.import("t", &b"{\"x\": 1}\n{\"x\": 2}\n"[..], create)?, 2);
    connection.notices().for_each(drop);
    let skip = ImportOptions { name: Some("more.csv"), skip_errors: true, ..Default::default() };
    assert_eq!(connection.import("t", &b"x\nbad\n3\n"[..], skip)?, 1);
    assert!(connection.notices().any(|notice| notice.contains("more.csv")));
    let bare = ImportOptions {
        format: Some(Format::Csv),
        copy_options: Some("HEADER false, SKIP 1"),
        ..Default::default()
    };
    connection.import("t", &b"9\n4\n"[..], bare)?;
    assert_eq!(column::<i32>(&connection, "SELECT x FROM t ORDER BY x"), [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_reader_that_fails_or_panics_imports_nothing() {
    let mut connection = connect("CREATE TABLE t (x INT)");
    let options = ImportOptions::default();
    let error = connection.import("t", csv_then(|| Err(io::Error::other("unplugged"))), options).unwrap_err();
    assert_eq!((error.code(), error.source().unwrap().to_string()), (ErrorCode::Io, "unplugged".into()));
    assert_eq!(failure(connection.import("t", csv_then(|| Ok(usize::MAX)), options)), ErrorCode::Io);
    let panic =
        catch_unwind(AssertUnwindSafe(|| connection.import("t", csv_then(|| panic!("torn")), options)));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"torn"));
    assert_eq!(column::<i32>(&connection, "SELECT count(*) FROM t"), [0]);
}

#[test]
fn a_reader_cannot_call_back_in() -> Result<()> {
    let database = Database::open_in_memory()?;
    let (mut connection, other) = (database.connect()?, database.connect()?);
    other.execute_batch("CREATE TABLE t (x INT)")?;
    let mut refusal = None;
    let reader = csv_then(|| {
        refusal = Some(failure(other.execute_batch("DROP TABLE t")));
        Ok(0)
    });
    assert_eq!(connection.import("t", reader, ImportOptions::default())?, 1);
    assert_eq!(refusal, Some(ErrorCode::Misuse));
    Ok(())
}

#[test]
fn what_a_reader_drops_closes_after_the_import() -> Result<()> {
    let scratch = Scratch::new();
    let mut other = Some(Database::open(scratch.0.join("other"))?.connect()?);
    let reader = csv_then(|| {
        other = None;
        Ok(0)
    });
    connect("CREATE TABLE t (x INT)").import("t", reader, ImportOptions::default())?;
    Database::open(scratch.0.join("other")).map(drop)
}

#[test]
fn log_events_become_rows() -> Result<()> {
    let connection = connect("");
    let (time, fields) = (Some(Timestamp(1_000_000)), Some(r#"{"host": "pi"}"#));
    let full = LogEvent { text: b"status=500", source: Some("web"), time, fields };
    connection.ingest("logs", &[full, LogEvent { text: br#"{"status": "gone"}"#, ..Default::default() }])?;
    connection.query_row("SELECT * FROM logs WHERE host = 'pi'", (), |row| {
        assert_eq!((row.get("status")?, row.get("source")?, row.get("_time")?), (500, "web", time));
        Ok(())
    })?;
    assert_eq!(column::<String>(&connection, "SELECT status FROM logs WHERE host IS NULL"), ["gone"]);
    Ok(())
}

#[test]
fn produced_records_are_decoded_and_can_be_consumed() -> Result<()> {
    let connection =
        connect("CREATE STREAM s (k STRING KEY, x INT) WITH (KAFKA_TOPIC = 'in', VALUE_FORMAT = 'JSON')");
    let record = |value| Record { key: Some(b"a"), value: Some(value), timestamp_ms: Some(1000) };
    connection.produce("in", &[record(br#"{"x": 1}"#), record(br#"{"x": 2}"#), record(br#"{"x": 3}"#)])?;
    assert_eq!(column::<i32>(&connection, "SELECT x FROM s"), [1, 2, 3]);
    let records = connection.consume("in", 1, 1)?.map(|row| Ok((row.get("offset")?, row.get("key")?)));
    assert_eq!(records.collect::<Result<Vec<(u64, Vec<u8>)>>>()?, [(1, b"a".to_vec())]);
    assert_eq!(failure(connection.produce("other", &[record(b"{}")])), ErrorCode::NotFound);
    Ok(())
}

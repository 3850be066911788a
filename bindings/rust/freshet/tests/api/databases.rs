use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use freshet::{Database, ErrorCode, OpenOptions, Result, Timestamp};

use crate::support::Scratch;
use crate::{column, failure};

#[test]
fn a_directory_stays_locked_until_the_last_handle_goes() -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.0.join("database");
    assert_eq!(failure(OpenOptions::new().must_exist(true).open(&path)), ErrorCode::NotFound);
    let connection = Database::open(&path)?.connect()?;
    connection.execute_batch("CREATE TABLE t (x INT); INSERT INTO t VALUES (7)")?;
    assert_eq!(failure(Database::open(&path)), ErrorCode::Busy);
    let interrupt = connection.interrupt_handle();
    drop(connection);
    interrupt.interrupt();
    assert_eq!(column::<i32>(&Database::open(&path)?.connect()?, "SELECT x FROM t"), [7]);
    assert_eq!(failure(Database::open("a\0b")), ErrorCode::Misuse);
    Ok(())
}

#[test]
fn a_backup_has_the_rows_of_its_moment() -> Result<()> {
    let scratch = Scratch::new();
    let database = Database::open(scratch.0.join("database"))?;
    database.connect()?.execute_batch("CREATE TABLE t (x INT); INSERT INTO t VALUES (1)")?;
    database.backup(scratch.0.join("copy"))?;
    database.connect()?.execute_batch("INSERT INTO t VALUES (2)")?;
    let copy = Database::open(scratch.0.join("copy"))?;
    copy.check()?;
    assert_eq!(column::<i32>(&copy.connect()?, "SELECT x FROM t"), [1]);
    Ok(())
}

#[test]
fn options_reach_the_engine() -> Result<()> {
    let database = OpenOptions::new().manual_clock(Timestamp(5)).memory_limit(4 << 20).open_in_memory()?;
    let connection = database.connect()?;
    assert_eq!(column::<Timestamp>(&connection, "SELECT now()"), [Timestamp(5)]);
    assert_eq!(database.tick(None)?, None);
    let hungry = "SELECT count(DISTINCT x) FROM generate_series(1, 5000000) AS s(x)";
    assert_eq!(failure(connection.execute(hungry, ())), ErrorCode::Memory);
    Ok(())
}

#[test]
fn threads_can_be_lent() -> Result<()> {
    let connection = OpenOptions::new().threads(3).open_in_memory()?.connect()?;
    connection.execute_batch("CREATE TABLE t AS SELECT x FROM generate_series(1, 70000) AS s(x)")?;
    assert_eq!(column::<i64>(&connection, "SELECT sum(x) FROM t"), [2_450_035_000]);
    assert_eq!(failure(OpenOptions::new().threads(257).open_in_memory()), ErrorCode::Misuse);
    Ok(())
}

#[test]
fn threads_share_a_database() -> Result<()> {
    let database = &Database::open_in_memory()?;
    database.connect()?.execute_batch("CREATE TABLE t (x INT)")?;
    std::thread::scope(|scope| {
        for x in 1..=4 {
            scope
                .spawn(move || database.connect().unwrap().execute("INSERT INTO t VALUES (?)", [x]).unwrap());
        }
    });
    assert_eq!(column::<i32>(&database.connect()?, "SELECT x FROM t ORDER BY x"), [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_clock_lives_as_long_as_its_database() -> Result<()> {
    let (scratch, time) = (Scratch::new(), Arc::new(AtomicI64::new(5)));
    let read = time.clone();
    let options = OpenOptions::new().clock(move || Timestamp(read.load(Ordering::Relaxed)));
    let connection = options.open(scratch.0.join("database"))?.connect()?;
    assert_eq!(failure(options.open(scratch.0.join("database"))), ErrorCode::Busy);
    drop(options);
    time.store(7, Ordering::Relaxed);
    assert_eq!(column::<Timestamp>(&connection, "SELECT now()"), [Timestamp(7)]);
    drop(connection);
    assert_eq!(Arc::strong_count(&time), 1);
    Ok(())
}

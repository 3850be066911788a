//! Times bulk append through the safe crate, and the same loop in C: `freshet-bench [ROWS]`.

use std::error::Error;
use std::time::{Duration, Instant};

use freshet::{Connection, Database, Timestamp};
use freshet_sys as sys;

const BATCH_ROWS: i64 = 10_000;
const ROUNDS: usize = 7;
const SENSORS: [&str; 4] = ["north", "south", "inlet", "drain"];

unsafe extern "C" {
    fn append_in_c(
        connection: *mut sys::freshet_connection,
        rows: i64,
        batch_rows: i64,
    ) -> sys::freshet_status;
}

fn append_in_rust(connection: &Connection, rows: i64) -> freshet::Result<()> {
    let mut appender = connection.appender("readings")?;
    for first in (0..rows).step_by(BATCH_ROWS as usize) {
        for row in first..rows.min(first + BATCH_ROWS) {
            appender.append_row((Timestamp(row * 1000), SENSORS[row as usize & 3], row as f64 * 0.5, row))?;
        }
        appender.flush()?;
    }
    Ok(())
}

/// Times one load of a new table, and checks that every row arrived.
fn time(rows: i64, append: impl FnOnce(&Connection) -> freshet::Result<()>) -> freshet::Result<Duration> {
    let connection = Database::open_in_memory()?.connect()?;
    connection.execute_batch(
        "CREATE TABLE readings (time TIMESTAMP, sensor SYMBOL, value DOUBLE, serial BIGINT) TIMESTAMP(time)",
    )?;
    let start = Instant::now();
    append(&connection)?;
    let elapsed = start.elapsed();
    let totals = "SELECT count(*), sum(serial) FROM readings";
    let found: (i64, i64) = connection.query_row(totals, (), |row| Ok((row.get(0)?, row.get(1)?)))?;
    assert_eq!(found, (rows, rows * (rows - 1) / 2));
    Ok(elapsed)
}

fn main() -> Result<(), Box<dyn Error>> {
    let rows = std::env::args().nth(1).map_or(Ok(2_000_000), |rows| rows.parse())?;
    let (mut c, mut rust) = (Duration::MAX, Duration::MAX);
    // Taking turns spreads any other load on the machine over both.
    for _ in 0..ROUNDS {
        c = c.min(time(rows, |connection| {
            // SAFETY: the connection is open, and this thread has it.
            assert_eq!(unsafe { append_in_c(connection.as_raw(), rows, BATCH_ROWS) }, sys::FRESHET_OK);
            Ok(())
        })?);
        rust = rust.min(time(rows, |connection| append_in_rust(connection, rows))?);
    }
    let rate = |best: Duration| rows as f64 / best.as_secs_f64() / 1e6;
    // tests/bench/embedding.py reads this line.
    println!("rows: {:.3} M rows/s from C, {:.3} from Rust", rate(c), rate(rust));
    Ok(())
}

//! The examples of docs/rust.md, which quotes them.

use freshet::{Database, Principal, Result};

use crate::{column, connect};

const SCHEMA: &str = "CREATE TABLE trades (symbol TEXT, price DOUBLE);
    CREATE MATERIALIZED VIEW highs AS SELECT symbol, max(price) AS high FROM trades GROUP BY symbol;";

#[test]
fn users() -> Result<()> {
    let (database, password) = (Database::open_in_memory()?, "a long phrase");
    database
        .connect()?
        .execute_batch("CREATE USER ann WITH PASSWORD 'a long phrase'; CREATE GROUP readers")?;

    database.authenticate("ann", password)?;
    let ann = database.connect_as(Principal::User("ann"))?;
    let guest = database.connect_as(Principal::External { name: "guest", groups: &["readers"] })?;

    assert_eq!(column::<String>(&ann, "SELECT current_user"), ["ann"]);
    assert_eq!(column::<String>(&guest, "SELECT current_user"), ["guest"]);
    Ok(())
}

#[test]
fn writing_in_bulk() -> Result<()> {
    let connection = connect(SCHEMA);

    let mut appender = connection.appender("trades")?;
    for (symbol, price) in [("ABC", 11.0), ("XYZ", 7.25)] {
        appender.append_row((symbol, price))?;
    }
    appender.flush()?;

    assert_eq!(column::<f64>(&connection, "SELECT high FROM highs ORDER BY symbol"), [11.0, 7.25]);
    Ok(())
}

#[test]
fn subscriptions() -> Result<()> {
    let connection = connect(SCHEMA);

    let subscription = connection.subscribe("SUBSCRIBE TO highs", ())?;
    let stop = subscription.stop_handle();
    let (sender, changes) = std::sync::mpsc::channel();
    let reader = std::thread::spawn(move || -> freshet::Result<()> {
        for event in subscription {
            let mut rows = event?.into_rows();
            while let Some(row) = rows.next()? {
                sender.send((row.get::<i64>("_weight")?, row.get::<f64>("high")?)).unwrap();
            }
        }
        Ok(())
    });

    connection.execute("INSERT INTO trades VALUES ('ABC', 12)", ())?;
    assert_eq!(changes.recv(), Ok((1, 12.0)));
    stop.interrupt();
    reader.join().unwrap()?;
    Ok(())
}

use freshet::{Database, params};

fn main() -> freshet::Result<()> {
    let connection = Database::open_in_memory()?.connect()?;
    connection.execute_batch(
        "CREATE TABLE trades (symbol TEXT, price DOUBLE);
         CREATE MATERIALIZED VIEW highs AS SELECT symbol, max(price) AS high FROM trades GROUP BY symbol;",
    )?;
    for price in [104.5, 101.0] {
        connection.execute("INSERT INTO trades VALUES ($1, $2)", params!["AMD", price])?;
    }

    let mut query = connection.prepare("SELECT * FROM highs")?;
    let mut rows = query.query(())?;
    while let Some(row) = rows.next()? {
        println!("{} {}", row.get::<&str>("symbol")?, row.get::<f64>("high")?);
    }
    Ok(())
}

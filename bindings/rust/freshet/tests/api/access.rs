use freshet::{Database, ErrorCode, OpenOptions, Principal, Result, SyncMode};

use crate::support::Scratch;
use crate::{column, failure};

fn with_accounts() -> Result<Database> {
    let database = Database::open_in_memory()?;
    database.connect()?.execute_batch(
        "CREATE TABLE t (x INT); INSERT INTO t VALUES (7);
         CREATE USER ann WITH PASSWORD 'sécret'; CREATE USER bob; CREATE GROUP readers; GRANT SELECT ON t TO readers",
    )?;
    Ok(database)
}

#[test]
fn only_the_right_password_authenticates() -> Result<()> {
    let database = with_accounts()?;
    database.authenticate("ann", "sécret")?;
    for (user, password) in [("ann", "sécre"), ("bob", ""), ("nobody", "sécret")] {
        assert_eq!(failure(database.authenticate(user, password)), ErrorCode::Denied);
    }
    assert!(database.password_verifier("ann")?.unwrap().starts_with("SCRAM-SHA-256$"));
    assert_eq!(database.password_verifier("bob")?, None);
    assert_eq!(failure(database.password_verifier("nobody")), ErrorCode::NotFound);
    Ok(())
}

#[test]
fn a_connection_has_the_permissions_of_its_principal() -> Result<()> {
    let database = with_accounts()?;
    assert_eq!(failure(database.connect_as(Principal::User("nobody"))), ErrorCode::Denied);
    let ann = database.connect_as(Principal::User("ann"))?;
    assert_eq!(failure(ann.execute("SELECT x FROM t", ())), ErrorCode::Denied);
    assert_eq!(failure(ann.subscribe("SUBSCRIBE TO t", ())), ErrorCode::Denied);

    let guest = database.connect_as(Principal::External { name: "guest", groups: &["others", "readers"] })?;
    assert_eq!(column::<String>(&guest, "SELECT current_user"), ["guest"]);
    assert_eq!(column::<i32>(&guest, "SELECT x FROM t"), [7]);
    assert_eq!(failure(guest.execute("DELETE FROM t", ())), ErrorCode::Denied);
    Ok(())
}

#[test]
fn writers_that_share_syncs_keep_every_row() -> Result<()> {
    let scratch = Scratch::new();
    let database = OpenOptions::new().sync(SyncMode::Shared).open(scratch.0.join("database"))?;
    database.connect()?.execute_batch("CREATE TABLE t (x INT)")?;
    std::thread::scope(|scope| {
        for x in 1..=4 {
            let connection = database.connect().unwrap();
            scope.spawn(move || connection.execute("INSERT INTO t VALUES (?)", [x]).unwrap());
        }
    });
    drop(database);
    let reopened = Database::open(scratch.0.join("database"))?.connect()?;
    assert_eq!(column::<i32>(&reopened, "SELECT x FROM t ORDER BY x"), [1, 2, 3, 4]);
    Ok(())
}

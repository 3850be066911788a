package freshet_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	freshet "freshet.invalid/freshet/bindings/go"
)

func TestDSN(t *testing.T) {
	equal(t, must(freshet.ParseDSN(":memory:")), freshet.Config{})
	equal(t, must(freshet.ParseDSN("why?not?")), freshet.Config{Path: "why?not"})
	equal(t, must(freshet.ParseDSN("a/b?sync=interval&sync_interval=2s&memory_limit=9&checkpoint_bytes=7"+
		"&threads=3&must_exist=1&allow_files=true&manual_tick=true&clock=2026-01-01T00:00:00Z")),
		freshet.Config{Path: "a/b", Sync: freshet.SyncInterval, SyncInterval: 2 * time.Second, MemoryLimit: 9,
			CheckpointBytes: 7, Threads: 3, MustExist: true, AllowFiles: true, ManualTick: true, Clock: newYear})
	for _, dsn := range []string{"?colour=red", "?sync=never", "?memory_limit=-1", "?sync_interval=-1s", "?%"} {
		wantCode(t, errorOf(sql.Open("freshet", dsn)), freshet.CodeInvalid)
	}
	wantCode(t, errorOf(sql.Open("freshet", filepath.Join(t.TempDir(), "none?must_exist=true"))), freshet.CodeNotFound)
	wantCode(t, errorOf(sql.Open("freshet", t.TempDir()+"\x00b")), freshet.CodeMisuse)
	wantCode(t, errorOf(sql.Open("freshet", "?threads=257")), freshet.CodeMisuse)
}

func TestConnectionsShareOneDatabase(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT)")
	writer, reader := must(db.Conn(background)), must(db.Conn(background))
	must(writer.ExecContext(background, "INSERT INTO t VALUES (1)"))
	equal(t, count(t, reader), 1)
	wantCode(t, errorOf(open(t, "", "").Exec("SELECT * FROM t")), freshet.CodeNotFound)
}

// settings has a value even if it is nil.
type settings struct{}

func (*settings) Value() (driver.Value, error) { return "{}", nil }

func TestValuesComeBackAsTheyWentIn(t *testing.T) {
	db := open(t, "", "")
	type serial uint64
	fine := newYear.Add(123456789)
	for _, c := range []struct{ in, out any }{
		{nil, nil}, {true, true}, {int8(-3), int64(-3)}, {int64(math.MinInt64), int64(math.MinInt64)},
		{uint64(math.MaxUint64), uint64(math.MaxUint64)}, {serial(1 << 63), uint64(1 << 63)}, {0.1, 0.1},
		{"", ""}, {"é\x00z", "é\x00z"}, {[]byte{}, []byte{}}, {[]byte{0, 255}, []byte{0, 255}}, {[]byte(nil), nil},
		{fine, fine}, {&fine, fine}, {(*time.Time)(nil), nil}, {time.Time{}, time.Time{}},
		{fine.In(time.FixedZone("", 3600)), fine}, {time.Unix(-1, 1), time.Unix(-1, 1).UTC()},
		{90 * time.Second, freshet.Interval{Microseconds: 90e6}},
		{freshet.Interval{Months: 1, Days: -2, Microseconds: 3}, freshet.Interval{Months: 1, Days: -2, Microseconds: 3}},
		{sql.NullString{}, nil}, {sql.NullInt32{Int32: 4, Valid: true}, int64(4)},
		{(*sql.NullString)(nil), nil}, {(*settings)(nil), "{}"},
	} {
		equal(t, scalar[any](t, db, "SELECT $1", c.in), c.out)
	}
	equal(t, scalar[string](t, db, "SELECT CAST($1 AS TEXT)", fine), "2026-01-01T00:00:00.123456789Z")
}

func TestValuesThatWouldBeCutAreRefused(t *testing.T) {
	db := open(t, "", "")
	for _, value := range []any{time.Date(3000, 1, 1, 0, 0, 0, 1, time.UTC), time.Unix(1<<60, 0), time.Nanosecond, "\xff"} {
		wantCode(t, errorOf(db.Exec("SELECT $1", value)), freshet.CodeData)
	}
	wantCode(t, errorOf(db.Exec("SELECT $1", struct{}{})), freshet.CodeUnsupported)
	wantCode(t, errorOf(db.Exec("SELECT $1", sql.Named("a", 1))), freshet.CodeUnsupported)
	wantCode(t, errorOf(db.Exec("SELECT $1", 1, 2)), freshet.CodeMisuse)
	if errorOf(db.Exec("SELECT $1, $2", 1)) == nil || errorOf(db.Exec("SELECT $1")) == nil {
		t.Error("a missing argument went unnoticed")
	}
}

func TestColumnTypes(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (a INT, b DECIMAL(9,2), c DATE, d BLOB, e TEXT[], f UInt64, g FLOAT)")
	rows := must(db.Query("SELECT * FROM t"))
	defer rows.Close()
	var names []string
	var zeros []any
	for _, column := range must(rows.ColumnTypes()) {
		names = append(names, strings.ToUpper(column.DatabaseTypeName()))
		zeros = append(zeros, reflect.Zero(column.ScanType()).Interface())
	}
	equal(t, names, []string{"INT", "DECIMAL(9,2)", "DATE", "BLOB", "TEXT[]", "UINT64", "FLOAT"})
	equal(t, zeros, []any{int64(0), "", time.Time{}, []byte(nil), "", uint64(0), 0.0})
}

func TestScripts(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT)")
	result := must(db.Exec("INSERT INTO t VALUES (1), (2);; INSERT INTO t VALUES (3); -- the end"))
	equal(t, must(result.RowsAffected()), int64(3))

	const script = "DELETE FROM t;\nSELECT 'é'; SELECT wrong FROM t; INSERT INTO t VALUES (4)"
	failure := wantCode(t, errorOf(db.Exec(script)), freshet.CodeNotFound)
	equal(t, []int{failure.Line, failure.Column}, []int{2, 20})
	equal(t, script[failure.Offset:][:failure.Length], "wrong")
	equal(t, count(t, db), 0)
	wantCode(t, errorOf(db.Exec("SELECT $1; SELECT 2", 1)), freshet.CodeSyntax)
	wantCode(t, errorOf(db.Query("")), freshet.CodeSyntax)
}

func TestStatementRunsAgainWhileItsRowsAreOpen(t *testing.T) {
	tx := must(open(t, "", "").Begin())
	defer tx.Rollback()
	statement := must(tx.Prepare("SELECT n + $1 FROM generate_series(1, 2) AS s(n)"))
	first, second := must(statement.Query(10)), must(statement.Query(20))
	for rows, want := range map[*sql.Rows]int{first: 11, second: 21} {
		var got int
		rows.Next()
		check(t, rows.Scan(&got))
		equal(t, got, want)
	}
}

func TestTransactions(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT)")
	for want, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx := must(db.BeginTx(background, &sql.TxOptions{Isolation: sql.LevelSerializable}))
		must(tx.Exec("INSERT INTO t VALUES (?)", 1))
		equal(t, []int{count(t, tx), count(t, db)}, []int{1, 0})
		check(t, end(tx))
		equal(t, count(t, db), want)
	}
	readOnly := must(db.BeginTx(background, &sql.TxOptions{ReadOnly: true}))
	wantCode(t, errorOf(readOnly.Exec("DELETE FROM t")), freshet.CodeInvalid)
	check(t, readOnly.Rollback())
	wantCode(t, errorOf(db.BeginTx(background, &sql.TxOptions{Isolation: sql.LevelLinearizable})), freshet.CodeUnsupported)
}

func TestAbandonedTransactionStaysOutOfThePool(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT)")
	db.SetMaxOpenConns(1)
	wantCode(t, errorOf(db.Exec("BEGIN; INSERT INTO t VALUES (1); SELEC; COMMIT")), freshet.CodeSyntax)
	equal(t, count(t, db), 0)
}

func TestCancellationAtAnyMoment(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT); CREATE MATERIALIZED VIEW v AS SELECT n, count(*) FROM t GROUP BY n")
	conn := must(db.Conn(background))
	appender := must(freshet.NewAppender(background, conn, "t"))
	var batch freshet.Batch
	batch.Row(1)
	const rounds = 100
	for round := range rounds {
		ctx, cancel := context.WithTimeout(background, time.Duration(round*round)*time.Microsecond/4)
		if round%2 == 0 {
			wantError(t, errorOf(conn.ExecContext(ctx, endless)), context.DeadlineExceeded)
		} else {
			wantError(t, conn.QueryRowContext(ctx, endless).Scan(new(any)), context.DeadlineExceeded)
		}
		cancel()
		check(t, appender.Append(background, &batch))
	}
	equal(t, count(t, conn), rounds)
}

func TestCancellationSparesOtherRows(t *testing.T) {
	conn := must(open(t, "", "").Conn(background))
	rows := must(conn.QueryContext(background, "SELECT * FROM generate_series(1, 5000)"))
	ctx, cancel := context.WithTimeout(background, 10*time.Millisecond)
	defer cancel()
	wantError(t, errorOf(conn.ExecContext(ctx, endless)), context.DeadlineExceeded)
	read := 0
	for rows.Next() {
		read++
	}
	check(t, rows.Err())
	equal(t, read, 5000)
}

func TestNoticeCallbackMayUseTheDatabase(t *testing.T) {
	var db *sql.DB
	var counts []int
	db = must(freshet.Open(freshet.Config{OnNotice: func(string) { counts = append(counts, count(t, db)) }}))
	defer db.Close()
	must(db.Exec("CREATE TABLE t (n INT)"))
	must(freshet.Import(background, db, "t", strings.NewReader("n\n1\nx\n2\n"), freshet.ImportOptions{SkipErrors: true}))
	equal(t, counts, []int{2})
}

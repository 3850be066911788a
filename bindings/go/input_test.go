package freshet_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	freshet "freshet.invalid/freshet/bindings/go"
)

func TestImportLargerThanMemorySpool(t *testing.T) {
	db := open(t, "", "")
	const rows = 5000
	input := "n,s\n" + strings.Repeat("3,"+strings.Repeat("x", 1000)+"\n", rows)
	imported := must(freshet.Import(background, db, "t", strings.NewReader(input), freshet.ImportOptions{Format: "csv", Create: true}))
	equal(t, imported, uint64(rows))
	equal(t, scalar[int](t, db, "SELECT sum(n + length(s)) FROM t"), 1003*rows)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

func TestImportFromAwkwardReaders(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT)")
	db.SetMaxOpenConns(1)
	importThen := func(rest io.Reader) error {
		return errorOf(freshet.Import(background, db, "t", io.MultiReader(strings.NewReader("n\n1\n"), rest), freshet.ImportOptions{}))
	}
	wantError(t, importThen(iotest.ErrReader(io.ErrClosedPipe)), io.ErrClosedPipe)
	wantCode(t, importThen(strings.NewReader("x\n")), freshet.CodeData)
	equal(t, count(t, db), 0)
	check(t, importThen(readerFunc(func([]byte) (int, error) {
		must(db.Exec("INSERT INTO t VALUES (2)"))
		return 0, io.EOF
	})))
	equal(t, count(t, db), 2)
}

func TestIngest(t *testing.T) {
	db := open(t, "", "")
	check(t, freshet.Ingest(background, db, "logs",
		freshet.LogEvent{Text: `{"status": 500}`, Source: "web", Time: newYear, Fields: []byte(`{"zone": "a"}`)},
		freshet.LogEvent{Text: "status=slow", Source: "db", Time: newYear.Add(time.Hour)}))
	equal(t, table(t, db, "SELECT _time, source, status, zone FROM logs ORDER BY _time"), [][]any{
		{newYear, "web", int64(500), "a"}, {newYear.Add(time.Hour), "db", "slow", nil},
	})
}

func TestProduceAndConsume(t *testing.T) {
	db := open(t, "?clock=2026-01-01T00:00:00Z", "CREATE STREAM s (n INT) WITH (KAFKA_TOPIC = 'in', VALUE_FORMAT = 'JSON')")
	first := freshet.Record{Time: newYear.Add(time.Millisecond), Key: []byte("k"), Value: []byte(`{"n": 4}`)}
	check(t, freshet.Produce(background, db, "in", first, freshet.Record{Value: []byte(`{"n": 5}`)}))
	equal(t, scalar[int](t, db, "SELECT sum(n) FROM s"), 9)
	equal(t, must(freshet.Consume(background, db, "in", 0, 1)), []freshet.Record{first})
	equal(t, must(freshet.Consume(background, db, "in", 1, 0)), []freshet.Record{{Offset: 1, Time: newYear, Value: []byte(`{"n": 5}`)}})
	wantCode(t, freshet.Produce(background, db, "missing", first), freshet.CodeNotFound)
}

func TestImportTakesTheOptionsOfCopy(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT)")
	options := freshet.ImportOptions{Format: "csv", CopyOptions: "HEADER false, SKIP 1"}
	must(freshet.Import(background, db, "t", strings.NewReader("9\n4\n"), options))
	equal(t, table(t, db, "SELECT n FROM t"), [][]any{{int64(4)}})
}

package freshet_test

import (
	"database/sql"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	freshet "freshet.invalid/freshet/bindings/go"
)

const everyType = "CREATE TABLE t (a BOOLEAN, b INT DEFAULT 7, c UInt64, d DOUBLE, e SYMBOL, f BLOB, g TIMESTAMP_NS, h INTERVAL)"

func TestAppendRows(t *testing.T) {
	db := open(t, "", everyType)
	fine, span := newYear.Add(1), freshet.Interval{Months: 1, Days: 2, Microseconds: -3}
	var batch freshet.Batch
	batch.Row("dropped by Reset")
	batch.Reset()
	batch.Bool(true).Default().Uint64(math.MaxUint64).Float64(0.5).Text("é").Blob([]byte{9}).Time(fine).Interval(span).EndRow()
	batch.Row(false, -1, 2, nil, "", []byte{}, newYear, time.Millisecond)
	equal(t, batch.Len(), 2)
	check(t, must(freshet.NewAppender(background, db, "t")).Append(background, &batch))
	equal(t, table(t, db, "SELECT * FROM t"), [][]any{
		{true, int64(7), uint64(math.MaxUint64), 0.5, "é", []byte{9}, fine, span},
		{false, int64(-1), uint64(2), nil, "", []byte{}, newYear, freshet.Interval{Microseconds: 1000}},
	})
}

func TestAppendColumns(t *testing.T) {
	db := open(t, "", everyType)
	fine := newYear.Add(1)
	// A slice of this array points into an object that holds a Go pointer, which cgo looks for.
	holder := &struct {
		db    *sql.DB
		reals [2]float64
	}{db, [2]float64{0.5, 1.5}}
	check(t, must(freshet.NewAppender(background, db, "t")).AppendColumns(background,
		freshet.Times("g", []time.Time{newYear, fine}),
		freshet.Bools("a", []bool{false, true}),
		freshet.Numbers("c", []uint64{math.MaxUint64, 0}),
		freshet.Numbers("d", holder.reals[:]).WithNulls([]bool{true, false}),
		freshet.Texts("e", []string{"", "é"}),
		freshet.Blobs("f", [][]byte{{1, 2}, nil})))
	equal(t, table(t, db, "SELECT * FROM t"), [][]any{
		{false, int64(7), uint64(math.MaxUint64), nil, "", []byte{1, 2}, newYear, nil},
		{true, int64(7), uint64(0), 1.5, "é", []byte{}, fine, nil},
	})
}

func TestBadRowRefusesItsWholeBatch(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT NOT NULL)")
	appender := must(freshet.NewAppender(background, db, "t"))
	for code, bad := range map[freshet.Code][]any{
		freshet.CodeData: {"x"}, freshet.CodeOverflow: {int64(1) << 40}, freshet.CodeConstraint: {nil},
		freshet.CodeMisuse: {1, 2}, freshet.CodeUnsupported: {t},
	} {
		var batch freshet.Batch
		batch.Row(1)
		batch.Row(bad...)
		err := appender.Append(background, &batch)
		wantCode(t, err, code)
		if refused := new(freshet.RowError); !errors.As(err, &refused) || refused.Row != 1 {
			t.Errorf("%v does not blame row 1", err)
		}
	}
	var batch freshet.Batch
	wantCode(t, appender.Append(background, batch.Int64(5)), freshet.CodeMisuse)
	batch.EndRow()
	check(t, appender.Append(background, &batch))
	equal(t, table(t, db, "SELECT * FROM t"), [][]any{{int64(5)}})
	wantCode(t, errorOf(freshet.NewAppender(background, db, "missing")), freshet.CodeNotFound)
}

func TestBadColumns(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT, s TEXT)")
	appender := must(freshet.NewAppender(background, db, "t"))
	two := freshet.Numbers("n", []int32{1, 2})
	for _, columns := range [][]freshet.Column{nil, {{}}, {two, freshet.Texts("s", nil)}, {two.WithNulls(nil)}} {
		wantCode(t, appender.AppendColumns(background, columns...), freshet.CodeMisuse)
	}
	wantCode(t, appender.AppendColumns(background, freshet.Numbers("x", []int8{1})), freshet.CodeNotFound)
	wantCode(t, appender.AppendColumns(background, freshet.Texts("s", []string{"\xff"})), freshet.CodeData)
	check(t, appender.AppendColumns(background, freshet.Texts("s", nil)))
	equal(t, count(t, db), 0)
}

func TestAppenderJoinsTheTransactionOfItsConnection(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT)")
	conn := must(db.Conn(background))
	appender := must(freshet.NewAppender(background, conn, "t"))
	column := freshet.Numbers("n", []int32{1, 2})
	tx := must(conn.BeginTx(background, nil))
	check(t, appender.AppendColumns(background, column))
	equal(t, []int{count(t, tx), count(t, db)}, []int{2, 0})
	check(t, tx.Rollback())
	check(t, conn.Close())
	wantError(t, appender.AppendColumns(background, column), sql.ErrConnDone)
	check(t, appender.Close())
	wantError(t, appender.Close(), freshet.ErrClosed)
	equal(t, count(t, db), 0)
}

func TestAppenderOutlivesItsTable(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n INT)")
	appender := must(freshet.NewAppender(background, db, "t"))
	column := freshet.Numbers("n", []int32{1})
	must(db.Exec("DROP TABLE t; CREATE TABLE t (s TEXT, n INT)"))
	if appender.AppendColumns(background, column) == nil {
		t.Error("rows went to a table that was dropped")
	}
	check(t, appender.AppendColumns(background, column))
	equal(t, table(t, db, "SELECT * FROM t"), [][]any{{nil, int64(1)}})
}

// A large batch goes in as columns where it can. Statements are the reference for what it must store.
func TestLargeBatchesStoreWhatInsertDoes(t *testing.T) {
	const columns = "(i INT, a BOOLEAN, c UInt64, d DOUBLE, e SYMBOL, f BLOB, g TIMESTAMP_NS, h TIMESTAMP, m DECIMAL(9,2), z INT[], s TEXT)"
	uniform := func(i int) []any {
		moment := newYear.Add(time.Duration(i * 250))
		row := []any{i, i%3 == 0, math.MaxUint64 - uint64(i), float64(i) / 4, strings.Repeat("é", i%7),
			[]byte{byte(i)}, moment, moment, "1.25", nil, newYear}
		row[1+i%(len(row)-1)] = nil
		return row
	}
	for name, change := range map[string]func(row []any){
		"uniform":             func([]any) {},
		"mixed numbers":       func(row []any) { row[3] = 1 },
		"a time out of nanos": func(row []any) { row[7] = newYear.AddDate(500, 0, 0) },
		"mixed times as text": func(row []any) { row[10] = newYear.Add(1) },
	} {
		db := open(t, "", "CREATE TABLE t "+columns+"; CREATE TABLE want "+columns)
		var batch freshet.Batch
		for i := range 200 {
			row := uniform(i)
			if i == 150 {
				change(row)
			}
			batch.Row(row...)
			must(db.Exec("INSERT INTO want VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row...))
		}
		check(t, must(freshet.NewAppender(background, db, "t")).Append(background, &batch))
		if !reflect.DeepEqual(table(t, db, "SELECT * FROM t ORDER BY i"), table(t, db, "SELECT * FROM want ORDER BY i")) {
			t.Errorf("%s: the rows differ", name)
		}
	}
}

func TestLargeBatchNamesItsBadRow(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (m INT NOT NULL, n INT)")
	appender := must(freshet.NewAppender(background, db, "t"))
	// The last has as many values as good rows would.
	for _, bad := range [][][]any{{{nil, 1}}, {{1, int64(1) << 40}}, {{1}, {1, 2, 3}}} {
		var batch freshet.Batch
		for i := range 200 {
			batch.Row(i, i)
		}
		for _, row := range bad {
			batch.Row(row...)
		}
		err := appender.Append(background, &batch)
		if refused := new(freshet.RowError); !errors.As(err, &refused) || refused.Row != 200 {
			t.Errorf("%v does not blame row 200", err)
		}
	}
	equal(t, count(t, db), 0)
}

func TestTextsOfEveryShortLength(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (s TEXT)")
	var texts []string
	var want [][]any
	for size := range 18 {
		texts = append(texts, "abcdefghijklmnopq"[:size])
		want = append(want, []any{texts[size]}, []any{texts[size]})
	}
	appender := must(freshet.NewAppender(background, db, "t"))
	// The second time, the buffers have room.
	for range 2 {
		check(t, appender.AppendColumns(background, freshet.Texts("s", texts)))
	}
	equal(t, table(t, db, "SELECT s FROM t ORDER BY s"), want)
}

// The examples of docs/go.md, which quotes them.

package freshet_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	freshet "freshet.invalid/freshet/bindings/go"
)

const sensorSchema = `CREATE TABLE readings (time TIMESTAMP, sensor SYMBOL, celsius DOUBLE);
	CREATE MATERIALIZED VIEW peaks AS SELECT sensor, max(celsius) AS peak FROM readings GROUP BY sensor`

func TestManualOpening(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "data")
	db, err := sql.Open("freshet", directory+"?memory_limit=16777216&sync=interval")
	check(t, err)
	defer db.Close()
	equal(t, scalar[int](t, db, "SELECT 6 * 7"), 42)
}

func TestManualUsers(t *testing.T) {
	ctx, password := context.Background(), "a long phrase"
	db := open(t, "", "CREATE USER ann WITH PASSWORD 'a long phrase'; CREATE GROUP readers")

	err := freshet.Authenticate(ctx, db, "ann", password)
	check(t, err)
	ann, err := freshet.As(ctx, db, freshet.Principal{Name: "ann"})
	check(t, err)
	guest, err := freshet.As(ctx, db, freshet.Principal{Name: "guest", External: true, Groups: []string{"readers"}})
	check(t, err)

	defer ann.Close()
	defer guest.Close()
	equal(t, scalar[string](t, ann, "SELECT current_user"), "ann")
	equal(t, scalar[string](t, guest, "SELECT current_user"), "guest")
}

func TestManualAppending(t *testing.T) {
	ctx, now := context.Background(), time.Unix(0, 0)
	db := open(t, "", sensorSchema)

	appender, err := freshet.NewAppender(ctx, db, "readings")
	check(t, err)
	defer appender.Close()

	var batch freshet.Batch
	batch.Time(now).Text("lab").Float64(21.5).EndRow()
	batch.Row(now, "hall", nil)        // shorter, but slower
	err = appender.Append(ctx, &batch) // a *RowError names a bad row
	check(t, err)
	batch.Reset()

	// The fastest way: numbers are read in place, as Arrow.
	err = appender.AppendColumns(ctx,
		freshet.Times("time", []time.Time{now, now}),
		freshet.Texts("sensor", []string{"lab", "hall"}),
		freshet.Numbers("celsius", []float64{23, 0}).WithNulls([]bool{false, true}))
	check(t, err)

	equal(t, scalar[int](t, db, "SELECT count(*) FROM readings"), 4)
	equal(t, table(t, db, "SELECT * FROM peaks ORDER BY sensor"), [][]any{{"hall", nil}, {"lab", 23.0}})
}

func TestManualSubscribing(t *testing.T) {
	ctx := context.Background()
	db := open(t, "", sensorSchema+"; INSERT INTO readings VALUES (now(), 'lab', 31), (now(), 'hall', 18)")

	peaks, err := freshet.Subscribe(ctx, db, "SELECT * FROM peaks WHERE peak > $1 EMIT CHANGES LIMIT 1", 30)
	check(t, err)
	hot := map[any]any{}
	for event := range peaks.Events {
		if event.Kind == freshet.EventSnapshot && !event.Continued {
			clear(hot)
		}
		for _, row := range event.Rows {
			if row.Weight > 0 {
				hot[row.Values[0]] = row.Values[1]
			} else {
				delete(hot, row.Values[0])
			}
		}
	}
	err = peaks.Err()

	check(t, err)
	equal(t, hot, map[any]any{"lab": 31.0})
}

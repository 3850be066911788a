// Bench compares bulk append from Go with the same loops written in C. Both sides make up each row as they
// go, and take turns; the round of each that takes the least processor time counts.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"time"

	freshet "freshet.invalid/freshet/bindings/go"
)

const (
	schema    = "CREATE TABLE readings (time TIMESTAMP, sensor SYMBOL, sequence BIGINT, value DOUBLE) TIMESTAMP(time) PARTITION BY DAY"
	batchRows = 10_000
)

var sensors = [4]string{"boiler", "cellar", "garage", "office"}

func main() {
	batches := flag.Int("batches", 200, "batches of 10,000 rows in each round")
	rounds := flag.Int("rounds", 5, "rounds of each loop")
	flag.Parse()
	if *batches < 1 || *rounds < 1 {
		log.Fatal("-batches and -rounds must be positive")
	}
	for _, layout := range []string{"rows", "columns"} {
		if err := compare(layout, *batches*batchRows, *rounds); err != nil {
			log.Fatal(err)
		}
	}
}

func compare(layout string, rows, rounds int) error {
	bestC, bestGo := math.Inf(1), math.Inf(1)
	for range rounds {
		inC, err := timeC(layout == "columns", rows)
		if err != nil {
			return err
		}
		inGo, err := timeGo(layout == "columns", rows)
		if err != nil {
			return err
		}
		bestC, bestGo = min(bestC, inC.Seconds()), min(bestGo, inGo.Seconds())
	}
	millions := float64(rows) / 1e6
	// tests/bench/embedding.py reads this line.
	fmt.Printf("%s: %.3f M rows/s from C, %.3f from Go\n", layout, millions/bestC, millions/bestGo)
	return nil
}

func timeGo(byColumn bool, rows int) (time.Duration, error) {
	ctx := context.Background()
	db, err := freshet.Open(freshet.Config{ManualTick: true})
	if err != nil {
		return 0, err
	}
	defer db.Close()
	if _, err := db.Exec(schema); err != nil {
		return 0, err
	}
	appender, err := freshet.NewAppender(ctx, db, "readings")
	if err != nil {
		return 0, err
	}
	appendAll := appendRows
	if byColumn {
		appendAll = appendColumns
	}
	start := processorTime()
	if err := appendAll(ctx, appender, rows); err != nil {
		return 0, err
	}
	taken := processorTime() - start

	var stored int
	if err = db.QueryRow("SELECT count(*) FROM readings").Scan(&stored); err == nil && stored != rows {
		err = fmt.Errorf("%d of %d rows were stored", stored, rows)
	}
	return taken, err
}

func appendRows(ctx context.Context, appender *freshet.Appender, rows int) error {
	var batch freshet.Batch
	for first := 0; first < rows; first += batchRows {
		batch.Reset()
		for i := first; i < first+batchRows; i++ {
			batch.UnixMicro(int64(i) * 1000).Text(sensors[i%4]).Int64(int64(i % 1000)).Float64(float64(i % 100)).EndRow()
		}
		if err := appender.Append(ctx, &batch); err != nil {
			return err
		}
	}
	return nil
}

func appendColumns(ctx context.Context, appender *freshet.Appender, rows int) error {
	times, sequences := make([]int64, batchRows), make([]int64, batchRows)
	names, values := make([]string, batchRows), make([]float64, batchRows)
	for first := 0; first < rows; first += batchRows {
		for at := range batchRows {
			i := first + at
			times[at], names[at], sequences[at], values[at] = int64(i)*1000, sensors[i%4], int64(i%1000), float64(i%100)
		}
		err := appender.AppendColumns(ctx, freshet.UnixMicros("time", times), freshet.Texts("sensor", names),
			freshet.Numbers("sequence", sequences), freshet.Numbers("value", values))
		if err != nil {
			return err
		}
	}
	return nil
}

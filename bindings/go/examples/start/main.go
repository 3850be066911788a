// Start keeps the highest price of each symbol in a view, and prints it.
package main

import (
	"database/sql"
	"fmt"
	"log"

	_ "freshet.invalid/freshet/bindings/go"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	db, err := sql.Open("freshet", ":memory:")
	check(err)
	defer db.Close()
	_, err = db.Exec(`CREATE TABLE trades (symbol TEXT, price DOUBLE);
		CREATE MATERIALIZED VIEW highs AS SELECT symbol, max(price) AS high FROM trades GROUP BY symbol`)
	check(err)
	_, err = db.Exec("INSERT INTO trades VALUES ($1, $2), ($1, $3)", "AMD", 104.5, 101)
	check(err)

	var symbol string
	var high float64
	check(db.QueryRow("SELECT * FROM highs").Scan(&symbol, &high))
	fmt.Println(symbol, high)
}

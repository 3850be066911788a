"""The workloads of workloads.cpp, kept up to date by DuckDB's SQL and by ClickHouse's materialized views.

Like the triggers, these keep running sums, and assume that no row is late. Each batch is put in a table of
the peer's own before the clock starts, so neither pays to convert it. Times are microseconds.
"""
from typing import NamedTuple

HOUR = 3_600_000_000
MINUTE = 60_000_000

# What a host would know of the batch that it passes: {first} and {last}, and the last row's {symbol}.
BOUNDS_OF_BATCH = """SELECT min(timestamp), max(timestamp), (
  SELECT CAST(substring(CAST(symbol AS TEXT), 4) AS BIGINT) FROM batch ORDER BY timestamp DESC LIMIT 1)
FROM batch"""


class Delta(NamedTuple):
    setup: str
    # Fills the table `batch` with the rows from {begin} up to {end}.
    stage: str
    step: str
    newest: str


def in_duckdb(setup, step, newest):
    return Delta(
        """CREATE TABLE feed AS SELECT symbol, price, amount, epoch_us(timestamp) AS timestamp FROM '{csv}';
        CREATE TYPE symbols AS ENUM (SELECT DISTINCT symbol FROM feed);
        CREATE TABLE trades (symbol symbols, price DOUBLE, amount DOUBLE, timestamp BIGINT);""" + setup,
        """CREATE OR REPLACE TABLE batch AS
        SELECT * REPLACE (symbol::symbols AS symbol) FROM feed WHERE rowid >= {begin} AND rowid < {end}""",
        f"BEGIN; INSERT INTO trades FROM batch; {step}; COMMIT",
        newest)


def in_clickhouse(setup, newest):
    columns = "symbol LowCardinality(String), price Float64, amount Float64, timestamp Int64"
    return Delta(
        f"""CREATE TABLE feed ENGINE = Memory AS
        SELECT rowNumberInAllBlocks() AS row, symbol, price, amount,
          toUnixTimestamp64Micro(timestamp) AS micros
        FROM file('{{csv}}', CSVWithNames,
          'symbol String, price Float64, amount Float64, timestamp DateTime64(6, ''UTC'')');
        CREATE TABLE batch ({columns}) ENGINE = Memory;
        CREATE TABLE trades ({columns}) ENGINE = Memory;""" + setup,
        """TRUNCATE TABLE batch;
        INSERT INTO batch SELECT symbol, price, amount, micros FROM feed
        WHERE row >= {begin} AND row < {end}""",
        "INSERT INTO trades SELECT * FROM batch",
        newest)


SO_FAR = "WINDOW w AS (PARTITION BY symbol ORDER BY timestamp ROWS UNBOUNDED PRECEDING)"
NEWEST_VALUE = "SELECT value FROM results WHERE timestamp = {last}"
OF_NEWEST_CANDLE = f"WHERE timestamp = {{last}} - {{last}} % {MINUTE} AND symbol = '{{symbol}}'"
DUCKDB_RESULTS = "CREATE TABLE results (timestamp BIGINT, symbol symbols, price DOUBLE, value DOUBLE);"
CLICKHOUSE_RESULTS = """CREATE TABLE results (
  timestamp Int64, symbol LowCardinality(String), price Float64, value Float64) ENGINE = Memory;"""
# A hash table, in which a key's last row takes the place of the one before.
HASH_TABLE = "ENGINE = Join(ANY, LEFT, {}) SETTINGS join_any_take_last_row = 1"

DUCKDB = {
    # A frame's sum is the symbol's running total, less that of 301 rows before.
    "average": in_duckdb(
        DUCKDB_RESULTS + """
        CREATE TABLE state AS
        SELECT unnest(enum_range(NULL::symbols))::symbols AS symbol, 0 AS n, 0e0 AS total;
        CREATE TABLE totals AS FROM state LIMIT 0""",
        f"""CREATE OR REPLACE TEMP TABLE delta AS
        SELECT timestamp, symbol, price, (n + row_number() OVER w)::INT AS n,
          total + sum(price) OVER w AS total
        FROM batch JOIN state USING (symbol) {SO_FAR};
        INSERT INTO totals SELECT symbol, n, total FROM delta;
        INSERT INTO results
        SELECT timestamp, d.symbol, price, (d.total - coalesce(t.total, 0)) / least(d.n, 301)
        FROM delta d LEFT JOIN totals t ON t.symbol = d.symbol AND t.n = d.n - 301;
        UPDATE state SET n = d.n, total = d.total
        FROM (SELECT symbol, max(n) AS n, arg_max(total, n) AS total FROM delta GROUP BY symbol) d
        WHERE state.symbol = d.symbol""",
        NEWEST_VALUE),
    # A trade is added at its time, and taken away again just over an hour later.
    "vwap": in_duckdb(
        DUCKDB_RESULTS + """
        CREATE TABLE state AS
        SELECT unnest(enum_range(NULL::symbols))::symbols AS symbol, 0e0 AS notional, 0e0 AS volume;
        SET VARIABLE expired = 0""",
        f"""CREATE OR REPLACE TEMP TABLE delta AS
        SELECT timestamp, symbol, price, amount,
          notional + sum(price * amount) OVER w AS notional, volume + sum(amount) OVER w AS volume
        FROM (FROM batch UNION ALL
              SELECT symbol, price, -amount, timestamp + {HOUR + 1} FROM trades
              WHERE timestamp >= getvariable('expired') AND timestamp < {{last}} - {HOUR})
        JOIN state USING (symbol) {SO_FAR};
        SET VARIABLE expired = {{last}} - {HOUR};
        INSERT INTO results SELECT timestamp, symbol, price, notional / volume FROM delta WHERE amount > 0;
        UPDATE state SET notional = d.notional, volume = d.volume
        FROM (SELECT symbol, arg_max(notional, timestamp) AS notional, arg_max(volume, timestamp) AS volume
              FROM delta GROUP BY symbol) d
        WHERE state.symbol = d.symbol""",
        NEWEST_VALUE),
    # With a bound on the time, this needs no index.
    "ohlcv": in_duckdb(
        """CREATE TABLE results (timestamp BIGINT, symbol symbols,
          open DOUBLE, high DOUBLE, low DOUBLE, close DOUBLE, volume DOUBLE)""",
        f"""MERGE INTO results r USING (
          SELECT timestamp // {MINUTE} * {MINUTE} AS timestamp, symbol, arg_min(price, timestamp) AS open,
            max(price) AS high, min(price) AS low, arg_max(price, timestamp) AS close, sum(amount) AS volume
          FROM batch GROUP BY 1, 2) d
        ON r.timestamp = d.timestamp AND r.symbol = d.symbol AND r.timestamp > {{first}} - {MINUTE}
        WHEN MATCHED THEN UPDATE SET high = greatest(r.high, d.high), low = least(r.low, d.low),
          close = d.close, volume = r.volume + d.volume
        WHEN NOT MATCHED THEN INSERT""",
        "SELECT open, high, low, close, volume FROM results " + OF_NEWEST_CANDLE),
}

CLICKHOUSE = {
    # As in DuckDB, with a ring of 301 totals for each symbol. No batch has that many rows of one.
    "average": in_clickhouse(
        CLICKHOUSE_RESULTS + f"""
        CREATE TABLE state (symbol String, n UInt64, total Float64) {HASH_TABLE.format('symbol')};
        CREATE TABLE rings (symbol String, slot UInt16, total Float64) {HASH_TABLE.format('symbol, slot')};
        CREATE TABLE delta (timestamp Int64, symbol String, price Float64, n UInt64, total Float64,
          value Float64) ENGINE = Null;
        CREATE MATERIALIZED VIEW to_delta TO delta AS
        SELECT timestamp, symbol, price,
          joinGet('bench.state', 'n', toString(symbol)) + row_number() OVER w AS n,
          joinGet('bench.state', 'total', toString(symbol)) + sum(price) OVER w AS total,
          (total - joinGet('bench.rings', 'total', toString(symbol), toUInt16(n % 301))) / least(n, 301)
            AS value
        FROM trades {SO_FAR};
        CREATE MATERIALIZED VIEW to_results TO results AS SELECT timestamp, symbol, price, value FROM delta;
        CREATE MATERIALIZED VIEW to_state TO state AS SELECT symbol, n, total FROM delta;
        CREATE MATERIALIZED VIEW to_rings TO rings AS
        SELECT symbol, toUInt16(n % 301) AS slot, total FROM delta""",
        NEWEST_VALUE),
    # As in DuckDB. In a view, `trades` is only the batch, so the rows that expire come from a copy.
    "vwap": in_clickhouse(
        CLICKHOUSE_RESULTS + f"""
        CREATE TABLE state (symbol String, notional Float64, volume Float64) {HASH_TABLE.format('symbol')};
        CREATE TABLE frame AS trades ENGINE = Memory
        SETTINGS min_rows_to_keep = 400000, max_rows_to_keep = 400000;
        CREATE TABLE delta (timestamp Int64, symbol LowCardinality(String), price Float64, amount Float64,
          notional Float64, volume Float64) ENGINE = Null;
        CREATE MATERIALIZED VIEW to_delta TO delta AS
        SELECT timestamp, symbol, price, amount,
          joinGet('bench.state', 'notional', toString(symbol)) + sum(price * amount) OVER w AS notional,
          joinGet('bench.state', 'volume', toString(symbol)) + sum(amount) OVER w AS volume
        FROM (SELECT symbol, price, amount, timestamp FROM trades UNION ALL
              SELECT symbol, price, -f.amount, f.timestamp + {HOUR + 1} FROM frame f
              WHERE f.timestamp >= (SELECT max(timestamp) FROM frame) - {HOUR}
                AND f.timestamp < (SELECT max(timestamp) FROM trades) - {HOUR}) {SO_FAR};
        CREATE MATERIALIZED VIEW to_results TO results AS
        SELECT timestamp, symbol, price, notional / volume AS value FROM delta WHERE amount > 0;
        CREATE MATERIALIZED VIEW to_frame TO frame AS
        SELECT symbol, price, amount, timestamp FROM delta WHERE amount > 0;
        CREATE MATERIALIZED VIEW to_state TO state AS SELECT symbol, notional, volume FROM delta""",
        NEWEST_VALUE),
    # Each batch adds partial candles, which a read merges.
    "ohlcv": in_clickhouse(
        f"""CREATE MATERIALIZED VIEW results ENGINE = Memory AS
        SELECT intDiv(t.timestamp, {MINUTE}) * {MINUTE} AS timestamp, symbol, min(t.timestamp) AS opened,
          argMin(price, t.timestamp) AS open, max(price) AS high, min(price) AS low,
          argMax(price, t.timestamp) AS close, sum(amount) AS volume
        FROM trades t GROUP BY 1, 2""",
        "SELECT argMin(open, opened), max(high), min(low), argMax(close, opened), sum(volume) FROM results "
        + OF_NEWEST_CANDLE),
}

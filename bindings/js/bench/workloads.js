// The three workloads of tests/bench/workloads.cpp, in each contender's best idiom. `value` is the newest row's.
export const SYMBOLS = Array.from({ length: 1000 }, (_, i) => `SYM${i}`);

/** 100 trades a second, as columns; times are microseconds. */
export function* batches(rows) {
  let [state, made] = [1, 0];
  const below = (bound) => (state = (state * 48271) % 2147483647) % bound;
  const cents = SYMBOLS.map(() => 500 + below(50_000));
  for (;;) {
    const batch = { timestamp: new BigInt64Array(rows), symbol: new Int32Array(rows), price: new Float64Array(rows), amount: new Float64Array(rows) };
    for (let i = 0; i < rows; i++) {
      const symbol = (batch.symbol[i] = below(SYMBOLS.length));
      batch.price[i] = (cents[symbol] = Math.max(1, cents[symbol] + below(7) - 3)) / 100;
      batch.amount[i] = (1 + below(500_000)) / 1000;
      batch.timestamp[i] = BigInt(1_767_225_600_000_000 + 10_000 * made++);
    }
    yield batch;
  }
}

const window = (frame) => `OVER (PARTITION BY symbol ORDER BY timestamp ${frame})`;
const vwap = (frame) => `sum(price * amount) ${window(frame)} / sum(amount) ${window(frame)}`;
const live = (value) => `CREATE LIVE VIEW results FLUSH EVERY 1s START FROM BEGINNING AS SELECT timestamp, symbol, price, ${value} AS value FROM trades`;
const ROW_RESULTS = 'CREATE TABLE results (timestamp BIGINT, symbol TEXT, price DOUBLE, value DOUBLE);';
const CANDLE_RESULTS = `CREATE TABLE results (timestamp BIGINT, symbol TEXT, open DOUBLE, high DOUBLE, low DOUBLE, close DOUBLE,
  value DOUBLE, PRIMARY KEY (timestamp, symbol))`;

// DuckDB keeps running sums, as in tests/bench/peers/deltas.py.
const SO_FAR = 'WINDOW w AS (PARTITION BY symbol ORDER BY timestamp ROWS UNBOUNDED PRECEDING)';
const stateOf = (columns) => `CREATE TABLE state AS SELECT 'SYM' || range AS symbol, ${columns} FROM range(${SYMBOLS.length});`;

export const WORKLOADS = [
  {
    name: 'average',
    bucket: 1n,
    freshet: live(`avg(price) ${window('ROWS 300 PRECEDING')}`),
    duckdb: {
      setup: `${ROW_RESULTS} ${stateOf('0 AS n, 0e0 AS total')} CREATE TABLE totals AS FROM state LIMIT 0`,
      step: `CREATE OR REPLACE TABLE delta AS
          SELECT timestamp, symbol, price, (n + row_number() OVER w)::INT AS n, total + sum(price) OVER w AS total
          FROM batch JOIN state USING (symbol) ${SO_FAR};
        INSERT INTO totals SELECT symbol, n, total FROM delta;
        INSERT INTO results SELECT timestamp, d.symbol, price, (d.total - coalesce(t.total, 0)) / least(d.n, 301)
          FROM delta d LEFT JOIN totals t ON t.symbol = d.symbol AND t.n = d.n - 301;
        UPDATE state SET n = d.n, total = d.total
          FROM (SELECT symbol, max(n) AS n, arg_max(total, n) AS total FROM delta GROUP BY symbol) d WHERE state.symbol = d.symbol`,
    },
    sqlite: `${ROW_RESULTS}
      CREATE TABLE state (symbol TEXT PRIMARY KEY, ring INTEGER, seen INTEGER, total REAL) WITHOUT ROWID;
      CREATE TABLE rings (slot INTEGER PRIMARY KEY, price REAL);
      CREATE TRIGGER on_trade AFTER INSERT ON trades BEGIN
        INSERT INTO state VALUES (NEW.symbol, NEW.rowid * 301, 1, NEW.price) ON CONFLICT DO UPDATE SET seen = seen + 1,
          total = total + NEW.price - coalesce((SELECT price FROM rings WHERE slot = ring + seen % 301), 0);
        REPLACE INTO rings VALUES ((SELECT ring + (seen - 1) % 301 FROM state WHERE symbol = NEW.symbol), NEW.price);
        INSERT INTO results SELECT NEW.timestamp, NEW.symbol, NEW.price, total / min(seen, 301) FROM state WHERE symbol = NEW.symbol;
      END`,
  },
  {
    name: 'vwap',
    bucket: 1n,
    freshet: live(vwap("RANGE '1' HOUR PRECEDING")),
    duckdb: {
      setup: `${ROW_RESULTS} ${stateOf('0e0 AS notional, 0e0 AS volume')} SET VARIABLE horizon = 0`,
      step: `SET VARIABLE expired = getvariable('horizon');
        SET VARIABLE horizon = (SELECT max(timestamp) - 3600000000 FROM batch);
        CREATE OR REPLACE TABLE delta AS
          SELECT timestamp, symbol, price, amount, notional + sum(price * amount) OVER w AS notional, volume + sum(amount) OVER w AS volume
          FROM (FROM batch UNION ALL SELECT timestamp + 3600000001, symbol, price, -amount FROM trades
            WHERE timestamp >= getvariable('expired') AND timestamp < getvariable('horizon'))
          JOIN state USING (symbol) ${SO_FAR};
        INSERT INTO results SELECT timestamp, symbol, price, notional / volume FROM delta WHERE amount > 0;
        UPDATE state SET notional = d.notional, volume = d.volume
          FROM (SELECT symbol, arg_max(notional, timestamp) AS notional, arg_max(volume, timestamp) AS volume FROM delta GROUP BY symbol) d
          WHERE state.symbol = d.symbol`,
    },
    sqlite: `${ROW_RESULTS}
      CREATE TABLE state (symbol TEXT PRIMARY KEY, notional REAL, volume REAL) WITHOUT ROWID;
      CREATE TABLE frame (timestamp INTEGER PRIMARY KEY, symbol TEXT, notional REAL, amount REAL);
      CREATE TRIGGER on_expiry AFTER DELETE ON frame BEGIN
        UPDATE state SET notional = notional - OLD.notional, volume = volume - OLD.amount WHERE symbol = OLD.symbol;
      END;
      CREATE TRIGGER on_trade AFTER INSERT ON trades BEGIN
        DELETE FROM frame WHERE timestamp < NEW.timestamp - 3600000000;
        INSERT INTO frame VALUES (NEW.timestamp, NEW.symbol, NEW.price * NEW.amount, NEW.amount);
        INSERT INTO state VALUES (NEW.symbol, NEW.price * NEW.amount, NEW.amount) ON CONFLICT DO UPDATE SET
          notional = notional + excluded.notional, volume = volume + excluded.volume;
        INSERT INTO results SELECT NEW.timestamp, NEW.symbol, NEW.price, notional / volume FROM state WHERE symbol = NEW.symbol;
      END`,
  },
  {
    name: 'ohlcv',
    bucket: 60_000_000n,
    freshet: `CREATE MATERIALIZED VIEW results AS SELECT time_bucket('1 minute', timestamp) AS timestamp, symbol, first(price, timestamp) AS open,
      max(price) AS high, min(price) AS low, last(price, timestamp) AS close, sum(amount) AS value FROM trades GROUP BY 1, 2`,
    duckdb: {
      setup: CANDLE_RESULTS,
      step: `INSERT INTO results SELECT timestamp // 60000000 * 60000000, symbol, arg_min(price, timestamp), max(price), min(price),
          arg_max(price, timestamp), sum(amount) FROM batch GROUP BY 1, 2
        ON CONFLICT DO UPDATE SET high = greatest(high, excluded.high), low = least(low, excluded.low), close = excluded.close,
          value = value + excluded.value`,
    },
    sqlite: `${CANDLE_RESULTS} WITHOUT ROWID;
      CREATE TRIGGER on_trade AFTER INSERT ON trades BEGIN
        INSERT INTO results VALUES (NEW.timestamp / 60000000 * 60000000, NEW.symbol, NEW.price, NEW.price, NEW.price, NEW.price, NEW.amount)
        ON CONFLICT DO UPDATE SET high = max(high, NEW.price), low = min(low, NEW.price), close = NEW.price, value = value + NEW.amount;
      END`,
    // It has no moving frames, so it runs only this one.
    perspective: {
      group_by: ['minute', 'symbol'],
      columns: ['open', 'high', 'low', 'price', 'amount'],
      expressions: { open: '"price"', high: '"price"', low: '"price"' },
      aggregates: { open: 'first', high: 'high', low: 'low', price: 'last', amount: 'sum' },
    },
  },
];

// Loads the module named on the command line, and keeps a view up to date through the C ABI.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';

const OK = 0;
const SYNTAX = 1;
const ROW = 100;
const DONE = 101;
const TERMINATED = -1;

const { default: load } = await import(pathToFileURL(process.argv[2]));
const wasm = await load();
const out = wasm._malloc(4);

// The handle that a successful call stored in `out`.
function handle(status) {
  assert.equal(status, OK);
  return wasm.getValue(out, '*');
}

const db = handle(wasm._freshet_open(0, out, 0));
const connection = handle(wasm._freshet_connect(db, out, 0));
const execute = (sql) => wasm._freshet_execute(connection, wasm.stringToNewUTF8(sql), TERMINATED, 0);

assert.equal(execute('SELEC 1'), SYNTAX);
assert.equal(
  execute(`
    CREATE TABLE t (ts TIMESTAMP, k SYMBOL, x LONG) TIMESTAMP(ts) PARTITION BY DAY;
    CREATE LIVE VIEW v FLUSH EVERY 1s START FROM BEGINNING AS
      SELECT ts, sum(x) OVER (PARTITION BY k ORDER BY ts ROWS 1 PRECEDING) AS pair FROM t;`),
  OK,
);
assert.equal(wasm._freshet_tick(db, 0n, 0, 0), OK);
assert.equal(execute(`INSERT INTO t VALUES ('2026-01-01', 'a', 5000000000), ('2026-01-02', 'a', 7)`), OK);

const query = wasm.stringToNewUTF8('SELECT pair FROM v ORDER BY ts');
const statement = handle(wasm._freshet_prepare(connection, query, TERMINATED, out, 0, 0));
const result = handle(wasm._freshet_run(statement, out, 0));
for (const wanted of [5000000000n, 5000000007n]) {
  assert.equal(wasm._freshet_result_next(result, 0), ROW);
  assert.equal(wasm._freshet_result_int64(result, 0), wanted);
}
assert.equal(wasm._freshet_result_next(result, 0), DONE);

wasm._freshet_result_close(result);
wasm._freshet_statement_close(statement);
wasm._freshet_disconnect(connection);
wasm._freshet_close(db);

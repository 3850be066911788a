// The module that ships refuses what is past each limit, within caps on its memory and its time.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

import { open } from 'freshet';

const PAGES_IN_A_GIGABYTE = 2 ** 14;
const MOST_PROCESSOR_SECONDS = 20;
setFlagsFromString(`--wasm-max-mem-pages=${PAGES_IN_A_GIGABYTE}`);

// A test's own timeout cannot interrupt a call into the module. This one allows for a busy machine.
const interruptibly = (work) => runInNewContext('work()', { work }, { timeout: 120_000 });
const numbered = (count, write, separator) => Array.from({ length: count }, (_, i) => write(i + 1)).join(separator);

const SETUP = `
  CREATE TABLE v0 (ts TIMESTAMP, x DOUBLE) TIMESTAMP(ts) PARTITION BY DAY;
  INSERT INTO v0 VALUES ('2026-01-01', 1), ('2026-06-01', 2);
  CREATE STREAM s (k INT) WITH (KAFKA_TOPIC = 's', VALUE_FORMAT = 'JSON')`;

const PAST_LIMITS = [
  ['the length of a statement', /at most 134217728 bytes/, (db) => db.exec(`SELECT 1 --${'x'.repeat(2 ** 27)}`)],
  ['nested expressions', /nested more than 200/, (db) => db.exec(`SELECT ${'('.repeat(100_000)}1`)],
  ['nested queries', /nested more than 48/, (db) => db.exec(`${'SELECT x FROM ('.repeat(49)}SELECT x FROM v0${')'.repeat(49)}`)],
  ['columns', /at most 4096 columns/, (db) => db.exec(`CREATE TABLE w (${numbered(4097, (i) => `c${i} INT`, ', ')})`)],
  ['joined tables', /at most 128 tables/, (db) => db.exec(`SELECT 1 FROM v0 ${numbered(128, (i) => `JOIN v0 t${i} USING (ts)`, ' ')}`)],
  ['a field of a file', /longer than 32 MB/, (db) => db.import('notes', `a\n${'x'.repeat(33 * 2 ** 20)}\n`)],
  ['a text', /longer than 1 GiB/, (db) => db.exec("SELECT repeat('ab', 536870913)")],
  ['a chain of views', /at most 100 links/, (db) => db.exec(numbered(101, (i) => `CREATE MATERIALIZED VIEW v${i} AS SELECT x FROM v${i - 1}`, ';'))],
  ['a frame', /at most 1000000000 rows/, (db) => db.exec('SELECT sum(x) OVER (ORDER BY ts ROWS 1000000001 PRECEDING) FROM v0')],
  ['the windows of a row', /at most 100000 windows/, (db) => db.exec('CREATE TABLE h AS SELECT k, count(*) FROM s WINDOW HOPPING (SIZE 2 DAYS, ADVANCE BY 1 SECOND) GROUP BY k')],
  ['filled gaps', /at most 100000000 rows/, (db) => db.query('SELECT ts, sum(x) FROM v0 SAMPLE BY 1T FILL(NULL)')],
];

for (const [name, refusal, work] of PAST_LIMITS) {
  test(`past the limit on ${name}`, async (t) => {
    const db = await open({ mode: 'sync', memoryLimit: 192 * 2 ** 20 });
    t.after(() => db.close());
    db.exec(SETUP);
    const before = process.cpuUsage();
    assert.throws(() => interruptibly(() => work(db)), refusal);
    assert.ok(process.cpuUsage(before).user < MOST_PROCESSOR_SECONDS * 1e6);
    assert.deepEqual(db.query('SELECT sum(x) AS x FROM v0'), [{ x: 3 }]);
  });
}

test('the cap on memory holds', () => {
  const memory = new WebAssembly.Memory({ initial: 1 });
  assert.throws(() => memory.grow(PAGES_IN_A_GIGABYTE), RangeError);
});

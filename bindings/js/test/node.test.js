import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { getEventListeners, once } from 'node:events';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { test } from 'node:test';

import * as arrow from 'apache-arrow';
import { FreshetError, PreciseDate, open } from 'freshet';
import { toArrow } from 'freshet/arrow';

import { opened } from './opened.js';
import { PACKAGE, ROOT, scratchFolder } from './support.js';

const NATIVE = join(ROOT, 'build/release/freshet');
const TRADES = `
  CREATE TABLE trades (t TIMESTAMP, k SYMBOL, x DOUBLE DEFAULT 7) TIMESTAMP(t) PARTITION BY DAY;
  CREATE MATERIALIZED VIEW totals AS SELECT k, sum(x) AS total FROM trades GROUP BY k;`;
const totals = (db) => db.query('SELECT * FROM totals ORDER BY k');

test('values of every type come back as they went', async (t) => {
  const db = await opened(t, `CREATE TABLE v (b BOOLEAN, i INT, l BIGINT, d DOUBLE, s TEXT, m DECIMAL(30,2), day DATE,
    t TIMESTAMP, n TIMESTAMP_NS, bytes BLOB, id UUID, j JSON, list BIGINT[], part STRUCT(a INT, "__proto__" TEXT))`);
  const row = {
    b: true, i: -5, l: 2n ** 63n - 1n, d: -0, s: '\ufeffπ😀', m: '-0.05', day: new Date('1969-07-20'),
    t: new PreciseDate(-1000n), n: new PreciseDate(1_700_000_000_123_456_789n), bytes: Uint8Array.of(0, 255),
    id: '01234567-89ab-cdef-0123-456789abcdef', j: { big: [12345678901234567890n], s: '1234567890123456' },
    list: [1, null, 2n ** 60n], part: JSON.parse('{"a":1,"__proto__":"x"}'),
  };
  const nulls = Object.fromEntries(Object.keys(row).map((name) => [name, null]));
  await db.append('v', [row, nulls]);
  assert.deepEqual(await db.query('SELECT * FROM v'), [row, nulls]);
  assert.equal(JSON.stringify(row.n), '"2023-11-14T22:13:20.123456789Z"');
  for (const name of ['b', 'i', 'l', 's', 'm', 't', 'n', 'bytes', 'id'])
    assert.deepEqual(await db.query(`SELECT i FROM v WHERE ${name} = $1`, [row[name]]), [{ i: -5 }], name);
  assert.deepEqual(await db.query("SELECT INTERVAL '1 month 2 days 3 seconds' AS i"), [{ i: { months: 1, days: 2, microseconds: 3e6 } }]);

  await db.exec('CREATE TABLE copy AS SELECT * FROM v WHERE FALSE');
  const table = arrow.tableFromIPC(arrow.tableToIPC(toArrow(await db.run('SELECT * FROM v'))));
  assert.deepEqual([...table.getChild('l')], [row.l, null]);
  assert.deepEqual([...table.getChild('s')].map((text) => text?.slice(-3)), ['π😀', undefined]);
  await db.append('copy', table);
  assert.deepEqual(await db.query('SELECT * FROM copy'), [row, nulls]);
});

test('rows come as objects, columns, Arrow or text', async (t) => {
  const db = await opened(t, TRADES);
  await db.append('trades', [{ t: 1000, k: 'a', x: 1 }, { t: 1000.5, k: 'a' }, { t: 1001, k: 'a', x: null }]);
  await db.append('trades', { t: BigInt64Array.of(2_000_000n), k: { indices: Uint8Array.of(1), dictionary: ['a', 'b'] }, x: Float32Array.of(2) });
  const table = arrow.tableFromArrays({ t: [0, 3000, 4000].map((ms) => new Date(ms)), k: ['z', 'c', null], x: [9, null, 3] });
  await db.append('trades', table.slice(1));
  await db.append('trades', Readable.from(['t,k', ',x\n1970-01-02,d,4\n']));
  assert.deepEqual((await totals(db)).map(Object.values), [['a', 8], ['b', 2], ['c', null], ['d', 4], [null, 3]]);
  const columns = (await db.run('SELECT t, x FROM trades LIMIT 3')).columns();
  assert.deepEqual(columns, { t: BigInt64Array.of(1_000_000n, 1_000_500n, 1_001_000n), x: [1, 7, null] });

  await assert.rejects(db.append('trades', [{ t: 1, k: 'e' }, { t: null, k: 'e', x: 1 }]), { code: 'CONSTRAINT' });
  await assert.rejects(db.append('trades', [{ t: 1.7e15 }]), /as milliseconds is not a time/);
  await assert.rejects(db.append('trades', { t: [1, 2], k: ['a'] }), /'k' has 1 values/);
  await assert.rejects(db.append('trades', [{ t: 1, nope: 1 }]), /nope/);
  assert.equal((await totals(db)).length, 5);
});

test('a live stream is committed row by row', async (t) => {
  const db = await opened(t, 'CREATE TABLE notes (n INT, note TEXT)');
  const counts = [];
  async function* chunks() {
    for (const chunk of ['note,', 'n\n"a\n', 'b",1\nc', ',2']) {
      yield chunk;
      counts.push((await db.query('SELECT * FROM notes')).length);
    }
  }
  assert.equal(await db.import('notes', chunks(), { live: true }), 2);
  assert.deepEqual(counts, [0, 0, 1, 1]);
  assert.deepEqual(await db.query('SELECT * FROM notes'), [{ n: 1, note: 'a\nb' }, { n: 2, note: 'c' }]);
});

test('an error has its code and its place', async (t) => {
  const db = await opened(t, '');
  const sql = "SELECT 1;\nSELECT '😀', nope";
  const error = await db.exec(sql).catch((thrown) => thrown);
  assert.ok(error instanceof FreshetError);
  assert.deepEqual([error.code, error.position], ['NOT_FOUND', { line: 2, column: 13, offset: sql.indexOf('nope'), length: 4 }]);
  await assert.rejects(db.query('SELECT $1'), { code: 'MISUSE' });
  await assert.rejects(db.query(`SELECT ${'('.repeat(5000)}1`), /nested/);
  await db.close();
  await assert.rejects(db.query('SELECT 1'), /closed/);
});

test('an endless query can be aborted', async (t) => {
  const db = await opened(t, '');
  const endless = 'SELECT sum(i % 7) FROM generate_series(1, 1000000000000) AS g(i)';
  const controller = new AbortController();
  setTimeout(() => controller.abort(), 30);
  await assert.rejects(db.query(endless, [], { signal: controller.signal }), { name: 'AbortError' });
  assert.deepEqual(await db.query('SELECT count(*) AS n FROM generate_series(1, 1000000) AS g(i)'), [{ n: 1e6 }]);
});

for (const mode of ['inline', 'sync']) {
  test(`a subscriber's rows equal the view's, also once it is replaced (${mode})`, async (t) => {
    const db = await opened(t, TRADES, { mode });
    const rows = new Set();
    let calls = 0;
    const stop = db.subscribe('SELECT * FROM totals', ({ added, removed }) => {
      calls++;
      for (const row of removed) assert.ok(rows.delete(row));
      for (const row of added) rows.add(row);
    });
    for (const change of [
      () => db.append('trades', [{ t: 1, k: 'a', x: 1 }]),
      () => db.append('trades', [{ t: 0, k: 'a', x: 2 }]),
      () => db.exec('CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT k, max(x) AS total FROM trades GROUP BY k'),
    ]) {
      await change();
      if (mode !== 'sync') await new Promise(setImmediate);
      assert.deepEqual([...rows], await totals(db));
    }
    stop();
    await db.exec('DELETE FROM trades');
    await new Promise(setImmediate);
    assert.equal(calls, 4);
  });
}

test('an iterator per frame gives the net of what it missed', async (t) => {
  const db = await opened(t, TRADES);
  const changes = db.changes('SELECT * FROM totals WHERE k = $1', { params: ['a'], perFrame: true });
  assert.equal((await changes.next()).value.snapshot, true);
  for (const x of [1, 2, 3]) await db.append('trades', [{ t: x, k: 'a', x }]);
  const { added, removed } = (await changes.next()).value;
  assert.deepEqual({ added, removed }, { added: [{ k: 'a', total: 6 }], removed: [] });
  const pending = changes.next();
  await db.close();
  assert.equal((await pending).done, true);
});

test('it ticks by itself, and knows time zones', async (t) => {
  const db = await opened(t, 'CREATE MATERIALIZED VIEW beats REFRESH EVERY 1 SECOND APPEND AS SELECT now() AS at');
  for await (const { snapshot } of db.changes('SELECT * FROM beats')) if (!snapshot) break;
  const [{ t: time }] = await db.query("SELECT to_timezone(TIMESTAMP '2100-07-01 12:00', 'europe/oslo') AS t");
  assert.deepEqual(time, new Date('2100-07-01T14:00Z'));
});

test('a rollup answers a pipe query', async (t) => {
  const db = await opened(t, 'CREATE MATERIALIZED VIEW v AS | stats count by code');
  await db.ingest([{ code: 500 }, 'code=500', { code: 'x' }]);
  const result = await db.run('| stats count by code');
  assert.deepEqual(result.rows(), [{ code: 500, count: 2 }, { code: 'x', count: 1 }]);
  assert.deepEqual(result.acceleratedBy, [{ view: 'v', rowsRead: 2, rowsCovered: 3 }]);
});

test('the native program and the module open each other\'s files, one at a time', async (t) => {
  const path = join(scratchFolder(t), 'db');
  execFileSync(NATIVE, ['--db', path, '-c', `${TRADES} INSERT INTO trades VALUES ('2026-01-01', 'a', 0.1)`]);
  const db = await open({ path });
  await db.append('trades', [{ t: 5, k: 'a', x: 0.2 }]);
  await assert.rejects(open({ path }), { code: 'BUSY' });
  assert.equal(spawnSync(NATIVE, ['--db', path, '-c', 'SELECT 1']).status, 1);
  const restore = await db.backup();
  await db.close();
  const expected = [{ k: 'a', total: 0.1 + 0.2 }];
  assert.deepEqual(JSON.parse(execFileSync(NATIVE, ['--db', path, '--format', 'json', '-c', 'SELECT * FROM totals'])), expected);
  assert.deepEqual(await totals(await opened(t, '', { path: `${path}2`, restore })), expected);
});

test('a killed process has lost no acknowledged row', async (t) => {
  const path = scratchFolder(t);
  const script = `const db = await (await import('freshet')).open({ path: process.argv[1] }); await db.exec(process.argv[2]);
    for (let x = 1; ; x++) { await db.append('trades', [{ t: x, k: 'a', x: 1 }]); if (x === 200) console.log(x); }`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, path, TRADES], { cwd: PACKAGE });
  await once(child.stdout, 'data');
  child.kill('SIGKILL');
  await once(child, 'exit');
  const db = await opened(t, '', { path, onNotice() {} });
  const [{ n }] = await db.query('SELECT count(*) AS n FROM trades');
  assert.ok(n >= 200);
  assert.deepEqual(await totals(db), [{ k: 'a', total: n }]);
});

test('an import takes the options of COPY', async (t) => {
  const db = await opened(t, 'CREATE TABLE t (x INT)');
  const options = { format: 'csv', copyOptions: 'HEADER false, SKIP 1' };
  await db.import('t', '9\n4\n', options);
  await assert.rejects(db.import('t', new Blob(['9\n4\n']), { ...options, live: true }), { code: 'UNSUPPORTED' });
  assert.deepEqual(await db.query('SELECT x FROM t'), [{ x: 4 }]);
});

test('a live stream finds its header, whatever that is made of or follows', async (t) => {
  for (const [header, options] of [['数\t名\n', {}], ['\n数\t名\n', { format: 'tsv' }], ['\ufeff"数\n"\t名\n', {}]]) {
    const db = await opened(t, 'CREATE TABLE t ("数" INT, "名" TEXT)');
    await db.import('t', Readable.from([header, '1\ta\n', '2\tb\n', '3\tc\n']), { ...options, live: true });
    assert.deepEqual((await db.query('SELECT * FROM t')).map(Object.values), [[1, 'a'], [2, 'b'], [3, 'c']]);
  }
});

test('appends go on once a query has replaced their table', async (t) => {
  const db = await opened(t, 'CREATE TABLE t (at TIMESTAMP NOT NULL)');
  await db.append('t', [{ at: 1000 }]);
  await db.query("SELECT create_hypertable('t', by_range('at'), migrate_data => true)");
  await db.append('t', [{ at: 2000 }]);
  assert.deepEqual(await db.query('SELECT at FROM t'), [{ at: new Date(1000) }, { at: new Date(2000) }]);
});

test('the net of a change and a new snapshot removes the very rows that were given', async (t) => {
  const view = 'MATERIALIZED VIEW v AS SELECT x FROM t WHERE x';
  const db = await opened(t, `CREATE TABLE t (x INT); INSERT INTO t VALUES (1); CREATE ${view} > 0`);
  const changes = db.changes('SELECT * FROM v', { perFrame: true });
  const [given] = (await changes.next()).value.added;
  await db.exec(`INSERT INTO t VALUES (1); CREATE OR REPLACE ${view} > 1`);
  const { added, removed } = (await changes.next()).value;
  assert.deepEqual([added.length, removed.length, removed[0] === given], [0, 1, true]);
});

test('Node stays up only for work that a subscriber may be waiting for', () => {
  const scripts = [
    "(await open()).subscribe('SELECT 1', () => {})",
    `const db = await open({ mode: 'sync' });
     db.exec('CREATE MATERIALIZED VIEW v REFRESH AFTER 1 HOUR AS SELECT 1 AS x');
     setTimeout(db.subscribe('SELECT * FROM v', () => {}), 200)`,
  ];
  for (const script of scripts)
    execFileSync(process.execPath, ['--input-type=module', '-e', `import { open } from 'freshet'; ${script}`], { cwd: PACKAGE, timeout: 40_000 });
});

for (const mode of ['inline', 'sync']) {
  test(`a subscription that has ended lets go of its signal (${mode})`, async (t) => {
    const db = await opened(t, 'CREATE TABLE t (x INT); INSERT INTO t VALUES (1)', { mode });
    const { signal } = new AbortController();
    await new Promise((resolve) => db.subscribe('SELECT * FROM t EMIT CHANGES LIMIT 1', resolve, { signal }));
    await new Promise(setImmediate);
    assert.deepEqual(getEventListeners(signal, 'abort'), []);
  });
}

test('files that are not what they should be are refused at once', async (t) => {
  const folder = scratchFolder(t);
  await opened(t, '');
  await assert.rejects(open({ assets: { zones: '../README.md' } }), /does not hold the time zones/);
  await assert.rejects(open({ path: folder, restore: { MANIFEST: { 0: 1 } } }), /must be a Uint8Array/);
});

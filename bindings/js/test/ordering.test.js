import assert from 'node:assert/strict';
import { test } from 'node:test';

import { opened } from './opened.js';

const TABLE = 'CREATE TABLE t (a INT)';
const SLOW = 'SELECT sum(i % 7) FROM generate_series(1, 1000000000000) AS g(i)';

for (const mode of ['inline', 'sync']) {
  test(`no transaction swallows writes unseen, in the mode ${mode}`, async (t) => {
    const notices = [];
    const db = await opened(t, TABLE, { mode, onNotice: (notice) => notices.push(notice) });
    await assert.rejects(async () => db.exec("BEGIN; INSERT INTO t VALUES (1); INSERT INTO t VALUES ('x'); COMMIT"), { code: 'DATA' });
    await db.exec('BEGIN');
    assert.deepEqual(await db.query('SELECT * FROM t'), []);
    await db.close();
    assert.deepEqual(notices, ['closing rolled back a transaction that was still open']);
  });

  test(`a script that fails rolls back a transaction that it began after another, in the mode ${mode}`, async (t) => {
    const db = await opened(t, `${TABLE}; BEGIN; INSERT INTO t VALUES (1)`, { mode });
    await assert.rejects(async () => db.exec('COMMIT; BEGIN; INSERT INTO t VALUES (2); SELEC'), { code: 'SYNTAX' });
    assert.deepEqual(await db.query('SELECT * FROM t'), [{ a: 1 }]);
  });

  test(`an append that fails within a transaction leaves none of its rows, in the mode ${mode}`, async (t) => {
    const db = await opened(t, 'CREATE TABLE t (a INT NOT NULL, b INT DEFAULT 7); BEGIN', { mode });
    await db.append('t', [{ a: 1 }, { a: 2, b: 2 }]);
    await assert.rejects(async () => db.append('t', [{ a: 3 }, { a: null, b: 4 }]), { code: 'CONSTRAINT' });
    await db.exec('COMMIT');
    assert.deepEqual(await db.query('SELECT * FROM t'), [{ a: 1, b: 7 }, { a: 2, b: 2 }]);
  });

  test(`a slow subscriber gets what was committed before closing, in the mode ${mode}`, async (t) => {
    const db = await opened(t, TABLE, { mode });
    const seen = [];
    await new Promise((resolve) => {
      db.subscribe('SELECT * FROM t', ({ added }) => seen.push(...added.map(({ a }) => a)) === 3 && resolve(), { perFrame: true });
      for (const a of [1, 2, 3]) db.append('t', [{ a }]);
      db.close();
    });
    assert.deepEqual(seen.sort(), [1, 2, 3]);
  });
}

test('calls that nobody awaits keep their order and their values', async (t) => {
  const db = await opened(t, `${TABLE}; CREATE TABLE b (v BLOB)`);
  const [bytes, a] = [Uint8Array.of(1), Int32Array.of(2)];
  const calls = [db.append('t', 'a\n1\n'), db.append('t', { a }, { transfer: true }), db.run('INSERT INTO b VALUES ($1)', [bytes])];
  bytes[0] = a[0] = 9;
  const [rows, imported] = [db.query('SELECT a, v FROM t, b ORDER BY a'), db.import('t', new Blob(['a\n3\n']))];
  await Promise.all([...calls, db.close()]);
  assert.deepEqual(await rows, [1, 2].map((value) => ({ a: value, v: Uint8Array.of(1) })));
  assert.equal(await imported, 1);
});

test('an abort ends a script, and a call that waits its turn', async (t) => {
  const db = await opened(t, TABLE);
  const [first, second] = [new AbortController(), new AbortController()];
  const slow = assert.rejects(db.query(SLOW, [], first), { name: 'AbortError' });
  const waiting = db.query('SELECT 1', [], second);
  second.abort();
  await assert.rejects(waiting, { name: 'AbortError' });
  first.abort();
  await slow;
  const script = `BEGIN; INSERT INTO t VALUES (1); ${'SELECT sum(i) FROM generate_series(1, 1000000) AS g(i);'.repeat(10_000)} COMMIT`;
  await assert.rejects(db.exec(script, { signal: AbortSignal.timeout(20) }), { name: 'TimeoutError' });
  assert.deepEqual(await db.query('SELECT * FROM t'), []);
});

test('a write that has started is not reported as aborted', async (t) => {
  const db = await opened(t, TABLE);
  const result = await db.run('INSERT INTO t SELECT * FROM generate_series(1, 1000000) RETURNING a', [], { signal: AbortSignal.timeout(1) });
  assert.equal(result.length, 1_000_000);
});

test('an iterator can be left while it waits', async (t) => {
  const changes = (await opened(t, TABLE)).changes('SELECT * FROM t');
  await changes.next();
  const waiting = changes.next();
  await changes.return();
  assert.equal((await waiting).done, true);
});

test('a quote within a field holds back no rows of a live stream', async (t) => {
  const db = await opened(t, 'CREATE TABLE parts (n INT, part TEXT)');
  async function* chunks() {
    yield 'n,part\n1,5" pipe\n';
    assert.deepEqual(await db.query('SELECT part FROM parts'), [{ part: '5" pipe' }]);
    yield '2,"a""\n';
    yield 'b"\n';
  }
  assert.equal(await db.import('parts', chunks(), { live: true }), 2);
});

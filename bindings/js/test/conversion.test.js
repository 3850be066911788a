import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { test } from 'node:test';

import * as arrow from 'apache-arrow';
import { PreciseDate, open } from 'freshet';

import { opened } from './opened.js';

async function stored(t, type, data) {
  const db = await opened(t, `CREATE TABLE t (v ${type})`);
  await db.append('t', data);
  return (await db.query('SELECT v FROM t')).map(({ v }) => v);
}
const rows = (...values) => values.map((v) => ({ v }));

test('input that holds no rows is refused, and any that does is read', async (t) => {
  for (const data of [Promise.resolve(rows(1)), {}, [{}], new Map([['v', 1]]), Readable.from(rows(1))])
    await assert.rejects(stored(t, 'INT', data), { code: 'MISUSE' });
  for (const data of [new Set(rows(1, 2)), rows(1, 2).values(), Buffer.from('v\n1\n2\n'), { v: arrow.vectorFromArray([1, 2]) }])
    assert.deepEqual(await stored(t, 'INT', data), [1, 2]);
  await assert.rejects(stored(t, 'TEXT', { v: { indices: Uint8Array.of(0), dictionary: [10] } }), /only strings/);
  assert.deepEqual(await stored(t, 'TEXT', Readable.from(['v\n\ud83d', '\ude00\n'])), ['😀']);
});

test('a value that its column would round is refused', async (t) => {
  for (const type of ['BIGINT', 'INT', 'UInt64'])
    for (const value of [1.5, 2 ** 60]) await assert.rejects(stored(t, type, rows(1, null, value)), /no exact/);
  await assert.rejects(stored(t, 'TIMESTAMP', rows(new PreciseDate(1_000_000_001n))), /01.000000001Z, which is no exact TIMESTAMP/);
  assert.deepEqual(await stored(t, 'BIGINT', { v: Float64Array.of(3) }), [3]);
});

test('values keep their contents whatever their neighbours', async (t) => {
  const bytes = Uint8Array.of(1, 255);
  assert.deepEqual(await stored(t, 'TEXT', rows(12345, 1.5, null)), ['12345', '1.5', null]);
  assert.deepEqual(await stored(t, 'BLOB', rows(bytes.buffer)), [bytes]);
  assert.deepEqual(await stored(t, 'BLOB', rows(Buffer.from(bytes), 'a')), [bytes, Uint8Array.of(97)]);
  assert.deepEqual(await stored(t, 'BLOB[]', rows([bytes])), [[bytes]]);
  assert.deepEqual(await stored(t, 'JSON', rows(true)), [true]);
  assert.deepEqual(await stored(t, 'JSON', rows(1.5)), [1.5]);
  assert.deepEqual(await stored(t, 'JSON', rows([new Set([1]), new Error('no'), 2 ** 60])), [[[1], { name: 'Error', message: 'no' }, 2 ** 60]]);
  const [interval, long] = [{ months: 1, days: -2, microseconds: 3 }, { id: '1234567890123456', text: 'x'.repeat(12e6) }];
  assert.deepEqual(await stored(t, 'INTERVAL', rows(interval)), [interval]);
  assert.deepEqual(await stored(t, 'JSON', rows(long)), [long]);
});

test('columns of one name all reach the row', async (t) => {
  const db = await opened(t, '');
  assert.deepEqual(await db.query('SELECT 1 AS v, 2 AS v, 3 AS v_2'), [{ v: 1, v_3: 2, v_2: 3 }]);
});

test('wrong options and arguments are named', async (t) => {
  for (const options of ['name', { path: ':memory:' }, { memoryLimit: Infinity }, { now: 0 }, { sync: false }, { mode: 'worker' }, { path: 1 }])
    await assert.rejects(open(options), { code: 'MISUSE' });
  const db = await opened(t, '');
  for (const call of [db.query('SELECT $1', 1), db.ingest('a'), db.import('t', 1), db.exec(), db.query()]) await assert.rejects(call, { code: 'MISUSE' });
});

test('a name is not cut short at a zero byte', async (t) => {
  const db = await opened(t, 'CREATE TABLE t (v INT)');
  const calls = [db.append('t\0x', rows(1)), db.append('t', [{ 'v\0x': 1 }]), db.import('t\0x', 'v\n1\n'), db.ingest(['a'], { index: 'a\0x' })];
  await Promise.all(calls.map((call) => assert.rejects(call, { code: 'MISUSE', message: /zero bytes/ })));
});

test('what has no value in SQL is refused', async (t) => {
  const db = await opened(t, '');
  const inTheYear3000 = new PreciseDate(BigInt(Date.UTC(3000)) * 1_000_000n + 1n);
  for (const value of [Date.now, Symbol('a'), inTheYear3000]) await assert.rejects(db.query('SELECT $1', [value]), { code: 'DATA' });
  await assert.rejects(stored(t, 'TEXT', rows('a', Date.now)), /has a function/);
});

// node-postgres, which sends every parameter as text of no type, but a Buffer as binary.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import pg from 'pg';

import { startServer } from './serving.js';

let server;
let pool;

before(async () => {
  server = await startServer({ adminPassword: 's3cret' });
  pool = new pg.Pool({ host: '127.0.0.1', port: server.pgPort, user: 'admin', password: 's3cret', max: 4 });
});

after(async () => {
  await pool.end();
  await server.stop();
});

test('values keep their types', async () => {
  await pool.query(`CREATE TABLE things (yes BOOLEAN, n INT, big BIGINT, x DOUBLE, price DECIMAL(6,2), at TIMESTAMP,
    note TEXT, bytes BLOB, doc JSON, tags TEXT[], times TIMESTAMP[], nothing INT)`);
  const at = new Date('2026-01-02T03:04:05.678Z');
  const thing = {
    yes: true,
    n: -7,
    big: '9007199254740993',
    x: 0.1,
    price: '1.50',
    at,
    note: "{it's}",
    bytes: Buffer.from([0, 255]),
    doc: { a: [1] },
    tags: ['a,b', null, 'c\\\n"'],
    times: [at],
    nothing: null,
  };
  const values = Object.values(thing);
  const inserted = await pool.query(
    `INSERT INTO things VALUES (${values.map((_, i) => `$${i + 1}`)}) RETURNING *`,
    values,
  );
  assert.deepEqual([inserted.command, inserted.rowCount, inserted.rows], ['INSERT', 1, [thing]]);
  const found = await pool.query('SELECT * FROM things WHERE at = $1 AND n = ANY($2)', [at, [-7, 8]]);
  assert.deepEqual(found.rows, [thing]);
});

test('a pool writes through a named statement, and a view follows', async () => {
  const results = await pool.query(
    'CREATE TABLE hits (n INT); CREATE MATERIALIZED VIEW total AS SELECT sum(n)::INT AS n FROM hits',
  );
  assert.equal(results.length, 2);
  const insert = (n) => pool.query({ name: 'hit', text: 'INSERT INTO hits VALUES ($1)', values: [n] });
  await Promise.all(Array.from({ length: 100 }, (_, i) => insert(i + 1)));
  assert.deepEqual((await pool.query('SELECT n FROM total')).rows, [{ n: 5050 }]);
});

test('an error fails its transaction', async () => {
  const client = await pool.connect();
  try {
    await client.query('CREATE TABLE once (n INT PRIMARY KEY)');
    await client.query('BEGIN');
    await client.query('INSERT INTO once VALUES ($1)', [1]);
    await assert.rejects(client.query('INSERT INTO once VALUES ($1)', [1]), { code: '23505' });
    await assert.rejects(client.query('SELECT 1'), { code: '25P02' });
    await client.query('ROLLBACK');
    await assert.rejects(client.query('SELECT m FROM once'), { code: '42703', position: '8' });
    assert.equal((await client.query('SELECT * FROM once')).rowCount, 0);
  } finally {
    client.release();
  }
});

test('rows come in pages, and changes as events', async () => {
  const paged = await pool.query({ text: 'SELECT * FROM generate_series(1, 25)', rows: 10 });
  assert.equal(paged.rows.length, 25);

  await pool.query("CREATE TABLE feed (word TEXT); INSERT INTO feed VALUES ('first')");
  const client = await pool.connect();
  const words = [];
  await new Promise((resolve, reject) => {
    client
      .query(new pg.Query('SELECT word FROM feed EMIT CHANGES LIMIT 2'))
      .on('row', ({ word }) => {
        if (words.push(word) === 1) pool.query("INSERT INTO feed VALUES ('second')").catch(reject);
      })
      .on('end', resolve)
      .on('error', reject);
  });
  client.release();
  assert.deepEqual(words, ['first', 'second']);
});

test('a wrong password is refused', async () => {
  const client = new pg.Client({ host: '127.0.0.1', port: server.pgPort, user: 'admin', password: 'wrong' });
  await assert.rejects(client.connect(), { code: '28P01' });
});

// The examples of the manual, which quotes them.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { open } from 'freshet';

import { ROOT, launch, serve } from './support.js';

test('the first page follows its trades', async (t) => {
  const browser = await launch();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${await serve(ROOT)}examples/start.html`);
  await page.getByText('no trades yet').waitFor();
  for (const price of ['104.5', '110']) {
    await page.fill('input', price);
    await page.click('button');
    await page.getByText(`AMD ${price}`).waitFor();
  }
});

test('a listener and a query see an append', async (t) => {
  const log = t.mock.method(console, 'log', () => undefined);

  const db = await open(); // or open({ path: 'opfs://ticks' }), or a directory in Node
  await db.exec(`
    CREATE TABLE trades (symbol SYMBOL, price DOUBLE, at TIMESTAMP) TIMESTAMP(at) PARTITION BY DAY;
    CREATE MATERIALIZED VIEW highs AS SELECT symbol, max(price) AS high FROM trades GROUP BY symbol`);
  db.subscribe('SELECT * FROM highs', ({ added, removed }) => console.log(added, removed));
  await db.append('trades', [{ symbol: 'AMD', price: 101.5, at: new Date() }]);
  const rows = await db.query('SELECT high FROM highs WHERE symbol = $1', ['AMD']);
  await db.close();

  assert.deepEqual(rows, [{ high: 101.5 }]);
  assert.deepEqual(log.mock.calls.map((call) => call.arguments), [[[], []], [[{ symbol: 'AMD', high: 101.5 }], []]]);
});

test('an iterator gives the changes of each frame', async () => {
  const db = await open();
  await db.exec('CREATE TABLE highs (high INT); INSERT INTO highs VALUES (7)');
  const drawn = [];
  const draw = (...change) => (drawn.push(change), db.close());

  for await (const { added, removed } of db.changes('SELECT * FROM highs', { perFrame: true })) {
    draw(added, removed);
  }

  assert.deepEqual(drawn, [[[{ high: 7 }], []]]);
});

test('calls act for a user', async (t) => {
  const [db, password] = [await open(), 'a long phrase'];
  t.after(() => db.close());
  await db.exec(`CREATE USER ann WITH PASSWORD '${password}'; CREATE GROUP readers`);

  await db.authenticate('ann', password);
  await db.connectAs('ann');
  await db.connectAs({ name: 'guest', groups: ['readers'] }); // someone without an account

  assert.deepEqual(await db.query('SELECT current_user AS name'), [{ name: 'guest' }]);
});

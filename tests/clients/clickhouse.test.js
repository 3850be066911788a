// ClickHouse's own client, and hypequery on top of it.
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { after, before, test } from 'node:test';

import { ClickHouseError, ClickHouseLogLevel, createClient, TupleParam } from '@clickhouse/client';
import { createQueryBuilder, logger } from '@hypequery/clickhouse';
import { between, createDatasetClient, dataset, dimension, divide, eq, measure, nullIfZero } from '@hypequery/datasets';

import { startServer } from './serving.js';

const PASSWORD = 'p@ss:word';
let server;
let client;

const connect = (options = {}) =>
  createClient({
    url: `http://127.0.0.1:${server.port}`,
    username: 'admin',
    password: PASSWORD,
    log: { level: ClickHouseLogLevel.OFF },
    ...options,
  });
const command = (query) => client.command({ query });
const rowsOf = async (query, options = {}, by = client) =>
  (await by.query({ query, format: 'JSONEachRow', ...options })).json();

before(async () => {
  logger.configure({ enabled: false });
  server = await startServer({ adminPassword: PASSWORD });
  client = connect();
});

after(async () => {
  await client.close();
  await server.stop();
});

test('it pings, with and without a query', async () => {
  assert.deepEqual(await client.ping(), { success: true });
  assert.deepEqual(await client.ping({ select: true }), { success: true });
});

test('it inserts and selects in each format', async () => {
  await command('CREATE TABLE notes (id UInt32, text Nullable(String), at DateTime) ENGINE = MergeTree ORDER BY id');
  const at = '2026-01-02 03:04:05';
  const objects = [
    { id: 1, text: 'a,"b"\tc', at },
    { id: 2, text: null, at },
  ];
  const arrays = objects.map(Object.values);
  const csv = `1,"a,""b""\tc","${at}"\n2,\\N,"${at}"\n`;
  const tsv = `1\ta,"b"\\tc\t${at}\n2\t\\N\t${at}\n`;
  const meta = [
    { name: 'id', type: 'UInt32' },
    { name: 'text', type: 'Nullable(String)' },
    { name: 'at', type: 'DateTime' },
  ];
  const cases = {
    JSONEachRow: objects,
    JSONCompactEachRow: arrays,
    JSONCompactEachRowWithNamesAndTypes: [meta.map((c) => c.name), meta.map((c) => c.type), ...arrays],
    JSON: { meta, data: objects },
    JSONCompact: { meta, data: arrays },
    JSONObjectEachRow: { row_1: objects[0], row_2: objects[1] },
    CSV: csv,
    CSVWithNames: `"id","text","at"\n${csv}`,
    TabSeparated: tsv,
    TabSeparatedWithNames: `id\ttext\tat\n${tsv}`,
  };
  for (const [format, values] of Object.entries(cases)) {
    const isText = typeof values === 'string';
    await command('TRUNCATE TABLE notes');
    const { summary } = await client.insert({
      table: 'notes',
      format,
      values: isText ? Readable.from([values], { objectMode: false }) : values,
    });
    assert.equal(summary.written_rows, '2', format);
    assert.deepEqual(await rowsOf('SELECT * FROM notes ORDER BY id'), objects, format);
    const result = await client.query({ query: 'SELECT * FROM notes ORDER BY id', format });
    const read = await (isText ? result.text() : result.json());
    assert.deepEqual(values.meta ? { meta: read.meta, data: read.data } : read, values, format);
  }
});

test('it inserts chosen columns, and dates as JavaScript writes them', async () => {
  await command("CREATE TABLE visits (at DateTime64(3), page String DEFAULT '/', n UInt64) ENGINE = Memory");
  const values = [{ at: new Date('2026-01-02T03:04:05.678Z'), page: 'ignored', n: '18446744073709551615' }];
  await client.insert({ table: 'default.visits', format: 'JSONEachRow', values, columns: ['at', 'n'] });
  await client.insert({ table: 'visits', format: 'JSONEachRow', values, columns: { except: ['page'] } });
  const row = { at: '2026-01-02 03:04:05.678', page: '/', n: '18446744073709551615' };
  const clickhouse_settings = { output_format_json_quote_64bit_integers: 1 };
  assert.deepEqual(await rowsOf('SELECT * FROM visits', { clickhouse_settings }), [row, row]);
});

test('parameters of every kind stay values, in the URL or in a form', async () => {
  const text = "a'b\\c\t\n? $1 {x:String} é";
  const query = `SELECT {text:String} AS text, {n:Int32} + 1 AS n, {none:Nullable(String)} AS none,
    {flag:Bool} AS flag, {at:DateTime64(3)} AS at, {list:Array(String)} AS list, {pair:Tuple(UInt8, String)} AS pair,
    {map:Map(String, Array(UInt8))} AS map, count() AS found
    FROM numbers(10) WHERE number IN {ids:Array(UInt64)} LIMIT {most:UInt8}`;
  const query_params = {
    ...{ text, n: -3, none: null, flag: true, at: new Date('2026-01-02T03:04:05.678Z'), list: [text, ''] },
    ...{ pair: new TupleParam([1, text]), map: new Map([[text, [1]]]), ids: [1, 5, 50], most: 1 },
  };
  const expected = {
    ...{ text, n: -2, none: null, flag: true, at: '2026-01-02 03:04:05.678', list: [text, ''] },
    ...{ pair: [1, text], map: { [text]: [1] }, found: 2 },
  };
  for (const use_multipart_params of [false, true]) {
    assert.deepEqual(await rowsOf(query, { query_params, use_multipart_params }), [expected]);
  }
});

test('rows stream both ways, compressed', async (t) => {
  const zipping = connect({ compression: { request: true, response: true } });
  t.after(() => zipping.close());
  await command('CREATE TABLE many (n UInt32, filler String) ENGINE = MergeTree ORDER BY n');
  const rows = Array.from({ length: 20_000 }, (_, n) => ({ n, filler: 'x'.repeat(80) }));
  await zipping.insert({ table: 'many', format: 'JSONEachRow', values: Readable.from(rows) });
  const result = await zipping.query({ query: 'SELECT * FROM many', format: 'JSONEachRow' });
  assert.equal(result.response_headers['content-encoding'], 'gzip');
  const read = [];
  for await (const piece of result.stream()) read.push(...piece.map((row) => row.json()));
  assert.deepEqual(read, rows);
});

test('failures are ClickHouseErrors, and a stream that fails is not taken for whole', async (t) => {
  const fails = (type, code) => (error) =>
    error instanceof ClickHouseError && error.type === type && error.code === code;
  await assert.rejects(rowsOf('SELECT * FROM missing'), fails('UNKNOWN_TABLE', '60'));
  await assert.rejects(command('CREATE TABEL t'), fails('SYNTAX_ERROR', '62'));
  await assert.rejects(rowsOf('SELECT lower(1)'), (error) => /^[A-Z]+_[A-Z_]+$/.test(error.type));
  await assert.rejects(rowsOf("SELECT repeat('x', 200), throwIf(number = 20000) FROM numbers(30000)"));
  const stranger = connect({ password: 'wrong' });
  t.after(() => stranger.close());
  await assert.rejects(rowsOf('SELECT 1', {}, stranger), fails('AUTHENTICATION_FAILED', '516'));
});

test('a hypequery dataset reads the target of a refreshable view', async () => {
  await command(
    'CREATE TABLE orders (shop String, total UInt32, refunded UInt8, at DateTime) ENGINE = MergeTree ORDER BY at',
  );
  await command(`CREATE TABLE shop_days (day Date, shop LowCardinality(String), orders UInt64, refunds UInt64,
    largest UInt32) ENGINE = MergeTree ORDER BY (shop, day)`);
  const queryBuilder = createQueryBuilder({
    url: `http://127.0.0.1:${server.port}`,
    username: 'admin',
    password: PASSWORD,
  });
  const order = (shop, total, refunded, day) => ({ shop, total, refunded, at: new Date(`2026-03-${day}T10:00:00Z`) });
  await queryBuilder
    .insert('orders')
    .values([
      ...[
        order("Al's", 10, 0, '02'),
        order("Al's", 30, 1, '02'),
        order("Al's", 20, 0, '03'),
        order("Al's", 5, 0, '09'),
      ],
      ...[order('Bo', 70, 1, '03'), order('Bo', 99, 0, '20')],
    ])
    .execute();
  await command(`CREATE MATERIALIZED VIEW shop_days_refresh REFRESH EVERY 1 DAY TO shop_days AS
    SELECT toDate(at) AS day, shop, count() AS orders, countIf(refunded = 1) AS refunds, max(total) AS largest
    FROM orders GROUP BY day, shop`);
  await command('SYSTEM WAIT VIEW shop_days_refresh');

  const ShopDays = dataset('shopDays', {
    source: 'shop_days',
    timeKey: 'day',
    dimensions: { day: dimension.timestamp(), shopName: dimension.string({ column: 'shop' }) },
    measures: { orders: measure.sum('orders'), refunds: measure.sum('refunds'), largestOrder: measure.max('largest') },
  });
  const refundRate = ShopDays.metric('refundRate', {
    uses: Object.fromEntries(['orders', 'refunds'].map((name) => [name, ShopDays.metric(name, { measure: name })])),
    formula: ({ refunds, orders }) => divide(refunds, nullIfZero(orders)),
  });
  const analytics = createDatasetClient({ queryBuilder });
  const table = async (...query) =>
    (await analytics.execute(...query)).data.map((row) => Object.values(row).map(String).join(' '));

  const filters = [between('day', '2026-03-01', '2026-03-10')];
  const byShop = { dimensions: ['shopName'], filters };
  assert.deepEqual(
    await table(ShopDays, {
      ...byShop,
      measures: ['orders', 'largestOrder'],
      orderBy: [{ field: 'orders', direction: 'desc' }],
    }),
    ["Al's 4 30", 'Bo 1 70'],
  );
  assert.deepEqual(await table(refundRate, { ...byShop, orderBy: [{ field: 'refundRate', direction: 'asc' }] }), [
    "Al's 0.25",
    'Bo 1',
  ]);
  assert.deepEqual(await table(ShopDays, { by: 'week', measures: ['orders'], filters: [eq('shopName', "Al's")] }), [
    '2026-03-01 3',
    '2026-03-08 1',
  ]);
  assert.deepEqual(await table(ShopDays, { by: 'month', measures: ['orders'] }), ['2026-03-01 6']);
});

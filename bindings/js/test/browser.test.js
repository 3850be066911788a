// The package in a page without a bundler.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { chromium } from 'playwright-core';

import { PACKAGE, ROOT, launchOptions, scratchFolder, serve } from './support.js';

const site = await serve(join(PACKAGE, 'dist'));
const SCHEMA = `CREATE TABLE IF NOT EXISTS t (i BIGINT, pad TEXT);
  CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT count(*) AS n, max(i) AS last FROM t`;

// A profile on disk, since a private window keeps its files in memory.
async function profile(t) {
  let context;
  t.after(() => context.close());
  context = await chromium.launchPersistentContext(scratchFolder(t), launchOptions());
  return context;
}

async function tab(context, options, page) {
  page ??= await context.newPage();
  await page.goto(site);
  await page.evaluate(async ([settings, schema]) => {
    globalThis.db = await (await import('/index.js')).open(settings);
    await globalThis.db.exec(schema);
  }, [options, SCHEMA]);
  return page;
}

const view = (page) => page.evaluate(async () => (await globalThis.db.query('SELECT * FROM v'))[0]);

test('a worker follows appends, takes their buffers, and can be aborted', async (t) => {
  const page = await tab(await profile(t), {});
  assert.equal(page.workers().length, 1);
  const outcome = await page.evaluate(async () => {
    const { db } = globalThis;
    const [kept, given] = [BigInt64Array.of(1n), BigInt64Array.of(2n, 3n)];
    const done = new Promise((resolve) => db.subscribe('SELECT * FROM v', ({ added }) => added[0].n === 3 && resolve(added), { perFrame: true }));
    await db.append('t', { i: kept });
    await db.append('t', { i: given }, { transfer: true });
    const endless = db.query('SELECT sum(i) FROM generate_series(1, 1000000000000) AS g(i) WHERE i < 0', [], { signal: AbortSignal.timeout(50) });
    const error = await db.query('SELEC').catch((thrown) => thrown);
    return [await done, kept.length, given.length, await endless.catch(({ name }) => name), error.code, error.column];
  });
  assert.deepEqual(outcome, [[{ n: 3, last: 3 }], 1, 0, 'TimeoutError', 'SYNTAX', 1]);
});

test("the page's own thread runs it without promises", async (t) => {
  const page = await tab(await profile(t), { mode: 'sync' });
  assert.equal(page.workers().length, 0);
  assert.deepEqual(await page.evaluate(() => (globalThis.db.append('t', [{ i: 4 }]), globalThis.db.query('SELECT * FROM v')[0])), { n: 1, last: 4 });
});

test('rows outlast a reload and a killed tab, and a second tab is told', async (t) => {
  const context = await profile(t);
  const options = { path: 'opfs://ticks' };
  let page = await tab(context, options);
  await page.evaluate(() => globalThis.db.append('t', [{ i: 1 }]));
  await assert.rejects(tab(context, options), /open in another tab/);
  await tab(context, options, page);
  assert.deepEqual(await view(page), { n: 1, last: 1 });

  for (const more of [30, 45, 52]) {
    const acknowledged = await page.evaluate((count) => new Promise((resolve) => {
      const write = async () => {
        const [{ last }] = await globalThis.db.query('SELECT * FROM v');
        for (let i = last + 1; ; i++) {
          await globalThis.db.append('t', [{ i, pad: 'x'.repeat(2000) }]);
          if (i % 4 === 0) await globalThis.db.exec('CHECKPOINT');
          if (i === last + count) resolve(i);
        }
      };
      write();
    }), more);
    const crashed = page.waitForEvent('crash');
    (await context.newCDPSession(page)).send('Page.crash').catch(() => {});
    await crashed;
    await page.close();
    page = await tab(context, options);
    const { n, last } = await view(page);
    assert.ok(n === last && last >= acknowledged, `${n} rows up to ${last}, of ${acknowledged}`);
  }

  const folder = scratchFolder(t);
  const files = await page.evaluate(async () => Object.entries(await globalThis.db.backup()).map(([name, bytes]) => [name, bytes.toBase64()]));
  for (const [name, bytes] of files) writeFileSync(join(folder, name), bytes, 'base64');
  const native = execFileSync(join(ROOT, 'build/release/freshet'), ['--db', folder, '--format', 'json', '-c', 'SELECT * FROM v']);
  assert.deepEqual(JSON.parse(native), [await view(page)]);
});

test("a call after closing takes no files, in a worker of the program's own", async (t) => {
  const page = await tab(await profile(t), {});
  const script = `import { open } from '${site}index.js';
    const options = { path: 'opfs://own', mode: 'sync' };
    async function reopened() {
      const db = await open(options);
      db.exec('CREATE TABLE t (x INT); INSERT INTO t VALUES (7)');
      db.close();
      try { db.query('SELECT 1'); } catch { await new Promise((resolve) => setTimeout(resolve, 500)); }
      return (await open(options)).query('SELECT x FROM t');
    }
    reopened().then(postMessage, (error) => postMessage(error.message));`;
  const rows = await page.evaluate((text) => new Promise((resolve) => {
    new Worker(URL.createObjectURL(new Blob([text], { type: 'text/javascript' })), { type: 'module' }).onmessage = ({ data }) => resolve(data);
  }), script);
  assert.deepEqual(rows, [{ x: 7 }]);
});

test('an exhausted quota refuses a write and loses none', async (t) => {
  const context = await profile(t);
  const page = await context.newPage();
  await page.goto(site);
  const devtools = await context.newCDPSession(page);
  await devtools.send('Storage.overrideQuotaForOrigin', { origin: site, quotaSize: 24 << 20 });
  await tab(context, { path: 'opfs://small' }, page);
  const [written, code, message] = await page.evaluate(async () => {
    for (let i = 0; ; i++) {
      const pad = Array.from({ length: 8 }, () => crypto.getRandomValues(new Uint8Array(65536)).toBase64()).join('');
      const error = await globalThis.db.append('t', [{ i, pad }]).catch((thrown) => thrown);
      if (error) return [i, error.code, error.message];
    }
  });
  assert.equal(code, 'IO');
  assert.match(message, /quota is used up/);
  await devtools.send('Storage.overrideQuotaForOrigin', { origin: site });
  await tab(context, { path: 'opfs://small' }, page);
  assert.deepEqual(await view(page), { n: written, last: written - 1 });
});

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';

import { PACKAGE, launch, serve } from './support.js';

const browser = await launch();
after(() => browser.close());
const site = await serve(join(PACKAGE, 'playground/dist'));

async function playground(t, options) {
  const page = await browser.newPage(options);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
  await page.goto(site);
  await page.locator('#chart canvas').waitFor();
  return page;
}

test('each example draws rows that change', async (t) => {
  const page = await playground(t);
  const kinds = { Live: 'live', Continuous: 'continuous', Refreshable: 'refreshable', Persistent: 'persistent', 'Log rollup': 'rollup', Materialized: 'materialized' };
  for (const [name, kind] of Object.entries(kinds)) {
    await page.getByRole('button', { name, exact: true }).click();
    await page.locator('.node', { hasText: `${kind} · active` }).first().waitFor();
    await page.locator('#chart canvas').waitFor();
    const rows = await page.locator('#table tbody').textContent();
    await page.waitForFunction((before) => document.querySelector('#table tbody').textContent !== before, rows);
    assert.equal(await page.locator('#message.error').count(), 0, await page.locator('#message').textContent());
  }
});

test('faults are underlined, whether they show in typing or in running', async (t) => {
  const page = await playground(t);
  await page.locator('.cm-content').fill('SELECT 1;\nSELEC 2');
  await page.locator('.cm-lintRange-error', { hasText: 'SELEC' }).waitFor();
  await page.locator('.cm-content').fill('SELECT 1;\nSELECT nope FROM trades');
  await page.keyboard.press('Control+Enter');
  await page.locator('.cm-lintRange-error', { hasText: 'nope' }).waitFor();
  assert.match(await page.locator('#message.error').textContent(), /Invalid column: nope/);
});

test('an endless query can be stopped', async (t) => {
  const page = await playground(t);
  await page.locator('#chart canvas').waitFor();
  await page.locator('.cm-content').fill('SELECT sum(i % 7) FROM generate_series(1, 1000000000000) AS g(i)');
  await page.keyboard.press('Control+Enter');
  await page.getByRole('button', { name: 'Stop' }).click();
  await page.locator('#message', { hasText: 'Stopped.' }).waitFor();
  await page.locator('.cm-content').fill('SELECT 6 * 7 AS answer');
  await page.keyboard.press('Control+Enter');
  assert.equal(await page.locator('#table:has(th:text("answer")) td').textContent(), '42');
});

test('a write is run once, whatever its comments say', async (t) => {
  const page = await playground(t);
  await page.locator('.cm-content').fill(`CREATE TABLE t (v BLOB);\n-- show it\n${'-'.repeat(80)}\nINSERT INTO t VALUES ('a') RETURNING v;`);
  await page.getByRole('button', { name: 'Run all' }).click();
  await page.locator('#table td', { hasText: '\\x61' }).waitFor();
  await page.waitForTimeout(600);
  await page.locator('.cm-content').fill('SELECT count(*) AS written FROM t');
  await page.keyboard.press('Control+Enter');
  assert.equal(await page.locator('#table:has(th:text("written")) td').textContent(), '1');
});

test('a dropped file is shown as text, on a narrow screen too', async (t) => {
  const page = await playground(t, { viewport: { width: 375, height: 700 } });
  const markup = '<img src=x onerror=alert(1)>';
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([`name,${text}\n${text},2\n`], `${text}.csv`));
    return transfer;
  }, markup);
  await page.dispatchEvent('#editor', 'drop', { dataTransfer });
  await page.locator('#table td', { hasText: markup }).waitFor();
  assert.equal(await page.locator('main img[src=x]').count(), 0);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

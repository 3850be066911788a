import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';

import { open } from 'freshet';

import { opened } from './opened.js';
import { scratchFolder } from './support.js';

const ACCOUNTS = `CREATE TABLE t (x INT); INSERT INTO t VALUES (7);
  CREATE USER ann WITH PASSWORD 'sécret'; GRANT INSERT ON t TO ann; CREATE GROUP readers; GRANT SELECT ON t TO readers`;
const DENIED = { code: 'DENIED' };

for (const mode of ['inline', 'sync']) {
  test(`only the right password authenticates (${mode})`, async (t) => {
    const db = await opened(t, ACCOUNTS, { mode });
    await db.authenticate('ann', 'sécret');
    await assert.rejects(async () => db.authenticate('ann', ''), DENIED);
    await assert.rejects(async () => db.authenticate('nobody', 'sécret'), DENIED);
    await assert.rejects(async () => db.authenticate('ann\0x', 'sécret'), { code: 'MISUSE' });
  });

  test(`calls have the permissions of their principal (${mode})`, async (t) => {
    const db = await opened(t, ACCOUNTS, { mode });
    const rows = async () => db.query('SELECT x FROM t ORDER BY x');
    await db.append('t', [{ x: 8 }]);
    assert.equal((await rows()).length, 2);

    await db.connectAs('ann');
    await assert.rejects(rows, DENIED);
    await db.append('t', [{ x: 9 }]);
    await assert.rejects(async () => db.connectAs('nobody'), DENIED);
    assert.deepEqual(await db.query('SELECT current_user AS who'), [{ who: 'ann' }]);

    await db.connectAs({ name: 'guest', groups: ['others', 'readers'] });
    assert.deepEqual(await rows(), [{ x: 7 }, { x: 8 }, { x: 9 }]);
    await assert.rejects(async () => db.append('t', [{ x: 10 }]), DENIED);

    await db.connectAs('admin');
    await db.exec('BEGIN; DELETE FROM t');
    await assert.rejects(async () => db.connectAs('ann'), { code: 'MISUSE' });
    await db.exec('COMMIT');
  });
}

test('shared syncs keep commits', async (t) => {
  const path = join(scratchFolder(t), 'db');
  const db = await open({ path, sync: 'shared' });
  await db.exec('CREATE TABLE t (x INT); INSERT INTO t VALUES (7)');
  await db.close();
  const reopened = await open({ path });
  assert.deepEqual(await reopened.query('SELECT x FROM t'), [{ x: 7 }]);
  await reopened.close();
});

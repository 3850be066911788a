import { Client } from './client.js';
import { Database } from './database.js';
import { Engine } from './engine.js';
import { FreshetError, fromErrorData, toErrorData } from './errors.js';
import { type EngineOptions, type OpenOptions, SYNC_MODES } from './options.js';
import { isNode } from './platform.js';
import { SyncDatabase } from './sync_database.js';

export type { Change } from './changes.js';
export type { Columns } from './decode.js';
export type { Files } from './directory.js';
export type { AppendInput, ColumnInput, DictionaryColumn } from './encode.js';
export type { ErrorCode, Position } from './errors.js';
export type { AppendOptions, ImportOptions, IngestOptions, OpenOptions, Principal, QueryOptions, SubscribeOptions } from './options.js';
export type { Acceleration, QueryResult } from './result.js';
export type { TextSource } from './text_source.js';
export { type Interval, PreciseDate, type Row, type Value } from './values.js';
export { type Database, FreshetError, type SyncDatabase };

function check(options: OpenOptions): void {
  const require = (holds: boolean, rule: string): void => {
    if (!holds) throw new FreshetError('MISUSE', rule);
  };
  require(typeof options === 'object' && options !== null, "open() takes options, such as { path: 'name' }");
  const { path, mode, memoryLimit = 1, sync = 'full', now = new Date() } = options;
  require(path === undefined || typeof path === 'string', 'path must be a string');
  require(path !== ':memory:', 'for a database in memory, give no path');
  require(mode === undefined || ['inline', 'sync'].includes(mode) || (mode === 'worker' && !isNode), `the mode must be ${isNode ? '' : "'worker', "}'inline' or 'sync'`);
  require(Number.isFinite(memoryLimit) && memoryLimit > 0, 'memoryLimit must be a number of bytes');
  require(SYNC_MODES.includes(sync), "sync must be 'full', 'shared', 'interval' or 'off'");
  require(now instanceof Date && !Number.isNaN(now.getTime()), 'now must be a Date');
}

export function open(options: OpenOptions & { mode: 'sync' }): Promise<SyncDatabase>;
export function open(options?: OpenOptions & { mode?: 'worker' | 'inline' }): Promise<Database>;
export async function open(options: OpenOptions = {}): Promise<Database | SyncDatabase> {
  check(options);
  const { path, memoryLimit, sync, now, restore, mode = isNode ? 'inline' : 'worker' } = options;
  const onNotice = options.onNotice ?? ((notice: string) => console.warn(`freshet: ${notice}`));
  const absolute = (url: string | undefined, own: URL): string => new URL(url ?? own, isNode ? own : location.href).href;
  const assets = {
    wasm: absolute(options.assets?.wasm, new URL('./freshet.wasm', import.meta.url)),
    zones: absolute(options.assets?.zones, new URL('./zones.bin', import.meta.url)),
  };
  const settings: EngineOptions = { path, memoryLimit, sync, now, restore, assets };
  if (mode === 'sync') return new SyncDatabase(await Engine.open(settings).catch((error) => Promise.reject(fromErrorData(toErrorData(error)))), onNotice);
  const client = new Client(mode === 'worker', onNotice);
  try {
    await client.call('open', [settings]);
  } catch (error) {
    client.end();
    throw error;
  }
  return new Database(client);
}

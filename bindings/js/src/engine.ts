// A database and its one connection, in this thread.
import { Appenders } from './appenders.js';
import type { ColumnData } from './column_data.js';
import { Connection } from './connection.js';
import { type Directory, type Files, MemoryDirectory } from './directory.js';
import { FreshetError, closedError } from './errors.js';
import { Instance } from './instance.js';
import { openDirectory } from './open_directory.js';
import { type EngineOptions, type ImportOptions, type IngestOptions, type Principal, SYNC_MODES } from './options.js';
import type { Parameter } from './parameters.js';
import { type EventData, readEvent } from './read_result.js';
import type { ResultData } from './result.js';
import { utf8 } from './values.js';

// From freshet.h.
const [MANUAL_CLOCK, IMPORT_CREATE, IMPORT_SKIP_ERRORS, PRINCIPAL_EXTERNAL] = [2, 1, 2, 1];
const NO_TIMESTAMP = -(2n ** 63n);
const PRINCIPAL_BYTES = 20;
const LOG_EVENT = { text: 0, length: 4, source: 8, time: 16, bytes: 32 };

const [OWN_DIRECTORY, BACKUP_DIRECTORY] = [1, 2];
// FRESHET_NEVER is further off than this, and no timestamp is.
const NEVER_MS = 1e15;

export class Engine {
  // Undefined once it has closed.
  #connected: { connection: Connection; appenders: Appenders } | undefined;
  #db: number;
  #subscriptions = new Set<number>();

  static async open(options: EngineOptions): Promise<Engine> {
    const wasm = await Instance.create(options.assets);
    const directory = await openDirectory(options);
    try {
      return new Engine(wasm, directory, options);
    } catch (error) {
      directory?.close();
      throw error;
    }
  }

  private constructor(wasm: Instance, readonly directory: Directory | undefined, { now, sync = 'full', memoryLimit = 2 ** 31 }: EngineOptions) {
    if (directory) wasm.directories.set(OWN_DIRECTORY, directory);
    const settings = [now ? MANUAL_CLOCK : 0, SYNC_MODES.indexOf(sync), BigInt(Math.ceil(memoryLimit)), BigInt(now?.getTime() ?? 0) * 1000n];
    this.#db = wasm.scoped(() => wasm.obtain('js_open', [directory ? OWN_DIRECTORY : 0, ...settings]));
    this.#connect(wasm, wasm.obtain('connect', [this.#db]));
  }

  get isOpen(): boolean {
    return this.#connected !== undefined;
  }

  get hasSubscriptions(): boolean {
    return this.#subscriptions.size > 0;
  }

  get #open(): { connection: Connection; appenders: Appenders } {
    if (this.#connected === undefined) throw closedError();
    return this.#connected;
  }

  #scoped<T>(work: (wasm: Instance) => T): T {
    const { wasm } = this.#open.connection;
    return wasm.scoped(() => work(wasm));
  }

  #connect(wasm: Instance, handle: number): void {
    this.#disconnect();
    const connection = new Connection(wasm, handle);
    this.#connected = { connection, appenders: new Appenders(connection) };
  }

  #disconnect(): void {
    this.#connected?.appenders.closeAll();
    this.#connected?.connection.close();
    this.#connected = undefined;
  }

  /** Takes a new connection in place of the old, unless that fails. */
  connectAs(principal: Principal): void {
    if (this.#open.connection.isInTransaction) throw new FreshetError('MISUSE', 'a transaction is open', 'COMMIT or ROLLBACK first');
    const [flags, name, groups] = typeof principal === 'string' ? [0, principal, []] : [PRINCIPAL_EXTERNAL, principal?.name, principal?.groups];
    if (!Array.isArray(groups)) throw new FreshetError('MISUSE', 'a principal is a name, or { name, groups }');
    this.#scoped((wasm) => {
      const groupNames = wasm.words(groups.map((group) => wasm.name(group, 'the name of a group')));
      const given = wasm.words([PRINCIPAL_BYTES, flags, wasm.name(name, 'the name of a user'), groupNames, groups.length]);
      this.#connect(wasm, wasm.obtain('connect_as', [this.#db, given]));
    });
  }

  authenticate(user: string, password: string): void {
    if (typeof password !== 'string') throw new FreshetError('MISUSE', 'a password must be a string');
    const text = utf8.encode(password);
    this.#scoped((wasm) => wasm.attempt('authenticate', [this.#db, wasm.name(user, 'the name of a user'), wasm.copy(text), text.length]));
  }

  /** As Connection's. */
  exec(sql: string): Generator<boolean, void> {
    this.#open.appenders.closeAll();
    return this.#open.connection.exec(sql);
  }

  /** As Connection's. */
  *run(sql: string, parameters: Parameter[], stepRows: number): Generator<void, ResultData> {
    const result = yield* this.#open.connection.run(sql, parameters, stepRows);
    // A statement that gives no rows may have changed a table's columns.
    if (result.types.length === 0) this.#open.appenders.closeAll();
    return result;
  }

  split(sql: string): { sql: string; offset: number }[] {
    return this.#open.connection.split(sql);
  }

  append(table: string, batches: ColumnData[]): void {
    this.#open.appenders.append(table, batches);
  }

  import(table: string, chunks: Uint8Array[], { name, format, create = true, skipErrors, copyOptions }: ImportOptions): number {
    return this.#scoped((wasm) => {
      wasm.input = chunks.filter((chunk) => chunk.length > 0);
      const flags = (create ? IMPORT_CREATE : 0) | (skipErrors ? IMPORT_SKIP_ERRORS : 0);
      try {
        const texts = Object.entries({ name, format, copyOptions }).map(([option, text]) => (text ? wasm.name(text, `the option ${option}`) : 0));
        return wasm.obtain('js_import', [this.#open.connection.handle, wasm.name(table, 'the name of a table'), ...texts, flags]);
      } finally {
        wasm.input = [];
      }
    });
  }

  ingest(lines: readonly string[], { index = 'main', source }: IngestOptions): void {
    this.#open.appenders.closeAll();
    this.#scoped((wasm) => {
      const origin = source === undefined ? 0 : wasm.name(source, 'the option source');
      const events = wasm.copy(new Uint8Array(LOG_EVENT.bytes * lines.length));
      lines.forEach((line, i) => {
        const [event, text] = [events + i * LOG_EVENT.bytes, utf8.encode(line)];
        wasm.setPointer(event + LOG_EVENT.text, wasm.copy(text));
        wasm.setPointer(event + LOG_EVENT.length, text.length);
        wasm.setPointer(event + LOG_EVENT.source, origin);
        wasm.view.setBigInt64(event + LOG_EVENT.time, NO_TIMESTAMP, true);
      });
      wasm.attempt('ingest', [this.#open.connection.handle, wasm.name(index, 'the option index'), events, lines.length]);
    });
  }

  subscribe(sql: string, parameters: Parameter[]): number {
    const subscription = this.#open.connection.subscribe(sql, parameters);
    this.#subscriptions.add(subscription);
    return subscription;
  }

  unsubscribe(subscription: number): void {
    if (this.#subscriptions.delete(subscription)) this.#scoped((wasm) => wasm.call('subscription_close', subscription));
  }

  /** All the events that wait. An error after some of them comes again at the next poll. */
  poll(subscription: number): EventData[] {
    const events: EventData[] = [];
    try {
      while (events.at(-1)?.kind !== 'end') {
        const event = this.#scoped((wasm) => wasm.obtain('poll', [subscription, 0]));
        if (event === 0) break;
        events.push(this.#scoped((wasm) => readEvent(wasm, event)));
      }
    } catch (error) {
      if (events.length === 0) throw error;
    }
    return events;
  }

  /** Does about so many rows of due work, or all for 0. Gives the milliseconds until there is more, or Infinity. */
  tick(budgetRows: number): number {
    return this.#scoped((wasm) => {
      wasm.attempt('js_tick', [this.#db, budgetRows, wasm.out]);
      const wait = wasm.view.getFloat64(wasm.out, true);
      return wait < NEVER_MS ? wait : Infinity;
    });
  }

  notices(): string[] {
    return this.#connected?.connection.notices() ?? [];
  }

  memory(): { used: number; reserved: number } {
    return this.#scoped((wasm) => ({ used: wasm.count('memory_used', this.#db), reserved: wasm.view.byteLength }));
  }

  backup(): Files {
    const target = new MemoryDirectory();
    this.#scoped((wasm) => {
      wasm.directories.set(BACKUP_DIRECTORY, target);
      try {
        wasm.attempt('js_backup', [this.#db, BACKUP_DIRECTORY]);
      } finally {
        wasm.directories.delete(BACKUP_DIRECTORY);
      }
    });
    return target.contents();
  }

  close(onNotice: (notice: string) => void): void {
    if (!this.isOpen) return;
    const { wasm, isInTransaction } = this.#open.connection;
    for (const subscription of this.#subscriptions) this.unsubscribe(subscription);
    this.#disconnect();
    wasm.call('close', this.#db);
    this.directory?.close();
    if (isInTransaction) onNotice('closing rolled back a transaction that was still open');
  }
}

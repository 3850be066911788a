// A database and its one connection, in this thread.
import { readBatch, readSchema, writeColumn } from './arrow_memory.js';
import { type ColumnData, withUniqueNames } from './column_data.js';
import { toRows } from './decode.js';
import { type Directory, type Files, MemoryDirectory } from './directory.js';
import { FreshetError, closedError } from './errors.js';
import { type TargetColumn, fitBatch } from './fitting.js';
import { Instance } from './instance.js';
import { openNodeDirectory } from './node_directory.js';
import { openOpfsDirectory } from './opfs_directory.js';
import { type EngineOptions, type ImportOptions, type IngestOptions, type Principal, SYNC_MODES } from './options.js';
import type { Parameter } from './parameters.js';
import { isNode } from './platform.js';
import type { Acceleration, ResultData } from './result.js';
import { utf8 } from './values.js';

// From freshet.h.
const [DONE, MANUAL_CLOCK, IMPORT_CREATE, IMPORT_SKIP_ERRORS, PRINCIPAL_EXTERNAL] = [101, 2, 1, 2, 1];
const PRINCIPAL_BYTES = 20;
const EVENT_KINDS = [undefined, 'snapshot', 'change', 'expiry', 'reset', 'status', 'end'] as const;
const LOG_EVENT = { text: 0, length: 4, source: 8, time: 16, bytes: 32 };

const [OWN_DIRECTORY, BACKUP_DIRECTORY] = [1, 2];
const KEPT_STATEMENTS = 64;

export interface EventData {
  kind: (typeof EVENT_KINDS)[number];
  commit: number;
  message: string;
  /** With `_commit` and `_weight` first. */
  batches: ColumnData[];
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

// The ABI would take a zero byte for the end of a name.
function checkedName(name: unknown): string {
  if (typeof name !== 'string' || name.includes('\0')) throw new FreshetError('MISUSE', 'the name of a user or a group must be a string without zero bytes');
  return name;
}

async function openDirectory({ path, restore }: EngineOptions): Promise<Directory | undefined> {
  if (path === undefined) {
    if (restore) throw new FreshetError('MISUSE', 'a backup needs a path to be restored to');
    return undefined;
  }
  const isOpfs = path.startsWith('opfs://');
  if (isOpfs === isNode) throw new FreshetError('UNSUPPORTED', isNode ? 'in Node, a path names a directory' : "in a browser, a path starts with 'opfs://'");
  return isOpfs ? openOpfsDirectory(path) : openNodeDirectory(path);
}

// The manifest comes last, as it makes the rest a database.
async function restoreInto(directory: Directory, files: Files): Promise<void> {
  if (directory.list().length > 0) throw new FreshetError('EXISTS', 'a backup can only be restored to an empty path');
  const names = Object.keys(files).filter((name) => name !== 'LOCK');
  const odd = names.find((name) => !/^\w[\w.-]{0,100}$/.test(name));
  if (odd !== undefined) throw new FreshetError('INVALID', `'${odd}' is not the name of a database's file`);
  for (const name of names.sort((a, b) => Number(/^manifest/i.test(a)) - Number(/^manifest/i.test(b)))) {
    await directory.prepare?.();
    const file = directory.open(name, true)!;
    file.write(files[name]!, 0);
    file.sync();
    file.close();
    directory.sync();
  }
}

export class Engine {
  #instance: Instance | undefined;
  #db: number;
  #connection: number;
  #statements = new Map<string, { handle: number; text: Uint8Array }>();
  #targets = new Map<string, { appender: number; columns: Map<string, TargetColumn> }>();
  // Results and subscriptions, with the functions that close them.
  #open = new Map<number, string>();

  static async open(options: EngineOptions): Promise<Engine> {
    const wasm = await Instance.create(options.assets);
    const directory = await openDirectory(options);
    try {
      if (directory && options.restore) await restoreInto(directory, options.restore);
      return new Engine(wasm, directory, options);
    } catch (error) {
      directory?.close();
      throw error;
    }
  }

  private constructor(wasm: Instance, readonly directory: Directory | undefined, { now, sync = 'full', memoryLimit = 2 ** 31 }: EngineOptions) {
    this.#instance = wasm;
    if (directory) wasm.directories.set(OWN_DIRECTORY, directory);
    const settings = [now ? MANUAL_CLOCK : 0, SYNC_MODES.indexOf(sync), BigInt(Math.floor(memoryLimit)), BigInt(now?.getTime() ?? 0) * 1000n];
    this.#db = wasm.scoped(() => wasm.obtain('js_open', [directory ? OWN_DIRECTORY : 0, ...settings]));
    this.#connection = wasm.obtain('connect', [this.#db]);
  }

  get #wasm(): Instance {
    if (this.#instance === undefined) throw closedError();
    return this.#instance;
  }

  get isOpen(): boolean {
    return this.#instance !== undefined;
  }

  #scoped<T>(work: (wasm: Instance) => T): T {
    return this.#wasm.scoped(() => work(this.#wasm));
  }

  // A statement that gives no rows may have changed a table's columns.
  #forgetTargets(): void {
    for (const { appender } of this.#targets.values()) this.#wasm.call('appender_close', appender);
    this.#targets.clear();
  }

  #disconnect(): void {
    this.#forgetTargets();
    for (const { handle } of this.#statements.values()) this.#wasm.call('statement_close', handle);
    this.#statements.clear();
    this.#wasm.call('disconnect', this.#connection);
  }

  /** Takes a new connection in place of the old, unless that fails. */
  connectAs(principal: Principal): void {
    if (this.isInTransaction) throw new FreshetError('MISUSE', 'a transaction is open', 'COMMIT or ROLLBACK first');
    const [flags, name, groups] = typeof principal === 'string' ? [0, principal, []] : [PRINCIPAL_EXTERNAL, principal?.name, principal?.groups];
    if (!Array.isArray(groups)) throw new FreshetError('MISUSE', 'a principal is a name, or { name, groups }');
    const connection = this.#scoped((wasm) => {
      const words = (values: number[]): number => wasm.copy(new Uint8Array(Uint32Array.from(values).buffer));
      const copy = (text: unknown): number => wasm.copy(checkedName(text));
      return wasm.obtain('connect_as', [this.#db, words([PRINCIPAL_BYTES, flags, copy(name), words(groups.map(copy)), groups.length])]);
    });
    this.#disconnect();
    this.#connection = connection;
  }

  authenticate(user: string, password: string): void {
    if (typeof password !== 'string') throw new FreshetError('MISUSE', 'a password must be a string');
    const text = utf8.encode(password);
    this.#scoped((wasm) => wasm.attempt('authenticate', [this.#db, wasm.copy(checkedName(user)), wasm.copy(text), text.length]));
  }

  get hasSubscriptions(): boolean {
    return [...this.#open.values()].includes('subscription_close');
  }

  get isInTransaction(): boolean {
    return this.isOpen && this.#wasm.call('in_transaction', this.#connection) !== 0;
  }

  /**
   * Yields after each statement, when background work may be due, and says whether more follow. A script that is cut
   * short leaves no transaction of its own, which would swallow later writes.
   */
  *exec(sql: string): Generator<boolean, void> {
    const text = utf8.encode(sql);
    const script = this.#wasm.reserve(text.length);
    const wasInTransaction = this.isInTransaction;
    let done = 0;
    try {
      this.#wasm.bytes(script, text.length).set(text);
      for (; done < text.length; yield done < text.length) {
        this.#forgetTargets();
        done += this.#scoped((wasm) => {
          const length = wasm.call('statement_length', script + done, text.length - done) || text.length - done;
          wasm.attempt('execute', [this.#connection, script + done, length], text, done);
          return length;
        });
      }
    } finally {
      this.#instance?.free(script);
      if (done < text.length && !wasInTransaction && this.isInTransaction) this.#scoped(() => this.#control('ROLLBACK'));
    }
  }

  /** Only parses the script, and gives its statements. */
  split(sql: string): { sql: string; offset: number }[] {
    const text = utf8.encode(sql);
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    return this.#scoped((wasm) => {
      const script = wasm.copy(text);
      const statements = [];
      for (let done = 0, offset = 0; done < text.length; ) {
        wasm.attempt('prepare', [this.#connection, script + done, text.length - done, wasm.out, wasm.out + 4], text, done);
        const [handle, length] = [wasm.pointerAt(wasm.out), wasm.pointerAt(wasm.out + 4)];
        const own = decoder.decode(text.subarray(done, (done += length)));
        if (handle !== 0) statements.push({ sql: own, offset });
        offset += own.length;
        wasm.call('statement_close', handle);
      }
      return statements;
    });
  }

  #bound(sql: string, parameters: Parameter[]): { handle: number; text: Uint8Array } {
    const wasm = this.#wasm;
    let statement = this.#statements.get(sql);
    if (statement === undefined) {
      const text = utf8.encode(sql);
      wasm.attempt('prepare', [this.#connection, wasm.copy(text), text.length, wasm.out, 0], text);
      statement = { handle: wasm.pointerAt(wasm.out), text };
      if (statement.handle === 0) throw new FreshetError('SYNTAX', 'the text has no statement');
      for (const [oldest, { handle }] of this.#statements) {
        if (this.#statements.size < KEPT_STATEMENTS) break;
        wasm.call('statement_close', handle);
        this.#statements.delete(oldest);
      }
      this.#statements.set(sql, statement);
    }
    const wanted = wasm.call('parameter_count', statement.handle);
    if (wanted !== parameters.length) throw new FreshetError('MISUSE', `the statement has ${wanted} parameters, and ${parameters.length} are given`);
    for (const [i, [kind, value]] of parameters.entries()) {
      const bytes = typeof value === 'string' ? utf8.encode(value) : value;
      const values = bytes instanceof Uint8Array ? [wasm.copy(bytes), bytes.length] : bytes === undefined ? [] : [bytes];
      if (wasm.call(`bind_${kind}`, statement.handle, i + 1, ...values) !== 0) throw new FreshetError('DATA', wasm.text(wasm.call('bind_message', statement.handle)));
    }
    return statement;
  }

  #hold(handle: number, closer: string): number {
    this.#open.set(handle, closer);
    return handle;
  }

  /** Closes a result or a subscription. */
  release(handle: number): void {
    const closer = this.#open.get(handle);
    if (closer !== undefined) this.#wasm.call(closer, handle);
    this.#open.delete(handle);
  }

  // It yields after each batch, and wherever the result pauses.
  *#batchesOf(result: number, schema: ColumnData, text?: Uint8Array): Generator<void, ColumnData[]> {
    const batches = [];
    while (schema.children!.length > 0) {
      const next = this.#scoped((wasm) => readBatch(wasm, schema, (array) => wasm.attempt('result_next_arrow', [result, array], text)));
      if (next === DONE) break;
      if (typeof next !== 'number') batches.push(next);
      yield;
    }
    return batches;
  }

  #accelerationsOf(wasm: Instance, result: number): Acceleration[] {
    const counts = wasm.allocate(16);
    const countAt = (offset: number): number => Number(wasm.view.getBigUint64(counts + offset, true));
    const found = [];
    for (let view; (view = wasm.call('result_accelerated_by', result, found.length, counts, counts + 8)) !== 0; )
      found.push({ view: wasm.text(view), rowsRead: countAt(0), rowsCovered: countAt(8) });
    return found;
  }

  /** Runs a statement in steps of about so many rows' work; 0 for any number. */
  *run(sql: string, parameters: Parameter[], stepRows: number): Generator<void, ResultData> {
    const { result, text } = this.#scoped((wasm) => {
      const statement = this.#bound(sql, parameters);
      return { result: this.#hold(wasm.obtain('run', [statement.handle], statement.text), 'result_close'), text: statement.text };
    });
    try {
      const facts = this.#scoped((wasm) => ({
        schema: withUniqueNames(readSchema(wasm, result)),
        types: Array.from({ length: wasm.call('result_column_count', result) }, (_, i) => wasm.text(wasm.call('result_column_type_name', result, i))),
        rowsChanged: wasm.count('result_rows_changed', result),
        commit: wasm.count('result_commit', result),
        acceleratedBy: this.#accelerationsOf(wasm, result),
      }));
      if (facts.types.length === 0) this.#forgetTargets();
      this.#wasm.call('result_limit_work', result, BigInt(stepRows));
      return { ...facts, batches: yield* this.#batchesOf(result, facts.schema, text) };
    } finally {
      this.release(result);
    }
  }

  #target(table: string): { appender: number; columns: Map<string, TargetColumn> } {
    let target = this.#targets.get(table);
    if (target === undefined) {
      target = { appender: this.#wasm.obtain('appender_open', [this.#connection, this.#wasm.copy(table)]), columns: new Map() };
      this.#targets.set(table, target);
      for (const row of toRows(finish(this.run(`DESCRIBE ${quoted(table)}`, [], 0)).batches)) {
        const [name, type] = Object.values(row) as [string, string];
        target.columns.set(name.toLowerCase(), { type, hasDefault: row.default != null });
      }
    }
    return target;
  }

  #control(sql: string): void {
    this.#wasm.attempt('execute', [this.#connection, this.#wasm.copy(sql), sql.length]);
  }

  /** All the batches are one commit. */
  append(table: string, batches: ColumnData[]): void {
    this.#scoped((wasm) => {
      const { appender, columns } = this.#target(table);
      const parts = batches.flatMap((batch) => (batch.length === 0 ? [] : fitBatch(batch, (name) => columns.get(name.toLowerCase()))));
      const begins = parts.length > 1 && !this.isInTransaction;
      if (begins) this.#control('BEGIN');
      try {
        const copies = new Map<Uint8Array, number>();
        for (const part of parts) wasm.attempt('append_arrow', [appender, ...writeColumn(wasm, part, copies)]);
        if (begins) this.#control('COMMIT');
      } catch (error) {
        if (begins) this.#control('ROLLBACK');
        throw error;
      }
    });
  }

  import(table: string, chunks: Uint8Array[], { name, format, create = true, skipErrors, copyOptions }: ImportOptions): number {
    return this.#scoped((wasm) => {
      wasm.input = chunks.filter((chunk) => chunk.length > 0);
      const flags = (create ? IMPORT_CREATE : 0) | (skipErrors ? IMPORT_SKIP_ERRORS : 0);
      try {
        const texts = [name, format, copyOptions].map((text) => (text ? wasm.copy(text) : 0));
        return wasm.obtain('js_import', [this.#connection, wasm.copy(table), ...texts, flags]);
      } finally {
        wasm.input = [];
      }
    });
  }

  ingest(lines: readonly string[], { index = 'main', source }: IngestOptions): void {
    this.#forgetTargets();
    this.#scoped((wasm) => {
      const origin = source === undefined ? 0 : wasm.copy(source);
      const events = wasm.copy(new Uint8Array(LOG_EVENT.bytes * lines.length));
      lines.forEach((line, i) => {
        const [event, text] = [events + i * LOG_EVENT.bytes, utf8.encode(line)];
        wasm.setPointer(event + LOG_EVENT.text, wasm.copy(text));
        wasm.setPointer(event + LOG_EVENT.length, text.length);
        wasm.setPointer(event + LOG_EVENT.source, origin);
        wasm.view.setBigInt64(event + LOG_EVENT.time, -(2n ** 63n), true);
      });
      wasm.attempt('ingest', [this.#connection, wasm.copy(index), events, lines.length]);
    });
  }

  subscribe(sql: string, parameters: Parameter[]): number {
    return this.#scoped((wasm) => {
      const { handle, text } = this.#bound(sql, parameters);
      return this.#hold(wasm.obtain('subscribe', [handle, 0], text), 'subscription_close');
    });
  }

  /** All the events that wait. An error after some of them comes again at the next poll. */
  poll(subscription: number): EventData[] {
    const events: EventData[] = [];
    try {
      while (events.at(-1)?.kind !== 'end') {
        const event = this.#scoped((wasm) => wasm.obtain('poll', [subscription, 0]));
        if (event === 0) break;
        events.push(this.#read(event));
      }
    } catch (error) {
      if (events.length === 0) throw error;
    }
    return events;
  }

  #read(event: number): EventData {
    try {
      return this.#scoped((wasm) => ({
        kind: EVENT_KINDS[wasm.call('result_event', event)],
        commit: wasm.count('result_commit', event),
        message: wasm.text(wasm.call('result_message', event)),
        batches: finish(this.#batchesOf(event, withUniqueNames(readSchema(wasm, event)))),
      }));
    } finally {
      this.#wasm.call('result_close', event);
    }
  }

  /** Does about so many rows of due work, or all for 0. Gives the milliseconds until there is more. */
  tick(budgetRows: number): number {
    return this.#scoped((wasm) => {
      wasm.attempt('js_tick', [this.#db, budgetRows, wasm.out]);
      return wasm.view.getFloat64(wasm.out, true);
    });
  }

  notices(): string[] {
    const notices = [];
    for (let notice; this.isOpen && (notice = this.#wasm.call('next_notice', this.#connection)) !== 0; ) notices.push(this.#wasm.text(notice));
    return notices;
  }

  memory(): { used: number; reserved: number } {
    return { used: this.#wasm.count('memory_used', this.#db), reserved: this.#wasm.view.byteLength };
  }

  backup(): Files {
    const target = new MemoryDirectory();
    this.#wasm.directories.set(BACKUP_DIRECTORY, target);
    try {
      this.#scoped((wasm) => wasm.attempt('js_backup', [this.#db, BACKUP_DIRECTORY]));
    } finally {
      this.#wasm.directories.delete(BACKUP_DIRECTORY);
    }
    return target.contents();
  }

  close(onNotice: (notice: string) => void): void {
    const wasm = this.#instance;
    if (wasm === undefined) return;
    const losesWrites = this.isInTransaction;
    for (const handle of this.#open.keys()) this.release(handle);
    this.#disconnect();
    wasm.call('close', this.#db);
    this.#instance = undefined;
    this.directory?.close();
    if (losesWrites) onNotice('closing rolled back a transaction that was still open');
  }
}

export function finish<T>(steps: Generator<void, T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

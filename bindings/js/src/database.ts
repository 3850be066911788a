import { type Change, ChangeReader } from './changes.js';
import type { Client } from './client.js';
import { buffersIn } from './column_data.js';
import type { Files } from './directory.js';
import { type AppendInput, encode, eventLines } from './encode.js';
import { FreshetError } from './errors.js';
import type { AppendOptions, ImportOptions, IngestOptions, Principal, QueryOptions, SubscribeOptions } from './options.js';
import { toParameters } from './parameters.js';
import { nextFrame, reportStray } from './platform.js';
import { QueryResult } from './result.js';
import { type TextSource, chunkBytes, commitsOf, isChunk, isTextSource } from './text_source.js';
import type { Row } from './values.js';

/**
 * Calls run in the order in which they are made, awaited or not; but a Blob or a stream takes its turn once it has been
 * read. A write has committed when its promise resolves.
 */
export class Database {
  #client: Client;
  #closing: Promise<void> | undefined;
  #imports = new Set<Promise<number>>();

  /** open() makes one. */
  constructor(client: Client) {
    this.#client = client;
  }

  /** Runs a script, and drops any rows. The first error ends it, and rolls back a transaction that it began. */
  exec(sql: string, options: QueryOptions = {}): Promise<void> {
    return this.#client.call('exec', [sql], options);
  }

  /** Runs one statement. */
  async run(sql: string, params?: readonly unknown[], options: QueryOptions = {}): Promise<QueryResult> {
    return new QueryResult(await this.#client.call('run', [sql, toParameters(params)], options));
  }

  async query<T = Row>(sql: string, params?: readonly unknown[], options?: QueryOptions): Promise<T[]> {
    return (await this.run(sql, params, options)).rows<T>();
  }

  /** Adds rows, columns by name, an Arrow table, or CSV or JSON lines, as one commit. */
  async append(table: string, data: AppendInput | TextSource, options: AppendOptions & ImportOptions = {}): Promise<void> {
    if (isTextSource(data)) return void (await this.import(table, data, { create: false, ...options }));
    const batches = encode(data, !(options.transfer && this.#client.inWorker));
    await this.#client.call('append', [table, batches], { transfer: [...buffersIn(batches)] });
  }

  /** Reads CSV, TSV or JSON lines, and gives the number of rows. */
  async import(table: string, source: TextSource, options: ImportOptions = {}): Promise<number> {
    const { format, create, skipErrors, copyOptions, name = source instanceof Blob ? (source as File).name : undefined } = options;
    // Each commit of a live import starts with the stream's first line.
    if (options.live && /\b(header|skip\s+\d)/i.test(copyOptions ?? '')) throw new FreshetError('UNSUPPORTED', 'a live import takes neither HEADER nor SKIP');
    const commit = (chunks: Uint8Array<ArrayBuffer>[]): Promise<number> =>
      this.#client.call('import', [table, chunks, { format, create, skipErrors, copyOptions, name }], { transfer: chunks.map((chunk) => chunk.buffer) });
    if (isChunk(source)) return commit([chunkBytes(source)]);
    const reading = (async () => {
      let rows = 0;
      for await (const chunks of commitsOf(source, options)) rows += await commit(chunks);
      return rows;
    })();
    if (!options.live) this.#imports.add(reading);
    return reading.finally(() => this.#imports.delete(reading));
  }

  /** Adds log events, as lines or objects, to an index. */
  async ingest(events: readonly (string | object)[], options: IngestOptions = {}): Promise<void> {
    await this.#client.call('ingest', [eventLines(events), options]);
  }

  /** Gives a query's rows, and then what each commit does to them. It reads on only when it is asked to. */
  changes<T = Row>(sql: string, options: SubscribeOptions = {}): AsyncGenerator<Change<T>, void> {
    // A generator's own return() would wait behind a next() that has no change to give.
    const leaving = new AbortController();
    const changes = this.#changes<T>(sql, options, leaving.signal);
    const finish = changes.return.bind(changes);
    changes.return = (value) => {
      leaving.abort();
      return finish(value);
    };
    return changes;
  }

  async *#changes<T>(sql: string, { params, perFrame = false, trackRows = true, signal }: SubscribeOptions, left: AbortSignal): AsyncGenerator<Change<T>, void> {
    if (signal?.aborted) return;
    const reader = new ChangeReader(trackRows, perFrame);
    const [id, first] = this.#client.subscribe(sql, toParameters(params));
    const stop = (): void => void this.#client.call('unsubscribe', [id]).catch(() => undefined);
    signal?.addEventListener('abort', stop);
    left.addEventListener('abort', stop);
    try {
      for (let events = await first; events.length > 0; events = await this.#client.poll(id)) {
        for (const change of reader.read(events)) if (!signal?.aborted) yield change as Change<T>;
        if (reader.hasEnded) return;
        if (perFrame) await nextFrame();
      }
    } finally {
      signal?.removeEventListener('abort', stop);
      stop();
    }
  }

  /** The same for a callback. Gives the function that ends it. */
  subscribe<T = Row>(sql: string, listener: (change: Change<T>) => void, options: SubscribeOptions = {}): () => void {
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    if (options.signal?.aborted) stop();
    options.signal?.addEventListener('abort', stop, { signal: controller.signal });
    const follow = async (): Promise<void> => {
      for await (const change of this.changes<T>(sql, { ...options, signal: controller.signal })) {
        try {
          if (!controller.signal.aborted) listener(change);
        } catch (error) {
          reportStray(error);
        }
      }
    };
    void follow().catch((error: Error) => controller.signal.aborted || (options.onError ?? reportStray)(error)).finally(stop);
    return stop;
  }

  /**
   * Later calls act for the principal, on a new connection, and fail with 'DENIED' where it lacks a permission. They act
   * for 'admin' at first. Open subscriptions keep their own principal. It asks for no password: authenticate() does.
   */
  connectAs(principal: Principal): Promise<void> {
    return this.#client.call('connectAs', [principal]);
  }

  /** Fails with 'DENIED' unless the user exists, is enabled and has this password. It takes some milliseconds by design. */
  authenticate(user: string, password: string): Promise<void> {
    return this.#client.call('authenticate', [user, password]);
  }

  /** Checks a script's syntax without running it, and gives its statements. */
  split(sql: string): Promise<{ sql: string; offset: number }[]> {
    return this.#client.call('split', [sql]);
  }

  /** The bytes that count toward the limit, and those that the engine has taken from the browser. */
  memory(): Promise<{ used: number; reserved: number }> {
    return this.#client.call('memory', []);
  }

  /** The files of a copy, for the option `restore` or for a directory that the native library opens. It needs a path. */
  backup(): Promise<Files> {
    return this.#client.call('backup', []);
  }

  /** Comes after all earlier calls, and ends the subscriptions once they have given what was committed. */
  close(): Promise<void> {
    const close = (): Promise<void> => this.#client.call('close', []).finally(() => this.#client.end());
    return (this.#closing ??= this.#imports.size === 0 ? close() : Promise.allSettled(this.#imports).then(close));
  }
}

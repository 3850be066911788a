import { type Change, ChangeReader } from './changes.js';
import type { Files } from './directory.js';
import { type AppendInput, encode, eventLines } from './encode.js';
import type { Engine } from './engine.js';
import type { ImportOptions, IngestOptions, Principal, SubscribeOptions } from './options.js';
import { toParameters } from './parameters.js';
import { nextFrame, reportStray } from './platform.js';
import { finish } from './read_result.js';
import { QueryResult } from './result.js';
import { chunkBytes, isChunk } from './text_source.js';
import { Ticker } from './ticker.js';
import type { Row } from './values.js';

/** As Database, but each call is done when it returns, and so are the listeners of subscriptions. */
export class SyncDatabase {
  #engine: Engine;
  #ticker: Ticker;
  #onNotice: (notice: string) => void;
  #deliveries = new Set<(isLast?: boolean) => void>();
  #isDelivering = false;
  #hasMoreToDeliver = false;

  /** open() makes one. */
  constructor(engine: Engine, onNotice: (notice: string) => void) {
    this.#engine = engine;
    this.#onNotice = onNotice;
    this.#ticker = new Ticker(engine, () => this.#publish(), onNotice);
    this.#ticker.tick(0);
  }

  // A listener may write, and those changes come after the one that it has.
  #publish(): void {
    this.#hasMoreToDeliver = true;
    if (this.#isDelivering) return;
    this.#isDelivering = true;
    while (this.#hasMoreToDeliver) {
      this.#hasMoreToDeliver = false;
      for (const deliver of this.#deliveries) deliver();
    }
    this.#isDelivering = false;
    for (const notice of this.#engine.notices()) this.#onNotice(notice);
  }

  #published<T>(work: (engine: Engine) => T): T {
    try {
      return work(this.#engine);
    } finally {
      if (this.#engine.isOpen) this.#ticker.afterWrite();
      void this.#engine.directory?.prepare?.();
      this.#publish();
    }
  }

  exec(sql: string): void {
    this.#published((engine) => {
      for (const steps = engine.exec(sql); !steps.next().done; ) this.#ticker.tick(0);
    });
  }

  run(sql: string, params?: readonly unknown[]): QueryResult {
    return this.#published((engine) => {
      const result = new QueryResult(finish(engine.run(sql, toParameters(params), 0)));
      if (result.types.length === 0 && result.rowsChanged === 0) this.#ticker.tick(0);
      return result;
    });
  }

  query<T = Row>(sql: string, params?: readonly unknown[]): T[] {
    return this.run(sql, params).rows<T>();
  }

  append(table: string, data: AppendInput | string | Uint8Array | ArrayBuffer): void {
    if (isChunk(data)) return void this.import(table, data, { create: false });
    this.#published((engine) => engine.append(table, encode(data, false)));
  }

  import(table: string, text: string | Uint8Array | ArrayBuffer, options: Omit<ImportOptions, 'live'> = {}): number {
    return this.#published((engine) => engine.import(table, [chunkBytes(text)], options));
  }

  ingest(events: readonly (string | object)[], options: IngestOptions = {}): void {
    this.#published((engine) => engine.ingest(eventLines(events), options));
  }

  subscribe<T = Row>(sql: string, listener: (change: Change<T>) => void, options: SubscribeOptions = {}): () => void {
    const { params, perFrame = false, trackRows = true, signal, onError = reportStray } = options;
    const handle = this.#engine.subscribe(sql, toParameters(params));
    const reader = new ChangeReader(trackRows, perFrame);
    let awaitsFrame = false;
    const stop = (): void => {
      signal?.removeEventListener('abort', stop);
      if (!this.#deliveries.delete(deliver)) return;
      this.#engine.unsubscribe(handle);
      this.#ticker.afterUnsubscribing();
    };
    const take = (): Change[] => {
      try {
        return reader.read(this.#engine.poll(handle));
      } catch (error) {
        stop();
        queueMicrotask(() => onError(error as Error));
        return [];
      }
    };
    const deliver = (isLast = false): void => {
      const changes = awaitsFrame && !isLast ? [] : take();
      if (perFrame && changes.length > 0) {
        awaitsFrame = true;
        void nextFrame().then(() => {
          awaitsFrame = false;
          this.#publish();
        });
      }
      for (const change of changes) {
        try {
          if (this.#deliveries.has(deliver)) listener(change as Change<T>);
        } catch (error) {
          reportStray(error);
        }
      }
      if (reader.hasEnded) stop();
    };
    this.#deliveries.add(deliver);
    signal?.addEventListener('abort', stop);
    if (signal?.aborted) stop();
    this.#ticker.afterWrite();
    this.#publish();
    return stop;
  }

  connectAs(principal: Principal): void {
    this.#engine.connectAs(principal);
  }

  authenticate(user: string, password: string): void {
    this.#engine.authenticate(user, password);
  }

  memory(): { used: number; reserved: number } {
    return this.#engine.memory();
  }

  backup(): Files {
    return this.#engine.backup();
  }

  close(): void {
    for (const deliver of this.#isDelivering ? [] : this.#deliveries) deliver(true);
    this.#deliveries.clear();
    this.#ticker.stop();
    this.#engine.close(this.#onNotice);
  }
}

// Runs an engine for a client that may be in another thread. Calls start in the order in which they were made.
import { type ColumnData, buffersIn } from './column_data.js';
import { Engine } from './engine.js';
import { type ErrorData, FreshetError, closedError, toErrorData } from './errors.js';
import type { EngineOptions, ImportOptions, IngestOptions, Principal } from './options.js';
import type { Parameter } from './parameters.js';
import { nextTask } from './platform.js';
import type { EventData } from './read_result.js';
import type { ResultData } from './result.js';
import { SLICE_ROWS, Ticker } from './ticker.js';

export type Calls = Pick<Service, 'open' | 'exec' | 'run' | 'append' | 'import' | 'ingest' | 'split' | 'subscribe' | 'unsubscribe' | 'connectAs' | 'authenticate' | 'memory' | 'backup' | 'close'>;

/** A poll is answered once its subscription, which is named by the id of its first poll, has events. */
export type Request = { id: number; call: keyof Calls; args: unknown[] } | { id: number; poll: number } | { abort: number };
export type Reply = { id: number; value?: unknown; error?: ErrorData } | { notice: string } | { closed: number; events: EventData[] };

// How long a query runs before it lets messages in.
const TURN_MS = 8;

const abortedError = (): Error => new FreshetError('INTERRUPTED', 'the query was aborted');

export class Service {
  #running: { engine: Engine; ticker: Ticker } | undefined;
  #queue: Promise<void> = Promise.resolve();
  #unanswered = new Map<number, { isAborted: boolean }>();
  #current = 0;
  #subscriptions = new Map<number, { handle: number; poll?: number }>();

  constructor(readonly send: (reply: Reply, transfer?: Transferable[]) => void) {}

  get #engine(): Engine {
    if (this.#running === undefined) throw closedError();
    return this.#running.engine;
  }

  receive(request: Request): void {
    if ('abort' in request) {
      const call = this.#unanswered.get(request.abort);
      if (call) call.isAborted = true;
      if (call && request.abort !== this.#current) this.send({ id: request.abort, error: toErrorData(abortedError()) });
    } else if ('poll' in request) {
      const subscription = this.#subscriptions.get(request.poll);
      if (subscription) subscription.poll = request.id;
      else this.send({ id: request.id, value: [] });
      this.#publish();
    } else {
      this.#unanswered.set(request.id, { isAborted: false });
      this.#queue = this.#queue.then(() => this.#answer(request.id, request.call, request.args));
    }
  }

  async #answer(id: number, call: keyof Calls, args: unknown[]): Promise<void> {
    let reply: Reply;
    try {
      this.#current = id;
      await this.#running?.engine.directory?.prepare?.();
      this.#checkAborted();
      reply = { id, value: await (this[call] as (...args: unknown[]) => unknown)(...args) };
    } catch (error) {
      reply = { id, error: toErrorData(error) };
    }
    this.#unanswered.delete(id);
    this.#running?.ticker.afterWrite();
    this.#publish();
    this.send(reply, call === 'run' && reply.value ? [...buffersIn((reply.value as ResultData).batches)] : []);
  }

  #checkAborted(): void {
    if (this.#unanswered.get(this.#current)?.isAborted) throw abortedError();
  }

  #publish(): void {
    if (this.#running === undefined) return;
    for (const subscription of this.#subscriptions.values()) {
      const { handle, poll: id } = subscription;
      if (id === undefined) continue;
      try {
        const events: EventData[] = this.#engine.poll(handle);
        if (events.length === 0) continue;
        subscription.poll = undefined;
        this.send({ id, value: events }, [...buffersIn(events.flatMap((event) => event.batches))]);
      } catch (error) {
        subscription.poll = undefined;
        this.send({ id, error: toErrorData(error) });
      }
    }
    for (const notice of this.#engine.notices()) this.send({ notice });
  }

  async #rest(): Promise<void> {
    await nextTask();
    await this.#engine.directory?.prepare?.();
  }

  // So that a new view is whole when its statement has been answered.
  async #finishDueWork(): Promise<void> {
    while (this.#running!.ticker.tick()) {
      this.#publish();
      await this.#rest();
    }
  }

  async open(options: EngineOptions): Promise<void> {
    const engine = await Engine.open(options);
    this.#running = { engine, ticker: new Ticker(engine, () => this.#publish(), (notice) => this.send({ notice })) };
    await this.#finishDueWork();
  }

  async exec(sql: string): Promise<void> {
    let turnEnd = performance.now() + TURN_MS;
    for (const hasMore of this.#engine.exec(sql)) {
      await this.#finishDueWork();
      if (!hasMore || performance.now() < turnEnd) continue;
      await this.#rest();
      this.#checkAborted();
      turnEnd = performance.now() + TURN_MS;
    }
  }

  async run(sql: string, parameters: Parameter[]): Promise<ResultData> {
    const steps = this.#engine.run(sql, parameters, SLICE_ROWS);
    try {
      for (let turnEnd = performance.now() + TURN_MS; ; ) {
        const step = steps.next();
        if (step.done && step.value.types.length === 0 && step.value.rowsChanged === 0) await this.#finishDueWork();
        if (step.done) return step.value;
        if (performance.now() < turnEnd) continue;
        await this.#rest();
        this.#checkAborted();
        turnEnd = performance.now() + TURN_MS;
      }
    } finally {
      steps.return(undefined as never);
    }
  }

  append = (table: string, batches: ColumnData[]): void => this.#engine.append(table, batches);
  import = (table: string, chunks: Uint8Array[], options: ImportOptions): number => this.#engine.import(table, chunks, options);
  ingest = (lines: string[], options: IngestOptions): void => this.#engine.ingest(lines, options);
  split = (sql: string): ReturnType<Engine['split']> => this.#engine.split(sql);
  connectAs = (principal: Principal): void => this.#engine.connectAs(principal);
  authenticate = (user: string, password: string): void => this.#engine.authenticate(user, password);
  memory = (): ReturnType<Engine['memory']> => this.#engine.memory();
  backup = (): ReturnType<Engine['backup']> => this.#engine.backup();

  subscribe(sql: string, parameters: Parameter[], firstPoll: number): void {
    this.#subscriptions.set(firstPoll, { handle: this.#engine.subscribe(sql, parameters), poll: firstPoll });
  }

  unsubscribe(id: number): void {
    const subscription = this.#subscriptions.get(id);
    if (subscription === undefined) return;
    this.#subscriptions.delete(id);
    this.#engine.unsubscribe(subscription.handle);
    if (subscription.poll !== undefined) this.send({ id: subscription.poll, value: [] });
  }

  close(): void {
    for (const [id, { handle }] of this.#subscriptions) {
      try {
        this.send({ closed: id, events: this.#engine.poll(handle) });
      } catch {
        // It has failed, and so has no events to hand over.
      }
      this.unsubscribe(id);
    }
    this.#running?.ticker.stop();
    this.#running?.engine.close((notice) => this.send({ notice }));
    this.#running = undefined;
  }
}

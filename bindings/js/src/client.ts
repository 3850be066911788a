// The calling end of a Service.
import { FreshetError, closedError, fromErrorData } from './errors.js';
import type { EventData } from './read_result.js';
import { type Calls, type Reply, type Request, Service } from './service.js';

// A browser starts a worker only from the page's own origin, so one from elsewhere is imported by a script that is.
function startWorker(): Worker {
  if (new URL(import.meta.url).origin === location.origin) return new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  const address = import.meta.url.replace(/[^/]*$/, 'worker.js');
  return new Worker(URL.createObjectURL(new Blob([`import ${JSON.stringify(address)};`], { type: 'text/javascript' })), { type: 'module' });
}

export class Client {
  #lastId = 0;
  #waiting = new Map<number, { resolve: (value: never) => void; reject: (error: Error) => void }>();
  #post: (request: Request, transfer: Transferable[]) => void;
  #worker: Worker | undefined;
  #failure: Error | undefined;
  #isClosed = false;
  // What each subscription had not yet read when the database closed.
  #lastEvents = new Map<number, EventData[]>();

  constructor(readonly inWorker: boolean, readonly onNotice: (notice: string) => void) {
    if (!inWorker) {
      const service = new Service((reply) => this.#receive(reply));
      this.#post = (request) => service.receive(request);
      return;
    }
    const worker = (this.#worker = startWorker());
    worker.onmessage = (event: MessageEvent<Reply>) => this.#receive(event.data);
    worker.onerror = (event) => this.end(new FreshetError('IO', `the worker has failed: ${event.message || 'its script did not load'}`));
    this.#post = (request, transfer) => worker.postMessage(request, transfer);
  }

  #receive(reply: Reply): void {
    if ('notice' in reply) return queueMicrotask(() => this.onNotice(reply.notice));
    if ('closed' in reply) return void this.#lastEvents.set(reply.closed, reply.events);
    const caller = this.#waiting.get(reply.id);
    this.#waiting.delete(reply.id);
    if (reply.error) caller?.reject(fromErrorData(reply.error));
    else caller?.resolve(reply.value as never);
  }

  #expect<T>(start: (id: number) => void): [id: number, reply: Promise<T>] {
    const id = ++this.#lastId;
    return [id, new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#waiting.set(id, { resolve, reject });
      start(id);
    })];
  }

  async call<Name extends keyof Calls>(
    call: Name, args: Parameters<Calls[Name]>, { transfer = [], signal }: { transfer?: Transferable[]; signal?: AbortSignal } = {},
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    signal?.throwIfAborted();
    const [id, reply] = this.#expect<ReturnType<Calls[Name]>>((own) => this.#post({ id: own, call, args }, transfer));
    const abort = (): void => this.#post({ abort: id }, []);
    signal?.addEventListener('abort', abort);
    try {
      return await reply;
    } catch (error) {
      if ((error as FreshetError).code === 'INTERRUPTED') signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  /** Gives its id and its first events. */
  subscribe(sql: string, parameters: Parameters<Calls['run']>[1]): [id: number, events: Promise<EventData[]>] {
    return this.#expect((id) => {
      this.call('subscribe', [sql, parameters, id]).catch((error: Error) => {
        this.#waiting.get(id)?.reject(error);
        this.#waiting.delete(id);
      });
    });
  }

  /** None once the subscription has ended. */
  async poll(subscription: number): Promise<EventData[]> {
    try {
      const events = await this.#expect<EventData[]>((id) => this.#post({ id, poll: subscription }, []))[1];
      if (events.length > 0) return events;
    } catch (error) {
      if (!this.#isClosed) throw error;
    }
    const last = this.#lastEvents.get(subscription) ?? [];
    this.#lastEvents.delete(subscription);
    return last;
  }

  end(cause?: Error): void {
    this.#isClosed ||= cause === undefined;
    const failure = (this.#failure ??= cause ?? closedError());
    this.#worker?.terminate();
    for (const { reject } of this.#waiting.values()) reject(failure);
    this.#waiting.clear();
  }
}

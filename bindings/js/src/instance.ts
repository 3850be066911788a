// One instance of the WebAssembly module: its memory, its functions, and the host that it calls.
import { type Assets, type Zones, loadAssets } from './assets.js';
import type { Directory, StoredFile } from './directory.js';
import { FreshetError, type Position, codeOf } from './errors.js';
import { fromUtf8, utf8 } from './values.js';

type Argument = number | bigint;

// The functions of freshet.h and of wasm/host.cpp.
type Exports = Record<`freshet_${string}` | 'malloc' | 'free' | '_initialize', (...args: Argument[]) => number> & {
  memory: WebAssembly.Memory;
  __indirect_function_table: WebAssembly.Table;
};

// As the module's C library numbers them.
const ERRNO = { EACCES: 2, EDQUOT: 19, EIO: 29, EMFILE: 33, ENOENT: 44, ENOSPC: 51, EROFS: 69 };
const FIRST_ROW_STATUS = 100;

// The C library takes only the pages that it needs at once, and each growth may cost a garbage collection.
function growAhead(memory: WebAssembly.Memory): void {
  try {
    memory.grow(Math.ceil(Math.min(memory.buffer.byteLength / 2, 2 ** 27) / 2 ** 16));
  } catch {
    // Near the limit, it has what it asked for.
  }
}

export class Instance {
  /** By the numbers that the engine knows them by. */
  readonly directories = new Map<number, Directory>();
  /** What an import has yet to read. */
  input: Uint8Array[] = [];

  #exports!: Exports;
  #view!: DataView;
  #files = new Map<number, StoredFile>();
  #lastFile = 0;
  #temporaries: number[] = [];
  #hostFailure: Error | undefined;
  /** Eight bytes for a call's result, and then four for its error. */
  out = 0;

  static async create(assets: Assets): Promise<Instance> {
    const [module, zones] = await loadAssets(assets);
    const instance = new Instance();
    const imports: Record<string, WebAssembly.ModuleImports> = { host: instance.#host(zones) };
    // The C library asks for these only on its way to giving up.
    for (const { module: from, name } of WebAssembly.Module.imports(module)) {
      (imports[from] ??= {})[name] ??= () => {
        if (name !== 'emscripten_notify_memory_growth') throw new FreshetError('MEMORY', `the engine has stopped in ${name}()`);
        growAhead(instance.#exports.memory);
      };
    }
    instance.#exports = (await WebAssembly.instantiate(module, imports)).exports as unknown as Exports;
    instance.#view = new DataView(instance.#exports.memory.buffer);
    instance.#exports._initialize();
    instance.out = instance.#exports.malloc(16);
    return instance;
  }

  /** Valid until the next call. */
  get view(): DataView {
    const { buffer } = this.#exports.memory;
    return this.#view.buffer === buffer ? this.#view : (this.#view = new DataView(buffer));
  }

  bytes = (pointer: number, length: number): Uint8Array => new Uint8Array(this.view.buffer, pointer >>> 0, length >>> 0);
  pointerAt = (pointer: number): number => this.view.getUint32(pointer >>> 0, true);
  setPointer = (pointer: number, value: number): void => this.view.setUint32(pointer >>> 0, value, true);

  text(pointer: number): string {
    const rest = new Uint8Array(this.view.buffer, pointer >>> 0);
    return fromUtf8.decode(rest.subarray(0, rest.indexOf(0)));
  }

  /** What `work` allocates is freed afterwards. */
  scoped<T>(work: () => T): T {
    const kept = this.#temporaries.length;
    try {
      return work();
    } finally {
      for (const pointer of this.#temporaries.splice(kept)) this.#exports.free(pointer);
    }
  }

  /** Until free(). */
  reserve(length: number): number {
    const pointer = length < 2 ** 31 ? this.#exports.malloc(length + 1) >>> 0 : 0;
    if (pointer === 0) throw new FreshetError('MEMORY', 'out of memory');
    return pointer;
  }

  free = (pointer: number): void => void this.#exports.free(pointer);

  allocate(length: number): number {
    const pointer = this.reserve(length);
    this.#temporaries.push(pointer);
    return pointer;
  }

  /** With a zero byte after it. */
  copy(data: Uint8Array | string): number {
    const bytes = typeof data === 'string' ? utf8.encode(data) : data;
    const pointer = this.allocate(bytes.length);
    this.bytes(pointer, bytes.length).set(bytes);
    this.view.setUint8(pointer + bytes.length, 0);
    return pointer;
  }

  /** A copy of a text that the ABI takes without a length, and so would cut at a zero byte. */
  name(text: unknown, what: string): number {
    if (typeof text !== 'string' || text.includes('\0')) throw new FreshetError('MISUSE', `${what} must be a string without zero bytes`);
    return this.copy(text);
  }

  /** A copy of pointers or other numbers of 32 bits. */
  words = (values: number[]): number => this.copy(new Uint8Array(Uint32Array.from(values).buffer));

  call = (name: string, ...args: Argument[]): number => this.#exports[`freshet_${name}`]!(...args);
  /** For a result of 64 bits. */
  count = (name: string, ...args: Argument[]): number => Number(this.call(name, ...args));

  callPointer(pointer: number, ...args: number[]): void {
    (this.#exports.__indirect_function_table.get(pointer) as (...args: number[]) => void)(...args);
  }

  /** Calls a function whose last parameter is the error, and gives its status. A fault is at `start` or later in `sql`. */
  attempt(name: string, args: Argument[], sql?: Uint8Array, start = 0): number {
    this.#hostFailure = undefined;
    const status = this.call(name, ...args, this.out + 8);
    if (status === 0 || status >= FIRST_ROW_STATUS) return status;
    const error = this.pointerAt(this.out + 8);
    const position = sql && this.call('error_line', error) !== 0 ? this.#positionOf(error, sql, start) : undefined;
    const [message, hint] = [this.text(this.call('error_message', error)), this.text(this.call('error_hint', error))];
    this.call('error_free', error);
    const cause = this.#hostFailure as Error | undefined;
    const more = cause?.name === 'QuotaExceededError' ? "the browser's storage quota is used up" : cause?.message;
    throw new FreshetError(codeOf(status), more === undefined ? message : `${message} (${more})`, hint || undefined, position);
  }

  /** The same for one that gives a handle just before the error. */
  obtain(name: string, args: Argument[], sql?: Uint8Array, start = 0): number {
    this.attempt(name, [...args, this.out], sql, start);
    return this.pointerAt(this.out);
  }

  #positionOf(error: number, sql: Uint8Array, start: number): Position {
    const first = start + this.call('error_offset', error);
    const before = fromUtf8.decode(sql.subarray(0, first));
    const lines = before.split('\n');
    const { length } = fromUtf8.decode(sql.subarray(first, first + this.call('error_length', error)));
    return { line: lines.length, column: [...lines.at(-1)!].length + 1, offset: before.length, length };
  }

  #host(zones: Zones): WebAssembly.ModuleImports {
    const directory = (number: number): Directory => this.directories.get(number)!;
    const file = (number: number): StoredFile => this.#files.get(number)!;
    // No exception may pass through the engine.
    const guarded = <A extends unknown[]>(work: (...args: A) => number | void) => (...args: A): number => {
      try {
        return work(...args) ?? 0;
      } catch (error) {
        this.#hostFailure = error as Error;
        const { name, code } = error as { name: string; code: keyof typeof ERRNO };
        return name === 'QuotaExceededError' ? ERRNO.ENOSPC : (ERRNO[code] ?? ERRNO.EIO);
      }
    };
    return {
      now: () => BigInt(Date.now()) * 1000n,
      zone: (_: number, name: number, size: number) => {
        const data = zones.get(this.text(name).toLowerCase());
        this.setPointer(size, data?.length ?? 0);
        return data ? this.copy(data) : 0;
      },
      input: (_: number, buffer: number, capacity: number) => {
        const next = this.input.shift() ?? new Uint8Array();
        if (next.length > capacity) this.input.unshift(next.subarray(capacity));
        this.bytes(buffer, capacity).set(next.subarray(0, capacity));
        return Math.min(next.length, capacity);
      },
      open: guarded((context: number, name: number, replace: number, out: number) => {
        const opened = directory(context).open(this.text(name), replace !== 0);
        if (opened === undefined) return ERRNO.ENOENT;
        this.#files.set(++this.#lastFile, opened);
        return this.setPointer(out, this.#lastFile);
      }),
      close: guarded((_: number, number: number) => {
        const closed = file(number);
        this.#files.delete(number);
        closed.close();
      }),
      read: guarded((_: number, number: number, offset: bigint, buffer: number, length: number, count: number) =>
        this.setPointer(count, file(number).read(this.bytes(buffer, length), Number(offset)))),
      write: guarded((_: number, number: number, offset: bigint, bytes: number, length: number) =>
        file(number).write(this.bytes(bytes, length), Number(offset))),
      truncate: guarded((_: number, number: number, size: bigint) => file(number).truncate(Number(size))),
      sync: guarded((_: number, number: number) => file(number).sync()),
      size: guarded((_: number, number: number, out: number) => this.view.setBigUint64(out >>> 0, BigInt(file(number).size()), true)),
      rename: guarded((context: number, from: number, to: number) => directory(context).rename(this.text(from), this.text(to))),
      remove: guarded((context: number, name: number) => directory(context).remove(this.text(name))),
      list: guarded((context: number, visit: number, state: number) => {
        for (const name of directory(context).list()) this.scoped(() => this.callPointer(visit, state, this.copy(name)));
      }),
      syncDirectory: guarded((context: number) => directory(context).sync()),
    };
  }
}

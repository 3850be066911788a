// Runs SQL on one of the engine's connections, and keeps its statements prepared.
import { FreshetError, closedError } from './errors.js';
import type { Instance } from './instance.js';
import type { Parameter } from './parameters.js';
import { readResult } from './read_result.js';
import type { ResultData } from './result.js';
import { fromUtf8, utf8 } from './values.js';

const KEPT_STATEMENTS = 64;

interface Statement {
  handle: number;
  text: Uint8Array;
}

function sqlBytes(sql: string): Uint8Array {
  if (typeof sql !== 'string') throw new FreshetError('MISUSE', 'SQL must be a string');
  return utf8.encode(sql);
}

export class Connection {
  #handle: number | undefined;
  #statements = new Map<string, Statement>();

  constructor(readonly wasm: Instance, handle: number) {
    this.#handle = handle;
  }

  /** A callback may close the connection between two statements of a script. */
  get handle(): number {
    if (this.#handle === undefined) throw closedError();
    return this.#handle;
  }

  get isInTransaction(): boolean {
    return this.#handle !== undefined && this.wasm.call('in_transaction', this.handle) !== 0;
  }

  #control(sql: string): void {
    this.wasm.scoped(() => this.wasm.attempt('execute', [this.handle, this.wasm.copy(sql), sql.length]));
  }

  /** Keeps all that `work` writes or none of it, whether or not a transaction is open. */
  atomically(work: () => void): void {
    const [begin, keep, undo] = this.isInTransaction
      ? ['SAVEPOINT freshet_whole', 'RELEASE freshet_whole', 'ROLLBACK TO freshet_whole; RELEASE freshet_whole']
      : ['BEGIN', 'COMMIT', 'ROLLBACK'];
    this.#control(begin);
    try {
      work();
      this.#control(keep);
    } catch (error) {
      this.#control(undo);
      throw error;
    }
  }

  /**
   * Yields after each statement, when background work may be due, and says whether more follow. A script that is cut
   * short leaves no transaction of its own, which would swallow later writes.
   */
  *exec(sql: string): Generator<boolean, void> {
    const { wasm } = this;
    const text = sqlBytes(sql);
    const script = wasm.reserve(text.length);
    let isInCallersTransaction = this.isInTransaction;
    let done = 0;
    try {
      wasm.bytes(script, text.length).set(text);
      for (; done < text.length; yield done < text.length) {
        const length = wasm.call('statement_length', script + done, text.length - done) || text.length - done;
        wasm.scoped(() => wasm.attempt('execute', [this.handle, script + done, length], text, done));
        done += length;
        isInCallersTransaction &&= this.isInTransaction;
      }
    } finally {
      wasm.free(script);
      if (done < text.length && !isInCallersTransaction && this.isInTransaction) this.#control('ROLLBACK');
    }
  }

  /** Only parses the script, and gives its statements. */
  split(sql: string): { sql: string; offset: number }[] {
    const { wasm } = this;
    const text = sqlBytes(sql);
    return wasm.scoped(() => {
      const script = wasm.copy(text);
      const statements = [];
      for (let done = 0, offset = 0; done < text.length; ) {
        wasm.attempt('prepare', [this.handle, script + done, text.length - done, wasm.out, wasm.out + 4], text, done);
        const [handle, length] = [wasm.pointerAt(wasm.out), wasm.pointerAt(wasm.out + 4)];
        const own = fromUtf8.decode(text.subarray(done, (done += length)));
        if (handle !== 0) statements.push({ sql: own, offset });
        offset += own.length;
        wasm.call('statement_close', handle);
      }
      return statements;
    });
  }

  #prepare(sql: string): Statement {
    const { wasm } = this;
    const text = sqlBytes(sql);
    wasm.attempt('prepare', [this.handle, wasm.copy(text), text.length, wasm.out, 0], text);
    const statement = { handle: wasm.pointerAt(wasm.out), text };
    if (statement.handle === 0) throw new FreshetError('SYNTAX', 'the text has no statement');
    for (const [oldest, { handle }] of this.#statements) {
      if (this.#statements.size < KEPT_STATEMENTS) break;
      wasm.call('statement_close', handle);
      this.#statements.delete(oldest);
    }
    this.#statements.set(sql, statement);
    return statement;
  }

  #bound(sql: string, parameters: Parameter[]): Statement {
    const { wasm } = this;
    const statement = this.#statements.get(sql) ?? this.#prepare(sql);
    const wanted = wasm.call('parameter_count', statement.handle);
    if (wanted !== parameters.length) throw new FreshetError('MISUSE', `the statement has ${wanted} parameters, and ${parameters.length} are given`);
    for (const [i, [kind, value]] of parameters.entries()) {
      const bytes = typeof value === 'string' ? utf8.encode(value) : value;
      const values = bytes instanceof Uint8Array ? [wasm.copy(bytes), bytes.length] : bytes === undefined ? [] : [bytes];
      if (wasm.call(`bind_${kind}`, statement.handle, i + 1, ...values) !== 0) throw new FreshetError('DATA', wasm.text(wasm.call('bind_message', statement.handle)));
    }
    return statement;
  }

  /** Runs a statement in steps of about so many rows' work; 0 for any number. */
  *run(sql: string, parameters: Parameter[], stepRows: number): Generator<void, ResultData> {
    const { wasm } = this;
    const { handle, text } = wasm.scoped(() => this.#bound(sql, parameters));
    return yield* readResult(wasm, wasm.scoped(() => wasm.obtain('run', [handle], text)), text, stepRows);
  }

  /** The caller closes the subscription. */
  subscribe(sql: string, parameters: Parameter[]): number {
    return this.wasm.scoped(() => {
      const { handle, text } = this.#bound(sql, parameters);
      return this.wasm.obtain('subscribe', [handle, 0], text);
    });
  }

  notices(): string[] {
    const notices = [];
    for (let notice; (notice = this.wasm.call('next_notice', this.handle)) !== 0; ) notices.push(this.wasm.text(notice));
    return notices;
  }

  close(): void {
    for (const { handle } of this.#statements.values()) this.wasm.call('statement_close', handle);
    this.wasm.call('disconnect', this.handle);
    this.#handle = undefined;
  }
}

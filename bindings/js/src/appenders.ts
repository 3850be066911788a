// Appends batches through a connection, and keeps an appender open for each table.
import { writeColumn } from './arrow_memory.js';
import type { ColumnData } from './column_data.js';
import type { Connection } from './connection.js';
import { toRows } from './decode.js';
import type { FreshetError } from './errors.js';
import { type TargetColumn, fitBatch } from './fitting.js';
import { finish } from './read_result.js';

interface Appender {
  handle: number;
  /** By their names in lower case. */
  columns: Map<string, TargetColumn>;
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export class Appenders {
  #open = new Map<string, Appender>();

  constructor(readonly connection: Connection) {}

  /** All the batches are one commit. */
  append(table: string, batches: ColumnData[]): void {
    const kept = this.#open.get(table);
    try {
      if (kept) return this.#write(kept, batches);
    } catch (error) {
      // Even a query may have replaced the table, as create_hypertable() does.
      if ((error as FreshetError).code !== 'NOT_FOUND') throw error;
      this.closeAll();
    }
    this.#write(this.#openFor(table), batches);
  }

  /** For when a table's columns may have changed. */
  closeAll(): void {
    for (const { handle } of this.#open.values()) this.connection.wasm.call('appender_close', handle);
    this.#open.clear();
  }

  #openFor(table: string): Appender {
    const { wasm } = this.connection;
    const handle = wasm.scoped(() => wasm.obtain('appender_open', [this.connection.handle, wasm.name(table, 'the name of a table')]));
    try {
      const appender = { handle, columns: this.#describe(table) };
      this.#open.set(table, appender);
      return appender;
    } catch (error) {
      wasm.call('appender_close', handle);
      throw error;
    }
  }

  #describe(table: string): Appender['columns'] {
    const rows = toRows(finish(this.connection.run(`DESCRIBE ${quoted(table)}`, [], 0)).batches);
    return new Map(rows.map((row) => [(row.column as string).toLowerCase(), { type: row.type as string, hasDefault: row.default != null }]));
  }

  #write({ handle, columns }: Appender, batches: ColumnData[]): void {
    const { wasm } = this.connection;
    const parts = batches.flatMap((batch) => (batch.length === 0 ? [] : fitBatch(batch, (name) => columns.get(name.toLowerCase()))));
    const writeParts = (): void =>
      wasm.scoped(() => {
        const copies = new Map<Uint8Array, number>();
        for (const part of parts) wasm.attempt('append_arrow', [handle, ...writeColumn(wasm, part, copies)]);
      });
    if (parts.length > 1) this.connection.atomically(writeParts);
    else writeParts();
  }
}

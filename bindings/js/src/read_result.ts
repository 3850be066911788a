// Copies the engine's results and events out of the module's memory.
import { readBatch, readSchema } from './arrow_memory.js';
import { type ColumnData, withUniqueNames } from './column_data.js';
import type { Instance } from './instance.js';
import type { Acceleration, ResultData } from './result.js';

// From freshet.h.
const DONE = 101;
const EVENT_KINDS = [undefined, 'snapshot', 'change', 'expiry', 'reset', 'status', 'end'] as const;

export interface EventData {
  kind: (typeof EVENT_KINDS)[number];
  commit: number;
  message: string;
  /** With `_commit` and `_weight` first. */
  batches: ColumnData[];
}

/** Takes all the steps at once. */
export function finish<T>(steps: Generator<void, T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

// It yields after each batch, and wherever the result pauses.
function* batchesOf(wasm: Instance, result: number, schema: ColumnData, sql?: Uint8Array): Generator<void, ColumnData[]> {
  const batches = [];
  while (schema.children!.length > 0) {
    const next = wasm.scoped(() => readBatch(wasm, schema, (array) => wasm.attempt('result_next_arrow', [result, array], sql)));
    if (next === DONE) break;
    if (typeof next !== 'number') batches.push(next);
    yield;
  }
  return batches;
}

function accelerationsOf(wasm: Instance, result: number): Acceleration[] {
  const counts = wasm.allocate(16);
  const countAt = (offset: number): number => Number(wasm.view.getBigUint64(counts + offset, true));
  const found = [];
  for (let view; (view = wasm.call('result_accelerated_by', result, found.length, counts, counts + 8)) !== 0; )
    found.push({ view: wasm.text(view), rowsRead: countAt(0), rowsCovered: countAt(8) });
  return found;
}

/** Reads a statement's result in steps of about so many rows' work, or any number for 0, and closes it. */
export function* readResult(wasm: Instance, result: number, sql: Uint8Array, stepRows: number): Generator<void, ResultData> {
  try {
    const facts = wasm.scoped(() => ({
      schema: withUniqueNames(readSchema(wasm, result)),
      types: Array.from({ length: wasm.call('result_column_count', result) }, (_, i) => wasm.text(wasm.call('result_column_type_name', result, i))),
      rowsChanged: wasm.count('result_rows_changed', result),
      commit: wasm.count('result_commit', result),
      acceleratedBy: accelerationsOf(wasm, result),
    }));
    wasm.call('result_limit_work', result, BigInt(stepRows));
    const steps = batchesOf(wasm, result, facts.schema, sql);
    // A write has been done by now, so no abort may come between it and the rows that it returns.
    return { ...facts, batches: facts.rowsChanged > 0 ? finish(steps) : yield* steps };
  } finally {
    wasm.call('result_close', result);
  }
}

/** Reads a subscription's event, and closes it. */
export function readEvent(wasm: Instance, event: number): EventData {
  try {
    return wasm.scoped(() => ({
      kind: EVENT_KINDS[wasm.call('result_event', event)],
      commit: wasm.count('result_commit', event),
      message: wasm.text(wasm.call('result_message', event)),
      batches: finish(batchesOf(wasm, event, withUniqueNames(readSchema(wasm, event)))),
    }));
  } finally {
    wasm.call('result_close', event);
  }
}

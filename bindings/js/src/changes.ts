// The engine's events as changes to a set of rows.
import { readerOf, toRows } from './decode.js';
import type { EventData } from './read_result.js';
import { PreciseDate, type Row, type Value, toJson } from './values.js';

export interface Change<T = Row> {
  added: T[];
  /** With the rows that have expired. They go before `added` comes. */
  removed: T[];
  commit: number;
  /** Whether `added` is all the rows. It is at first, and after the subscriber has fallen far behind or a view was replaced. */
  snapshot: boolean;
  /** Why the rows are not up to date, if they are not. */
  warning?: string;
}

function keyOfValue(value: Value): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  if (value instanceof Date) return value instanceof PreciseDate ? value.toISOString() : String(value.getTime());
  if (typeof value !== 'object') return Object.is(value, -0) ? '-0' : String(value);
  return toJson(value);
}

function keyOf(row: Row): string {
  let key = '';
  for (const name in row) key += `${keyOfValue(row[name]!)},`;
  return key;
}

// Equal rows may be there several times.
class RowBag {
  #rows = new Map<string, Row[]>();

  add(key: string, row: Row): void {
    const equal = this.#rows.get(key);
    if (equal) equal.push(row);
    else this.#rows.set(key, [row]);
  }

  take(key: string): Row | undefined {
    const equal = this.#rows.get(key);
    if (equal?.length === 1) this.#rows.delete(key);
    return equal?.pop();
  }

  /** Equal rows come newest first, as take() gives them. So what a change has added is the first to be netted out. */
  takeAll(): Row[] {
    const all = [...this.#rows.values()].flatMap((equal) => equal.reverse());
    this.#rows.clear();
    return all;
  }
}

export class ChangeReader {
  /** Set once as many rows have come as the subscription's LIMIT allows. */
  hasEnded = false;
  #known: RowBag | undefined;
  #warning: string | undefined;

  constructor(tracksRows: boolean, readonly merges: boolean) {
    if (tracksRows) this.#known = new RowBag();
  }

  read(events: readonly EventData[]): Change[] {
    const changes: Change[] = [];
    for (const { kind, commit, message, batches } of events) {
      this.hasEnded ||= kind === 'end';
      if (kind === 'status') this.#warning = message || undefined;
      if (kind === undefined || kind === 'reset' || kind === 'end') continue;
      const snapshot = kind === 'snapshot';
      const change: Change = { added: [], removed: (snapshot && this.#known?.takeAll()) || [], commit, snapshot };
      if (this.#warning !== undefined) change.warning = this.#warning;
      for (const batch of batches) {
        const weight = readerOf(batch.children![1]!);
        toRows([batch], 2).forEach((row, i) => (weight(i) === 1 ? this.#add(change, row) : this.#remove(change, row)));
      }
      changes.push(change);
    }
    return this.merges && changes.length > 1 ? [net(changes)] : changes;
  }

  #add(change: Change, row: Row): void {
    this.#known?.add(keyOf(row), row);
    change.added.push(row);
  }

  #remove(change: Change, row: Row): void {
    change.removed.push(this.#known?.take(keyOf(row)) ?? row);
  }
}

// A row that came and went is in neither list.
function net(changes: Change[]): Change {
  const added = new RowBag();
  const removed: Row[] = [];
  for (const change of changes) {
    for (const row of change.removed) if (added.take(keyOf(row)) === undefined) removed.push(row);
    if (change.snapshot) added.takeAll();
    for (const row of change.added) added.add(keyOf(row), row);
  }
  return { ...changes.at(-1)!, added: added.takeAll(), removed, snapshot: changes.some((change) => change.snapshot) };
}

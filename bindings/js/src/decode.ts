// The engine's batches as JavaScript values.
import { type ColumnData, bitAt, getInt64, viewOf } from './column_data.js';
import type { TypedArray } from './encode.js';
import { PreciseDate, type Row, type Value, exactInteger, fromJson, fromUtf8 } from './values.js';

type Reader = (row: number) => Value;

const ARRAY_TYPES = {
  c: Int8Array, C: Uint8Array, s: Int16Array, S: Uint16Array, i: Int32Array, I: Uint32Array, l: BigInt64Array, L: BigUint64Array,
  f: Float32Array, g: Float64Array, 'tsu:UTC': BigInt64Array, 'tsn:UTC': BigInt64Array,
};

export const arrayTypeOf = (format: string) =>
  (ARRAY_TYPES as Record<string, unknown>)[format] as Float64ArrayConstructor | undefined;

function textReader(column: ColumnData): (row: number) => string {
  const offsets = viewOf(Int32Array, column);
  const bytes = column.buffers[2]!;
  const whole = fromUtf8.decode(bytes);
  if (whole.length === bytes.length) return (row) => whole.slice(offsets[row], offsets[row + 1]);
  return (row) => fromUtf8.decode(bytes.subarray(offsets[row], offsets[row + 1]));
}

function timeReader(column: ColumnData, nanosPerTick: bigint): Reader {
  const halves = viewOf(Int32Array, column);
  const ticks = viewOf(BigInt64Array, column);
  return (row) => {
    const micros = getInt64(halves, row);
    if (nanosPerTick === 1000n && Number.isSafeInteger(micros) && micros % 1000 === 0) return new Date(micros / 1000);
    const time = new PreciseDate(ticks[row]! * nanosPerTick);
    return time.extraNanoseconds === 0 ? new Date(time.getTime()) : time;
  };
}

function decimalReader(column: ColumnData): Reader {
  const scale = Number(column.format.split(',')[1]);
  const words = viewOf(BigUint64Array, column);
  return (row) => {
    const count = BigInt.asIntN(128, (words[2 * row + 1]! << 64n) | words[2 * row]!);
    const digits = String(count < 0 ? -count : count).padStart(scale + 1, '0');
    return (count < 0 ? '-' : '') + (scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`);
  };
}

function uuidAt(bytes: Uint8Array, row: number): string {
  const hex = Array.from(bytes.subarray(16 * row, 16 * row + 16), (byte) => byte.toString(16).padStart(2, '0')).join('');
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function objectReader(columns: readonly ColumnData[]): (row: number) => Row {
  const names = columns.map((column) => column.name);
  const readers = columns.map(readerOf);
  // A copy has its shape already, and even a column named __proto__ as its own.
  const blank: Row = Object.fromEntries(names.map((name) => [name, null]));
  return (row) => {
    const object = { ...blank };
    for (let i = 0; i < names.length; i++) object[names[i]!] = readers[i]!(row);
    return object;
  };
}

function presentReader(column: ColumnData): Reader {
  const { format } = column;
  if (format.startsWith('d:')) return decimalReader(column);
  if (format.startsWith('ts')) return timeReader(column, format[2] === 'u' ? 1000n : 1n);
  if (format === 'n') return () => null;
  if (format === 'b') return (row) => bitAt(column.buffers[1]!, row);
  if (format === 'w:16') return (row) => uuidAt(column.buffers[1]!, row);
  if (format === '+s') return objectReader(column.children!);
  if (format === 'u') {
    const text = textReader(column);
    return column.extension === 'arrow.json' ? (row) => fromJson(text(row)) : text;
  }
  const words = viewOf(Int32Array, column);
  if (format === 'tdD') return (row) => new Date(words[row]! * 86_400_000);
  if (format === 'z') return (row) => column.buffers[2]!.slice(words[row], words[row + 1]);
  if (format === '+l') {
    const element = readerOf(column.children![0]!);
    return (row) => Array.from({ length: words[row + 1]! - words[row]! }, (_, i) => element(words[row]! + i));
  }
  if (format === 'tin') {
    const nanos = viewOf(BigInt64Array, column);
    return (row) => ({ months: words[4 * row]!, days: words[4 * row + 1]!, microseconds: exactInteger(nanos[2 * row + 1]! / 1000n) });
  }
  const values: ArrayLike<number | bigint> = viewOf(arrayTypeOf(format)!, column);
  if (format === 'L') return (row) => exactInteger(values[row] as bigint);
  if (format !== 'l') return (row) => values[row]!;
  return (row) => {
    const value = getInt64(words, row);
    return Number.isSafeInteger(value) ? value : values[row]!;
  };
}

export function readerOf(column: ColumnData): Reader {
  const read = presentReader(column);
  const validity = column.buffers[0];
  return validity ? (row) => (bitAt(validity, row) ? read(row) : null) : read;
}

/** Leaves out so many leading columns. */
export function toRows(batches: readonly ColumnData[], skipped = 0, limit = Infinity): Row[] {
  const rows: Row[] = [];
  for (const batch of batches) {
    if (rows.length >= limit) break;
    const read = objectReader(batch.children!.slice(skipped));
    for (let row = 0; row < batch.length && rows.length < limit; row++) rows.push(read(row));
  }
  return rows;
}

/** Numbers and timestamps without NULLs are typed arrays: a timestamp as its count of micro- or nanoseconds. */
export type Columns = Record<string, TypedArray | Value[]>;

function wholeColumn(format: string, parts: ColumnData[]): TypedArray | Value[] {
  const type = arrayTypeOf(format);
  if (type === undefined || parts.some((part) => part.buffers[0])) {
    return parts.flatMap((part) => {
      const read = readerOf(part);
      return Array.from({ length: part.length }, (_, row) => read(row));
    });
  }
  if (parts.length === 1) return viewOf(type, parts[0]!);
  const whole = new type(parts.reduce((sum, part) => sum + part.length, 0));
  let filled = 0;
  for (const part of parts) {
    whole.set(viewOf(type, part), filled);
    filled += part.length;
  }
  return whole;
}

export function toColumns(schema: ColumnData, batches: readonly ColumnData[]): Columns {
  return Object.fromEntries(
    schema.children!.map(({ name, format }, i) => [name, wholeColumn(format, batches.map((batch) => batch.children![i]!))]),
  );
}

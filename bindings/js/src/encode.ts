// What append() takes, as batches, and what ingest() takes, as lines.
import { type ArrowInput, fromArrow, isArrow } from './arrow_input.js';
import { type ColumnData, batchOf, bytesOf, setInt64, takeBytes } from './column_data.js';
import { FreshetError } from './errors.js';
import { PreciseDate, isBytes, isData, nanosecondsOf, textOf, toJson, utf8 } from './values.js';

export type NumberArray = Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array;
export type TypedArray = NumberArray | BigInt64Array | BigUint64Array;

/** Text as places in a list, which is the fastest way to give it. */
export interface DictionaryColumn {
  indices: Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;
  dictionary: readonly string[];
}

export type ColumnInput = TypedArray | DictionaryColumn | readonly unknown[];
export type AppendInput = Iterable<object> | Record<string, ColumnInput> | ArrowInput | Record<string, unknown>;

const FORMATS: Record<string, string> = {
  Int8Array: 'c', Uint8Array: 'C', Int16Array: 's', Uint16Array: 'S', Int32Array: 'i', Uint32Array: 'I',
  BigInt64Array: 'l', BigUint64Array: 'L', Float32Array: 'f', Float64Array: 'g',
};

type Values = readonly unknown[];
type Layout = Pick<ColumnData, 'format' | 'dictionary' | 'isFromNumbers'> & { data: Uint8Array[] };

function bitsWhere(values: Values, test: (value: unknown) => boolean): Uint8Array {
  const bits = new Uint8Array((values.length + 7) >> 3);
  for (let i = 0; i < values.length; i++) if (test(values[i])) bits[i >> 3]! |= 1 << (i & 7);
  return bits;
}

function joined(parts: readonly (string | Uint8Array)[]): Uint8Array[] {
  const offsets = new Int32Array(parts.length + 1);
  let length = 0;
  parts.forEach((part, i) => (offsets[i + 1] = length += part.length));
  if (typeof parts[0] === 'string') {
    const whole = utf8.encode(parts.join(''));
    return whole.length === length ? [bytesOf(offsets), whole] : joined(parts.map((part) => utf8.encode(part as string)));
  }
  const bytes = new Uint8Array(length);
  parts.forEach((part, i) => bytes.set(part as Uint8Array, offsets[i]));
  return [bytesOf(offsets), bytes];
}

export function dictionaryOf(texts: readonly string[]): ColumnData {
  return { name: '', format: 'u', length: texts.length, buffers: [null, ...joined(texts)] };
}

function texts(values: Values): Layout {
  const codes = new Map<string, number>();
  const indices = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    if (values[i] == null) continue;
    const text = textOf(values[i]);
    let code = codes.get(text);
    if (code === undefined) codes.set(text, (code = codes.size));
    indices[i] = code;
  }
  return { format: 'i', data: [bytesOf(indices)], dictionary: dictionaryOf([...codes.keys()]) };
}

function numbers(values: readonly (number | null)[]): Layout {
  const reals = new Float64Array(values.length);
  let areWhole = true;
  for (let i = 0; i < values.length; i++) {
    const value = (reals[i] = values[i] ?? 0);
    areWhole &&= Number.isSafeInteger(value) && !Object.is(value, -0);
  }
  const halves = new Int32Array(reals.buffer);
  for (let i = 0; areWhole && i < values.length; i++) setInt64(halves, i, reals[i]!);
  return { format: areWhole ? 'l' : 'g', data: [bytesOf(reals)], isFromNumbers: true };
}

function times(name: string, values: readonly (Date | null)[]): Layout {
  if (values.some((time) => time != null && Number.isNaN(time.getTime())))
    throw new FreshetError('DATA', `column '${name}' has an invalid Date`);
  if (!values.some((time) => time instanceof PreciseDate)) {
    const halves = new Int32Array(2 * values.length);
    values.forEach((time, i) => setInt64(halves, i, time?.getTime() ?? 0));
    return { format: 'tsm:', data: [bytesOf(halves)] };
  }
  const nanos = values.map((time) => (time ? nanosecondsOf(time) : 0n));
  if (nanos.some((time) => BigInt.asIntN(64, time) !== time)) return texts(values);
  return { format: 'tsn:', data: [bytesOf(BigInt64Array.from(nanos))] };
}

function kindOf(value: unknown): string {
  if (typeof value !== 'object') return typeof value;
  return value instanceof Date ? 'time' : isBytes(value) ? 'bytes' : 'object';
}

// Values of several kinds go as text, which the engine reads as the column's type.
function layoutOf(name: string, values: Values, kind: string): Layout {
  if (kind === 'number') return numbers(values as number[]);
  if (kind === 'time') return times(name, values as Date[]);
  if (kind === 'boolean') return { format: 'b', data: [bitsWhere(values, Boolean)] };
  if (kind === 'bytes') return { format: 'z', data: joined(values.map((bytes) => new Uint8Array((bytes as ArrayBuffer | null) ?? []))) };
  if (kind !== 'bigint') return { ...texts(values), isFromNumbers: values.some((value) => typeof value === 'number') };
  const integers = values.map((value) => (value as bigint | null) ?? 0n);
  return integers.every((value) => BigInt.asIntN(64, value) === value) ? { format: 'l', data: [bytesOf(BigInt64Array.from(integers))] } : texts(values);
}

export function fromValues(name: string, values: Values): ColumnData {
  const { length } = values;
  let kind: string | undefined;
  let hasNull = false;
  let omitted: Uint8Array | undefined;
  for (let i = 0; i < length; i++) {
    const value = values[i];
    if (value === undefined) (omitted ??= new Uint8Array(length))[i] = 1;
    if (value == null) hasNull = true;
    else if (kind !== kindOf(value)) {
      if (!isData(value)) throw new FreshetError('DATA', `column '${name}' has a ${typeof value}`);
      kind = kind === undefined ? kindOf(value) : 'mixed';
    }
  }
  if (kind === undefined) return { name, format: 'n', length, buffers: [], omitted };
  const { data, ...layout } = layoutOf(name, values, kind);
  return { name, length, omitted, ...layout, buffers: [hasNull ? bitsWhere(values, (value) => value != null) : null, ...data] };
}

const isDictionary = (input: unknown): input is DictionaryColumn =>
  typeof input === 'object' && input !== null && 'dictionary' in input && 'indices' in input;

const isArrowVector = (input: unknown): input is Iterable<unknown> => /Vector(<.*>)?]$/.test(Object.prototype.toString.call(input));

const isColumn = (input: unknown): boolean => Array.isArray(input) || ArrayBuffer.isView(input) || isDictionary(input) || isArrowVector(input);

function fromColumn(name: string, input: ColumnInput, copies: boolean): ColumnData {
  if (isDictionary(input) && input.dictionary.some((text) => typeof text !== 'string'))
    throw new FreshetError('MISUSE', `the dictionary of column '${name}' must hold only strings`);
  if (isDictionary(input)) return { ...fromColumn(name, input.indices, copies), isFromNumbers: false, dictionary: dictionaryOf(input.dictionary) };
  if (!ArrayBuffer.isView(input)) return fromValues(name, Array.isArray(input) ? input : [...input]);
  const format = FORMATS[input[Symbol.toStringTag]];
  if (format === undefined) return fromValues(name, Array.from<unknown>(input));
  return { name, format, length: input.length, buffers: [null, takeBytes(input, copies)], isFromNumbers: format.toLowerCase() !== 'l' };
}

function fromRows(rows: readonly Record<string, unknown>[]): ColumnData {
  const names = new Set<string>();
  for (const row of rows) {
    if (typeof row !== 'object' || row === null || Array.isArray(row))
      throw new FreshetError('MISUSE', 'each row must be an object with a property for each column');
    for (const name in row) names.add(name);
  }
  if (names.size === 0 && rows.length > 0) throw new FreshetError('MISUSE', 'the rows have no properties that can be listed');
  const valuesOf = (name: string): Values =>
    name in Object.prototype ? rows.map((row) => (Object.hasOwn(row, name) ? row[name] : undefined)) : rows.map((row) => row[name]);
  return batchOf([...names].map((name) => fromValues(name, valuesOf(name))), rows.length);
}

/** Unless it `copies`, the batches may view the caller's arrays. */
export function encode(input: AppendInput, copies: boolean): ColumnData[] {
  if (typeof input !== 'object' || input === null) throw new FreshetError('MISUSE', 'append() takes rows, columns, an Arrow table or a stream');
  if (Array.isArray(input)) return [fromRows(input as Record<string, unknown>[])];
  if (isArrow(input)) return fromArrow(input, copies);
  if (Symbol.iterator in input) return [fromRows([...(input as Iterable<Record<string, unknown>>)])];
  const entries = Object.entries(input);
  if (entries.length === 0) throw new FreshetError('MISUSE', `append() finds no rows or columns in ${Object.prototype.toString.call(input)}`);
  if (!entries.every(([, column]) => isColumn(column))) return [fromRows([input])];
  const columns = entries.map(([name, column]) => fromColumn(name, column as ColumnInput, copies));
  const length = columns[0]?.length ?? 0;
  const odd = columns.find((column) => column.length !== length);
  if (odd) throw new FreshetError('MISUSE', `column '${odd.name}' has ${odd.length} values, and '${columns[0]!.name}' has ${length}`);
  return [batchOf(columns, length)];
}

export function eventLines(events: readonly (string | object)[]): string[] {
  if (!Array.isArray(events)) throw new FreshetError('MISUSE', 'ingest() takes an array of events');
  return events.map((event) => (typeof event === 'string' ? event : toJson(event)));
}

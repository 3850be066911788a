// Columns to and from the structs of Arrow's C Data Interface, in the module's memory.
import type { ColumnData } from './column_data.js';
import { arrayTypeOf } from './decode.js';
import type { Instance } from './instance.js';
import { fromUtf8 } from './values.js';

// The offsets of their members, with pointers of 32 bits.
const SCHEMA = { format: 0, name: 4, metadata: 8, childCount: 24, children: 32, dictionary: 36, release: 40, bytes: 48 };
const ARRAY = { length: 0, nullCount: 8, offset: 16, bufferCount: 24, childCount: 32, buffers: 40, children: 44, dictionary: 48, release: 52, bytes: 64 };
// The engine only looks whether an input has been released.
const NOT_RELEASED = 1;

function writeStruct<Name extends string>(wasm: Instance, layout: Record<Name | 'bytes', number>, members: Partial<Record<Name, number>>): number {
  const words = new Array<number>(layout.bytes / 4).fill(0);
  for (const name in members) {
    words[layout[name] / 4] = members[name]!;
    if (members[name] === -1) words[layout[name] / 4 + 1] = -1;
  }
  return wasm.words(words);
}

/** Gives its schema and its array, which last as long as the scope. `copies` remembers the buffers that are there. */
export function writeColumn(wasm: Instance, column: ColumnData, copies: Map<Uint8Array, number>): [number, number] {
  const children = (column.children ?? []).map((child) => writeColumn(wasm, child, copies));
  const dictionary = column.dictionary ? writeColumn(wasm, column.dictionary, copies) : [0, 0];
  const buffers = column.buffers.map((bytes) => (bytes ? (copies.get(bytes) ?? copies.set(bytes, wasm.copy(bytes)).get(bytes)!) : 0));
  const shared = (part: 0 | 1) => ({
    childCount: children.length,
    children: children.length === 0 ? 0 : wasm.words(children.map((child) => child[part])),
    dictionary: dictionary[part],
    release: NOT_RELEASED,
  });
  return [
    writeStruct(wasm, SCHEMA, { format: wasm.copy(column.format), name: wasm.name(column.name, 'the name of a column'), ...shared(0) }),
    writeStruct(wasm, ARRAY, {
      length: column.length,
      nullCount: column.format === 'n' ? column.length : column.buffers[0] ? -1 : 0,
      offset: column.offset ?? 0,
      bufferCount: buffers.length,
      buffers: wasm.words(buffers),
      ...shared(1),
    }),
  ];
}

const pointers = (wasm: Instance, list: number, count: number): number[] => Array.from({ length: count }, (_, i) => wasm.pointerAt(list + 4 * i));

// The engine gives metadata only to name an extension, and that first.
function extensionIn(wasm: Instance, metadata: number): string {
  const value = metadata + 8 + wasm.pointerAt(metadata + 4);
  return fromUtf8.decode(wasm.bytes(value + 4, wasm.pointerAt(value)));
}

function schemaAt(wasm: Instance, schema: number): ColumnData {
  const at = (member: number): number => wasm.pointerAt(schema + member);
  return {
    name: at(SCHEMA.name) === 0 ? '' : wasm.text(at(SCHEMA.name)),
    format: wasm.text(at(SCHEMA.format)),
    length: 0,
    buffers: [],
    children: pointers(wasm, at(SCHEMA.children), at(SCHEMA.childCount)).map((child) => schemaAt(wasm, child)),
    extension: at(SCHEMA.metadata) === 0 ? undefined : extensionIn(wasm, at(SCHEMA.metadata)),
  };
}

function valueBytes(format: string, length: number): number {
  if (format === 'b') return (length + 7) >> 3;
  if (format === 'u' || format === 'z' || format === '+l') return 4 * (length + 1);
  return length * (arrayTypeOf(format)?.BYTES_PER_ELEMENT ?? (format === 'tdD' ? 4 : 16));
}

function arrayAt(wasm: Instance, array: number, schema: ColumnData): ColumnData {
  const at = (member: number): number => wasm.pointerAt(array + member);
  const length = at(ARRAY.length);
  const starts = pointers(wasm, at(ARRAY.buffers), at(ARRAY.bufferCount));
  const buffers = starts.map((start, i) => {
    if (i === 0) return at(ARRAY.nullCount) === 0 ? null : wasm.bytes(start, (length + 7) >> 3).slice();
    return wasm.bytes(start, i === 1 ? valueBytes(schema.format, length) : wasm.pointerAt(starts[1]! + 4 * length)).slice();
  });
  const children = pointers(wasm, at(ARRAY.children), at(ARRAY.childCount)).map((child, i) => arrayAt(wasm, child, schema.children![i]!));
  return { ...schema, length, buffers, children };
}

function taken<T>(wasm: Instance, struct: number, release: number, read: () => T): T {
  try {
    return read();
  } finally {
    wasm.callPointer(wasm.pointerAt(struct + release), struct);
  }
}

export function readSchema(wasm: Instance, result: number): ColumnData {
  const schema = wasm.allocate(SCHEMA.bytes);
  wasm.attempt('result_arrow_schema', [result, schema]);
  return taken(wasm, schema, SCHEMA.release, () => schemaAt(wasm, schema));
}

/** `step` fills the array and gives its status, which is given back unless there are rows. */
export function readBatch(wasm: Instance, schema: ColumnData, step: (array: number) => number): ColumnData | number {
  const array = wasm.allocate(ARRAY.bytes);
  const status = step(array);
  return wasm.pointerAt(array + ARRAY.release) === 0 ? status : taken(wasm, array, ARRAY.release, () => arrayAt(wasm, array, schema));
}

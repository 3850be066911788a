// CSV and JSON lines, from wherever a program has them.
import { FreshetError } from './errors.js';
import type { ImportOptions } from './options.js';
import { utf8 } from './values.js';

type Chunk = string | Uint8Array | ArrayBuffer;
export type TextSource = Chunk | Blob | Response | ReadableStream<Chunk> | AsyncIterable<Chunk>;

const [NEWLINE, SPACE, QUOTE, BRACE] = [10, 32, 34, 123];
const BYTE_ORDER_MARK = utf8.encode('\ufeff');
const FIELD_ENDS = new Set(utf8.encode('\n,\t;|'));

export const isChunk = (input: unknown): input is Chunk => typeof input === 'string' || input instanceof Uint8Array || input instanceof ArrayBuffer;

export function isTextSource(input: unknown): input is TextSource {
  if (typeof input !== 'object' || input === null || isChunk(input)) return isChunk(input);
  return input instanceof Blob || input instanceof Response || input instanceof ReadableStream || Symbol.asyncIterator in input;
}

/** A copy, which can be handed to the worker. */
export function chunkBytes(chunk: Chunk): Uint8Array<ArrayBuffer> {
  if (!isChunk(chunk)) throw new FreshetError('MISUSE', 'CSV and JSON lines must come as strings or bytes');
  return typeof chunk === 'string' ? utf8.encode(chunk) : new Uint8Array(chunk instanceof Uint8Array ? chunk : chunk.slice(0));
}

// Not every browser's streams can be iterated.
async function* readAll(stream: ReadableStream<Chunk>): AsyncGenerator<Chunk> {
  const reader = stream.getReader();
  try {
    for (let next; !(next = await reader.read()).done; ) yield next.value;
  } finally {
    void reader.cancel().catch(() => undefined);
  }
}

async function* chunksOf(source: Exclude<TextSource, Chunk>): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  if (!isTextSource(source)) throw new FreshetError('MISUSE', 'import() takes a string, bytes, a Blob, a Response or a stream');
  if (source instanceof Response && !source.ok) throw new FreshetError('IO', `cannot load ${source.url}: ${source.status}`);
  const stream = source instanceof Blob ? source.stream() : source instanceof Response ? source.body : source;
  // The first half of a character that a string ends in.
  let half = '';
  for await (let chunk of stream instanceof ReadableStream ? readAll(stream) : (stream ?? [])) {
    if (typeof chunk === 'string') {
      chunk = half + chunk;
      half = /[\ud800-\udbff]/.test(chunk.slice(-1)) ? chunk.slice(-1) : '';
      chunk = chunk.slice(0, chunk.length - half.length);
    }
    yield chunkBytes(chunk);
  }
  if (half) yield chunkBytes(half);
}

/** The chunks of each commit. Those of a live stream are whole rows, under the header if it has one. */
export async function* commitsOf(source: Exclude<TextSource, Chunk>, { live, format }: ImportOptions): AsyncGenerator<Uint8Array<ArrayBuffer>[]> {
  const held: Uint8Array<ArrayBuffer>[] = [];
  let header: Uint8Array<ArrayBuffer>[] | undefined;
  let isJson = format === undefined ? undefined : format === 'jsonl';
  // Blank lines and a byte order mark may come before the first line.
  let [hasBegun, bytesSeen] = [false, 0];
  // A quote opens only at the start of a field, or just after the one that closed it.
  let [isQuoted, mayQuote] = [false, true];
  const commit = (rows: Uint8Array<ArrayBuffer>[]) => [...(header ?? []).map((part) => part.slice()), ...rows];
  for await (const chunk of chunksOf(source)) {
    let [start, end] = [0, 0];
    for (let i = 0; live && i < chunk.length; i++) {
      const byte = chunk[i]!;
      if (!hasBegun && (byte === BYTE_ORDER_MARK[bytesSeen++] || byte <= SPACE)) continue;
      hasBegun = true;
      isJson ??= byte === BRACE;
      const toggles: boolean = byte === QUOTE && !isJson && (isQuoted || mayQuote);
      if (toggles) isQuoted = !isQuoted;
      mayQuote = toggles || FIELD_ENDS.has(byte);
      if (byte !== NEWLINE || isQuoted) continue;
      if (isJson || header) end = i + 1;
      else header = [...held.splice(0), chunk.slice(0, (start = end = i + 1))];
    }
    if (end > start) yield commit([...held.splice(0), chunk.slice(start, end)]);
    if (end < chunk.length) held.push(end === 0 ? chunk : chunk.slice(end));
  }
  if (!live || held.length > 0) yield commit(held);
}

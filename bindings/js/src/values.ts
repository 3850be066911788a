/** A time with more digits than a Date has. Times of whole milliseconds come as plain Dates. */
export class PreciseDate extends Date {
  /** Past the millisecond: from 0 to 999,999. */
  readonly extraNanoseconds: number;

  constructor(epochNanoseconds: bigint) {
    const extra = ((epochNanoseconds % 1_000_000n) + 1_000_000n) % 1_000_000n;
    super(Number((epochNanoseconds - extra) / 1_000_000n));
    this.extraNanoseconds = Number(extra);
  }

  get epochNanoseconds(): bigint {
    return nanosecondsOf(this);
  }

  override toISOString(): string {
    const digits = String(this.extraNanoseconds).padStart(6, '0').replace(/000$/, '');
    return `${super.toISOString().slice(0, -1)}${digits}Z`;
  }
}

export function nanosecondsOf(time: Date): bigint {
  return BigInt(time.getTime()) * 1_000_000n + BigInt(time instanceof PreciseDate ? time.extraNanoseconds : 0);
}

export interface Interval {
  months: number;
  days: number;
  microseconds: number | bigint;
}

/** An integer is a number where that is exact, and otherwise a bigint. A DECIMAL is a string. */
export type Value = null | boolean | number | bigint | string | Date | Uint8Array | Interval | Value[] | { [name: string]: Value };

export type Row = Record<string, Value>;

export const exactInteger = (value: bigint): number | bigint =>
  value >= Number.MIN_SAFE_INTEGER && value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;

export const isBytes = (value: unknown): value is Uint8Array | ArrayBuffer => value instanceof Uint8Array || value instanceof ArrayBuffer;

export const isData = (value: unknown): boolean => typeof value !== 'function' && typeof value !== 'symbol';

/** The text that the engine reads as the value. */
export function textOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Date) return value.toISOString();
  if (isBytes(value)) return `\\x${Array.from(new Uint8Array(value), (byte) => byte.toString(16).padStart(2, '0')).join('')}`;
  return toJson(value);
}

/** As JSON.stringify(), but it keeps the digits of a bigint, and the contents of bytes, collections and errors. */
export function toJson(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`;
  // Not as an integer, which would be read as exact.
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) return (value as number).toExponential();
  if (isBytes(value)) return JSON.stringify(textOf(value));
  if (typeof value !== 'object' || value === null || 'toJSON' in value) return JSON.stringify(value) ?? 'null';
  if (Array.isArray(value) || value instanceof Set || ArrayBuffer.isView(value)) return `[${Array.from(value as unknown[], toJson).join(',')}]`;
  const entries = value instanceof Map ? [...(value as Map<unknown, unknown>)] : Object.entries(value instanceof Error ? { ...value, name: value.name, message: value.message } : value);
  return `{${entries.map(([name, member]) => `${JSON.stringify(String(name))}:${toJson(member)}`).join(',')}}`;
}

/** As JSON.parse(), but an integer that no number holds becomes a bigint. */
export function fromJson(json: string): Value {
  if (!/\d{16}/.test(json)) return JSON.parse(json) as Value;
  // Each string gets a mark, so that a long integer can pass as one with another.
  const marked = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|-?\d[\d.eE+-]*/g, (token: string, colon?: string) => {
    if (token.startsWith('"')) return colon === undefined ? `"s${token.slice(1)}` : token;
    return /^-?\d{16,}$/.test(token) ? `"n${token}"` : token;
  });
  return JSON.parse(marked, (_, value: Value) => {
    if (typeof value !== 'string') return value;
    return value.startsWith('n') ? exactInteger(BigInt(value.slice(1))) : value.slice(1);
  }) as Value;
}

export const utf8 = new TextEncoder();
// A byte order mark at the start of a value is a part of it.
export const fromUtf8 = new TextDecoder('utf-8', { ignoreBOM: true });

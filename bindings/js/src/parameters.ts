// The values of $1, $2 and so on.
import { FreshetError } from './errors.js';
import { isBytes, isData, nanosecondsOf, textOf } from './values.js';

/** The name of a freshet_bind_ function, and its value. */
export type Parameter = [kind: string, value?: number | bigint | string | Uint8Array];

function parameterOf(value: unknown): Parameter {
  if (value == null) return ['null'];
  if (typeof value === 'boolean') return ['boolean', Number(value)];
  if (typeof value === 'number') return Number.isSafeInteger(value) && !Object.is(value, -0) ? ['int64', BigInt(value)] : ['double', value];
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? ['int64', value] : ['text', String(value)];
  if (isBytes(value)) return ['blob', new Uint8Array(value).slice()];
  if (!isData(value)) throw new FreshetError('DATA', `a parameter is a ${typeof value}`);
  if (!(value instanceof Date)) return ['text', textOf(value)];
  if (Number.isNaN(value.getTime())) throw new FreshetError('DATA', 'a parameter is an invalid Date');
  const nanos = nanosecondsOf(value);
  if (nanos % 1000n === 0n) return ['timestamp', nanos / 1000n];
  if (BigInt.asIntN(64, nanos) !== nanos) throw new FreshetError('DATA', `a parameter is ${textOf(value)}, and only the years 1678 to 2261 have nanoseconds`);
  return ['timestamp_ns', nanos];
}

export function toParameters(values: readonly unknown[] = []): Parameter[] {
  if (!Array.isArray(values)) throw new FreshetError('MISUSE', 'parameters must be an array');
  return Array.from(values, parameterOf);
}

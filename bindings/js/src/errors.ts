const CODES = [
  'SYNTAX', 'INVALID', 'NOT_FOUND', 'EXISTS', 'DATA', 'OVERFLOW', 'CONSTRAINT', 'UNSUPPORTED', 'MEMORY', 'IO',
  'INTERRUPTED', 'MISUSE', 'CORRUPT', 'BUSY', 'DENIED',
] as const;

export type ErrorCode = (typeof CODES)[number];

/** Where a fault is in the SQL text. Lines and columns count from 1; `offset` and `length` index the string. */
export interface Position {
  line: number;
  column: number;
  offset: number;
  length: number;
}

/** What survives a message between threads. */
export interface ErrorData {
  code: ErrorCode;
  message: string;
  hint?: string;
  position?: Position;
}

export class FreshetError extends Error implements ErrorData {
  override readonly name = 'FreshetError';
  readonly line: number | undefined;
  readonly column: number | undefined;

  constructor(readonly code: ErrorCode, message: string, readonly hint?: string, readonly position?: Position) {
    super(message);
    this.line = position?.line;
    this.column = position?.column;
  }
}

export const codeOf = (status: number): ErrorCode => CODES[status - 1] ?? 'INVALID';

export const closedError = (): FreshetError => new FreshetError('MISUSE', 'the database is closed');

export function toErrorData(error: unknown): ErrorData {
  if (!(error instanceof FreshetError)) return { code: 'IO', message: error instanceof Error ? error.message : String(error) };
  return { code: error.code, message: error.message, hint: error.hint, position: error.position };
}

export const fromErrorData = (data: ErrorData): FreshetError => new FreshetError(data.code, data.message, data.hint, data.position);

import type { Assets } from './assets.js';
import type { Files } from './directory.js';

/** In the order of freshet.h. */
export const SYNC_MODES = ['full', 'interval', 'off', 'shared'] as const;

export interface OpenOptions {
  /** 'opfs://name' in a browser, or a directory in Node. Without one, the database is in memory. */
  path?: string;
  /**
   * Where the engine runs. 'worker' is the default in a browser, and 'inline', the caller's thread, elsewhere.
   * 'sync' is in that thread too, and its calls give results in place of promises.
   */
  mode?: 'worker' | 'inline' | 'sync';
  /** The most bytes that data, views and queries may take; 2 GiB by default. */
  memoryLimit?: number;
  /** When commits are flushed: 'full', the default, before each is acknowledged. With one writer, so does 'shared'. */
  sync?: (typeof SYNC_MODES)[number];
  /** Starts a manual clock, which `SET clock` moves. */
  now?: Date;
  /** A backup to start from. The path must hold no database yet. */
  restore?: Files;
  /** Gets each remark of the engine's, such as that a clause has no effect. By default they go to console.warn(). */
  onNotice?: (notice: string) => void;
  /** Where freshet.wasm and zones.bin are, if a bundler has not kept them beside the package. */
  assets?: Partial<Assets>;
}

/** What the engine's thread gets of them. */
export type EngineOptions = Pick<OpenOptions, 'path' | 'memoryLimit' | 'sync' | 'now' | 'restore'> & { assets: Assets };

/**
 * Whom calls act for: the name of a user or a service account of the database, or someone without an account whom the
 * program has authenticated, and who has the permissions of these groups.
 */
export type Principal = string | { name: string; groups: readonly string[] };

export interface QueryOptions {
  /** Ends a query between two slices of its work, and a script between two statements. A write can only be kept from starting. */
  signal?: AbortSignal;
}

export interface AppendOptions {
  /** Hands the typed arrays to the worker in place of copies, which leaves them empty here. */
  transfer?: boolean;
}

export interface ImportOptions {
  /** By default the file's name decides, or else its first line. */
  format?: 'csv' | 'tsv' | 'jsonl';
  /** For messages. A File has its own. */
  name?: string;
  /** Whether a missing table is made, with types from the first rows; it is by default. */
  create?: boolean;
  /** Skips bad rows and tells of them in a notice. Otherwise one bad row fails its whole commit. */
  skipErrors?: boolean;
  /** More options, as COPY has them between its parentheses: "DELIMITER ';', DECIMAL ','". */
  copyOptions?: string;
  /** Commits a stream's whole rows as they come. Otherwise the whole stream is one commit. */
  live?: boolean;
}

export interface IngestOptions {
  /** 'main' by default. */
  index?: string;
  source?: string;
}

export interface SubscribeOptions {
  params?: readonly unknown[];
  /** Gives at most one change for each animation frame: the net of all since the last. */
  perFrame?: boolean;
  /**
   * Whether the subscription remembers the rows, as it does by default. Then `removed` holds the very objects that
   * `added` gave, and a later snapshot removes all earlier rows.
   */
  trackRows?: boolean;
  signal?: AbortSignal;
  /** Gets what ends the subscription. By default that is reported as uncaught. */
  onError?: (error: Error) => void;
}

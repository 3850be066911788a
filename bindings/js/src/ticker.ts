import type { Engine } from './engine.js';
import { isNode } from './platform.js';

/** A few milliseconds of work. */
export const SLICE_ROWS = 50_000;
const [SOON_MS, RETRY_MS, LONGEST_MS] = [10, 1000, 60_000];

/** Does an engine's background work when it is due. */
export class Ticker {
  #timer: ReturnType<typeof setTimeout> | undefined;
  #due = Infinity;

  constructor(readonly engine: Engine, readonly afterTick: () => void, readonly onNotice: (notice: string) => void) {
    this.tick();
  }

  /** Says whether more is due at once. */
  tick(rows = SLICE_ROWS): boolean {
    let wait = RETRY_MS;
    try {
      wait = this.engine.tick(rows);
    } catch (error) {
      this.onNotice(`background work failed: ${(error as Error).message}`);
    }
    this.#schedule(wait);
    return wait <= 0;
  }

  /** A caller that never yields lets no timer fire, so it does the work itself. */
  afterWrite(): void {
    const wait = this.#due - performance.now();
    if (wait < -10 * SOON_MS) this.tick();
    else if (wait > SOON_MS) this.#schedule(SOON_MS);
    else if (isNode && this.engine.hasSubscriptions) this.#timer?.ref();
  }

  afterUnsubscribing(): void {
    if (isNode && !this.engine.hasSubscriptions) this.#timer?.unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #schedule(wait: number): void {
    this.stop();
    const delay = Math.min(Math.max(wait, 0), LONGEST_MS);
    this.#due = performance.now() + delay;
    this.#timer = setTimeout(() => {
      this.tick();
      void this.engine.directory?.prepare?.();
      this.afterTick();
    }, delay);
    // Node stays up only for work that a subscriber may be waiting for.
    if (isNode && !(Number.isFinite(wait) && this.engine.hasSubscriptions)) this.#timer.unref();
  }
}

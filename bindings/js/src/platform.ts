// What differs between Node and browsers.

export const isNode = typeof process === 'object' && typeof process.versions?.node === 'string';

/** Out of the sight of bundlers. */
export const nodeModule = <T>(name: string): Promise<T> => import(/* @vite-ignore */ /* webpackIgnore: true */ `node:${name}`) as Promise<T>;

/** Lets messages and timers in, without the delay that a browser gives a timeout. */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (isNode) return void setImmediate(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

export function nextFrame(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof requestAnimationFrame === 'function') requestAnimationFrame(() => resolve());
    else setTimeout(resolve, 16);
  });
}

/** For an error that has no caller to go to. */
export function reportStray(error: unknown): void {
  if (typeof reportError === 'function') reportError(error);
  else console.error(error);
}

// The package's two data files: the module, and the time zones.
import { FreshetError } from './errors.js';
import { isNode, nodeModule } from './platform.js';
import { fromUtf8 } from './values.js';

/** The addresses of the package's two data files. */
export interface Assets {
  wasm: string;
  zones: string;
}

/** The TZif data of each zone, by its name in lower case. */
export type Zones = Map<string, Uint8Array>;

const loaded = new Map<string, Promise<[WebAssembly.Module, Zones]>>();

async function download(url: string): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new FreshetError('IO', `cannot load ${url}: ${response.status}`);
  return response;
}

async function read(url: string): Promise<Uint8Array<ArrayBuffer>> {
  if (isNode && url.startsWith('file:')) return (await nodeModule<typeof import('node:fs')>('fs')).readFileSync(new URL(url));
  return new Uint8Array(await (await download(url)).arrayBuffer());
}

async function compile(url: string): Promise<WebAssembly.Module> {
  if (isNode) return WebAssembly.compile(await read(url));
  const { body } = await download(url);
  // Not every server knows the type.
  return WebAssembly.compileStreaming(new Response(body, { headers: { 'content-type': 'application/wasm' } }));
}

// The file is a line of JSON with the offset and length of each zone's data, which follow.
async function readZones(url: string): Promise<Zones> {
  const file = await read(url);
  const start = file.indexOf(10) + 1;
  try {
    const places = JSON.parse(fromUtf8.decode(file.subarray(0, start))) as Record<string, [number, number]>;
    return new Map(Object.entries(places).map(([name, [offset, length]]) => [name, file.subarray(start + offset, start + offset + length)]));
  } catch {
    throw new FreshetError('IO', `${url} does not hold the time zones`, 'serve zones.bin there, or give its address in the option assets');
  }
}

/** Databases share what has been loaded. */
export function loadAssets({ wasm, zones }: Assets): Promise<[WebAssembly.Module, Zones]> {
  const key = `${wasm} ${zones}`;
  const parts = loaded.get(key) ?? Promise.all([compile(wasm), readZones(zones)]);
  loaded.set(key, parts);
  parts.catch(() => loaded.delete(key));
  return parts;
}

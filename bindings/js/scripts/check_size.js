// node check_size.js [FOLDER]: prints what a page downloads, records it in any folder, and fails if it has grown.
// The goal is lower than the ceiling, and is not met.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync } from 'node:zlib';

import { report, save } from '../bench/report.js';

const [GOAL_KB, CEILING_KB] = [450, 1100];

const dist = join(import.meta.dirname, '../dist');
const kilobytes = (pattern) =>
  brotliCompressSync(Buffer.concat(readdirSync(dist).filter((name) => pattern.test(name)).map((name) => readFileSync(join(dist, name))))).length / 1000;
const [wasm, script, zones] = [/\.wasm$/, /\.js$/, /^zones/].map(kilobytes);
console.log('wasm.size: the download, with brotli');
report('', 'Module', wasm, 'kB');
report('', 'Scripts', script, 'kB');
report('', 'Module and scripts', wasm + script, 'kB', 'at most', GOAL_KB);
report('', 'Time zones', zones, 'kB');
if (process.argv[2]) save(process.argv[2], 'wasm.size');
if (wasm + script > CEILING_KB) throw new Error(`the download has grown past ${CEILING_KB} KB`);

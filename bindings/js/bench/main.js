// node main.js NATIVE_BENCH FOLDER: the module beside the native build and its peers, all in this run.
// The figures go to files in the folder too.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import { CONTENDERS } from './contenders.js';
import { report, save } from './report.js';
import { SYMBOLS, WORKLOADS, batches } from './workloads.js';

const BATCH_ROWS = 10_000;
// In batches. Freshet's are those of the native benchmark; the peers would take minutes over more than fills every frame.
const OWN_SIZES = { preloaded: 100, runs: 5, perRun: 100 };
const PEER_SIZES = { preloaded: 40, runs: 3, perRun: 3 };
const NAMES = { freshet: 'Freshet', sqlite: 'sqlite-wasm, triggers', duckdb: 'DuckDB-WASM, delta SQL', perspective: 'Perspective' };

const [nativeBench, folder] = process.argv.slice(2);

function nativeRate(workload) {
  const output = execFileSync(nativeBench, ['--only', 'freshet', 'batch', workload.name], { encoding: 'utf8' });
  return Number(/Freshet, Arrow +([\d.]+)/.exec(output)[1]);
}

// As the native benchmark does before each turn, for a host that takes idle memory back.
const warmFreeMemory = () => execFileSync(process.execPath, ['-e', 'Buffer.alloc(256e6, 1)']);

async function measure(name, workload) {
  const step = await CONTENDERS[name](workload);
  const source = batches(BATCH_ROWS);
  const values = [];
  const feed = async (count) => {
    const ready = Array.from({ length: count }, () => source.next().value);
    warmFreeMemory();
    const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
    for (const batch of ready)
      values.push(await step(batch, (batch.timestamp.at(-1) / workload.bucket) * workload.bucket, SYMBOLS[batch.symbol.at(-1)]));
    // The native figure is by CPU time. The lesser clock leaves out both waits and the compiler's threads.
    const { user, system } = process.cpuUsage(cpuBefore);
    return (count * BATCH_ROWS) / Math.min(1000 * (performance.now() - start), user + system);
  };
  const { preloaded, runs, perRun } = name === 'freshet' ? OWN_SIZES : PEER_SIZES;
  await feed(preloaded);
  let rate = 0;
  for (let run = 0; run < runs; run++) rate = Math.max(rate, await feed(perRun));
  return { name, rate, values };
}

// From a new process's first import to its first result.
function coldStart(script) {
  const timed = `const start = performance.now(); ${script}; console.log(performance.now() - start)`;
  const run = () => Number(execFileSync(process.execPath, ['--input-type=module', '-e', timed], { cwd: import.meta.dirname }));
  return Math.min(...Array.from({ length: 7 }, run));
}

console.log('wasm: batches under Node, beside the native build and other modules');
for (const workload of WORKLOADS) {
  console.log(` ${workload.name}`);
  const results = [];
  for (const name in CONTENDERS) if (workload[name]) results.push(await measure(name, workload));
  const [own, ...peers] = results;
  for (const { name, rate, values } of results) {
    values.forEach((value, i) => assert.ok(Math.abs(value / own.values[i] - 1) < 1e-6, `${name} gives ${value}, not ${own.values[i]}`));
    report(workload.name, NAMES[name], rate, 'M rows/s');
  }
  report(workload.name, 'Share of native', own.rate / nativeRate(workload), '', 'at least', 0.6);
  report(workload.name, 'Freshet / best peer', own.rate / Math.max(...peers.map((peer) => peer.rate)), '', 'at least', 20);
}
save(folder, 'wasm');

console.log('wasm.start: a new process');
const starts = [
  coldStart("await (await (await import('../dist/index.js')).open()).query('SELECT 1')"),
  coldStart("new (await (await import('@sqlite.org/sqlite-wasm')).default()).oo1.DB().selectValue('SELECT 1')"),
];
report('', 'From import to a first result', starts[0], 'ms');
report('', "That / sqlite-wasm's", starts[0] / starts[1], '', 'at most', 1);
save(folder, 'wasm.start');
process.exit();

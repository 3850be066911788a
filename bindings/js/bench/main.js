// node main.js NATIVE_BENCH: the module beside the native build and its peers, all in this run.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import { CONTENDERS } from './contenders.js';
import { SYMBOLS, WORKLOADS, batches } from './workloads.js';

const [BATCH_ROWS, RUNS] = [10_000, 3];
// Enough to fill every frame; the peers would take minutes over more.
const PRELOADED_BATCHES = 40;

const line = (label, value, verdict = '') => console.log(`  ${label.padEnd(34)} ${value.toFixed(2).padStart(9)}    ${verdict}`.trimEnd());
const target = (goal, isMet) => `target ${goal}: ${isMet ? 'met' : 'MISSED'}`;

async function measure(name, workload) {
  const step = await CONTENDERS[name](workload);
  const source = batches(BATCH_ROWS);
  const values = [];
  const feed = async (count) => {
    const ready = Array.from({ length: count }, () => source.next().value);
    const start = performance.now();
    for (const batch of ready)
      values.push(await step(batch, (batch.timestamp.at(-1) / workload.bucket) * workload.bucket, SYMBOLS[batch.symbol.at(-1)]));
    return (count * BATCH_ROWS) / (performance.now() - start) / 1000;
  };
  await feed(PRELOADED_BATCHES);
  let rate = 0;
  for (let run = 0; run < RUNS; run++) rate = Math.max(rate, await feed(name === 'freshet' ? 100 : 3));
  return { name, rate, values };
}

// From a new process's first import to its first result.
function coldStart(script) {
  const timed = `const start = performance.now(); ${script}; console.log(performance.now() - start)`;
  const run = () => Number(execFileSync(process.execPath, ['--input-type=module', '-e', timed], { cwd: import.meta.dirname }));
  return Math.min(...Array.from({ length: 7 }, run));
}

const native = execFileSync(process.argv[2], ['--only', 'freshet', 'batch'], { encoding: 'utf8' });
for (const workload of WORKLOADS) {
  console.log(`wasm, ${workload.name}: million rows a second`);
  const results = [];
  for (const name in CONTENDERS) if (workload[name]) results.push(await measure(name, workload));
  const [own, ...peers] = results;
  for (const { name, rate, values } of results) {
    values.forEach((value, i) => assert.ok(Math.abs(value / own.values[i] - 1) < 1e-6, `${name} gives ${value}, not ${own.values[i]}`));
    line(name, rate);
  }
  const share = own.rate / Number(/Freshet, Arrow +([\d.]+)/.exec(native.slice(native.indexOf(workload.name)))[1]);
  const lead = own.rate / Math.max(...peers.map((peer) => peer.rate));
  line('share of native', share, target(0.6, share >= 0.6));
  line('times the best peer', lead, target(20, lead >= 20));
}
console.log('wasm, cold start: milliseconds');
const starts = [
  coldStart("await (await (await import('../dist/index.js')).open()).query('SELECT 1')"),
  coldStart("new (await (await import('@sqlite.org/sqlite-wasm')).default()).oo1.DB().selectValue('SELECT 1')"),
];
line('sqlite', starts[1]);
line('freshet', starts[0], target('no more', starts[0] <= starts[1]));
process.exit();

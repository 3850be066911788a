// node playground.js FOLDER [SECONDS]: the playground's first example at 100,000 rows a second.
// The figures go to a file in the folder too.
import { join } from 'node:path';

import { PACKAGE, launch, serve } from '../test/support.js';
import { report, save } from './report.js';

const [folder, duration = '600'] = process.argv.slice(2);
const seconds = Number(duration);
// Memory is read once a second, and each fifth of the time needs a reading.
if (!folder || !(seconds >= 10)) throw new Error('usage: playground.js FOLDER [SECONDS], with at least 10 seconds');

console.log(`playground: 100,000 rows a second, for ${seconds} seconds`);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
await page.goto(await serve(join(PACKAGE, 'playground/dist')));
await page.locator('#chart canvas').waitFor();
await page.locator('#rate').fill('5');
const { rate, longest, megabytes } = await page.evaluate(async (count) => {
  const text = (id) => document.getElementById(id).textContent;
  const read = (id) => parseFloat(text(id).replaceAll(',', ''));
  const outcome = { longest: 0, megabytes: [] };
  new PerformanceObserver((tasks) => (outcome.longest = Math.max(outcome.longest, ...tasks.getEntries().map((task) => task.duration))))
    .observe({ type: 'longtask' });
  const [start, first] = [performance.now(), read('total')];
  while (performance.now() - start < 1000 * count) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    outcome.megabytes.push(read('memory') / (text('memory').endsWith('kB') ? 1000 : 1));
  }
  return { ...outcome, rate: (1000 * (read('total') - first)) / (performance.now() - start) };
}, seconds);
await browser.close();

const peak = (fifth) => Math.max(...megabytes.slice((fifth * megabytes.length) / 5, ((fifth + 1) * megabytes.length) / 5));
report('', 'Taken in', rate, 'rows/s');
report('', 'Longest task that Chromium reports', longest, 'ms', 'under', 50);
for (let fifth = 0; fifth < 5; fifth++)
  report('', `The engine's peak memory, ${(fifth * seconds) / 5} to ${((fifth + 1) * seconds) / 5} s`, peak(fifth), 'MB');
save(folder, 'playground');

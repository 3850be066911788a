// Writes the system's time zones into one file, in the form that src/assets.ts reads.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const folder = mkdtempSync(join(tmpdir(), 'zones-'));
const source = join(process.env.TZDIR || '/usr/share/zoneinfo', 'tzdata.zi');
execFileSync('zic', ['-b', 'slim', '-d', folder, source], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });

const places = {};
const offsets = new Map();
let size = 0;
for (const name of readdirSync(folder, { recursive: true }).sort()) {
  if (!statSync(join(folder, name)).isFile()) continue;
  const data = readFileSync(join(folder, name), 'latin1');
  if (!offsets.has(data)) offsets.set(data, (size += data.length) - data.length);
  places[name.toLowerCase()] = [offsets.get(data), data.length];
}
writeFileSync(process.argv[2], `${JSON.stringify(places)}\n${[...offsets.keys()].join('')}`, 'latin1');
rmSync(folder, { recursive: true });

// Where figures go: to the terminal, and to files in the form that tests/bench/report.h gives.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const BOUNDS = { 'at least': (value, goal) => value >= goal, 'at most': (value, goal) => value <= goal, under: (value, goal) => value < goal };

let recorded = '';

export function report(heading, label, value, unit = '', bound = '', goal = '') {
  const verdict = bound && `target ${bound} ${goal}: ${BOUNDS[bound](value, goal) ? 'met' : 'MISSED'}`;
  console.log(`  ${label.padEnd(44)} ${value.toFixed(3).padStart(10)} ${unit.padEnd(8)} ${verdict}`.trimEnd());
  recorded += `${[heading, label, value, unit, bound, goal].join('\t')}\n`;
}

/** Writes what has been reported since the last call. */
export function save(folder, benchmark) {
  writeFileSync(join(folder, `${benchmark}.tsv`), recorded);
  recorded = '';
}

import type { Row, Value } from 'freshet';

import { element } from './dom.js';

const MOST_ROWS = 40;

function textOf(value: Value): string {
  if (value === null) return 'NULL';
  if (value instanceof Date) return value.toISOString().replace('T', ' ').replace(/(\.000)?Z/, '');
  if (value instanceof Uint8Array) return `\\x${Array.from(value, (byte) => byte.toString(16).padStart(2, '0')).join('')}`;
  if (typeof value === 'number') return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
  return typeof value === 'object' ? JSON.stringify(value, (_, part: unknown) => (typeof part === 'bigint' ? String(part) : part)) : String(value);
}

export function showTable(parent: HTMLElement, names: string[], rows: Row[]): void {
  const alignment = (name: string): string => (['number', 'bigint'].includes(typeof rows[0]?.[name]) ? 'number' : '');
  const cell = (row: Row, name: string) => element('td', row[name] === null ? 'null' : alignment(name), textOf(row[name]!));
  const head = element('thead', '', element('tr', '', ...names.map((name) => element('th', alignment(name), name))));
  const body = element('tbody', '', ...rows.slice(0, MOST_ROWS).map((row) => element('tr', '', ...names.map((name) => cell(row, name)))));
  parent.replaceChildren(element('table', '', head, body));
}

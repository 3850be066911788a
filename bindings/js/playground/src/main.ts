import { type Database, type QueryResult, open } from 'freshet';

import { Chart } from './chart.js';
import { byId, element, formatBytes, formatCount, sleep } from './dom.js';
import { Editor, describeError } from './editor.js';
import { EXAMPLES, type Example } from './examples.js';
import { Feed } from './feed.js';
import { VIEWS_QUERY, type ViewFacts, showGraph } from './graph.js';
import { showTable } from './table.js';

const REFRESH_MS = 250;
// Only so many rows of a result are turned into objects.
const MOST_ROWS = 8192;

const feed = new Feed();
const chart = new Chart(byId('chart'));
// Each new database gets them again.
const files = new Map<string, File>();
let example = EXAMPLES[0]!;
let session: { db: Database; ending: AbortController; watched?: string } | undefined;
let running = Promise.resolve();
let stopping = new AbortController();

function tell(text: string, isError = false): void {
  Object.assign(byId('message'), { textContent: text, className: isError ? 'error' : '' });
}

/** One action at a time. */
function act(action: () => Promise<void>): void {
  running = running.then(action).catch((error: Error) => tell(describeError(error), true));
}

function stopQuery(): void {
  stopping.abort(new Error('Stopped.'));
  stopping = new AbortController();
}

/** Takes the place of a query that is still running. */
function actNow(action: () => Promise<void>): void {
  stopQuery();
  act(action);
}

function showResult(result: QueryResult, milliseconds: number): void {
  const rows = result.rows(MOST_ROWS);
  const views = result.acceleratedBy.map(({ view }) => ` · answered by ${view}`).join('');
  byId('summary').textContent = `${formatCount(result.length)} ${result.length === 1 ? 'row' : 'rows'} in ${milliseconds.toFixed(1)} ms${views}`;
  chart.show(rows);
  showTable(byId('table'), result.names, rows);
}

// Only what reads can be run again and again.
function isQuery(sql: string): boolean {
  const afterComments = sql.replace(/^(\s|--.*|\/\*[^]*?\*\/)*/, '');
  return /^(\||(select|explain|show|describe)\b(?!\s+(create|add|remove|drop|set|alter|delete)_))/i.test(afterComments);
}

async function runStatement({ sql, offset }: { sql: string; offset: number }): Promise<void> {
  const slow = setTimeout(() => (byId('stop').hidden = false), REFRESH_MS);
  try {
    const start = performance.now();
    const result = await session!.db.run(sql, [], { signal: stopping.signal });
    if (result.names.length === 0) return;
    session!.watched = isQuery(sql) ? sql : undefined;
    showResult(result, performance.now() - start);
  } catch (error) {
    editor.mark(error as Error, offset);
    throw error;
  } finally {
    clearTimeout(slow);
    byId('stop').hidden = true;
  }
}

async function watch(own: NonNullable<typeof session>): Promise<void> {
  const { db, ending: { signal } } = own;
  for (const samples: [number, number][] = []; !signal.aborted; await sleep(REFRESH_MS)) {
    const { watched } = own;
    const start = performance.now();
    try {
      const result = watched === undefined ? undefined : await db.run(watched, [], { signal });
      if (result && watched === own.watched) showResult(result, performance.now() - start);
    } catch (error) {
      own.watched = undefined;
      if (!signal.aborted) tell(describeError(error as Error), true);
    }
    showGraph(byId('graph'), await db.query<ViewFacts>(VIEWS_QUERY));
    byId('memory').textContent = formatBytes((await db.memory()).used);
    if (samples.push([performance.now(), feed.total]) > 12) samples.shift();
    const [then, before] = samples[0]!;
    byId('achieved').textContent = formatCount((1000 * (feed.total - before)) / Math.max(performance.now() - then, 1));
    byId('total').textContent = formatCount(feed.total);
  }
}

async function statements(): Promise<{ sql: string; offset: number }[]> {
  editor.mark();
  return session!.db.split(editor.text);
}

async function runAll(): Promise<void> {
  session?.ending.abort();
  await session?.db.close();
  // What the engine says of the examples' clauses is no news here.
  const db = await open({ memoryLimit: 2 ** 30, onNotice: (notice) => /in memory|has the field/.test(notice) || tell(`Notice: ${notice}`) });
  const own = (session = { db, ending: new AbortController() });
  const { signal } = own.ending;
  const report = (prefix: string) => (error: Error) => signal.aborted || tell(prefix + describeError(error), true);
  watch(own).catch(report(''));
  for (const [table, file] of files) await db.import(table, file);
  tell('Ctrl+Enter runs the statement at the cursor. Drop a CSV file anywhere to query it.');
  for (const statement of await statements()) await runStatement(statement);
  feed.run(db, example.feed, signal).catch(report('The feed has stopped: '));
}

async function runAtCursor(): Promise<void> {
  const statement = (await statements()).findLast(({ offset }, i) => i === 0 || offset < editor.cursor);
  tell('Running…');
  if (statement) await runStatement(statement);
  if (byId('message').textContent === 'Running…') tell('Done.');
}

async function addFile(file: File): Promise<void> {
  const stem = file.name.replace(/\.[^.]*$/, '').replace(/[^\p{L}\p{N}]+/gu, '_').toLowerCase();
  let table = `file_${stem}`;
  while (files.has(table)) table += '_2';
  const rows = await session!.db.import(table, file);
  files.set(table, file);
  const [offset, sql] = [editor.text.length, `\n\nSELECT * FROM "${table}" LIMIT 2000;`];
  editor.text += sql;
  tell(`Read ${formatCount(rows)} rows of ${file.name} into the table ${table}.`);
  await runStatement({ sql, offset });
}

function choose(chosen: Example): void {
  actNow(() => {
    example = chosen;
    editor.text = chosen.sql;
    for (const tab of byId('examples').children) tab.ariaCurrent = String(tab.textContent === chosen.name);
    return runAll();
  });
}

function readControls(): void {
  feed.rowsPerSecond = Number((10 ** byId<HTMLInputElement>('rate').valueAsNumber).toPrecision(1));
  feed.lateShare = byId<HTMLInputElement>('late').valueAsNumber / 100;
  byId('rate-text').textContent = `${formatCount(feed.rowsPerSecond)}/s`;
  byId('late-text').textContent = `${formatCount(100 * feed.lateShare)}%`;
}

const editor = new Editor(byId('editor'), {
  checkSyntax: async (text) => session?.db.split(text),
  runStatement: () => actNow(runAtCursor),
  runAll: () => actNow(runAll),
});

byId('examples').append(...EXAMPLES.map((chosen) => Object.assign(element('button', '', chosen.name), { onclick: () => choose(chosen) })));
byId('run').onclick = () => actNow(runAll);
byId('run-one').onclick = () => actNow(runAtCursor);
byId('stop').onclick = stopQuery;
byId('rate').oninput = byId('late').oninput = readControls;
byId('pause').onclick = () => {
  feed.isPaused = !feed.isPaused;
  byId('pause').textContent = feed.isPaused ? 'Resume' : 'Pause';
};
byId('theme').onclick = () => {
  const { dataset } = document.documentElement;
  dataset.theme = (dataset.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light')) === 'dark' ? 'light' : 'dark';
};
byId('file').onchange = () => {
  const input = byId<HTMLInputElement>('file');
  for (const file of input.files ?? []) act(() => addFile(file));
  input.value = '';
};
// These come before the editor's own, which would paste the file.
for (const type of ['dragover', 'dragleave', 'drop'] as const) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle('dropping', type === 'dragover');
    if (type === 'drop') for (const file of event.dataTransfer.files) act(() => addFile(file));
  }, { capture: true });
}
readControls();
choose(example);

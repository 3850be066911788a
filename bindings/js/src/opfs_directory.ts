// A directory in the origin private file system.
//
// A worker can read and write a file there without waiting, but cannot so open or rename one. So the directory is a
// pool of open files, each with the name that it stands for in a header. The header has two records, written in
// turn, so that a torn one leaves the last. Where two files have one name, the later record wins: that is a rename.
import type { Directory, StoredFile } from './directory.js';
import { FreshetError } from './errors.js';
import { fromUtf8, utf8 } from './values.js';

interface SyncHandle {
  read(bytes: Uint8Array, options: { at: number }): number;
  write(bytes: Uint8Array, options: { at: number }): number;
  truncate(size: number): void;
  getSize(): number;
  flush(): void;
  close(): void;
}

// A record is a checksum, a serial number, the length of the name, and the name; none for a spare file.
const RECORD_BYTES = 512;
const HEADER_BYTES = 4096;
const SPARE_FILES = 16;
// A page that is being reloaded takes a moment to let go.
const PATIENCE_MS = 2000;

function checksum(record: Uint8Array): number {
  return record.subarray(4).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 0;
}

class Slot {
  name = '';
  serial = 0;
  users = 0;
  #nextRecord = 0;

  constructor(readonly handle: SyncHandle) {
    for (const place of [0, 1]) {
      const record = new Uint8Array(RECORD_BYTES);
      handle.read(record, { at: place * RECORD_BYTES });
      const fields = new DataView(record.buffer);
      if (fields.getUint32(0, true) !== checksum(record) || fields.getFloat64(4, true) <= this.serial) continue;
      this.serial = fields.getFloat64(4, true);
      this.name = fromUtf8.decode(record.subarray(13, 13 + record[12]!));
      this.#nextRecord = 1 - place;
    }
  }

  write(bytes: Uint8Array, at: number): void {
    if (this.handle.write(bytes, { at }) !== bytes.length) throw new DOMException('a write was cut short', 'QuotaExceededError');
  }

  label(name: string, serial: number): void {
    const record = new Uint8Array(RECORD_BYTES);
    const fields = new DataView(record.buffer);
    fields.setFloat64(4, serial, true);
    record[12] = utf8.encodeInto(name, record.subarray(13)).written;
    fields.setUint32(0, checksum(record), true);
    this.write(record, this.#nextRecord * RECORD_BYTES);
    this.handle.flush();
    [this.name, this.serial, this.#nextRecord] = [name, serial, 1 - this.#nextRecord];
  }
}

const busyError = (path: string): FreshetError =>
  new FreshetError('BUSY', `the database '${path}' is open in another tab or worker`, 'close it there first');

/** Gives the function that lets go. */
function takeLock(path: string): Promise<() => void> {
  return new Promise((resolve, reject) => {
    navigator.locks
      .request(`freshet:${path}`, { signal: AbortSignal.timeout(PATIENCE_MS) }, () => new Promise<void>((release) => resolve(release)))
      .catch(() => reject(busyError(path)));
  });
}

class OpfsDirectory implements Directory {
  #slots: Slot[] = [];
  #serial = 0;
  #refill: Promise<void> | undefined;
  #isClosed = false;

  constructor(readonly path: string, readonly folder: FileSystemDirectoryHandle, readonly unlock: () => void) {}

  async load(): Promise<void> {
    const names: string[] = [];
    for await (const name of this.folder.keys()) if (name.startsWith('slot-')) names.push(name);
    await this.#add(names);
    this.#serial = Math.max(0, ...this.#slots.map((slot) => slot.serial));
    for (const slot of this.#slots) {
      if (this.#slots.some((other) => other.name === slot.name && other.serial > slot.serial)) this.#free(slot);
    }
    await this.prepare();
  }

  // Every attempt ends before a failure is passed on, so that close() finds all the handles.
  async #add(names: string[]): Promise<void> {
    const attempts = await Promise.allSettled(names.map(async (name) => {
      const handle = await this.#handleOf(name);
      if (this.#isClosed) handle.close();
      else this.#slots.push(new Slot(handle));
    }));
    for (const attempt of attempts) if (attempt.status === 'rejected') throw attempt.reason;
  }

  async #handleOf(name: string): Promise<SyncHandle> {
    const file = (await this.folder.getFileHandle(name, { create: true })) as unknown as { createSyncAccessHandle(): Promise<SyncHandle> };
    for (const deadline = Date.now() + PATIENCE_MS; ; await new Promise((resolve) => setTimeout(resolve, 20))) {
      try {
        return await file.createSyncAccessHandle();
      } catch (error) {
        if ((error as Error).name !== 'NoModificationAllowedError') throw error;
        if (Date.now() > deadline) throw busyError(this.path);
      }
    }
  }

  #find = (name: string): Slot | undefined => this.#slots.find((slot) => slot.name === name);
  #spares = (): Slot[] => this.#slots.filter((slot) => slot.name === '' && slot.users === 0);

  #free(slot: Slot | undefined): void {
    if (slot === undefined || slot.name === '') return;
    slot.label('', ++this.#serial);
    if (slot.users === 0) slot.handle.truncate(HEADER_BYTES);
  }

  // If the quota has no room for more, the write that needs one says so.
  prepare(): Promise<void> {
    const missing = SPARE_FILES - this.#spares().length;
    if (this.#isClosed || missing <= 0 || (missing < SPARE_FILES / 4 && this.#slots.length > 0)) return Promise.resolve();
    return (this.#refill ??= this.#add(Array.from({ length: missing }, () => `slot-${crypto.randomUUID()}`))
      .catch(() => undefined)
      .finally(() => (this.#refill = undefined)));
  }

  #create(name: string): Slot {
    const [slot] = this.#spares();
    if (slot === undefined) throw new Error('one statement has needed more new files than were ready; give the database more memory');
    slot.handle.truncate(HEADER_BYTES);
    slot.handle.flush();
    this.#name(slot, name);
    return slot;
  }

  #name(slot: Slot, name: string): void {
    const replaced = this.#find(name);
    slot.label(name, ++this.#serial);
    if (replaced !== slot) this.#free(replaced);
  }

  open(name: string, replace: boolean): StoredFile | undefined {
    const slot = replace ? this.#create(name) : this.#find(name);
    if (slot === undefined) return undefined;
    const { handle } = slot;
    slot.users++;
    return {
      read: (bytes, offset) => handle.read(bytes, { at: HEADER_BYTES + offset }),
      write: (bytes, offset) => slot.write(bytes, HEADER_BYTES + offset),
      truncate: (size) => handle.truncate(HEADER_BYTES + size),
      size: () => handle.getSize() - HEADER_BYTES,
      sync: () => handle.flush(),
      close: () => void (--slot.users === 0 && slot.name === '' && handle.truncate(HEADER_BYTES)),
    };
  }

  rename = (from: string, to: string): void => this.#name(this.#find(from)!, to);
  remove = (name: string): void => this.#free(this.#find(name));
  list = (): string[] => this.#slots.map((slot) => slot.name).filter((name) => name !== '');
  // Each header is flushed as it is written.
  sync(): void {}

  close(): void {
    this.#isClosed = true;
    for (const slot of this.#slots.splice(0)) slot.handle.close();
    this.unlock();
  }
}

export async function openOpfsDirectory(path: string): Promise<Directory> {
  if (typeof FileSystemFileHandle !== 'function' || !('createSyncAccessHandle' in FileSystemFileHandle.prototype))
    throw new FreshetError('UNSUPPORTED', `'${path}' needs a worker in a page on https or localhost`, 'leave the mode as it is by default');
  const parts = path.slice('opfs://'.length).split('/').filter((part) => part !== '');
  if (parts.length === 0) throw new FreshetError('MISUSE', "the path needs a name, as in 'opfs://ticks'");
  let folder = await navigator.storage.getDirectory();
  for (const part of parts) folder = await folder.getDirectoryHandle(part, { create: true });
  const directory = new OpfsDirectory(path, folder, await takeLock(parts.join('/')));
  try {
    await directory.load();
  } catch (error) {
    directory.close();
    throw error;
  }
  return directory;
}

// From the options `path` and `restore` to the directory that the engine opens.
import type { Directory, Files } from './directory.js';
import { FreshetError } from './errors.js';
import { openNodeDirectory } from './node_directory.js';
import { openOpfsDirectory } from './opfs_directory.js';
import type { EngineOptions } from './options.js';
import { isNode } from './platform.js';

// The manifest comes last, as it makes the rest a database.
async function restoreInto(directory: Directory, files: Files): Promise<void> {
  if (directory.list().length > 0) throw new FreshetError('EXISTS', 'a backup can only be restored to an empty path');
  const names = Object.keys(files).filter((name) => name !== 'LOCK');
  const odd = names.find((name) => !/^\w[\w.-]{0,100}$/.test(name));
  if (odd !== undefined) throw new FreshetError('INVALID', `'${odd}' is not the name of a database's file`);
  // Such as what JSON has made of one, which would be written as an empty file.
  const unread = names.find((name) => !(files[name] instanceof Uint8Array));
  if (unread !== undefined) throw new FreshetError('MISUSE', `the file '${unread}' of the backup must be a Uint8Array`);
  for (const name of names.sort((a, b) => Number(/^manifest/i.test(a)) - Number(/^manifest/i.test(b)))) {
    await directory.prepare?.();
    const file = directory.open(name, true)!;
    try {
      file.write(files[name]!, 0);
      file.sync();
    } finally {
      file.close();
    }
    directory.sync();
  }
}

/** Undefined for a database in memory. */
export async function openDirectory({ path, restore }: EngineOptions): Promise<Directory | undefined> {
  if (path === undefined) {
    if (restore) throw new FreshetError('MISUSE', 'a backup needs a path to be restored to');
    return undefined;
  }
  const isOpfs = path.startsWith('opfs://');
  if (isOpfs === isNode) throw new FreshetError('UNSUPPORTED', isNode ? 'in Node, a path names a directory' : "in a browser, a path starts with 'opfs://'");
  const directory = await (isOpfs ? openOpfsDirectory(path) : openNodeDirectory(path));
  try {
    if (restore) await restoreInto(directory, restore);
  } catch (error) {
    directory.close();
    throw error;
  }
  return directory;
}

// Starts `freshet serve` for the tests of Node's clients. FRESHET names the program.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** Serves a database in memory on free ports of 127.0.0.1: `port` for HTTP, and `pgPort`. */
export async function startServer({ adminPassword = '', args = [] } = {}) {
  const child = spawn(process.env.FRESHET, ['serve', '--port', '0', '--pg-port', '0', ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
    env: { ...process.env, FRESHET_ADMIN_PASSWORD: adminPassword },
  });
  const closed = once(child, 'close');
  let log = '';
  await new Promise((resolve, reject) => {
    createInterface({ input: child.stderr }).on('line', (line) => {
      log += `${line}\n`;
      if (line === 'ready') resolve();
    });
    closed.then(() => reject(new Error(`the server did not start:\n${log}`)), reject);
  });
  const portOf = (scheme) => Number(log.match(new RegExp(`listening on ${scheme}://\\S+:(\\d+)`))?.[1]);
  return {
    port: portOf('https?'),
    pgPort: portOf('postgresql'),
    async stop() {
      child.kill('SIGTERM');
      const [status] = await closed;
      if (status !== 0) throw new Error(`the server ended with ${status}:\n${log}`);
    },
  };
}

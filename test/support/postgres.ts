import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Client } from 'pg';
import { vi } from 'vitest';
import { makeScratch, spawnTethered } from '../../infra/local/processes.ts';

/** Debian keeps the server's programs off the PATH. */
const DEBIAN = '/usr/lib/postgresql';
const programs = [
  ...(process.env.PATH ?? '').split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
].find((folder) => existsSync(join(folder, 'initdb')) && existsSync(join(folder, 'postgres')));

export const hasPostgres = programs !== undefined;

/** An empty server that listens only on a socket in its own temporary folder. */
export async function startPostgres() {
  const scratch = await makeScratch();
  const asOwner = handOver(scratch);
  const options = { scratch, cwd: scratch, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  const script = `"$0/initdb" -D data -U test -A trust -E UTF8 --no-sync &&
    exec "$0/postgres" -D data -k "$1" -c listen_addresses= -c fsync=off`;
  const server = spawnTethered([...asOwner, 'sh', '-c', script, programs, scratch], options);
  const config = { host: scratch, port: 5432, user: 'test', database: 'postgres', ssl: false };
  async function connect() {
    const client = new Client(config);
    await client.connect();
    await client.end();
  }
  const failure = await Promise.race([vi.waitFor(connect, { timeout: 55_000, interval: 100 }), server.ended]);
  if (failure) throw new Error(`Postgres did not start:\n${failure.output}`);
  return { config, stop: server.stop };
}

/** Postgres refuses to run as root. Gives the folder to `nobody`, and returns the words that run a command so. */
function handOver(folder: string): string[] {
  if (process.getuid?.() !== 0) return [];
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  chownSync(folder, uid, gid);
  return ['setpriv', `--reuid=${uid}`, `--regid=${gid}`, '--clear-groups'];
}

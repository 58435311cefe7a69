import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { temporaryFolder } from '../support/temporary-folder.ts';

function dev(env: Record<string, string>) {
  return execa(process.execPath, ['infra/local/run.mjs', 'scripts/dev.ts'], {
    env: { AWS_ENDPOINT_URL: '', EMULATOR_PORT: '0', ...env },
    reject: false,
  });
}

it('says in one sentence that Python is missing or too old', async () => {
  const bin = temporaryFolder();
  writeFileSync(join(bin, 'python3'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });

  const { exitCode, stderr } = await dev({ PATH: bin });

  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/^The embedded emulator needs Python 3\.15 or newer[^\n]*$/);
});

it('refuses a port that is not a number', async () => {
  expect(await dev({ EMULATOR_PORT: 'http' })).toMatchObject({
    exitCode: 1,
    stderr: 'EMULATOR_PORT must be a number from 0 to 65535, not "http".',
  });
});

it('sends no AWS request to a loopback server that is not an emulator', async () => {
  const requests: unknown[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.end('{}');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');

  const { exitCode, stderr } = await dev({
    AWS_ENDPOINT_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  });

  expect(exitCode).toBe(1);
  expect(stderr).toContain('No LocalStack or MiniStack answers');
  expect(requests).toEqual(['/_localstack/health']);
});

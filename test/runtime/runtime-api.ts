import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { STATE } from '../../infra/local/paths.ts';

/** Where `.ci/install-runtime` puts Node 24 and AWS's runtime client. */
const RUNTIME = join(STATE, 'runtime');

export const isRuntimeInstalled = existsSync(join(RUNTIME, 'installed'));

/**
 * Starts a bundle under AWS's runtime client for the length of one test, and stands in for Lambda's side of the
 * Runtime API. As Lambda does, it freezes the process while that waits for an event.
 */
export async function startFunction(bundleFolder, environment) {
  const reports = new EventEmitter();
  let nextRequest = deferred();
  const server = createServer(async (request, response) => {
    const path = request.url.replace('/2018-06-01/runtime/', '');
    if (path === 'invocation/next') {
      child.kill('SIGSTOP');
      return nextRequest.resolve(response);
    }
    const body = await json(request);
    response.writeHead(202).end('{"status":"OK"}');
    reports.emit('report', { path, body });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const client = join(RUNTIME, 'node_modules/aws-lambda-ric/index.mjs');
  const child = spawn(join(RUNTIME, 'node/bin/node'), [client, 'index.handler'], {
    cwd: bundleFolder,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      ...environment,
      _HANDLER: 'index.handler',
      LAMBDA_TASK_ROOT: bundleFolder,
      AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
      AWS_LAMBDA_RUNTIME_API: `127.0.0.1:${server.address().port}`,
      AWS_LAMBDA_FUNCTION_NAME: 'Player',
      AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: '512',
      AWS_LAMBDA_LOG_GROUP_NAME: 'PlayerLogs',
      AWS_LAMBDA_LOG_STREAM_NAME: 'test',
    },
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  const ended = once(child, 'close').then(([exitCode, signal]) => (signal ? { exitCode, signal, log } : { exitCode }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
    server.close().closeAllConnections();
  });

  /** Resolves to what the client next reports, or to its exit code if it ends first. */
  const outcome = () => Promise.race([once(reports, 'report').then(([report]) => report), ended]);
  let invocations = 0;

  return {
    outcome,
    ended,
    log: () => log,
    async invoke(event) {
      const response = await Promise.race([nextRequest.promise, ended]);
      if ('exitCode' in response) return response;
      nextRequest = deferred();
      child.kill('SIGCONT');
      response
        .writeHead(200, {
          // The client's native code crashes without it.
          'Content-Type': 'application/json',
          'Lambda-Runtime-Aws-Request-Id': `request-${++invocations}`,
          'Lambda-Runtime-Deadline-Ms': Date.now() + 60_000,
          'Lambda-Runtime-Invoked-Function-Arn': 'arn:aws:lambda:us-east-1:000000000000:function:Player',
        })
        .end(JSON.stringify(event));
      return outcome();
    },
  };
}

function deferred() {
  let resolve = (_value) => {};
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

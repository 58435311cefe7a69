import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * Stands between a client and the emulator for the length of one test. A pattern is matched against a call's
 * operation, such as `SendMessageBatch`, or against its path where the service names no operation.
 */
export async function faultyProxy(target = process.env.AWS_ENDPOINT_URL) {
  const faults = new Set();
  const server = createServer((incoming, response) => void pass(incoming, response).catch(() => response.destroy()));

  async function pass(incoming, response) {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming);
    const operation = headers['x-amz-target']?.split('.')[1] ?? url;
    const fault = [...faults].find(({ pattern }) => pattern.test(operation));
    fault?.met.resolve();
    if (fault?.code) {
      response.writeHead(400, { 'content-type': 'application/json', 'x-amzn-errortype': fault.code });
      return response.end(JSON.stringify({ __type: fault.code, message: `Injected ${fault.code}` }));
    }
    await fault?.ended.promise;
    const { hostname, port } = new URL(target);
    const [answer] = await once(request({ hostname, port, path: url, method, headers }).end(body), 'response');
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  }

  function add(pattern, code) {
    const fault = { pattern, code, met: deferred(), ended: deferred() };
    faults.add(fault);
    return {
      /** Resolves when a call has run into the fault. */
      met: fault.met.promise,
      end() {
        faults.delete(fault);
        fault.ended.resolve();
      },
    };
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    /** Keeps matching calls waiting until `end`, and then passes them on. */
    hold: (pattern) => add(pattern),
    /** Answers matching calls with this AWS error until `end`. */
    fail: (pattern, code) => add(pattern, code),
  };
}

function deferred() {
  let resolve = () => {};
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

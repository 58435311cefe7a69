import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { MINUTE } from '../../../shared/core/model/settings.ts';
import { type Call, callsIn } from './requests.ts';

/** A way to the emulator for one principal, which notes every call that passes. */
export async function wiretap() {
  const calls: Call[] = [];
  const server = createServer((request, response) => {
    void buffer(request).then((body) => {
      calls.push(...callsIn(request, body));
      const { method, url: path, headers } = request;
      forward(process.env.AWS_ENDPOINT_URL, { method, path, headers, agent: false }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      )
        .on('error', (error) => response.destroy(error))
        .end(body);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    calls,
    // A busy emulator is far slower than AWS.
    config: { endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requestTimeoutMs: MINUTE },
    close: () => server.close().closeAllConnections(),
  };
}

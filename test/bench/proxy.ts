import { once } from 'node:events';
import { Agent, createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LATENCY_MS } from '../../shared/testing/latency.ts';

export interface Call {
  /** Such as `PutItem`. S3 has no header for it, and gets `S3 PUT` and the like. */
  readonly operation: string;
  readonly body: Buffer;
}

/** The milliseconds that are added to a call. */
export type Latency = (operation: string) => number;

export const NO_LATENCY: Latency = () => 0;
export const MODELLED: Latency = (operation) =>
  operation === 'TransactWriteItems' ? LATENCY_MS.transaction : LATENCY_MS.call;

export interface CountingProxy {
  readonly endpoint: string;
  /** Does some work under a latency, and adds the calls that it made to its result. */
  watch<T>(latency: Latency, work: () => Promise<T>): Promise<T & { calls: Call[] }>;
  stop(): void;
}

/** Stands between the handlers and the emulator. It parses nothing, so as to add little to each call. */
export async function startProxy(emulator: string): Promise<CountingProxy> {
  const { hostname, port } = new URL(emulator);
  const agent = new Agent({ keepAlive: true });
  let watched: { latency: Latency; calls: Call[] } | undefined;

  function forward({ method, url: path, headers }: IncomingMessage, body: Buffer, response: ServerResponse): void {
    request({ hostname, port, method, path, headers, agent }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    })
      .on('error', () => response.destroy())
      .end(body);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    const chunks: Buffer[] = [];
    incoming.on('data', (chunk: Buffer) => chunks.push(chunk));
    incoming.on('end', () => {
      const body = Buffer.concat(chunks);
      const operation = incoming.headers['x-amz-target']?.toString().split('.')[1] ?? `S3 ${incoming.method}`;
      watched?.calls.push({ operation, body });
      const waitMs = watched?.latency(operation) ?? 0;
      if (waitMs > 0) setTimeout(forward, waitMs, incoming, body, response);
      else forward(incoming, body, response);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async watch(latency, work) {
      const calls: Call[] = [];
      watched = { latency, calls };
      try {
        return { ...(await work()), calls };
      } finally {
        watched = undefined;
      }
    },
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}

import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { AwsConfig } from '../../shared/aws/config.ts';

/** `hang` sends nothing, and `stall` stops after the headers. */
export type Reply = { status?: number; headers?: Record<string, string>; body?: unknown } | 'hang' | 'stall';

export interface StubRequest {
  /** Such as `PutItem`, or the path where a service has no such header. */
  readonly operation: string;
  readonly input: Record<string, unknown>;
  readonly headers: IncomingHttpHeaders;
}

/** An AWS error in the JSON protocols. */
export const failure = (code: string, fields: object = {}, status = 400): Reply => ({
  status,
  headers: { 'x-amzn-errortype': code },
  body: { __type: code, message: `Stubbed ${code}`, ...fields },
});

/** A loopback server for the length of one test. It gives these replies in turn, and repeats the last. */
export async function stubAws(...replies: Reply[]): Promise<{ config: AwsConfig; requests: StubRequest[] }> {
  const requests: StubRequest[] = [];
  const server = createServer((request, response) => {
    void text(request).then((json) => {
      const reply = replies[requests.length] ?? replies.at(-1) ?? {};
      const operation = request.headers['x-amz-target']?.toString().split('.')[1] ?? request.url ?? '';
      requests.push({ operation, input: JSON.parse(json || '{}'), headers: request.headers });
      if (reply === 'stall') response.writeHead(200).write('{');
      if (typeof reply === 'string') return;
      response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers });
      response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body ?? {}));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  return { config: { endpoint, region: 'us-east-1', credentials }, requests };
}

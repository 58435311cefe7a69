import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { getMimeType } from 'hono/utils/mime';
import { SQS } from '../../shared/operator/browser.ts';
import { explain, InvalidInputError } from '../../shared/operator/index.ts';
import type { Account } from './account.ts';
import type { Verb } from './define-verb.ts';
import { LOOPBACK, noStore, ownOriginOnly, refuse, strictHeaders, tokenRequired } from './guards.ts';
import { type Job, Jobs } from './jobs.ts';
import type { PageFiles } from './page-files.ts';
import { Searches } from './searches.ts';
import { COMMANDS, QUERIES } from './verbs.ts';

export interface ConsoleOptions {
  readonly account: Account;
  readonly page: PageFiles;
  /** @default 0, for a free one */
  readonly port?: number | undefined;
  readonly readOnly?: boolean | undefined;
  /** The application that the address opens. */
  readonly application?: string | undefined;
}

export interface RunningConsole {
  /** It has the token, in the fragment, which a browser sends to no server. */
  readonly url: string;
  /** Lets each job finish what it has under way, and resolves to those that it cut short. */
  close(): Promise<Job[]>;
}

export async function startConsole(options: ConsoleOptions): Promise<RunningConsole> {
  const { port = 0, application } = options;
  const token = randomBytes(32).toString('base64url');
  const jobs = new Jobs();
  const listener = getRequestListener(routes(options, token, jobs).fetch);
  const server = createServer((request, response) => void listener(request, response));
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new InvalidInputError(`The console cannot listen on port ${port} (${code}). Choose another.`);
  }

  const query = application ? `?${new URLSearchParams({ app: application })}` : '';
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${query}#token=${token}`,
    close() {
      server.close();
      server.closeAllConnections();
      return jobs.stopAll();
    },
  };
}

/** The largest request is an edit, and JSON may spend six bytes on one character. */
const MAX_REQUEST_BYTES = 8 * SQS.maxBytes;

function routes({ account, page, readOnly = false }: ConsoleOptions, token: string, jobs: Jobs) {
  const app = new Hono<{ Bindings: HttpBindings }>();
  const searches = new Searches();
  app.use(strictHeaders, noStore, ownOriginOnly);
  app.use(
    '/api/*',
    tokenRequired(token),
    bodyLimit({
      maxSize: MAX_REQUEST_BYTES,
      onError: (c) => refuse(c, { code: 'invalid', message: 'That is far more than a message can hold.' }),
    }),
  );
  if (readOnly) {
    for (const name of Object.keys(COMMANDS)) {
      app.post(`/api/${name}`, (c) => refuse(c, { code: 'forbidden', message: 'This console is read-only.' }));
    }
  }
  for (const [name, { run }] of Object.entries<Verb>(readOnly ? QUERIES : { ...QUERIES, ...COMMANDS })) {
    app.post(`/api/${name}`, async (c) => {
      const input: unknown = await c.req.json().catch(() => undefined);
      return c.json({ result: await run(input, { account, jobs, searches, readOnly, signal: c.req.raw.signal }) });
    });
  }
  // These need no token: they are the same for everybody, and say nothing about the account.
  for (const [name, content] of page) {
    const headers = { 'Content-Type': getMimeType(name) ?? 'text/plain' };
    app.get(name === 'index.html' ? '/' : `/${name}`, (c) => c.body(content, 200, headers));
  }
  app.notFound((c) => refuse(c, { code: 'not-found', message: 'The console has nothing at this address.' }));
  app.onError((error, c) => refuse(c, explain(error)));
  return app;
}

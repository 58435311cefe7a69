import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { bundlePage } from '../../../cli/console/bundle.ts';
import { startConsole } from '../../../cli/console/server.ts';
import { COMMANDS, QUERIES } from '../../../cli/console/verbs.ts';
import { operatorOver } from '../../../shared/operator/operator.ts';
import { failing, ONE_ATTEMPT } from '../support.ts';

const page = await bundlePage();

/** A console over an application with three dead messages. Its pace follows the virtual clock. */
async function serve(options = {}) {
  const app = testApplication({ player: { onMessage: failing() }, retry: ONE_ATTEMPT });
  const kill = async (...ids) => {
    for (const id of ids) await app.send(`body of ${id}`, { id });
    await app.settle();
  };
  await kill('a', 'b', 'c');
  const operator = options.paced ? operatorOver(async () => app.ports, 'test') : app.operator;
  const account = { label: 'test', applications: async () => ['App'], operatorOf: () => operator };
  const server = await startConsole({ account, page, ...options });
  onTestFinished(() => server.close());
  const { origin, hash, port, hostname } = new URL(server.url);
  const token = hash.replace('#token=', '');

  // Not fetch, which will not send a Host of our choosing.
  async function send(method, path, headers = {}, body = undefined) {
    const [response] = await once(request({ hostname, port, method, path, headers }).end(body), 'response');
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }
  async function call(verb, input = {}, headers = { authorization: `Bearer ${token}` }) {
    const { status, text } = await send('POST', `/api/${verb}`, headers, JSON.stringify(input));
    return { status, ...JSON.parse(text) };
  }
  const job = async () => (await call('jobs')).result[0];
  return { app, kill, server, origin, port, token, send, call, job };
}

const application = 'App';
const DISCARD_A = { application, selection: 'a', total: 1, reason: 'test' };
const REPLAY_ALL = { application, selection: { all: true }, total: 3, to: 'input' };

it('skips what a colleague has discarded since it was selected, and says who and why', async () => {
  const { app, call, job } = await serve();
  const { entries } = (await call('list', { application, filter: {} })).result;
  await app.operator.discard('b', { reason: 'refunded by hand' });
  const ids = entries.map(({ id, revision }) => ({ id, revision }));
  const { selection, total } = (await call('preview', { application, selection: { ids }, toReplay: true })).result;
  await call('replay', { application, selection, total, to: 'input' });
  await expect.poll(async () => (await job()).state).toBe('over');
  const changed = [{ id: 'b', message: expect.stringContaining('refunded by hand') }];
  expect([total, (await job()).report]).toMatchObject([2, { done: 2, changed }]);

  const edit = { application, ...ids.find(({ id }) => id === 'b'), body: 'mended', replay: true };
  expect(await call('edit', edit)).toMatchObject({ result: { result: 'not-done', message: changed[0].message } });
  expect(app.statusOf('b')).toBe('discarded');
});

describe('its guards', () => {
  it('refuse every verb without the token', async () => {
    const { call } = await serve();
    for (const verb of Object.keys({ ...QUERIES, ...COMMANDS })) {
      expect(await call(verb, {}, {}), verb).toMatchObject({ status: 401, code: 'token' });
    }
  });

  it("refuse another launch's token, and a part of the right one", async () => {
    const [{ call, token }, other] = [await serve(), await serve()];
    for (const wrong of [other.token, token.slice(0, -1), '']) {
      expect(await call('discard', DISCARD_A, { authorization: `Bearer ${wrong}` })).toMatchObject({ status: 401 });
    }
    expect((await call('jobs')).result).toEqual([]);
  });

  it('refuse a foreign Host, even with the token, and even for the page', async () => {
    const { call, send, token, port } = await serve();
    for (const host of [`evil.example:${port}`, `127.0.0.1.evil.example:${port}`, '127.0.0.1:1', 'localhost']) {
      expect(await call('session', {}, { authorization: `Bearer ${token}`, host }), host).toMatchObject({
        status: 403,
      });
      expect(await send('GET', '/', { host }), host).toMatchObject({ status: 403 });
    }
    expect(await send('GET', '/', { host: `localhost:${port}` })).toMatchObject({ status: 200 });
  });

  it('refuse a foreign Origin, even with the token, and allow it no preflight', async () => {
    const { call, send, token, origin: own } = await serve();
    const from = (origin) => call('discard', DISCARD_A, { authorization: `Bearer ${token}`, origin });
    for (const origin of ['https://evil.example', 'null', 'http://127.0.0.1:1', own.replace('http', 'https')]) {
      expect(await from(origin), origin).toMatchObject({ status: 403, code: 'forbidden' });
      expect((await send('OPTIONS', '/api/discard', { origin })).headers).not.toHaveProperty(
        'access-control-allow-origin',
      );
    }
    expect((await call('jobs')).result).toEqual([]);
    expect(await from(own)).toMatchObject({ status: 200 });
  });

  it('put a strict policy on every answer, and let none be cached', async () => {
    const { send, token } = await serve();
    const answers = [
      await send('GET', '/'),
      await send('GET', '/missing'),
      await send('POST', '/api/session'),
      await send('POST', '/api/session', { authorization: `Bearer ${token}` }, '{}'),
    ];
    for (const { headers } of answers) {
      const policy = headers['content-security-policy'];
      expect(policy.split('; ')).toEqual(
        expect.arrayContaining([
          "default-src 'none'",
          "script-src 'self'",
          "frame-ancestors 'none'",
          "require-trusted-types-for 'script'",
        ]),
      );
      expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
      expect(headers).toMatchObject({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    }
  });

  it('serve the files of the page, and no other', async () => {
    const { send } = await serve();
    expect((await send('GET', '/main.js')).headers['content-type']).toContain('text/javascript');
    for (const path of ['/../package.json', '/%2e%2e/package.json', '/api']) {
      expect((await send('GET', path)).status, path).toBeGreaterThanOrEqual(400);
    }
  });

  it('refuse every command when it is read-only, and still answer queries', async () => {
    const { app, call } = await serve({ readOnly: true });
    const before = app.ports.store.rows();

    for (const verb of Object.keys(COMMANDS)) {
      expect(await call(verb, DISCARD_A), verb).toMatchObject({ status: 403, message: 'This console is read-only.' });
    }
    expect((await call('preview', { application, selection: { all: true } })).result.total).toBe(3);
    expect((await call('show', { application, id: 'a' })).result.body).toBe('body of a');
    expect((await call('session')).result.readOnly).toBe(true);
    expect(app.ports.store.rows()).toEqual(before);
  });
});

describe('bad input', () => {
  it('cannot widen a command by a misspelt condition', async () => {
    const { call } = await serve();
    const answer = await call('discard', { ...DISCARD_A, selection: { filter: { componnet: 'Account' } } });
    expect(answer).toMatchObject({ status: 400, code: 'invalid' });
    expect((await call('jobs')).result).toEqual([]);
  });

  it('is refused when it is not JSON, or is too long', async () => {
    const { send, token } = await serve();
    const authorization = `Bearer ${token}`;
    expect(await send('POST', '/api/status', { authorization }, '{')).toMatchObject({ status: 400 });
    const tooLong = await send('POST', '/api/edit', {
      authorization,
      'content-length': 9_000_000,
      connection: 'close',
    });
    expect(tooLong).toMatchObject({ status: 400, text: expect.stringContaining('far more than a message') });
  });

  it("gets the operator's own explanation", async () => {
    const { call } = await serve();
    expect(await call('show', { application, id: 'z' })).toMatchObject({
      status: 404,
      message: expect.stringContaining('no message "z"'),
    });
    const stale = await call('edit', { application, id: 'a', body: 'new', revision: 'stale' });
    expect(stale).toMatchObject({ result: { result: 'not-done' } });
  });

  it('names a port that is taken', async () => {
    const { port } = await serve();
    await expect(serve({ port: Number(port) })).rejects.toThrow(`cannot listen on port ${port} (EADDRINUSE)`);
  });
});

it.each(['constructor', 'prototype', '__proto__'])('keeps an edited attribute named %s', async (name) => {
  const { app, call } = await serve();
  const attributes = { [name]: { dataType: 'String', stringValue: 'kept' } };
  await call('edit', { application, id: 'a', attributes });
  expect(Object.entries((await app.operator.show('a')).attributes)).toEqual(Object.entries(attributes));
});

describe('a job', () => {
  it('leaves alone what died after its preview', async () => {
    const { app, kill, call, job } = await serve();
    const { selection, total } = (await call('preview', { application, selection: { filter: {} } })).result;
    await app.advance(1);
    await kill('late');

    await call('discard', { ...DISCARD_A, selection, total });

    await expect.poll(job).toMatchObject({ state: 'over', total: 3, report: { done: 3 } });
    expect(['a', 'late'].map((id) => app.statusOf(id))).toEqual(['discarded', 'dead']);
  });

  it('reports progress at its pace, cannot be dismissed meanwhile, and can be stopped', async () => {
    const { app, call, job } = await serve({ paced: true });
    const { id } = (await call('replay', { ...REPLAY_ALL, rate: 1 })).result;
    await app.ports.clock.advance(1500);
    await call('dismissJob', { id });
    expect(await job()).toMatchObject({ state: 'running', progress: { done: 2 } });

    await call('stopJob', { id });

    await expect.poll(job).toMatchObject({ state: 'over', report: { done: 2, stopped: 'aborted' } });
    expect(app.statusOf('c')).toBe('dead');
    await call('dismissJob', { id });
    expect(await job()).toBeUndefined();
  });

  it('is stopped when the console closes', async () => {
    const { app, server, call } = await serve({ paced: true });
    await call('replay', { ...REPLAY_ALL, rate: 1 });
    await app.ports.clock.advance(500);
    expect(await server.close()).toMatchObject([{ report: { done: 1, stopped: 'aborted' } }]);
  });

  it('says why it was refused', async () => {
    const { call, job } = await serve();
    await call('replay', { ...REPLAY_ALL, to: 3 });
    await expect.poll(job).toMatchObject({ state: 'over', error: { code: 'refused' } });
  });
});

it('refuses a binary attribute that is not base64', async () => {
  const { app, call } = await serve();
  const attributes = { key: { dataType: 'Binary', binaryValue: 'not base64!' } };
  const answer = await call('edit', { application, id: 'a', attributes });
  expect(answer).toMatchObject({ status: 400, message: expect.stringContaining('"key" is not base64') });
  expect((await app.operator.show('a')).original).toBeUndefined();
});

it('takes a request that is sent in chunks, up to the same size as any other', async () => {
  const { token, call } = await serve();
  const chunked = { authorization: `Bearer ${token}`, 'transfer-encoding': 'chunked' };
  expect(await call('jobs', {}, chunked)).toEqual({ status: 200, result: [] });
  expect(JSON.stringify(await call('jobs', 'x'.repeat(8 * 1024 * 1024), chunked))).toContain('far more than');
});

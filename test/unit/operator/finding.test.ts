import { describe, expect, test, vi } from 'vitest';
import { list } from '../../../cli/verbs/list.ts';
import { describeMessage } from '../../../cli/verbs/show.ts';
import { readableBody } from '../../../shared/operator/index.ts';
import { MINUTE } from '../support.ts';
import { givenBy, terminalOf, withDead } from './support.ts';

const idsOf = async (app, filter) => (await app.operator.list(filter)).entries.map(({ id }) => id).sort();
const published = (Message) =>
  JSON.stringify({ Type: 'Notification', TopicArn: 'arn:topic', MessageId: 'n1', Message });
const event = (detail) => `{"id":"e1","source":"shop","time":"t","detail-type":"Paid","detail":${detail}}`;

describe('a search of payloads', () => {
  const bodies = {
    plain: '{"customer":{"id":42},"items":[{"sku":"A7"}]}',
    text: '{"customer":{"id":"42","name":"Zo\\u00eb"}}',
    other: '{"customer":{"id":420},"n":12345678901234567891}',
    long: '{"n":12345678901234567890}',
    wrapped: published(event('{"customer":{"id":42}}')),
    broken: '{"customer":{"id":42',
  };

  test.each([
    [{ where: 'customer.id=42' }, ['plain', 'text', 'wrapped']],
    [{ where: ['customer.id=42', 'items[0].sku=A7'] }, ['plain']],
    [{ where: 'n=12345678901234567890' }, ['long']],
    [{ where: 'id=42' }, []],
    [{ where: 'tenant=acme' }, ['tagged']],
    [{ body: 'ZOË' }, ['text']],
    [{ body: '{"id":42}' }, ['plain', 'wrapped']],
  ])('%j finds %j', async (filter, ids) => {
    const app = await withDead(bodies);
    await app.send('x', { id: 'tagged', attributes: { tenant: 'acme' } });
    await app.settle();
    expect(await idsOf(app, filter)).toEqual(ids);
    expect((await app.operator.groups(filter)).total).toBe(ids.length);
    expect(await app.operator.discard({ filter }, { reason: 'test' })).toMatchObject({ done: ids.length });
    expect(await idsOf(app, { status: 'discarded' })).toEqual(ids);
  });

  test("finds a value in a call's arguments", async () => {
    const calls = [{ method: 'pay', args: { customer: { id: 42 } } }];
    const app = await withDead({});
    await app.operator.send([{ body: JSON.stringify({ 'sqs-antidote': 1, id: 'call', component: 'Bank', calls }) }]);
    await app.settle();
    expect(await idsOf(app, { where: 'customer.id=42' })).toEqual(['call']);
  });

  test.each(['customer.id', '=42', 'id!=42', 'id==42', 'id = 42'])('refuses %j', async (where) => {
    await expect((await withDead({})).operator.list({ where })).rejects.toThrow('is not a condition');
  });

  test('reports progress, stops at the limit, pages, and can be aborted', async () => {
    const app = await withDead(
      Object.fromEntries(Array.from({ length: 350 }, (_, n) => [`m${n}`, `{"odd":${n % 2}}`])),
    );
    const filter = { where: 'odd=1' };
    const onSearch = vi.fn();
    const first = await app.operator.list(filter, { limit: 5, onSearch });
    expect(onSearch.mock.lastCall[0].read).toBeLessThanOrEqual(100);
    const rest = await app.operator.list(filter, { limit: 500, cursor: first.cursor });
    expect(new Set([...first.entries, ...rest.entries].map(({ id }) => id)).size).toBe(175);

    const stop = new AbortController();
    const options = { signal: stop.signal, onSearch: () => stop.abort() };
    expect(await app.operator.replay({ filter: { body: 'absent' } }, options)).toMatchObject({ stopped: 'aborted' });
    await expect(app.operator.groups(filter, options)).rejects.toThrow('aborted');
  });
});

describe('causes', () => {
  class CardDeclined extends Error {}
  class AccountFrozen extends Error {}
  const fetchFailed = (code, address) =>
    new TypeError('fetch failed', { cause: Object.assign(new Error(`connect ${code} ${address}`), { code }) });

  async function failedWith(errors) {
    const app = await withDead({});
    app.handler.fails = ({ body }) => errors[Number(body)];
    for (const index of errors.keys()) await app.send(String(index), { id: `m${index}` });
    await app.settle();
    return app;
  }

  test.each([
    [3, [402, 404, 503].map((status) => new Error(`Request failed with status code ${status}`))],
    [2, [new Error('Gateway answered 503 for order 7'), new Error('Gateway answered 404 for order 7')]],
    [2, [402, 503].map((status) => Object.assign(new Error('No'), { response: { status } }))],
    [2, [new CardDeclined('No'), new AccountFrozen('No')]],
    [2, [fetchFailed('ECONNREFUSED', '10.0.0.1:443'), fetchFailed('ETIMEDOUT', '10.0.0.1:443')]],
    [1, [fetchFailed('ECONNREFUSED', '10.0.0.1:443'), fetchFailed('ECONNREFUSED', '10.0.7.9:443')]],
    [1, [404, 503].map((n) => new Error(`Order ${n} timed out after ${n} ms`))],
    [1, [404, 503].map((n) => new Error(`${n} cents are missing`))],
  ])('are %i for %s', async (count, errors) => {
    expect((await (await failedWith(errors)).operator.groups()).groups).toHaveLength(count);
  });

  test('include the root cause in filters and events', async () => {
    const app = await failedWith([fetchFailed('ECONNREFUSED', 'a'), fetchFailed('ETIMEDOUT', 'a')]);
    expect(await idsOf(app, { error: 'etimedout' })).toEqual(['m1']);
    expect(JSON.stringify(app.events)).toContain('"cause":{"name":"Error","code":"ETIMEDOUT"');
  });

  test('were last seen at the failure, and not at a later edit', async () => {
    const app = await withDead({ a: 'a' });
    const [{ lastSeenAt }] = (await app.operator.groups()).groups;
    await app.advance(MINUTE);
    await app.operator.edit('a', { body: 'b' });
    expect((await app.operator.groups()).groups).toMatchObject([{ lastSeenAt }]);
  });
});

test('discarded messages are listed and found by who discarded them, and why', async () => {
  const app = await withDead({ a: 'a', b: 'b' });
  await givenBy('ann', app, (operator) => operator.discard('a', { reason: 'refunded by hand' }));
  await app.operator.discard('b', { reason: 'test data' });
  const session = terminalOf(app);
  await list(session, 'App', { status: 'discarded', search: 'ann refunded' });
  expect(session.text()).toMatch(/^ID.*\na .* ann +refunded by hand +Error: Declined$/);
});

test('ended conversations are listed and found by who ended them, and with what error', async () => {
  const app = await withDead({ a: 'a' }, { fifo: true });
  const error = { code: 127, description: 'Unable to process.' };
  await givenBy('ann', app, (operator) => operator.endConversation('c', { error }));
  const found = (search) => app.operator.listConversations({ status: 'ended', search });
  expect((await found('127 unable')).entries).toMatchObject([{ handle: 'c', ended: { by: 'ann', error } }]);
  expect((await found('128')).entries).toEqual([]);
});

test('a search for an exact id points to that message, though it has committed', async () => {
  const app = await withDead({ 'order-1': 'a', 'order-10': 'b' });
  app.handler.fails = () => undefined;
  await app.operator.replay('order-1');
  await app.settle();
  const session = terminalOf(app);
  await list(session, 'App', { search: 'order-1' });
  expect(session.text()).toContain('A committed message has exactly that id: sqs-antidote show App order-1');
});

describe('a readable body', () => {
  test('is unwrapped', () => {
    const body = published(event('{"n":1}'));
    const text = describeMessage('App', { id: 'a', status: 'dead', history: [], body }).join('\n');
    expect(text).toMatch(/SNS topic +arn:topic\n +Event +Paid/);
    expect(text).toContain('Body (JSON, 7 bytes)\n  {\n    "n": 1\n  }');
  });

  test.each([
    ['<a><b>1</b><c/></a>', '<a>\n  <b>1</b>\n  <c/>\n</a>'],
    ['<a><b>1</a>', '<a><b>1</a>'],
    ['{"b":1.10, "2":[ ],"b":" , "}', '{\n  "b": 1.10,\n  "2": [],\n  "b": " , "\n}'],
    ['Z'.repeat(72), 'Z'.repeat(72)],
  ])('changes only the white space of %s', (body, text) => {
    expect(readableBody(body).text).toBe(text);
  });

  test.each([
    `${'['.repeat(1000)}${'1,'.repeat(100_000)}1${']'.repeat(1000)}`,
    `${'<a>'.repeat(1000)}${'<b/>'.repeat(50_000)}${'</a>'.repeat(1000)}`,
  ])('does not grow with its depth: %#', (body) => {
    expect(readableBody(body).text.length).toBe(body.length);
  });
});

// A record and its payload take two reads, and the message can change in between.
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { keys } from '../../../shared/core/table/keys.ts';
import { failing, idsWritten, ONE_ATTEMPT } from '../support.ts';

describe.each([
  ['in the table', 'small'],
  ['in S3', 'x'.repeat(40_000)],
])('with its payload %s', (_, body) => {
  async function deadMessage() {
    const broken = vi.fn().mockReturnValueOnce(true);
    const app = testApplication({ retry: ONE_ATTEMPT, player: { onMessage: failing(broken) } });
    await app.send(body, { id: 'm' });
    await app.settle();
    return app;
  }

  /** Runs `change` after the next read of the table, and before that read returns. */
  function overtakeRead({ ports: { store } }, change) {
    const get = store.get.bind(store);
    vi.spyOn(store, 'get').mockImplementationOnce(async (wanted) => {
      const found = await get(wanted);
      await change();
      return found;
    });
  }

  const commit = (app) => () => app.operator.replay('m').then(() => app.settle());

  test('a message that commits while it is shown is shown as committed', async () => {
    const app = await deadMessage();
    overtakeRead(app, commit(app));
    expect(await app.operator.show('m')).toMatchObject({ status: 'committed' });
  });

  test('a message that is edited again while it is shown has its new body', async () => {
    const app = await deadMessage();
    await app.operator.edit('m', { body: `${body} 1` });
    overtakeRead(app, () => app.operator.edit('m', { body: `${body} 2` }));
    expect(await app.operator.show('m')).toMatchObject({ body: `${body} 2`, original: { body } });
  });

  test('a message that commits while the dead are exported is left out', async () => {
    const app = await deadMessage();
    overtakeRead(app, commit(app));
    expect(await app.operator.export({ all: true })[Symbol.asyncIterator]().next()).toMatchObject({ done: true });
  });

  test('a message that commits while its export is sent is skipped', async () => {
    const app = await deadMessage();
    const { value: exported } = await app.operator.export('m')[Symbol.asyncIterator]().next();
    overtakeRead(app, commit(app));
    expect(await app.operator.send([exported])).toMatchObject({ skipped: 1, failed: 0 });
    expect(idsWritten(app)).toEqual([body]);
  });

  test('a payload that somebody has deleted by hand is named as such', async () => {
    const app = await deadMessage();
    const { key } = (await app.ports.store.get([keys.message('m')]))[0].payload;
    await app.ports.blobs.delete(key);
    await app.ports.store.commit([{ type: 'remove', key: keys.payload(key) }]);
    await expect(app.operator.show('m')).rejects.toThrow(`The payload ${key} has been deleted.`);
  });
});

test('a payload that shows a moment after its record is waited for', async () => {
  const app = testApplication({ retry: ONE_ATTEMPT, player: { onMessage: failing() } });
  await app.send('late', { id: 'm' });
  await app.settle();
  const { store } = app.ports;
  vi.spyOn(store, 'get')
    .mockResolvedValueOnce([store.item(keys.message('m'))])
    .mockResolvedValueOnce([]);
  expect(await app.operator.show('m')).toMatchObject({ body: 'late' });
});

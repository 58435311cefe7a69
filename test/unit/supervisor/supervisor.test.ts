import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { healthOf } from '../../../cli/console/page/parts/health.ts';
import { memoryPorts } from '../../../shared/memory/ports.ts';
import { operatorOver } from '../../../shared/operator/operator.ts';
import { supervise } from '../../../shared/supervisor/supervisor.ts';
import { settingsFor } from '../../../shared/testing/settings.ts';
import { put, record } from '../../contract/fixtures.ts';
import { driven } from '../operator/support.ts';
import { failing, MINUTE, ONE_ATTEMPT } from '../support.ts';

const round = (ports) => driven({ ports }, supervise(ports, ports.clock.now() + MINUTE));
const ask = (ports, verb) => driven({ ports }, operatorOver(async () => ports, 'test')[verb]());

describe('after a deploy has lowered indexShards', () => {
  const IDS = Array.from({ length: 40 }, (_, index) => `m${index}`);
  const lowered = (ports) => ({ ...ports, settings: { ...ports.settings, indexShards: 1 } });

  async function withFailures(retry) {
    const app = testApplication({ retry, player: { onMessage: failing() } });
    await app.client.sendAll(IDS.map((id) => ({ id, message: id })));
    await app.advance(1000);
    return app.ports;
  }

  test('lists have every message at once', async () => {
    const ports = await withFailures(ONE_ATTEMPT);
    await round(ports);
    const { entries } = await ask(lowered(ports), 'list');
    expect(entries.map(({ id }) => id).sort()).toEqual([...IDS].sort());
  });

  test('the supervisor replaces every lost ticket', async () => {
    const ports = await withFailures({ inputAttempts: 1 });
    await round(ports);
    const tickets = () => ['input', 0].flatMap((queue) => ports.queues.messages(queue)).length;
    const before = tickets();
    await ports.clock.advance(10 * MINUTE);
    await round(lowered(ports));
    expect(tickets() - before).toBe(IDS.length);
  });

  test('items from a count that no round saw are found, a page a round', async () => {
    const ports = memoryPorts(settingsFor({}, false), { pageSize: 2 });
    for (const [id, shard] of Object.entries({ a: 0, b: 0, c: 1, d: 1, e: 63 })) {
      const { row } = put(record(id, { status: 'dead' }));
      await ports.store.commit([{ type: 'put', row: { ...row, indexed: { ...row.indexed, shard } } }]);
    }
    const scans = vi.spyOn(ports.store, 'scanShards');
    for (let rounds = 0; rounds < 3; rounds++) await round(ports);
    expect(scans).toHaveBeenCalledTimes(3);
    expect((await ask(ports, 'list')).entries).toHaveLength(5);
  });
});

describe('a player that cannot start', () => {
  const FAILED = { status: 'failed', reason: { name: 'Error', message: 'DB_PASSWORD is not set' } };

  async function withMessage() {
    const ports = memoryPorts(settingsFor({}, false));
    await ports.queues.send('input', [{ payload: { body: 'one', attributes: {} } }]);
    return { ports, probe: vi.spyOn(ports.player, 'probe').mockResolvedValue(FAILED) };
  }

  test('shows in the status, the console and the metric after one round, until it starts again', async () => {
    const { ports, probe } = await withMessage();
    const [delivery] = await ports.queues.receive('input', 6 * MINUTE);
    await round(ports);
    const status = await ask(ports, 'status');
    expect(status).toMatchObject({ healthy: false, warnings: [{ message: expect.stringContaining('DB_PASSWORD') }] });
    expect(healthOf(status)).toMatchObject({ tone: 'bad', text: 'The player cannot start' });
    expect(ports.monitor.latest.PlayerCannotStart).toBe(1);

    probe.mockResolvedValue({ status: 'busy' });
    await round(ports);
    expect((await ask(ports, 'status')).healthy).toBe(false);
    expect(ports.monitor.totals.PlayerCannotStart).toBe(2);

    probe.mockResolvedValue({ status: 'started' });
    await ports.queues.delete('input', [delivery]);
    await round(ports);
    expect((await ask(ports, 'status')).healthy).toBe(true);
    expect(ports.monitor.latest.PlayerCannotStart).toBe(0);
  });

  test('is noticed when only retries wait', async () => {
    const ports = memoryPorts(settingsFor({}, false));
    await ports.store.commit([put(record('waiting', { dueAt: ports.clock.now() + MINUTE }))]);
    vi.spyOn(ports.player, 'probe').mockResolvedValue(FAILED);
    await round(ports);
    expect(ports.monitor.latest.PlayerCannotStart).toBe(1);
  });

  test('is not one that fails once', async () => {
    const { ports, probe } = await withMessage();
    probe.mockResolvedValue({ status: 'started' }).mockResolvedValueOnce(FAILED);
    await round(ports);
    expect((await ask(ports, 'status')).healthy).toBe(true);
    expect(ports.monitor.latest).not.toHaveProperty('PlayerCannotStart');
  });
});

test('an idle round reports its heartbeat, and neither invokes the player nor writes', async () => {
  const ports = memoryPorts(settingsFor({}, false));
  await round(ports);
  const spies = [vi.spyOn(ports.player, 'probe'), vi.spyOn(ports.store, 'commit')];
  await round(ports);
  for (const spy of spies) expect(spy).not.toHaveBeenCalled();
  expect(ports.monitor.latest.QueueDisabled).toBe(0);
});

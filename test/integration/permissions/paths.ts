// Takes each principal down every path on which it calls AWS.
import { listApplications } from 'sqs-antidote/operator';
import { expect, vi } from 'vitest';
import { DAY, HOUR } from '../../../shared/core/model/settings.ts';
import { GROUPING, LARGE } from './cast.ts';

const PATIENCE = { timeout: 180_000, interval: 10 };
/** Whatever has to wait does so on the retry queue, and that includes a second try at the exception class. */
const BOTH_QUEUES = { queues: ['input', 0] };
/** A handler needs 30 s. With much less than this, the call that hands a message back can time out too. */
const NO_TIME_FOR_A_HANDLER = { timeoutMs: 20_000 };

export async function walkEveryPath(cast): Promise<void> {
  const { client, operator, recovery, observer, backstage, deployment } = cast;
  const [mail, gone, old] = ['AuditedMail', 'AuditedGone', 'AuditedOld'].map((name) =>
    deployment.queues.dead.replace(/[^/]+$/, name),
  );
  const sends = [{ to: mail, large: true }, { to: gone, large: true }, {}];
  const account = new URL(mail).pathname.split('/').at(-2);
  const publications = [
    { EventBusName: 'AuditedSales', Source: 'audit', DetailType: 'Sold', Detail: '{}' },
    { TopicArn: `arn:aws:sns:${process.env.AWS_REGION}:${account}:AuditedReceipts`, Message: 'Sold' },
  ];
  const everything = { read: 'AuditedLedger', step: 'charge', write: 'AuditedLedger', sends, publications };

  const send = (id, script, conversation = id) => client.send(JSON.stringify(script), { id, conversation });
  const statusOf = async (id) => (await observer.show(id).catch(() => undefined))?.status;
  const until = (condition) => vi.waitUntil(condition, PATIENCE);
  const playUntil = (wanted, { queues = ['input'], ...options } = {}) =>
    vi.waitFor(async () => {
      await Promise.all(queues.map((queue) => cast.play(queue, options)));
      for (const [id, status] of Object.entries(wanted)) expect(await statusOf(id), id).toBe(status);
    }, PATIENCE);

  async function playerAndExceptionClass() {
    await client.send('{}', { id: 'timer', conversation: 'timer', delay: 3600 });
    await send('commits', { ...everything, timers: [{ delay: 3600 }] });
    await cast.play('input', NO_TIME_FOR_A_HANDLER);
    await send('recovers', { failures: 1, padding: LARGE });
    await send('parked', {}, 'recovers');
    await send('compensated', { reject: true, padding: LARGE, compensation: everything });
    await send('compensated-small', { reject: true, compensation: {} });
    await send('refused', { write: 'AuditedLost', compensation: { write: 'AuditedLost', sends } });
    await playUntil(
      {
        timer: 'scheduled',
        commits: 'committed',
        recovers: 'committed',
        parked: 'committed',
        compensated: 'compensated',
        'compensated-small': 'compensated',
        refused: 'dead',
      },
      BOTH_QUEUES,
    );
    await send('cancels', { timers: [{ cancel: 'timer' }] });
    await playUntil({ cancels: 'committed', timer: 'discarded' });
    // A ticket that finds no time goes back to its retry queue.
    await send('hurried', { failures: 1 });
    await playUntil({ hurried: 'waiting' });
    await until(() => cast.play(0, NO_TIME_FOR_A_HANDLER));
    await playUntil({ hurried: 'committed' }, { queues: [0] });
  }

  /** Leaves every kind of effect in some outbox, for somebody else to send. Resolves to the conversations. */
  async function strand(name) {
    const ids = ['sends', 'waits', 'dies'].map((what) => `${name}-${what}`);
    await send(ids[2], { reject: true, padding: LARGE });
    await playUntil({ [ids[2]]: 'dead' }, { ...BOTH_QUEUES, stranded: (queue) => queue === 'dead' });
    await send(ids[0], { sends, publications });
    await send(ids[1], { failures: 1 });
    await playUntil({ [ids[0]]: 'committed', [ids[1]]: 'waiting' }, { stranded: () => true });
    return ids;
  }

  async function kill(...ids) {
    for (const id of ids) await send(id, { reject: true, padding: id.endsWith('large') ? LARGE : undefined });
    await playUntil(Object.fromEntries(ids.map((id) => [id, 'dead'])), BOTH_QUEUES);
  }

  async function recoveryVerbs(verbs, name) {
    await kill(`${name}-large`);
    await send(`${name}-behind`, {}, `${name}-large`);
    await playUntil({ [`${name}-behind`]: 'parked' });
    await verbs.disableQueue();
    await verbs.show(`${name}-large`);
    await verbs.showConversation(`${name}-large`);
    await verbs.endConversation(`${name}-large`);
    await verbs.reopenConversation(`${name}-large`);
    await verbs.enableQueue();
    for (const handle of await strand(name)) await verbs.endConversation(handle);
  }

  async function queries(principal) {
    const verbs = cast[principal];
    expect(await listApplications(cast.taps[principal].config)).toContain('Audited');
    await verbs.mayCommand();
    await verbs.status();
    await verbs.list();
    await verbs.groups();
    await verbs.listConversations();
    await verbs.preview({ all: true });
    for await (const _ of verbs.watch({ since: 0 })) break;
    await verbs.list({ body: 'padding' });
    await verbs.show('edited-large');
    await verbs.showConversation('edited-large');
    for await (const _ of verbs.export({ ids: ['edited-large'] })) break;
  }

  async function operatorVerbs() {
    await kill('edited-large', 'replayed', 'moved', 'erased-large', 'resent', 'purged');
    await queries('inspector');
    await queries('operator');
    const exported = [];
    for await (const message of operator.export({ ids: ['resent', 'edited-large'] })) exported.push(message);
    await operator.edit('edited-large', { body: JSON.stringify({ padding: LARGE }) });
    const { taken } = await operator.replay('replayed');
    for (const verbs of [cast.inspector, operator]) {
      await verbs.outcomes(taken);
      await verbs.follow(taken, { signal: AbortSignal.timeout(1) });
    }
    await operator.command({ verb: 'enableQueue' });
    for (const verb of ['openCircuit', 'closeCircuit']) await operator.command({ verb, name: 'Reports' });
    await operator.move('moved', { to: 0 });
    await operator.discard('erased-large', { reason: 'Test', erase: true });
    await operator.send([...exported, { body: '{}', conversation: 'new' }]);
    await operator.purge({ reason: 'Test', erase: true });

    const entries = ['{}', LARGE, '[]'].map((body) => ({ payload: { body, attributes: {} } }));
    await backstage.queues.send({ url: old }, entries);
    expect(await operator.import({ fromQueue: 'AuditedOld', limit: 2 })).toMatchObject({ done: 2 });
  }

  /** The supervisor takes a release and a new message off a queue that stays off, and the player resumes them. */
  async function rescue() {
    await kill('head');
    await send('behind', {}, 'head');
    await playUntil({ behind: 'parked' });
    await observer.discard('head', { reason: 'Test' });
    await observer.disableQueue();
    await send('rescued', { padding: LARGE });
    await vi.waitFor(async () => {
      await cast.supervise(8 * DAY);
      expect(await statusOf('rescued')).toBe('paused');
    }, PATIENCE);

    await observer.enableQueue();
    await cast.supervise(0);
    await playUntil({ behind: 'committed', rescued: 'committed' }, BOTH_QUEUES);
  }

  async function supervisor() {
    await strand('supervisor');
    await cast.supervise();

    // Had the supervisor started them, the idle player would take some of what follows.
    expect(await backstage.mappings.list()).toMatchObject([{ state: 'off' }, { state: 'off' }]);

    // It sweeps stale copies from among those that must stay.
    await kill('swept', 'kept');
    await observer.endConversation('swept');
    // By then, what was discarded is forgotten too.
    await cast.supervise(deployment.settings.retentionMs + HOUR);

    // Last, since the idle player takes messages while the mappings are on.
    await observer.disableQueue();
    for (const id of deployment.mappings) await backstage.mappings.setEnabled(id, true);
    await until(async () => (await backstage.mappings.list()).every(({ state }) => state === 'on'));
    await cast.supervise();
  }

  for (const id of ['grouped-1', 'grouped-2', 'grouped-3']) await send(id, {}, 'grouped');
  await playUntil({ 'grouped-3': 'committed' }, { code: GROUPING });
  await playerAndExceptionClass();
  await recoveryVerbs(recovery, 'recovery');
  await recoveryVerbs(operator, 'operator');
  await operatorVerbs();
  await rescue();
  await supervisor();
}

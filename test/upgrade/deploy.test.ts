import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { createClient } from 'sqs-antidote/client';
import { createOperator } from 'sqs-antidote/operator';
import { expect, onTestFinished, test } from 'vitest';
import { applyEnv, deploy, emulatorEnv } from '../../infra/local/index.ts';
import { launchMiniStack } from '../../infra/local/ministack.ts';
import { findDeployment } from '../../shared/aws/discovery.ts';
import { sqsQueues } from '../../shared/aws/queues.ts';
import { needsRelease, RELEASE } from './release.ts';

needsRelease();

const STACK = 'test/upgrade/stack';

test('messages that the release left waiting, parked, dead and committed each finish once, in order', async () => {
  const { endpoint, stop } = await launchMiniStack(0, console.log);
  onTestFinished(stop);
  const env = emulatorEnv(endpoint);
  applyEnv(env);
  const { read } = await import('../../examples/documents.ts');
  const notesOf = async (account) => (await read('UpgradeLedger', { account }))?.notes;

  cpSync(STACK, join(RELEASE, STACK), { recursive: true });
  await deploy(env, { app: join(RELEASE, STACK, 'app.ts') });

  const released = {
    ...(await import(join(RELEASE, 'shared/client/index.ts'))),
    ...(await import(join(RELEASE, 'shared/operator/index.ts'))),
  };
  const messages = [
    { application: 'Plain', account: 'a', note: 'committed', status: 'committed' },
    { application: 'Plain', account: 'b', note: 'waiting', before: 'fail', status: 'waiting' },
    { application: 'Plain', account: 'c', note: 'dead', before: 'reject', status: 'dead' },
    { application: 'Plain', account: 'd', note: 'large', before: 'fail', status: 'waiting', padding: 'x'.repeat(5e5) },
    { application: 'Ordered', account: 'e', note: 'e1', status: 'committed' },
    { application: 'Ordered', account: 'e', note: 'e2', before: 'fail', status: 'waiting' },
    { application: 'Ordered', account: 'e', note: 'e3', status: 'parked' },
    { application: 'Ordered', account: 'e', note: 'e4', status: 'parked' },
    { application: 'Ordered', account: 'f', note: 'f1', before: 'reject', status: 'dead' },
    { application: 'Ordered', account: 'f', note: 'f2', status: 'parked' },
  ];
  const send = (sdk, { application, status: _, ...body }) =>
    sdk.createClient({ application }).send(JSON.stringify(body), {
      id: body.note,
      conversation: application === 'Ordered' ? body.account : undefined,
    });
  const statuses = (sdk) => {
    const operators = Object.fromEntries(
      ['Plain', 'Ordered'].map((application) => [application, sdk.createOperator({ application })]),
    );
    const statusOf = ({ application, note }) => operators[application].show(note).then(({ status }) => status, String);
    return () => Promise.all(messages.map(statusOf));
  };
  for (const message of messages) await send(released, message);
  await expect.poll(statuses(released)).toEqual(messages.map(({ status }) => status));

  await deploy(env, { app: join(STACK, 'app.ts') });

  const current = { createClient, createOperator };
  const later = [
    { application: 'Ordered', account: 'e', note: 'e5' },
    { application: 'Ordered', account: 'f', note: 'f3' },
  ];
  // All but the dead are sent again, as by a producer that was unsure.
  for (const message of [...messages.filter(({ status }) => status !== 'dead'), ...later]) await send(current, message);
  await createOperator({ application: 'Plain' }).replay({ ids: ['dead'] });
  await createOperator({ application: 'Ordered' }).replay({ ids: ['f1'] });

  messages.push(...later);
  await expect.poll(statuses(current)).toEqual(messages.map(() => 'committed'));
  for (const application of ['Plain', 'Ordered']) {
    const { queues } = await findDeployment(application);
    const depth = () => sqsQueues().depth({ url: queues.input });
    await expect.poll(depth).toMatchObject({ visible: 0, inFlight: 0 });
    expect((await createOperator({ application }).list()).entries).toEqual([]);
  }
  expect(await Promise.all([...'abcdef'].map(notesOf))).toEqual([
    ['committed'],
    ['waiting'],
    ['dead'],
    ['large 500000'],
    ['e1', 'e2', 'e3', 'e4', 'e5'],
    ['f1', 'f2', 'f3'],
  ]);

  // With nothing unfinished, the deploy can be rolled back. Only the release's player rejects the last message.
  await deploy(env, { app: join(RELEASE, STACK, 'app.ts') });
  await send(released, { application: 'Ordered', account: 'e', note: 'e6' });
  await send(released, { application: 'Ordered', account: 'e', note: 'e7', before: 'reject' });
  const operator = released.createOperator({ application: 'Ordered' });
  await expect.poll(() => operator.show('e7')).toMatchObject({ status: 'dead' });
  expect(await notesOf('e')).toEqual(['e1', 'e2', 'e3', 'e4', 'e5', 'e6']);
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GetQueueAttributesCommand, GetQueueUrlCommand, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { createOperator } from 'sqs-antidote/operator';
import { expect, onTestFinished, test } from 'vitest';
import { builtCommand } from '../support/command.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const command = builtCommand();
// For waiting, which would cost a process each time through the command.
const desk = createOperator({ application: 'Desk' });
const sqs = new SQSClient({ useQueueUrlAsEndpoint: false });

async function ok(args, options?) {
  const { exitCode, stdout, stderr } = await command(args, options);
  expect(exitCode, `${stdout}${stderr}`).toBe(0);
  return stdout;
}
const json = async (args, options?) => JSON.parse(await ok(`${args} --json`, options));
const lines = (...messages) => ({ input: messages.map((message) => JSON.stringify(message)).join('\n') });
const urlOf = async (QueueName) => (await sqs.send(new GetQueueUrlCommand({ QueueName }))).QueueUrl;
const stateOf = (handle) => desk.showConversation(handle).then(({ state }) => state);
const listed = (status) => desk.list({ status }).then(({ entries }) => entries.length);

async function depthOf(name) {
  const { Attributes } = await sqs.send(
    new GetQueueAttributesCommand({ QueueUrl: await urlOf(name), AttributeNames: ['All'] }),
  );
  return Number(Attributes.ApproximateNumberOfMessages) + Number(Attributes.ApproximateNumberOfMessagesNotVisible);
}

test('an incident: messages die, are grouped, inspected, edited and replayed, and commit once', async () => {
  const gateway = '/desk/gateway';
  const setGateway = (Value) =>
    new SSMClient().send(new PutParameterCommand({ Name: gateway, Value, Type: 'String', Overwrite: true }));
  await setGateway('down');
  const outage = [101, 202, 303].map((cents) => ({
    id: `late-${cents}`,
    conversation: `c${cents}`,
    body: { cents, gateway },
  }));
  const watcher = command('watch Desk --since 1h --json');
  onTestFinished(() => void watcher.kill('SIGKILL'));
  let watched = '';
  watcher.stdout.on('data', (data) => {
    watched += data;
  });
  // Spaced as LocalStack's mappings would write it anew.
  const body = '{"cents": "12\\u001b[2J"}';
  const typo = { id: 'typo', conversation: 'ann', body, attributes: { tenant: 'acme' } };
  await ok('send Desk', lines(...outage, typo, { id: 'next', conversation: 'ann', body: { cents: 5 } }));
  await expect.poll(async () => [await listed('dead'), await listed('parked')]).toEqual([4, 1]);
  await expect.poll(() => watched).toMatch(/"type":"died".*"id":"late-202"/);
  watcher.kill('SIGINT');
  expect((await watcher).exitCode).toBe(0);

  const [status, { groups }, shown] = await Promise.all([
    command('status Desk --check'),
    json('list Desk --group'),
    ok('show Desk typo'),
  ]);
  expect(status.exitCode).toBe(7);
  expect(status.stdout).toMatch(/Desk_DeadQueue +4\n.*4 held, with 1 parked/s);
  expect(groups).toMatchObject([{ count: 3, error: 'Error: Order <n> timed out after <n> ms' }, { count: 1 }]);
  expect(shown).toMatch(/attempt 1 failed on Desk: TypeError: Not an amount.*tenant \(String\): acme.*Body \(JSON/s);
  expect(shown).not.toContain('\u001b');

  const editor = join(temporaryFolder(), 'editor.cjs');
  writeFileSync(editor, `require('fs').writeFileSync(process.argv[2], '{"cents":12}\\r\\n')`);
  await ok('edit Desk typo --replay --by night-shift', { env: { VISUAL: '', EDITOR: `node ${editor}` } });
  await expect.poll(() => stateOf('ann')).toEqual([12, 5]);
  expect(await desk.show('typo')).toMatchObject({
    body: '{"cents":12}',
    original: { body },
    history: expect.arrayContaining([expect.objectContaining({ type: 'edited', by: 'night-shift' })]),
  });

  expect(await command('move Desk --all --to 3')).toMatchObject({
    exitCode: 4,
    stderr: expect.stringMatching(/^Desk_3 is not/),
  });
  const replay = `replay Desk --cause ${groups[0].key}`;
  const unasked = await command(replay);
  expect(unasked).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/replay 3 messages.*--yes/s) });
  expect(await listed('dead')).toBe(3);
  await setGateway('up');
  const reports = await Promise.all([json(`${replay} --yes`), json(`${replay} --yes`)]);
  expect(reports[0].done + reports[1].done).toBe(3);
  await expect
    .poll(() => Promise.all(outage.map(({ conversation }) => stateOf(conversation))))
    .toEqual([[101], [202], [303]]);
  await expect.poll(() => depthOf('Desk_DeadQueue')).toBe(0);
  expect(await command('replay Desk late-101')).toMatchObject({ exitCode: 4, stderr: 'It is already committed.' });
});

test('an old dead-letter queue is imported, exported, purged, corrected and sent again', async () => {
  const QueueUrl = await urlOf('desk-old-dlq');
  const MessageAttributes = { trace: { DataType: 'Binary', BinaryValue: Uint8Array.of(0, 255) } };
  await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: '{"cents":"seven"}', MessageAttributes }));

  expect(await json('import Desk --from-queue desk-old-dlq --yes')).toMatchObject({ done: 1, failed: 0 });
  expect(await depthOf('desk-old-dlq')).toBe(0);
  await expect.poll(() => listed('dead')).toBe(1);
  const exported = await ok('export Desk --kind imported');
  const { id, attributes } = JSON.parse(exported);
  expect(attributes).toEqual({ trace: { dataType: 'Binary', binaryValue: 'AP8=' } });

  expect(await json('purge Desk --reason tidying --yes')).toMatchObject({ done: 1 });
  expect(await command('send Desk', { input: exported })).toMatchObject({
    exitCode: 4,
    stdout: expect.stringContaining('tidying'),
  });
  const again = await ok('export Desk --kind imported --status discarded');
  const corrected = { input: `\uFEFF${again.replace('\\"seven\\"', '7')}\r\n\r\n` };
  expect(await json('send Desk', corrected)).toMatchObject({ sent: 0, replayed: 1, edited: 1 });
  await expect.poll(async () => (await desk.show(id)).status).toBe('committed');
});

test('a held conversation is ended while the queue is off, and reopened', async () => {
  await desk.send([{ conversation: 'bob', body: '{}' }]);
  await expect.poll(async () => (await desk.listConversations()).entries).toMatchObject([{ handle: 'bob' }]);
  expect(await ok('conversation list Desk')).toContain('bob');

  await ok('queue disable Desk --reason looking');
  await ok('conversation end Desk bob --error 127 --description poison --yes');
  // Its exit code depends on the applications that other tests are making.
  const [all, shown] = await Promise.all([command('status --json'), ok('conversation show Desk bob')]);
  expect(JSON.parse(all.stdout).find(({ application }) => application === 'Desk')).toMatchObject({
    on: false,
    held: 0,
  });
  expect(shown).toContain('127: poison');
  await Promise.all([ok('conversation reopen Desk bob'), ok('queue enable Desk')]);
  expect([(await desk.showConversation('bob')).status, (await desk.status()).on]).toEqual(['open', true]);
});

// The console says what happened, also when AWS is slow or fails and when somebody else gets there first.
import { randomUUID } from 'node:crypto';
import { createClient } from 'sqs-antidote/client';
import { createOperator } from 'sqs-antidote/operator';
import { describe, expect, it, onTestFinished } from 'vitest';
import { awsAccount } from '../../cli/console/account.ts';
import { hasChromium } from '../support/chromium.ts';
import { openConsole, shows } from '../support/console-page.ts';
import { faultyProxy } from '../support/faulty-proxy.ts';

const WRITES = /TransactWriteItems|PutItem|UpdateItem/;
const [GOOD, BAD] = ['{"cents":1}', '{"note":"no amount"}'];

// These reach the emulator directly, as a colleague on another machine would.
const till = createOperator({ application: 'Till', by: 'day-shift' });
const clearing = createOperator({ application: 'Clearing', by: 'day-shift' });

async function open(route) {
  const aws = await faultyProxy();
  const tab = await openConsole(awsAccount({ endpoint: aws.endpoint }, 'night-shift'));
  await tab.visit(route);
  return { aws, ...tab, main: tab.page.getByRole('main'), commands: tab.region('Commands') };
}

const send = (conversation, bodies) =>
  createClient({ application: 'Till' }).sendAll(bodies.map((message) => ({ id: randomUUID(), conversation, message })));

/** A new conversation whose first message is dead, with so many healthy ones behind it. */
async function held(behind = 0) {
  const handle = `held-${randomUUID()}`;
  await send(handle, [BAD, ...Array(behind).fill(GOOD)]);
  await expect
    .poll(() => till.showConversation(handle, { limit: 0 }).catch(() => undefined))
    .toMatchObject({ length: behind + 1, waitsFor: 'message' });
  return { handle, id: (await till.showConversation(handle, { limit: 1 })).messages[0].id };
}

async function fillEnding({ press, dialog }) {
  await press('End conversation');
  await dialog.getByLabel('Error code').fill('127');
  await dialog.getByLabel('Description').fill('No amount');
}

/** No way out of a dialog works while its command waits for AWS. */
async function expectUncancellable({ aws, page, dialog, press }, button) {
  const delay = aws.hold(WRITES);
  await press(button, dialog);
  await delay.met;
  await shows(dialog, 'cannot be cancelled');
  expect(await dialog.getByRole('button', { name: 'Cancel' }).isDisabled()).toBe(true);
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press('Escape');
  expect(await dialog.getByRole('button', { name: 'Working…' }).isVisible()).toBe(true);
  delay.end();
  await dialog.waitFor({ state: 'detached' });
}

describe.skipIf(!hasChromium)('the console', () => {
  it('names the messages of a trial replay, and follows each to its outcome', async () => {
    const sentAfter = Date.now();
    const [mended, hopeless, untouched] = [await held(), await held(), await held()];
    await till.edit(mended.id, { body: GOOD });
    const { press, dialog, confirm, commands } = await open({ app: 'Till', view: 'messages', sentAfter });

    await press('Replay all dead');
    await dialog.getByLabel('At most').fill('2');
    await confirm('Replay 2 messages');

    await shows(commands, '1 died again · 1 committed');
    await shows(commands, `${mended.id} committed`);
    await shows(commands, `${hopeless.id} died again NonRetryableError: The amount is not a number`);
    expect(await commands.innerText()).not.toContain(untouched.id);
    expect(await commands.getByRole('article').getAttribute('class')).toContain('bad');
  });

  it('counts live what an ending will discard, and cannot be cancelled while it ends', async () => {
    const { handle } = await held(1);
    const tab = await open({ app: 'Till', handle });
    await fillEnding(tab);
    await shows(tab.dialog, '2 unfinished messages');
    await send(handle, Array(5).fill(GOOD));
    await shows(tab.dialog, '7 unfinished messages');

    await expectUncancellable(tab, 'End the conversation');

    await shows(tab.commands, `Done. Ended ${handle}`);
    expect((await till.list({ status: 'discarded', conversation: handle })).entries).toHaveLength(7);
  });

  it('says who ended a conversation first, and that the error code was not kept', async () => {
    const { handle } = await held();
    const tab = await open({ app: 'Till', handle });
    await fillEnding(tab);
    await till.endConversation(handle, { error: { code: 9, description: 'Fraud' } });

    await tab.press('End the conversation', tab.dialog);

    await shows(tab.dialog, /Already so.*day-shift ended it with error 9.*Fraud.*Your error was not kept/);
    await tab.confirm('Close');
  });

  it('says that a replay is stored and will finish, when AWS fails after storing it', async () => {
    const { id } = await held();
    const { aws, press, confirm, commands } = await open({ app: 'Till', message: id });
    aws.fail(/SendMessage/, 'AccessDenied');

    await press('Replay');
    await confirm('Replay 1 message');

    await shows(commands, /Stored, and still finishing: the replay of 1 message.*no need to repeat it/s);
    expect((await till.show(id)).history).toContainEqual(expect.objectContaining({ type: 'moved', by: 'night-shift' }));
  });

  it("says that a command was not done when AWS denies it, and keeps the SDK's words out of sight", async () => {
    const { id } = await held();
    const { aws, press, dialog, confirm, commands, visit, main } = await open({ app: 'Till', message: id });
    aws.fail(WRITES, 'AccessDeniedException');

    await press('Discard');
    await dialog.getByLabel('Reason').fill('A test');
    await confirm('Discard 1 message');

    await shows(commands, /Not done: the discard of 1 message.*AWS denied/s);
    expect((await till.show(id)).status).toBe('dead');

    aws.fail(/GetItem/, 'UnheardOfException');
    await visit({ app: 'Till', message: 'another' });
    await shows(main, 'A call failed for an unforeseen reason');
    expect(await main.innerText()).not.toContain('UnheardOf');
    await main.getByText('Technical detail').click();
    await shows(main, 'UnheardOfException');
  });

  it('reopens both sides of a conversation, and warns before it reopens only one', async () => {
    const handle = `two-sided-${randomUUID()}`;
    const statusIn = (side) => () =>
      side.showConversation(handle).then(
        ({ status }) => status,
        () => 'unknown',
      );
    await createClient({ application: 'Till' }).conversation(handle, { from: 'Clearing' }).send(GOOD);
    await expect.poll(statusIn(till)).toBe('open');
    await till.endConversation(handle);
    await expect.poll(statusIn(clearing)).toBe('ended');
    const { press, dialog, confirm, commands } = await open({ app: 'Till', handle });

    await press('Reopen');
    await dialog.getByLabel('Also reopen its other side, in Clearing').uncheck();
    await shows(dialog, 'Clearing discards whatever this side sends it');
    await dialog.getByRole('checkbox').check();
    await confirm('Reopen both sides');

    await shows(commands, 'It is open in Clearing too');
    expect([await statusIn(till)(), await statusIn(clearing)()]).toEqual(['open', 'open']);
  });

  it('withholds its verdict while credentials have expired, AWS hangs, or the console itself does', async () => {
    const { aws, page, region } = await open({ app: 'Clearing' });
    await page.setViewportSize({ width: 1100, height: 300 });
    const notice = page.getByRole('alert');
    async function expectNoVerdict(cause) {
      await shows(notice, cause);
      await shows(region('Status'), 'Its health is unknown');
      expect(await page.locator('body').innerText()).not.toMatch(/All is well|Nothing is failing/);
    }
    await shows(region('Status'), 'All is well');

    const expiry = aws.fail(/./, 'ExpiredTokenException');
    await expectNoVerdict(/out of date.*session has expired/);
    await region('Failures').getByRole('heading').scrollIntoViewIfNeeded();
    expect((await notice.boundingBox()).y).toBe(0);
    expiry.end();
    await shows(region('Status'), 'All is well');

    aws.hold(/./);
    await expectNoVerdict(/AWS is not answering|AWS could not be reached/);
    await page.route('**/api/*', () => {});
    await expectNoVerdict('The console is not answering');
  });

  it('cannot be cancelled while it turns the queue off, and asks again if the reason has changed', async () => {
    onTestFinished(() => clearing.enableQueue());
    const tab = await open({ app: 'Clearing' });
    const { page, dialog, press, confirm } = tab;
    await page.getByRole('switch', { checked: true }).click();
    await dialog.getByLabel('Reason').fill('A drill');
    await expectUncancellable(tab, 'Turn off');

    await page.getByRole('switch', { checked: false }).click();
    await shows(dialog, 'A drill');
    await clearing.enableQueue();
    await clearing.disableQueue({ reason: 'Double charges' });
    await press('Turn on', dialog);
    await shows(dialog, /Not done.*day-shift turned it off.*Double charges/);
    expect((await clearing.status()).on).toBe(false);
    await confirm('Turn on anyway');
    expect((await clearing.status()).on).toBe(true);

    await page.getByRole('switch', { checked: true }).click();
    await dialog.getByLabel('Reason').fill('Mine');
    await clearing.disableQueue({ reason: 'Theirs' });
    await press('Turn off', dialog);
    await shows(dialog, /Already so.*day-shift turned it off.*Theirs.*Your reason was not kept/);
  });

  it('says that the rest of a conversation waits for a queue that is off', async () => {
    // An ending discards up to 100 messages itself, and leaves the rest to the player.
    const [short, long] = await Promise.all([held(1), held(101)]);
    await till.disableQueue();
    onTestFinished(() => till.enableQueue());
    const tab = await open({ app: 'Till', handle: short.handle });
    const { page, main, dialog, press, confirm, commands, visit } = tab;

    await press('Discard');
    await dialog.getByLabel('Reason').fill('A test');
    await confirm('Discard 1 message');
    await shows(commands, 'The queue is off');
    await shows(main, 'The rest waits for the queue');
    expect(await main.getByRole('button', { name: 'Discard' }).count()).toBe(0);

    await visit({ app: 'Till', handle: long.handle });
    await fillEnding(tab);
    await press('End the conversation', dialog);
    await shows(dialog, /Stored, and still finishing.*once the queue is turned on/);
    await visit({ app: 'Till', view: 'conversations' });
    await shows(page.getByRole('row').filter({ hasText: long.handle }), /Ended by night-shift.*wait for the queue/);
  });
});

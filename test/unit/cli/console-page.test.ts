// The page in a browser, over an application in memory.
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { hasChromium } from '../../support/chromium.ts';
import { openConsole, shows } from '../../support/console-page.ts';
import { failing, ONE_ATTEMPT } from '../support.ts';

/** Every message dies, unless its body has "fine". `bodies` are by id. */
async function open(bodies, route, { send = {}, ...options } = {}) {
  const onMessage = failing(({ body }) => !body.includes('fine'));
  const app = testApplication({
    player: { onMessage },
    ...(!options.poisonMessages && { retry: ONE_ATTEMPT }),
    ...options,
  });
  for (const [id, body] of Object.entries(bodies)) {
    await app.send(body, { id, ...send });
    await app.advance(1);
  }
  await app.settle();
  const tab = await openConsole({ label: 'test', applications: async () => ['App'], operatorOf: () => app.operator });
  await tab.visit(route);
  return { app, ...tab, main: tab.page.getByRole('main') };
}

const MESSAGES = { app: 'App', view: 'messages' };
const numbered = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, id) => [`m-${id}`, JSON.stringify({ customer: { id } })]));

async function enter(field, text) {
  await field.fill(text);
  await field.press('Enter');
}

describe.skipIf(!hasChromium)('the page', () => {
  it('opens a circuit, shows what waits for it, and closes it', async () => {
    const { app, page, main, link, press, confirm } = await open({}, { app: 'App' });
    await press('Open a circuit');
    await page.getByLabel('Component').fill('onMessage');
    await page.getByLabel('Reason').fill('ledger upgrade');
    await confirm('Open the circuit');
    await shows(main, /The circuit of onMessage is open.*ledger upgrade/s);
    await app.send('fine', { id: 'waits' });
    await app.advance(2000);
    await link('1 paused message').click();
    await shows(main, /waits.*Paused/s);
    await press('Close the circuit');
    await confirm('Close the circuit');
    await shows(main, 'is resuming');
    await app.settle();
    expect(app.statusOf('waits')).toBe('committed');
  });

  it("lists a message's steps, forgets one, and says which a replay keeps", async () => {
    let charges = 0;
    async function onMessage(_, tx) {
      await tx.once('reserve', () => '<b>shelf</b>');
      await tx.once('charge', () => `ch_${++charges}`);
      throw new Error('No such address');
    }
    const route = { app: 'App', message: 'a' };
    const { app, page, region, press, confirm } = await open({ a: 'order' }, route, { player: { onMessage } });
    await shows(region('Steps'), /reserve Done.*<b>shelf<\/b>.*charge Done.*ch_1/s);
    await press('Edit');
    await page.getByLabel('Forget the step charge').check();
    await confirm('Save and replay');
    await app.settle();
    await shows(region('Steps'), 'ch_2');
    await press('Replay');
    await confirm('Replay 1 message');
    await shows(region('Commands'), 'Kept, and not run again: "reserve", "charge".');
  });

  it('counts scheduled messages as no failure, and sends them now', async () => {
    const { app, main, link, press, confirm } = await open({}, { app: 'App' });
    await app.send('fine', { id: 'later', delay: 7200 });
    await app.advance(2000);
    await shows(main, /All is well.*1 scheduled message/s);
    await link('1 scheduled message').click();
    await shows(main, /later.*Scheduled\s*in \d/s);
    await press('Send all now');
    await confirm('Send 1 message');
    await expect.poll(() => app.statusOf('later')).toBe('waiting');
    await app.advance(2000);
    expect(app.statusOf('later')).toBe('committed');
  });

  it('offers no command to somebody who may only inspect', async () => {
    const { app, page, main, visit } = await open({ dead: 'bad' }, {});
    app.operator.mayCommand = async () => false;
    await visit({ app: 'App' });
    await shows(main, /Inspect only.*1 dead message.*Error/s);
    expect(await page.getByRole('button', { name: /Replay|Discard|circuit/ }).count()).toBe(0);
    expect(await page.getByRole('switch').isDisabled()).toBe(true);
  });

  it('finds messages by a field or by text in the body, and acts on those alone', async () => {
    const wrapped = { Type: 'Notification', MessageId: 'n', TopicArn: 'arn:aws:sns:us-east-1:000000000000:orders' };
    const viaTopic = JSON.stringify({ ...wrapped, Message: '{"customer":{"id":4},"note":"Urgent"}' });
    const { app, page, main, link, region, press, confirm } = await open({ ...numbered(45), viaTopic }, MESSAGES);

    await enter(page.getByLabel('Where', { exact: true }), 'customer.id=4');
    await shows(main, /viaTopic.*m-4\s.*2 in all/s);
    await enter(page.getByLabel('Text in the body'), 'urgent');
    await shows(main, '1 in all');
    await link('viaTopic').click();
    await shows(region('Body'), /:orders.*"note": "Urgent"/s);

    await page.goBack();
    await link('Body has').click();
    await press('Replay all dead');
    await confirm('Replay 2 messages');
    await expect
      .poll(() => ['m-4', 'viaTopic', 'm-42'].map((id) => app.statusOf(id)))
      .toEqual(['waiting', 'waiting', 'dead']);
  });

  it('says how far a search of bodies has come', async () => {
    const { app, page, main } = await open(numbered(3), MESSAGES);
    const list = app.operator.list;
    let finish = () => {};
    onTestFinished(() => finish());
    app.operator.list = async (filter, options) => {
      const found = await list(filter, options);
      return filter.where ? new Promise((resolve) => (finish = () => resolve(found))) : found;
    };
    await enter(page.getByLabel('Where', { exact: true }), 'customer.id=1');
    await shows(main, '3 messages read, 1 found');
  });

  it('opens an exact id, though it has committed and other ids contain it', async () => {
    const { page, main } = await open({ 'order-1': 'fine', 'order-12': 'bad' }, MESSAGES);
    await page.getByRole('searchbox').fill('order-1');
    await shows(main, /order-1 Committed has exactly this id.*order-12/s);
    await page.keyboard.press('Enter');
    await page.waitForURL(/message=order-1$/);
  });

  it('lists who discarded or ended what, and why, and searches by the reason', async () => {
    const fifo = { fifo: true, send: { conversation: 'cart' } };
    const { app, page, main, visit } = await open({ a: 'bad', b: 'bad' }, MESSAGES, fifo);
    await app.operator.discard('b', { reason: 'Refunded by phone' });
    await app.operator.endConversation('cart', { error: { code: 127, description: 'Out of stock' } });

    await visit({ ...MESSAGES, status: 'discarded', search: 'phone' });
    await shows(main, /Reason: Refunded by phone.*test.*1 in all/s);
    await visit({ app: 'App', view: 'conversations', conversationStatus: 'ended', search: 'stock' });
    await shows(main, /cart\s+Out of stock\s+127\s+test/);
    await page.getByRole('searchbox').fill('fraud');
    await shows(main, 'No ended conversation matches');
  });

  it("names an application's top cause, and names it again in the chip", async () => {
    const { main, link } = await open(numbered(2), {});
    await shows(main, 'Top cause, 2 of 2: Error: boom');
    await link('Error: boom').click();
    await shows(link('Cause:'), 'Error: boom');
  });

  it('counts a list, pages both ways, and says when a page has emptied', async () => {
    const { app, main, link, region } = await open(numbered(101), MESSAGES);
    await shows(main, '1 to 50 of 101');
    await link('Next page').click();
    await shows(main, '51 to 100 of 101');
    await link('Next page').click();
    await shows(main, '101 to 101 of 101');
    await app.operator.discard('m-0', { reason: 'test' });
    await shows(region('Failures'), 'Nothing is left on this page');
    await link('Previous page').click();
    await shows(main, '51 to 100 of');
  });

  it('keeps a selection on Back, closes a dialog on Back, and lets no card cover the page', async () => {
    const { page, main, link, press, dialog, confirm, region } = await open(numbered(30), MESSAGES);
    await page.getByLabel('Select m-29').check();
    await link('m-28').click();
    await press('Discard');
    await dialog.waitFor();
    await page.goBack();
    await dialog.waitFor({ state: 'detached' });
    await shows(main, '1 selected');

    await press('Replay selected');
    await confirm('Replay 1 message');
    await shows(region('Commands'), 'm-29 not played yet');
    const [scroller, tray] = [await main.locator('..').boundingBox(), await region('Commands').boundingBox()];
    expect(scroller.y + scroller.height).toBeLessThanOrEqual(tray.y);
  });

  it("keeps an edit of a conversation's holder through Escape and a reload, and changes only what was typed", async () => {
    const fifo = { fifo: true, send: { conversation: 'cart' } };
    const body = '{"z":"bad","10":1.0,"2":2}';
    const { app, page, dialog, press, confirm } = await open({ a: body }, { app: 'App', handle: 'cart' }, fifo);
    await press('Edit');
    const editor = dialog.getByLabel('Body');
    await editor.fill((await editor.inputValue()).replace('bad', 'fine'));
    for (let presses = 0; presses < 3; presses++) await page.keyboard.press('Escape');
    expect(await editor.inputValue()).toContain('fine');

    await page.reload();
    await press('Continue it');
    await dialog.getByText('Attributes', { exact: true }).click();
    const attributes = dialog.getByLabel('As JSON');
    const before = await attributes.inputValue();
    await attributes.fill('{"key":{"dataType":"Binary","binaryValue":"not base64!"}}');
    await shows(dialog, 'The binaryValue of "key" is not base64');
    expect(await dialog.getByRole('button', { name: 'Save and replay' }).isDisabled()).toBe(true);
    await attributes.fill(before);
    await confirm('Save and replay');

    expect((await app.operator.show('a')).body.replace(/\s/g, '')).toBe(body.replace('bad', 'fine'));
    expect(await page.getByText('unsaved edit').count()).toBe(0);
  });

  it('lets a person keep off a queue that a poison message turned off', async () => {
    const { app, dialog, press, confirm } = await open(
      { a: 'bad' },
      { app: 'App' },
      { poisonMessages: 'disable-queue' },
    );
    await press('Keep it off');
    await dialog.getByLabel('Reason').fill('Until the audit');
    await confirm('Keep it off');
    expect(await app.operator.enableQueue({ ifOffFor: 'a' })).toBe(false);
    expect((await app.operator.status()).changed).toMatchObject({ reason: 'Until the audit' });
  });

  it('does not say that all is well while the state of a mapping is unknown', async () => {
    const { app, region } = await open({}, { app: 'App' });
    await shows(region('Status'), 'All is well');
    const status = await app.operator.status();
    app.operator.status = async () => ({ ...status, mappings: [{ id: 'input', state: 'unknown' }] });
    await shows(region('Status'), 'polling is unknown');
  });

  it("is not locked by an earlier launch's link", async () => {
    const { page, url, main } = await open(numbered(1), { app: 'App' });
    await shows(main, '1 dead message');
    const other = await page.context().newPage();
    await other.goto(url.replace(/token=.*/, 'token=expired'));
    await shows(other.getByRole('main'), '1 dead message');
    await page.reload();
    await shows(main, '1 dead message');
  });
});

import { createClient } from 'sqs-antidote/client';
import { createOperator } from 'sqs-antidote/operator';
import { expect, it } from 'vitest';
import { awsAccount } from '../../cli/console/account.ts';
import { hasChromium } from '../support/chromium.ts';
import { openConsole, shows } from '../support/console-page.ts';

const HOSTILE = '<script>window.owned=1</script><img src=x onerror=window.owned=1>';

it.skipIf(!hasChromium)('takes an operator through an incident', async () => {
  const operator = createOperator({ application: 'Incident' });
  const stateOf = async (handle) => (await operator.showConversation(handle)).state;
  const payment = (id, conversation, fields) => ({ id, conversation, message: JSON.stringify(fields) });
  await createClient({ application: 'Incident' }).sendAll([
    payment('first', 'mended', { cents: 1 }),
    payment('hostile', 'mended', { cents: 'ten', note: HOSTILE }),
    payment('behind', 'mended', { cents: 100 }),
    ...[1, 2, 3].map((cents) => payment(`flaky-${cents}`, `shop-${cents}`, { cents, flaky: true })),
    payment('junk', 'spam', { note: 'junk' }),
    payment('hopeless', 'lost', { note: 'hopeless' }),
    payment('abandoned', 'lost', { cents: 5 }),
  ]);

  const { page, url, dialog, link, region, confirm } = await openConsole(awsAccount({}, 'night-shift'));
  await expect.poll(() => operator.status()).toMatchObject({ dead: 6, parked: 2 });

  // Locked without the token, which then leaves the address.
  await page.goto(new URL('/', url).href);
  await shows(page.getByRole('alert'), 'This console is locked');
  await page.goto(url);
  await shows(page.getByRole('navigation', { name: 'Applications' }), 'Till');
  expect(page.url()).not.toContain('token');

  await link('Incident').click();
  await shows(region('Status'), '6 dead messages');
  await shows(link('Incident_0'), 'wait 1s');

  // A whole group, gradually.
  const gateway = page.getByRole('row').filter({ hasText: 'The gateway answered' });
  await shows(gateway, '3 dead');
  await gateway.getByRole('button', { name: 'Replay' }).click();
  await dialog.getByLabel('Start on').selectOption('Incident_0');
  await dialog.getByLabel('Per second').fill('5');
  await confirm('Replay 3 messages');
  await shows(region('Commands'), 'Replayed 3 messages');
  await expect.poll(() => stateOf('shop-3')).toEqual({ total: 3 });

  // A selection, by keyboard, from a search that survives a reload.
  await page.keyboard.press('2');
  await page.keyboard.press('/');
  await page.keyboard.type('junk');
  await page.waitForURL(/search=junk/);
  await page.reload();
  await link('junk').waitFor();
  await expect.poll(() => page.getByRole('checkbox').count()).toBe(2);
  await page.keyboard.press('j');
  await page.keyboard.press('x');
  await shows(region('Failures'), '1 selected');
  await page.keyboard.press('d');
  await shows(dialog, 'Discard 1 message');
  await page.keyboard.type('A test order');
  await page.keyboard.press('Enter');
  await expect
    .poll(async () => (await operator.show('junk')).history.at(-1))
    .toMatchObject({ type: 'discarded', by: 'night-shift', reason: 'A test order' });

  // The conversation that a hostile message holds.
  await link('Conversations').click();
  await link('mended').click();
  await shows(region('State'), '"total": 1');
  await shows(region('Parked behind it'), 'behind');
  await region('Held by').getByRole('link', { name: 'hostile' }).click();
  await shows(region('Body'), HOSTILE);
  await shows(region('Last error'), HOSTILE);
  await shows(region('Last error'), 'at ');
  expect(await page.locator('main script, main img').count()).toBe(0);

  await page.getByRole('button', { name: 'Edit' }).click();
  const body = dialog.getByLabel('Body');
  await body.fill((await body.inputValue()).replace('"ten"', '10'));
  await shows(dialog.getByRole('deletion'), '"cents": "ten"');
  await shows(dialog.getByRole('insertion'), '"cents": 10');
  await confirm('Save and replay');
  await shows(region('Timeline'), 'Committed');
  expect(await region('Timeline').innerText()).toMatch(/Attempt 1 failed.*Died.*Edited by night-shift.*Replayed/s);
  await expect.poll(() => stateOf('mended')).toEqual({ total: 111 });

  // One that cannot be mended.
  await link('Incident').click();
  await link('Conversations').click();
  await link('lost').click();
  await page.getByRole('button', { name: 'End conversation' }).click();
  await dialog.getByLabel('Error code').fill('127');
  await dialog.getByLabel('Description').fill('No amount');
  await confirm('End the conversation');
  await shows(page.getByRole('main'), 'with error 127: No amount');
  await expect.poll(async () => (await operator.show('abandoned')).status).toBe('discarded');
  await page.getByRole('button', { name: 'Reopen' }).click();
  await confirm('Reopen');
  await page.getByRole('button', { name: 'End conversation' }).waitFor();

  await link('Incident').click();
  await shows(region('Status'), 'All is well');
  await page.getByRole('switch').click();
  await dialog.getByLabel('Reason').fill('A drill');
  await confirm('Turn off');
  await shows(region('Status'), 'A drill');
  await page.getByRole('switch', { checked: false }).click();
  await confirm('Turn on');
  expect(await operator.status()).toMatchObject({ on: true, dead: 0, held: 0 });

  expect(await page.evaluate('window.owned')).toBeUndefined();
});

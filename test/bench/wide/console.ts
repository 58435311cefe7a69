import { setTimeout } from 'node:timers/promises';
import { bundlePage } from '../../../cli/console/bundle.ts';
import { startConsole } from '../../../cli/console/server.ts';
import { NO_COUNTS } from '../../../shared/core/model/items.ts';
import { sortKeyAt } from '../../../shared/core/table/status-index.ts';
import { operatorOver } from '../../../shared/operator/operator.ts';
import { testApplication } from '../../../shared/testing/index.ts';
import { launchChromium } from '../../support/chromium.ts';
import { times } from '../events.ts';
import { figure, table } from '../tables.ts';

const CALL_MS = 10;
const SERVICES = ['gateway', 'ledger', 'bank', 'mailer', 'vault', 'broker', 'printer', 'carrier'];

/** The emulator and the test kit both sort a whole index for each query, so this one is sorted once. */
function operatorWithDead(dead: number) {
  const { ports } = testApplication({ player: { onMessage() {} } });
  const { indexShards } = ports.settings;
  const entries = times(dead, (index) => {
    const [id, sentAt] = [`order-${index}-x`, ports.clock.now() - dead + index];
    const error = { name: 'Error', message: `The ${SERVICES[index % 8]} answered ${500 + (index % 4)} for ${id}` };
    const summary = { id, status: 'dead', rung: 4, attempts: 18, sentAt, lastAt: sentAt, kind: 'exhausted', error };
    return { sortKey: `${sortKeyAt(sentAt)} ${id}`, summary };
  });
  const shards = times(indexShards, (shard) => entries.filter((_, index) => index % indexShards === shard));

  ports.store.counts = () => setTimeout(CALL_MS, { ...NO_COUNTS, dead });
  ports.store.byStatus = (status, shard, { newestFirst, limit, cursor = 0 }) => {
    const all = status !== 'dead' ? [] : newestFirst ? shards[shard].toReversed() : shards[shard];
    const end = Number(cursor) + limit;
    return setTimeout(CALL_MS, { entries: all.slice(cursor, end), cursor: end < all.length ? String(end) : undefined });
  };
  const clock = { now: () => ports.clock.now(), after: (_, callback) => setImmediate(callback) };
  return operatorOver(async () => ({ ...ports, clock }), 'bench');
}

/** The milliseconds from each action until Chromium shows its result. */
export async function measureConsole(dead: number) {
  const operator = operatorWithDead(dead);
  const account = { label: 'bench', applications: async () => ['App'], operatorOf: () => operator };
  const server = await startConsole({ account, page: await bundlePage(), application: 'App' });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    const until = async (text: string, action: () => Promise<unknown>) => {
      const start = performance.now();
      await action();
      // Playwright's own waits look only a few times a second.
      await page.waitForFunction((wanted) => document.body.textContent.includes(wanted), text);
      return performance.now() - start;
    };
    const click = (role, name) => () => page.getByRole(role, { name, exact: true }).dispatchEvent('click');
    const causesMs = await until('with 8 causes', () => page.goto(server.url));
    const messagesMs = await until(`order-${dead - 1}-x`, click('link', 'Messages'));
    const confirmationMs = await until(`Replay ${figure(dead)} messages`, click('button', 'Replay all dead'));
    await page.keyboard.press('Escape');
    const searchMs = await until('for order-7-x', () => page.getByRole('searchbox').fill('order-7-x'));
    return { dead, causesMs, messagesMs, confirmationMs, searchMs };
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}

export const consoleTable = (results) =>
  table(
    ['Dead messages', 'Opening, with the causes', 'A page of messages', 'Confirming all', 'Finding one'],
    results.map((result) => Object.values(result).map(figure)),
  );

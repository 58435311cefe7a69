import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { testApplication } from 'sqs-antidote/testing';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { extractSnippets } from '../../docs/snippets.ts';

const ROOT = resolve(import.meta.dirname, '../../..');
const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

// Inside the checkout, so that the snippets find its packages.
mkdirSync(join(ROOT, '.local'), { recursive: true });
const folder = mkdtempSync(join(ROOT, '.local', 'docs-'));
afterAll(() => rmSync(folder, { recursive: true }));

const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');

const extract = (page) => extractSnippets(join(ROOT, page), join(folder, page));

test('every TypeScript snippet compiles, and the public types refuse what they should', {
  timeout: 180_000,
}, async () => {
  const files = [...PAGES.flatMap(extract), join(ROOT, 'test/docs/given.d.ts'), join(ROOT, 'test/docs/types.ts')];
  writeFileSync(
    join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: join(ROOT, 'tsconfig.json'), files, include: [] }),
  );
  const { stdout, exitCode } = await execa('tsc', ['--project', folder], { preferLocal: true, reject: false });
  expect(files.length).toBeGreaterThan(10);
  expect([stdout, exitCode]).toEqual(['', 0]);
});

test("the testing page's example passes", async () => {
  const [example] = extract('docs/testing.md');
  const { stdout } = await execa('node', ['--import', 'tsx', '--test-reporter=tap', example], { cwd: ROOT });
  expect(stdout).toContain('# pass 1');
});

test("the README's player charges once for a payment that is sent twice", async () => {
  const charge = vi.fn(async () => ({ id: 'charge-1' }));
  vi.stubGlobal('payments', { charge });
  vi.stubEnv('ORDERS_TABLE', 'Orders');
  onTestFinished(() => void vi.unstubAllGlobals().unstubAllEnvs());
  const { handler } = await import(extract('README.md')[0]);

  const app = testApplication({ player: handler, tables: { Orders: { partitionKey: 'id' } } });
  await app.table('Orders').put({ id: '17', status: 'open' });
  const payment = JSON.stringify({ id: '17', card: '4242' });
  await app.client.sendAll([payment, payment]);
  await app.settle();

  expect(charge).toHaveBeenCalledOnce();
  expect(await app.table('Orders').get({ id: '17' })).toMatchObject({ status: 'paid', chargeId: 'charge-1' });
  expect(app.published).toMatchObject([{ DetailType: 'Order Paid' }]);
  expect(app.deadQueue).toEqual([]);
});

test.each(PAGES)('every link in %s leads somewhere', (page) => {
  const anchorsIn = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const file = path ? join(ROOT, dirname(page), path) : join(ROOT, page);
    return !existsSync(file) || (anchor && !anchorsIn(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

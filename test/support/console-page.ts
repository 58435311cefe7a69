import type { Browser } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { bundlePage } from '../../cli/console/bundle.ts';
import type { PageFiles } from '../../cli/console/page-files.ts';
import { startConsole } from '../../cli/console/server.ts';
import { hasChromium, launchChromium } from './chromium.ts';

const NO_BROWSER = "Skipped the console's browser tests: put chromium on PATH, or set CHROMIUM_PATH.";
// The default reporter shows neither a skip's reason nor the console of a test that does not fail.
if (!hasChromium) process.stderr.write(`\n${NO_BROWSER}\n`);

const PATIENCE_MS = 45_000;

// The tests of one file share a browser and a bundle, which take seconds to make.
let shared: Promise<[Browser, PageFiles]> | undefined;
afterAll(async () => (await shared)?.[0].close());

/** A console and a browser tab for the length of one test. The test fails if the page throws or breaks its policy. */
export async function openConsole(account) {
  shared ??= Promise.all([launchChromium(), bundlePage()]);
  const [browser, files] = await shared;
  const server = await startConsole({ account, page: files });
  onTestFinished(() => server.close());
  const context = await browser.newContext();
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const { origin, hash } = new URL(server.url);

  const troubles = [];
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && troubles.push(line.text()));
  page.on('request', (request) => request.url().startsWith(`${origin}/`) || troubles.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(troubles).toEqual([]);
  });

  const dialog = page.getByRole('dialog');
  const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
  return {
    page,
    url: server.url,
    dialog,
    press,
    visit: (route) => page.goto(`${origin}/?${new URLSearchParams(route)}${hash}`),
    link: (name) => page.getByRole('link', { name }).first(),
    region: (name) => page.getByRole('region', { name, exact: true }),
    async confirm(name) {
      await press(name, dialog);
      await dialog.waitFor({ state: 'detached' });
    },
  };
}

export const shows = (where, text) =>
  expect.poll(() => where.innerText(), { timeout: PATIENCE_MS, interval: 50 }).toMatch(text);

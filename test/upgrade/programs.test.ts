import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, STATE } from '../../infra/local/paths.ts';
import { extractSnippets } from '../docs/snippets.ts';
import { needsRelease, RELEASE } from './release.ts';

needsRelease();

/** Outside the release's own folder, `sqs-antidote` is this version. */
function projectFolder() {
  const folder = mkdtempSync(join(STATE, 'programs-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("the snippets in the release's docs compile against this version", async () => {
  const folder = projectFolder();
  const pages = readdirSync(join(RELEASE, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
  const snippets = ['README.md', ...pages].flatMap((page) => extractSnippets(join(RELEASE, page), join(folder, page)));
  cpSync(join(RELEASE, 'test/docs'), folder, { recursive: true });
  const files = [...snippets, 'given.d.ts', 'types.ts'];
  writeFileSync(
    join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: join(ROOT, 'tsconfig.json'), files, include: [] }),
  );

  const { stdout, exitCode } = await execa('tsc', ['--project', folder], { preferLocal: true, reject: false });
  expect(snippets.length).toBeGreaterThan(10);
  expect([stdout, exitCode]).toEqual(['', 0]);
});

test("the example on the release's testing page passes with this version", async () => {
  const [example] = extractSnippets(join(RELEASE, 'docs/testing.md'), projectFolder());
  const { stdout } = await execa('node', ['--import', 'tsx', '--test-reporter=tap', example], { cwd: ROOT });
  expect(stdout).toContain('# pass 1');
});

import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { beforeEach } from 'vitest';
import { ROOT, STATE } from '../../infra/local/paths.ts';

/** Release 0.1.0. */
const COMMIT = '02b4cb8d838c0d3eb0a08edb4fd1ae47916f1e1f';

/** Inside the checkout, so that the release's code finds its packages. `p-retry` is installed only for that. */
export const RELEASE = join(STATE, `release-${COMMIT.slice(0, 7)}`);

/** Has each test of the calling file find the release's source in `RELEASE`, or skips it. */
export function needsRelease(): void {
  const { failed } = execaSync('git', ['cat-file', '-e', COMMIT], { cwd: ROOT, reject: false });
  beforeEach(async ({ skip }) => {
    if (failed) {
      const why = `The git history lacks release 0.1.0 (${COMMIT.slice(0, 7)}). Run: git fetch --unshallow`;
      console.warn(`Skipped. ${why}`);
      skip(why);
    }
    if (!existsSync(RELEASE)) await extract();
  });
}

/** Test files race for the folder, so it appears whole or not at all. */
async function extract(): Promise<void> {
  mkdirSync(STATE, { recursive: true });
  const draft = mkdtempSync(join(STATE, 'draft-'));
  try {
    await execa('git', ['archive', COMMIT], { cwd: ROOT, buffer: false }).pipe('tar', ['-x', '-C', draft]);
    renameSync(draft, RELEASE);
  } catch (error) {
    if (!existsSync(RELEASE)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

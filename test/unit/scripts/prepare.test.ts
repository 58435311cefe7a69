import { existsSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { ROOT } from '../../../infra/local/paths.ts';
import { commitAll } from '../../package/projects.ts';
import { run } from '../../package/run.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

/** Our `prepare` script in a package that needs no registry. Starting its build only leaves a file. */
const FILES = {
  'checkout/package.json': JSON.stringify({
    name: 'ours',
    version: '1.0.0',
    scripts: { prepare: 'node prepare.mjs' },
    devDependencies: { tsx: 'file:tsx' },
  }),
  'checkout/tsx/package.json': JSON.stringify({ name: 'tsx', exports: { './esm/api': './api.cjs' } }),
  'checkout/tsx/api.cjs': "require('fs').writeFileSync('built', ''); process.exit();",
  'user/package.json': '{}',
};

test("`npm ci` builds in a user's project that has the package from git, but not in the checkout", async () => {
  const home = temporaryFolder();
  const [checkout, user] = [join(home, 'checkout'), join(home, 'user')];
  for (const [file, text] of Object.entries(FILES)) {
    await mkdir(dirname(join(home, file)), { recursive: true });
    await writeFile(join(home, file), text);
  }
  await cp(join(ROOT, 'scripts/prepare.mjs'), join(checkout, 'prepare.mjs'));
  await run(checkout, 'npm', 'install', '--package-lock-only', '--ignore-scripts');
  await commitAll(checkout);

  await run(checkout, 'npm', 'ci');
  expect(existsSync(join(checkout, 'built'))).toBe(false);

  // With a cache of its own each time, so that the second cannot reuse what the first built.
  await run(user, 'npm', 'install', `git+${pathToFileURL(checkout)}`, `--cache=${join(home, 'first')}`);
  await run(user, 'npm', 'ci', `--cache=${join(home, 'second')}`);
  expect(existsSync(join(user, 'node_modules/ours/built'))).toBe(true);
});

import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { NodejsFunctionProps } from 'aws-cdk-lib/aws-lambda-nodejs';
import { PACKAGE_CODE, RUNS_FROM_SOURCE } from './package-code.ts';

const HANDLER = 'functions/supervisor/handler';

/** The one place that knows where the supervisor's code lies. Once built it is always the ES module, which bundles smaller. */
export const SUPERVISOR_ENTRY = join(PACKAGE_CODE, HANDLER + (RUNS_FROM_SOURCE ? '.ts' : '.js'));

const LOCK_FILES = ['package-lock.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'];

type Project = Pick<NodejsFunctionProps, 'depsLockFilePath' | 'projectRoot'>;

/**
 * Bundles the supervisor in the player's project. The CDK refuses an entry outside the project's root, which is
 * where this package really is when it is linked, or hoisted above the lock file.
 */
export function supervisorSource({ depsLockFilePath, projectRoot }: Project): Project & { entry: string } {
  const given = projectRoot ?? (depsLockFilePath && dirname(depsLockFilePath));
  const root = given ? resolve(given) : upwardsFrom(process.cwd()).find(hasLockFile);
  const plain = { entry: SUPERVISOR_ENTRY, depsLockFilePath, projectRoot };
  if (!root || contains(root, SUPERVISOR_ENTRY)) return plain;

  for (const folder of [...upwardsFrom(process.cwd()), ...upwardsFrom(root)]) {
    const entry = join(folder, 'node_modules/sqs-antidote/dist', `${HANDLER}.js`);
    if (!existsSync(entry) || realpathSync(entry) !== realpathSync(SUPERVISOR_ENTRY)) continue;
    if (contains(root, folder)) return { ...plain, entry };
    if (contains(folder, root)) return { ...plain, entry, projectRoot: folder };
  }
  return plain;
}

const upwardsFrom = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...upwardsFrom(dirname(folder))];

const hasLockFile = (folder: string) => LOCK_FILES.some((name) => existsSync(join(folder, name)));

function contains(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return !isAbsolute(route) && route.split(sep)[0] !== '..';
}

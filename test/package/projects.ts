// A copy of the repository, and the two kinds of project that install the package from it.
import { existsSync } from 'node:fs';
import { cp, mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../../infra/local/paths.ts';
import { run } from './run.ts';

export const USER_CODE = join(ROOT, 'test/package/project');

export const tool = (name: string): string => join(ROOT, 'node_modules/.bin', name);

/** The work tree as a repository of its own, so that what is tested need not be committed yet. */
export async function snapshot(folder: string): Promise<string> {
  const files = (await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  const present = files.filter((file) => file && existsSync(join(ROOT, file)));
  await Promise.all(present.map((file) => cp(join(ROOT, file), join(folder, file))));
  await commitAll(folder);
  return folder;
}

export async function commitAll(folder: string): Promise<void> {
  await run(folder, 'git', 'init');
  await run(folder, 'git', 'add', '.');
  await run(folder, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Snapshot');
}

export async function pack(repository: string): Promise<string> {
  await symlink(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  const [name] = /\S+\.tgz$/.exec((await run(repository, 'npm', 'pack', '--loglevel=error')).trim()) ?? [''];
  return join(repository, name);
}

/** What `cdk init` makes, with all of its own packages, and ours from a tarball. */
export async function commonJsProject(folder: string, tarball: string): Promise<string> {
  await mkdir(folder, { recursive: true });
  await run(folder, tool('cdk'), 'init', 'app', '--language=typescript', '--generate-only', '--no-notices');
  await cp(USER_CODE, folder, { recursive: true });
  await run(folder, 'npm', 'install', tarball, '@aws-lambda-powertools/logger', '@middy/core@6', '@types/aws-lambda');
  return folder;
}

/** An ES module project with our package from git, and nothing else. */
export async function esmProject(folder: string, repository: string): Promise<string> {
  await cp(USER_CODE, folder, { recursive: true });
  await rm(join(folder, 'test'), { recursive: true });
  const compilerOptions = { module: 'NodeNext', strict: true, noEmit: true, skipLibCheck: true, types: ['node'] };
  const files = {
    'package.json': { type: 'module' },
    'tsconfig.json': { compilerOptions, include: ['bin', 'lib'] },
    'cdk.json': { app: 'node --import tsx bin/shop.ts' },
  };
  for (const [name, json] of Object.entries(files)) await writeFile(join(folder, name), JSON.stringify(json));
  await run(folder, 'npm', 'install', `git+${pathToFileURL(repository)}`);
  return folder;
}

/** Links the checkout's CDK and Powertools into a project, where unpacking them once more would take half a minute. */
export async function lendCdk(project: string): Promise<void> {
  const tools = ['esbuild', 'tsx', '@types/node', '.bin/cdk', '.bin/esbuild'];
  for (const name of ['aws-cdk-lib', 'constructs', '@aws-lambda-powertools/logger', ...tools]) {
    await link(join(ROOT, 'node_modules', name), join(project, 'node_modules', name));
  }
}

export async function link(target: string, path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  if (!existsSync(path)) await symlink(target, path);
}

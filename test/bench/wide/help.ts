import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundleCommand } from '../../../cli/build/bundle.ts';
import { STATE } from '../../../infra/local/paths.ts';
import { times } from '../events.ts';
import { median } from '../rounds.ts';
import { SMOKE } from '../smoke.ts';
import { figure, table } from '../tables.ts';

function wallMsOf(...args: string[]): number {
  const start = performance.now();
  execFileSync(process.execPath, args);
  return performance.now() - start;
}

/** The built command's `--help`, beside a Node that does nothing. */
export async function measureHelp() {
  // Inside the checkout, where its packages are.
  const folder = join(STATE, `bench-command-${process.pid}`);
  try {
    await bundleCommand(folder);
    const rounds = times(SMOKE ? 1 : 15, () => [wallMsOf(join(folder, 'main.js'), '--help'), wallMsOf('--eval', '0')]);
    return { helpMs: median(rounds.map(([help]) => help)), nodeMs: median(rounds.map(([, node]) => node)) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const helpTable = (results) =>
  table(
    ['`--help` ms', 'Node alone'],
    results.map(({ helpMs, nodeMs }) => [helpMs, nodeMs].map(figure)),
  );

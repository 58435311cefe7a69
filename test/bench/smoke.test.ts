import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ROOT } from '../../infra/local/paths.ts';
import { hasChromium } from '../support/chromium.ts';

// Each scenario checks its own work, and the benchmark exits non-zero if one fails.
test('every benchmark scenario runs at a tiny size', async () => {
  const { stdout } = await execa(process.execPath, ['infra/local/run.mjs', 'test/bench/main.ts', '--smoke'], {
    cwd: ROOT,
    // Without an endpoint, the benchmark starts an embedded emulator of its own.
    env: { AWS_ENDPOINT_URL: undefined },
  });

  expect(stdout.match(/(?<=^## ).*/gm)).toEqual([
    ...['Speed', 'Cold start', 'The bill', 'Failures', 'Memory', 'Other work', 'Features', 'Replay', 'Synth'],
    ...(hasChromium ? ['Console'] : []),
    ...['Command', 'Profile'],
  ]);
});

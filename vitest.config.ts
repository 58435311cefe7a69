import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

const fromRoot = (path: string) => fileURLToPath(new URL(path, import.meta.url));

// `sqs-antidote/*` resolves to the source, as it does for tsc, tsx and esbuild, so tests need no build.
const paths: Record<string, [string]> = JSON.parse(readFileSync(fromRoot('tsconfig.json'), 'utf8')).compilerOptions
  .paths;
const alias = Object.entries(paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fromRoot(file),
}));

/** These deploy three times and run the compiler, so they run only when the project is named, as in `.ci/run`. */
const upgrade: TestProjectInlineConfiguration = {
  extends: true,
  test: {
    name: 'upgrade',
    include: ['test/upgrade/{deploy,programs}.test.ts'],
    testTimeout: 600_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 150_000, interval: 500 } },
  },
};
const isUpgradeNamed = process.argv.some((argument) => /^(--project=)?upgrade$/.test(argument));

export default defineConfig({
  resolve: { alias },
  test: {
    setupFiles: ['test/support/environment.ts'],
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: [
            'test/{unit,infra,load,simulation,runtime}/**/*.test.ts',
            'test/local/*.test.ts',
            'test/upgrade/{resources,side-by-side}.test.ts',
          ],
          // A template test bundles Lambdas, which takes seconds on a busy machine.
          testTimeout: 60_000,
          hookTimeout: 60_000,
          // By default one core is kept for the runner, which has little to do.
          maxWorkers: '100%',
        },
      },
      {
        extends: true,
        test: {
          name: 'integration',
          include: ['test/integration/**/*.test.ts', 'test/local/embedded/*.test.ts'],
          globalSetup: ['test/support/deploy-stack.ts'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          // These tests mostly wait, so more of them run at once than there are cores. LocalStack needs far more
          // time for each call, and under four files at once its answers take longer than our timeouts.
          maxWorkers: process.env.AWS_ENDPOINT_URL ? 1 : 4,
          // After the unit tests, whose load would stretch the waits that these measure.
          sequence: { groupOrder: 1 },
          expect: { poll: { timeout: 150_000, interval: 100 } },
        },
      },
      {
        extends: true,
        test: {
          name: 'bench',
          include: ['test/bench/*.test.ts'],
          testTimeout: 300_000,
          // Last, so that its load does not disturb the integration tests.
          sequence: { groupOrder: 2 },
        },
      },
      ...(isUpgradeNamed ? [upgrade] : []),
    ],
  },
});

import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { App, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { createFunction } from '../../infra/functions.ts';
import { SUPERVISOR_ENTRY } from '../../infra/supervisor-entry.ts';
import { DEFAULT_PLAYER_TIMEOUT_MS } from '../../shared/core/model/settings.ts';

export type Handler = 'antidote' | 'powertools' | 'bare' | 'producer' | 'operator' | 'supervisor';

export const entryOf = (handler: Handler): string =>
  handler === 'supervisor' ? SUPERVISOR_ENTRY : fileURLToPath(new URL(`handlers/${handler}.ts`, import.meta.url));

const SETUP = {
  timeoutMs: DEFAULT_PLAYER_TIMEOUT_MS,
  logRetention: RetentionDays.ONE_DAY,
  removalPolicy: RemovalPolicy.DESTROY,
};

/** The other contenders get our esbuild options, in the one file that `NodejsFunction` makes. */
const ONE_FILE = { esbuildArgs: {} };

/** Bundles a handler on first use, with the construct's own code, as a deploy would do it. */
export function bundler(outdir: string): (handler: Handler) => string {
  const stack = new Stack(new App({ outdir }), 'Bench');
  return (handler) => {
    const bundling = handler === 'powertools' || handler === 'bare' ? ONE_FILE : undefined;
    const fn =
      stack.node.tryFindChild(handler) ?? createFunction(stack, handler, { entry: entryOf(handler), bundling }, SETUP);
    return join(outdir, (fn.node.findChild('Code') as Asset).assetPath, 'index.js');
  };
}

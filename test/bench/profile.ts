import { readFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { SourceMap } from 'node:module';
import { type Lab, withRig } from './rig.ts';
import type { Shape } from './shapes.ts';
import { SMOKE } from './smoke.ts';
import { startWarm } from './warm-up.ts';

const BATCHES = SMOKE ? 1 : 200;

export type Profile = Awaited<ReturnType<typeof measureProfile>>;

/** Where the warm player's main thread spends its time, as shares by our files and by others' packages. */
export function measureProfile(lab: Lab, shape: Shape) {
  return withRig(lab, { fifo: shape.groups !== undefined, groupCommit: shape.groupCommit }, async (rig) => {
    const lambda = await startWarm(rig, 'antidote', shape);
    const events = rig.batches(BATCHES, shape);
    return { shape: shape.name, shares: sharesIn(await lambda.profile(() => rig.play(lambda, events)), lambda.bundle) };
  });
}

function sharesIn({ nodes }: Profiler.Profile, bundle: string): { source: string; share: number }[] {
  const map = new SourceMap(JSON.parse(readFileSync(`${bundle}.map`, 'utf8')));
  const parents = new Map(nodes.flatMap((node) => (node.children ?? []).map((child) => [child, node] as const)));

  /** Native code counts towards its caller. */
  function sourceOf(node: Profiler.ProfileNode | undefined): string {
    if (!node) return '(program)';
    const { url, functionName, lineNumber, columnNumber } = node.callFrame;
    if (!url) return /^\((idle|garbage)/.test(functionName) ? functionName : sourceOf(parents.get(node.id));
    if (!url.endsWith(bundle)) return 'Node.js';
    const entry = map.findEntry(lineNumber, columnNumber);
    const source = 'originalSource' in entry ? entry.originalSource : '';
    return (
      /.*node_modules\/((?:@[^/]+\/)?[^/]+)|\/((?:shared|functions|test)\/.+)/.exec(source)?.findLast(Boolean) ??
      'esbuild'
    );
  }

  const hits = new Map<string, number>();
  for (const node of nodes) hits.set(sourceOf(node), (hits.get(sourceOf(node)) ?? 0) + (node.hitCount ?? 0));
  hits.delete('(idle)');
  const total = [...hits.values()].reduce((sum, count) => sum + count, 0);
  return Array.from(hits, ([source, count]) => ({ source, share: count / total })).sort((a, b) => b.share - a.share);
}

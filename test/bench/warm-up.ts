import type { Handler } from './bundles.ts';
import type { Lambda } from './lambda.ts';
import type { Rig } from './rig.ts';
import type { Shape } from './shapes.ts';
import { SMOKE } from './smoke.ts';

/**
 * V8 compiles code by how often it has run, and the compiler's threads count as CPU time. After an equal number of
 * batches, whoever makes fewer calls would still be paying for that.
 */
const ENOUGH = { calls: 6000, messages: 30_000 } as const;

export async function startWarm(rig: Rig, handler: Handler, shape: Shape): Promise<Lambda> {
  const { lambda } = await rig.start(handler);
  if (SMOKE) return lambda;
  for (let calls = 0, messages = 0; calls < ENOUGH.calls && messages < ENOUGH.messages;) {
    calls += (await rig.deliver(lambda, rig.batches(shape.batches, shape))).calls.length;
    messages += shape.batches * shape.size;
  }
  return lambda;
}

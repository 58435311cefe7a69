import { MINUTE } from '../../shared/core/model/settings.ts';
import type { BatchShape } from './events.ts';
import { NO_LATENCY } from './proxy.ts';
import { type Lab, withRig } from './rig.ts';
import { SMOKE } from './smoke.ts';

export const MEMORY_MB = 256;

/** Lambda's limit on an event, which the records' own fields count towards. */
const EVENT_BYTES = 6 * 1024 * 1024;

/** Garbage from one batch may still be there during the next. */
const BATCHES = 2;

/** The emulator is slow with thousands of writes, and a message that is given back for lack of time takes no memory. */
const TIMEOUT_MS = 15 * MINUTE;

export const MEMORY_CASES = [
  { bytes: 300, action: 'put' },
  { bytes: 300, action: 'fail' },
  { bytes: 30_000, action: 'fail' },
  { bytes: 1_000_000, action: 'put' },
  { bytes: 1_000_000, action: 'fail' },
] as const;

export type Memory = Awaited<ReturnType<typeof measureMemory>>;

/** The player's peak resident memory, with as many messages in each batch as an event can hold. */
export function measureMemory(lab: Lab, { bytes, action }: Omit<BatchShape, 'size'>) {
  return withRig(lab, {}, async (rig) => {
    const size = SMOKE
      ? 1
      : Math.floor(EVENT_BYTES / JSON.stringify(rig.batches(1, { size: 1, bytes, action })[0]?.Records).length);
    const { lambda } = await rig.start('antidote', MEMORY_MB);
    for (const event of rig.batches(BATCHES, { size, bytes, action }))
      await rig.play(lambda, [event], NO_LATENCY, TIMEOUT_MS);
    return { size, bytes, action, peakMegabytes: await lambda.peakMegabytes() };
  });
}

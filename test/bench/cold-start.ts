import { type Lab, withRig } from './rig.ts';
import { interleave, medians, pairedRatio } from './rounds.ts';
import { SMOKE } from './smoke.ts';

// A round is a single short sample, so it takes many to steady the median.
const ROUNDS = SMOKE ? 1 : 41;

export type ColdStart = Awaited<ReturnType<typeof measureColdStart>>;

/** The import and the first batch, in a new process each time. Node's own start is the same for all, and left out. */
export function measureColdStart(lab: Lab, size: number) {
  return withRig(lab, {}, async (rig) => {
    const rounds = await interleave(ROUNDS, async (contender) => {
      const { lambda, importMs } = await rig.start(contender);
      const { wallMs } = await rig.play(lambda, rig.batches(1, { size }));
      await lambda.stop();
      return { importMs, totalMs: importMs + wallMs };
    });
    return {
      size,
      ratio: pairedRatio(rounds, ({ totalMs }) => totalMs),
      importMs: medians(rounds, ({ importMs }) => importMs),
      totalMs: medians(rounds, ({ totalMs }) => totalMs),
    };
  });
}

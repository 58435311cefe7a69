import type { Lambda } from './lambda.ts';
import { type Latency, MODELLED, NO_LATENCY } from './proxy.ts';
import { type Lab, withRig } from './rig.ts';
import { type Contender, interleave, medians, pairedRatio } from './rounds.ts';
import type { Shape } from './shapes.ts';
import { SMOKE } from './smoke.ts';
import { startWarm } from './warm-up.ts';

const ROUNDS = SMOKE ? { plain: 1, modelled: 1 } : { plain: 25, modelled: 11 };

/** A modelled sample is mostly waiting, and varies little, so it can be shorter. */
const MODELLED_SHARE = 1 / 5;

export type Speed = Awaited<ReturnType<typeof measureSpeed>>;

export function measureSpeed(lab: Lab, shape: Shape) {
  return withRig(lab, { fifo: shape.groups !== undefined, groupCommit: shape.groupCommit }, async (rig) => {
    const lambdas: Partial<Record<Contender, Lambda>> = {};
    const take = (rounds: number, batches: number, latency: Latency) =>
      interleave(rounds, async (contender) => {
        lambdas[contender] ??= await startWarm(rig, contender, shape);
        const { cpuMs, wallMs, calls } = await rig.play(lambdas[contender], rig.batches(batches, shape), latency);
        return { cpuMs: cpuMs / batches, wallMs: wallMs / batches, calls: calls.length / (batches * shape.size) };
      });

    const plain = await take(ROUNDS.plain, SMOKE ? 1 : shape.batches, NO_LATENCY);
    const modelled = await take(ROUNDS.modelled, SMOKE ? 1 : Math.ceil(shape.batches * MODELLED_SHARE), MODELLED);
    const calls = medians(plain, ({ calls }) => calls);
    return {
      shape: shape.name,
      callsPerMessage: calls.antidote,
      cpuRatio: pairedRatio(plain, ({ cpuMs }) => cpuMs),
      wallRatio: pairedRatio(plain, ({ wallMs }) => wallMs),
      modelledWallRatio: pairedRatio(modelled, ({ wallMs }) => wallMs),
      calls,
      /** For one batch. */
      cpuMs: medians(plain, ({ cpuMs }) => cpuMs),
      wallMs: medians(plain, ({ wallMs }) => wallMs),
      modelledWallMs: medians(modelled, ({ wallMs }) => wallMs),
    };
  });
}

import { SECOND } from '../../shared/core/model/settings.ts';
import { allWritesIn } from '../../shared/testing/billing.ts';
import type { BatchShape } from './events.ts';
import type { Lambda } from './lambda.ts';
import { MODELLED } from './proxy.ts';
import { type Lab, type RigOptions, withRig } from './rig.ts';
import { type Contender, eachContender, interleave, medians } from './rounds.ts';
import { SMOKE } from './smoke.ts';
import { Meter } from './units.ts';

/** List prices in us-east-1, in dollars for a million: on-demand units, and seconds of x86 Lambda at 512 MB. */
const PRICES = { write: 0.625, read: 0.125, lambdaSecond: 16.6667 / 2 } as const;

const ROUNDS = SMOKE ? { warmUp: 0, measured: 1 } : { warmUp: 2, measured: 3 };

interface BillCase extends BatchShape, RigOptions {
  readonly name: string;
}

export const BILL_CASES: readonly BillCase[] = [
  { name: 'One put, batches of 1', size: 1 },
  { name: 'One put, batches of 10', size: 10 },
  { name: 'One put, batches of 100', size: 100 },
  { name: 'Stages nothing, batches of 10', size: 10, action: 'nothing' },
  { name: "FIFO, 10 groups, SQS's ids", size: 10, groups: 10, fifo: true },
  { name: "FIFO, 1 group, SQS's ids", size: 10, groups: 1, fifo: true },
  { name: 'FIFO, 10 groups, own ids', size: 10, groups: 10, fifo: true, ownIds: true },
  { name: "FIFO, 10 groups, SQS's ids, stages nothing", size: 10, groups: 10, fifo: true, action: 'nothing' },
  { name: 'groupCommit: FIFO, 1 group', size: 10, groups: 1, fifo: true, groupCommit: true },
  {
    name: 'groupCommit: FIFO, one item rewritten',
    size: 10,
    groups: 1,
    fifo: true,
    groupCommit: true,
    action: 'rewrite',
  },
  { name: 'groupCommit: one counter', size: 10, groupCommit: true, action: 'add' },
];

export type Bill = Awaited<ReturnType<typeof measureBill>>;

/** Units for one message, and dollars for a million. SQS and Lambda's requests cost every contender the same. */
export function measureBill(lab: Lab, billCase: BillCase) {
  return withRig(lab, billCase, async (rig) => {
    const { name, size } = billCase;
    const lambdas: Partial<Record<Contender, Lambda>> = {};
    const meter = new Meter();
    const taken = await interleave(ROUNDS.warmUp + ROUNDS.measured, async (contender) => {
      lambdas[contender] ??= (await rig.start(contender)).lambda;
      const { calls, wallMs } = await rig.play(lambdas[contender], rig.batches(1, billCase), MODELLED);
      return { ...meter.unitsOf(calls), wallMs };
    });
    const rounds = taken.slice(ROUNDS.warmUp);
    const writeUnits = medians(rounds, (units) => allWritesIn(units) / size);
    const readUnits = medians(rounds, ({ reads }) => reads / size);
    return {
      name,
      writeUnits,
      readUnits,
      dynamoDollars: eachContender((who) => writeUnits[who] * PRICES.write + readUnits[who] * PRICES.read),
      lambdaDollars: medians(rounds, ({ wallMs }) => (wallMs / SECOND / size) * PRICES.lambdaSecond),
    };
  });
}

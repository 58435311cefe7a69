import { strictEqual } from 'node:assert';
import type { Verb } from '../handlers/operator.ts';
import { MODELLED } from '../proxy.ts';
import type { Rig } from '../rig.ts';
import { sendOrders } from './client.ts';
import type { Scenario } from './scenario.ts';

const VERBS: readonly Verb[] = ['groups', 'export', 'replay', 'move', 'discard', 'purge', 'export and send', 'import'];

async function kill(rig: Rig, size: number): Promise<void> {
  const batchSize = Math.min(size, 100);
  await rig.play(
    (await rig.start('antidote')).lambda,
    rig.batches(size / batchSize, { size: batchSize, action: 'reject' }),
  );
}

export const OPERATOR_SCENARIOS: readonly Scenario[] = VERBS.map((verb) => ({
  name: `Operator: ${verb}`,
  usualSize: 1000,
  async run(rig, size) {
    const measure = async (queueUrl?: string) => {
      const { lambda } = await rig.start('operator');
      const { results, ...sample } = await rig.invoke<number>(lambda, [{ verb, queueUrl }], MODELLED);
      strictEqual(results[0], size, `${verb} did not deal with every message.`);
      return sample;
    };
    if (verb !== 'import') return kill(rig, size).then(() => measure());
    // Another application's input queue stands in for an ordinary dead-letter queue.
    return rig.withAnother(async (other) => {
      await sendOrders(other, size);
      return measure(other.resources.deployment.queues.input);
    });
  },
}));

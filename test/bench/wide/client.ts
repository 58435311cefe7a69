import { expectDepth } from '../depth.ts';
import { orderBody, times } from '../events.ts';
import { MODELLED } from '../proxy.ts';
import type { Rig } from '../rig.ts';
import type { Scenario } from './scenario.ts';

export async function sendOrders(rig: Rig, size: number, conversationOf?: (index: number) => string) {
  const { lambda } = await rig.start('producer');
  const messages = times(size, (index) => ({ message: orderBody('put'), conversation: conversationOf?.(index) }));
  const sample = await rig.invoke(lambda, [messages], MODELLED);
  await expectDepth(rig, 'input', size);
  return sample;
}

export const CLIENT_SCENARIOS: readonly Scenario[] = [
  { name: 'Client, standard queue', usualSize: 1000, run: sendOrders },
  {
    name: 'Client, 20 conversations, one after another',
    usualSize: 1000,
    fifo: true,
    run: (rig, size) => sendOrders(rig, size, (index) => `customer-${Math.floor((index * 20) / size)}`),
  },
  {
    name: 'Client, one conversation',
    usualSize: 100,
    fifo: true,
    run: (rig, size) => sendOrders(rig, size, () => 'one'),
  },
];

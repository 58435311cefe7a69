import { MINUTE } from '../core/model/settings.ts';
import { allFinished } from '../engine/all-finished.ts';
import { withRetries } from '../engine/retries.ts';
// biome-ignore lint/style/noRestrictedImports: a message must be taken in by the same rules, whoever receives it
import { storeBatch } from '../player/player.ts';
import type { Ports } from '../ports.ts';

const RECEIVERS = 16;

/** If the supervisor is killed, what it had received comes back this much later. */
const HIDE_MS = 2 * MINUTE;

/** Takes the input queue's messages into the table, where they wait for as long as it takes. SQS would delete them. */
export async function rescueInput(ports: Ports, stopAt: number, deadline: number): Promise<void> {
  const { queues, clock, monitor, settings } = ports;
  // The player's `commitReserveMs` can be longer than the supervisor's whole run, and no handler runs here.
  const withoutHandlers = { ...ports, settings: { ...settings, commitReserveMs: (deadline - stopAt) / 2 } };
  let taken = 0;

  async function receiveAndStore(): Promise<void> {
    while (clock.now() < stopAt) {
      const deliveries = await withRetries(ports, () => queues.receive('input', HIDE_MS));
      if (deliveries.length === 0) return;
      const left = await storeBatch(withoutHandlers, deliveries, { deadline });
      await queues.delete(
        'input',
        deliveries.filter((delivery) => !left.includes(delivery)),
      );
      taken += deliveries.length - left.length;
    }
  }

  const { visible } = await queues.depth('input');
  await allFinished(Array.from({ length: Math.min(Math.ceil(visible / 100), RECEIVERS) }, receiveAndStore));
  if (taken > 0)
    monitor.log('warn', 'Nothing is being played, so messages were moved from SQS to the table', { messages: taken });
}

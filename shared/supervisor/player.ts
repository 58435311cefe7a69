import { FRESH, type PlayerHealth } from '../core/items.ts';
import { keys } from '../core/layout.ts';
import { headline } from '../core/reason.ts';
import type { Engine } from '../engine/engine.ts';
import { View } from '../engine/view.ts';

/**
 * Finds out whether the player can start, since one that cannot has no way to say so. An idle application's player
 * is left alone, so that its start-up code does not keep a database awake.
 */
export async function checkPlayer(engine: Engine, retrying: Promise<boolean>): Promise<void> {
  const { player, queues, monitor } = engine.ports;
  const view = new View(engine);
  const stored = () => {
    const item = view.item(keys.player());
    return item?.type === 'player' ? item : undefined;
  };
  const [hasRetries, input] = await Promise.all([retrying, queues.depth('input'), view.load([keys.player()])]);
  const wasFailing = stored()?.startError !== undefined;
  if (!wasFailing && !hasRetries && input.visible + input.inFlight === 0) return;

  let result = await player.probe();
  // One failure may be a process that an earlier batch left about to die.
  if (result.status === 'failed' && !wasFailing) result = await player.probe();
  if (result.status === 'busy') {
    if (wasFailing) monitor.metrics({ PlayerCannotStart: 1 });
    return;
  }

  const reason = result.status === 'failed' ? result.reason : undefined;
  if (reason) monitor.log('error', 'The player cannot start', { error: reason });
  // CloudWatch bills a metric only for the hours in which it is sent.
  if (reason || wasFailing) monitor.metrics({ PlayerCannotStart: reason ? 1 : 0 });
  const startError = reason && headline(reason);
  await view.change({}, () => {
    if (stored()?.startError?.message === startError?.message) return undefined;
    const health: PlayerHealth = { ...(stored() ?? FRESH), type: 'player', startError };
    return { others: [health] };
  });
}

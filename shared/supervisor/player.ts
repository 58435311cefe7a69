import { save } from '../core/model/decision.ts';
import { FRESH } from '../core/model/items.ts';
import { headline } from '../core/model/reason.ts';
import { keys } from '../core/table/keys.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';

/**
 * Finds out whether the player can start, since one that cannot has no way to say so. An idle application's player
 * is left alone, so that its start-up code does not keep a database awake.
 */
export async function checkPlayer(engine: Engine, retrying: Promise<boolean>): Promise<void> {
  const { player, queues, monitor } = engine.ports;
  const unit = new UnitOfWork(engine);
  const [hasRetries, input] = await Promise.all([retrying, queues.depth('input'), unit.load([keys.player()])]);
  const wasFailing = unit.item(keys.player())?.startError !== undefined;
  if (!wasFailing && !hasRetries && input.visible + input.inFlight === 0) return;

  let result = await player.probe();
  // An earlier batch may have left that process about to crash, so a first failure is checked once more.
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
  await unit.update(keys.player(), (last) =>
    last?.startError?.message === startError?.message
      ? undefined
      : save({ ...(last ?? FRESH), type: 'player', startError }),
  );
}

import { save } from '../core/model/decision.ts';
import { FRESH, type PlayerHealth, type QueueSwitch } from '../core/model/items.ts';
import { headline } from '../core/model/reason.ts';
import { keys } from '../core/table/keys.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import type { Ports, ProbeResult } from '../ports.ts';
import { continueStall, NO_STALL } from './stall.ts';

/**
 * Records whether the player can start, since one that cannot has no way to say so, and since when nothing has been
 * played. An idle application's player is not invoked, so that its start-up code does not keep a database awake.
 */
export async function checkPlayer(
  engine: Engine,
  queueSwitch: QueueSwitch,
  retrying: Promise<boolean>,
): Promise<PlayerHealth | undefined> {
  const { queues, monitor } = engine.ports;
  const unit = new UnitOfWork(engine);
  const [hasRetries, input] = await Promise.all([retrying, queues.depth('input'), unit.load([keys.player()])]);
  const before = unit.item(keys.player());
  const wasFailing = before?.startError !== undefined;
  const isWaiting = input.visible + input.inFlight > 0;
  if (!wasFailing && before?.stalledSince === undefined && !hasRetries && !isWaiting) return before;

  const result = await probePlayer(engine.ports, wasFailing);
  const startError =
    result.status === 'failed' ? headline(result.reason) : result.status === 'busy' ? before?.startError : undefined;
  if (result.status === 'failed') monitor.log('error', 'The player cannot start', { error: result.reason });
  // CloudWatch bills a metric only for the hours in which it is sent.
  if (startError || wasFailing) monitor.metrics({ PlayerCannotStart: startError ? 1 : 0 });

  const isUntouched = input.visible > 0 && input.inFlight === 0;
  const isStalled = !queueSwitch.on || result.status !== 'started' || (isUntouched && (await hasStoppedMapping(unit)));
  await unit.update(keys.player(), (last, { now }) => {
    const { stalledSince, rescuing } = isStalled ? continueStall(last, queueSwitch, input.retentionMs, now) : NO_STALL;
    const isSame =
      last?.startError?.message === startError?.message &&
      last?.stalledSince === stalledSince &&
      last?.rescuing === rescuing;
    return isSame ? undefined : save({ ...(last ?? FRESH), type: 'player', startError, stalledSince, rescuing });
  });
  return unit.item(keys.player());
}

async function probePlayer({ player }: Ports, wasFailing: boolean): Promise<ProbeResult> {
  const result = await player.probe();
  // An earlier batch may have left that process about to crash, so a first failure is checked once more.
  return result.status === 'failed' && !wasFailing ? player.probe() : result;
}

/** Whether somebody other than the supervisor has disabled one of the player's mappings. */
async function hasStoppedMapping(unit: UnitOfWork): Promise<boolean> {
  const [mappings] = await Promise.all([unit.engine.ports.mappings.list(), unit.load([keys.mappings()])]);
  return mappings.some(({ id, state }) => state === 'off' && !unit.item(keys.mappings())?.stopped.includes(id));
}

import { save } from '../../core/model/decision.ts';
import type { Circuit, Resuming } from '../../core/model/items.ts';
import { SECOND } from '../../core/model/settings.ts';
import { CIRCUIT_TICKETS, withCircuitTicket, withoutCircuitTicket } from '../../core/retry/circuit.ts';
import { pausedCountOf } from '../../core/table/counts.ts';
import type { StatusEntry } from '../../core/table/status-index.ts';
import { compareSortKeys, pausedStatusOf } from '../../core/table/status-index.ts';
import { allFinished } from '../../engine/all-finished.ts';
import { changeCircuit, wakePaused } from '../../engine/circuit.ts';
import { readCounts } from '../../engine/counts.ts';
import { walkStatusIndex } from '../../engine/status-index.ts';
import type { UnitOfWork } from '../../engine/unit-of-work.ts';
import type { Ports } from '../../ports.ts';

/** Each wave is twice the last, so that what has just recovered is not hit by the whole backlog at once. */
const WAVES = { first: 10, largest: 1000, everyMs: 2 * SECOND } as const;

/** The next wave waits while more than this fraction of the last is still paused. */
const MAY_BE_UNDER_WAY = 0.25;

/** Sends the next wave of a closed circuit's paused messages, the oldest first, or ends when none is left. */
export async function sendWave(unit: UnitOfWork, circuit: Circuit, resuming: Resuming): Promise<void> {
  const { engine } = unit;
  const { settings, clock } = engine.ports;
  // By then, each message of a wave has had its invocation, and no player can still believe that the circuit is open.
  const patienceMs = 2 * settings.playerTimeoutMs;
  const last = resuming.wave && clock.now() < resuming.wave.at + patienceMs ? resuming.wave : undefined;
  const size = Math.min(last ? 2 * last.size : WAVES.first, WAVES.largest);

  const oldest = await oldestPaused(
    engine.ports,
    circuit.name,
    size + Math.ceil(MAY_BE_UNDER_WAY * (last?.size ?? 0)) + 1,
  );
  const unsent = oldest.filter(({ sortKey }) => !last || compareSortKeys(sortKey, last.upTo) > 0);
  const isBehind = last !== undefined && oldest.length - unsent.length > MAY_BE_UNDER_WAY * last.size;
  const entries = isBehind ? [] : unsent.slice(0, size);
  const upTo = entries.at(-1)?.sortKey;
  const isOver =
    oldest.length === 0 &&
    clock.now() >= resuming.since + patienceMs &&
    (await noneIsCounted(engine.ports, circuit.name));

  const isOurs = await changeCircuit(unit, circuit.name, ({ circuit: stored }, context) => {
    const { now } = context;
    if (stored.ticketId !== circuit.ticketId || !stored.resuming) return undefined;
    if (isOver) return save(withoutCircuitTicket({ ...stored, resuming: undefined }));
    const wave = upTo === undefined ? stored.resuming.wave : { size, at: now, upTo };
    const waitMs = unsent.length > 0 ? WAVES.everyMs : patienceMs / 8;
    return save(withCircuitTicket({ ...stored, resuming: { ...stored.resuming, wave } }, now + waitMs, context));
  });
  if (isOurs) await allFinished(entries.map(({ summary }) => wakePaused(engine, summary, CIRCUIT_TICKETS.resume)));
}

async function oldestPaused(ports: Ports, circuit: string, count: number) {
  const found: StatusEntry<`paused:${string}`>[] = [];
  const expected = Math.ceil((2 * count) / ports.settings.indexShards);
  for await (const run of walkStatusIndex(ports, [pausedStatusOf(circuit)], { expected })) {
    if (found.push(...run.slice(0, count)) >= count) break;
  }
  return found.slice(0, count);
}

/** The index lags, and the running total does not. */
const noneIsCounted = async (ports: Ports, circuit: string) => pausedCountOf(await readCounts(ports), circuit) <= 0;

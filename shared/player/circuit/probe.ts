import { SYSTEM, save } from '../../core/model/decision.ts';
import type { Circuit, OpenCircuit } from '../../core/model/items.ts';
import { brief } from '../../core/model/reason.ts';
import type { Abort } from '../../core/retry/abort.ts';
import { CIRCUIT_TICKETS, closeCircuit, pauseMessage, withCircuitTicket } from '../../core/retry/circuit.ts';
import { circuitOf } from '../../core/retry/circuit-flags.ts';
import { keys } from '../../core/table/keys.ts';
import { compareSortKeys, pausedStatusOf } from '../../core/table/status-index.ts';
import { changeCircuit, wakePaused } from '../../engine/circuit.ts';
import { walkStatusIndex } from '../../engine/status-index.ts';
import type { UnitOfWork } from '../../engine/unit-of-work.ts';
import type { Ports } from '../../ports.ts';
import type { MessageRun } from '../message-run.ts';
import type { Progress } from '../progress.ts';

/** Sends a probe, or closes a circuit that has been open for too long. */
export async function sendProbe(unit: UnitOfWork, circuit: Circuit, open: OpenCircuit): Promise<void> {
  const { engine } = unit;
  const { settings, clock } = engine.ports;
  const { circuitBreaker } = settings;
  const isCurrent = (stored: Circuit) => stored.ticketId === circuit.ticketId;

  if (!circuitBreaker || clock.now() >= open.at + circuitBreaker.maxOpenMs) {
    const reason = circuitBreaker ? 'It has been open for as long as it may be.' : 'The circuit breaker is off.';
    await changeCircuit(unit, circuit.name, (state, context) =>
      isCurrent(state.circuit) ? closeCircuit(state, { by: SYSTEM, reason, gaveUp: true }, context) : undefined,
    );
    return;
  }

  const picked = await pickProbe(engine.ports, circuit.name, open.probed);
  const isOurs = await changeCircuit(unit, circuit.name, ({ circuit: stored }, context) => {
    if (!isCurrent(stored) || !stored.open) return undefined;
    const probe = picked && { probed: picked.probed, lastProbe: { at: context.now, id: picked.summary.id } };
    return save(
      withCircuitTicket(
        { ...stored, open: { ...stored.open, ...probe } },
        context.now + circuitBreaker.probeIntervalMs,
        context,
      ),
    );
  });
  if (isOurs && picked) await wakePaused(engine, picked.summary, CIRCUIT_TICKETS.probe);
}

/**
 * The newest message if it has not been probed, since one that has waited is more likely to be poison. Otherwise the
 * one before the last that was, and so on round.
 */
async function pickProbe(ports: Ports, circuit: string, probed: OpenCircuit['probed']) {
  async function newestBefore(after?: string) {
    for await (const [entry] of walkStatusIndex(ports, [pausedStatusOf(circuit)], {
      newestFirst: true,
      expected: 1,
      after,
    })) {
      if (entry) return entry;
    }
    return undefined;
  }
  const newest = await newestBefore();
  if (!newest) return undefined;
  const isNew = !probed || compareSortKeys(newest.sortKey, probed.newest) > 0;
  const { sortKey, summary } = isNew ? newest : ((await newestBefore(probed.last)) ?? newest);
  return { summary, probed: { newest: isNew ? newest.sortKey : probed.newest, last: sortKey } };
}

/** A probe's failure is the circuit's and not the message's, so the message stays paused as it was. */
export async function failProbe(run: MessageRun, { cause, reason, uncertain }: Abort): Promise<Progress> {
  const { unit, batch } = run.lane;
  const { record } = run;
  if (!record) return 'done';
  const isUncertain = cause === 'timeout' || uncertain || record.uncertain;
  // A step of `tx.once` has taken a claim, and with it the message out of its pause.
  if (run.holdsClaim || isUncertain !== record.uncertain) {
    await run.conclude((current, context) => {
      const noted = { ...current, message: { ...current.message, uncertain: isUncertain, claim: undefined } };
      return pauseMessage(noted, context);
    });
  }
  const error = brief(reason);
  batch.ports.monitor.log('warn', 'A probe has failed', { circuit: circuitOf(record), messageId: record.id, error });
  await unit.update(keys.circuit(circuitOf(record)), (circuit) => {
    const lastProbe = circuit?.open?.lastProbe;
    if (!circuit?.open || lastProbe?.id !== record.id) return undefined;
    return {
      kind: 'housekeeping',
      item: { ...circuit, open: { ...circuit.open, lastProbe: { ...lastProbe, error } } },
    };
  });
  return 'done';
}

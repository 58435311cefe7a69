import { suspect } from '../lifecycle/claims.ts';
import type { ItemChanges, RecordChange, RuleContext } from '../model/decision.ts';
import { announce, SYSTEM, withEffects } from '../model/decision.ts';
import type { Circuit, OpenCircuit, QueueSwitch } from '../model/items.ts';
import { FRESH } from '../model/items.ts';
import { MINUTE } from '../model/settings.ts';
import { withFlag } from './circuit-flags.ts';

/** How long players report on a circuit after a failure. */
export const WATCH_MS = 10 * MINUTE;

/** The ids of the tickets that a circuit sends for its paused messages, which have no ticket of their own. */
export const CIRCUIT_TICKETS = { probe: 'probe', resume: 'resume' } as const;

/** A circuit with the copy of the switch that rules change. They open and close together. */
export interface CircuitState {
  readonly circuit: Circuit;
  readonly master: QueueSwitch;
}

export const blankCircuit = (name: string): Circuit => ({
  ...FRESH,
  type: 'circuit',
  name,
  lastSuccessAt: 0,
  failures: 0,
  parked: 0,
});

/** Sends the ticket for a circuit's next probe or wave. Older tickets become stale. */
export function withCircuitTicket(circuit: Circuit, dueAt: number, { token }: RuleContext): Circuit {
  const outbox = circuit.outbox.filter(({ type }) => type !== 'ticket');
  const ticket = { circuit: circuit.name, ticketId: token };
  return withEffects({ ...circuit, outbox, dueAt, ticketId: token }, { type: 'ticket', ticket, rung: 'input', dueAt });
}

export const withoutCircuitTicket = (circuit: Circuit): Circuit => ({
  ...circuit,
  dueAt: undefined,
  ticketId: undefined,
});

/** One that a person opens has no ticket, so it neither probes nor expires. */
export function openCircuit(
  { circuit, master }: CircuitState,
  cause: Pick<OpenCircuit, 'by' | 'reason' | 'error'>,
  context: RuleContext,
): ItemChanges {
  const { now, settings } = context;
  const { name } = circuit;
  const opened = announce<Circuit, 'Circuit Opened'>(
    {
      ...withoutCircuitTicket(circuit),
      open: { at: now, ...cause },
      resuming: undefined,
      failures: 0,
      parked: 0,
      lastError: undefined,
      gaveUp: undefined,
    },
    'Circuit Opened',
    { circuit: name, ...cause },
    context,
  );
  const breaker = cause.by === SYSTEM ? settings.circuitBreaker : undefined;
  const next = breaker ? withCircuitTicket(opened, now + breaker.probeIntervalMs, context) : opened;
  return { others: [next, withFlag(master, { name, open: true }, now)] };
}

export function closeCircuit(
  { circuit, master }: CircuitState,
  { gaveUp, ...cause }: { readonly by: string; readonly reason: string; readonly gaveUp?: boolean },
  context: RuleContext,
): ItemChanges {
  const { now, settings } = context;
  const { name } = circuit;
  const closed = announce<Circuit, 'Circuit Closed'>(
    { ...circuit, open: undefined, lastSuccessAt: now, gaveUp },
    'Circuit Closed',
    { circuit: name, ...cause },
    context,
  );
  const watchedUntil = settings.circuitBreaker && now + WATCH_MS;
  return { others: [startResuming(closed, context), withFlag(master, { name, watchedUntil }, now)] };
}

export const startResuming = (circuit: Circuit, context: RuleContext): Circuit =>
  withCircuitTicket({ ...circuit, resuming: { since: context.now } }, context.now, context);

/** Has a message wait for its circuit, with no ticket and no attempt counted. It keeps its place on the ladder. */
export function pauseMessage(current: RecordChange, { now }: RuleContext): RecordChange {
  // A claim that is still there has run out, so its process died.
  const { message } = current.message.claim ? suspect(current) : current;
  return { ...current, message: { ...message, status: 'paused', pausedAt: now, ticketId: undefined } };
}

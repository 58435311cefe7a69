import type { ItemChanges, RuleContext } from '../model/decision.ts';
import { SettingsError } from '../model/errors.ts';
import type { Circuit, CircuitFlag } from '../model/items.ts';
import type { Reason } from '../model/reason.ts';
import { brief } from '../model/reason.ts';
import type { CircuitBreaker } from '../model/settings.ts';
import { DEFAULT_CIRCUIT_BREAKER, SECOND } from '../model/settings.ts';
import type { CircuitState } from './circuit.ts';
import { WATCH_MS } from './circuit.ts';
import { flagOf, withFlag } from './circuit-flags.ts';

/** What one batch has seen of one circuit. */
export interface Evidence {
  successes: number;
  /** Whether one of those had been paused or parked. */
  backlogSucceeded: boolean;
  /** Messages whose first attempt failed with a retryable error: new ones, and ones that had been paused or parked. */
  newFailures: number;
  backlogFailures: number;
  /** New messages that were parked behind a failed one, and so could not fail themselves. */
  parked: number;
  lastError: Reason | undefined;
}

export const noEvidence = (): Evidence => ({
  successes: 0,
  backlogSucceeded: false,
  newFailures: 0,
  backlogFailures: 0,
  parked: 0,
  lastError: undefined,
});

/** Successes within this time of a stored one are not stored, so that a busy circuit's item is no hot key. */
export const SUCCESS_LASTS_MS = SECOND;

/** Parked messages speak for an outage only once so many conversations are stuck. Fewer may simply hold poison. */
const FAILURES_BESIDE_PARKED = 3;

const hasFailures = ({ newFailures, backlogFailures }: Evidence) => newFailures + backlogFailures > 0;

/** Whether the players must be told to watch a circuit, or to go on watching it. */
export const needsWatching = (flag: CircuitFlag | undefined, evidence: Evidence, now: number): boolean =>
  hasFailures(evidence) && !flag?.open && (flag?.watchedUntil ?? 0) < now + WATCH_MS / 2;

/** Successes went unreported while nobody was watching, so a new watch starts with no evidence. */
export function watchCircuit({ circuit, master }: CircuitState, { now }: RuleContext): ItemChanges {
  const { name } = circuit;
  const isNew = (flagOf(master, name)?.watchedUntil ?? 0) <= now;
  const watched = withFlag(master, { name, watchedUntil: now + WATCH_MS }, now);
  return { others: isNew ? [watched, { ...circuit, failures: 0, parked: 0, gaveUp: undefined }] : [watched] };
}

/** The circuit after a batch that began at `startedAt`, or nothing if that batch changes nothing. */
export function weigh(circuit: Circuit, evidence: Evidence, startedAt: number, now: number): Circuit | undefined {
  const { lastSuccessAt, resuming } = circuit;
  if (circuit.open) return undefined;
  if (evidence.successes > 0) {
    const isFirstOfBacklog = resuming && !resuming.succeeded && evidence.backlogSucceeded;
    if (now < lastSuccessAt + SUCCESS_LASTS_MS && !isFirstOfBacklog) return undefined;
    const next = isFirstOfBacklog ? { ...resuming, succeeded: true } : resuming;
    return {
      ...circuit,
      lastSuccessAt: now,
      failures: 0,
      parked: 0,
      lastError: undefined,
      gaveUp: undefined,
      resuming: next,
    };
  }
  // A failure that ran beside a success is no part of a run of failures, even if it ended later.
  if (circuit.gaveUp || startedAt < lastSuccessAt + SUCCESS_LASTS_MS) return undefined;
  // A backlog that has only ever failed may be poison, which must take its ladder.
  const failures = evidence.newFailures + (!resuming || resuming.succeeded ? evidence.backlogFailures : 0);
  const parked = circuit.failures > 0 && !resuming ? evidence.parked : 0;
  if (failures + parked === 0) return undefined;
  const lastError = evidence.lastError ? brief(evidence.lastError) : circuit.lastError;
  return { ...circuit, failures: circuit.failures + failures, parked: circuit.parked + parked, lastError };
}

export const shouldOpen = ({ failures, parked }: Circuit, breaker: CircuitBreaker): boolean =>
  failures >= breaker.failures || (failures >= FAILURES_BESIDE_PARKED && failures + parked >= breaker.failures);

/** Fills in the defaults, or refuses settings that cannot work. */
export function buildCircuitBreaker(given: boolean | Partial<CircuitBreaker> | undefined): CircuitBreaker | undefined {
  if (!given) return undefined;
  const defaults = DEFAULT_CIRCUIT_BREAKER;
  const {
    failures = defaults.failures,
    probeIntervalMs = defaults.probeIntervalMs,
    maxOpenMs = defaults.maxOpenMs,
  } = given === true ? {} : given;
  if (!Number.isInteger(failures) || failures < 2) {
    throw new SettingsError(`circuitBreaker.failures is ${failures}. Use a whole number of at least 2.`);
  }
  if (!(probeIntervalMs >= SECOND && maxOpenMs >= probeIntervalMs)) {
    throw new SettingsError('circuitBreaker.probeInterval must be at least a second, and maxOpen at least that.');
  }
  return { failures, probeIntervalMs, maxOpenMs };
}

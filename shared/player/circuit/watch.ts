import { componentFor, hasCircuit, recordIn } from '../../core/lifecycle/record.ts';
import type { Trigger } from '../../core/lifecycle/triage.ts';
import type { MessageState } from '../../core/model/decision.ts';
import { SYSTEM, save } from '../../core/model/decision.ts';
import type { CircuitFlag, QueueSwitch } from '../../core/model/items.ts';
import type { Abort } from '../../core/retry/abort.ts';
import { blankCircuit, closeCircuit, openCircuit } from '../../core/retry/circuit.ts';
import type { Evidence } from '../../core/retry/circuit-evidence.ts';
import {
  needsWatching,
  noEvidence,
  SUCCESS_LASTS_MS,
  shouldOpen,
  watchCircuit,
  weigh,
} from '../../core/retry/circuit-evidence.ts';
import { circuitOf, flagOf } from '../../core/retry/circuit-flags.ts';
import { keys } from '../../core/table/keys.ts';
import { changeCircuit } from '../../engine/circuit.ts';
import type { Engine } from '../../engine/engine.ts';
import { reportFault } from '../../engine/report.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import type { Ports } from '../../ports.ts';
import type { Handlers } from '../handlers.ts';

/** For each process, by circuit: until when a success is known to be stored, so that there is nothing to report. */
const QUIET_UNTIL = new WeakMap<Ports, Map<string, number>>();

/** As much of a message's run as tells its circuit and its part in it. */
interface Run {
  readonly lane: { readonly handlers: Handlers };
  readonly trigger: Trigger;
  readonly startedIn: MessageState;
  readonly isProbe: boolean;
}

/** Collects how a batch's messages fare, and reports that to their circuits. With no recent failure it makes no call. */
export class CircuitWatch {
  readonly #ports: Ports;
  readonly #startedAt: number;
  readonly #evidence = new Map<string, Evidence>();
  readonly #probed = new Set<string>();

  constructor(ports: Ports) {
    this.#ports = ports;
    this.#startedAt = ports.clock.now();
  }

  noteSuccess(run: Run): void {
    const circuit = this.#circuitOf(run);
    if (circuit === undefined) return;
    if (run.isProbe) this.#probed.add(circuit);
    const evidence = this.#evidenceFor(circuit);
    evidence.successes++;
    evidence.backlogSucceeded ||= wasInBacklog(run);
  }

  noteFailure(run: Run, { cause, uncounted, reason }: Abort): void {
    const circuit = this.#circuitOf(run);
    const isFirstAttempt = !run.startedIn.message?.history?.length;
    if (circuit === undefined || !isFirstAttempt || uncounted || cause === 'rejection') return;
    const evidence = this.#evidenceFor(circuit);
    evidence[wasInBacklog(run) ? 'backlogFailures' : 'newFailures']++;
    evidence.lastError = reason;
  }

  noteParked(circuit: string): void {
    if (this.#ports.settings.circuitBreaker) this.#evidenceFor(circuit).parked++;
  }

  /** `seen` is the switch as the batch read it. A report that fails is dropped, since others follow. */
  async report(engine: Engine, seen: QueueSwitch): Promise<void> {
    for (const [name, evidence] of this.#evidence) {
      await this.#reportOn(name, evidence, engine, flagOf(seen, name)).catch((error: unknown) =>
        reportFault(engine.ports.monitor, 'A circuit was not updated', undefined, error),
      );
    }
  }

  async #reportOn(name: string, evidence: Evidence, engine: Engine, flag: CircuitFlag | undefined): Promise<void> {
    const unit = new UnitOfWork(engine);
    const { clock } = this.#ports;
    if (this.#probed.has(name)) {
      await changeCircuit(unit, name, (state, context) =>
        state.circuit.open?.by === SYSTEM
          ? closeCircuit(state, { by: SYSTEM, reason: 'A probe has succeeded.' }, context)
          : undefined,
      );
      return;
    }
    const tookWatch =
      needsWatching(flag, evidence, clock.now()) &&
      (await changeCircuit(unit, name, (state, context) =>
        needsWatching(flagOf(state.master, name), evidence, context.now) ? watchCircuit(state, context) : undefined,
      ));
    // Of the batches that ran unwatched, those that succeeded reported nothing. So the odd failure among them is left out.
    const wasWatched = this.#startedAt < (flag?.watchedUntil ?? 0);
    const isOutageByItself = evidence.successes === 0 && evidence.newFailures >= UNWATCHED_FAILURES;
    if ((wasWatched || tookWatch || isOutageByItself) && !this.#isQuiet(name, evidence))
      await this.#weigh(name, evidence, unit);
  }

  async #weigh(name: string, evidence: Evidence, unit: UnitOfWork): Promise<void> {
    const { circuitBreaker } = this.#ports.settings;
    const key = keys.circuit(name);
    await unit.update(key, (circuit = blankCircuit(name), { now }) => {
      const weighed = weigh(circuit, evidence, this.#startedAt, now);
      return weighed && save(weighed);
    });
    const stored = unit.item(key);
    if (!stored || !circuitBreaker) return;
    const quietUntil = QUIET_UNTIL.get(this.#ports) ?? new Map<string, number>();
    QUIET_UNTIL.set(this.#ports, quietUntil.set(name, stored.lastSuccessAt + SUCCESS_LASTS_MS));
    if (stored.open || !shouldOpen(stored, circuitBreaker)) return;

    await changeCircuit(unit, name, (state, context) => {
      const { open, failures, lastError: error } = state.circuit;
      const reason = `${failures} messages in a row have failed their first attempt.`;
      return !open && shouldOpen(state.circuit, circuitBreaker)
        ? openCircuit(state, { by: SYSTEM, reason, error }, context)
        : undefined;
    });
  }

  #isQuiet(name: string, { backlogSucceeded }: Evidence): boolean {
    return !backlogSucceeded && this.#ports.clock.now() < (QUIET_UNTIL.get(this.#ports)?.get(name) ?? 0);
  }

  /** A stranger's message can name any component, and only those that the player has get a circuit. */
  #circuitOf({ lane, startedIn, trigger }: Run): string | undefined {
    if (!this.#ports.settings.circuitBreaker) return undefined;
    const record = recordIn(startedIn);
    const component = componentFor(record, trigger.arrival);
    const isKnown = component === undefined ? !record || hasCircuit(record) : lane.handlers.components.has(component);
    return isKnown ? circuitOf({ component }) : undefined;
  }

  #evidenceFor(circuit: string): Evidence {
    const evidence = this.#evidence.get(circuit) ?? noEvidence();
    this.#evidence.set(circuit, evidence);
    return evidence;
  }
}

/** So many failures and no success in one batch are no accident. */
const UNWATCHED_FAILURES = 5;

const wasInBacklog = ({ startedIn: { message } }: Run) => message?.status === 'paused' || message?.status === 'parked';

import { reasonFor } from '../core/model/reason.ts';
import { SECOND } from '../core/model/settings.ts';
import type { Invocation, Monitor, Ports } from '../ports.ts';
import type { Logger, OutcomeReport, PlayerOptions } from './api/options.ts';
import type { Ran } from './ran.ts';

/** How long the end of a batch waits for `onOutcome`. */
const PATIENCE_MS = 2 * SECOND;

/** Tells `onOutcome` what has been stored. It runs beside the batch, and cannot change or hold up an outcome. */
export class Outcomes {
  readonly #ports: Ports;
  readonly #onOutcome: PlayerOptions['onOutcome'];
  readonly #calls: Promise<unknown>[] = [];

  constructor(ports: Ports, onOutcome: PlayerOptions['onOutcome']) {
    this.#ports = ports;
    this.#onOutcome = onOutcome;
  }

  report(outcome: OutcomeReport['outcome'], { tx, error }: Ran): void {
    const onOutcome = this.#onOutcome;
    if (!onOutcome) return;
    this.#calls.push(
      Promise.try(onOutcome, { outcome, error, tx }).catch((thrown: unknown) =>
        this.#ports.monitor.log('error', 'onOutcome threw', {
          messageId: tx.id,
          error: reasonFor(thrown, tx.message.body),
        }),
      ),
    );
  }

  /** Lambda freezes the process after the batch, so an error tracker gets a moment to send. */
  async finished(deadline: number): Promise<void> {
    if (this.#calls.length === 0) return;
    const { clock, settings } = this.#ports;
    const waitMs = Math.min(PATIENCE_MS, deadline - clock.now() - settings.commitReserveMs / 2);
    const timeout = Promise.withResolvers<void>();
    const cancel = clock.after(Math.max(waitMs, 0), timeout.resolve);
    await Promise.race([Promise.all(this.#calls), timeout.promise]);
    cancel();
  }
}

/** Our log lines, with the invocation's request id, through the user's logger if there is one. */
export function logFor(
  { monitor, settings }: Ports,
  { context }: Invocation,
  logger: Logger | undefined,
): Monitor['log'] {
  return (level, message, given) => {
    const fields = context ? { ...given, requestId: context.awsRequestId } : given;
    if (!logger) return monitor.log(level, message, fields);
    try {
      const entry = { application: settings.application, ...fields, message };
      logger[level](entry);
    } catch {
      monitor.log(level, message, fields);
    }
  };
}

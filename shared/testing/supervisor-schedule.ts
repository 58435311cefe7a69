import { isFinished } from '../core/lifecycle/record.ts';
import type { VersionedItem } from '../core/model/items.ts';
import { HOUR } from '../core/model/settings.ts';
import { MASTER_COPY } from '../core/retry/queue-switch.ts';
import { decodeItem } from '../core/table/format.ts';
import { addressOf, keys } from '../core/table/keys.ts';
import type { Row } from '../core/table/rows.ts';
import type { MemoryPorts } from '../memory/ports.ts';
import { DueTimes } from './due-times.ts';

/** The most rounds that are run for one change of the switch, since the mappings may never follow it. */
const ROUNDS_TO_FOLLOW_SWITCH = 30;

/** Follows a store's commits to skip the supervisor's rounds that would find nothing, so that a day passes quickly. */
export class SupervisorSchedule {
  readonly #ports: MemoryPorts;
  readonly #due = { outbox: new DueTimes(), step: new DueTimes(), expiry: new DueTimes() };
  #queueOn = true;
  #roundsForSwitch = 0;
  #lastRoundAt = -Infinity;
  #eventsSeen = 0;

  constructor(ports: MemoryPorts) {
    this.#ports = ports;
    ports.store.onCommit((actions) => {
      for (const action of actions) if (action.type === 'put') this.#note(action.row);
    });
  }

  noteRound(): void {
    this.#lastRoundAt = this.#ports.clock.now();
    this.#eventsSeen = this.#ports.bus.events.length;
    this.#roundsForSwitch--;
  }

  /** The end of a retention period counts only if `expiries` is set. */
  nextRoundAt(expiries: boolean): number {
    const { bus, clock, mappings, queues, settings } = this.#ports;
    // The construct has a rule that invokes the supervisor for these events.
    if (bus.events.slice(this.#eventsSeen).some((event) => event['detail-type'].startsWith('Queue ')))
      return clock.now();
    this.#eventsSeen = bus.events.length;

    const earliest = this.#lastRoundAt + settings.graceMs;
    // A timer fires before any round could start, and the caller asks again after that.
    if ((clock.nextTimerAt ?? Infinity) < earliest) return earliest;
    if (this.#roundsForSwitch > 0 && !mappings.allAre(this.#queueOn)) return earliest;
    // While the queue is off, the supervisor sees to it that SQS deletes none of the messages that wait.
    const mayExpire = expiries && !this.#queueOn && queues.nextVisibleAt('input') !== undefined;
    if (mayExpire) return Math.max(earliest, Math.min(this.#lastRoundAt + HOUR, this.#due.outbox.first));
    const { outbox, step, expiry } = this.#due;
    return Math.max(
      earliest,
      Math.min(outbox.first, this.#queueOn ? step.first : Infinity, expiries ? expiry.first : Infinity),
    );
  }

  #note({ key, due, data }: Row): void {
    const address = addressOf(key);
    const isSwitch = address === addressOf(keys.switch(MASTER_COPY));
    const item = due || isSwitch ? decodeItem(data) : undefined;
    if (item?.type === 'switch' && item.on !== this.#queueOn) {
      this.#queueOn = item.on;
      this.#roundsForSwitch = ROUNDS_TO_FOLLOW_SWITCH;
    }
    const reason = item && 'outbox' in item ? reasonToVisit(item) : undefined;
    for (const [name, times] of Object.entries(this.#due)) times.set(address, name === reason ? due?.at : undefined);
  }
}

function reasonToVisit(item: VersionedItem): 'outbox' | 'step' | 'expiry' {
  if (item.outbox.length > 0) return 'outbox';
  return item.type === 'record' && isFinished(item) ? 'expiry' : 'step';
}

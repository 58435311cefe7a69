import type { Ending } from '../conversation/ending.ts';
import type { Payload } from '../message/message.ts';
import { InvalidInputError } from '../model/errors.ts';
import type { Destination } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';
import type { StagedWrite } from '../table/writes.ts';

export interface Outgoing {
  readonly id: string;
  readonly to: Destination;
  readonly payload: Payload;
}

/** A message that a handler has sent with a delay. */
export interface Timer extends Outgoing {
  readonly dueAt: number;
}

/** Everything that one run of a handler staged on its `tx`. */
export interface Work {
  readonly writes: readonly StagedWrite[];
  readonly sends: readonly Outgoing[];
  readonly timers?: readonly Timer[] | undefined;
  /** The ids of the timers to cancel. */
  readonly cancelled?: readonly string[] | undefined;
  /** The conversation's new state, if the handler read or assigned it. */
  readonly state?: { readonly value: unknown } | undefined;
  readonly ending?: Ending | undefined;
  /** The application on the other side, if the message named one or the handler sent to one with `expectReplies`. */
  readonly peer?: string | undefined;
  /** The id that the message's content gives it, when it is stored under another. That id gets a receipt too. */
  readonly alias?: { readonly id: string; readonly fingerprint: string } | undefined;
}

export const NO_WORK: Work = { writes: [], sends: [] };

/** A timer is a record and its payload. A cancellation also changes the timer's conversation and its backlog. */
export function checkActions({ writes, timers = [], cancelled = [] }: Work): void {
  const actions = writes.length + 2 * timers.length + 4 * cancelled.length;
  if (actions <= LIMITS.writesPerMessage) return;
  throw new InvalidInputError(
    `The transaction has ${actions} actions, and the limit is ${LIMITS.writesPerMessage}. An item that is read or written is one, a delayed message two, and a cancellation four.`,
  );
}

import { announce, type Case, type Decision, type Moment } from './decision.ts';
import { discard, toReceipt } from './endings.ts';
import { OrderRefusedError } from './errors.ts';
import type { Outcome, Receipt } from './items.ts';
import { hasRung } from './ladder.ts';
import { hasTurn, isAbandoned, isEnded, joinLine, wakeLine } from './line.ts';
import { type Payload, whyUnsendable } from './message.ts';
import { about, edit, isFinished, placeOf, remember, schedule } from './record.ts';
import { queueName, type Rung } from './settings.ts';

/** Puts a message on a rung, due now and with that rung's full attempts. On the input queue that is a replay. */
export function move(current: Case, to: Rung, by: string, moment: Moment): Case {
  const { settings, now } = moment;
  const { message, conversation } = current;
  const name = queueName(settings.application, to);
  refuseIfDone(current);
  if (!hasRung(settings.ladder, to)) throw new OrderRefusedError(`${name} is not one of this ladder's queues.`);
  if (isEnded(conversation, now) || isAbandoned(message, conversation)) {
    throw new OrderRefusedError('Its conversation has ended. Reopen the conversation first.');
  }

  const from = message.status === 'discarded' ? 'discarded' : placeOf(message);
  const noted = remember(message, { type: 'moved', at: now, from, to, by });
  const moved = rejoinLine(
    {
      ...current,
      message: {
        ...announce(noted, 'Message Moved', { ...about(message, moment), to: name, by }, moment),
        rung: to,
        attempts: to === 'input' ? 0 : message.attempts,
        attemptsOnRung: 0,
        dueAt: now,
        errand: undefined,
        closedAt: undefined,
        deathKind: undefined,
        hookError: undefined,
      },
    },
    now,
  );
  if (hasTurn(moved.message, moved.conversation)) return schedule(moved, {}, moment);
  return { ...moved, message: { ...moved.message, status: 'parked' } };
}

/** A discarded message has given up its place, so it goes to the back. */
function rejoinLine(current: Case, now: number): Case {
  const { message, conversation } = current;
  if (!conversation || message.position !== undefined) return current;
  return {
    ...current,
    message: { ...message, position: conversation.line.tail },
    conversation: joinLine(conversation, now),
  };
}

/** Changes a message that is not done. An attempt that is running on the old payload can no longer commit. */
export function editByOrder(current: Case, payload: Payload, by: string, moment: Moment): Case {
  refuseIfDone(current);
  const problem = whyUnsendable(payload);
  if (problem) throw new OrderRefusedError(`The edited message is not a valid SQS message: ${problem}.`);
  const edited = edit(current, payload, by, moment);
  return current.message.status === 'waiting' ? schedule(edited, {}, moment) : edited;
}

/** Discards a message and releases its conversation. `erase` also works on one that has already ended. */
export function discardByOrder(
  current: Case,
  { erase, ...order }: { by: string; reason: string; erase?: boolean | undefined },
  moment: Moment,
): Decision | undefined {
  const { status } = current.message;
  if (erase && isFinished(current.message)) return erased({ message: current.message }, order, moment);
  if (status === 'discarded') return undefined;
  refuseIfDone(current);
  const discarded = discard(current, order, moment);
  const released = { ...discarded, conversation: discarded.conversation && wakeLine(discarded.conversation, moment) };
  return erase ? erased(released, order, moment) : released;
}

function erased(finished: Case, order: { by: string; reason: string }, moment: Moment): Decision {
  const decision = toReceipt(finished, finished.message.status as Outcome);
  return { ...decision, ...eraseReceipt(decision.message as Receipt, order, moment) };
}

/** Errors often quote the body, and a name can be any text, so nothing of them is kept. */
const ERASED = { name: 'Error', message: '(erased)' } as const;

/** Takes the errors out of a receipt's history, and notes who did. There is nothing to do a second time. */
export function eraseReceipt(
  receipt: Receipt,
  order: { by: string; reason: string },
  { now }: Moment,
): Decision | undefined {
  const { history = [] } = receipt;
  if (history.some(({ type }) => type === 'erased')) return undefined;
  const kept = history.map((entry) => ('error' in entry ? { ...entry, error: ERASED } : entry));
  return { message: { ...receipt, history: [...kept, { type: 'erased', at: now, ...order }] } };
}

function refuseIfDone({ message: { status } }: Case): void {
  if (status === 'committed' || status === 'compensated') throw new OrderRefusedError(`It is already ${status}.`);
}

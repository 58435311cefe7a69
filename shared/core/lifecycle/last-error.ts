import { digestOf } from '../message/message.ts';
import type { RecordChange, RuleContext } from '../model/decision.ts';
import type { Reason } from '../model/reason.ts';

/** Frames further out are ours, and differ by the way that the attempt was reached. */
const FRAMES_COMPARED = 5;

/** Stores an error on a record. Its stack is written again only if it was thrown from another place. */
export function withError(current: RecordChange, { stack, ...error }: Reason, { token }: RuleContext): RecordChange {
  const { message } = current;
  if (!stack) return { ...current, stack, message: { ...message, error, stack: undefined } };

  const digest = digestOf(stack.split('\n', FRAMES_COMPARED).join()).slice(0, 8);
  if (digest === message.stack?.digest) return { ...current, stack, message: { ...message, error } };
  const ref = { key: `${token}-stack-${current.payloads?.length ?? 0}`, large: false, digest };
  const payloads = [...(current.payloads ?? []), { ref, payload: { body: stack, attributes: {} } }];
  return { ...current, stack, message: { ...message, error, stack: ref }, payloads };
}

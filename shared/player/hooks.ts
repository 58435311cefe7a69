import { isDeepStrictEqual } from 'node:util';
import { attributesFrom, messageOf, type Payload, whyUnsendable } from '../core/message/message.ts';
import type { RoutedCall } from '../core/message/route.ts';
import { callFor } from '../core/message/route.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import type { MessageRecord, PendingHook } from '../core/model/items.ts';
import { reasonFor } from '../core/model/reason.ts';
import { queueName } from '../core/model/settings.ts';
import { completeMove, giveUpHook, postponeHook, retryHook } from '../core/retry/hooks.ts';
import { flush } from '../engine/effects.ts';
import { loadError } from '../engine/last-error.ts';
import type { Edit } from './api/options.ts';
import { loadArrival } from './load-arrival.ts';
import type { MessageRun } from './message-run.ts';
import type { Progress } from './progress.ts';
import { NO_TIME } from './progress.ts';

export async function runBeforeMove(
  run: MessageRun,
  record: MessageRecord,
  pendingHook: PendingHook & { type: 'beforeMove' },
): Promise<Progress> {
  const { batch, handlers } = run.lane;
  const { application, handlerTimeoutMs } = batch.ports.settings;
  const arrival = await loadArrival(run.lane, record);
  if (!arrival) return 'again';
  const { payload, content } = arrival;
  // An end notice is ours, and a hook that rewrites the user's messages would only break it.
  if (content.type === 'end') return run.conclude((current, context) => completeMove(current, undefined, context));

  const message = messageOf(record.id, payload, record.origin, record.conversation);
  const { attempts } = record;
  const error = await loadError(run.lane.unit, record);
  const move = {
    from: queueName(application, pendingHook.from),
    to: queueName(application, record.rung),
    attempts,
    error,
  };

  const obstacle = await run.whyNotStart(handlerTimeoutMs);
  if (obstacle) return obstacle;
  const result = await batch.runner.perform(handlerTimeoutMs, async (signal) =>
    edited(payload, (await handlers.beforeMove?.(message, { ...move, signal: signal() })) ?? {}),
  );
  run.releasePermit();
  return run.conclude((current, context) =>
    result.status === 'returned'
      ? completeMove(current, result.value, context)
      : retryHook(current, pendingHook, reasonFor(result.thrown, payload.body), context),
  );
}

function edited(payload: Payload, { body = payload.body, attributes }: Edit): Payload | undefined {
  const changed = { body, attributes: attributes ? attributesFrom(attributes) : payload.attributes };
  if (isDeepStrictEqual(changed, payload)) return undefined;
  const problem = typeof body === 'string' ? whyUnsendable(changed) : 'its body is not a string';
  if (problem) throw new InvalidInputError(`beforeMove did not return a valid SQS message: ${problem}.`);
  return changed;
}

/** Invokes the exception-class Lambda, which commits its own compensation. Any other outcome is stored here. */
export async function runExceptionClass(
  run: MessageRun,
  record: MessageRecord,
  pendingHook: PendingHook,
): Promise<Progress> {
  const { batch, unit } = run.lane;
  const { settings, exceptionClass } = batch.ports;
  const { timeoutMs } = settings.exceptionClass ?? {};
  if (timeoutMs === undefined)
    return run.conclude((current, context) => giveUpHook(current, pendingHook, undefined, context));

  if (!batch.hasTimeFor(timeoutMs)) return NO_TIME;
  const call = await routedCallOf(run, record);
  const result = await exceptionClass
    .invoke({ id: record.id, claim: record.claim?.token ?? '', call })
    .catch((error: unknown) => ({ status: 'interrupted', reason: reasonFor(error) }) as const);
  run.releasePermit();

  const outboxes = (result.status === 'settled' && result.outboxes) || [];
  await unit.reload([...unit.keysOf(run.trigger), ...outboxes]);
  await flush(unit, outboxes);
  return run.conclude((current, context) => {
    switch (result.status) {
      case 'failed':
        return giveUpHook(current, pendingHook, result.reason, context);
      case 'declined':
        return giveUpHook(current, pendingHook, undefined, context);
      case 'interrupted':
        return retryHook(current, pendingHook, result.reason, context);
      case 'busy':
        return postponeHook(current, pendingHook, context);
      default:
        // It reported success without committing: a commit removes the claim, and this rule would then not run.
        return retryHook(current, pendingHook, NO_ANSWER, context);
    }
  });
}

/** Only the player has the route, so it tells the exception class which call a plain message is. */
async function routedCallOf({ lane }: MessageRun, record: MessageRecord): Promise<RoutedCall | undefined> {
  const { route } = lane.handlers;
  const arrival = route && !record.destination ? await loadArrival(lane, record) : undefined;
  if (arrival?.content.type !== 'plain') return undefined;
  const call = callFor(messageOf(record.id, arrival.payload, record.origin, record.conversation), route);
  return call instanceof Error ? undefined : call;
}

const NO_ANSWER = {
  name: 'ExceptionClassError',
  message: 'The function returned without compensating. Its handler must come from createExceptionClass.',
};

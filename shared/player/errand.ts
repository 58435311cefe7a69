import { isDeepStrictEqual } from 'node:util';
import { completeMove, giveUpErrand, postponeErrand, retryErrand } from '../core/errands.ts';
import { InvalidInputError } from '../core/errors.ts';
import type { Errand, MessageRecord } from '../core/items.ts';
import { attributesFrom, messageOf, type Payload, whyUnsendable } from '../core/message.ts';
import { reasonFor } from '../core/reason.ts';
import { queueName } from '../core/settings.ts';
import { flush } from '../engine/effects.ts';
import type { Edit } from './component.ts';
import { recall } from './playback.ts';
import type { Run, RunResult } from './run.ts';

export async function runBeforeMove(
  run: Run,
  record: MessageRecord,
  errand: Errand & { type: 'beforeMove' },
): Promise<RunResult> {
  const { batch, handlers } = run.scene;
  const { application, handlerTimeoutMs } = batch.ports.settings;
  const arrival = await recall(run.scene, record);
  if (!arrival) return 'again';
  const { payload, content } = arrival;
  // An end notice is ours, and a hook that rewrites the user's messages would only break it.
  if (content.type === 'end') return run.conclude((current, moment) => completeMove(current, undefined, moment));

  const message = messageOf(record.id, payload, record.origin, record.conversation);
  const { attempts, error } = record;
  const move = { from: queueName(application, errand.from), to: queueName(application, record.rung), attempts, error };

  const performance = await batch.stage.withSlot(async () => {
    if (!batch.hasTimeFor(handlerTimeoutMs)) return undefined;
    return batch.stage.perform(handlerTimeoutMs, async (signal) =>
      edited(payload, (await handlers.beforeMove?.(message, { ...move, signal: signal() })) ?? {}),
    );
  });
  if (!performance) return 'no-time';
  return run.conclude((current, moment) =>
    performance.status === 'returned'
      ? completeMove(current, performance.value, moment)
      : retryErrand(current, errand, reasonFor(performance.thrown, payload.body), moment),
  );
}

function edited(payload: Payload, { body = payload.body, attributes }: Edit): Payload | undefined {
  const changed = { body, attributes: attributes ? attributesFrom(attributes) : payload.attributes };
  if (isDeepStrictEqual(changed, payload)) return undefined;
  const problem = typeof body === 'string' ? whyUnsendable(changed) : 'its body is not a string';
  if (problem) throw new InvalidInputError(`beforeMove did not return a valid SQS message: ${problem}.`);
  return changed;
}

/** The exception class commits its own compensation. Everything else that can happen is concluded here. */
export async function runExceptionClass(run: Run, record: MessageRecord, errand: Errand): Promise<RunResult> {
  const { batch, view } = run.scene;
  const { settings, exceptionClass } = batch.ports;
  const { timeoutMs } = settings.exceptionClass ?? {};
  if (timeoutMs === undefined)
    return run.conclude((current, moment) => giveUpErrand(current, errand, undefined, moment));

  const result = await batch.stage.withSlot(async () => {
    if (!batch.hasTimeFor(timeoutMs)) return undefined;
    return exceptionClass
      .invoke({ id: record.id, claim: record.claim?.token ?? '' })
      .catch((error: unknown) => ({ status: 'interrupted', reason: reasonFor(error) }) as const);
  });
  if (!result) return 'no-time';

  const outboxes = (result.status === 'settled' && result.outboxes) || [];
  await view.reload([...view.keysOf(run.wake), ...outboxes]);
  await flush(view, outboxes);
  return run.conclude((current, moment) => {
    switch (result.status) {
      case 'failed':
        return giveUpErrand(current, errand, result.reason, moment);
      case 'declined':
        return giveUpErrand(current, errand, undefined, moment);
      case 'interrupted':
        return retryErrand(current, errand, result.reason, moment);
      case 'busy':
        return postponeErrand(current, errand, moment);
      default:
        // A compensation would have taken the claim with it, and this rule would not be asked.
        return retryErrand(current, errand, NO_ANSWER, moment);
    }
  });
}

const NO_ANSWER = {
  name: 'ExceptionClassError',
  message: 'The function returned without compensating. Its handler must come from createExceptionClass.',
};

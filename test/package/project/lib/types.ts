// Each mistake would pass if that entry point's types were missing, or had decayed to `any` on the way.
import type { Transaction } from 'sqs-antidote';
import type { QueuedApplication } from 'sqs-antidote/cdk';
import { recorder } from 'sqs-antidote/client';
import type { AntidoteEvent } from 'sqs-antidote/events';
import type { Operator } from 'sqs-antidote/operator';
import type { TestApplication } from 'sqs-antidote/testing';
import type { orders } from './orders.js';

export function mistakes(
  tx: Transaction,
  shop: QueuedApplication,
  event: AntidoteEvent<'Message Dead Lettered'>,
  operator: Operator,
  app: TestApplication,
): void {
  // @ts-expect-error A Put needs an Item.
  tx.write({ Put: { TableName: 'Orders' } });
  // @ts-expect-error Lambda's context has no such property.
  tx.context.requestId;
  // @ts-expect-error A queue has no such property.
  shop.inputQueue.tableName;
  // @ts-expect-error The item is a string.
  recorder<typeof orders>('Orders').place({ item: 1, failures: 0 });
  // @ts-expect-error Events never have the body.
  event.detail.body;
  // @ts-expect-error There is no such queue.
  void operator.move('id', { to: 7 });
  // @ts-expect-error It is a list.
  app.attempts.size;
}

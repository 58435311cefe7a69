import { deepStrictEqual } from 'node:assert';
import { BatchGetItemCommand, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import type { SQSEvent } from 'aws-lambda';
import { chunked } from '../../shared/core/model/chunked.ts';
import { type Order, putFor } from './handlers/order.ts';
import type { Resources } from './resources.ts';

/** Throws unless the table has the right item for each order that asked for a put, and none for any other. */
export async function verifyOrders({ dynamo, ordersTable }: Resources, events: readonly SQSEvent[]): Promise<void> {
  const orders = events.flatMap(({ Records }) => Records.map(({ body }): Order => JSON.parse(body)));
  const totals = new Map<string, number>();
  for (const { action, customer, cents } of orders) {
    if (action === 'rewrite' || action === 'add') totals.set(customer, (totals.get(customer) ?? 0) + cents);
  }
  for (const [customer, total] of totals) {
    const { Item } = await dynamo.send(
      new GetItemCommand({ TableName: ordersTable, Key: { id: { S: customer } }, ConsistentRead: true }),
    );
    deepStrictEqual(Number(Item?.cents?.N), total, `The total of ${customer} is wrong.`);
  }
  for (const some of chunked(orders, 100)) {
    const Keys = some.map(({ orderId }) => ({ id: { S: orderId } }));
    const { Responses } = await dynamo.send(
      new BatchGetItemCommand({ RequestItems: { [ordersTable]: { Keys, ConsistentRead: true } } }),
    );
    const found = new Map(Responses?.[ordersTable]?.map((item) => [item.id?.S, unmarshall(item)]));
    for (const order of some) {
      const expected = order.action === 'put' ? putFor(order)?.Item : undefined;
      deepStrictEqual(found.get(order.orderId), expected, `The item of order ${order.orderId} is missing or wrong.`);
    }
  }
}

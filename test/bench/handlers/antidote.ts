import { createPlayer, NonRetryableError, type Transaction } from 'sqs-antidote';
import { ADD_CENTS, accountOf, type Order, putFor } from './order.ts';

async function rewrite(order: Order, tx: Transaction): Promise<void> {
  const { TableName, Key } = accountOf(order);
  const { cents = 0 } = (await tx.get<{ cents: number }>({ TableName, Key })) ?? {};
  tx.write({ Put: { TableName, Item: { ...Key, cents: cents + order.cents } } });
}

export const handler = createPlayer({
  onMessage(message, tx) {
    const order: Order = JSON.parse(message.body);
    if (order.action === 'reject') throw new NonRetryableError('The card was declined.');
    if (order.action === 'rewrite') return rewrite(order, tx);
    if (order.action === 'add') {
      const ExpressionAttributeValues = { ':cents': order.cents };
      return tx.write({ Update: { ...accountOf(order), UpdateExpression: ADD_CENTS, ExpressionAttributeValues } });
    }
    const Put = putFor(order);
    return Put && tx.write({ Put });
  },
  groupCommit: process.env.GROUP_COMMIT !== undefined,
  idempotencyKey: process.env.OWN_IDS ? (message) => JSON.parse(message.body).orderId : undefined,
});

import { createExceptionClass, defineExceptionClass } from 'sqs-antidote';
import { announce, orders, TableName } from './orders.ts';
import { type Charge, payments } from './services.ts';

const orderFailures = defineExceptionClass(orders, {
  async finalServerRetry({ completed, started }, tx) {
    // Throwing here sends the message on to the dead queue.
    if (started.includes('charge')) throw new Error('The card may have been charged. Ask the payment provider.');
    const charge = completed.charge as Charge | undefined;
    if (!charge?.approved) return;
    const refund = await tx.once('refund', () => payments.refund(charge.id, { key: `refund ${tx.id}` }));
    tx.write({ Put: { TableName, Item: { id: `refund#${tx.id}`, chargeId: charge.id, refundId: refund.id } } });
  },
  methods: {
    place: ({ orderId }, tx) => announce(tx, 'Order Declined', { orderId }),
    pay: ({ orderId }, tx) => announce(tx, 'Payment Failed', { orderId }),
    cancelIfUnpaid() {
      throw new Error('The stock is still reserved.');
    },
  },
});

export const handler = createExceptionClass({ components: [orderFailures] });

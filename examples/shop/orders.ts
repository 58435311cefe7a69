// An order from reservation to payment. Each method's reads, writes, timers and events commit together or not at all.
import { defineComponent, NonRetryableError, recorder, type Transaction } from 'sqs-antidote';
import * as v from 'valibot';
import { courier, payments } from './services.ts';

export const TableName = process.env.SHOP_TABLE;

const Count = v.pipe(v.number(), v.integer(), v.minValue(1));
const OrderId = v.object({ orderId: v.string() });
const Payment = v.object({ ...OrderId.entries, card: v.string(), address: v.string() });
const Placement = v.object({ ...OrderId.entries, sku: v.string(), quantity: Count, payWithin: v.optional(Count) });

export type Product = { id: string; stock: number; cents: number };
export type Order = { id: string; status: string; sku: string; quantity: number; cents: number; timer: string };

export const productKey = (sku: string) => ({ id: `product#${sku}` });
export const orderKey = (orderId: string) => ({ id: `order#${orderId}` });

export function announce(tx: Transaction, DetailType: string, detail: object): void {
  tx.publish({ EventBusName: process.env.SALES_BUS, Source: 'shop', DetailType, Detail: JSON.stringify(detail) });
}

export const orders = defineComponent({
  name: 'Orders',
  schemas: { place: Placement, pay: Payment, cancelIfUnpaid: OrderId },
  methods: {
    async place({ orderId, sku, quantity, payWithin = 30 * 60 }: v.InferOutput<typeof Placement>, tx) {
      // If another order takes stock before this one commits, this method runs again.
      const product = await tx.get<Product>({ TableName, Key: productKey(sku) });
      if (!product || product.stock < quantity) throw new NonRetryableError('It is out of stock.');
      tx.write({ Put: { TableName, Item: { ...product, stock: product.stock - quantity } } });

      const timer = tx.send(cancellation(orderId), { delay: payWithin });

      const Item = { ...orderKey(orderId), status: 'reserved', sku, quantity, cents: product.cents * quantity, timer };
      tx.write({
        Put: { TableName, Item, ConditionExpression: 'attribute_not_exists(id)' },
        onConditionFailed: 'reject',
      });
    },

    async pay({ orderId, card, address }: v.InferOutput<typeof Payment>, tx) {
      const order = await tx.get<Order>({ TableName, Key: orderKey(orderId) });
      // A standard queue may deliver the payment first, so this one is worth a retry.
      if (!order) throw new Error('There is no such order yet.');
      if (order.status !== 'reserved') throw new NonRetryableError(`The order is already ${order.status}.`);

      // A later attempt gets the stored result. The key covers a crash inside the step.
      const charge = await tx.once('charge', () => payments.charge(card, order.cents, { key: tx.id }));
      if (!charge.approved) throw new NonRetryableError('The card was declined.');
      await courier.checkAddress(address);

      tx.write({ Put: { TableName, Item: { ...order, status: 'paid', address, chargeId: charge.id } } });
      tx.cancel(order.timer);
      announce(tx, 'Order Confirmed', { orderId });
    },

    async cancelIfUnpaid({ orderId }: v.InferOutput<typeof OrderId>, tx) {
      const order = await tx.get<Order>({ TableName, Key: orderKey(orderId) });
      if (order?.status !== 'reserved') return;
      const restock = { UpdateExpression: 'ADD stock :n', ExpressionAttributeValues: { ':n': order.quantity } };
      tx.write(
        { Put: { TableName, Item: { ...order, status: 'cancelled' } } },
        { Update: { TableName, Key: productKey(order.sku), ...restock } },
      );
      announce(tx, 'Order Cancelled', { orderId });
    },
  },
});

/** A component's type cannot refer to itself, so its message to itself is made out here. */
function cancellation(orderId: string): Parameters<Transaction['send']>[0] {
  const message = recorder<typeof orders>('Orders');
  message.cancelIfUnpaid({ orderId });
  return message;
}

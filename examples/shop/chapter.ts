import { PutCommand } from '@aws-sdk/lib-dynamodb';
import { createClient, recorder } from 'sqs-antidote/client';
import { createOperator } from 'sqs-antidote/operator';
import { documents, read } from '../documents.ts';
import type { Chapter } from '../tour/chapter.ts';
import { settle } from '../tour/settle.ts';
import { statusOf } from '../tour/status.ts';
import { type Order, orderKey, type orders, type Product, productKey } from './orders.ts';

const STORIES = [
  {
    subject: 'paid',
    address: '1 High Street',
    meaning: 'Reserved and paid for. Its 30-minute timer is cancelled.',
    expected: { order: 'paid', timer: 'discarded', stock: 0, refunded: false },
  },
  {
    subject: 'unpaid',
    payWithin: 2,
    meaning: 'Cancelled by its timer after 2 s. The teapot is back in stock.',
    expected: { order: 'cancelled', timer: 'committed', stock: 1, refunded: false },
  },
  {
    subject: 'refund',
    address: 'The Moon',
    meaning: 'Charged, and then refused by the courier. The exception class has refunded the charge.',
    expected: { order: 'reserved', timer: 'scheduled', stock: 0, refunded: true },
  },
];

export const shopChapter: Chapter = {
  title: 'Shop: a transaction with a read, a charge, a timer and an event.',

  async begin({ tables, named, say }) {
    const client = createClient({ application: 'Shop' });
    const operator = createOperator({ application: 'Shop' });

    // Each order has a product of its own and at most one payment, all with the same name.
    async function order({ subject, payWithin, address }: (typeof STORIES)[number]): Promise<void> {
      const orderId = named(subject);
      const Item = { ...productKey(orderId), stock: 1, cents: 2500 };
      await documents.send(new PutCommand({ TableName: tables.shop, Item }));
      const placement = recorder<typeof orders>('Orders');
      placement.place({ orderId, sku: orderId, quantity: 1, payWithin });
      const placed = await client.send(placement);
      await settle({ observe: () => statusOf(operator, placed), expected: 'committed' });
      if (!address) return;
      const payment = recorder<typeof orders>('Orders');
      payment.pay({ orderId, card: 'valid', address });
      await client.send(payment, { id: orderId });
    }
    say('Three customers order a teapot, and two of them pay.');
    await Promise.all(STORIES.map(order));

    async function observe(id: string) {
      const order = await read<Order>(tables.shop, orderKey(id));
      return {
        order: order?.status,
        timer: order && (await statusOf(operator, order.timer)),
        stock: (await read<Product>(tables.shop, productKey(id)))?.stock,
        refunded: (await read(tables.shop, { id: `refund#${id}` })) !== undefined,
      };
    }
    return STORIES.map((story) => ({ ...story, observe: () => observe(named(story.subject)) }));
  },
};

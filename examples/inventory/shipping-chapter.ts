import { createClient, recorder } from 'sqs-antidote/client';
import { read } from '../documents.ts';
import type { Chapter } from '../tour/chapter.ts';
import type { order, Step } from './shipping.ts';

function messagesOf(conversation: string, carrier: 'rail' | 'road') {
  const [book, pack, dispatch] = [newMessage(), newMessage(), newMessage()];
  book.book({ carrier });
  pack.pack();
  dispatch.dispatch();
  return [book, pack, dispatch].map((message) => ({ message, conversation }));
}

const newMessage = () => recorder<typeof order>('Order');

export const shippingChapter: Chapter = {
  title: 'Shipping: a conversation keeps its order on the ladder, and holds up no other.',

  async begin({ tables, named, say }) {
    const [held, flowing] = [named('order-A'), named('order-B')];
    const messages = [...messagesOf(held, 'rail'), ...messagesOf(flowing, 'road')];
    await createClient({ application: 'Shipping' }).sendAll(messages);
    say("Sent book, pack and dispatch for orders A and B. A's carrier is down.");

    const stepsOf = async (orderId: string) =>
      (await read<{ steps: Step[] }>(tables.shipments, { orderId }))?.steps ?? [];
    const attempts = (steps: Step[]) => steps.map(({ name, attempt }) => [name, attempt]);
    return [
      {
        subject: 'order-B',
        meaning: 'Went straight through, and was dispatched while A was still held.',
        expected: {
          attempts: [
            ['book', 1],
            ['pack', 1],
            ['dispatch', 1],
          ],
          overtook: true,
        },
        async observe() {
          const [ours, [theirFirst]] = await Promise.all([stepsOf(flowing), stepsOf(held)]);
          return { attempts: attempts(ours), overtook: ours.every(({ at }) => theirFirst && at < theirFirst.at) };
        },
      },
      {
        subject: 'order-A',
        meaning: 'Booked at the 6th attempt. Pack and dispatch waited with no attempt counted, and followed in order.',
        expected: [
          ['book', 6],
          ['pack', 1],
          ['dispatch', 1],
        ],
        observe: async () => attempts(await stepsOf(held)),
      },
    ];
  },
};

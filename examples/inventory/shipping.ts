import { createPlayer, defineComponent, type Transaction } from 'sqs-antidote';
import { label } from './label.ts';

export interface Step {
  readonly name: string;
  readonly attempt: number;
  readonly at: number;
}

/** The steps so far are the conversation's state, so each message sees what the one before it did. */
function note(name: string, tx: Transaction): void {
  const before = (tx.conversation.state ?? []) as Step[];
  const steps = [...before, { name, attempt: tx.attempt, at: Date.now() }];
  tx.conversation.state = steps;
  tx.write({ Put: { TableName: process.env.SHIPMENTS_TABLE, Item: { orderId: tx.conversation.handle, steps } } });
}

/** Each order is one conversation. */
export const order = defineComponent({
  name: 'Order',
  methods: {
    book({ carrier }: { carrier: 'rail' | 'road' }, tx) {
      // A stand-in for a carrier that is having a bad few minutes.
      if (carrier === 'rail' && tx.attempt <= 5) throw new Error('The carrier did not answer.');
      note('book', tx);
    },
    pack: (_: undefined, tx) => note('pack', tx),
    dispatch: (_: undefined, tx) => note('dispatch', tx),
  },
});

export const handler = createPlayer({ components: [order, label] });

import { type Component, createPlayer, defineComponent, recorder } from 'sqs-antidote';
import { read } from '../documents.ts';

const TableName = process.env.PARTS_TABLE;

export interface Part {
  readonly part: string;
  readonly stock: number;
  readonly obsolete?: boolean;
}

/** What the stockroom needs of the component that it replies to. */
type Requester = Component<'Job', { receive(args: { part: string }): void }>;

export const stockroom = defineComponent({
  name: 'Stockroom',
  methods: {
    async request({ part }: { part: string }, tx): Promise<void> {
      // The request was valid when it was sent. A change order since then has made it poison.
      if ((await read<Part>(TableName, { part }))?.obsolete) throw new Error('The part is obsolete.');
      tx.write({
        Update: {
          TableName,
          Key: { part },
          UpdateExpression: 'SET stock = stock - :one',
          ConditionExpression: 'stock >= :one AND attribute_not_exists(obsolete)',
          ExpressionAttributeValues: { ':one': 1 },
        },
      });
      const reply = recorder<Requester>('Job');
      reply.receive({ part });
      tx.conversation.reply(reply);
    },
  },
});

export const handler = createPlayer({ components: [stockroom] });

import { DeleteCommand, PutCommand } from '@aws-sdk/lib-dynamodb';
import { createClient, recorder } from 'sqs-antidote/client';
import { createOperator } from 'sqs-antidote/operator';
import { documents } from '../documents.ts';
import type { Chapter } from '../tour/chapter.ts';
import { settle } from '../tour/settle.ts';
import { statusOf } from '../tour/status.ts';
import type { label } from './label.ts';

const LABELS = 6;

export const outageChapter: Chapter = {
  title: 'An outage: the circuit opens, messages wait with no attempt counted, and it closes by itself.',

  async begin({ tables, named, say }) {
    const printer = named('printer');
    await documents.send(new PutCommand({ TableName: tables.outages, Item: { service: printer } }));

    const ids = Array.from({ length: LABELS }, (_, index) => named(`label-${index + 1}`));
    await createClient({ application: 'Shipping' }).sendAll(
      ids.map((id) => {
        const message = recorder<typeof label>('Label');
        message.print({ printer });
        return { message, id, conversation: id };
      }),
    );
    say(`Sent ${LABELS} labels to a printer that is down.`);

    const shipping = createOperator({ application: 'Shipping' });
    const observe = () => Promise.all(ids.map((id) => statusOf(shipping, id)));
    const all = (status: string) => ids.map(() => status);
    const during = await settle({ observe, expected: all('paused') });

    await documents.send(new DeleteCommand({ TableName: tables.outages, Key: { service: printer } }));
    say('The printer is back. Nobody tells the application.');
    return [
      {
        subject: 'outage',
        meaning: 'Every label was paused, and stopped climbing the ladder.',
        expected: all('paused'),
        observe: async () => during.observed,
      },
      {
        subject: 'recovery',
        meaning: 'A probe closed the circuit, and every label committed with no replay.',
        expected: all('committed'),
        observe,
      },
    ];
  },
};

import { QueryCommand } from '@aws-sdk/lib-dynamodb';
import { createClient, type Recorder, recorder } from 'sqs-antidote/client';
import { createOperator } from 'sqs-antidote/operator';
import { documents, read } from '../documents.ts';
import type { Chapter } from '../tour/chapter.ts';
import { statusOf } from '../tour/status.ts';
import type { account } from './account.ts';

type Account = Recorder<typeof account>;

const STORIES = [
  {
    subject: 'deposit',
    record: (calls: Account, account: string) => calls.deposit({ account, cents: 5000 }),
    meaning: 'Committed at once. The balance is $50.',
    expected: { status: 'committed', balance: 5000, declined: false, heard: {} },
  },
  {
    subject: 'cheque',
    record: (calls: Account, account: string) => calls.depositCheque({ account, cents: 2500 }),
    meaning: 'Committed on Bank_1, at its 8th attempt. The $25 was paid in once.',
    expected: { status: 'committed', balance: 2500, declined: false, heard: { 'Transaction Aborted': 7 } },
  },
  {
    subject: 'overdraft',
    record: (calls: Account, account: string) => calls.withdraw({ account, cents: 9900 }),
    meaning: 'Skipped the ladder and was compensated. The withdrawal is on file as declined.',
    expected: {
      status: 'compensated',
      balance: 0,
      declined: true,
      heard: { 'Transaction Aborted': 1, 'Message Compensated': 1 },
    },
  },
  {
    subject: 'poison',
    record: (calls: Account, account: string) => calls.depositForeign({ account, cents: 700, currency: 'XXX' }),
    meaning: 'Dead after 18 attempts, and kept for an operator. The subscriber heard of each one.',
    expected: {
      status: 'dead',
      balance: 0,
      declined: false,
      heard: { 'Transaction Aborted': 18, 'Message Dead Lettered': 1 },
    },
  },
];

export const bankChapter: Chapter = {
  title: 'Bank: the retry ladder. Its waits are cut here from minutes to seconds.',

  async begin({ tables, named, say }) {
    // Each message has an account of its own, with the same name.
    await createClient({ application: 'Bank' }).sendAll(
      STORIES.map(({ subject, record }) => {
        const message = recorder<typeof account>('Account');
        record(message, named(subject));
        return { message, id: named(subject) };
      }),
    );
    say('Sent a deposit, a cheque for a flaky service, an overdraft, and a poison message.');

    const bank = createOperator({ application: 'Bank' });
    const observe = async (id: string) => ({
      status: await statusOf(bank, id),
      balance: (await read<{ cents: number }>(tables.accounts, { account: id }))?.cents ?? 0,
      declined: (await read(tables.declines, { messageId: id })) !== undefined,
      heard: await failuresHeard(tables.failures, id),
    });
    return STORIES.map((story) => ({ ...story, observe: () => observe(named(story.subject)) }));
  },
};

/** How many events of each type the failure subscriber has filed for one message. */
async function failuresHeard(TableName: string, messageId: string): Promise<Record<string, number>> {
  const { Items = [] } = await documents.send(
    new QueryCommand({
      TableName,
      KeyConditionExpression: 'messageId = :messageId',
      ExpressionAttributeValues: { ':messageId': messageId },
    }),
  );
  const counts: Record<string, number> = {};
  for (const { type } of Items) counts[type] = (counts[type] ?? 0) + 1;
  return counts;
}

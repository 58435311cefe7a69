import { DynamoDBClient, QueryCommand, type QueryCommandInput } from '@aws-sdk/client-dynamodb';
import type { Slot } from '../core/items.ts';
import { keys } from '../core/layout.ts';
import type { Page, ShelfRange, Store } from '../ports.ts';
import { batchGet } from './batch-get.ts';
import { commit } from './commit.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { counterKeys, totalOf } from './counters.ts';
import { TABLE } from './deployment.ts';
import { duePartition, itemIn, keyIn, type StoredItem, shelfEntryIn, shelfPartition } from './rows.ts';
import { scanShards } from './scan-shards.ts';

type Query = Omit<QueryCommandInput, 'TableName'>;

export function dynamoStore(table: string, config: AwsConfig = {}): Store {
  const client = new DynamoDBClient(clientConfig(config));

  async function page<T>(query: Query, cursor: string | undefined, read: (stored: StoredItem) => T): Promise<Page<T>> {
    const ExclusiveStartKey = cursor ? JSON.parse(Buffer.from(cursor, 'base64url').toString()) : undefined;
    const { Items = [], LastEvaluatedKey } = await client.send(
      new QueryCommand({ TableName: table, ...query, ExclusiveStartKey }),
    );
    return {
      entries: Items.map(read),
      cursor: LastEvaluatedKey && Buffer.from(JSON.stringify(LastEvaluatedKey)).toString('base64url'),
    };
  }

  return {
    get: async (wanted) => (await batchGet(client, table, wanted)).map(itemIn),

    commit: (actions) => commit(client, table, actions),

    async line(handle, from, limit) {
      const { pk, sk } = keys.slot(handle, from);
      const query = {
        ...namesOf(TABLE),
        // The conversation's own item sorts before its slots, and nothing sorts after them.
        KeyConditionExpression: '#partition = :partition AND #sort >= :from',
        ExpressionAttributeValues: { ':partition': { S: pk }, ':from': { S: sk } },
        ConsistentRead: true,
      };
      let slots: Slot[] = [];
      let cursor: string | undefined;
      while (slots.length < limit) {
        const next = await page({ ...query, Limit: limit - slots.length }, cursor, (stored) => itemIn(stored) as Slot);
        slots = slots.concat(next.entries);
        cursor = next.cursor;
        if (!cursor) break;
      }
      return slots;
    },

    async shelf(shelf, shard, range) {
      if (isEmpty(range)) return { entries: [] };
      const { from, to, newestFirst, limit, cursor } = range;
      const bounds = boundsOf(range);
      const query = {
        IndexName: TABLE.shelfIndex.name,
        KeyConditionExpression: `#partition = :partition${bounds ? ` AND #sort ${bounds}` : ''}`,
        ExpressionAttributeNames: {
          '#partition': TABLE.shelfIndex.partitionKey,
          ...(bounds && { '#sort': TABLE.shelfIndex.sortKey }),
        },
        ExpressionAttributeValues: {
          ':partition': shelfPartition(shelf, shard),
          ...(from && { ':from': { S: from } }),
          ...(to && { ':to': { S: to } }),
        },
        ScanIndexForward: !newestFirst,
        Limit: limit,
      };
      return page(query, cursor, shelfEntryIn<typeof shelf>);
    },

    overdue(shard, now, cursor) {
      const query = {
        ...namesOf(TABLE.dueIndex),
        IndexName: TABLE.dueIndex.name,
        KeyConditionExpression: '#partition = :partition AND #sort <= :now',
        ExpressionAttributeValues: { ':partition': duePartition(shard), ':now': { N: String(now) } },
      };
      return page(query, cursor, keyIn);
    },

    scanShards: (cursor) => scanShards(client, table, cursor),

    counts: async () => totalOf(await batchGet(client, table, counterKeys())),
  };
}

const namesOf = ({ partitionKey, sortKey }: { partitionKey: string; sortKey: string }) => ({
  ExpressionAttributeNames: { '#partition': partitionKey, '#sort': sortKey },
});

/** DynamoDB answers these with an error, and not with an empty page. */
const isEmpty = ({ from = '', to, limit }: ShelfRange) =>
  limit === 0 || to === '' || (to !== undefined && Buffer.compare(Buffer.from(from), Buffer.from(to)) > 0);

function boundsOf({ from, to }: ShelfRange): string | undefined {
  if (from && to) return 'BETWEEN :from AND :to';
  if (from) return '>= :from';
  return to ? '<= :to' : undefined;
}

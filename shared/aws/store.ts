import { DynamoDBClient, QueryCommand, type QueryCommandInput } from '@aws-sdk/client-dynamodb';
import { AwsSignatureV4 } from '@aws-sdk/core/sigv4';
import type { BacklogEntry } from '../core/model/items.ts';
import { keys } from '../core/table/keys.ts';
import { compareSortKeys } from '../core/table/status-index.ts';
import type { Page, SortKeyRange, Store } from '../ports.ts';
import { batchGet } from './batch-get.ts';
import { commit } from './commit.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { counterKeys, totalOf } from './counters.ts';
import { TABLE } from './deployment.ts';
import { duePartition, itemIn, keyIn, type StoredItem, statusEntryIn, statusPartition, storedKey } from './rows.ts';
import { scanShards } from './scan-shards.ts';
import { describeKey, getUserItems } from './user-items.ts';

type Query = Omit<QueryCommandInput, 'TableName'>;

export function dynamoStore(table: string, config: AwsConfig = {}): Store {
  // The SDK's newer signer keeps its key between calls, and is not the default yet.
  const client = new DynamoDBClient({ ...clientConfig(config), signerConstructor: AwsSignatureV4 });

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
    get: async (wanted) => (await batchGet(client, table, wanted.map(storedKey))).map(itemIn),

    getItems: (wanted) => getUserItems(client, wanted),

    keyNamesOf: (TableName) => describeKey(client, TableName),

    commit: (actions) => commit(client, table, actions),

    async backlog(handle, from, limit) {
      const { pk, sk } = keys.backlogEntry(handle, from);
      const query = {
        ...namesOf(TABLE),
        // The conversation's own item sorts before its backlog entries, and nothing sorts after them.
        KeyConditionExpression: '#partition = :partition AND #sort >= :from',
        ExpressionAttributeValues: { ':partition': { S: pk }, ':from': { S: sk } },
        ConsistentRead: true,
      };
      let entries: BacklogEntry[] = [];
      let cursor: string | undefined;
      while (entries.length < limit) {
        const next = await page(
          { ...query, Limit: limit - entries.length },
          cursor,
          (stored) => itemIn(stored) as BacklogEntry,
        );
        entries = entries.concat(next.entries);
        cursor = next.cursor;
        if (!cursor) break;
      }
      return entries;
    },

    async byStatus(status, shard, range) {
      if (isEmpty(range)) return { entries: [] };
      const { from, to, newestFirst, limit, cursor } = range;
      const bounds = boundsOf(range);
      const query = {
        IndexName: TABLE.statusIndex.name,
        KeyConditionExpression: `#partition = :partition${bounds ? ` AND #sort ${bounds}` : ''}`,
        ExpressionAttributeNames: {
          '#partition': TABLE.statusIndex.partitionKey,
          ...(bounds && { '#sort': TABLE.statusIndex.sortKey }),
        },
        ExpressionAttributeValues: {
          ':partition': statusPartition(status, shard),
          ...(from && { ':from': { S: from } }),
          ...(to && { ':to': { S: to } }),
        },
        ScanIndexForward: !newestFirst,
        Limit: limit,
      };
      return page(query, cursor, statusEntryIn<typeof status>);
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

    counts: async () => totalOf(await batchGet(client, table, counterKeys().map(storedKey))),
  };
}

const namesOf = ({ partitionKey, sortKey }: { partitionKey: string; sortKey: string }) => ({
  ExpressionAttributeNames: { '#partition': partitionKey, '#sort': sortKey },
});

/** Whether a range can hold nothing. DynamoDB would answer such a query with an error, and not with an empty page. */
const isEmpty = ({ from = '', to, limit }: SortKeyRange) =>
  limit === 0 || to === '' || (to !== undefined && compareSortKeys(from, to) > 0);

function boundsOf({ from, to }: SortKeyRange): string | undefined {
  if (from && to) return 'BETWEEN :from AND :to';
  if (from) return '>= :from';
  return to ? '<= :to' : undefined;
}

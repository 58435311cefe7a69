import { type DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import type { ShardScan } from '../ports.ts';
import { TABLE } from './deployment.ts';
import { type StoredItem, shardIn } from './rows.ts';

/** About 60 read units of the larger index. */
const PAGE = 1000;

/** Reads one page of each index. The cursor has a position in each, and one that has reached its end starts again. */
export async function scanShards(client: DynamoDBClient, table: string, cursor = '{}'): Promise<ShardScan> {
  const positions: Record<string, StoredItem | undefined> = JSON.parse(cursor);
  let shards = 0;
  await Promise.all(
    [TABLE.statusIndex, TABLE.dueIndex].map(async ({ name, partitionKey }) => {
      const { Items = [], LastEvaluatedKey } = await client.send(
        new ScanCommand({
          TableName: table,
          IndexName: name,
          ProjectionExpression: '#partition',
          ExpressionAttributeNames: { '#partition': partitionKey },
          Limit: PAGE,
          ExclusiveStartKey: positions[name],
        }),
      );
      shards = Math.max(shards, ...Items.map((item) => shardIn(item[partitionKey]) + 1));
      positions[name] = LastEvaluatedKey;
    }),
  );
  return { shards, cursor: Object.values(positions).some(Boolean) ? JSON.stringify(positions) : undefined };
}

import { BatchGetItemCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import pLimit from 'p-limit';
import { chunked } from '../core/model/chunked.ts';
import type { StoredItem } from './rows.ts';

const KEYS_PER_CALL = 100;
const CALLS_AT_ONCE = 32;

class UnprocessedKeysError extends Error {
  override name = 'UnprocessedKeysError';
}

/** A consistent read of all of the keys, or a throw: a key that was left out would be taken for a missing item. */
export async function batchGet(
  client: DynamoDBClient,
  table: string,
  keys: readonly StoredItem[],
): Promise<StoredItem[]> {
  if (keys.length <= KEYS_PER_CALL) return getChunk(client, table, keys);
  const chunks = chunked(keys, KEYS_PER_CALL);
  return (await pLimit(CALLS_AT_ONCE).map(chunks, (chunk) => getChunk(client, table, chunk))).flat();
}

/** Large items come a megabyte at a time, so only a call that reads nothing is a failure. */
async function getChunk(client: DynamoDBClient, table: string, keys: readonly StoredItem[]): Promise<StoredItem[]> {
  const found: StoredItem[] = [];
  for (let Keys = [...keys]; Keys.length > 0;) {
    const { Responses = {}, UnprocessedKeys = {} } = await client.send(
      new BatchGetItemCommand({ RequestItems: { [table]: { Keys, ConsistentRead: true } } }),
    );
    // A table that is asked for by its ARN may answer under its name.
    found.push(...Object.values(Responses).flat());
    const asked = Keys.length;
    Keys = Object.values(UnprocessedKeys)[0]?.Keys ?? [];
    if (Keys.length === asked) throw new UnprocessedKeysError(`DynamoDB left ${asked} keys of ${table} unread.`);
  }
  return found;
}

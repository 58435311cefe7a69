import { BatchGetItemCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import pRetry from 'p-retry';
import { chunked } from '../core/model/chunked.ts';
import type { StoredItem } from './rows.ts';

const KEYS_PER_CALL = 100;
const CALLS_AT_ONCE = 32;

/** Waits 1.6 to 3.2 s in all. */
const BACKOFF = { retries: 6, minTimeout: 25, randomize: true };

class UnprocessedKeysError extends Error {
  override name = 'UnprocessedKeysError';
}

/** A consistent read of all of the keys, or a throw: a key that was left out would be taken for a missing item. */
export async function batchGet(
  client: DynamoDBClient,
  table: string,
  keys: readonly StoredItem[],
): Promise<StoredItem[]> {
  const chunks = chunked(keys, KEYS_PER_CALL);
  const found = await pMap(chunks, (chunk) => getChunk(client, table, chunk), { concurrency: CALLS_AT_ONCE });
  return found.flat();
}

async function getChunk(client: DynamoDBClient, table: string, keys: StoredItem[]): Promise<StoredItem[]> {
  const found: StoredItem[] = [];
  let Keys = keys;

  async function getSome(): Promise<void> {
    const { Responses = {}, UnprocessedKeys = {} } = await client.send(
      new BatchGetItemCommand({ RequestItems: { [table]: { Keys, ConsistentRead: true } } }),
    );
    // A table that is asked for by its ARN may answer under its name.
    found.push(...Object.values(Responses).flat());
    const asked = Keys.length;
    Keys = Object.values(UnprocessedKeys)[0]?.Keys ?? [];
    if (Keys.length === asked) throw new UnprocessedKeysError(`DynamoDB left ${asked} keys of ${table} unread.`);
  }

  // Large items come a megabyte at a time, so only a call that reads nothing is a failure. The SDK retries other errors.
  while (Keys.length > 0)
    await pRetry(getSome, { ...BACKOFF, shouldRetry: ({ error }) => error instanceof UnprocessedKeysError });
  return found;
}

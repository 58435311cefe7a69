import { BatchGetItemCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import pRetry from 'p-retry';
import { chunked } from '../core/model/chunked.ts';
import type { Key } from '../core/table/keys.ts';
import { type StoredItem, storedKey } from './rows.ts';

const KEYS_PER_CALL = 100;
const CALLS_AT_ONCE = 32;

/** Waits 1.6 to 3.2 s in all. */
const BACKOFF = { retries: 6, minTimeout: 25, randomize: true };

class UnprocessedKeysError extends Error {
  override name = 'UnprocessedKeysError';
}

/** A consistent read of all of the keys, or a throw: a key that was left out would be taken for a missing item. */
export async function batchGet(client: DynamoDBClient, table: string, keys: readonly Key[]): Promise<StoredItem[]> {
  const chunks = chunked(keys, KEYS_PER_CALL);
  const found = await pMap(chunks, (chunk) => getChunk(client, table, chunk), { concurrency: CALLS_AT_ONCE });
  return found.flat();
}

function getChunk(client: DynamoDBClient, table: string, keys: readonly Key[]): Promise<StoredItem[]> {
  const found: StoredItem[] = [];
  let Keys = keys.map(storedKey);

  async function getTheRest() {
    const { Responses, UnprocessedKeys } = await client.send(
      new BatchGetItemCommand({ RequestItems: { [table]: { Keys, ConsistentRead: true } } }),
    );
    found.push(...(Responses?.[table] ?? []));
    Keys = UnprocessedKeys?.[table]?.Keys ?? [];
    if (Keys.length > 0) throw new UnprocessedKeysError(`DynamoDB left ${Keys.length} keys of ${table} unread.`);
    return found;
  }

  // The SDK has already retried every other error.
  return pRetry(getTheRest, { ...BACKOFF, shouldRetry: ({ error }) => error instanceof UnprocessedKeysError });
}

import { DescribeTableCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import { reasonFor } from '../core/model/reason.ts';
import type { ItemAddress } from '../core/table/reads.ts';
import { textOfAddress } from '../core/table/reads.ts';
import type { Values } from '../core/table/values.ts';
import { batchGet } from './batch-get.ts';
import { unmarshalled } from './marshalled.ts';
import type { StoredItem } from './rows.ts';

/** Reads the user's items with one call for each table. DynamoDB answers in any order, so they are matched by key. */
export async function getUserItems(
  client: DynamoDBClient,
  wanted: readonly ItemAddress[],
): Promise<(Values | undefined)[]> {
  const found = new Map<string, Values>();

  async function readTable(TableName: string | undefined): Promise<void> {
    const keys = wanted.filter((address) => address.TableName === TableName).map(({ Key = {} }) => Key);
    const keyNames = Object.keys(keys[0] ?? {});
    const storedKeys = keys.map((key) => marshalledKey(TableName, key));
    for (const stored of await batchGet(client, TableName ?? '', storedKeys)) {
      const item = unmarshalled(stored);
      found.set(
        textOfAddress({ TableName, Key: Object.fromEntries(keyNames.map((name) => [name, item[name]])) }),
        item,
      );
    }
  }

  await Promise.all([...new Set(wanted.map(({ TableName }) => TableName))].map(readTable));
  return wanted.map((address) => found.get(textOfAddress(address)));
}

/** A key that cannot be sent is refused as DynamoDB would refuse it, so that it is not taken for an outage. */
function marshalledKey(table: string | undefined, key: Values): StoredItem {
  try {
    const missing = Object.keys(key).find((name) => key[name] === undefined);
    if (missing !== undefined) throw new Error(`A key of ${table} has no value for ${missing}.`);
    return marshall(key);
  } catch (error) {
    throw Object.assign(new Error(reasonFor(error).message), { name: 'ValidationException' });
  }
}

export async function describeKey(client: DynamoDBClient, TableName: string): Promise<string[] | undefined> {
  const { Table } = await client.send(new DescribeTableCommand({ TableName }));
  return Table?.KeySchema?.map(({ AttributeName = '' }) => AttributeName);
}

import { DynamoDBClient, GetItemCommand, PutItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import type { SQSRecord } from 'aws-lambda';
import { ADD_CENTS, accountOf, type Order, putFor } from './order.ts';

export const dynamo = new DynamoDBClient();

/** Not through the document client, which would cost the other contenders more to load and to call. */
export async function save(record: SQSRecord): Promise<void> {
  const order: Order = JSON.parse(record.body);
  if (order.action === 'rewrite') return rewrite(order);
  if (order.action === 'add') return add(order);
  const put = putFor(order);
  if (put) await dynamo.send(new PutItemCommand({ ...put, Item: marshall(put.Item) }));
}

/** The FIFO group keeps other writers away, so the put needs no condition. */
async function rewrite(order: Order): Promise<void> {
  const { TableName, Key } = accountOf(order);
  const { Item } = await dynamo.send(new GetItemCommand({ TableName, Key: marshall(Key), ConsistentRead: true }));
  const cents = Number(Item?.cents?.N ?? 0) + order.cents;
  await dynamo.send(new PutItemCommand({ TableName, Item: marshall({ ...Key, cents }) }));
}

async function add(order: Order): Promise<void> {
  const { TableName, Key } = accountOf(order);
  const ExpressionAttributeValues = marshall({ ':cents': order.cents });
  await dynamo.send(
    new UpdateItemCommand({ TableName, Key: marshall(Key), UpdateExpression: ADD_CENTS, ExpressionAttributeValues }),
  );
}

import {
  ConditionalCheckFailedException,
  type DynamoDBClient,
  type DynamoDBServiceException,
  type Put,
  PutItemCommand,
  type CancellationReason as SdkCancellationReason,
  TransactionCanceledException,
  TransactionConflictException,
  type TransactWriteItem,
  TransactWriteItemsCommand,
} from '@aws-sdk/client-dynamodb';
import { UNSAVED } from '../core/model/items.ts';
import { reasonFor } from '../core/model/reason.ts';
import type { Action, CancellationReason, CommitResult } from '../core/table/transaction.ts';
import { counterUpdate } from './counters.ts';
import { TABLE } from './deployment.ts';
import { codeOf } from './failures.ts';
import { marshalled } from './marshalled.ts';
import { storedKey, storedRow } from './rows.ts';

const REFUSALS = /Validation|Serialization|ResourceNotFound|AccessDenied|RequestEntityTooLarge/;
const PAYLOAD_TOO_LARGE = 413;

export async function commit(client: DynamoDBClient, table: string, actions: readonly Action[]): Promise<CommitResult> {
  let TransactItems: TransactWriteItem[];
  try {
    TransactItems = actions.map((action) => transactItemOf(action, table));
  } catch (error) {
    return { status: 'refused', reason: reasonFor(error) };
  }

  const lonePut = actions.length === 1 && actions[0]?.type === 'put' ? TransactItems[0]?.Put : undefined;
  try {
    if (lonePut) return await putAlone(client, lonePut);
    // The SDK adds a ClientRequestToken, so its retries cannot apply a transaction twice.
    if (actions.length > 0) await client.send(new TransactWriteItemsCommand({ TransactItems }));
    return { status: 'committed' };
  } catch (error) {
    if (error instanceof TransactionCanceledException) {
      const reasons = actions.map((_, index) => reasonOf(error.CancellationReasons?.[index]));
      if (reasons.some(Boolean)) return { status: 'cancelled', reasons };
    }
    if (isRefusal(error)) return { status: 'refused', reason: reasonFor(error) };
    throw error;
  }
}

/** Outside a transaction, a write costs half as much. */
async function putAlone(client: DynamoDBClient, put: Put): Promise<CommitResult> {
  try {
    await client.send(new PutItemCommand(put));
    return { status: 'committed' };
  } catch (error) {
    // PutItem has no request token. After a retry, our own first try may be stored, whatever the second met.
    const isUnmet = error instanceof ConditionalCheckFailedException;
    const isBusy = error instanceof TransactionConflictException;
    if (!(isUnmet || isBusy) || (error.$metadata.attempts ?? 1) > 1) throw error;
    return { status: 'cancelled', reasons: [{ type: isUnmet ? 'condition' : 'busy', reason: reasonFor(error) }] };
  }
}

export function transactItemOf(action: Action, TableName: string): TransactWriteItem {
  switch (action.type) {
    case 'put': {
      const condition = action.expect === undefined ? undefined : conditionOf(action.expect);
      return { Put: { TableName, Item: storedRow(action.row), ...condition } };
    }
    case 'remove':
      return { Delete: { TableName, Key: storedKey(action.key) } };
    case 'check':
      return { ConditionCheck: { TableName, Key: storedKey(action.key), ...conditionOf(action.expect) } };
    case 'count':
      return { Update: counterUpdate(TableName, action.by) };
    case 'write':
      return marshalled(action.write);
  }
}

function conditionOf(version: string) {
  if (version === UNSAVED) return { ConditionExpression: `attribute_not_exists(${TABLE.partitionKey})` };
  return {
    ConditionExpression: '#version = :version',
    ExpressionAttributeNames: { '#version': 'version' },
    ExpressionAttributeValues: { ':version': { S: version } },
  };
}

const REASONS: Readonly<Record<string, CancellationReason['type']>> = {
  ConditionalCheckFailed: 'condition',
  ValidationError: 'invalid',
  ItemCollectionSizeLimitExceeded: 'invalid',
};

function reasonOf({ Code = 'None', Message = '' }: SdkCancellationReason = {}): CancellationReason | undefined {
  if (Code === 'None') return undefined;
  // An unknown code is treated like a conflict or a throttle, so that it does not count as a failed attempt.
  return { type: REASONS[Code] ?? 'busy', reason: reasonFor({ name: Code, message: Message }) };
}

function isRefusal(error: unknown): boolean {
  // A 413 need not have a body that the SDK can read, and then it is not one of the SDK's own errors.
  const { $metadata } = Object(error) as Partial<DynamoDBServiceException>;
  return REFUSALS.test(codeOf(error)) || $metadata?.httpStatusCode === PAYLOAD_TOO_LARGE;
}

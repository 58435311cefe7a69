import { DYNAMODB } from '../../core/model/limits.ts';
import { addressIn, performNow, validate } from './dynalite.ts';
import type { Storage } from './storage.ts';
import { DynamoDbError, type WireItem, type WireRequest } from './wire.ts';

export const ONE_ITEM_TWICE = 'Transaction request cannot include multiple operations on one item';

/** dynalite has no ConditionCheck, so one is run as a delete with its condition, and then undone. */
const OPERATIONS = { Put: 'PutItem', Update: 'UpdateItem', Delete: 'DeleteItem', ConditionCheck: 'DeleteItem' };

export type WireAction = { readonly [Kind in keyof typeof OPERATIONS]?: WireRequest };

export interface WireReason {
  readonly Code: 'ConditionalCheckFailed' | 'ValidationError';
  readonly Message: string;
  readonly Item?: WireItem | undefined;
}

/**
 * TransactWriteItems, which dynalite lacks. It returns why each action failed, if it did, and keeps the writes only if
 * none failed and it is no dry run. It throws what DynamoDB would refuse whole.
 */
export function transact(storage: Storage, actions: readonly WireAction[], dryRun = false): (WireReason | undefined)[] {
  if (actions.length > DYNAMODB.maxActions) throw invalid(`A transaction has at most ${DYNAMODB.maxActions} actions.`);
  const prepared = actions.map((action) => prepare(storage, action));
  if (new Set(prepared.map(({ address }) => address)).size < prepared.length) throw invalid(ONE_ITEM_TWICE);

  let reasons: (WireReason | undefined)[] = [];
  storage.tentatively(() => {
    reasons = prepared.map(({ run }) => run());
    return !dryRun && !reasons.some(Boolean);
  });
  return reasons;
}

function prepare(storage: Storage, action: WireAction) {
  const [kind, ...others] = Object.keys(action) as (keyof WireAction)[];
  const given = kind && Object.hasOwn(OPERATIONS, kind) && others.length === 0 && action[kind];
  if (!given) throw invalid('TransactItems can only contain one of Check, Put, Update or Delete');
  const { ReturnValuesOnConditionCheckFailure: returned, ...fields } = given;
  const request = validate(storage, OPERATIONS[kind], fields);
  const address = addressIn(storage, request);

  function run(): WireReason | undefined {
    try {
      storage.tentatively(() => {
        performNow(storage, OPERATIONS[kind as keyof WireAction], request);
        return kind !== 'ConditionCheck';
      });
      return undefined;
    } catch (error) {
      if (!(error instanceof DynamoDbError)) throw error;
      if (error.name !== 'ConditionalCheckFailedException') return { Code: 'ValidationError', Message: error.message };
      const { Item } = returned === 'ALL_OLD' ? performNow(storage, 'GetItem', address) : {};
      return { Code: 'ConditionalCheckFailed', Message: error.message, Item };
    }
  }
  return { address: JSON.stringify(address), run };
}

const invalid = (message: string) => new DynamoDbError('ValidationException', message);

import { perform, performNow, validate } from './dynalite.ts';
import type { Storage } from './storage.ts';
import { transact, type WireAction } from './transact.ts';
import { DynamoDbError, type WireRequest } from './wire.ts';

const LEFT_TO_DYNALITE = [
  'GetItem',
  'PutItem',
  'UpdateItem',
  'DeleteItem',
  'Query',
  'Scan',
  'BatchGetItem',
  'BatchWriteItem',
  'DescribeTable',
];

/** Answers a request in DynamoDB's JSON, or throws a `DynamoDbError`. */
export async function answer(storage: Storage, operation: string, request: WireRequest): Promise<object> {
  if (LEFT_TO_DYNALITE.includes(operation)) return perform(storage, operation, validate(storage, operation, request));
  switch (operation) {
    case 'ListTables':
      return { TableNames: [...storage.descriptions.keys()].sort() };
    case 'TransactGetItems': {
      const gets = (request.TransactItems ?? []) as { Get: WireRequest }[];
      return { Responses: gets.map(({ Get }) => performNow(storage, 'GetItem', validate(storage, 'GetItem', Get))) };
    }
    case 'TransactWriteItems': {
      const reasons = transact(storage, (request.TransactItems ?? []) as WireAction[]);
      if (!reasons.some(Boolean)) return {};
      const CancellationReasons = reasons.map((reason) => reason ?? { Code: 'None' });
      const codes = CancellationReasons.map(({ Code }) => Code).join(', ');
      const message = `Transaction cancelled, please refer cancellation reasons for specific reasons [${codes}]`;
      throw new DynamoDbError('TransactionCanceledException', message, { CancellationReasons });
    }
    default:
      throw new DynamoDbError('UnknownOperationException', `The test kit's tables do not support ${operation}.`);
  }
}

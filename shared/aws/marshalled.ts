import type { TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { marshall, NumberValueImpl, unmarshall } from '@aws-sdk/util-dynamodb';
import { pathOfRoundedNumber } from '../core/model/json-text.ts';
import type { Values } from '../core/table/values.ts';
import type { Write } from '../core/table/writes.ts';
import { OPERATIONS } from '../core/table/writes.ts';
import type { StoredItem } from './rows.ts';

const VALUE_FIELDS = ['Item', 'Key', 'ExpressionAttributeValues'];

// An imprecise number was refused when it was staged. The SDK's own check would also refuse an exact one in a set that
// begins with a small number.
const OPTIONS = { removeUndefinedValues: true, allowImpreciseNumbers: true };

/** A handler's write as the document client would send it. Throws for a value that DynamoDB has no type for. */
export function marshalled(write: Write): TransactWriteItem {
  const operations = OPERATIONS.filter((name) => write[name]);
  return Object.fromEntries(operations.map((name) => [name, withValuesMarshalled({ ...write[name] })]));
}

function withValuesMarshalled(fields: Values): Values {
  for (const name of VALUE_FIELDS) {
    if (fields[name]) fields[name] = marshall(fields[name], OPTIONS);
  }
  return fields;
}

/** One of the user's items as the document client would give it, but with no number rounded. */
export const unmarshalled = (item: StoredItem): Values => unmarshall(item, { wrapNumbers: exactNumber });

function exactNumber(text: string): number | bigint | NumberValueImpl {
  const number = Number(text);
  if (Math.abs(number) <= Number.MAX_SAFE_INTEGER && pathOfRoundedNumber(`[${text}]`) === undefined) return number;
  return /^-?\d+$/.test(text) ? BigInt(text) : NumberValueImpl.from(text);
}

import type { TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import type { Write } from '../core/table/writes.ts';

const VALUE_FIELDS = ['Item', 'Key', 'ExpressionAttributeValues'];

/** A handler's write as the document client would send it. Throws for a value that DynamoDB has no type for. */
export function marshalled(write: Write): TransactWriteItem {
  const operations = Object.entries(write).filter(([, operation]) => operation);
  return Object.fromEntries(operations.map(([name, operation]) => [name, withValuesMarshalled(operation)]));
}

function withValuesMarshalled(operation: Record<string, unknown>): Record<string, unknown> {
  const fields = { ...operation };
  for (const name of VALUE_FIELDS) {
    if (fields[name]) fields[name] = marshall(fields[name], { removeUndefinedValues: true });
  }
  return fields;
}

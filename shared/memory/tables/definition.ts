import { InvalidInputError } from '../../core/model/errors.ts';

/** The name of a string attribute, or a name and a type, as CDK takes them. */
export type KeyAttribute = string | { readonly name: string; readonly type: 'S' | 'N' | 'B' };

export interface KeyDefinition {
  readonly partitionKey: KeyAttribute;
  readonly sortKey?: KeyAttribute | undefined;
}

export interface TableDefinition extends KeyDefinition {
  /** Global secondary indexes, by name. Each holds every attribute, and is never behind. */
  readonly indexes?: Readonly<Record<string, KeyDefinition>> | undefined;
}

export type TableDescription = ReturnType<typeof describeTable>;

/** What CreateTable takes for such a table. */
export function describeTable(TableName: string, table: TableDefinition) {
  const indexes = Object.entries(table?.indexes ?? {});
  const types = new Map<string, string>();

  function schemaOf(key: KeyDefinition, owner: string) {
    if (!key?.partitionKey) throw new InvalidInputError(`${owner} needs a partitionKey, such as 'id'.`);
    return [key.partitionKey, ...(key.sortKey ? [key.sortKey] : [])].map((attribute, index) => {
      const { name, type } = typeof attribute === 'string' ? { name: attribute, type: 'S' } : attribute;
      if ((types.get(name) ?? type) !== type) throw new InvalidInputError(`${owner} gives ${name} a second type.`);
      types.set(name, type);
      return { AttributeName: name, KeyType: index === 0 ? 'HASH' : 'RANGE' };
    });
  }

  const KeySchema = schemaOf(table, `The table ${TableName}`);
  const GlobalSecondaryIndexes = indexes.map(([IndexName, key]) => ({
    IndexName,
    KeySchema: schemaOf(key, `The index ${IndexName} of ${TableName}`),
    Projection: { ProjectionType: 'ALL' },
  }));
  return {
    TableName,
    KeySchema,
    ...(indexes.length > 0 && { GlobalSecondaryIndexes }),
    AttributeDefinitions: [...types].map(([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
    BillingMode: 'PAY_PER_REQUEST',
  };
}

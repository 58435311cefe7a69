import type { CreateTableInput } from '@aws-sdk/client-dynamodb';
import { TABLE } from '../../shared/aws/deployment.ts';

export type TableShape = Omit<CreateTableInput, 'TableName'>;

const keySchema = ({ partitionKey, sortKey }: { partitionKey: string; sortKey: string }) => [
  { AttributeName: partitionKey, KeyType: 'HASH' as const },
  { AttributeName: sortKey, KeyType: 'RANGE' as const },
];

/** An application's table, for those who make one without the construct. */
export const OUR_TABLE: TableShape = {
  KeySchema: keySchema(TABLE),
  AttributeDefinitions: [TABLE, TABLE.statusIndex, TABLE.dueIndex].flatMap(keySchema).map(({ AttributeName }) => ({
    AttributeName,
    AttributeType: AttributeName === TABLE.dueIndex.sortKey ? 'N' : 'S',
  })),
  GlobalSecondaryIndexes: [
    {
      IndexName: TABLE.statusIndex.name,
      KeySchema: keySchema(TABLE.statusIndex),
      Projection: { ProjectionType: 'INCLUDE', NonKeyAttributes: [...TABLE.statusIndex.projected] },
    },
    {
      IndexName: TABLE.dueIndex.name,
      KeySchema: keySchema(TABLE.dueIndex),
      Projection: { ProjectionType: 'KEYS_ONLY' },
    },
  ],
};

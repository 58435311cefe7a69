import { DeleteItemCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { type AwsConfig, clientConfig } from './config.ts';
import { TABLE } from './deployment.ts';
import { storedKey } from './rows.ts';

/** Whether IAM lets the caller write to the table. The condition cannot hold, so nothing is ever deleted. */
export async function mayWrite(table: string, config: AwsConfig = {}): Promise<boolean> {
  const client = new DynamoDBClient(clientConfig(config));
  try {
    await client.send(
      new DeleteItemCommand({
        TableName: table,
        Key: storedKey({ pk: 'write-probe', sk: '#' }),
        ConditionExpression: `attribute_exists(${TABLE.partitionKey}) AND attribute_not_exists(${TABLE.partitionKey})`,
      }),
    );
    return true;
  } catch (error) {
    const name = error instanceof Error ? error.name : undefined;
    if (name === 'ConditionalCheckFailedException') return true;
    if (name === 'AccessDeniedException') return false;
    throw error;
  } finally {
    client.destroy();
  }
}

// Gets credentials from a profile in both ways: through a client's own chain, and from the provider by name.
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { fromIni } from '@aws-sdk/credential-provider-ini';

export async function handler() {
  const providers = [new DynamoDBClient({ profile: 'shop' }).config.credentials, fromIni({ profile: 'shop' })];
  return Promise.all(providers.map(async (provide) => (await provide()).accessKeyId));
}

// The emulators check no signature, and the store does not use the SDK's default signer.
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import { dynamoStore } from '../../../shared/aws/store.ts';
import { keys } from '../../../shared/core/table/keys.ts';
import { stubAws } from '../../support/stub-aws.ts';

async function defaultSignatureOf(received, config) {
  const names = /SignedHeaders=([^,]+)/.exec(received.authorization)[1].split(';');
  const headers = Object.fromEntries(names.map((name) => [name, received[name]]));
  const signingDate = new Date(received['x-amz-date'].replace(/(....)(..)(..T..)(..)(..Z)/, '$1-$2-$3:$4:$5'));
  const signer = await new DynamoDBClient(config).config.signer();
  const signed = await signer.sign({ method: 'POST', path: '/', headers }, { signingDate });
  return signed.headers.authorization;
}

test('the store signs as the default signer does, also after its credentials have changed', async () => {
  const { config, requests } = await stubAws({});
  let current = config.credentials;
  const store = dynamoStore('table', { ...config, credentials: async () => current });

  for (const name of ['first', 'second']) {
    // Credentials that are about to expire are asked for again on each call.
    current = { accessKeyId: 'test', secretAccessKey: name, sessionToken: name, expiration: new Date() };
    await store.get([keys.message('é')]);
    const { headers } = requests.at(-1);
    expect(headers['x-amz-security-token']).toBe(name);
    expect(headers.authorization).toBe(await defaultSignatureOf(headers, { ...config, credentials: current }));
  }
});

import type { Mappings } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { codeOf } from './failures.ts';
import { lazyClient } from './lazy.ts';

export function lambdaMappings(ids: readonly string[] = [], config: AwsConfig = {}): Mappings {
  const lambda = lazyClient(
    () => import('./sdk/lambda.ts'),
    (sdk) => new sdk.LambdaClient(clientConfig(config)),
  );

  async function stateOf(id: string) {
    const { sdk, client } = await lambda();
    const { State } = await client.send(new sdk.GetEventSourceMappingCommand({ UUID: id }));
    if (State === 'Enabled') return 'on';
    return State === 'Disabled' ? 'off' : 'changing';
  }

  return {
    list: () => Promise.all(ids.map(async (id) => ({ id, state: await stateOf(id) }))),

    async setEnabled(id, on) {
      const { sdk, client } = await lambda();
      try {
        await client.send(new sdk.UpdateEventSourceMappingCommand({ UUID: id, Enabled: on }));
        return true;
      } catch (error) {
        if (/ResourceInUse|ResourceConflict/.test(codeOf(error))) return false;
        throw error;
      }
    },
  };
}

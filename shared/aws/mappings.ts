import type { MappingState, Mappings } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { codeOf } from './failures.ts';
import { lazyClient } from './lazy.ts';

const lambdaClient = (config: AwsConfig, overrides: { maxAttempts?: number } = {}) =>
  lazyClient(
    () => import('./sdk/lambda.ts'),
    (sdk) => new sdk.LambdaClient({ ...clientConfig(config), ...overrides }),
  );

async function stateOf(lambda: ReturnType<typeof lambdaClient>, id: string): Promise<MappingState['state']> {
  const { sdk, client } = await lambda();
  const { State } = await client.send(new sdk.GetEventSourceMappingCommand({ UUID: id }));
  if (State === 'Enabled') return 'on';
  return State === 'Disabled' ? 'off' : 'changing';
}

/** Reads a mapping's state in one call. After a throttle or a passing fault it is `unknown`, since retries use up the quota. */
export function mappingStateOnce(config: AwsConfig): (id: string) => Promise<MappingState['state'] | 'unknown'> {
  const lambda = lambdaClient(config, { maxAttempts: 1 });
  return (id) =>
    stateOf(lambda, id).catch((error: unknown) => {
      const status: number | undefined = Object(error).$metadata?.httpStatusCode;
      const mayPass = status === undefined || status === 429 || status >= 500;
      if (mayPass || /TooManyRequests|Throttl/.test(codeOf(error))) return 'unknown';
      throw error;
    });
}

export function lambdaMappings(ids: readonly string[] = [], config: AwsConfig = {}): Mappings {
  const lambda = lambdaClient(config);

  return {
    list: () => Promise.all(ids.map(async (id) => ({ id, state: await stateOf(lambda, id) }))),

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

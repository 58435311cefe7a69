import { isFields, parseFields } from '../core/model/json.ts';
import { reasonFor } from '../core/model/reason.ts';
import { SECOND } from '../core/model/settings.ts';
import type { PlayerProbe } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { codeOf } from './failures.ts';
import { BUSY, crashReason } from './function-error.ts';
import { lazyClient } from './lazy.ts';

/** Lambda allows 10 s for a start, and then begins it again. Two probes must fit in one round of the supervisor. */
const TIMEOUT_MS = 20 * SECOND;

export function lambdaPlayer(playerFunction: string | undefined, config: AwsConfig = {}): PlayerProbe {
  const { requestTimeoutMs = TIMEOUT_MS } = config;
  const lambda = lazyClient(
    () => import('./sdk/lambda.ts'),
    (sdk) => new sdk.LambdaClient({ ...clientConfig({ ...config, requestTimeoutMs }), maxAttempts: 1 }),
  );

  return {
    async probe() {
      const { sdk, client } = await lambda();
      try {
        const { FunctionError, Payload } = await client.send(
          new sdk.InvokeCommand({ FunctionName: playerFunction, Payload: JSON.stringify({ Records: [] }) }),
        );
        if (!FunctionError) return { status: 'started' };
        return {
          status: 'failed',
          reason: crashReason(parseFields(Payload?.transformToString() ?? '') ?? {}, FunctionError),
        };
      } catch (error) {
        if (BUSY.test(codeOf(error))) return { status: 'busy' };
        if (isSetUpFailure(error)) return { status: 'failed', reason: reasonFor(error) };
        if (codeOf(error) !== 'TimeoutError') throw error;
        const message = `It did not answer an empty batch within ${requestTimeoutMs / SECOND} s.`;
        return { status: 'failed', reason: { name: 'TimeoutError', message } };
      }
    },
  };
}

/** Lambda answers 502 when it cannot set the function up, as with a disabled key or a subnet with no address left. */
const isSetUpFailure = (error: unknown) =>
  isFields(error) && isFields(error.$metadata) && error.$metadata.httpStatusCode === 502;

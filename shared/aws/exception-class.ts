import { type Fields, parseFields } from '../core/model/json.ts';
import { SECOND } from '../core/model/settings.ts';
import type { CompensationResult, ExceptionClassInvoker } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import type { Deployment } from './deployment.ts';
import { codeOf } from './failures.ts';
import { BUSY, crashReason } from './function-error.ts';
import { lazyClient } from './lazy.ts';

/** For a cold start and the round trip, so that Lambda's own report of a timeout reaches us. */
const MARGIN_MS = 2 * SECOND;

const STATUSES: Record<CompensationResult['status'], true> = {
  settled: true,
  declined: true,
  failed: true,
  interrupted: true,
  busy: true,
};

export function lambdaExceptionClass(
  { settings, exceptionClassFunction }: Pick<Deployment, 'settings' | 'exceptionClassFunction'>,
  config: AwsConfig = {},
): ExceptionClassInvoker {
  const requestTimeoutMs = (settings.exceptionClass?.timeoutMs ?? 0) + MARGIN_MS;
  const lambda = lazyClient(
    () => import('./sdk/lambda.ts'),
    // A retry would run the function again, and the caller counts those tries itself.
    (sdk) => new sdk.LambdaClient({ ...clientConfig({ ...config, requestTimeoutMs }), maxAttempts: 1 }),
  );

  return {
    async invoke(request) {
      if (!exceptionClassFunction) return { status: 'declined' };
      const { sdk, client } = await lambda();
      try {
        const { FunctionError, Payload } = await client.send(
          new sdk.InvokeCommand({
            FunctionName: exceptionClassFunction,
            InvocationType: 'RequestResponse',
            Payload: JSON.stringify(request),
          }),
        );
        const answer = parseFields(Payload?.transformToString() ?? '') ?? {};
        return FunctionError ? { status: 'failed', reason: crashReason(answer, FunctionError) } : resultOf(answer);
      } catch (error) {
        if (BUSY.test(codeOf(error))) return { status: 'busy' };
        throw error;
      }
    },
  };
}

function resultOf(answer: Fields): CompensationResult {
  if (Object.hasOwn(STATUSES, String(answer.status))) return answer as CompensationResult;
  const message = "The exception-class function's answer is not ours. Its entry must export our handler as `handler`.";
  return { status: 'failed', reason: { name: 'UnexpectedAnswer', message } };
}

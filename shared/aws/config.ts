import type { DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import { SECOND } from '../core/model/settings.ts';

/** Passed to every SDK client. The SDK finds whatever is left out in its usual places. */
export interface AwsConfig {
  readonly region?: string | undefined;
  readonly endpoint?: string | undefined;
  readonly credentials?: DynamoDBClientConfig['credentials'];
  readonly profile?: string | undefined;
  /**
   * How long one try of one call may take. The SDK tries a few times.
   * @default 5000
   */
  readonly requestTimeoutMs?: number | undefined;
}

const CONNECTION_TIMEOUT_MS = 2 * SECOND;

// Waiting for a free socket counts against the timeouts, so there are many. Five clients of this size still fit in
// Lambda's limit of 1,024 file descriptors.
const AGENT = { keepAlive: true, maxSockets: 128 };

export function clientConfig({ region, endpoint, credentials, profile, requestTimeoutMs = 5 * SECOND }: AwsConfig) {
  return {
    region,
    endpoint,
    credentials,
    profile,
    // We never change a client once it is made, so it need not assemble its middleware and endpoint for each call.
    cacheMiddleware: true,
    cacheEndpoints: true,
    requestHandler: {
      connectionTimeout: CONNECTION_TIMEOUT_MS,
      requestTimeout: requestTimeoutMs,
      // Without this, the SDK only logs a warning and keeps waiting.
      throwOnRequestTimeout: true,
      // The request timeout ends with the response's headers. This one covers a body that stalls.
      socketTimeout: requestTimeoutMs,
      httpAgent: AGENT,
      httpsAgent: AGENT,
    },
  };
}

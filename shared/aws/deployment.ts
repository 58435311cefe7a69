import { SettingsError } from '../core/model/errors.ts';
import type { Ladder, RetryQueue, Settings } from '../core/model/settings.ts';

/** One application's settings and resources. Its functions get it in a variable, and operators from Parameter Store. */
export interface Deployment {
  readonly formatVersion: 1;
  readonly settings: Settings;
  readonly table: string;
  readonly bucket: string;
  /** The event bus's name or ARN. */
  readonly bus: string;
  /** Queue URLs. */
  readonly queues: { readonly input: string; readonly dead: string } & { readonly [Queue in RetryQueue]?: string };
  /** Only the player needs it. */
  readonly exceptionClassFunction?: string;
  /** The ids of the player's event source mappings. Only the supervisor and operators need them. */
  readonly mappings?: readonly string[];
  /** Only the supervisor needs it. */
  readonly playerFunction?: string;
  /** The name of the player's log group. Only operators need it. */
  readonly logGroup?: string;
}

/** A `Deployment` as it is stored. These names never change, because the CLI of another release may read them. */
export interface StoredDeployment extends Omit<Deployment, 'settings'> {
  readonly settings: Omit<Settings, 'ladder' | 'playerTimeoutMs'> & {
    readonly ladder: Omit<Ladder, 'retryQueues'> & { readonly tiers: Ladder['retryQueues'] };
    /** Release 0.1.0 did not store it. */
    readonly playerTimeoutMs?: number;
  };
}

export function encodeDeployment({ settings, ...deployment }: Deployment): StoredDeployment {
  const { retryQueues: tiers, ...ladder } = settings.ladder;
  return { ...deployment, settings: { ...settings, ladder: { ...ladder, tiers } } };
}

export function decodeDeployment({ settings, ...deployment }: StoredDeployment): Deployment {
  const { tiers: retryQueues, ...ladder } = settings.ladder;
  const { playerTimeoutMs = settings.handlerTimeoutMs } = settings;
  return { ...deployment, settings: { ...settings, playerTimeoutMs, ladder: { ...ladder, retryQueues } } };
}

/** The environment variable that holds a function's `Deployment` as JSON. */
export const DEPLOYMENT_VARIABLE = 'SQS_ANTIDOTE';

export const PARAMETER_PATH = '/sqs-antidote';

/** The parameter that holds an application's `Deployment` as JSON. */
export const parameterName = (application: string): string => `${PARAMETER_PATH}/${application}`;

/** The table's attributes and indexes. `dueAt` and `expiresAt` are numbers, and all others are strings. */
export const TABLE = {
  partitionKey: 'pk',
  sortKey: 'sk',
  timeToLive: 'expiresAt',
  statusIndex: { name: 'shelf', partitionKey: 'shelf', sortKey: 'shelfOrder', projected: ['summary'] },
  /** Projects keys only. */
  dueIndex: { name: 'due', partitionKey: 'dueShard', sortKey: 'dueAt' },
} as const;

/** The CloudWatch namespace of our metrics. Their one dimension is `application`. */
export const METRIC_NAMESPACE = 'sqs-antidote';

/** The stream in the player's log group that operators' commands are logged to. */
export const OPERATOR_LOG_STREAM = 'operators';

export function deploymentFromEnvironment(): Deployment {
  const json = process.env[DEPLOYMENT_VARIABLE];
  if (!json) {
    throw new SettingsError(
      `${DEPLOYMENT_VARIABLE} is not set. Deploy this function with QueuedApplication, or test it with sqs-antidote/testing.`,
    );
  }
  return decodeDeployment(JSON.parse(json));
}

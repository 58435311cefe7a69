import pMap from 'p-map';
import type { Deployment } from '../aws/deployment.ts';
import { findDeployment, listDeployments } from '../aws/discovery.ts';
import { mappingStateOnce } from '../aws/mappings.ts';
import { type BufferedMonitor, operatorMonitor } from '../aws/operator-monitor.ts';
import { type AwsConfig, awsPorts } from '../aws/ports.ts';
import { sqsQueueFacts } from '../aws/queue-facts.ts';
import { mayWrite } from '../aws/write-probe.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import { memoize } from '../engine/memoize.ts';
import type { Operator } from './api.ts';
import { type Explanation, explain } from './explain.ts';
import { operatorOver } from './operator.ts';
import { MappingStates } from './status/mapping-states.ts';
import type { Status, StatusOptions } from './status/status.ts';

export interface OperatorOptions extends AwsConfig {
  readonly application: string;
  /**
   * The name that history and events record for each command.
   * @default the Lambda function's name, or else "operator"
   */
  readonly by?: string | undefined;
}

/** The operator's verbs for one application, which is found by its name on first use. */
export function createOperator({ application, by, ...aws }: OperatorOptions): Operator {
  const find = memoize(async () => {
    if (/^[\w-]{1,80}$/.test(application)) return findDeployment(application, aws);
    throw new InvalidInputError("An application's name has only letters, digits, hyphens and underscores.");
  });
  return operatorFor(find, aws, by);
}

/** One for the process, because the quota that it keeps to is the account's. */
const mappingStates = new MappingStates();

function operatorFor(find: () => Promise<Deployment>, aws: AwsConfig, by?: string): Operator {
  const { settingsOf, urlOf } = sqsQueueFacts(aws);
  const inputUrl = async () => (await find()).queues.input;
  const readMapping = mappingStateOnce(aws);
  let monitor: BufferedMonitor | undefined;
  const operator = operatorOver(
    memoize(async () => {
      const deployment = await find();
      monitor = operatorMonitor(deployment, aws);
      return { ...awsPorts(deployment, aws), monitor };
    }),
    by ?? process.env.AWS_LAMBDA_FUNCTION_NAME ?? 'operator',
    {
      inputUrl,
      inputSettings: async () => settingsOf(await inputUrl()),
      urlOf,
      mappings: async (since, options) => mappingStates.of((await find()).mappings ?? [], readMapping, since, options),
      // Asked once, because each denial is an entry in the account's audit trail.
      mayWrite: memoize(async () => mayWrite((await find()).table, aws)),
      portsOf: async (application) => {
        const deployment = await findDeployment(application, aws);
        return { ...awsPorts(deployment, aws), monitor: operatorMonitor(deployment, aws) };
      },
    },
  );
  // Send the buffered log lines before a verb resolves, because its process may then exit or be frozen.
  return afterEachVerb(operator, async () => monitor?.flush());
}

/** Runs `finish` after each verb that returns a promise. `export` and `watch` change nothing, so they need none. */
function afterEachVerb(operator: Operator, finish: () => Promise<void>): Operator {
  const verbs = Object.entries(operator).map(([name, verb]: [string, (...args: unknown[]) => unknown]) => [
    name,
    (...args: unknown[]) => {
      const result = verb(...args);
      return result instanceof Promise ? result.finally(finish) : result;
    },
  ]);
  return Object.fromEntries(verbs);
}

/** The names of the applications in the account and region. */
export async function listApplications(aws: AwsConfig = {}): Promise<string[]> {
  return (await listDeployments(aws)).map(({ settings }) => settings.application);
}

/** An application whose status could not be read, for example because the caller has no grant for it. */
export interface UnreadStatus {
  readonly application: string;
  readonly error: Explanation;
}

/** The status of every application in the account and region. */
export async function statusOfAll(
  aws: AwsConfig = {},
  options: StatusOptions = { waitForMappings: true },
): Promise<(Status | UnreadStatus)[]> {
  const statusOf = (deployment: Deployment) =>
    operatorFor(async () => deployment, aws)
      .status(options)
      .catch((error: unknown) => ({ application: deployment.settings.application, error: explain(error) }));
  return pMap(await listDeployments(aws), statusOf, { concurrency: 20 });
}

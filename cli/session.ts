import { hostname } from 'node:os';
import { fromIni } from '@aws-sdk/credential-provider-ini';
import {
  type AwsConfig,
  createOperator,
  InvalidInputError,
  type Operator,
  OrderRefusedError,
} from '../shared/operator/index.ts';
import type { GlobalOptions } from './grammar/options.ts';
import { jsonOf, note, print } from './output/terminal.ts';

/** What every verb needs from the global options and the terminal. */
export class Session {
  readonly aws: AwsConfig;
  readonly by: string;
  readonly json: boolean;
  readonly #yes: boolean;
  readonly #operators = new Map<string, Operator>();

  constructor({ region, profile, endpointUrl, by, json = false, yes = false }: GlobalOptions) {
    const { AWS_REGION, AWS_DEFAULT_REGION, USER, USERNAME } = process.env;
    // The AWS CLI reads both variables, and the SDK only the first.
    this.aws = {
      region: region || AWS_REGION || AWS_DEFAULT_REGION || undefined,
      profile,
      // With a misspelt profile, the SDK's default chain would fall back to the machine's own role.
      credentials: profile ? fromIni({ profile }) : keysInEnvironment(),
      endpoint: endpointUrl,
    };
    this.by = by || `${USER || USERNAME || 'operator'}@${hostname()}`;
    this.json = json;
    this.#yes = yes;
  }

  operator(application: string): Operator {
    const operator = this.#operators.get(application) ?? createOperator({ ...this.aws, application, by: this.by });
    this.#operators.set(application, operator);
    return operator;
  }

  /** Prints a verb's result, as JSON or for people. */
  async answer(result: unknown, lines: () => readonly string[]): Promise<void> {
    await print(this.json ? jsonOf(result, 2) : lines().join('\n'));
  }

  /** Whether to count the messages first: for a confirmation, or for somebody who is watching the terminal. */
  get wantsPreview(): boolean {
    return !this.#yes || process.stderr.isTTY;
  }

  /** Says what is about to happen, and throws unless somebody agrees. Resolves to whether it asked. */
  async confirm(what: readonly string[]): Promise<boolean> {
    if (this.#yes) return false;
    note(what.join('\n'));
    if (!process.stdin.isTTY) throw new InvalidInputError('There is no terminal to ask on. Add --yes to go ahead.');
    const { default: confirm } = await import('@inquirer/confirm');
    const agreed = await confirm({ message: 'Go ahead?', default: false }, { output: process.stderr }).catch(
      () => false,
    );
    if (!agreed) throw new OrderRefusedError('Nothing was changed.');
    return true;
  }

  /** From now on, the first Ctrl-C only asks the work to stop. The second ends the process, which is safe too. */
  interruptible(): AbortSignal {
    const controller = new AbortController();
    for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => controller.abort());
    return controller.signal;
  }
}

/** In the AWS CLI these outrank AWS_PROFILE. The SDK would take the profile, which may be another account. */
function keysInEnvironment(): AwsConfig['credentials'] {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = process.env;
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined };
}

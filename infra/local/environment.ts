import { devNull } from 'node:os';
import { SetupError } from './setup-error.ts';

export const REGION = 'us-east-1';
const DEFAULT_ACCOUNT = '000000000000';

/** The variables that point the AWS SDK, the AWS CLI and the CDK at an emulator. */
export type EmulatorEnv = Record<string, string> & { AWS_ENDPOINT_URL: string; AWS_ACCESS_KEY_ID: string };

/** Whatever could carry a real identity, or send a request anywhere but to the emulator. */
const UNSAFE_VARIABLE = /^(AWS_|AMAZON_|CDK_|(HTTPS?|ALL)_PROXY$)/i;

const LOOPBACK_NAMES = ['localhost', 'localhost.localstack.cloud'];
const LOOPBACK_ADDRESS = /^(127(\.\d+){3}|\[::1\])$/;

/** Both emulators take a 12-digit access key as the id of an account, which starts empty. */
export function emulatorEnv(endpoint: string, account?: string): EmulatorEnv {
  return {
    AWS_ENDPOINT_URL: loopbackEndpoint(endpoint),
    AWS_ACCESS_KEY_ID: account ?? 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_REGION: REGION,
    AWS_DEFAULT_REGION: REGION,
    // A profile in these files can hold keys, and endpoints of its own.
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: '1',
  };
}

export function accountOf(env: EmulatorEnv): string {
  return /^\d{12}$/.test(env.AWS_ACCESS_KEY_ID) ? env.AWS_ACCESS_KEY_ID : DEFAULT_ACCOUNT;
}

/** Makes `env` the only AWS configuration in `target`, which it changes and returns. */
export function applyEnv(env: EmulatorEnv, target: NodeJS.ProcessEnv = process.env): NodeJS.ProcessEnv {
  for (const name of Object.keys(target)) {
    if (UNSAFE_VARIABLE.test(name)) delete target[name];
  }
  return Object.assign(target, env);
}

/** The lines that do in a shell what `applyEnv` does here, short of dropping its proxy. */
export function shellCommands(env: EmulatorEnv, shell: NodeJS.ProcessEnv): string[] {
  const leftovers = Object.keys(shell).filter((name) => name.startsWith('AWS_') && !(name in env));
  return [
    `unset ${[...new Set(['AWS_PROFILE', 'AWS_SESSION_TOKEN', ...leftovers])].join(' ')}`,
    ...Object.entries(env).map(([name, value]) => `export ${name}=${value}`),
  ];
}

function loopbackEndpoint(endpoint: string): string {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new SetupError(`AWS_ENDPOINT_URL must look like http://127.0.0.1:4566, not "${endpoint}".`);
  }
  // An address needs no DNS, and keeps the S3 client from putting the bucket's name in front of the host.
  if (LOOPBACK_NAMES.includes(url.hostname)) url.hostname = '127.0.0.1';
  if (!LOOPBACK_ADDRESS.test(url.hostname)) {
    throw new SetupError(
      `AWS_ENDPOINT_URL names ${url.hostname}, which could be real AWS: ` +
        'point it at an emulator on 127.0.0.1, or unset it to use the embedded one.',
    );
  }
  return url.origin;
}

import { reasonFor } from '../core/model/reason.ts';
import { UnconfirmedError } from './errors.ts';

/** An error in words that an operator can act on. */
export interface Explanation {
  readonly code: 'invalid' | 'not-found' | 'refused' | 'credentials' | 'denied' | 'unreachable' | 'failed';
  /** Says what to do, with no stack trace. It may quote untrusted text, so escape it before showing it. */
  readonly message: string;
}

const OWN_ERRORS: Readonly<Record<string, Explanation['code']>> = {
  InvalidInputError: 'invalid',
  SettingsError: 'invalid',
  UnknownApplicationError: 'not-found',
  UnknownMessageError: 'not-found',
  UnknownConversationError: 'not-found',
  OrderRefusedError: 'refused',
  InspectOnlyError: 'denied',
};

/**
 * Matched against the name and text of an error and its cause, which is all that our retries keep. The first match
 * wins.
 */
const AWS_ERRORS: readonly (readonly [RegExp, Explanation['code'], (said: string) => string])[] = [
  [
    /Region is missing/,
    'invalid',
    () => 'No AWS region is set: pass --region, set AWS_REGION, or name a profile that has one.',
  ],
  [/ERR_INVALID_URL|Invalid URL/, 'invalid', () => 'The endpoint is not a URL: write it like http://127.0.0.1:4566.'],
  [
    /ExpiredToken|TokenProviderError|SSO session/,
    'credentials',
    () => 'Your AWS session has expired: sign in again, for example with aws sso login.',
  ],
  [
    /resolve credentials using profile/,
    'credentials',
    (said) => `${said}: check that name against aws configure list-profiles.`,
  ],
  [
    /CredentialsProviderError/,
    'credentials',
    () =>
      'No AWS credentials were found: pass a --profile that exists, run aws sso login, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.',
  ],
  [
    /UnrecognizedClient|InvalidClientTokenId|InvalidSignature|SignatureDoesNotMatch|InvalidAccessKeyId/,
    'credentials',
    () => "AWS does not accept these credentials: check the profile or the keys, and this machine's clock.",
  ],
  [
    /AccessDenied|NotAuthorized|not authorized/,
    'denied',
    (said) =>
      `AWS denied ${deniedCallIn(said)}: use a role that the application's grantOperate names, or add that permission to yours.`,
  ],
  [
    /ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH|EADDRNOTAVAIL|TimeoutError|socket hang up/,
    'unreachable',
    (said) =>
      `AWS could not be reached (${said}): check the network, the region, and --endpoint-url or AWS_ENDPOINT_URL.`,
  ],
  [
    /Deserialization error/,
    'unreachable',
    () => 'The endpoint did not answer as AWS does: check --endpoint-url or AWS_ENDPOINT_URL, and any proxy.',
  ],
  [
    /Throttl|TooManyRequests|ProvisionedThroughputExceeded|RequestLimitExceeded|SlowDown/,
    'failed',
    (said) => `AWS is throttling these calls (${said}): try again in a moment, or at a lower rate.`,
  ],
  [
    /InternalServerError|InternalFailure|InternalError|ServiceUnavailable|ServiceException/,
    'failed',
    (said) => `AWS had a fault of its own (${said}): try again in a moment.`,
  ],
  [
    /QueueDoesNotExist|NonExistentQueue/,
    'not-found',
    () => 'SQS has no such queue: check its name, the region and the account.',
  ],
];

function deniedCallIn(said: string): string {
  const [, action = 'a call'] = /perform:? ([\w-]+:\w+)/.exec(said) ?? [];
  const [, resource] = /on resource:? "?(arn:[^\s"]+)/.exec(said) ?? [];
  return resource ? `${action} on ${resource}` : action;
}

/** Says what any verb's error means, and what to do about it. */
export function explain(error: unknown): Explanation {
  if (error instanceof UnconfirmedError) {
    const { code, message } = explain(error.cause);
    const advice = 'AWS did not confirm the command, so it may or may not be stored. Look again before you repeat it.';
    return { code, message: `${advice} ${message}` };
  }
  const reason = reasonFor(error);
  const own = Object.hasOwn(OWN_ERRORS, reason.name) ? OWN_ERRORS[reason.name] : undefined;
  if (own) return { code: own, message: reason.message };

  const root = reason.cause ?? reason;
  const text = `${reason.name}: ${reason.message} ${root.name}: ${root.message}`;
  const [, code, say] = AWS_ERRORS.find(([pattern]) => pattern.test(text)) ?? [];
  if (code && say) return { code, message: say(root.message.replace(/\.$/, '')) };
  return { code: 'failed', message: `${reason.name}: ${reason.message}` };
}

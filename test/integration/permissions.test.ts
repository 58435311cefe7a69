// The emulators do not enforce IAM, so this records what each principal calls and checks it against its policy.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../infra/local/paths.ts';
import { audit, synthesize } from './permissions/audit.ts';
import { assembleCast, PRINCIPALS } from './permissions/cast.ts';
import { walkEveryPath } from './permissions/paths.ts';

let cast: Awaited<ReturnType<typeof assembleCast>>;
beforeAll(async () => {
  cast = await assembleCast();
  await walkEveryPath(cast);
  return () => PRINCIPALS.map((principal) => cast.taps[principal].close());
}, 600_000);

const auditOf = (principal, stack = synthesize(), caller = principal) =>
  audit(stack, cast.deployment, principal, cast.taps[caller].calls);

/** Lambda itself writes its functions' logs, and S3 checks ListBucket when a payload is missing. */
const FOR_AWS = /^(logs:(CreateLogStream|PutLogEvents) <|s3:ListBucket )/;
/** Any commit may come to check an item that it leaves unchanged, and the right to do so changes nothing. */
const CHECKS = /^dynamodb:ConditionCheckItem <AppTable/;
const EXCUSED = {
  // Its mappings poll under its role.
  player: /^sqs:(ReceiveMessage|DeleteMessage|GetQueueAttributes) <App(Input|Retry)Queue/,
  // It hands a message back to the input queue only when it has failed to store it.
  supervisor: new RegExp(`${CHECKS.source}|^sqs:ChangeMessageVisibility <AppInputQueue`),
  // All who empty outboxes may reach every queue. The tickets and dead-queue copies that it finds here are of
  // messages that it has discarded, and a refused send goes to the exception class first.
  recovery: new RegExp(`${CHECKS.source}|^sqs:SendMessage <App(Retry|Dead)Queue`),
  // Recovery code has run first, and made the stream. The inspector has read the mappings, which a process caches.
  operator: /^(logs:CreateLogStream|lambda:GetEventSourceMapping) /,
};

/** `mayCommand` learns from this denial that the caller may only inspect. */
const PROBES = { inspector: ['dynamodb:DeleteItem <AppTable.Arn>'] };

test.each(PRINCIPALS)('%s may make every call that it makes, and no other', (principal) => {
  const { denied, unused } = auditOf(principal);
  const needless = unused.filter((grant) => !FOR_AWS.test(grant) && !EXCUSED[principal]?.test(grant));
  expect({ denied, needless }).toEqual({ denied: PROBES[principal] ?? [], needless: [] });
});

describe('the recording', () => {
  test("has each of the operator's verbs", () => {
    expect([...cast.verbsUsed].sort()).toEqual(cast.verbs.sort());
  });

  test('has each SDK command that the product uses', () => {
    const sources = ['cli', 'functions', 'shared']
      .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(ROOT, folder, file)))
      .filter((file) => file.endsWith('.ts'))
      .map((file) => readFileSync(file, 'utf8'))
      .filter((source) => source.includes("from '@aws-sdk/client-"));
    const used = sources.flatMap((source) => [...source.matchAll(/\b([A-Z]\w+)Command\b|\bpaginate(\w+)/g)]);
    const recorded = PRINCIPALS.flatMap((principal) => cast.taps[principal].calls.map(({ operation }) => operation));
    expect(new Set(recorded)).toEqual(new Set(used.map(([, command, paginated]) => command ?? paginated)));
  });
});

describe('the audit', () => {
  test('notices a missing action, a missing resource and a missing index', () => {
    expect(auditOf('exceptionClass', synthesize(), 'supervisor').denied).toEqual(
      expect.arrayContaining(['sqs:SendMessage <Mail.Arn>', 'dynamodb:Query <AppTable.Arn>/index/due']),
    );
    // That call is made only inside a transaction, and the supervisor has the same action on another table.
    expect(auditOf('supervisor', synthesize(), 'player').denied).toContain('dynamodb:UpdateItem <Ledger.Arn>');
  });

  test('notices a grant that nothing uses', () => {
    const stack = synthesize();
    const statement = new PolicyStatement({ actions: ['sqs:PurgeQueue'], resources: [stack.mail.queueArn] });
    stack.roles.client.addToPolicy(statement);
    expect(auditOf('client', stack).unused).toEqual(['sqs:PurgeQueue <Mail.Arn>']);
  });
});

import { Stack } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { Bucket, CfnBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct, type IConstruct } from 'constructs';
import { PAYLOAD_PREFIX } from '../shared/aws/blobs.ts';
import { parameterName } from '../shared/aws/deployment.ts';
import type { Side } from './connections.ts';
import { acknowledge } from './nag.ts';

const QUEUE_ACTIONS = {
  send: ['sqs:SendMessage'],
  consume: ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:ChangeMessageVisibility'],
  measure: ['sqs:GetQueueAttributes'],
} as const;

const PAYLOADS = `${PAYLOAD_PREFIX}*`;

/** It needs only names, so it serves an imported application too. */
export function allowSending(application: Side, grantee: IGrantable): Grant {
  allowDiscovery(application, application.applicationName, grantee);
  return onQueue(application.inputQueue, grantee, 'send');
}

export const allowDiscovery = (scope: IConstruct, application: string, grantee: IGrantable) =>
  allow(grantee, ['ssm:GetParameter'], [parameterArn(scope, parameterName(application))]);

/** By name, since the parameter refers to the mappings, and they wait for the player's own policy. */
export const parameterArn = (scope: IConstruct, name: string) =>
  Stack.of(scope).formatArn({ service: 'ssm', resource: `parameter${name}` });

export function onPayloads(bucket: Bucket, grantee: IGrantable, actions: string[]): void {
  allow(grantee, actions, [bucket.arnForObjects(PAYLOADS)]);
  // Without it, S3 reports a missing payload as AccessDenied.
  allow(grantee, ['s3:ListBucket'], [bucket.bucketArn]);
  acknowledgePayloads(grantee, bucket);
}

export const allow = (grantee: IGrantable, actions: string[], resourceArns: string[]) =>
  Grant.addToPrincipal({ grantee, actions, resourceArns });

export const useKey = (key: IKey | undefined, grantee: IGrantable) =>
  key?.grant(grantee, 'kms:Decrypt', 'kms:GenerateDataKey');

export function onQueue(queue: IQueue, grantee: IGrantable, use: keyof typeof QUEUE_ACTIONS): Grant {
  if (use !== 'measure') useKey(queue.encryptionMasterKey, grantee);
  return queue.grant(grantee, ...QUEUE_ACTIONS[use]);
}

/** Names this one finding, so that cdk-nag still reports any other wildcard on the same role. */
function acknowledgePayloads({ grantPrincipal: role }: IGrantable, bucket: Bucket): void {
  const stack = Stack.of(bucket);
  if (!Construct.isConstruct(role) || Stack.of(role) !== stack) return;
  const logicalId: string = stack.resolve((bucket.node.defaultChild as CfnBucket).logicalId);
  acknowledge(
    role,
    `IAM5[Resource::<${logicalId}.Arn>/${PAYLOADS}]`,
    'Payloads get their keys at run time, and the bucket holds nothing else.',
  );
}

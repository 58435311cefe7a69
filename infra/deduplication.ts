import { isDeepStrictEqual } from 'node:util';
import { Stack } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { CfnQueue, type IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { SettingsError } from '../shared/core/model/errors.ts';
import type { QueuedApplicationProps } from './props.ts';

export function deduplicatesByContent({
  contentBasedDeduplication,
  fifo,
  inputQueue,
}: QueuedApplicationProps): boolean {
  if (!contentBasedDeduplication) return false;
  if (!fifo) throw new SettingsError('contentBasedDeduplication needs a FIFO queue. Set fifo: true, or leave it out.');
  if (inputQueue) throw new SettingsError('Set contentBasedDeduplication on inputQueue itself, and leave it out here.');
  return true;
}

/** EventBridge sends no deduplication id, so a FIFO queue that does not make its own would refuse every event. */
export function checkRuleTargets(scope: Construct, queue: IQueue): void {
  const resource = queue.node.defaultChild;
  if (!queue.fifo || !CfnQueue.isCfnQueue(resource)) return;
  scope.node.addValidation({
    validate() {
      if (resource.contentBasedDeduplication) return [];
      return scope.node.root.node
        .findAll()
        .filter((rule) => CfnRule.isCfnRule(rule) && targets(rule, queue))
        .map(
          (rule) =>
            `${rule.node.path} targets the FIFO input queue, which EventBridge can do only if the queue deduplicates ` +
            'by content. Set contentBasedDeduplication: true.',
        );
    },
  });
}

function targets(rule: CfnRule, queue: IQueue): boolean {
  const [stack, home] = [Stack.of(rule), Stack.of(queue)];
  const arn: unknown = stack.resolve(queue.queueArn);
  // A stack that does not import the ARN resolves it to a logical id, which there may be another queue's.
  if (stack !== home && isDeepStrictEqual(arn, home.resolve(queue.queueArn))) return false;
  const all: { arn?: unknown }[] = stack.resolve(rule.targets) ?? [];
  return Array.isArray(all) && all.some((target) => isDeepStrictEqual(target.arn, arn));
}

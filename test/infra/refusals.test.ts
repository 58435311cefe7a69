import { CfnParameter, Duration, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { type CfnQueue, Queue, type QueueProps } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, test } from 'vitest';
import { application, deploymentOf, entry, newRole, newStack, type Props, resourcesOf, templateOf } from './synth.ts';

const { days, hours, millis, minutes, seconds } = Duration;

describe('an impossible setting is refused with its fix', () => {
  test.each<[Props, string]>([
    [{ applicationName: 'my.bank' }, 'Use 1 to 70 letters, digits, hyphens and underscores'],
    [{ applicationName: 'b'.repeat(71) }, 'Use 1 to 70 letters'],
    [{ player: {} }, 'Set player.entry'],
    [{ exceptionClass: {} }, 'Set exceptionClass.entry'],
    [{ poisonMessages: 'drop' as 'retry' }, "Use 'retry' or 'disable-queue'"],
    [{ retry: { queues: [4, 0] } }, 'in rising order'],
    [{ retry: { delays: [minutes(1)] } }, 'Give one delay for each queue'],
    [{ player: { entry, timeout: minutes(16) } }, 'player.timeout is 16 minutes. Use at most 15 minutes'],
    [{ player: { entry, timeout: millis(1500) } }, 'Use a multiple of 1 second'],
    [{ player: { entry, timeout: minutes(1) }, handlerTimeout: seconds(49) }, 'Lower handlerTimeout, or raise player'],
    [
      { player: { entry, timeout: minutes(1) }, exceptionClass: { entry, timeout: minutes(1) } },
      'has room for 48 seconds. Lower exceptionClass.timeout',
    ],
    [{ visibilityTimeout: seconds(59) }, 'Use at least 1 minute, or leave it out'],
    [{ visibilityTimeout: seconds(60), maxBatchingWindow: seconds(5) }, 'Use at least 1 minute 5 seconds'],
    [{ visibilityTimeout: hours(13) }, 'Use at most 12 hours'],
    [{ batchSize: 11 }, 'set a maxBatchingWindow too'],
    [{ circuitBreaker: { failures: 1 } }, 'Use a whole number of at least 2'],
    [{ circuitBreaker: { probeInterval: millis(500) } }, 'must be at least a second'],
    [{ circuitBreaker: { maxOpen: seconds(10) } }, 'and maxOpen at least that'],
    [{ batchSize: 0 }, 'from 1 to 10000'],
    [{ maxBatchingWindow: minutes(6) }, 'Use at most 5 minutes'],
    [{ fifo: true, maxBatchingWindow: seconds(1) }, 'Leave out maxBatchingWindow'],
    [{ fifo: true, batchSize: 11 }, 'With fifo, Lambda takes at most 10'],
    [{ maxConcurrency: 11 }, 'Use at least 12, list fewer retry.queues'],
    [{ handlersPerInvocation: 1.5 }, 'handlersPerInvocation is 1.5. Use a whole number'],
    [{ maxChainLength: 0 }, 'maxChainLength is 0'],
    [{ contentBasedDeduplication: true }, 'Set fifo: true'],
    [{ warmThroughput: {} }, 'Set writeUnitsPerSecond'],
    [{ warmThroughput: { writeUnitsPerSecond: 3999 } }, 'at least 4000'],
    [{ warmThroughput: { readUnitsPerSecond: 12_000.5 } }, 'Use a whole number of at least 12000'],
    [{ indexShards: 0 }, 'indexShards is 0'],
    [{ retention: seconds(0) }, 'retention is 0'],
    [{ supervisor: { interval: seconds(90) } }, 'Use a multiple of 1 minute'],
    [{ alarms: { maxWait: days(8) } }, 'Use at most 7 days'],
  ])('%#: $1', (props, fix) => {
    expect(() => application(props)).toThrow(fix);
  });

  test('a time that only CloudFormation knows', () => {
    const stack = newStack();
    const handlerTimeout = seconds(new CfnParameter(stack, 'Seconds', { type: 'Number' }).valueAsNumber);
    expect(() => application({ handlerTimeout }, stack)).toThrow('Use a literal Duration');
  });

  test('one role for the player and the exception class', () => {
    const stack = newStack();
    const handler = { entry, role: newRole(stack) };
    expect(() => application({ player: handler, exceptionClass: handler }, stack)).toThrow('Give each its own role');
  });

  test("an environment past Lambda's limit, even when it grows later", () => {
    const bank = application().addEnvironment('CERTIFICATE', 'x'.repeat(3200));
    expect(() => templateOf(bank)).toThrow('Lambda allows 4096');
  });
});

describe('an existing input queue', () => {
  const sound: QueueProps = { visibilityTimeout: minutes(1), retentionPeriod: days(14) };
  const adopt = (queueProps: QueueProps, props: Props = {}) => {
    const stack = newStack();
    return application({ inputQueue: new Queue(stack, 'Orders', queueProps), ...props }, stack);
  };
  const warnings = (bank: ReturnType<typeof application>) =>
    Annotations.fromStack(Stack.of(bank)).findWarning('*', Match.stringLikeRegexp('retentionPeriod'));

  test('is used in place of a new one', () => {
    const bank = adopt(sound);
    expect(deploymentOf(bank.player).queues.input).toBe('<Orders>');
    expect(resourcesOf(bank, 'AWS::SQS::Queue').map((queue) => queue.QueueName)).not.toContain('Bank');
    expect(warnings(bank)).toEqual([]);
  });

  test.each<[string, QueueProps, Props, string]>([
    ["SQS's default visibility", { visibilityTimeout: undefined }, {}, 'visibilityTimeout to at least 1 minute'],
    ['FIFO order in a standard application', { fifo: true }, {}, 'Set fifo: true'],
    ['no order in a FIFO application', {}, { fifo: true }, 'Pass a FIFO queue'],
    ['messages that expire before the alarm', { retentionPeriod: hours(1) }, {}, 'Raise its retentionPeriod'],
  ])('is refused with %s', (_case, queueProps, props, fix) => {
    expect(() => templateOf(adopt({ ...sound, ...queueProps }, props))).toThrow(fix);
  });

  test('is refused with a redrive policy, even one that is added later', () => {
    const bank = adopt(sound);
    const redrivePolicy = { deadLetterTargetArn: bank.deadQueue.queueArn, maxReceiveCount: 5 };
    (bank.inputQueue.node.defaultChild as CfnQueue).redrivePolicy = redrivePolicy;
    expect(() => templateOf(bank)).toThrow('Remove its deadLetterQueue');
  });

  test("draws a warning with SQS's default retention", () => {
    expect(warnings(adopt({ ...sound, retentionPeriod: undefined }))).toHaveLength(1);
  });

  test('is checked only for its kind when it is imported', () => {
    const imported = (name: string) => {
      const stack = newStack();
      const inputQueue = Queue.fromQueueArn(stack, 'Orders', `arn:aws:sqs:us-east-1:111111111111:${name}`);
      return application({ inputQueue }, stack);
    };
    expect(deploymentOf(imported('orders').player).queues.input).toMatch(/111111111111\/orders$/);
    expect(() => templateOf(imported('orders.fifo'))).toThrow('Set fifo: true');
  });
});

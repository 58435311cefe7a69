import { Duration } from 'aws-cdk-lib';
import { describe, expect, test } from 'vitest';
import { application, deploymentOf, propertiesOf, resourcesOf } from './synth.ts';

const queues = (bank: ReturnType<typeof application>) =>
  resourcesOf(bank, 'AWS::SQS::Queue').map((queue) => [queue.QueueName, queue.DelaySeconds, queue.VisibilityTimeout]);

const mappings = (bank: ReturnType<typeof application>) => resourcesOf(bank, 'AWS::Lambda::EventSourceMapping');

describe('queues', () => {
  test("by default there are seven, and the last delay is capped at SQS's", () => {
    expect(queues(application())).toEqual([
      ['Bank', undefined, 120],
      ['Bank_0', 60, 180],
      ['Bank_1', 120, 240],
      ['Bank_2', 240, 360],
      ['Bank_3', 480, 600],
      ['Bank_4', 900, 1020],
      ['Bank_DeadQueue', undefined, undefined],
    ]);
  });

  test('those that remain take their delay from their position', () => {
    expect(queues(application({ retry: { queues: [0, 4] } })).slice(1, -1)).toEqual([
      ['Bank_0', 60, 180],
      ['Bank_4', 120, 240],
    ]);
  });

  test("a delay of days and a long visibility stay within SQS's limits", () => {
    const retry = { queues: [2], delays: [Duration.days(3)] };
    expect(queues(application({ retry, visibilityTimeout: Duration.hours(12) }))[1]).toEqual(['Bank_2', 900, 43_200]);
  });

  test('none has a redrive policy', () => {
    expect(resourcesOf(application(), 'AWS::SQS::Queue').filter((queue) => queue.RedrivePolicy)).toEqual([]);
  });

  test('with fifo, only the input queue is FIFO, and it does not drop messages for their content', () => {
    const fifo = resourcesOf(application({ fifo: true }), 'AWS::SQS::Queue').filter((queue) => queue.FifoQueue);
    expect(fifo).toMatchObject([{ QueueName: 'Bank.fifo', FifoThroughputLimit: 'perMessageGroupId' }]);
    expect(fifo[0]).not.toHaveProperty('ContentBasedDeduplication');
  });
});

describe('mappings', () => {
  test('every queue but the dead one feeds the player, which reports failures by item', () => {
    const common = { FunctionName: '<BankPlayer>', FunctionResponseTypes: ['ReportBatchItemFailures'], BatchSize: 10 };
    expect(mappings(application({ retry: { queues: [3] } }))).toEqual([
      { ...common, EventSourceArn: '<BankInputQueue.Arn>' },
      { ...common, EventSourceArn: '<BankRetryQueue3.Arn>' },
    ]);
  });

  test("a batching window lengthens the input queue's visibility, and no wait on the ladder", () => {
    const bank = application({ batchSize: 100, maxBatchingWindow: Duration.seconds(5), retry: { queues: [0] } });
    expect(mappings(bank).map((each) => [each.BatchSize, each.MaximumBatchingWindowInSeconds])).toEqual([
      [100, 5],
      [10, undefined],
    ]);
    expect(propertiesOf(bank.inputQueue).VisibilityTimeout).toBe(125);
  });

  test.each([
    [12, undefined, [2, 2, 2, 2, 2, 2]],
    [30, undefined, [20, 2, 2, 2, 2, 2]],
    [200, undefined, [150, 10, 10, 10, 10, 10]],
    [2, [], [2]],
  ])('maxConcurrency %i is the sum over the queues', (maxConcurrency, retryQueues, shares) => {
    const bank = application({ maxConcurrency, retry: { queues: retryQueues } });
    expect(mappings(bank).map((each) => each.ScalingConfig)).toEqual(shares.map((n) => ({ MaximumConcurrency: n })));
  });
});

test.each([
  [undefined, undefined],
  [false, undefined],
  [true, { failures: 20, probeIntervalMs: 30_000, maxOpenMs: 86_400_000 }],
  [
    { failures: 5, probeInterval: Duration.minutes(1), maxOpen: Duration.hours(1) },
    { failures: 5, probeIntervalMs: 60_000, maxOpenMs: 3_600_000 },
  ],
])('circuitBreaker reaches the player: %#', (circuitBreaker, expected) => {
  expect(deploymentOf(application({ circuitBreaker }).player).settings.circuitBreaker).toEqual(expected);
});

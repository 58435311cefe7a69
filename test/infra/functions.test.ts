import { Duration } from 'aws-cdk-lib';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { describe, expect, test } from 'vitest';
import { decodeDeployment } from '../../shared/aws/deployment.ts';
import { DEFAULTS } from '../../shared/core/model/settings.ts';
import { buildLadder } from '../../shared/core/retry/ladder.ts';
import { application, deploymentOf, entry, environmentOf, newStack, propertiesOf, resourcesOf } from './synth.ts';

describe('the deployment', () => {
  test('has the default settings when no prop says otherwise', () => {
    expect(decodeDeployment(deploymentOf(application().player)).settings).toEqual({
      ...DEFAULTS,
      application: 'Bank',
      ladder: buildLadder(),
      playerTimeoutMs: 60_000,
      handlerTimeoutMs: 30_000,
      commitReserveMs: 6000,
      connections: {},
    });
  });

  test('carries each prop to its setting', () => {
    const bank = application({
      fifo: true,
      poisonMessages: 'disable-queue',
      retry: { queues: [1], delays: [Duration.millis(1500)], attemptsPerQueue: 2, inputAttempts: 4, jitter: 0.2 },
      handlerTimeout: Duration.seconds(7),
      handlersPerInvocation: 5,
      retention: Duration.days(30),
      maxChainLength: 9,
      indexShards: 32,
      supervisor: { grace: Duration.seconds(3) },
    });
    expect(deploymentOf(bank.player).settings).toMatchObject({
      fifo: true,
      poisonMessages: 'disable-queue',
      ladder: { tiers: [{ queue: 1, delayMs: 1500 }], attemptsPerQueue: 2, inputAttempts: 4, jitter: 0.2 },
      handlerTimeoutMs: 7000,
      concurrency: 5,
      retentionMs: 2_592_000_000,
      maxChainLength: 9,
      indexShards: 32,
      graceMs: 3000,
    });
  });

  test('is whole in Parameter Store, and each function gets its part', () => {
    const bank = application({ exceptionClass: { entry }, retry: { queues: [4] } });
    const [parameter] = resourcesOf<{ Name: string; Value: string }>(bank, 'AWS::SSM::Parameter');
    const whole = JSON.parse(parameter?.Value ?? '');
    expect(parameter?.Name).toBe('/sqs-antidote/Bank');
    expect(whole).toMatchObject({
      formatVersion: 1,
      table: '<BankTable>',
      bucket: '<BankBucket>',
      bus: '<BankBus>',
      queues: { input: '<BankInputQueue>', 4: '<BankRetryQueue4>', dead: '<BankDeadQueue>' },
      exceptionClassFunction: '<BankExceptionClass>',
      mappings: ['<BankInputMapping>', '<BankRetryMapping4>'],
    });
    expect(deploymentOf(bank.player)).toEqual({ ...whole, mappings: undefined, logGroup: undefined });
    expect(deploymentOf(bank.supervisor)).toEqual({
      ...whole,
      exceptionClassFunction: undefined,
      logGroup: undefined,
      playerFunction: '<BankPlayer>',
    });
  });

  test('keeps an empty ladder as an empty list', () => {
    expect(deploymentOf(application({ retry: { queues: [] } }).player).settings.ladder.tiers).toEqual([]);
  });
});

describe('timeouts', () => {
  const timeouts = (props: Parameters<typeof application>[0]) => {
    const bank = application({ exceptionClass: { entry }, ...props });
    return {
      player: propertiesOf(bank.player).Timeout,
      handler: deploymentOf(bank.player).settings.handlerTimeoutMs / 1000,
      exceptionClass: bank.exceptionClass && propertiesOf(bank.exceptionClass).Timeout,
      itsHandler: deploymentOf(bank.exceptionClass).settings.handlerTimeoutMs / 1000,
      visibility: propertiesOf(bank.inputQueue).VisibilityTimeout,
    };
  };

  test("all follow from the player's", () => {
    expect(timeouts({ player: { entry, timeout: Duration.seconds(15) } })).toEqual({
      player: 15,
      handler: 7.5,
      exceptionClass: 8,
      itsHandler: 4,
      visibility: 30,
    });
  });

  test("the player's makes room for a slow exception class", () => {
    const exceptionClass = { entry, timeout: Duration.minutes(2) };
    expect(timeouts({ exceptionClass })).toMatchObject({ player: 240, exceptionClass: 120, itsHandler: 60 });
  });

  test("the player's makes room for a slow handler, up to Lambda's limit", () => {
    expect(timeouts({ handlerTimeout: Duration.minutes(10) })).toMatchObject({ player: 900, handler: 600 });
  });
});

describe('the functions', () => {
  test('run on Node 24, and those that play messages may loop', () => {
    const functions = resourcesOf(application({ exceptionClass: { entry } }), 'AWS::Lambda::Function');
    expect(functions.map((fn) => [fn.Runtime, fn.RecursiveLoop])).toEqual([
      ['nodejs24.x', 'Allow'],
      ['nodejs24.x', 'Allow'],
      ['nodejs24.x', undefined],
    ]);
  });

  test('may run on a later Node, and not on an earlier one', () => {
    const later = resourcesOf(
      application({ player: { entry, runtime: Runtime.NODEJS_26_X } }),
      'AWS::Lambda::Function',
    );
    expect(later.map((fn) => fn.Runtime)).toContain('nodejs26.x');
    expect(() => application({ player: { entry, runtime: Runtime.NODEJS_22_X } })).toThrow('Use nodejs24.x or later');
  });

  test("keep the user's props and variables", () => {
    const bank = application({
      player: { entry, memorySize: 2048, environment: { EARLY: '1' } },
      exceptionClass: { entry },
    });
    bank.addEnvironment('LATE', '2');
    expect(propertiesOf(bank.player).MemorySize).toBe(2048);
    expect(environmentOf(bank.player)).toMatchObject({ EARLY: '1', LATE: '2' });
    expect(environmentOf(bank.exceptionClass)).toMatchObject({ LATE: '2' });
  });

  test('a player in a VPC may make its network interfaces', () => {
    const stack = newStack();
    const bank = application({ player: { entry, vpc: new Vpc(stack, 'Vpc') } }, stack);
    expect(resourcesOf(bank, 'AWS::IAM::Role').flatMap((role) => role.ManagedPolicyArns ?? [])).toEqual([
      expect.stringContaining('AWSLambdaVPCAccessExecutionRole'),
    ]);
  });

  test('the supervisor runs every minute, and when its own queue is turned off or on', () => {
    const Targets = [{ Arn: '<BankSupervisor.Arn>' }];
    expect(resourcesOf(application(), 'AWS::Events::Rule')).toMatchObject([
      { ScheduleExpression: 'rate(1 minute)', Targets },
      {
        EventBusName: '<BankBus>',
        EventPattern: { 'detail-type': ['Queue Disabled', 'Queue Enabled'], detail: { application: ['Bank'] } },
        Targets,
      },
    ]);
  });
});

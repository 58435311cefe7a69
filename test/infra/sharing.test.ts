import { NestedStack, Stack } from 'aws-cdk-lib';
import { EventBus, Rule } from 'aws-cdk-lib/aws-events';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { describe, expect, test } from 'vitest';
import {
  application,
  deploymentOf,
  newApp,
  newRole,
  newStack,
  permissionsOf,
  propertiesOf,
  templateOf,
} from './synth.ts';

const imported = (stack, attributes?, name = 'Bank') =>
  QueuedApplication.fromApplicationName(stack, name, name, attributes);

describe('an imported application', () => {
  test.each([false, true])('has the names that the real one deploys, with fifo=%s', (fifo) => {
    const [real, stack] = [application({ fifo }), newStack()];
    const [bank, role] = [imported(stack, { fifo }), newRole(stack)];
    bank.grantSend(role);
    const rule = bank.onDeadLetter('Page');
    const arn = (service, name) => [`arn:<AWS::Partition>:${service}:<AWS::Region>:<AWS::AccountId>:${name}`];
    expect(permissionsOf(role)).toEqual({
      'sqs:SendMessage': arn('sqs', propertiesOf(real.inputQueue).QueueName),
      'ssm:GetParameter': arn('ssm', `parameter${propertiesOf(real.node.findChild('Parameter')).Name}`),
    });
    expect(propertiesOf(rule)).toMatchObject({
      EventBusName: propertiesOf(real.eventBus).Name,
      EventPattern: propertiesOf(application().onDeadLetter('Page')).EventPattern,
    });
    expect(bank.metricDeadRecords().dimensions).toEqual({ application: 'Bank' });
  });

  test('takes the key, bus and queue that it was deployed with', () => {
    const stack = newStack();
    const bank = imported(stack, { encryptionKey: new Key(stack, 'Key'), eventBus: new EventBus(stack, 'Shared') });
    const shop = imported(stack, { inputQueue: new Queue(stack, 'Old', { fifo: true }) }, 'Shop');
    const [role, rule] = [newRole(stack), bank.onEvent('All')];
    for (const each of [bank, shop]) each.grantSend(role);
    expect(permissionsOf(role)['kms:GenerateDataKey']).toEqual(['<Key.Arn>']);
    expect(permissionsOf(role)['sqs:SendMessage']).toContain('<Old.Arn>');
    expect(propertiesOf(rule).EventBusName).toBe('<Shared>');
  });

  test.each([
    ['own', (shop, bank) => shop.connect(bank)],
    ['imported', (shop, bank) => bank.connect(shop)],
  ])('is connected from the %s side', (_, connect) => {
    const stack = newStack();
    const shop = application({ applicationName: 'Shop' }, stack);
    connect(shop, imported(stack, { fifo: true }));
    expect(deploymentOf(shop.player).settings.connections).toEqual({
      Bank: 'https://sqs.<AWS::Region>.<AWS::URLSuffix>/<AWS::AccountId>/Bank.fifo',
    });
    expect(permissionsOf(shop.supervisor.role)['sqs:SendMessage']).toContainEqual(expect.stringMatching(/:Bank.fifo$/));
  });

  test('refuses what cannot work', () => {
    const stack = newStack();
    expect(() => imported(stack).connect(imported(stack, {}, 'Shop'))).toThrow('are both imported');
    expect(() => imported(stack, {}, 'Bank.fifo')).toThrow('Use 1 to 70 letters');
    expect(() => imported(stack, { fifo: true, inputQueue: new Queue(stack, 'Q') }, 'Mail')).toThrow('Leave out fifo');
  });
});

describe('two applications with one name', () => {
  const env = { account: '111111111111', region: 'us-east-1' };
  function synthesize(one, two) {
    const app = newApp();
    for (const [id, env] of Object.entries({ one, two })) application({}, new Stack(app, id, { env }));
    return app.synth().stacks.length;
  }

  test('are refused in one account and region, and in one stack', () => {
    expect(() => synthesize(env, env)).toThrow('two/Bank has the same applicationName');
    const stack = newStack();
    application({}, new NestedStack(stack, 'Nested'));
    expect(() => templateOf(application({}, stack))).toThrow('Put the stage in the name');
  });

  test.each([
    [env, { ...env, account: '222222222222' }],
    [env, { ...env, region: 'eu-west-1' }],
    [undefined, undefined],
  ])('are accepted in %j and %j', (one, two) => {
    expect(synthesize(one, two)).toBe(2);
  });
});

describe('a rule that targets a FIFO application', () => {
  function target(bank, stack = Stack.of(bank)) {
    const targets = [new SqsQueue(bank.inputQueue, { messageGroupId: 'all' })];
    new Rule(stack, 'Orders', { eventPattern: { source: ['shop'] }, targets });
    return bank;
  }

  test('is refused, also from another stack', () => {
    expect(() => templateOf(target(application({ fifo: true })))).toThrow('Set contentBasedDeduplication: true');
    const app = newApp({ '@aws-cdk/aws-events:eventsTargetQueueSameAccount': true });
    const home = new Stack(app, 'Home');
    target(application({ fifo: true, encryptionKey: new Key(home, 'Key') }, home), new Stack(app, 'Other'));
    expect(() => app.synth()).toThrow('Other/Orders/Resource targets the FIFO input queue');
  });

  test('works with contentBasedDeduplication, whatever a like-named queue in another stack has', () => {
    const app = newApp();
    const without = application({ fifo: true }, new Stack(app, 'Dev'));
    const bank = target(application({ fifo: true, contentBasedDeduplication: true }, new Stack(app, 'Prod')));
    expect([bank, without].map(({ inputQueue }) => propertiesOf(inputQueue).ContentBasedDeduplication)).toEqual([
      true,
      undefined,
    ]);
  });
});

test('warmThroughput reaches the table and both indexes', () => {
  const table = propertiesOf(application({ warmThroughput: { writeUnitsPerSecond: 10_000 } }).table);
  expect([table, ...table.GlobalSecondaryIndexes].map((each) => each.WarmThroughput)).toEqual(
    Array(3).fill({ WriteUnitsPerSecond: 10_000 }),
  );
});

import { Stack } from 'aws-cdk-lib';
import { AttributeType, Table } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, test } from 'vitest';
import { application, deploymentOf, entry, newApp, newRole, newStack, permissionsOf, resourcesOf } from './synth.ts';

const INPUT = '<BankInputQueue.Arn>';
const RETRY = '<BankRetryQueue0.Arn>';
const DEAD = '<BankDeadQueue.Arn>';
const TABLE = '<BankTable.Arn>';
const PAYLOADS = '<BankBucket.Arn>/payloads/*';
const arn = (service: string, resource: string) =>
  `arn:<AWS::Partition>:${service}:<AWS::Region>:<AWS::AccountId>:${resource}`;
const MAPPINGS = ['<BankInputMapping>', '<BankRetryMapping0>'].map((id) => arn('lambda', `event-source-mapping:${id}`));

const logs = (fn: string) => ({
  'logs:CreateLogStream': [`<Bank${fn}Logs.Arn>`],
  'logs:PutLogEvents': [`<Bank${fn}Logs.Arn>`],
});
const consume = (...queues: string[]) => ({
  'sqs:ReceiveMessage': queues,
  'sqs:DeleteMessage': queues,
  'sqs:ChangeMessageVisibility': queues,
});
const STORE = {
  'dynamodb:BatchGetItem': [TABLE],
  'dynamodb:PutItem': [TABLE],
  'dynamodb:UpdateItem': [TABLE],
  'dynamodb:DeleteItem': [TABLE],
  'dynamodb:ConditionCheckItem': [TABLE],
  's3:GetObject': [PAYLOADS],
  's3:PutObject': [PAYLOADS],
  's3:DeleteObject': [PAYLOADS],
  's3:ListBucket': ['<BankBucket.Arn>'],
};
const LINES = { 'dynamodb:Query': [TABLE] };
const EFFECTS = {
  'sqs:GetQueueAttributes': [DEAD],
  'sqs:SendMessage': [DEAD, INPUT, RETRY],
  'events:PutEvents': ['<BankBus.Arn>'],
};
const OVERSIGHT = {
  ...consume(DEAD),
  'lambda:GetEventSourceMapping': MAPPINGS,
};
const STREAM = arn('logs', 'log-group:<BankPlayerLogs>:log-stream:operators');
const COMMAND_LOG = { 'logs:CreateLogStream': [STREAM], 'logs:PutLogEvents': [STREAM] };
const DISCOVERY = { 'ssm:GetParameter': [arn('ssm', 'parameter/sqs-antidote/Bank')] };

const smallBank = (stack = newStack()) => application({ exceptionClass: { entry }, retry: { queues: [0] } }, stack);

describe('exactly what each may do', () => {
  test('the player', () => {
    expect(permissionsOf(smallBank().player.role)).toEqual({
      ...logs('Player'),
      ...STORE,
      ...EFFECTS,
      ...consume(INPUT, RETRY),
      'dynamodb:Query': [TABLE, `${TABLE}/index/shelf`],
      'sqs:GetQueueAttributes': [DEAD, INPUT, RETRY],
      'lambda:InvokeFunction': ['<BankExceptionClass.Arn>'],
    });
  });

  test('the exception class', () => {
    expect(permissionsOf(smallBank().exceptionClass?.role)).toEqual({ ...logs('ExceptionClass'), ...STORE });
  });

  test('the supervisor', () => {
    expect(permissionsOf(smallBank().supervisor.role)).toEqual({
      ...logs('Supervisor'),
      ...STORE,
      ...EFFECTS,
      ...OVERSIGHT,
      ...consume(DEAD, INPUT),
      'dynamodb:Query': [TABLE, `${TABLE}/index/due`, `${TABLE}/index/shelf`],
      'dynamodb:Scan': [`${TABLE}/index/due`, `${TABLE}/index/shelf`],
      'sqs:GetQueueAttributes': [DEAD, INPUT],
      'lambda:InvokeFunction': ['<BankPlayer.Arn>'],
      'lambda:UpdateEventSourceMapping': MAPPINGS,
    });
  });

  test.each([
    ['grantSend', { ...DISCOVERY, 'sqs:SendMessage': [INPUT] }],
    [
      'grantInspect',
      {
        ...DISCOVERY,
        'ssm:GetParametersByPath': [arn('ssm', 'parameter/sqs-antidote')],
        'dynamodb:BatchGetItem': [TABLE],
        'dynamodb:Query': [TABLE, `${TABLE}/index/shelf`],
        's3:GetObject': [PAYLOADS],
        's3:ListBucket': ['<BankBucket.Arn>'],
        'sqs:GetQueueAttributes': [INPUT, RETRY],
        'lambda:GetEventSourceMapping': MAPPINGS,
      },
    ],
    ['grantRecover', { ...DISCOVERY, ...STORE, ...LINES, ...EFFECTS, ...COMMAND_LOG }],
    [
      'grantOperate',
      {
        ...DISCOVERY,
        ...COMMAND_LOG,
        ...STORE,
        ...EFFECTS,
        ...OVERSIGHT,
        'dynamodb:Query': [TABLE, `${TABLE}/index/shelf`],
        'sqs:GetQueueAttributes': [DEAD, INPUT, RETRY],
        'ssm:GetParametersByPath': [arn('ssm', 'parameter/sqs-antidote')],
      },
    ],
  ] as const)('whoever has %s', (grant, permissions) => {
    const stack = newStack();
    const role = newRole(stack);
    smallBank(stack)[grant](role);
    expect(permissionsOf(role)).toEqual(permissions);
  });
});

describe('grants', () => {
  test('to the application reach the player and the exception class, and not the supervisor', () => {
    const stack = newStack();
    const bank = smallBank(stack);
    const accounts = new Table(stack, 'Accounts', { partitionKey: { name: 'id', type: AttributeType.STRING } });
    accounts.grantReadWriteData(bank);
    const writers = [bank.player, bank.exceptionClass, bank.supervisor].map((fn) =>
      permissionsOf(fn?.role)['dynamodb:UpdateItem']?.includes('<Accounts.Arn>'),
    );
    expect(writers).toEqual([true, true, false]);
    expect(resourcesOf(bank, 'AWS::DynamoDB::Table').filter((table) => table.ResourcePolicy)).toEqual([]);
  });

  test('to its own handlers make no cycle, or are refused', () => {
    const bank = smallBank();
    bank.grantSend(bank);
    bank.grantRecover(bank);
    expect(() => bank.grantInspect(bank)).toThrow('Use grantRecover');
    expect(() => bank.grantOperate(bank.player)).toThrow('Use grantRecover');
    expect(permissionsOf(bank.player.role)).toMatchObject(DISCOVERY);
  });

  test("to a service go in the input queue's policy", () => {
    const bank = smallBank();
    bank.grantSend(new ServicePrincipal('sns.amazonaws.com'));
    expect(JSON.stringify(resourcesOf(bank, 'AWS::SQS::QueuePolicy')[0])).toContain('sns.amazonaws.com');
  });

  test('include the key, for all who touch a message', () => {
    const stack = newStack();
    const bank = application({ encryptionKey: new Key(stack, 'Key'), exceptionClass: { entry } }, stack);
    const producer = newRole(stack);
    bank.grantSend(producer);
    for (const role of [bank.player.role, bank.exceptionClass?.role, bank.supervisor.role, producer]) {
      expect(permissionsOf(role)).toMatchObject({ 'kms:Decrypt': ['<Key.Arn>'], 'kms:GenerateDataKey': ['<Key.Arn>'] });
    }
  });

  test('for tx.send reach all who empty an outbox, whether they were named before or after', () => {
    const stack = newStack();
    const bank = smallBank(stack);
    const [early, late] = [newRole(stack, 'Early'), newRole(stack, 'Late')];
    bank.grantOperate(early);
    bank.allowSendTo(new Queue(stack, 'Mail'));
    bank.grantRecover(late);
    for (const role of [bank.player.role, bank.supervisor.role, early, late]) {
      expect(permissionsOf(role)['sqs:SendMessage']).toContain('<Mail.Arn>');
    }
  });

  test("for tx.publish reach all who empty an outbox and nobody else, with the topic's key", () => {
    const stack = newStack();
    const bank = smallBank(stack);
    const [early, late, support] = ['Early', 'Late', 'Support'].map((id) => newRole(stack, id));
    bank.grantOperate(early);
    bank.allowPublishTo(new EventBus(stack, 'Sales'));
    bank.allowPublishTo(new Topic(stack, 'Receipts', { masterKey: new Key(stack, 'Key') }));
    bank.grantRecover(late);
    bank.grantInspect(support);
    for (const role of [bank.player.role, bank.supervisor.role, early, late]) {
      expect(permissionsOf(role)).toMatchObject({
        'events:PutEvents': ['<BankBus.Arn>', '<Sales.Arn>'],
        'sns:Publish': ['<Receipts>'],
        'kms:Decrypt': ['<Key.Arn>'],
        'kms:GenerateDataKey': ['<Key.Arn>'],
      });
    }
    for (const role of [bank.exceptionClass?.role, support]) {
      expect(Object.keys(permissionsOf(role)).filter((action) => /^(events|sns|kms):/.test(action))).toEqual([]);
    }
  });

  test('for tx.publish include the key of an imported topic, and refuse a queue', () => {
    const stack = newStack();
    const bank = smallBank(stack);
    const topicArn = 'arn:aws:sns:us-east-1:111111111111:Receipts';
    const keyArn = 'arn:aws:kms:us-east-1:111111111111:key/receipts';
    bank.allowPublishTo(Topic.fromTopicAttributes(stack, 'Receipts', { topicArn, keyArn }));
    expect(() => bank.allowPublishTo(new Queue(stack, 'Mail'))).toThrow('use allowSendTo');
    expect(permissionsOf(bank.player.role)).toMatchObject({ 'sns:Publish': [topicArn], 'kms:Decrypt': [keyArn] });
  });
});

describe('connect', () => {
  const twoStacks = () => {
    const app = newApp();
    return [new Stack(app, 'One'), new Stack(app, 'Two')] as const;
  };

  test("gives each side the other's input queue, and no other", () => {
    const stack = newStack();
    const [bank, shop] = [smallBank(stack), application({ applicationName: 'Shop' }, stack)];
    bank.connect(shop);
    for (const fn of [bank.player, bank.exceptionClass, bank.supervisor]) {
      expect(deploymentOf(fn).settings.connections).toEqual({ Shop: '<ShopInputQueue>' });
    }
    expect(deploymentOf(shop.player).settings.connections).toEqual({ Bank: '<BankInputQueue>' });
    expect(permissionsOf(bank.player.role)['sqs:SendMessage']).toEqual([DEAD, INPUT, RETRY, '<ShopInputQueue.Arn>']);
    expect(permissionsOf(shop.supervisor.role)['sqs:SendMessage']).toContain(INPUT);
  });

  test('across stacks, makes neither depend on the other, and may be repeated', () => {
    const [one, two] = twoStacks();
    const [bank, shop] = [smallBank(one), application({ applicationName: 'Shop', fifo: true }, two)];
    bank.connect(shop);
    shop.connect(bank);
    expect(deploymentOf(bank.player).settings.connections).toEqual({
      Shop: 'https://sqs.<AWS::Region>.<AWS::URLSuffix>/<AWS::AccountId>/Shop.fifo',
    });
    expect(permissionsOf(shop.player.role)['sqs:SendMessage']).toContain(arn('sqs', 'Bank'));
    expect([one.dependencies, two.dependencies]).toEqual([[], []]);
  });

  test("across stacks, grants the other side's key", () => {
    const [one, two] = twoStacks();
    const bank = smallBank(one);
    bank.connect(application({ applicationName: 'Shop', encryptionKey: new Key(two, 'Key') }, two));
    expect(permissionsOf(bank.player.role)['kms:GenerateDataKey']).toEqual(['<import>']);
  });

  test('is refused when each stack would need a key from the other', () => {
    const [one, two] = twoStacks();
    const bank = application({ encryptionKey: new Key(one, 'Key') }, one);
    const shop = application({ applicationName: 'Shop', encryptionKey: new Key(two, 'Key') }, two);
    expect(() => bank.connect(shop)).toThrow('Move those keys or queues to a third stack');
  });

  test('is refused across regions, and with itself', () => {
    const app = newApp();
    const bank = application({}, new Stack(app, 'One', { env: { region: 'us-east-1' } }));
    const shop = application({ applicationName: 'Shop' }, new Stack(app, 'Two', { env: { region: 'eu-west-1' } }));
    expect(() => bank.connect(shop)).toThrow('Give their stacks the same env');
    expect(() => bank.connect(bank)).toThrow('without connect()');
  });
});

import { Duration, Stack } from 'aws-cdk-lib';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { SnsTopic } from 'aws-cdk-lib/aws-events-targets';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { describe, expect, test } from 'vitest';
import {
  application,
  deploymentOf,
  newApp,
  newRole,
  newStack,
  type Props,
  propertiesOf,
  resourcesOf,
} from './synth.ts';

describe('subscriptions', () => {
  test("each helper matches its own detail type, and only this application's", () => {
    const bank = application();
    const rules = {
      'Transaction Aborted': bank.onAbort('A'),
      'Message Moved': bank.onMove('B'),
      'Message Dead Lettered': bank.onDeadLetter('C'),
      'Message Compensated': bank.onCompensation('D'),
      'Message Discarded': bank.onDiscard('E'),
      'Conversation Ended': bank.onConversationEnded('F'),
      'Queue Disabled': bank.onQueueDisabled('G'),
      'Queue Enabled': bank.onQueueEnabled('H'),
      'Circuit Opened': bank.onCircuitOpened('J'),
      'Circuit Closed': bank.onCircuitClosed('K'),
    };
    const all = bank.onEvent('I');
    const ours = { source: ['sqs-antidote'], detail: { application: ['Bank'] } };
    for (const [type, rule] of Object.entries(rules)) {
      expect(propertiesOf(rule).EventPattern).toEqual({ ...ours, 'detail-type': [type] });
    }
    expect(propertiesOf(all).EventPattern).toEqual(ours);
  });

  test('a pattern narrows the rule, on the bus that was passed in', () => {
    const stack = newStack();
    const bank = application({ eventBus: new EventBus(stack, 'Shared') }, stack);
    const target = new SnsTopic(new Topic(stack, 'Oncall'));
    const rule = bank.onDeadLetter('Page', { target, eventPattern: { detail: { kind: ['exhausted'] } } });
    expect(propertiesOf(rule)).toMatchObject({
      EventBusName: '<Shared>',
      EventPattern: { detail: { application: ['Bank'], kind: ['exhausted'] } },
      Targets: [{ Arn: '<Oncall>' }],
    });
    expect(deploymentOf(bank.player).bus).toBe('<Shared.Arn>');
    expect(resourcesOf(bank, 'AWS::Events::EventBus')).toHaveLength(1);
  });

  test('a subscriber in another stack can also hold a grant', () => {
    const app = newApp();
    const bank = application({}, new Stack(app, 'Bank'));
    const other = new Stack(app, 'Other');
    bank.grantRecover(newRole(other));
    bank.onQueueDisabled('Recover', { target: new SnsTopic(new Topic(other, 'Oncall')), crossStackScope: other });
    expect(resourcesOf(other, 'AWS::Events::Rule')).toHaveLength(1);
    expect(Stack.of(bank).dependencies).toEqual([]);
  });
});

test('a count is summed and a gauge is not, for this application alone', () => {
  const bank = application();
  const ours = { namespace: 'sqs-antidote', dimensions: { application: 'Bank' } };
  expect(bank.metricAborted()).toMatchObject({ ...ours, metricName: 'Aborted', statistic: 'Sum' });
  expect(bank.metricDeadRecords()).toMatchObject({ ...ours, metricName: 'DeadRecords', statistic: 'Maximum' });
});

describe('alarms', () => {
  const thresholds = (props: Props) => {
    const { alarms } = application(props);
    if (!alarms) throw new Error('There are no alarms.');
    return {
      input: propertiesOf(alarms.oldestOnInput).Threshold,
      ladder: propertiesOf(alarms.oldestOnLadder).Threshold,
    };
  };

  test('each watches one metric, and takes the actions', () => {
    const stack = newStack();
    const bank = application({ alarms: { actions: [new SnsAction(new Topic(stack, 'Oncall'))] } }, stack);
    const common = { AlarmActions: ['<Oncall>'], ComparisonOperator: 'GreaterThanThreshold' };
    expect(resourcesOf(bank, 'AWS::CloudWatch::Alarm')).toMatchObject([
      { ...common, MetricName: 'DeadRecords', Threshold: 0 },
      { ...common, MetricName: 'ApproximateAgeOfOldestMessage', Dimensions: [{ Value: '<BankInputQueue.QueueName>' }] },
      { ...common, MetricName: 'OldestReturnedSeconds', Threshold: 3600, Period: 240 },
      { ...common, MetricName: 'OldestWaitSeconds' },
      { ...common, MetricName: 'QueueDisabled', Threshold: 0 },
      { ...common, MetricName: 'OpenCircuits', Threshold: 0, TreatMissingData: 'notBreaching' },
      {
        ...common,
        MetricName: 'StuckOutboxes',
        Threshold: 0,
        Period: 120,
        EvaluationPeriods: 31,
        DatapointsToAlarm: 1,
      },
      { ...common, MetricName: 'Errors', Dimensions: [{ Value: '<BankSupervisor>' }] },
      {
        ...common,
        MetricName: 'QueueDisabled',
        Statistic: 'SampleCount',
        ComparisonOperator: 'LessThanThreshold',
        Threshold: 1,
        TreatMissingData: 'breaching',
      },
      { ...common, MetricName: 'PlayerCannotStart', Threshold: 0, EvaluationPeriods: 1 },
      ...['Errors', 'Throttles'].map((MetricName) => ({
        ...common,
        MetricName,
        Dimensions: [{ Value: '<BankPlayer>' }],
        Period: 240,
        EvaluationPeriods: 15,
      })),
      { ...common, MetricName: 'InternalErrors', Threshold: 0 },
      { ...common, MetricName: 'LateCalls', Threshold: 0 },
    ]);
  });

  test('a message is allowed an hour beyond the default ladder: 93 minutes and 18 timeouts', () => {
    expect(thresholds({})).toEqual({ input: 3600, ladder: 93 * 60 + 18 * 30 + 3600 });
  });

  test("a ladder of weeks raises what is allowed on the ladder, and not the input queue's hour", () => {
    const retry = { queues: [0], delays: [Duration.days(10)], jitter: 0.5 };
    expect(thresholds({ retry })).toEqual({ input: 3600, ladder: 45 * 86_400 + 6 * 30 + 3600 });
  });

  test('a wait of days does not make an alarm look back further than CloudWatch allows', () => {
    const { alarms } = application({ alarms: { maxWait: Duration.days(7) } });
    expect(alarms && propertiesOf(alarms.playerCrashing).EvaluationPeriods).toBe(86_400 / 240);
  });

  test('a slower supervisor gets longer periods', () => {
    const [dead] = resourcesOf(
      application({ supervisor: { interval: Duration.minutes(15) } }),
      'AWS::CloudWatch::Alarm',
    );
    expect(dead?.Period).toBe(1800);
  });
});

test('the dashboard shows each rung that exists, delayed tickets included', () => {
  const bank = application({ retry: { queues: [1, 3] } });
  const [dashboard] = resourcesOf<{ DashboardBody: string }>(bank, 'AWS::CloudWatch::Dashboard');
  expect(dashboard?.DashboardBody.match(/(?<="label":")Bank\w*/g)).toEqual(['Bank', 'Bank_1', 'Bank_3']);
  expect(dashboard?.DashboardBody).toContain('ApproximateNumberOfMessagesDelayed');
});

test('alarms and the dashboard can be left out', () => {
  const bank = application({ alarms: false, dashboard: false });
  expect(['Alarm', 'Dashboard'].flatMap((type) => resourcesOf(bank, `AWS::CloudWatch::${type}`))).toEqual([]);
});

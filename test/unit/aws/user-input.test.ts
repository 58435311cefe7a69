import { describe, expect, it } from 'vitest';
import { eventPutter } from '../../../shared/aws/bus.ts';
import { awsPublisher } from '../../../shared/aws/publisher.ts';
import { dynamoStore } from '../../../shared/aws/store.ts';
import { guardedBy } from '../../../shared/core/table/reads.ts';
import { isRefusedRead } from '../../../shared/engine/readers.ts';
import { stubAws } from '../../support/stub-aws.ts';

const TableName = 'Bank';

describe('what can never be sent is refused, and not retried', () => {
  it('a key with no value', async () => {
    const { config } = await stubAws({});
    const error = await dynamoStore('table', config)
      .getItems([{ TableName, Key: { id: undefined } }])
      .catch((error) => error);
    expect([isRefusedRead(error), error.message]).toEqual([true, expect.stringContaining('Bank has no value for id')]);
  });

  it('a message for a topic that ends in half a character', async () => {
    const { config } = await stubAws({});
    const TopicArn = 'arn:aws:sns:us-east-1:000000000000:news';
    const publisher = awsPublisher(eventPutter(config), config);
    const results = await publisher.publish('sns', TopicArn, [{ TopicArn, Message: '😀'.slice(0, 1) }]);
    expect(results).toMatchObject([{ status: 'refused' }]);
  });

  it('an event for an account that does not exist', async () => {
    const { config } = await stubAws({ body: { Entries: [{ ErrorCode: 'InvalidAccountIdException' }] } });
    const results = await eventPutter(config)([{ Source: 'shop', DetailType: 'Paid', Detail: '{}' }]);
    expect(results).toMatchObject([{ status: 'refused' }]);
  });
});

it('checks a set of small and large numbers as it was read', async () => {
  const numbers = { NS: ['1', '9007199254740993', '0.12345678901234567890123'] };
  const { config, requests } = await stubAws({ body: { Responses: { Bank: [{ id: { S: 'a' }, numbers }] } } }, {});
  const store = dynamoStore('table', config);
  const address = { TableName, Key: { id: 'a' } };
  const [item] = await store.getItems([address]);
  const checks = guardedBy([{ ...address, item }], [], '_version');

  expect(await store.commit(checks.map((write) => ({ type: 'write', write })))).toEqual({ status: 'committed' });
  expect(JSON.stringify(requests[1]?.input)).toContain(JSON.stringify(numbers));
});

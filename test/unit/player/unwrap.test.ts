import { unwrap } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { expect, test } from 'vitest';
import { idsWritten, put } from '../support.ts';

const notification = (Message, more = {}) =>
  JSON.stringify({
    Type: 'Notification',
    MessageId: 'sns-1',
    TopicArn: 'arn:aws:sns:us-east-1:0:Orders',
    Message,
    ...more,
  });

const event = JSON.stringify({
  version: '0',
  id: 'event-1',
  source: 'shop',
  'detail-type': 'Order Placed',
  time: '2030-01-01T00:00:00Z',
  detail: { order: 7 },
});

const inSqs = (body) => ({ id: 'sqs-1', body, attributes: {} });

test('a notification gives its text, id, topic and attributes', () => {
  const MessageAttributes = { tenant: { Type: 'String', Value: 'acme' }, seal: { Type: 'Binary', Value: 'AP8=' } };
  expect(unwrap(inSqs(notification('hello', { Subject: 'Hi', MessageAttributes })))).toEqual({
    id: 'sns-1',
    body: 'hello',
    attributes: {
      tenant: { dataType: 'String', stringValue: 'acme' },
      seal: { dataType: 'Binary', binaryValue: 'AP8=' },
    },
    sns: { topicArn: 'arn:aws:sns:us-east-1:0:Orders', subject: 'Hi' },
  });
});

test.each([event, notification(event)])('an event gives its detail, through a topic too: %#', (body) => {
  expect(unwrap(inSqs(body))).toMatchObject({
    id: 'event-1',
    body: '{"order":7}',
    event: { source: 'shop', detailType: 'Order Placed' },
  });
});

test.each(['plain text', 'null', '[]', '{"Type":"Notification"}', '{"id":"mine","detail":{}}'])(
  '%s is left as it is',
  (body) => {
    expect(unwrap(inSqs(body))).toEqual(inSqs(body));
  },
);

test('a notification that SNS delivers twice commits once', async () => {
  const player = {
    idempotencyKey: (message) => unwrap(message).id,
    onMessage: (message, tx) => tx.write(put(unwrap(message).body)),
  };
  const app = testApplication({ player });
  await app.sendRaw(notification('hello'));
  await app.sendRaw(notification('hello'));
  await app.settle();
  expect(idsWritten(app)).toEqual(['hello']);
});

test.each([
  ['{"postId":1790000000000000001,"price":1.10}', undefined],
  ['{ "b" : [ {"detail": "\\"}"} ],\n "1": "\\u00e9" }', undefined],
  ['"{\\"job\\":1}"', '{"job":1}'],
])("an event's detail %s is the publisher's own text", (detail, text = detail) => {
  const body = `{"id":"e","detail-type":"T","source":"s","time":"t","resources":[],"detail":${detail},"more":{"detail":1}}`;
  expect(unwrap({ id: 'sqs', body, attributes: {} })).toMatchObject({ id: 'e', body: text });
});

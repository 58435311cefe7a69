import type { Message, SendMessageBatchRequestEntry } from '@aws-sdk/client-sqs';
import { SQS } from '../core/model/limits.ts';
import { SECOND } from '../core/model/settings.ts';
import type { Delivery, Queue, Queues, SendEntry } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import type { Deployment } from './deployment.ts';
import { isEntry, resultsOfBatch, unsent } from './failures.ts';
import { lazyClient } from './lazy.ts';
import { deliveryOf, type SqsMessage } from './sqs-event.ts';

/** A poll with no wait asks only some of SQS's servers, and can come back empty from a queue that is not. */
const POLL_SECONDS = 1;

/** `urls` names the application's own queues. Any other queue is reached by its URL. */
export function sqsQueues(urls: Partial<Deployment['queues']> = {}, config: AwsConfig = {}): Queues {
  const sqs = lazyClient(
    () => import('./sdk/sqs.ts'),
    (sdk) => new sdk.SQSClient({ ...clientConfig(config), useQueueUrlAsEndpoint: false }),
  );

  function urlOf(queue: Queue): string {
    const url = typeof queue === 'object' ? queue.url : urls[queue];
    if (url !== undefined) return url;
    throw Object.assign(new Error(`This deployment has no queue ${queue}.`), { name: 'QueueDoesNotExist' });
  }

  return {
    async send(queue, entries) {
      if (entries.length === 0) return [];
      try {
        const { sdk, client } = await sqs();
        const command = new sdk.SendMessageBatchCommand({ QueueUrl: urlOf(queue), Entries: entries.map(entryOf) });
        return resultsOfBatch(entries, await client.send(command));
      } catch (error) {
        const result = unsent(error);
        return entries.map(() => result);
      }
    },

    async receive(queue, hideForMs) {
      const { sdk, client } = await sqs();
      const { Messages = [] } = await client.send(
        sdk.keepingAllAttributes(
          new sdk.ReceiveMessageCommand({
            QueueUrl: urlOf(queue),
            MaxNumberOfMessages: SQS.maxBatch,
            WaitTimeSeconds: POLL_SECONDS,
            VisibilityTimeout: secondsIn(hideForMs),
            MessageAttributeNames: ['All'],
            MessageSystemAttributeNames: ['All'],
          }),
        ),
      );
      return Messages.map((message) => deliveryOf(asLambdaHasIt(message), queue));
    },

    async delete(queue, deliveries) {
      if (deliveries.length === 0) return [];
      try {
        const { sdk, client } = await sqs();
        const { Successful = [] } = await client.send(
          new sdk.DeleteMessageBatchCommand({ QueueUrl: urlOf(queue), Entries: deliveries.map(receiptOf) }),
        );
        return deliveries.filter((_, index) => !Successful.some(isEntry(index)));
      } catch {
        return [...deliveries];
      }
    },

    async reveal(queue, deliveries, afterMs = 0) {
      if (deliveries.length === 0) return;
      const VisibilityTimeout = secondsIn(afterMs);
      const Entries = deliveries.map((delivery, index) => ({ ...receiptOf(delivery, index), VisibilityTimeout }));
      try {
        const { sdk, client } = await sqs();
        await client.send(new sdk.ChangeMessageVisibilityBatchCommand({ QueueUrl: urlOf(queue), Entries }));
      } catch {
        // They come back anyway when their visibility timeout ends.
      }
    },

    async depth(queue) {
      const { sdk, client } = await sqs();
      const { Attributes = {} } = await client.send(
        new sdk.GetQueueAttributesCommand({ QueueUrl: urlOf(queue), AttributeNames: ['All'] }),
      );
      return {
        visible: Number(Attributes.ApproximateNumberOfMessages ?? 0),
        delayed: Number(Attributes.ApproximateNumberOfMessagesDelayed ?? 0),
        inFlight: Number(Attributes.ApproximateNumberOfMessagesNotVisible ?? 0),
        retentionMs: Number(Attributes.MessageRetentionPeriod) * SECOND || undefined,
      };
    },
  };
}

/** Rounded up, so that nothing comes early. */
const secondsIn = (ms: number) => Math.max(Math.ceil(ms / SECOND), 0);

const receiptOf = ({ receiptHandle }: Delivery, index: number) => ({ Id: String(index), ReceiptHandle: receiptHandle });

function entryOf(
  { payload, delayMs, fifo, group, traceHeader }: SendEntry,
  index: number,
): SendMessageBatchRequestEntry {
  const attributes = Object.entries(payload.attributes).map(([name, { dataType, stringValue, binaryValue }]) => {
    const BinaryValue = binaryValue === undefined ? undefined : Buffer.from(binaryValue, 'base64');
    return [name, { DataType: dataType, StringValue: stringValue, BinaryValue }] as const;
  });
  return {
    Id: String(index),
    MessageBody: payload.body,
    MessageAttributes: attributes.length > 0 ? Object.fromEntries(attributes) : undefined,
    // Without DelaySeconds a message gets its queue's default delay, so a ticket always sets it, even to 0.
    DelaySeconds: delayMs === undefined ? undefined : secondsIn(delayMs),
    MessageSystemAttributes: traceHeader
      ? { AWSTraceHeader: { DataType: 'String', StringValue: traceHeader } }
      : undefined,
    MessageGroupId: fifo?.group ?? group,
    MessageDeduplicationId: fifo?.deduplicationId,
  };
}

function asLambdaHasIt(message: Message): SqsMessage {
  const attributes = Object.entries(message.MessageAttributes ?? {}).map(([name, value]) => {
    const binaryValue = value.BinaryValue && Buffer.from(value.BinaryValue).toString('base64');
    return [name, { dataType: value.DataType ?? 'String', stringValue: value.StringValue, binaryValue }] as const;
  });
  return {
    messageId: message.MessageId ?? '',
    receiptHandle: message.ReceiptHandle ?? '',
    body: message.Body ?? '',
    attributes: message.Attributes ?? {},
    messageAttributes: Object.fromEntries(attributes),
  };
}

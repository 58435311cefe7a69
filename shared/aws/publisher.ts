import type { BusEvent, TopicMessage } from '../core/message/publication.ts';
import type { Publisher, SendResult } from '../ports.ts';
import type { PutEvents } from './bus.ts';
import type { AwsConfig } from './config.ts';
import { clientConfig } from './config.ts';
import { resultsOfBatch, unsent } from './failures.ts';
import { lazyClient } from './lazy.ts';

export function awsPublisher(putEvents: PutEvents, config: AwsConfig = {}): Publisher {
  const sns = lazyClient(
    () => import('./sdk/sns.ts'),
    (sdk) => new sdk.SNSClient(clientConfig(config)),
  );

  async function publishToTopic(TopicArn: string, messages: readonly TopicMessage[]): Promise<SendResult[]> {
    const PublishBatchRequestEntries = messages.map(({ TopicArn: _, ...message }, index) => ({
      ...message,
      Id: String(index),
    }));
    try {
      const { sdk, client } = await sns();
      return resultsOfBatch(
        messages,
        await client.send(new sdk.PublishBatchCommand({ TopicArn, PublishBatchRequestEntries })),
      );
    } catch (error) {
      const result = unsent(error);
      return messages.map(() => result);
    }
  }

  return {
    publish: (service, target, entries) =>
      service === 'sns' ? publishToTopic(target, entries as TopicMessage[]) : putEvents(entries as BusEvent[]),
  };
}

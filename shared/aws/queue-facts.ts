import { SECOND } from '../core/model/settings.ts';
import type { QueueSettings } from '../ports.ts';
import { type AwsConfig, clientConfig } from './config.ts';
import { lazyClient } from './lazy.ts';

/** The SQS calls that only an operator makes. They are kept apart so that Lambda bundles leave them out. */
export function sqsQueueFacts(config: AwsConfig = {}) {
  const sqs = lazyClient(
    () => import('./sdk/sqs-operator.ts'),
    (sdk) => new sdk.SQSClient({ ...clientConfig(config), useQueueUrlAsEndpoint: false }),
  );

  return {
    async settingsOf(QueueUrl: string): Promise<QueueSettings> {
      const { sdk, client } = await sqs();
      const { Attributes = {} } = await client.send(
        new sdk.GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }),
      );
      return {
        redrives: Boolean(Attributes.RedrivePolicy),
        visibilityMs: Number(Attributes.VisibilityTimeout) * SECOND,
        retentionMs: Number(Attributes.MessageRetentionPeriod) * SECOND,
      };
    },

    async urlOf(nameOrArn: string): Promise<string> {
      const { sdk, client } = await sqs();
      const [QueueName, QueueOwnerAWSAccountId] = nameOrArn.split(':').reverse();
      const { QueueUrl = '' } = await client.send(new sdk.GetQueueUrlCommand({ QueueName, QueueOwnerAWSAccountId }));
      return QueueUrl;
    },
  };
}

import type { AwsConfig } from '../aws/config.ts';
import { findDeployment } from '../aws/discovery.ts';
import { sqsQueues } from '../aws/queues.ts';
import { systemChance, systemClock } from '../aws/system.ts';
import { SettingsError } from '../core/model/errors.ts';
import { memoize } from '../engine/memoize.ts';
import { type Client, clientOver } from './client.ts';

export type { AttributeValues } from '../core/message/message.ts';
export { InvalidInputError } from '../core/model/errors.ts';
export { type Client, type ClientConversation, type MessageOptions, SendError } from './client.ts';
export { type Recorder, recorder } from './recorder.ts';

/** Give the input queue's URL, or the application's name. The name costs one call to Parameter Store. */
export type ClientOptions = AwsConfig & ({ readonly queueUrl: string } | { readonly application: string });

/** Makes a sender for one application. Keep it, since it holds open connections. */
export function createClient(options: ClientOptions): Client {
  if (!('queueUrl' in options ? options.queueUrl : options.application)) {
    throw new SettingsError('createClient needs a queueUrl or an application.');
  }
  const findQueueUrl = memoize(async () =>
    'queueUrl' in options ? options.queueUrl : (await findDeployment(options.application, options)).queues.input,
  );
  return clientOver({ queues: sqsQueues({}, options), clock: systemClock, chance: systemChance }, findQueueUrl);
}

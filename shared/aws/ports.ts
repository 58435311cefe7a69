import type { Ports } from '../ports.ts';
import { s3Blobs } from './blobs.ts';
import { eventBridgeBus, eventPutter } from './bus.ts';
import type { AwsConfig } from './config.ts';
import type { Deployment } from './deployment.ts';
import { lambdaExceptionClass } from './exception-class.ts';
import { lambdaMappings } from './mappings.ts';
import { cloudWatchMonitor } from './monitor.ts';
import { lambdaPlayer } from './player.ts';
import { awsPublisher } from './publisher.ts';
import { sqsQueues } from './queues.ts';
import { dynamoStore } from './store.ts';
import { systemChance, systemClock } from './system.ts';

export type { AwsConfig };

/** Make them once for each process, since they hold its open connections. */
export function awsPorts(deployment: Deployment, config: AwsConfig = {}): Ports {
  const putEvents = eventPutter(config);
  return {
    settings: deployment.settings,
    store: dynamoStore(deployment.table, config),
    blobs: s3Blobs(deployment.bucket, config),
    queues: sqsQueues(deployment.queues, config),
    bus: eventBridgeBus(deployment.bus, config, putEvents),
    publisher: awsPublisher(putEvents, config),
    exceptionClass: lambdaExceptionClass(deployment, config),
    player: lambdaPlayer(deployment.playerFunction, config),
    mappings: lambdaMappings(deployment.mappings, config),
    clock: systemClock,
    chance: systemChance,
    monitor: cloudWatchMonitor(deployment.settings.application),
  };
}
